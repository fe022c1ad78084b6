#include "worker/execution/Monitor.h"

#include "common/model/Text.h"
#include "common/protocol/Codec.h"

#include <cstdlib>

namespace kwb {
namespace {

constexpr std::chrono::milliseconds deadlineCheckInterval{10};
constexpr int checksPerHeartbeat = 8;

} // namespace

Monitor::Monitor(const StandardStreams &streams)
    : m_streams(streams), m_thread([this](const std::stop_token &stop) { watch(stop); })
{}

void Monitor::beginRequest()
{
    const std::lock_guard lock(m_mutex);
    m_progress.emplace();
}

void Monitor::finishRequest(const Reply &reply)
{
    const std::lock_guard lock(m_mutex);
    m_progress.reset();
    m_deadlineFailure = nullptr;
    m_streams.write(toFrame(reply));
}

void Monitor::enter(Stage stage, std::string kernel)
{
    const std::lock_guard lock(m_mutex);
    m_deadlineFailure = nullptr;
    if (m_progress->stage == stage && m_progress->kernel == kernel)
        return;
    m_progress->stage = stage;
    m_progress->kernel = std::move(kernel);
    m_streams.write(toFrame(*m_progress));
}

void Monitor::advance(int pass, double fraction, std::optional<Milliseconds> passTimeLeft)
{
    const std::lock_guard lock(m_mutex);
    m_progress->pass = pass;
    m_progress->fraction = fraction;
    m_progress->passTimeLeft = passTimeLeft;
}

void Monitor::announce(const GroupSpan &running)
{
    const std::lock_guard lock(m_mutex);
    m_progress->running = running;
    m_streams.write(toFrame(*m_progress));
}

void Monitor::announceStep(std::optional<std::int64_t> step, bool isExact)
{
    const std::lock_guard lock(m_mutex);
    const bool isUrgent = isExact || m_progress->stepIsExact || step < m_progress->step;
    m_progress->step = step;
    m_progress->stepIsExact = isExact;
    if (isUrgent)
        m_streams.write(toFrame(*m_progress));
}

void Monitor::abandon(const Reply &reply)
{
    const std::lock_guard lock(m_mutex);
    if (m_progress)
        m_streams.write(toFrame(reply));
    std::_Exit(EXIT_FAILURE);
}

Stage Monitor::stage() const
{
    const std::lock_guard lock(m_mutex);
    return m_progress ? m_progress->stage : Stage::Start;
}

void Monitor::setDeadline(Milliseconds limit, std::function<Failure()> failure)
{
    const std::lock_guard lock(m_mutex);
    m_deadlineSetAt = Clock::now();
    m_timeLimit = limit;
    m_deadlineFailure = std::move(failure);
}

void Monitor::enterBuild(Milliseconds allowance)
{
    enter(Stage::Build);
    setDeadline(allowance, [allowance] {
        return Failure::of(Status::BuildError, Stage::Build,
                           "The compiler had not finished after " + timeText(allowance) + ".",
                           "Look for loops that are unrolled very far, deep template or macro "
                           "expansion, and very large private arrays.");
    });
}

void Monitor::watch(const std::stop_token &stop)
{
    for (std::int64_t checks = 1; !stop.stop_requested(); ++checks) {
        if (StandardStreams::waitForClose(deadlineCheckInterval))
            std::_Exit(EXIT_SUCCESS);
        const std::lock_guard lock(m_mutex);
        if (m_deadlineFailure && Clock::now() - m_deadlineSetAt > m_timeLimit) {
            m_streams.write(toFrame(m_deadlineFailure()));
            std::_Exit(EXIT_FAILURE);
        }
        if (m_progress && checks % checksPerHeartbeat == 0)
            m_streams.write(toFrame(*m_progress));
    }
}

} // namespace kwb
