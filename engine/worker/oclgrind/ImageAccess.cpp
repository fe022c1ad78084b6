#include "worker/oclgrind/ImageAccess.h"

#include "common/model/Pixels.h"

#include <fmt/core.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

#include <cmath>

namespace kwb {
namespace {

bool pointsToOpaqueType(const llvm::Type *type, llvm::StringRef namePrefix)
{
    const llvm::Type *pointee = type->isPointerTy() ? type->getPointerElementType() : type;
    return pointee->isStructTy() && pointee->getStructName().startswith(namePrefix);
}

/// Oclgrind keeps images and samplers as pointers to objects of the host.
template <class Object>
const Object &hostObject(const oclgrind::TypedValue &value)
{
    return **reinterpret_cast<const Object *const *>(value.data);
}

/// The pixel that a float coordinate lies in. A coordinate that is not finite is outside any image.
std::int64_t pixelContaining(double coordinate)
{
    return std::isnan(coordinate)
               ? INT32_MIN
               : static_cast<std::int64_t>(std::clamp(std::floor(coordinate), -0x1p31, 0x1p31));
}

} // namespace

bool isImageType(const llvm::Type *type)
{
    return pointsToOpaqueType(type, "opencl.image");
}

bool isSamplerType(const llvm::Type *type)
{
    return pointsToOpaqueType(type, "opencl.sampler");
}

std::size_t imageAddress(const oclgrind::TypedValue &value)
{
    return hostObject<oclgrind::Image>(value).address;
}

ImageAccess::ImageAccess(const Step &step, const Region &region)
    : m_step(step), m_region(region), m_writes(step.site.operation.name.starts_with("write"))
{
    const ImageLayout &image = region.image.value();
    if (isSamplerType(step.instruction.getOperand(1)->getType()))
        m_sampler = hostObject<llvm::ConstantInt>(step.operand(1)).getZExtValue();
    const std::uint64_t flags = m_sampler.value_or(0);
    const unsigned position = m_sampler ? 2 : 1;
    m_hasFloatCoordinates = step.instruction.getOperand(position)->getType()->isFPOrFPVectorTy();
    if ((flags & CLK_ADDRESS_MASK) != CLK_ADDRESS_NONE)
        return;

    // A read with a sampler clamps the layer of an array, whatever the addressing mode.
    const int axes = dimensionsOf(image.kind) - (m_sampler && isArray(image.kind) ? 1 : 0);
    const oclgrind::TypedValue coordinates = step.operand(position);
    for (int d = 0; d < axes; ++d) {
        if (!m_hasFloatCoordinates) {
            m_pixel.at(d) = coordinates.getSInt(d);
            continue;
        }
        const bool isNormalised = (flags & CLK_NORMALIZED_COORDS_TRUE) != 0;
        const auto side = static_cast<float>(image.size.at(d));
        const float at = static_cast<float>(coordinates.getFloat(d)) * (isNormalised ? side : 1);
        // Interpolation reaches half a pixel to each side. It has 8 bits of precision on GPUs, so a
        // neighbour with a smaller weight than that does not count.
        const float reach = (flags & CLK_FILTER_LINEAR) != 0 ? 0.5F - 0x1p-8F : 0;
        m_pixel.at(d) = pixelContaining(at < reach ? at - reach : at + reach);
    }
}

bool ImageAccess::isInside() const
{
    return std::ranges::min(m_pixel) >= 0 &&
           std::ranges::equal(m_pixel, m_region.image->size, std::less());
}

bool ImageAccess::isSimulatedWrongly() const
{
    return (m_sampler.value_or(0) & (CLK_ADDRESS_MASK | CLK_FILTER_LINEAR)) == CLK_FILTER_LINEAR &&
           m_step.site.operation.name.ends_with('f');
}

Taint ImageAccess::check() const
{
    checkChannelType();
    checkSampler();
    if (isInside())
        return isSimulatedWrongly() ? TaintPool::reported : 0;
    // A read outside an image cannot crash, so it is a fault only if its result is used.
    const Taint taint = m_writes ? 0 : m_step.taintPool.taintOf(m_step.site);
    m_step.log.add(Fault::OutOfBounds, m_step.site.place, m_step.globalId,
                   outsideImage(m_region, m_pixel, m_writes), taint);
    m_step.taintPool.markAsGarbage(taint);
    return taint;
}

void ImageAccess::checkChannelType() const
{
    const std::string &function = m_step.site.operation.name;
    const ImageFormat &format = m_region.image->format;
    const Scalar type = accessType(format);
    const std::string suitable = fmt::format("{}_image{}", m_writes ? "write" : "read",
                                             type == Scalar::Float ? "f"
                                             : type == Scalar::Int ? "i"
                                                                   : "ui");
    if (function != suitable)
        m_step.report(Fault::UndefinedBehaviour,
                      {fmt::format("Calls {} on '{}', whose format {} needs {}.", function,
                                   m_region.name, toText(format), suitable),
                       "Call that function, or give the image a format that suits the call.",
                       Severity::Error, m_region.name});
}

/// Most drivers do what was meant in these cases, so they are warnings.
void ImageAccess::checkSampler() const
{
    const std::uint64_t flags = m_sampler.value_or(0);
    const bool isLinear = (flags & CLK_FILTER_LINEAR) != 0;
    const bool isNormalised = (flags & CLK_NORMALIZED_COORDS_TRUE) != 0;
    const auto warn = [&](std::string_view how, const char *advice) {
        m_step.report(
            Fault::UndefinedBehaviour,
            {fmt::format("Reads '{}' {}, which OpenCL leaves undefined.", m_region.name, how),
             advice, Severity::Warning, m_region.name});
    };
    if (!m_hasFloatCoordinates && (isLinear || isNormalised))
        warn(isLinear ? "at integer coordinates with a linear filter"
                      : "at integer coordinates with a sampler for normalised ones",
             "Pass float coordinates, or use CLK_NORMALIZED_COORDS_FALSE and CLK_FILTER_NEAREST.");
    else if (isLinear && !m_step.site.operation.name.ends_with('f'))
        warn("as integers with a linear filter", "Use CLK_FILTER_NEAREST.");
    else if (!isNormalised && (flags & CLK_ADDRESS_MASK) >= CLK_ADDRESS_REPEAT)
        warn("with a repeating sampler whose coordinates are not normalised",
             "Use CLK_NORMALIZED_COORDS_TRUE and coordinates from 0 to 1, or an addressing mode "
             "that clamps.");
}

} // namespace kwb
