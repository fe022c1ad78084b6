#include "worker/ptx/SurfaceMessages.h"

#include "common/model/Pixels.h"
#include "common/model/Text.h"
#include "worker/ptx/CheckState.h"

#include <fmt/core.h>

namespace kwb {

FaultMessage surfaceFault(const BufferPlan &image, const CheckSite &site, Fault fault,
                          const Extent &coordinates)
{
    const ImageLayout &layout = image.image.value();
    const char *verb = site.writes ? "Writes" : "Reads";
    const auto [x, y, z] = coordinates;
    if (fault == Fault::Misaligned)
        return {fmt::format("{} {} at byte {} of a row of '{}', which is not a multiple of {}.",
                            verb, countText(site.size, "byte"), x, image.name, site.size),
                "A surface's x coordinate counts bytes, so multiply it by the size of a pixel."};
    const std::int64_t pixelBytes = image.type.size;
    const std::int64_t column = x < 0 ? -ceilDiv(-x, pixelBytes) : (x + site.size - 1) / pixelBytes;
    FaultMessage message{
        fmt::format("{} pixel {} of '{}', which has {} pixels.", verb,
                    pixelText(layout.kind, {column, y, z}), image.name,
                    extentText(layout.size, dimensionsOf(layout.kind))),
        "Compare the coordinates with the image's size first, or pass cudaBoundaryModeZero or "
        "cudaBoundaryModeClamp. A surface's x coordinate counts bytes."};
    message.buffer = image.name;
    return message;
}

std::string tracedPixelText(const BufferPlan &image, std::uint64_t address)
{
    const auto offset = static_cast<std::int64_t>(address % (U64{1} << surfaceAddressShift));
    const ImageLayout &layout = image.image.value();
    return image.name + pixelText(layout.kind, pixelAt(layout, offset / image.type.size));
}

} // namespace kwb
