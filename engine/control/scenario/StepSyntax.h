#pragma once

#include "common/model/Expression.h"
#include "common/model/Finding.h"
#include "control/scenario/Scenario.h"

#include <set>

// The parts of a scenario that concern time steps. Errors are thrown as InputError.

namespace kwb {

/// Adds the swap "A,B", unless the scenario's file states it already. A name may also be the label
/// of a buffer argument.
void addSwap(Scenario &scenario, const std::string &text);
/// Formats a swap as addSwap() reads it.
std::string toText(const SwapSpec &swap);
/// Describes the steps for a summary, as in "10000 steps, swapping old and new". Empty if the
/// scenario has none.
std::string stepsText(const Scenario &scenario);

/// A remark for each parameter that is named step, but was guessed not to follow the time steps.
/// The name alone does not tell, since it is also a usual one for the length of a row.
std::vector<Finding> stepRemarks(const Scenario &scenario);

/// Gives the plan its steps, and multiplies its amount of work by their number. Makes the swapped
/// buffers interchangeable: a guessed size follows the other buffer's, and both get the same
/// padding. Throws if they differ in any other way.
void applySteps(Plan &plan, std::int64_t count, const std::vector<SwapSpec> &swaps);

/// Hands the step formulas of struct members on to the arguments that the members were joined into.
/// `separate` has an argument for each binding, and `joined` one for each parameter.
void joinStepFormulas(const std::vector<Binding> &bindings, const std::vector<Argument> &separate,
                      std::vector<Argument> &joined);

/// Throws the error for an expression that uses `step` where it has no value.
[[noreturn]] void refuseStep();

/// Turns the expressions that use `step` into step formulas (see StepFormula.h).
class StepFormulaMaker
{
public:
    /// `body` must outlive this object.
    explicit StepFormulaMaker(const ScenarioBody &body);

    bool usesStep(std::string_view expression) const;
    /// The formula for an argument's value, or an empty text if the value is the same at each step.
    /// `valueOf` evaluates the names that do not depend on `step`.
    std::string formulaFor(const std::string &text, const NameLookup &valueOf) const;

private:
    std::string expanded(std::string_view expression, const NameLookup &valueOf, int depth) const;

    const ScenarioBody &m_body;
    /// `step`, and the names under [let] that depend on it. The set is empty if the scenario gives
    /// `step` a meaning of its own.
    std::set<std::string> m_changingNames;
};

} // namespace kwb
