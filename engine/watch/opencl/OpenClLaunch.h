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
                 ContextCopies &copies);

    /// Gives the event of the program's launch, once that is enqueued.
    void setEvent(cl_event event) { m_event = event; }

    const char *whyNotAwaitable() override;
    void describe(bool thoroughly) override;
    void keepCopies() override;
    bool prepareForCrash() override;
    void enqueueScans(std::span<const int> regions) override;
    Completion await(std::chrono::nanoseconds limit) override;
    std::vector<std::uint32_t> scanResults() override;
    void saveInputs(Completion::State state) override;
    std::string saveResult(int region) override;
    void markWritten(bool everything) override;

private:
    std::vector<ParameterFacts> &parameterFacts();
    ArgumentRecord describeArgument(const KernelState::Argument &given, ParameterFacts &facts);
    ArgumentRecord describeMemory(cl_mem memory, ParameterFacts &facts);
    void saveProgram();

    Reporter &m_reporter;
    EnqueueCall m_call;
    KernelState &m_kernel;
    ContextCopies &m_copies;
    std::vector<SourceMemory> m_sources;         ///< one for each region
    std::vector<ContextCopies::Copy *> m_before; ///< one for each region
    cl_event m_event = nullptr;
    OwnedEvent m_resultsEvent;
    std::size_t m_scans = 0;
};

} // namespace kwb
