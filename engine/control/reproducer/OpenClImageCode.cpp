#include "control/reproducer/OpenClImageCode.h"

#include "common/model/Lists.h"
#include "common/model/Pixels.h"

#include <fmt/core.h>

#include <cctype>

namespace kwb {
namespace {

/// Turns a name such as "clamp-to-edge" into the end of OpenCL's macro, CLAMP_TO_EDGE.
std::string macroWords(std::string_view name)
{
    std::string words;
    for (const char c : name)
        words += c == '-' ? '_' : static_cast<char>(std::toupper(c));
    return words;
}

} // namespace

bool usesImagesOrSamplers(const Plan &plan)
{
    return std::ranges::any_of(plan.buffers, [](auto &each) { return each.image.has_value(); }) ||
           std::ranges::any_of(plan.launches, [](const LaunchPlan &launch) {
               return contains(launch.arguments, ArgumentKind::Sampler, &Argument::kind);
           });
}

std::string openClImageCode(const ImageLayout &image, const std::string &pixelLayout)
{
    // The format is given by number, because OpenCL 1.2's header lacks the later channel orders.
    const auto [order, type] = openClCodes(image.format);
    return fmt::format("allocateImage(device, CL_MEM_OBJECT_IMAGE{}, /* {} */ {{0x{:X}, 0x{:X}}}, "
                       "{{{}, {}, {}}}, {})",
                       macroWords(nameOf(image.kind)), toText(image.format), order, type,
                       image.size[0], image.size[1], image.size[2], pixelLayout);
}

std::string openClSamplerCode(const Sampler &sampler)
{
    return fmt::format("sampler(device, /* normalised */ {}, CL_ADDRESS_{}, CL_FILTER_{})",
                       sampler.normalisedCoordinates, macroWords(nameOf(sampler.addressing)),
                       sampler.linear ? "LINEAR" : "NEAREST");
}

} // namespace kwb
