#pragma once

#include "common/model/Signature.h"
#include "worker/faults/FaultMessages.h"
#include "worker/faults/WorkItemId.h"

#include <map>
#include <set>

namespace kwb {

/// Finds output buffers whose last elements (the tail), or the last of each row, are never written.
///
/// Correct kernels leave much unwritten: a border, a triangle, or all but one element per group. An
/// output is therefore reported only if its writes run without a gap from its start, stop just
/// short of a size that the kernel is given, and show one of two signs of a mistake:
/// - Each work-item writes k elements or none, and the tail is the size modulo k.
/// - The kernel does not read the same tail of its input either.
class TailChecker
{
public:
    /// Which elements of one buffer the launch has read and written.
    struct Accesses {
        std::vector<bool> isRead;    ///< by element, up to the last that was read
        std::vector<bool> isWritten; ///< by element, up to the last that was written
        SourceLocation place;        ///< of the store to the last element that was written
        WorkItemId lastWriter;
        /// How many elements the work-items write. It is enough to list 0 if some write none, and
        /// the lowest and the highest of the other counts.
        std::set<std::int64_t> itemCounts;
    };

    /// The plan must outlive the checker.
    TailChecker(const Plan &plan, int launch, const Signature &signature);

    /// Records an in-bounds access, in bytes, to the buffer that is the kernel argument with the
    /// index `argument`.
    void read(int argument, std::int64_t offset, std::int64_t size);
    void write(int argument, std::int64_t offset, std::int64_t size, WorkItemId workItem,
               const SourceLocation &place);
    /// Call this after each work-group. The groups must run one at a time.
    void endGroup();
    /// Takes all accesses to an argument at once, from a device that has collected them.
    void setAccesses(int argument, Accesses accesses)
    {
        static_cast<Accesses &>(m_footprints.at(argument)) = std::move(accesses);
    }
    /// Logs the unwritten tails. Call this only if all work-groups have run.
    void report(FaultLog &log) const;

private:
    /// The accesses to one buffer, and what is needed to collect and judge them.
    struct Footprint : Accesses {
        const BufferPlan *buffer = nullptr;
        bool isChecked = false;                ///< false if another launch may write the rest
        std::vector<std::int64_t> countByItem; ///< elements written by each item of this group
    };

    /// Only the first `written` of `length` elements are written, in each row if there are rows.
    struct Tail {
        std::int64_t written = 0;
        std::int64_t length = 0;
        std::int64_t rows = 1;
        /// `length` may not be the size that the kernel was meant to fill. Such a tail is reported
        /// only if it is the remainder of a division (the first sign above).
        bool isDoubtful = false;
    };

    std::map<std::int64_t, bool> likelySizes() const;
    std::optional<Tail> tailAtEndOf(const Footprint &output) const;
    std::optional<Tail> tailOf(const Footprint &output) const;
    bool isInputTailUnread(const Footprint &output, const Tail &tail) const;
    void reportIfForgotten(const Footprint &output, const Tail &tail, FaultLog &log) const;

    const Plan &m_plan;
    const LaunchPlan &m_launch;
    std::vector<Footprint> m_footprints; ///< by argument
    std::vector<std::int64_t> m_scalars; ///< the positive integers among the arguments
};

} // namespace kwb
