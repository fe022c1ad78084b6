#pragma once

#include <string>

namespace kwb {

/// Translates a step formula (see StepFormula.h) into a C++ expression, which may call the
/// functions in parts/steps.h.
std::string stepFormulaCode(std::string_view formula);

} // namespace kwb
