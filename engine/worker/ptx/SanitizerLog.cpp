#include "worker/ptx/SanitizerLog.h"

#include "common/model/Text.h"

#include <charconv>
#include <set>

namespace kwb {
namespace {

/// The location in a log line that ends in " in FILE:LINE", perhaps followed by a count in
/// brackets.
SourceLocation locationIn(std::string_view text, const SourceFiles &sources)
{
    const std::size_t colon = text.rfind(':');
    std::int64_t line = 0;
    if (colon != text.npos)
        std::from_chars(text.begin() + colon + 1, text.end(), line);
    return sources.locationOf(text.substr(0, colon), line);
}

std::optional<Finding> findingForHeadline(std::string_view text)
{
    if (text.starts_with("Invalid __"))
        return Finding{std::string(nameOf(Fault::OutOfBounds)), Severity::Error,
                       "compute-sanitizer reports: " + std::string(text) + '.',
                       "Check the index against the size, and the alignment of any pointer that is "
                       "cast to a wider type.",
                       Stage::Launch};
    if (text.find("Race reported between") != text.npos)
        return Finding{std::string(nameOf(Fault::Race)),
                       text.starts_with("Warning") ? Severity::Warning : Severity::Error,
                       "compute-sanitizer reports a race on shared memory.",
                       "Put a barrier between the write and the other access.", Stage::Launch};
    return std::nullopt;
}

/// A report's first location is its own. A race's other accesses follow, as in "and Read access
/// at".
void addLocation(Finding &report, const SourceLocation &place, std::string_view text)
{
    if (!report.line) {
        report.file = place.file;
        report.line = place.line;
    } else if (text.starts_with("and ") && place != SourceLocation{report.file, *report.line}) {
        report.related.push_back({place.file, place.line,
                                  text.starts_with("and Write") ? "Another work-item writes here."
                                                                : "Another work-item reads here."});
    }
}

} // namespace

std::vector<Finding> readSanitizerLog(std::string_view log, const SourceFiles &sources)
{
    std::vector<Finding> reports;
    bool inReport = false;
    for (const std::string_view line : linesOf(log)) {
        const std::string_view text =
            trimmed(line.substr(std::min(line.find_first_not_of('='), line.size())));
        const std::optional<Finding> started = findingForHeadline(text);
        if (started)
            reports.push_back(*started);
        inReport = started || (inReport && !text.empty());
        if (const SourceLocation place = locationIn(text, sources); inReport && !place.file.empty())
            addLocation(reports.back(), place, text);
    }

    std::set<std::pair<std::string, SourceLocation>> seen;
    std::erase_if(reports, [&](const Finding &report) {
        return !seen.insert({report.kind, {report.file, report.line.value_or(0)}}).second;
    });
    return reports;
}

} // namespace kwb
