#include "control/results/FindingChanges.h"

#include "common/model/Lists.h"
#include "common/model/LossKinds.h"
#include "common/model/Text.h"
#include "control/results/LineMap.h"
#include "control/results/RunSources.h"
#include "control/scenario/ScenarioWriter.h"

#include <fmt/core.h>

#include <map>

namespace kwb {
namespace {

bool isSameCurve(const Series &one, const Series &other)
{
    return one.device.api == other.device.api && one.device.name == other.device.name &&
           one.parameters == other.parameters;
}

/// Decides whether a finding of the earlier run and one of the later run are the same defect.
class DefectMatcher
{
public:
    DefectMatcher(const Run &earlier, const Run &later) : m_earlier(earlier), m_later(later)
    {
        const std::vector<SourceText> now = sourceFilesOf(later.setup.scenario);
        for (const SourceText &file : sourceFilesOf(earlier.setup.scenario)) {
            const SourceText *edited = findSourceFile(now, file.name);
            m_edits.try_emplace(keyOf(file.name), file.text, edited ? edited->text : "");
        }
    }

    /// Whether the two have the same kind and buffer, and stand at the same line or at none.
    bool isSame(const MergedFinding &before, const MergedFinding &after) const
    {
        const Finding &old = before.finding;
        const Finding &now = after.finding;
        if (!isSameKind(before, after))
            return false;
        return !old.line || (now.line && old.buffer == now.buffer &&
                             leadsTo(old.file, *old.line, now.file, *now.line));
    }

    /// Whether the edit may have moved a defect: its line was changed, or the two share a line, as
    /// when a race is now reported at its other access.
    bool mayHaveMoved(const MergedFinding &before, const MergedFinding &after) const
    {
        if (!isSameKind(before, after))
            return false;
        const Finding &old = before.finding;
        const auto edit = m_edits.find(keyOf(old.file));
        if (!old.line || !after.finding.line || edit == m_edits.end() ||
            !edit->second.isKept(*old.line))
            return true;
        for (const RelatedLine &from : placesOf(old)) {
            for (const RelatedLine &to : placesOf(after.finding)) {
                if (leadsTo(from.file, from.line, to.file, to.line))
                    return true;
            }
        }
        return false;
    }

    std::optional<std::int64_t> laterLineOf(const Finding &old) const
    {
        const auto edit = m_edits.find(keyOf(old.file));
        return old.line && edit != m_edits.end() ? edit->second.nearestTo(*old.line) : old.line;
    }

private:
    static std::filesystem::path keyOf(const std::string &file)
    {
        return std::filesystem::path(file).lexically_normal();
    }

    static std::vector<RelatedLine> placesOf(const Finding &finding)
    {
        std::vector<RelatedLine> places = finding.related;
        places.push_back({finding.file, finding.line.value_or(0), ""});
        return places;
    }

    bool isSameKind(const MergedFinding &before, const MergedFinding &after) const
    {
        return before.finding.kind == after.finding.kind &&
               isSameCurve(m_earlier.series[before.series], m_later.series[after.series]);
    }

    bool leadsTo(const std::string &file, std::int64_t line, const std::string &laterFile,
                 std::int64_t laterLine) const
    {
        const auto edit = m_edits.find(keyOf(file));
        return keyOf(file) == keyOf(laterFile) &&
               (edit == m_edits.end() ? line : edit->second.numberOf(line)) == laterLine;
    }

