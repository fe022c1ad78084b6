#include "worker/faults/FaultMessages.h"

#include "common/model/Pixels.h"
#include "common/model/Text.h"

#include <fmt/core.h>

#include <cmath>

namespace kwb {
namespace {

/// An index less than this far below 2^32 is taken for a negative number that wrapped around.
constexpr std::int64_t wrapAroundMargin = 1 << 24;

std::int64_t floorDiv(std::int64_t a, std::int64_t b)
{
    return a / b - (a % b < 0 ? 1 : 0);
}

} // namespace

std::string Region::textAt(std::int64_t offset) const
{
    if (elementBytes == 0)
        return fmt::format("byte {} of '{}'", offset, name);
    if (image)
        return name + positionText(image, offset / elementBytes);
    if (elementBytes == bytes && !isBuffer && offset >= 0 && offset < bytes)
        return "'" + name + "'";
    return fmt::format("{}[{}]", name, floorDiv(offset, elementBytes));
}

std::string Region::exactTextAt(std::int64_t offset) const
{
    const std::int64_t within =
        elementBytes > 0 ? offset - floorDiv(offset, elementBytes) * elementBytes : 0;
    return within == 0 ? textAt(offset) : fmt::format("byte {} of {}", within, textAt(offset));
}

FaultMessage outOfBounds(const Region *region, std::int64_t offset, std::int64_t size, bool write)
{
    const char *verb = write ? "Writes" : "Reads";
    if (!region)
        return {fmt::format("{} at an address that belongs to no buffer or array.", verb),
                "Look for a null pointer, or for an index that is uninitialised or overflowed."};
    if (region->name.empty())
        return {fmt::format("{} through a null pointer.", verb),
                "Test the pointer before using it, or give it a buffer."};

    const std::int64_t elementBytes = std::max<std::int64_t>(region->elementBytes, 1);
    const std::string sizeText = fmt::format(
        "'{}' has {}", region->name,
        countText(region->bytes / elementBytes, region->elementBytes > 0 ? "element" : "byte"));
    FaultMessage result{fmt::format("{} {}, but {}.", verb, region->textAt(offset), sizeText)};
    result.subject = region->exactTextAt(offset);
    if (offset >= 0 && offset < region->bytes)
        result.message = fmt::format("{} {} starting at {}, and so goes {} past the end: {}.", verb,
                                     countText(size, "byte"), region->exactTextAt(offset),
                                     countText(offset + size - region->bytes, "byte"), sizeText);
    if (const std::int64_t wrapped = offset / elementBytes - (std::int64_t{1} << 32);
        wrapped < 0 && wrapped > -wrapAroundMargin)
        result.advice = fmt::format(
            "The index is {} wrapped around as an unsigned number. An unsigned difference is never "
            "below zero, so compare before subtracting: i >= k, not i - k >= 0.",
            wrapped);
    else if (offset < 0)
        result.advice = "The index is negative. Clamp it, or skip the elements at the edge. A test "
                        "for >= 0 does not work on an unsigned type such as size_t. If the index "
                        "is far below zero, look for an int that overflowed.";
    else if (region->isBuffer)
        result.advice = "Check the index against the size first. A launch is rounded up to whole "
                        "work-groups, and the last element has no next neighbour.";
    else
        result.advice =
            "Make the array large enough for the work-group or loop, or limit the index.";
    if (region->isBuffer || region->isLocalArgument) {
        result.buffer = region->name;
        result.index = floorDiv(offset, elementBytes);
        result.accessedRange = {*result.index, floorDiv(offset + size - 1, elementBytes)};
    }
    return result;
}

FaultMessage outsideImage(const Region &region, const Extent &pixel, bool write)
{
    const ImageLayout &image = region.image.value();
    FaultMessage result{
        fmt::format("{} {}{}, but '{}' has {} pixels.", write ? "Writes" : "Reads", region.name,
                    pixelText(image.kind, pixel), region.name,
                    extentText(image.size, dimensionsOf(image.kind))),
        write ? "Check the coordinates against the image's size first. A launch is rounded up to "
                "whole work-groups."
              : "Such a read has no defined result without an addressing mode. Clamp the "
                "coordinates, or read with a sampler that clamps them (CLK_ADDRESS_CLAMP_TO_EDGE).",
        Severity::Error, region.name};
    for (std::size_t d = 0; d < pixel.size(); ++d) {
        if (!result.accessedRange && (pixel[d] < 0 || pixel[d] >= image.size[d]))
            result.accessedRange = {pixel[d], pixel[d]};
    }
    return result;
}

FaultMessage outsideInnerArray(const Region &region, std::int64_t index, std::int64_t length,
                               bool write)
{
    return {fmt::format("{} at index {} of an array inside '{}', but that array has {}.",
                        write ? "Writes" : "Reads", index, region.name,
                        countText(length, "element")),
            "The access lands in a neighbouring row or member. Make the array larger, or limit the "
            "index. To index all rows as one array, use a pointer to the first element."};
}

FaultMessage outsideVector(std::int64_t index, std::int64_t lanes, bool write)
{
    return {fmt::format("{} component {} of a vector that has {} components.",
                        write ? "Writes" : "Reads", index, lanes),
            "Limit the index."};
}

FaultMessage misaligned(const Region &region, std::int64_t offset, std::int64_t size,
                        std::int64_t alignment, bool write)
{
    return {fmt::format("{} {} at {}, but their type needs an address that is a multiple of {}.",
                        write ? "Writes" : "Reads", countText(size, "byte"),
                        region.exactTextAt(offset), alignment),
            "A pointer cast to a wider type must be aligned for that type. Use vloadN and vstoreN, "
            "which accept the address of any element, or keep the offset a multiple of the type's "
            "size."};
}

FaultMessage uninitialised(const std::string &what, bool inLocalMemory)
{
    return {fmt::format("Reads {} before anything was written to it.", what),
            inLocalMemory
                ? "Local (shared) memory starts with whatever an earlier work-group left in it. "
                  "Write each element first, and put a barrier before other work-items read it."
                : "Give the variable a value on every path that leads here."};
}

FaultMessage badShift(Api api, const std::string &value, std::string_view operation,
                      std::int64_t count, std::int64_t width, bool needs64Bits)
{
    const bool isCuda = api == Api::Cuda;
    return {
        fmt::format("{} {} {} shifts a {}-bit value, {}.", value, operation, count, width,
                    isCuda ? "which C++ leaves undefined. The GPU shifts all bits out"
                           : fmt::format("so OpenCL shifts it by {} instead", count & (width - 1))),
        needs64Bits ? fmt::format("Cast the value to 64 bits before the shift, as in {} << k.",
                                  isCuda ? "1ull" : "1ul")
                    : fmt::format("Handle such counts separately, or shift a wider type. If "
                                  "the count is meant to wrap around, mask it with & {}.",
                                  width - 1),
        needs64Bits ? Severity::Error : Severity::Warning};
}

FaultMessage stalledSum(double sum, double term, bool isDouble)
{
    return {fmt::format("{:.9g} + {:.6g} rounds back to {:.9g}: the sum has stopped growing, "
                        "because {}s of that size are {:.6g} apart.",
                        sum, term, sum, isDouble ? "double" : "float",
                        std::ldexp(1.0, std::ilogb(sum) - (isDouble ? 52 : 23))),
            fmt::format("Count in an integer, sum the small terms separately first, or use "
                        "{}compensated (Kahan) summation.",
                        isDouble ? "" : "double precision or "),
            Severity::Warning};
}

FaultMessage endlessLoop(std::int64_t iterations)
{
    return {
        fmt::format("The work-group that timed out was still in this loop after {}{} iterations.",
                    iterations < 1000 ? "" : "about ",
                    approximateText(static_cast<double>(iterations))),
        "Check that the loop's condition can become false: an unsigned counter is never below "
        "zero, a small type wraps around, and a float may never equal its limit. If the loop is "
        "only long, spread its iterations over more work-items."};
}

FaultMessage endlessWait(std::int64_t iterations, const std::string &awaited, bool inLocalMemory)
{
    FaultMessage result = endlessLoop(iterations);
    result.message += fmt::format(" The loop waits for {} to change.", awaited);
    result.advice =
        inLocalMemory
            ? "A work-item that spins can keep the rest of its work-group from running. Wait with "
              "a barrier instead."
            : "Waiting for other work-groups can last for ever, because they may not start until "
              "this work-group ends, with or without chunking. End the kernel here, and do the "
              "rest in a second launch. Within a work-group, wait with a barrier.";
    return result;
}

} // namespace kwb
