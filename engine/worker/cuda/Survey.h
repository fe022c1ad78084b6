#pragma once

#include "worker/cuda/CheckedKernel.h"
#include "worker/ptx/SurveyState.h"

namespace kwb {

/// The host's part of the survey, which SurveyRuntime.cu describes. Provides the device memory, and
/// reads the results.
class Survey
{
public:
    /// The blocks in which the trace must look for races and divergent barriers.
    struct Suspects {
        std::vector<GroupSpan> spans;
        /// A fault may involve further blocks, so the whole launch must be traced, these spans
        /// first.
        bool needsWholeLaunch = false;
    };

    /// Leaves out the screen for races if it is not wanted, or does not fit on the device. All
    /// arguments must outlive the object.
    Survey(Context &context, GroupRunner &runner, int launch, CheckedKernel &kernel,
           bool wantsScreen);

    /// The most blocks that a chunk may have.
    std::int64_t maxGroups() const { return m_maxGroups; }
    /// Whether reportTails() covers every output.
    bool followsOutputs() const { return m_followsOutputs; }

    /// Call this after each chunk that ran to its end.
    void endChunk(const Chunk &chunk);
    /// Logs the outputs whose last elements were never written. All blocks must have run.
    void reportTails(FaultLog &log);
    /// Ends the survey, after which the kernel no longer refers to its memory.
    Suspects finish();

private:
    /// Regions whose memory overlaps, and which therefore share their shadow cells.
    struct Shadow {
        std::vector<std::size_t> regions;
        U64 begin = 0; ///< an address, or 0 for a variable
        U64 end = 0;
        bool isShared = false;
        int cellShift = 0;

        std::int64_t cells() const
        {
            return static_cast<std::int64_t>((end - begin) >> cellShift) + 2;
        }
    };

    U64 allocate(std::int64_t bytes);
    std::vector<Shadow> neededShadows() const;
    void prepareScreen(const std::vector<Shadow> &shadows);
    void prepareFootprints();
    std::vector<bool> readBits(U64 address) const;
    void readResults();

    Context &m_context;
    GroupRunner &m_runner;
    int m_launchIndex;
    const LaunchPlan &m_launch;
    CheckedKernel &m_kernel;
    SurveyState m_state{};
    std::unique_ptr<DeviceBuffer> m_stateMemory;
    /// Each allocation and its size, by its address.
    std::map<U64, std::pair<std::unique_ptr<DeviceBuffer>, std::int64_t>> m_allocations;
    std::int64_t m_maxGroups = 0;
    std::int64_t m_threadsRun = 0;
    bool m_followsOutputs = false;
};

} // namespace kwb
