#include "worker/execution/PausedLaunch.h"

#include "common/model/ChunkTarget.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "worker/execution/WorkError.h"

#include <fmt/core.h>

namespace kwb {

std::optional<Finding> notPausedNote(const std::string &kernel, const PausableKernel &pausable)
{
    if (!pausable.whyNot.empty())
        return Finding{
            "not-paused", Severity::Note,
            fmt::format("'{}' {}, so it cannot be paused and ran without pauses.", kernel,
                        pausable.whyNot),
            "To keep launches short, spread each long loop over many work-items, or over "
            "several launches.",
            Stage::Launch};
    if (pausable.unpausedFunctions.empty())
        return std::nullopt;
    return Finding{"not-paused", Severity::Note,
                   fmt::format("'{}' cannot be paused inside a recursive or indirect call of '{}'.",
                               kernel, joined(pausable.unpausedFunctions, "' or '")),
                   "If such a call takes long, make it a direct call without recursion.",
                   Stage::Launch};
}

PausedLaunch::PausedLaunch(Context &context, const LaunchPlan &launch, Kernel &kernel,
                           const Kernel::Traits &traits, const MeasureOptions &options)
    : m_kernelName(launch.kernel), m_slice(chunkTarget(options)), m_limit(options.pauseLimit),
      m_schedule(volume(launch.groups), traits.groupsAtOnce, kernel.pausable().groupBytes,
                 m_slice.count())
{
    const auto bytes = static_cast<std::int64_t>(m_schedule.bytes());
    try {
        m_state = context.allocate(bytes);
        m_state->clear();
    } catch (const WorkError &error) {
        throw WorkError(error.failure().status,
                        fmt::format("Pausing '{}' needs {} for the state of its threads. {}",
                                    m_kernelName, bytesText(bytes), error.what()),
                        "Use smaller buffers or private arrays, or turn pausing off.",
                        {tryOption("pause", "off")});
    }
    m_table = m_state->part(0, static_cast<std::int64_t>(m_schedule.tableBytes()));
    kernel.setPauseState(*m_state);
}

void PausedLaunch::writeHeader(const PauseHeader &header)
{
    m_state->write(0, {reinterpret_cast<const char *>(&header), sizeof header});
}

void PausedLaunch::beginLaunch()
{
    m_begunAt = Clock::now();
    m_pauses = 0;
}

void PausedLaunch::beginChunk()
{
    m_table->clear();
    writeHeader(m_schedule.firstLaunch());
}

bool PausedLaunch::prepareResume()
{
    PauseHeader ended;
    m_state->read(0, {reinterpret_cast<char *>(&ended), sizeof ended});
    if (ended.fault != PauseHeader::NoFault)
        throw WorkError(Status::LaunchError,
                        fmt::format("'{}' could not be paused and resumed, because {}.",
                                    m_kernelName,
                                    ended.fault == PauseHeader::NoFreeSlot
                                        ? "more work-groups ran at once than the device reports"
                                        : "its local or shared memory moved to another address"),
                        "Turn pausing off. If the kernel may write out of bounds, diagnose it.",
                        {tryOption("pause", "off")});
    if (PauseSchedule::isFinished(ended))
        return false;
    m_pauses += ended.pausedGroups > 0 ? 1 : 0;
    m_mostPauses = std::max(m_mostPauses, m_pauses);
    if (m_limit && Clock::now() - m_begunAt > *m_limit) {
        const std::string rest = ended.pausedGroups == 0
                                     ? "Some work-groups had not started"
                                     : countText(ended.pausedGroups, "work-group") +
                                           (ended.pausedGroups == 1 ? " was" : " were") +
                                           " still at work";
        throw WorkError(Status::Timeout,
                        fmt::format("'{}' had not ended after {} in all, and {}. {}.", m_kernelName,
                                    timeText(*m_limit), countText(m_pauses, "pause"), rest),
                        "Check that the kernel's loops end, or allow more time.",
                        {chooseOption("pause-limit", "T")});
    }
    writeHeader(m_schedule.launchAfter(ended));
    return true;
}

std::optional<Finding> PausedLaunch::note() const
{
    if (m_mostPauses == 0)
        return std::nullopt;
    return Finding{"paused", Severity::Note,
                   fmt::format("'{}' outlasted the chunk time of {}, so it was paused and resumed: "
                               "{} in its longest launch, with {} for the saved state.",
                               m_kernelName, timeText(m_slice), countText(m_mostPauses, "pause"),
                               bytesText(static_cast<std::int64_t>(m_schedule.bytes()))),
                   "A reproducer contains the rewritten kernel and its resume loop, for your own "
                   "program.",
                   Stage::Launch};
}

} // namespace kwb
