#pragma once

#include "worker/diagnosis/GroupRunner.h"
#include "worker/faults/TimeBudget.h"

namespace kwb {

/// Returns spans that cover the launch `whole` once, with the likeliest places of a fault first:
/// the spans in `focus`, then the first and the last group, which handle the edges, then the rest.
/// A device that runs many groups in the time of one can take `edge` groups at each end.
std::vector<GroupSpan> replayOrder(const GroupSpan &whole, const std::vector<GroupSpan> &focus,
                                   std::int64_t edge = 1);

/// Cuts a launch into chunks of consecutive work-groups, and passes them to `examine` in the order
/// of replayOrder(), until the budget is spent. `examine` must run the chunk, and return the most
/// groups that the next chunk may have, or 0 to stop. Each chunk is sized by the time that
/// `examine` took for the previous one.
void replay(const GroupRunner &runner, int launch, const std::vector<GroupSpan> &focus,
            const TimeBudget &budget, Monitor &monitor,
            const std::function<std::int64_t(const Chunk &)> &examine);
/// Like replay(), but for just these spans, in their order. A launch that cannot run in parts must
/// be a single span. The first chunk has at most `maxGroups`.
void replaySpans(const GroupRunner &runner, const std::vector<GroupSpan> &spans,
                 std::int64_t maxGroups, const TimeBudget &budget, Monitor &monitor,
                 const std::function<std::int64_t(const Chunk &)> &examine);

} // namespace kwb
