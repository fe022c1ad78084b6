#pragma once

#include "worker/execution/PreparedLaunches.h"

namespace kwb {

/// The value of the result that counts a list's elements, after the steps that have run so far.
Number lengthOf(const BufferPlan &list, const Plan &plan, BufferSet &buffers);

/// Finds the elements of a list (see BufferPlan::lengthResult). The device holds only those of one
/// time step, so the steps are run again as the list is read. A list may thus exceed all memory.
class ListReader
{
public:
    /// The launches must have run all steps. All arguments must outlive this object.
    ListReader(PreparedLaunches &launches, const Plan &plan, const BufferPlan &list);

    const std::string &name() const { return m_list.name; }
    /// The number of elements in the whole list.
    std::int64_t length() const { return m_length; }

    /// Consecutive elements of the list, and where they are in its buffer.
    struct Part {
        std::int64_t indexInBuffer = 0;
        std::int64_t count = 0;
    };

    /// Brings the element `first` into the buffer, and returns the part that starts with it. Throws
    /// WorkError.
    Part seek(std::int64_t first);

private:
    std::int64_t lengthSoFar();
    [[noreturn]] void fail(const std::string &problem) const;

    PreparedLaunches &m_launches;
    const Plan &m_plan;
    const BufferPlan &m_list;
    std::int64_t m_length = 0;
    std::int64_t m_stepsDone;
    /// The buffer holds the elements from m_heldFirst up to, but not including, m_heldEnd.
    std::int64_t m_heldFirst = 0;
    std::int64_t m_heldEnd = 0;
};

} // namespace kwb
