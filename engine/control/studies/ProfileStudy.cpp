#include "control/studies/ProfileStudy.h"

#include "common/model/Lists.h"
#include "common/model/LossKinds.h"
#include "common/model/Remedies.h"

namespace kwb {

std::optional<Task> ProfileStudy::next(const WorkerSlot &workerSlot)
{
    if (m_counting)
        return m_counting->task();
    std::optional<Task> task = m_sweep.next(workerSlot);
    collect();
    if (const auto *request = task ? std::get_if<Measure>(&task->request) : nullptr)
        m_lastRequest = *request;
    return task;
}

void ProfileStudy::report(const WorkerSlot &workerSlot, Reply reply, Milliseconds wallTime)
{
    if (!m_counting) {
        m_sweep.report(workerSlot, std::move(reply), wallTime);
        collect();
    } else if (const std::optional<Point> counted = m_counting->handleReply(std::move(reply))) {
        finish(*counted);
    }
}

void ProfileStudy::collect()
{
    for (SeriesPoint &each : m_sweep.takeFinished()) {
        if (!each.point.timing) {
            publish(each.series, std::move(each.point));
            continue;
        }
        Measure request = m_lastRequest;
        request.plan.checks.clear();
        request.options.traps = {};
        request.options.pause = false;
        request.profileFor = Timing{.launches = each.point.timing->launches};
        m_counting.emplace(m_sweep.setup().devices.at(each.series), std::move(request),
                           TimeoutTriage::Trial::Skip);
        m_measured = std::move(each);
    }
}

void ProfileStudy::finish(const Point &counted)
{
    Point &point = m_measured.point;
    if (const std::optional<ProfileTotals> &totals = counted.profile) {
        point.lines = counted.lines;
        point.profile = totals;
        append(point.findings, filtered(counted.findings, isLossNote));
        if (!point.work.bytes && totals->memoryBytes > 0) {
            point.work.bytes = totals->memoryBytes;
            point.work.bytesWritten = totals->memoryBytesWritten;
        }
        if (!point.work.operations && totals->flops > 0)
            point.work.operations = totals->flops;
        if (point.work.operations && totals->doubleFlops > 0)
            point.work.doubleOperations = std::min(totals->doubleFlops, *point.work.operations);
    } else if (counted.findings.empty() || isDisconnection(counted.findings[0])) {
        point = {.n = point.n, .status = Status::Cancelled, .findings = counted.findings};
    } else {
        const Finding &cause = counted.findings[0];
        point.findings.push_back({notProfiledKind, Severity::Warning,
                                  "The lines could not be counted. " + cause.message,
                                  counted.status == Status::Timeout
                                      ? "Counting makes a kernel several times slower. Profile at "
                                        "a smaller n, or allow more time."
                                      : cause.advice,
                                  cause.stage});
        point.findings.back().remedies = counted.status == Status::Timeout
                                             ? std::vector{chooseOption("watchdog", "T")}
                                             : cause.remedies;
    }
    m_counting.reset();
    publish(m_measured.series, std::move(point));
}

void ProfileStudy::cancel()
{
    if (m_counting)
        finish({});
    m_sweep.cancel();
    collect();
}

StudyProgress ProfileStudy::progress(const WorkerSlot &workerSlot, const Progress &worker,
                                     Milliseconds elapsed) const
{
    if (!m_counting)
        return m_sweep.progress(workerSlot, worker, elapsed);
    return {.series = m_measured.series,
            .n = m_measured.point.n,
            .pointsDone = m_measured.series,
            .totalPoints = std::ssize(m_sweep.setup().devices),
            .worker = worker,
            .step = "counting by line"};
}

} // namespace kwb
