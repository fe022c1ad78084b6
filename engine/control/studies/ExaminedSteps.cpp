#include "control/studies/ExaminedSteps.h"

#include "common/model/Lists.h"
#include "common/model/Numbers.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"

#include <fmt/core.h>

namespace kwb {

std::vector<std::int64_t> stepsToExamine(const StepPlan &steps, const Point &plainRun)
{
    // A failure while the output is checked belongs to the steps of a reference kernel.
    for (const Finding &finding : plainRun.findings) {
        if (finding.step && finding.severity == Severity::Error && finding.stage != Stage::Check)
            return {*finding.step};
    }
    if (plainRun.timing)
        return {0, steps.count - 1};
    return {0};
}

std::string examinedStepsText(const Point &diagnosis)
{
    std::vector<std::string> steps;
    for (const Coverage &each : diagnosis.coverage) {
        if (each.step && each.ran && !contains(steps, digitGrouped(*each.step)))
            steps.push_back(digitGrouped(*each.step));
    }
    if (steps.empty())
        return {};
    return fmt::format(
        "Only {} {}{} {} examined{}.", steps.size() == 1 ? "step" : "steps", joined(steps, " and "),
        diagnosis.steps ? " of " + digitGrouped(diagnosis.steps->count) : "",
        steps.size() == 1 ? "was" : "were",
        diagnosis.steps ? "; the others were checked for NaN and infinity alone" : "");
}

bool isAtLaterStep(const Finding &finding)
{
    return finding.step > 0;
}

void noteGuessedValues(Point &point, const Scenario &scenario)
{
    const auto isLateError = [](const Finding &each) {
        return each.severity == Severity::Error && isAtLaterStep(each);
    };
    std::vector<std::string> guessed;
    for (const LaunchSpec &launch : scenario.body.launches) {
        for (const auto &[name, value] : launch.arguments) {
            if (value.guessed && (parseDecimal(value.text) || parseWholeNumber(value.text)))
                guessed.push_back(name + " = " + value.text);
        }
    }
    if (guessed.empty() || std::ranges::none_of(point.findings, isLateError))
        return;
    point.findings.push_back(withRemedies(
        {"guessed-values", Severity::Note,
         fmt::format("The steps ran with guessed values ({}), which may be why they went wrong.",
                     joined(guessed, ", ")),
         "Set them to what your program passes."},
        {chooseOption("arg", "NAME=VALUE")}));
}

} // namespace kwb
