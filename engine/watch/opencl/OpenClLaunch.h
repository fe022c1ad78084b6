#pragma once

#include "watch/opencl/ContextCopies.h"

namespace kwb {

/// The arguments of clEnqueueNDRangeKernel.
struct EnqueueCall {
    QueuePlace place;
    cl_kernel kernel = nullptr;
    cl_uint dimensions = 1;
    const std::size_t *offset = nullptr;
    const std::size_t *global = nullptr;
    const std::size_t *local = nullptr;
};

/// An OpenCL launch that is being checked. The caller holds the context's launch mutex.
class OpenClLaunch : public ObservedLaunch
{
public:
    OpenClLaunch(Reporter &reporter, const EnqueueCall &call, KernelState &kernel,
                 QueueState &queue, ContextCopies &copies);

    /// Gives the event of the program's launch, once that is enqueued.
    void setEvent(cl_event event);

    const char *whyNotAwaitable() override;
    void describe(bool thoroughly) override;
    void keepCopies() override;
    bool prepareForCrash() override;
    void enqueueScans(std::span<const int> regions) override;
    Completion await(std::chrono::nanoseconds limit) override;
    std::vector<std::uint32_t> scanResults() override { return m_results; }
    void saveInputs(Completion::State state) override;
    std::string saveResult(int region) override;
    void markWritten(bool everything) override;

private:
    /// What is kept for each region of the record.
    struct Region {
        SourceMemory source;
        std::size_t argument = 0; ///< the first one that leads to the region
        ContextCopies::Copy *before = nullptr;
        ContextCopies::Copy *after = nullptr; ///< null unless a scan has made a copy
        /// The parameter through which the launch should only read the region, if there is one.
        ParameterFacts *reader = nullptr;
        bool isCompared = false;
    };

    std::vector<ParameterFacts> &parameterFacts();
    ArgumentRecord describeArgument(const KernelState::Argument &given, ParameterFacts &facts);
    ArgumentRecord describeMemory(cl_mem memory, ParameterFacts &facts);
    void saveProgram();
    void noteVariables();
    void enqueueComparisons();
    void takeResults();
    Completion poll(cl_event last, std::chrono::nanoseconds limit);

    Reporter &m_reporter;
    EnqueueCall m_call;
    KernelState &m_kernel;
    QueueState &m_queue;
    ContextCopies &m_copies;
    std::uint64_t m_earlierCommands; ///< how many the program has enqueued before the launch
    std::vector<Region> m_regions;
    CommandChain m_copying;     ///< the commands before the launch
    cl_event m_ready = nullptr; ///< ends when the launch can start; null if it can at once
    cl_event m_event = nullptr;
    std::optional<CommandChain> m_checking; ///< the commands after the launch
    std::size_t m_slots = 0;                ///< the scans, and then the comparisons
    std::vector<std::uint32_t> m_results;
    bool m_hasFinished = false;
};

} // namespace kwb
