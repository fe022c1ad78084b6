#include "worker/execution/ListReader.h"

#include "common/model/Text.h"
#include "worker/execution/OutputScan.h"
#include "worker/execution/WorkError.h"

#include <fmt/core.h>

namespace kwb {

Number lengthOf(const BufferPlan &list, const Plan &plan, BufferSet &buffers)
{
    const ResultPlan &result = *findNamed(plan.results, list.lengthResult);
    return reduce(result, buffers[result.buffer]).value.value_or(0);
}

ListReader::ListReader(PreparedLaunches &launches, const Plan &plan, const BufferPlan &list)
    : m_launches(launches), m_plan(plan), m_list(list), m_stepsDone(plan.steps.count)
{
    m_heldEnd = m_length = list.count > 0 ? lengthSoFar() : 0;
    // Only running the steps again shows where the last of several steps began.
    m_heldFirst = plan.steps.count > 1 ? m_length : 0;
}

ListReader::Part ListReader::seek(std::int64_t first)
{
    if (first >= m_length)
        return {};
    if (first < m_heldFirst) {
        m_launches.rewind();
        m_stepsDone = m_heldFirst = m_heldEnd = 0;
    }
    while (first >= m_heldEnd) {
        if (m_stepsDone == m_plan.steps.count)
            fail(fmt::format("had {}, but has only {} in a second run",
                             countText(m_length, "element"), digitGrouped(m_heldEnd)));
        m_launches.steps().runUntil(++m_stepsDone);
        m_heldFirst = m_heldEnd;
        m_heldEnd = lengthSoFar();
    }
    if (m_heldEnd - m_heldFirst > m_list.count)
        fail(fmt::format("grew by {} in one step, but its buffer has room for {}",
                         countText(m_heldEnd - m_heldFirst, "element"),
                         digitGrouped(m_list.count)));
    if (m_heldEnd > m_length)
        fail(fmt::format("had {}, but has more in a second run", countText(m_length, "element")));
    return {first - m_heldFirst, m_heldEnd - first};
}

std::int64_t ListReader::lengthSoFar()
{
    const Number length = lengthOf(m_list, m_plan, m_launches.buffers());
    const auto *whole = std::get_if<std::int64_t>(&length);
    if (!whole || *whole < m_heldFirst)
        fail(fmt::format("has the length {}, where a whole number of at least {} is needed",
                         digitGrouped(length), digitGrouped(m_heldFirst)));
    return *whole;
}

void ListReader::fail(const std::string &problem) const
{
    throw WorkError(Status::WrongResult, fmt::format("The list '{}' {}.", m_list.name, problem),
                    fmt::format("The result '{}' must count the elements of all steps so far.",
                                m_list.lengthResult));
}

} // namespace kwb
