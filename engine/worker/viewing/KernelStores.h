#pragma once

#include "common/source/Outline.h"

#include <set>

namespace kwb {

/// What a kernel's source shows about its accesses to one buffer.
struct StoreSites {
    std::set<std::pair<std::string, std::int64_t>> lines; ///< the file and the line of each store
    bool isComplete = true;                               ///< no other line can store to the buffer
    bool mayRead = false;
};

/// Reads from a plan's source where its kernels store to buffers. Only plain stores, such as
/// `out[i].x = y`, are understood. Any other use of a pointer makes the answer cautious.
class KernelStores
{
public:
    /// The plan must outlive this object.
    KernelStores(const Plan &plan, const Device &device);

    StoreSites sites(const LaunchPlan &launch, const BufferPlan &buffer) const;
    /// Whether some launch stores to the buffer, and none can read it.
    bool isOnlyWritten(const BufferPlan &buffer) const;
    /// Whether every work-item would do the same in a group of any size.
    bool ignoresGroups() const;

private:
    const Plan &m_plan;
    Outline m_outline;
};

} // namespace kwb
