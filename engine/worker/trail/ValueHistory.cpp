// A trail is a backward slice of the history: the values that the faulty operation depends on,
// directly or not. The slice may hold every pass of a long loop, so it is cut down to the latest
// value of each instruction, and then to the lines that are fewest assignments away from the fault.

#include "worker/trail/ValueHistory.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"

#include <ranges>
#include <set>

namespace kwb {
namespace {

constexpr std::size_t maxTrailLines = 8;
constexpr std::size_t maxFactsPerLine = 8;
constexpr std::size_t maxCodeBytes = 160;

/// The line without its indentation, with single spaces, and cut short if it is very long.
std::string tidiedCode(std::string_view line)
{
    std::string code;
    for (const char c : trimmed(line)) {
        const bool isSpace = c == ' ' || c == '\t';
        const bool continuesCharacter = (c & 0xc0) == 0x80; // in UTF-8
        if (code.size() >= maxCodeBytes && !continuesCharacter)
            return code + "...";
        if (!isSpace || !code.ends_with(' '))
            code += isSpace ? ' ' : c;
    }
    return code;
}

} // namespace

/// The part of the history that a fault depends on.
struct ValueHistory::Slice {
    /// What one execution of a line contributes.
    struct Line {
        std::set<ValueId> computed; ///< the named values to show
        std::set<ValueId> read;     ///< the values from other lines that it uses
        int distance = std::numeric_limits<int>::max(); ///< in named values, from the fault
        bool hasOrigin = false;
    };

