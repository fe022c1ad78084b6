#pragma once

#include "common/model/Device.h"
#include "common/model/Image.h"
#include "worker/faults/FaultLog.h"

// Builds the messages for faults and hangs, so that the checks in the Oclgrind simulator and
// the checks on a GPU use the same words.

namespace kwb {

/// A named block of memory in a kernel: a buffer, an array or a variable.
struct Region {
    std::string name;
    std::int64_t bytes = 0;
    std::int64_t elementBytes = 0;    ///< 0 if not known
    bool isBuffer = false;            ///< a global buffer that the host allocated
    bool isLocalArgument = false;     ///< local memory whose size the launch gives
    std::optional<ImageLayout> image; ///< set if the buffer is an image

    /// Names the element at a byte offset, like "tile[3]", "'sum'" or "byte 12 of 'tile'".
    std::string textAt(std::int64_t offset) const;
    /// Like textAt(), but gives "byte 2 of tile[3]" for an offset inside an element.
    std::string exactTextAt(std::int64_t offset) const;
};

/// A region of global memory, and where it lies.
struct PlacedRegion {
    Region region; ///< has no name if it stands for the null pointer
    std::uint64_t address = 0;
    bool isWritable = false;
};

/// Describes an access outside `region`, which is null if the address is not near any region.
FaultMessage outOfBounds(const Region *region, std::int64_t offset, std::int64_t size, bool write);
/// Describes an access to a pixel that lies outside an image.
FaultMessage outsideImage(const Region &region, const Extent &pixel, bool write);
/// Describes an index outside an array that is nested in `region`, such as a row or a member.
FaultMessage outsideInnerArray(const Region &region, std::int64_t index, std::int64_t length,
                               bool write);
FaultMessage outsideVector(std::int64_t index, std::int64_t lanes, bool write);
FaultMessage misaligned(const Region &region, std::int64_t offset, std::int64_t size,
                        std::int64_t alignment, bool write);
/// Describes a read of memory that was never written. `what` names the memory, like "tile[3]".
FaultMessage uninitialised(const std::string &what, bool inLocalMemory);
/// A count of this many times the width is taken for a bit position or a hash, not for a mistake.
constexpr std::int64_t farBeyondWidth = 8;
/// Describes a shift by a count outside [0, width). With `needs64Bits`, the result is then widened.
FaultMessage badShift(Api api, const std::string &value, std::string_view operation,
                      std::int64_t count, std::int64_t width, bool needs64Bits);
/// Describes a running sum that no longer changes when `term` is added.
FaultMessage stalledSum(double sum, double term, bool isDouble);
FaultMessage endlessLoop(std::int64_t iterations);
/// Describes a loop that spins on the memory named `awaited`, which never changes.
FaultMessage endlessWait(std::int64_t iterations, const std::string &awaited, bool inLocalMemory);

} // namespace kwb
