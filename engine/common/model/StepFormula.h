#pragma once

#include "common/model/Plan.h"

#include <functional>

// A step formula gives an argument's value at each time step. It is an expression whose only name
// is `step`, and may have a decimal factor, as in "(step + 1) * 0.01". Errors throw InputError.

namespace kwb {

inline constexpr std::string_view stepName = "step";

/// An expression in whole numbers, and the decimal number that multiplies it, if there is one.
struct ScaledExpression {
    std::string whole;
    std::optional<double> factor;

    /// Finds a factor only before or after a name or a pair of parentheses.
    static ScaledExpression parse(std::string_view text);
};

/// Replaces each name and each number in an expression by the result of `replace`. The names of
/// functions are kept.
std::string replaceOperands(std::string_view expression,
                            const std::function<std::string(const std::string &)> &replace);

Number valueAtStep(std::string_view formula, std::int64_t step);
/// Gives the argument the values that it has at this step.
void setStep(Argument &argument, std::int64_t step);
/// The plan for running this step alone. Its buffers still have their initial contents.
Plan planOfStep(Plan plan, std::int64_t step);

} // namespace kwb
