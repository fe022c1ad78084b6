#pragma once

#include "worker/execution/BufferSet.h"

#include <map>

namespace kwb {

/// Gives kernels the arguments of each time step, and swaps the buffers between steps. A step may
/// take only microseconds, so the arguments are bound just once for each arrangement of the
/// buffers.
class StepArguments
{
public:
    /// The buffers must be allocated. They and the swaps must outlive this object.
    StepArguments(const std::vector<Swap> &swaps, BufferSet &buffers);

    /// Appends a launch. The launch and the kernel must outlive this object.
    void add(const LaunchPlan &launch, Kernel &kernel);
    /// Does the swaps that precede `step`, and sets each kernel's arguments. Steps must be prepared
    /// in order. Throws WorkError if a value cannot be computed, or does not fit its parameter.
    void prepare(std::int64_t step);
    /// Undoes all swaps, so that step 0 can be prepared again.
    void rewind();

private:
    /// The memory that each name in m_swappedNames has.
    using Arrangement = std::vector<const DeviceBuffer *>;

    /// An argument that changes from step to step, as the only argument of a launch.
    struct ChangingArgument {
        std::size_t position;
        Signature signature;
        LaunchPlan launch;
    };

    struct Launch {
        const LaunchPlan *plan;
        Kernel *kernel;
        std::vector<ChangingArgument> changing;
        std::map<Arrangement, std::vector<BoundArgument>> bound;
    };

    Arrangement arrangement() const;
    void bind(Launch &launch, const Arrangement &now, std::int64_t step);

    const std::vector<Swap> &m_swaps;
    BufferSet &m_buffers;
    std::vector<std::string> m_swappedNames;
    Arrangement m_initial;
    std::vector<Launch> m_launches;
    std::int64_t m_step = 0; ///< the step for which the buffers are arranged
};

} // namespace kwb