    std::map<Visit, Line> lines;
    Visit faultVisit = 0;
};

void ValueHistory::enterLine(const SourceLocation &place)
{
    if (!place.file.empty() && place != m_visits.back())
        m_visits.push_back(place);
}

ValueId ValueHistory::add(Value value)
{
    std::erase(value.inputs, noValue);
    if (value.role == Role::Intermediate && value.inputs.empty())
        return noValue;
    m_values.push_back({std::move(value), static_cast<Visit>(m_visits.size()) - 1});
    return static_cast<ValueId>(m_values.size()) - 1;
}

ValueId ValueHistory::join(const ValueIds &parts)
{
    if (parts.size() == 1)
        return parts[0];
    const auto isNonFinite = [this](ValueId id) {
        return id != noValue && m_values[id].isNonFinite;
    };
    return add({.inputs = parts, .isNonFinite = std::ranges::any_of(parts, isNonFinite)});
}

/// The inputs that explain a value. If an operation only passes on a NaN or an infinity, its finite
/// inputs do not matter.
ValueIds ValueHistory::causesOf(const Entry &entry) const
{
    const ValueIds nonFinite =
        filtered(entry.inputs, [this](ValueId id) { return m_values[id].isNonFinite; });
    return entry.isNonFinite && !nonFinite.empty() ? nonFinite : entry.inputs;
}

ValueHistory::Slice ValueHistory::sliceFrom(const ValueIds &operands) const
{
    Slice slice{.faultVisit = static_cast<Visit>(m_visits.size()) - 1};
    std::map<ValueId, int> pending; // the distance of each value that is yet to be visited
    const auto reach = [&](const ValueIds &inputs, int distance, Slice::Line *reader) {
        for (const ValueId id : filtered(inputs, [](ValueId each) { return each != noValue; })) {
            int &known = pending.try_emplace(id, distance).first->second;
            known = std::min(known, distance);
            if (reader)
                reader->read.insert(id);
        }
    };
    reach(operands, 0, &slice.lines[slice.faultVisit]);

    // A value that is not finite counts apart from the finite values of its instruction, so that a
    // trail has the pass of a loop in which the value first went bad.
    std::set<std::tuple<const void *, Role, bool, bool>> seen;
    while (!pending.empty()) {
        const auto [id, distance] = *pending.rbegin();
        pending.erase(id);
        const Entry &entry = m_values[id];
        const ValueIds causes = causesOf(entry);
        const bool passesOn = !causes.empty() && m_values[causes[0]].isNonFinite;
        const bool isShown =
            entry.role > Role::Argument &&
            seen.emplace(entry.site, entry.role, entry.isNonFinite, passesOn).second;
        if (isShown) {
            Slice::Line &line = slice.lines[entry.visit];
            line.computed.insert(id);
            line.distance = std::min(line.distance, distance);
            line.hasOrigin = line.hasOrigin || entry.role == Role::Origin;
        }
        const auto line = slice.lines.find(entry.visit);
        const bool isOfShownLine =
            line != slice.lines.end() && (isShown || entry.role == Role::Intermediate);
        reach(causes, distance + (isShown ? 1 : 0), isOfShownLine ? &line->second : nullptr);
    }
    return slice;
}

/// The fault's line and the lines nearest to it, in order. At least one has an origin, if any does.
std::vector<ValueHistory::Visit> ValueHistory::chooseVisits(const Slice &slice) const
{
    std::vector<Visit> visits;
    for (const auto &[visit, line] : std::views::reverse(slice.lines)) {
        if (!m_visits[visit].file.empty())
            visits.push_back(visit);
    }
    std::ranges::stable_sort(visits, {}, [&](Visit visit) {
        return visit == slice.faultVisit ? -1 : slice.lines.at(visit).distance;
    });
    if (visits.size() > maxTrailLines) {
        const auto last = visits.begin() + maxTrailLines - 1;
        const auto origin = std::ranges::find_if(
            visits, [&](Visit visit) { return slice.lines.at(visit).hasOrigin; });
        if (origin != visits.end() && origin > last)
            *last = *origin;
        visits.resize(maxTrailLines);
    }
    std::ranges::sort(visits);
    return visits;
}

/// The values to show for a line: first those that it reads, and then those that it computes. It
/// repeats a variable that an earlier line of the trail has set only if it is the fault's line.
std::string ValueHistory::factsOf(Visit visit, const Slice &slice,
                                  const std::vector<Visit> &shown) const
{
    const Slice::Line &line = slice.lines.at(visit);
    ValueIds ids;
    bool skipsPasses = false;
    for (const ValueId id : line.read) {
        const Entry &entry = m_values[id];
        const bool isShown =
            contains(shown, entry.visit) && slice.lines.at(entry.visit).computed.contains(id);
        const bool isEarlierPass =
            !isShown && contains(line.computed, entry.site,
                                 [this](ValueId each) { return m_values[each].site; });
        const bool isRepeated = isShown && (entry.visit == visit || visit != slice.faultVisit);
        if (entry.role == Role::Assigned && isEarlierPass)
            skipsPasses = true;
        else if (entry.role == Role::Argument || (entry.role == Role::Assigned && !isRepeated))
            ids.push_back(id);
    }
    ids.insert(ids.end(), line.computed.begin(), line.computed.end());
    std::vector<std::string> facts;
    for (const ValueId id : ids) {
        if (!contains(facts, m_values[id].text))
            facts.push_back(m_values[id].text);
    }
    if (facts.size() > maxFactsPerLine) {
        facts.erase(facts.begin(), facts.end() - maxFactsPerLine);
        facts.insert(facts.begin(), "...");
    }
    return joined(facts, ", ") + (skipsPasses ? " (after earlier passes)" : "");
}

std::vector<TrailLine> ValueHistory::trailTo(const ValueIds &operands, const std::string &outcome,
                                             const SourceFiles &sources) const
{
    const Slice slice = sliceFrom(operands);
    const std::vector<Visit> visits = chooseVisits(slice);
    std::vector<TrailLine> trail;
    bool hasFacts = false;
    for (const Visit visit : visits) {
        std::string text = factsOf(visit, slice, visits);
        hasFacts = hasFacts || !text.empty();
        if (visit == slice.faultVisit && !outcome.empty())
            text += (text.empty() ? "" : ", giving ") + outcome;
        const SourceLocation &place = m_visits[visit];
        if (!text.empty())
            trail.push_back({place.file, place.line, text, tidiedCode(sources.codeAt(place))});
    }
    return hasFacts ? trail : std::vector<TrailLine>();
}

} // namespace kwb
