#include "control/shrink/Evidence.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"

#include <regex>

namespace kwb {
namespace {

/// The message without its numbers, and so without the plurals that depend on them.
std::string wordingOf(const std::string &message)
{
    static const std::regex numbers(R"(-?\b(0x[0-9a-f]+|\d[\d,]*(\.\d+)?(e[-+]?\d+)?)\b|s\b)");
    return std::regex_replace(message, numbers, "");
}

/// Of a wrong result, only the first wrong value is evidence. The rest of its message are totals.
std::string evidenceIn(const Finding &finding)
{
    const std::size_t first = finding.message.find("The first is ");
    return finding.message.substr(first == std::string::npos ? 0 : first);
}

MessageMatch matchOf(const Finding &a, const Finding &b)
{
    if (evidenceIn(a) == evidenceIn(b))
        return MessageMatch::Exact;
    const std::string first = wordingOf(evidenceIn(a));
    const std::string second = wordingOf(evidenceIn(b));
    if (first == second)
        return MessageMatch::Wording;
    return first.substr(0, first.find(". ")) == second.substr(0, second.find(". "))
               ? MessageMatch::FirstSentence
               : MessageMatch::None;
}

MessageMatch requiredMatch(const Finding &finding, Likeness likeness)
{
    if (finding.kind == differenceKind || finding.kind == nameOf(Status::Timeout))
        return MessageMatch::None;
    if (finding.kind == nameOf(Status::WrongResult) ||
        finding.kind == nameOf(Status::NonFiniteOutput))
        return likeness == Likeness::Similar ? MessageMatch::None : MessageMatch::Exact;
    const std::optional<Fault> fault = fromName<Fault>(finding.kind);
    if (!fault || likeness == Likeness::Similar)
        return MessageMatch::Wording;
    // These messages name an address. The others quote operands, which may change when the code
    // that computes them is deleted.
    const bool namesAddress = contains(
        std::array{Fault::Uninitialised, Fault::OutOfBounds, Fault::Misaligned, Fault::Race},
        *fault);
    return namesAddress || (likeness == Likeness::Identical && fault != Fault::BarrierDivergence)
               ? MessageMatch::Exact
               : MessageMatch::Wording;
}

bool isSamePlace(const Finding &a, const Finding &b)
{
    return a.workItem == b.workItem && a.index == b.index;
}

} // namespace

void SteadyDetails::restrictTo(const Finding &first, const Finding &second)
{
    message = std::min(message, matchOf(first, second));
    place = place && isSamePlace(first, second);
    count = count && first.count == second.count;
}

bool isSameSite(const Finding &a, const Finding &b)
{
    return a.kind == b.kind && a.file == b.file && a.line == b.line && a.buffer == b.buffer &&
           (a.stage <= Stage::Build) == (b.stage <= Stage::Build);
}

bool isSameFinding(const Finding &known, const Finding &found, Likeness likeness,
                   const SteadyDetails &steady, bool countsAreWhole)
{
    if (!isSameSite(known, found) || known.severity != found.severity ||
        matchOf(known, found) < std::min(requiredMatch(known, likeness), steady.message))
        return false;
    // Both devices run the same edited code, so no edit can make a difference between them. Which
    // elements show it depends on rounding.
    if (known.kind == differenceKind)
        return true;
    if (countsAreWhole && steady.count && found.count > known.count)
        return false;
    if (likeness == Likeness::Similar)
        return known.index.has_value() == found.index.has_value() &&
               (known.index < 0) == (found.index < 0);
    return !steady.place || isSamePlace(known, found);
}

bool isOutcomeOfRun(const Finding &finding)
{
    // A diagnosis reports a loop that does not end as a timeout with a line.
    if (finding.kind == nameOf(Fault::Hang))
        return !finding.line;
    return finding.kind == differenceKind || fromName<Status>(finding.kind);
}

bool isShrinkable(const Finding &finding)
{
    return finding.severity != Severity::Note && contains(shrinkableKinds(), finding.kind);
}

std::vector<std::string> shrinkableKinds()
{
    std::vector<std::string> kinds = allNames<Fault>();
    for (const Status status : {Status::WrongResult, Status::NonFiniteOutput, Status::Crash,
                                Status::HostFpTrap, Status::BuildError, Status::LaunchError})
        kinds.emplace_back(nameOf(status));
    append(kinds, {"unsplittable", "groups-wait", std::string(differenceKind)});
    return kinds;
}

} // namespace kwb
