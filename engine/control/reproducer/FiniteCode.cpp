// The part of a stand-alone program that tests its outputs for NaN and infinity.

#include "common/model/Lists.h"
#include "control/reproducer/HostProgram.h"

#include <fmt/core.h>

namespace kwb {

bool HostProgram::hasInitialCopy(const std::string &buffer) const
{
    // The copy goes with the memory in a swap, so each swapped buffer needs a place for one.
    if (contains(m_plan.steps.swaps, buffer, &Swap::first) ||
        contains(m_plan.steps.swaps, buffer, &Swap::second))
        return std::ranges::any_of(m_plan.buffers, &BufferPlan::allowInitialNonFinite);
    const BufferPlan *plan = findNamed(m_plan.buffers, buffer);
    return plan && plan->allowInitialNonFinite && mayBeWritten(*plan);
}

void HostProgram::writeInitialCopies()
{
    for (const BufferPlan &buffer : m_plan.buffers) {
        if (hasInitialCopy(buffer.name))
            writeLine(fmt::format("std::vector<char> initial_{}{};", buffer.name,
                                  buffer.allowInitialNonFinite
                                      ? " = read<char>(" + variableFor(buffer.name) + ")"
                                      : ""));
    }
}

std::string HostProgram::finiteCheck(const std::string &buffer) const
{
    return fmt::format("expectFinite(\"{}\", {}{});", buffer, variableFor(buffer),
                       hasInitialCopy(buffer) ? ", initial_" + buffer : "");
}

} // namespace kwb
