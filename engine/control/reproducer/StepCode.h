#pragma once

#include "common/model/Plan.h"

namespace kwb {

/// Translates a step formula (see StepFormula.h) into a C++ expression, which may call the
/// functions in parts/steps.h.
std::string stepFormulaCode(std::string_view formula);
/// Extends the code for a struct's bytes, so that it computes the members that use the step.
std::string withChangingMembers(std::string code, const DataType &type, const Argument &argument);

} // namespace kwb