    const Run &m_earlier;
    const Run &m_later;
    std::map<std::filesystem::path, LineMap> m_edits;
};

std::vector<MergedFinding> defectsOf(const Run &run)
{
    return filtered(mergedFindings(run),
                    [](const MergedFinding &each) { return isDefect(each.finding); });
}

/// A defect is gone only if it was looked for at each size that had it.
std::string whyUncheckedIn(const MergedFinding &defect, const Run &earlier, const Run &later)
{
    const Series &before = earlier.series[defect.series];
    std::string why = "The run did not use " + before.label() + '.';
    for (const Series &after : later.series) {
        if (!isSameCurve(before, after))
            continue;
        if (contains(after.points, Status::Cancelled, &Point::status))
            return "The run was stopped.";
        for (const int index : defect.points) {
            const std::int64_t n = before.points[index].n;
            why = after.at(n) ? whyUnchecked(defect.finding, *after.at(n))
                              : "The run did not try n = " + digitGrouped(n) + '.';
            if (!why.empty())
                return why;
        }
    }
    return why;
}

/// Whether a new defect may keep the checks from reporting an earlier fault. They pass over what is
/// computed from memory that was never written or lies out of bounds, and a divergent barrier
/// changes which code runs.
bool mayHide(const Finding &added, const Finding &earlier)
{
    const std::optional<Fault> fault = fromName<Fault>(added.kind);
    return added.severity == Severity::Error && fromName<Fault>(earlier.kind) &&
           (fault == Fault::Uninitialised || fault == Fault::OutOfBounds ||
            fault == Fault::BarrierDivergence);
}

bool haveSameArguments(Scenario one, const Scenario &other)
{
    one.range = other.range;
    for (const SourceSpec &source : other.sources) {
        // A binary is an input file, but counts as source.
        if (other.recordedInputs.contains(source.file.text))
            one.recordedInputs[source.file.text] = other.recordedInputs.at(source.file.text);
    }
    return toToml(one, {}) == toToml(other, {}) && one.recordedInputs == other.recordedInputs;
}

} // namespace

bool isDefect(const Finding &finding)
{
    return finding.severity != Severity::Note || isLossNote(finding);
}

std::int64_t FindingChanges::uncheckedCount() const
{
    return std::ranges::count(absent, false, &AbsentFinding::isGone);
}

FindingChanges compareFindings(const Run &earlier, const Run &later)
{
    const DefectMatcher matcher(earlier, later);
    const std::vector<MergedFinding> before = defectsOf(earlier);
    const std::vector<MergedFinding> after = defectsOf(later);
    std::vector<bool> remains(before.size());
    std::vector<bool> isKnown(after.size());
    // Exact matches come first, and only the defects that they leave over can count as moved.
    for (const auto matches : {&DefectMatcher::isSame, &DefectMatcher::mayHaveMoved}) {
        const std::vector<bool> oldTaken = remains;
        const std::vector<bool> newTaken = isKnown;
        for (std::size_t b = 0; b < before.size(); ++b) {
            for (std::size_t a = 0; a < after.size() && !oldTaken[b]; ++a) {
                if (!newTaken[a] && (matcher.*matches)(before[b], after[a]))
                    remains[b] = isKnown[a] = true;
            }
        }
    }

    FindingChanges changes;
    changes.hasOtherArguments = !haveSameArguments(earlier.setup.scenario, later.setup.scenario);
    for (std::size_t a = 0; a < after.size(); ++a)
        (isKnown[a] ? changes.remaining : changes.added).push_back(after[a]);
    for (std::size_t b = 0; b < before.size(); ++b) {
        if (remains[b])
            continue;
        std::string why = whyUncheckedIn(before[b], earlier, later);
        const auto hider = std::ranges::find_if(changes.added, [&](const MergedFinding &each) {
            return mayHide(each.finding, before[b].finding);
        });
        if (why.empty() && hider != changes.added.end())
            why = fmt::format("The new {} finding may hide it.", hider->finding.kind);
        changes.absent.push_back({before[b], why, matcher.laterLineOf(before[b].finding)});
    }
    return changes;
}

std::string changesText(const FindingChanges &changes)
{
    const std::int64_t unchecked = changes.uncheckedCount();
    std::vector<std::string> parts;
    const auto add = [&parts](std::int64_t count, const char *one, const char *several) {
        if (count > 0)
            parts.push_back((parts.empty() ? countText(count, "finding") : digitGrouped(count)) +
                            ' ' + (count == 1 ? one : several));
    };
    add(std::ssize(changes.absent) - unchecked, "is gone", "are gone");
    add(unchecked, "was not fully checked", "were not fully checked");
    add(std::ssize(changes.remaining), "remains", "remain");
    add(std::ssize(changes.added), "is new", "are new");
    if (changes.added.empty())
        parts.emplace_back(parts.empty() ? "No finding is new" : "none is new");
    if (parts.size() > 1)
        parts.back().insert(0, "and ");
    return joined(parts, ", ") + '.' +
           (changes.hasOtherArguments ? " The arguments or inputs have changed too." : "");
}

} // namespace kwb
