#pragma once

#include "worker/faults/FaultMessages.h"
#include "worker/oclgrind/Step.h"

namespace kwb {

bool isImageType(const llvm::Type *type);
bool isSamplerType(const llvm::Type *type);
/// The simulated address of the pixels of the image that `value` refers to.
std::size_t imageAddress(const oclgrind::TypedValue &value);

/// One call of read_image or write_image, and the checks for what OpenCL leaves undefined there.
/// Oclgrind itself answers any read outside an image with the border colour.
class ImageAccess
{
public:
    /// Both arguments must outlive the object. `region` is the image's.
    ImageAccess(const Step &step, const Region &region);

    /// Whether every pixel that the call touches exists, once the sampler has clamped or wrapped.
    bool isInside() const;
    /// Oclgrind interpolates between the wrong pixels if the sampler has no addressing mode.
    bool isSimulatedWrongly() const;
    /// Logs the call's faults, and returns the taint for the result of a read.
    Taint check() const;
    /// Logs a fault if the function's type, such as the f of read_imagef, does not suit the image.
    void checkChannelType() const;

private:
    void checkSampler() const;

    const Step &m_step;
    const Region &m_region;
    bool m_writes;
    std::optional<std::uint64_t> m_sampler; ///< OpenCL C's CLK_ flags
    bool m_hasFloatCoordinates = false;
    Extent m_pixel{}; ///< along each axis, a touched pixel that is outside, if there is one
};

} // namespace kwb
