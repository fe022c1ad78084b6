#include "control/watch/WatchedProcess.h"

#include "common/model/OpenClCodes.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "watch/channel/WatchControl.h"

#include <fmt/core.h>

namespace kwb {
namespace {

constexpr const char *maskTrapsAdvice =
    "Mask them around each call of the driver, and around the first above all, since the driver's "
    "threads inherit the mode.";

void removeFolder(const std::filesystem::path *folder)
{
    std::error_code ignored;
    std::filesystem::remove_all(*folder, ignored);
    delete folder;
}

std::string ofKernel(const std::string &kernel)
{
    return kernel.empty() ? "" : fmt::format(" for '{}'", shortKernelName(kernel));
}

} // namespace

WatchedProcess::WatchedProcess(const std::filesystem::path &folder, WatchReport &report,
                               LaunchLog &log, Clock::time_point startTime)
    : m_folder(new std::filesystem::path(folder), removeFolder),
      m_ring(folder / eventsFileName, EventRing::Role::Reader), m_report(report), m_log(log),
      m_startTime(std::chrono::nanoseconds(startTime.time_since_epoch()).count())
{}

bool WatchedProcess::read()
{
    // A program that launches without pause must not keep the caller here for ever.
    constexpr int maxEvents = EventRing::capacity / 8;
    int events = 0;
    try {
        for (std::string bytes; events < maxEvents && m_ring.tryRead(bytes); ++events)
            std::visit([this](const auto &event) { handle(event); }, decodeEvent(bytes));
    } catch (const std::exception &) {
        m_ring.discard();
        m_report.add({"not-watched", Severity::Warning,
                      fmt::format("Some records of '{}' were lost, because the program wrote over "
                                  "them.",
                                  m_process.program),
                      "Look for a write past the end of a buffer."});
    }
    return events > 0;
}

bool WatchedProcess::hasEnded() const
{
    return !SharedFile::isHeld(*m_folder / eventsFileName);
}

void WatchedProcess::finish(bool wasStoppedFromOutside)
{
    for (const event::Begun &begun : m_running) {
        // The kernel may have crashed the process before its launch was counted.
        KernelTally &kernel =
            m_report.kernels[m_report.kernelIndex(begun.launch.kernel, m_process.api)];
        kernel.launches = std::max(kernel.launches, begun.launch.number);
        if (!wasStoppedFromOutside)
            m_candidates.push_back(
                {{begun.launch, CatchReason::Crash, {}, {}, true}, m_folder, true});
        if (begun.isChosen)
            m_candidates.push_back({{begun.launch, CatchReason::Chosen}, m_folder});
    }
    if (m_openBuilds == 0 || wasStoppedFromOutside)
        return;
    const std::string ended =
        fmt::format("'{}' ended inside the driver's compiler", m_process.program);
    if (m_traps.empty())
        return m_report.add(
            {"ended-in-compiler", Severity::Warning, ended + '.',
             "Unless it was stopped from outside, the compiler has crashed. A run of "
             "the kernel's file alone shows whether the source does that."});
    m_report.add({"host-fp-trap", Severity::Error,
                  fmt::format("{}, with floating-point traps unmasked ({}). Compilers raise such "
                              "exceptions when they fold constants.",
                              ended, HostTraps{m_traps}.names()),
                  maskTrapsAdvice});
}

int WatchedProcess::indexOf(int kernel)
{
    const auto known = m_indices.find(kernel);
    return known != m_indices.end()
               ? known->second
               : m_indices[kernel] = m_report.kernelIndex(m_names.at(kernel), m_process.api);
}

void WatchedProcess::handle(const event::Timed &event)
{
    const int index = indexOf(event.kernel);
    KernelTally &kernel = m_report.kernels[index];
    const Milliseconds time = std::chrono::nanoseconds(std::max<std::int64_t>(event.duration, 0));
    kernel.launches += event.wasCounted ? 0 : 1;
    ++kernel.timed;
    kernel.total += time;
    kernel.longest = std::max(kernel.longest, time);
    m_log.add({event.start - m_startTime, event.duration, m_process.processId, index, event.queue});
}

void WatchedProcess::handle(const event::CallFailed &event)
{
    const std::string error = m_process.api == Api::OpenCl ? openClErrorText(event.code)
                              : event.codeName.empty() ? fmt::format("CUDA error {}", event.code)
                                                       : fmt::format("{} ({}): {}", event.codeName,
                                                                     event.code, event.meaning);
    m_report.add({"failed-call", Severity::Warning,
                  fmt::format("{}{} gave {}.", event.call, ofKernel(event.kernel), error),
                  "Check the call's result in the program, unless it already expects this error."});
}

void WatchedProcess::handle(const event::Building &event)
{
    m_openBuilds += event.hasEnded ? -1 : 1;
    if (event.log)
        m_report.add(
            {"build-error", Severity::Error,
             fmt::format("A program did not build. The compiler's log:\n{}", trimmed(*event.log))});
}

void WatchedProcess::handle(const event::TrapsUnmasked &event)
{
    m_traps = event.traps;
    m_report.add(
        {"host-traps", Severity::Warning,
         fmt::format("The program calls {} with floating-point traps unmasked ({}). The "
                     "driver's compiler, or a kernel on a CPU, can then kill it with SIGFPE.",
                     event.call, HostTraps{event.traps}.names()),
         maskTrapsAdvice});
}

void WatchedProcess::handle(const event::Missed &event)
{
    Finding note{"not-watched", Severity::Note,
                 event.kernel.empty()
                     ? event.what
                     : fmt::format("'{}': {}", shortKernelName(event.kernel), event.what)};
    if (event.what.find(sizeLimitText) != std::string::npos)
        note.remedies = {chooseOption("max-size", "BYTES")};
    m_report.add(note);
}

void WatchedProcess::handle(const event::Ended &event)
{
    std::erase_if(m_running, [&](const event::Begun &begun) {
        return begun.launch.number == event.number && begun.launch.kernel == event.kernel;
    });
}

void WatchedProcess::handle(const event::MayHaveVariables &event)
{
    const LaunchRecord launch{.kernel = event.kernel, .program = event.program};
    m_candidates.push_back({.caught = {launch}, .folder = m_folder, .isOnlyProgram = true});
}

void WatchedProcess::handle(const event::Caught &event)
{
    m_candidates.push_back({event, m_folder});
    for (event::Begun &begun : m_running)
        begun.isChosen = begun.isChosen && event.reason != CatchReason::Chosen;
}

} // namespace kwb
