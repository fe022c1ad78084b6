#pragma once

#include "common/model/Point.h"
#include "control/scenario/Scenario.h"

// A diagnosis cannot examine thousands of time steps, so it examines one or two, each alone and
// from the state before it.

namespace kwb {

/// The steps that a diagnosis examines, given the plain run's outcome. That is the step at which
/// the run first went wrong. If there is none, it is the first step, and the last if the run got
/// there.
std::vector<std::int64_t> stepsToExamine(const StepPlan &steps, const Point &plainRun);

/// A sentence that says which steps were examined, or an empty text if there is only one step.
std::string examinedStepsText(const Point &diagnosis);

/// Whether the finding concerns a step after the first. Other guessed arguments lead to another
/// state by then, so a trial with them could not tell whether they caused the finding.
bool isAtLaterStep(const Finding &finding);
/// If the point has an error at such a step, adds a note that names the guessed values.
void noteGuessedValues(Point &point, const Scenario &scenario);

} // namespace kwb
