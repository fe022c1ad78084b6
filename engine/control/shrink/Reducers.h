#pragma once

#include "control/shrink/Oracle.h"

// Each reducer tries one family of edits on the oracle's best case.

namespace kwb {

// LaunchReducers.cpp. Launches keep at least `fewestItems` work-items, if they have as many.

/// Cuts the time steps down to one, which starts from the state before the step that fails.
void reduceSteps(Oracle &oracle);
/// Deletes launches, and replaces those before the last by the data that they leave.
void reduceLaunches(Oracle &oracle);
/// Lowers n. If the scenario has numbers in its place, as a capture does, lowers them together.
void reduceProblemSize(Oracle &oracle, std::int64_t fewestItems);
/// Launches fewer work-groups, and leaves the buffers and arguments as they are.
void reduceGroups(Oracle &oracle, std::int64_t fewestItems);
void reduceGroupSizes(Oracle &oracle);

// DataReducers.cpp

/// Replaces the contents of data files and lists by generated values, or as much as can be by zero.
void reduceContents(Oracle &oracle);
void reduceBufferSizes(Oracle &oracle);
/// Replaces expressions by numbers, and deletes the parts of the scenario that are not needed.
void simplifyScenario(Oracle &oracle);
/// Writes small data files into the scenario as lists.
void inlineSmallFiles(Oracle &oracle);

} // namespace kwb
