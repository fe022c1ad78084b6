#pragma once

#include "worker/cuda/CudaKernel.h"
#include "worker/diagnosis/GroupRunner.h"
#include "worker/nvrtc/CheckedBuild.h"
#include "worker/ptx/CheckReader.h"

namespace kwb {

template <class T>
std::span<char> bytesOf(std::span<T> items)
{
    return {reinterpret_cast<char *>(items.data()), items.size_bytes()};
}

/// A CheckedBuild on the GPU, which takes the place of one launch's kernel in a GroupRunner. Owns
/// the device memory in which the checks record what they find.
class CheckedKernel
{
public:
    /// What one chunk left behind.
    struct Outcome {
        CheckState state;
        std::span<const SiteRecord> records; ///< valid until the next chunk; empty if none was used
        Milliseconds time;                   ///< on the device
    };

    /// The runner and the log must outlive the object. The reader adds faults to the log.
    CheckedKernel(Context &context, GroupRunner &runner, int launch, CheckedBuild build,
                  FaultLog &log);

    const CheckedBuild &build() const { return m_build; }
    CheckReader &reader() { return *m_reader; }
    /// The regions as the checks number them. A variable's address is known only on the GPU.
    std::span<const CheckedRegion> regions() const
    {
        return {m_initialState.regions, m_initialState.regionCount};
    }
    /// How many buffers behind stored pointers CheckState has no room for.
    std::int64_t uncheckedBuffers() const { return m_uncheckedBuffers; }
    /// The memory of a variable of the checks, such as kwb_state.
    std::unique_ptr<DeviceBuffer> variable(const char *name, std::size_t bytes) const;

    /// Sets what the next chunks are run for. CheckPurpose::Trace needs memory for the trace.
    void setPurpose(CheckPurpose purpose, const DeviceBuffer *trace = nullptr,
                    U64 traceCapacity = 0);
    /// Runs a chunk, whose threads leave their loops after the time `allowed`.
    Outcome run(const Chunk &chunk, Milliseconds allowed);

private:
    Region registerRegion(std::size_t number, const PlacedRegion &placed);
    std::vector<Region> registerArgumentRegions();
    std::vector<Region> registerRegionsBehindPointers();
    bool variablesMayLeadElsewhere();
    void registerSurfaces();

    GroupRunner &m_runner;
    int m_launchIndex;
    const LaunchPlan &m_launch;
    CheckedBuild m_build;
    std::shared_ptr<LoadedModule> m_module;
    CheckState m_initialState{};
    std::vector<U64> m_bounds; ///< see boundsTableName
    std::vector<SiteRecord> m_records;
    std::unique_ptr<DeviceBuffer> m_stateMemory;
    std::unique_ptr<DeviceBuffer> m_boundsMemory;
    std::unique_ptr<DeviceBuffer> m_recordMemory;
    std::int64_t m_uncheckedBuffers = 0;
    std::optional<CheckReader> m_reader;
};

} // namespace kwb
