#include "worker/diagnosis/Trails.h"

#include "common/model/Lists.h"
#include "worker/diagnosis/Replay.h"
#include "worker/execution/WorkError.h"
#include "worker/faults/WorkItemId.h"

namespace kwb {
namespace {

/// The time for all trails of a launch. A trail usually takes milliseconds.
constexpr Milliseconds timeForTrails{5000};
/// The part of that time for which the groups before one work-item's group may run.
constexpr Milliseconds timeForEarlierGroups{1000};

/// The findings that can have a trail, in lists that share a work-item. Those whose fault already
/// has a trail among `others` are left out.
std::vector<std::vector<Finding *>> byWorkItem(std::vector<Finding> &findings,
                                               const std::vector<Finding> &others)
{
    std::vector<std::vector<Finding *>> lists;
    for (Finding &finding : findings) {
        const auto explains = [&](const Finding &other) {
            return !other.trail.empty() &&
                   std::tie(other.kind, other.severity, other.file, other.line, other.buffer) ==
                       std::tie(finding.kind, finding.severity, finding.file, finding.line,
                                finding.buffer);
        };
        if (!TrailSearch::canHaveTrail(finding) || std::ranges::any_of(others, explains))
            continue;
        const auto same = std::ranges::find(lists, finding.workItem,
                                            [](const auto &list) { return list[0]->workItem; });
        (same != lists.end() ? *same : lists.emplace_back()).push_back(&finding);
    }
    return lists;
}

} // namespace

bool needsTrails(const Diagnose &request, const Diagnosis &diagnosis)
{
    return request.trailsWanted &&
           (std::ranges::any_of(*request.trailsWanted, TrailSearch::canHaveTrail) ||
            std::ranges::any_of(diagnosis.findings, TrailSearch::canHaveTrail));
}

void addTrails(Diagnosis &diagnosis, const Diagnose &request, GroupRunner &runner, int launch,
               Monitor &monitor, const RecordingRun &run,
               const std::function<bool()> &enlargeRecorder)
{
    if (!needsTrails(request, diagnosis))
        return;
    diagnosis.withTrails = request.trailsWanted.value();
    const SourceFiles sources(request.plan.program);
    const TimeBudget budget(timeForTrails);
    const auto runUpTo = [&](std::int64_t group, std::vector<GroupSpan> order, TrailSearch &search,
                             const TimeBudget &timeToArrive) {
        for (GroupSpan &span : order)
            span.launch += launch - request.launch;
        runner.reset();
        runner.runBefore(launch);
        replay(runner, launch, order, timeToArrive, monitor, [&](const Chunk &chunk) {
            if (group < chunk.first || group >= chunk.first + chunk.groups())
                return run(nullptr, chunk, timeToArrive);
            run(&search, chunk, budget);
            return std::int64_t{0};
        });
    };
    const auto follow = [&](const std::vector<Finding *> &findings) {
        if (budget.isSpent())
            return;
        TrailSearch search(findings, sources);
        const std::int64_t group =
            WorkItemId::fromGlobalId(search.workItem(), runner.plan().launches.at(launch)).group;
        runUpTo(group, {{request.launch, group, 1}}, search, budget);
        if (!search.isDone() && enlargeRecorder && enlargeRecorder())
            runUpTo(group, {{request.launch, group, 1}}, search, budget);
        if (!search.hasFoundAll() && !request.hangs && !budget.isSpent() &&
            runner.whole(launch).count > 1)
            runUpTo(group, request.focus, search, TimeBudget(timeForEarlierGroups));
        search.finish();
    };
    try {
        std::ranges::for_each(byWorkItem(diagnosis.findings, {}), follow);
        std::ranges::for_each(byWorkItem(diagnosis.withTrails, diagnosis.findings), follow);
    } catch (const WorkError &) { // NOLINT(bugprone-empty-catch): the findings stand without trails
    }
}

} // namespace kwb
