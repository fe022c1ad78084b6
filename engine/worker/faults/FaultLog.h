#pragma once

#include "common/model/Diagnosis.h"
#include "common/model/Finding.h"

#include <functional>
#include <set>

namespace kwb {

class SourceFiles;

/// A line of the user's source code.
struct SourceLocation {
    std::string file; ///< empty outside the user's code
    std::int64_t line = 0;

    auto operator<=>(const SourceLocation &) const = default;
    /// Formats the location for a message about `from`: "line 9" if both are in the same file, and
    /// otherwise "file.cl:9".
    std::string text(const SourceLocation &from) const;
};

/// The explanation of one occurrence of a fault, as the user will read it.
struct FaultMessage {
    std::string message;
    std::string advice;
    Severity severity = Severity::Error;
    std::string buffer;
    std::optional<std::int64_t> index;
    /// If the log lists a fault of one of these kinds before this one, the advice names that fault
    /// as the probable cause.
    std::vector<Fault> likelyCauses;
    std::optional<IndexRange> accessedRange; ///< the indices that an out-of-bounds access touches
    std::string subject; ///< the element or the operation at fault, like "in[-1]" or "1 / 0"
    std::vector<Remedy> remedies;
    std::vector<RelatedLine> related;
};

/// A bit mask that travels with a kernel's value and says which faults the value was computed from.
/// There are few bits, so several faults may share a bit.
using Taint = std::uint32_t;

/// Collects the faults of a launch, and merges the repeats of a fault at one line into one finding.
///
/// A kernel may compute a bad value and then discard it, as a guarded division does. A fault that
/// is added with a taint is therefore reported only after confirm() is called for that taint, which
/// happens when a tainted value reaches global memory, an address or a branch.
class FaultLog
{
public:
    using Listener = std::function<void(Fault, const SourceLocation &, const Extent &workItem,
                                        const std::function<FaultMessage()> &describe)>;

    FaultLog() = default;
    /// A log that knows the source leaves out the overflow of exp in a logistic function.
    explicit FaultLog(const SourceFiles &sources);

    /// The listener hears of each occurrence as it is added or announced.
    void setListener(Listener listener) { m_listener = std::move(listener); }
    /// Tells only the listener of an occurrence, for a check that adds its faults later.
    void announce(Fault fault, const SourceLocation &place, const Extent &workItem,
                  const std::function<FaultMessage()> &describe) const
    {
        if (m_listener)
            m_listener(fault, place, workItem, describe);
    }

    /// Counts one occurrence. A finding shows the occurrence in the lowest work-item, so `describe`
    /// is called only for the lowest so far. If the same fault at one line is sometimes an error
    /// and sometimes a warning, `severity` must say which this occurrence is. The finding then
    /// shows an error.
    void add(Fault fault, const SourceLocation &place, const Extent &workItem,
             const std::function<FaultMessage()> &describe, Taint taint = 0,
             Severity severity = Severity::Error);
    /// Counts `count` occurrences whose message is already built. Messages about different buffers
    /// become separate findings, each with the union of their accessed ranges.
    void add(Fault fault, const SourceLocation &place, const Extent &workItem,
             const FaultMessage &message, Taint taint = 0, std::int64_t count = 1);
    /// Records that the kernel has used a value with this taint, so that its faults are reported.
    void confirm(Taint taint) { m_confirmed |= taint; }

    bool hasError() const;
    /// Returns the findings, with likely causes before their consequences.
    std::vector<Finding> findings() const;

private:
    /// Occurrences with equal keys are counted in the same entry.
    struct Key {
        Fault fault;
        Taint taint = 0;
        Severity severity = Severity::Error;
        SourceLocation place;
        std::string buffer;

        bool operator==(const Key &) const = default;
    };

    /// The count of a fault's occurrences, and the message for the lowest work-item.
    struct Entry : Key {
        Extent workItem;
        FaultMessage message;
        std::int64_t count = 0;
        std::optional<IndexRange> accessedRange;
    };

    Entry &findOrCreate(const Key &key, const Extent &workItem,
                        const std::function<FaultMessage()> &describe);
    std::vector<Entry> mergedEntries() const;
    bool isReportable(const Entry &entry) const;

    std::vector<Entry> m_entries; ///< in order of first occurrence
    Taint m_confirmed = 0;
    Listener m_listener;
    std::set<SourceLocation> m_logisticLines;
};

} // namespace kwb
