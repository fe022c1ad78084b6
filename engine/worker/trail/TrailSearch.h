#pragma once

#include "worker/faults/FaultLog.h"
#include "worker/trail/ValueHistory.h"

namespace kwb {

/// Looks for the faults of some findings while their work-item runs again, and keeps their trails.
///
/// A fault that depends on the order of work-items may come back with other values. The finding
/// then takes the new message too, so that its message and its trail always describe the same run.
class TrailSearch
{
public:
    /// All `findings` have the same work-item. They and `sources` must outlive the search.
    TrailSearch(const std::vector<Finding *> &findings, const SourceFiles &sources);

    /// Whether the finding is of a bad value, and says where and in which work-item that arose.
    static bool canHaveTrail(const Finding &finding);

    const Extent &workItem() const { return m_wanted.at(0).finding->workItem.value(); }
    bool wants(Fault fault, const SourceLocation &place) const;
    /// Tells the search that the work-item has a fault now. `operands` are the values to blame.
    void offer(Fault fault, const SourceLocation &place, const FaultMessage &message,
               const ValueHistory &history, const ValueIds &operands);
    /// Whether each fault has come back, even if with other values.
    bool hasFoundAll() const;
    /// Whether each fault has come back with the same values.
    bool isDone() const;
    /// Gives the findings what was found.
    void finish();

private:
    struct Wanted {
        Finding *finding = nullptr;
        std::optional<FaultMessage> message; ///< of the occurrence that `trail` leads to
        std::vector<TrailLine> trail;

        bool isExact() const { return message && message->message == finding->message; }
        bool awaits(Fault fault, const SourceLocation &place) const;
    };

    std::vector<Wanted> m_wanted;
    const SourceFiles &m_sources;
};

} // namespace kwb
