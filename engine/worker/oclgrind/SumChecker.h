#pragma once

#include "worker/faults/SumRules.h"
#include "worker/oclgrind/RunningSum.h"
#include "worker/oclgrind/Step.h"

#include <map>
#include <unordered_map>

namespace kwb {

/// Finds floating-point running sums that have stopped growing, because each term is rounded away.
///
/// A term is lost if adding it leaves the sum unchanged. A single lost term is ordinary rounding. A
/// sum has stalled, and is reported, when it loses a run of terms of similar size that together
/// would have changed it. Three cases are not reported: a convergent series whose terms have
/// decayed from far larger ones, a converged iteration whose term depends on the sum, and a
/// compensated sum, which recovers the lost terms.
class SumChecker
{
public:
    explicit SumChecker(Sites &sites) : m_sites(sites) {}

    /// Call this for every store, because a store that is not an addition restarts the sum.
    /// `variable` is the host address of the simulated memory that is written.
    void store(const Step &step, const void *variable);
    void endGroup() { m_sums.clear(); }
    /// Logs the statements that lost a noticeable share of their terms.
    void finish(FaultLog &log) const;

private:
    /// A store instruction, and how often its sum has stalled.
    struct Statement {
        std::optional<RunningSum> form; ///< empty if the store is not a running sum
        SourceLocation place;           ///< of the addition
        std::int64_t additions = 0;
        std::int64_t stalls = 0;
        FaultMessage message; ///< describes the first stall
        Extent workItem{};
    };

    Statement &statementAt(const Step &step);

    Sites &m_sites;
    std::map<int, Statement> m_statements; ///< by the store's Site::number
    /// The history of each lane of a variable, by the variable's host address.
    std::unordered_map<const void *, std::vector<SumHistory>> m_sums;
};

} // namespace kwb
