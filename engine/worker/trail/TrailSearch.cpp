#include "worker/trail/TrailSearch.h"

#include "common/model/Lists.h"

namespace kwb {

TrailSearch::TrailSearch(const std::vector<Finding *> &findings, const SourceFiles &sources)
    : m_wanted(mapped(findings, [](Finding *each) { return Wanted{each}; })), m_sources(sources)
{}

bool TrailSearch::canHaveTrail(const Finding &finding)
{
    // These faults lie in how several work-items or many operations fit together.
    static constexpr std::array withoutBadValue = {
        Fault::BarrierDivergence, Fault::WarpMask,     Fault::Race,
        Fault::UnwrittenOutput,   Fault::FpAbsorption, Fault::Hang};
    const std::optional<Fault> fault = fromName<Fault>(finding.kind);
    return fault && !contains(withoutBadValue, *fault) && finding.line && finding.workItem;
}

bool TrailSearch::Wanted::awaits(Fault fault, const SourceLocation &place) const
{
    return finding->line == place.line && finding->kind == nameOf(fault) &&
           finding->file == place.file && !isExact();
}

bool TrailSearch::wants(Fault fault, const SourceLocation &place) const
{
    return std::ranges::any_of(m_wanted,
                               [&](const Wanted &each) { return each.awaits(fault, place); });
}

void TrailSearch::offer(Fault fault, const SourceLocation &place, const FaultMessage &message,
                        const ValueHistory &history, const ValueIds &operands)
{
    for (Wanted &each : m_wanted) {
        const Finding &finding = *each.finding;
        const bool isFirstSimilar = !each.message && message.buffer == finding.buffer &&
                                    message.severity == finding.severity;
        if (each.awaits(fault, place) && (isFirstSimilar || message.message == finding.message)) {
            each.message = message;
            each.trail = history.trailTo(operands, message.subject, m_sources);
        }
    }
}

bool TrailSearch::hasFoundAll() const
{
    return std::ranges::all_of(m_wanted,
                               [](const Wanted &each) { return each.message.has_value(); });
}

bool TrailSearch::isDone() const
{
    return std::ranges::all_of(m_wanted, &Wanted::isExact);
}

void TrailSearch::finish()
{
    for (Wanted &each : m_wanted) {
        if (!each.message || each.trail.empty())
            continue;
        each.finding->message = each.message->message;
        each.finding->index = each.message->index;
        each.finding->related = each.message->related;
        each.finding->trail = std::move(each.trail);
    }
}

} // namespace kwb
