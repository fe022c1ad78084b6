#include "control/studies/GuessCheck.h"

#include "common/model/Lists.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "control/studies/ExaminedSteps.h"

#include <fmt/core.h>

#include <algorithm>

namespace kwb {
namespace {

/// Whether the point (the measurement at one size n) failed in a way that bad arguments can cause.
bool mayComeFromArguments(const Point &point)
{
    if (!point.findings.empty() && isAtLaterStep(point.findings[0]))
        return false;
    return point.status == Status::NonFiniteOutput ||
           (point.status == Status::Crash && point.findings[0].stage >= Stage::Launch);
}

/// Says that non-finite output may come from guessed data, unless another note does. A short
/// diagnosis at a small n can miss the rare input that leaves a function's domain.
void noteGuessedInputs(Point &point, const Scenario &scenario)
{
    const std::vector<BufferSpec> guessed =
        filtered(scenario.body.buffers, [](const BufferSpec &buffer) {
            return buffer.fill.guessed && buffer.fill.text.starts_with("random");
        });
    if (point.status != Status::NonFiniteOutput || guessed.empty() ||
        contains(point.findings, uncertainGuessKind, &Finding::kind))
        return;
    const std::string name = guessed.size() == 1 ? guessed[0].name : "NAME";
    point.findings.push_back(withRemedies(
        {"guessed-values", Severity::Note,
         fmt::format("The kernel ran on guessed, random data ({}), which may "
                     "be why its output is not finite.",
                     joined(namesOf(guessed), ", ")),
         "Give the data's real range, or a file of it."},
        {chooseOption("arg", name + "=:random(LO,HI)"), chooseOption("arg", name + "=@FILE")}));
}

} // namespace

const Scenario &GuessCheck::scenario(const Setup &setup) const
{
    return m_revisedScenario ? *m_revisedScenario : setup.scenario;
}

bool GuessCheck::startIfNeeded(Point &point, const Setup &setup, const Device &device)
{
    constexpr int maxRounds = 3;
    constexpr Milliseconds budget{6000};
    // Below this n, the part of a buffer that a kernel touches says too little about how the buffer
    // must grow with n.
    constexpr std::int64_t minUsefulN = 8;
    const bool isDue =
        m_rounds == 0 || ((m_revisedScenario || !m_uncertainNotes.empty()) && !m_isInconclusive &&
                          m_rounds < maxRounds && m_diagnosedN != point.n);
    if (!isDue || !mayComeFromArguments(point) || !usesGuesses(setup.scenario)) {
        const bool kernelFailed = isFailure(point.status) && point.status < Status::BuildError;
        if (mayComeFromArguments(point)) {
            if (m_isInconclusive)
                markInconclusive(point);
            append(point.findings, m_uncertainNotes);
            noteGuessedInputs(point, scenario(setup));
        }
        noteGuessedValues(point, scenario(setup));
        if (kernelFailed)
            noteUnsetVariables(point, scenario(setup));
        append(point.findings, std::exchange(m_revisionNotes, {}));
        return false;
    }

    m_diagnosedN = point.n;
    for (const std::int64_t n : setup.range.values) {
        if (m_rounds == 0 && n >= minUsefulN)
            m_diagnosedN = std::min(m_diagnosedN, n);
    }
    Setup diagnosis = setup;
    diagnosis.scenario = scenario(setup);
    diagnosis.range.values = {m_diagnosedN};
    diagnosis.devices = {device};
    diagnosis.options.samples = 1;
    diagnosis.budget.time = budget;
    m_diagnosis = std::make_unique<DiagnosisStudy>(std::move(diagnosis));
    ++m_rounds;
    return true;
}

std::optional<Task> GuessCheck::next()
{
    if (std::optional<Task> task = m_diagnosis->next({}))
        return task;
    const Point outcome = m_diagnosis->takeFinished().at(0).point;
    m_isInconclusive = outcome.status == Status::Skipped;
    const auto notes = [&](std::string_view kind) {
        return filtered(outcome.findings, [&](const Finding &each) { return each.kind == kind; });
    };
    m_uncertainNotes = notes(uncertainGuessKind);
    append(m_revisionNotes, notes(revisedGuessKind));
    if (!notes(revisedGuessKind).empty())
        m_revisedScenario = m_diagnosis->bestGuess();
    m_diagnosis.reset();
    return std::nullopt;
}

void GuessCheck::report(Reply reply, Milliseconds wallTime)
{
    m_diagnosis->report({}, std::move(reply), wallTime);
}

} // namespace kwb
