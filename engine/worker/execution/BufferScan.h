#pragma once

#include "worker/execution/BufferSet.h"
#include "worker/execution/LaunchQueue.h"

namespace kwb {

/// Extends the range of `sample` so that it includes that of `other`.
void widen(StepSample &sample, const StepSample &other);

/// The extremes and the non-finite values of a buffer at one moment.
struct ScanResult {
    StepSample sample;
    std::optional<std::int64_t> firstIndex; ///< of an element that is not finite

    void merge(const ScanResult &otherValues);
};

/// Scans the values of one scalar type in a buffer or an image, with a kernel on the device. The
/// results of many scans wait on the device, and are read together.
class BufferScan
{
public:
    /// Builds the kernel. The buffer must outlive this object, but its memory may be swapped. Only
    /// with `skipsInitial` may enqueue() be given initial contents.
    BufferScan(Context &context, const BufferSet::Buffer &buffer, Scalar scalar,
               std::int64_t maxWaitingScans, bool skipsInitial);

    /// The types whose values are worth following in a buffer: its floating-point types if it has
    /// any, and otherwise its integer types. Pointers are left out.
    static std::vector<Scalar> scalarsOf(const BufferPlan &plan, Api api);

    /// A non-finite value is not counted if `initial`, which may be null, has it in the same place.
    void enqueue(LaunchQueue &queue, DeviceBuffer *initial);
    /// Returns the result of each scan since the last call. The scans must have ended.
    std::vector<ScanResult> takeResults();

private:
    std::vector<BoundArgument> arguments(DeviceBuffer *initial) const;

    const BufferSet::Buffer &m_buffer;
    Scalar m_scalar;
    /// Elements without gaps are scanned as plain scalars, of which each element has this many.
    std::int64_t m_itemsPerElement;
    LaunchPlan m_launch;
    std::unique_ptr<Kernel> m_kernel;
    std::unique_ptr<DeviceBuffer> m_results;
    std::int64_t m_waitingScans = 0;
};

} // namespace kwb
