#include "worker/faults/FaultLog.h"

#include "common/model/IndexRanges.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "worker/faults/LogisticCode.h"
#include "worker/faults/SourceFiles.h"

#include <fmt/core.h>

namespace kwb {
namespace {

/// Orders faults from causes to consequences. Bad memory contents can make any arithmetic go wrong,
/// so they come first. Integer faults share a rank with bad accesses and keep the order in which
/// they happened, because an index that overflowed is the cause of the access that uses it.
int rankOf(Fault fault)
{
    if (fault == Fault::Uninitialised || fault == Fault::BarrierDivergence)
        return 0;
    return fault < Fault::FpUnderflow ? 1 : fault == Fault::Hang ? 3 : 2;
}

} // namespace

std::string SourceLocation::text(const SourceLocation &from) const
{
    return file == from.file ? fmt::format("line {}", line) : fmt::format("{}:{}", file, line);
}

FaultLog::FaultLog(const SourceFiles &sources)
    : m_logisticLines(sources.linesWhere(usesExpOnlyInLogistic))
{}

bool FaultLog::isReportable(const Entry &entry) const
{
    if (entry.fault == Fault::FpOverflow && m_logisticLines.contains(entry.place) &&
        entry.message.subject.find("exp") != std::string::npos)
        return false;
    return entry.taint == 0 || (entry.taint & m_confirmed) != 0;
}

FaultLog::Entry &FaultLog::findOrCreate(const Key &key, const Extent &workItem,
                                        const std::function<FaultMessage()> &describe)
{
    announce(key.fault, key.place, workItem, describe);
    // The key includes the taint (the bit that marks the operation's bad result). A kernel may use
    // the bad result of one operation on a line, and discard that of another.
    const auto entry =
        std::ranges::find_if(m_entries, [&](const Key &each) { return each == key; });
    if (entry == m_entries.end())
        return m_entries.emplace_back(Entry{key, workItem, describe()});
    const auto order = [](const Extent &id) { return std::tuple(id[2], id[1], id[0]); };
    if (order(workItem) < order(entry->workItem)) {
        entry->workItem = workItem;
        entry->message = describe();
    }
    return *entry;
}

void FaultLog::add(Fault fault, const SourceLocation &place, const Extent &workItem,
                   const std::function<FaultMessage()> &describe, Taint taint, Severity severity)
{
    ++findOrCreate({fault, taint, severity, place}, workItem, describe).count;
}

void FaultLog::add(Fault fault, const SourceLocation &place, const Extent &workItem,
                   const FaultMessage &message, Taint taint, std::int64_t count)
{
    Entry &entry = findOrCreate({fault, taint, message.severity, place, message.buffer}, workItem,
                                [&] { return message; });
    entry.count += count;
    extendRange(entry.accessedRange, message.accessedRange);
}

bool FaultLog::hasError() const
{
    return std::ranges::any_of(m_entries, [this](const Entry &entry) {
        return isReportable(entry) && entry.message.severity == Severity::Error;
    });
}

/// Drops the entries whose bad value the kernel never used, and merges the entries that have the
/// same fault, line and buffer.
std::vector<FaultLog::Entry> FaultLog::mergedEntries() const
{
    std::vector<Entry> merged;
    for (const Entry &entry : m_entries) {
        if (!isReportable(entry))
            continue;
        const auto same = std::ranges::find_if(merged, [&](const Entry &each) {
            return each.fault == entry.fault && each.place == entry.place &&
                   each.buffer == entry.buffer;
        });
        if (same == merged.end()) {
            merged.push_back(entry);
            continue;
        }
        same->count += entry.count;
        extendRange(same->accessedRange, entry.accessedRange);
        if (entry.message.severity < same->message.severity) {
            same->message = entry.message;
            same->workItem = entry.workItem;
        }
    }
    return merged;
}

std::vector<Finding> FaultLog::findings() const
{
    std::vector<Entry> merged = mergedEntries();
    std::ranges::stable_sort(merged, {}, [](const Entry &entry) { return rankOf(entry.fault); });

    std::vector<Finding> findings;
    for (auto entry = merged.begin(); entry != merged.end(); ++entry) {
        const FaultMessage &message = entry->message;
        Finding &finding = findings.emplace_back(
            Finding{std::string(nameOf(entry->fault)), message.severity, message.message,
                    message.advice, Stage::Launch, entry->place.file, std::nullopt, entry->count,
                    message.buffer, message.index, entry->workItem, entry->accessedRange});
        finding.remedies = message.remedies;
        finding.related = message.related;
        if (!entry->place.file.empty())
            finding.line = entry->place.line;
        const auto cause = std::find_if(merged.begin(), entry, [&](const Entry &each) {
            // Floating-point faults that begin in different work-items may be unrelated.
            return contains(message.likelyCauses, each.fault) &&
                   (each.fault < Fault::FpUnderflow || each.workItem == entry->workItem);
        });
        if (cause == entry)
            continue;
        finding.advice = fmt::format("This probably follows from the {} at {}: fix that first.",
                                     nameOf(cause->fault), cause->place.text(entry->place));
        finding.remedies.clear();
    }
    return findings;
}

} // namespace kwb
