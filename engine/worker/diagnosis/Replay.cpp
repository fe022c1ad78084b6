#include "worker/diagnosis/Replay.h"

#include <algorithm>

namespace kwb {

std::vector<GroupSpan> replayOrder(const GroupSpan &whole, const std::vector<GroupSpan> &focus,
                                   std::int64_t edge)
{
    std::vector<GroupSpan> wanted = focus;
    wanted.insert(wanted.end(),
                  {{whole.launch, 0, edge}, {whole.launch, whole.count - edge, edge}, whole});
    std::vector<GroupSpan> order;
    for (const GroupSpan &span : wanted) {
        if (span.launch != whole.launch)
            continue;
        std::int64_t from = std::max<std::int64_t>(span.first, 0);
        const std::int64_t end = std::min(span.first + span.count, whole.count);
        // Add the parts of the span that lie between those already in the order.
        std::vector<GroupSpan> taken = order;
        taken.push_back({whole.launch, end, 0});
        std::ranges::sort(taken, {}, &GroupSpan::first);
        for (const GroupSpan &earlier : taken) {
            if (const std::int64_t to = std::min(earlier.first, end); to > from)
                order.push_back({whole.launch, from, to - from});
            from = std::max(from, earlier.first + earlier.count);
        }
    }
    return order;
}

void replay(const GroupRunner &runner, int launch, const std::vector<GroupSpan> &focus,
            const TimeBudget &budget, Monitor &monitor,
            const std::function<std::int64_t(const Chunk &)> &examine)
{
    const GroupSpan whole = runner.whole(launch);
    replaySpans(runner, runner.isChunkable(launch) ? replayOrder(whole, focus) : std::vector{whole},
                1, budget, monitor, examine);
}

void replaySpans(const GroupRunner &runner, const std::vector<GroupSpan> &spans,
                 std::int64_t maxGroups, const TimeBudget &budget, Monitor &monitor,
                 const std::function<std::int64_t(const Chunk &)> &examine)
{
    std::int64_t total = 0;
    for (const GroupSpan &span : spans)
        total += span.count;
    std::int64_t examined = 0;
    for (const GroupSpan &span : spans) {
        ChunkPlanner planner = runner.plannerFor(span);
        for (std::int64_t done = 0; done < span.count;) {
            const Chunk chunk =
                planner.next(runner.isChunkable(span.launch) ? maxGroups : span.count);
            planner.record(chunk, timed([&] { maxGroups = examine(chunk); }));
            if (maxGroups == 0 || budget.isSpent())
                return;
            done += chunk.groups();
            examined += chunk.groups();
            monitor.advance(0, static_cast<double>(examined) / static_cast<double>(total),
                            std::nullopt);
        }
    }
}

} // namespace kwb
