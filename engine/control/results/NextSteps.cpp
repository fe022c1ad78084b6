#include "control/results/NextSteps.h"

#include "common/model/Lists.h"
#include "common/model/Remedies.h"
#include "control/studies/Growth.h"

#include <algorithm>
#include <iterator>

namespace kwb {
namespace {

/// Whether the finding is the kernel's own failure, as opposed to one of its build or set-up.
bool isSymptomOfKernel(const Finding &finding)
{
    const std::optional<Status> status = fromName<Status>(finding.kind);
    return finding.severity != Severity::Note && finding.stage >= Stage::Launch &&
           (finding.kind == "unsplittable" ||
            (status && isFailure(*status) && *status < Status::BuildError));
}

bool isCuredByChunks(const Point &point)
{
    return std::ranges::any_of(point.findings, [](const Finding &finding) {
        return std::ranges::any_of(finding.remedies, [](const Remedy &remedy) {
            return contains(remedy.options, "chunk", &OptionValue::option);
        });
    });
}

bool isWorthShrinking(const Finding &finding)
{
    const bool stopsProcess =
        finding.kind == nameOf(Status::HostFpTrap) || finding.kind == nameOf(Status::Crash);
    return finding.severity != Severity::Note &&
           (stopsProcess || (finding.line && fromName<Fault>(finding.kind)));
}

bool leavesValueOpen(const Remedy &remedy)
{
    return std::ranges::any_of(remedy.options, &OptionValue::isPlaceholder);
}

/// Only a sweep chunks and pauses as it is told, so after another kind of run, such a remedy is
/// tried in a sweep of the one point.
Remedy placedAt(const Run &run, const Point &point, Remedy remedy)
{
    const bool needsSweep = contains(remedy.options, "pause", &OptionValue::option) ||
                            (run.setup.kind == StudyKind::Limit &&
                             contains(remedy.options, "chunk", &OptionValue::option));
    if (needsSweep && run.setup.kind != StudyKind::Sweep && remedy.command.empty()) {
        remedy.command = nameOf(StudyKind::Sweep);
        remedy.options.push_back({"range", std::to_string(point.n)});
    }
    return remedy;
}

/// Whether the sweep has shown that there is a size at which the kernel begins to fail.
bool hasLimit(const Run &run, const Series &series)
{
    const auto &watchdog = run.setup.options.watchdog;
    const bool fails = std::ranges::any_of(series.points, [](const Point &each) {
        return isFailure(each.status) && each.status != Status::BuildError;
    });
    return fails ? contains(series.points, Status::Ok, &Point::status) ||
                       contains(series.points, Status::Timeout, &Point::status)
                 : watchdog && forecast(series.points, *watchdog);
}

} // namespace

std::vector<Remedy> remediesFor(const Run &run, const Point &point, const Finding &finding)
{
    std::vector<Remedy> remedies = mapped(
        finding.remedies, [&](const Remedy &remedy) { return placedAt(run, point, remedy); });
    if (run.setup.kind != StudyKind::Diagnose && isSymptomOfKernel(finding) &&
        !isCuredByChunks(point))
        remedies.push_back(tryCommand("diagnose"));
    if (isWorthShrinking(finding))
        remedies.push_back(tryCommand("shrink"));
    if (isWorthShrinking(finding) || isSymptomOfKernel(finding) || finding.kind == "paused")
        remedies.push_back(tryCommand("reproduce"));
    return remedies;
}

std::vector<Remedy> nextSteps(const Run &run, int series, const Point &point)
{
    std::vector<Remedy> steps;
    for (const Finding &finding : point.findings)
        append(steps, remediesFor(run, point, finding));
    const std::string &fixed = run.setup.scenario.fixedBy;
    if (!fixed.empty() && run.hasProblems())
        steps.push_back({.command = "run", .target = fixed});
    if (run.setup.kind == StudyKind::Sweep && !run.isTuning()) {
        if (point.status == Status::Ok)
            steps.push_back(tryCommand("profile"));
        if (hasLimit(run, run.series.at(series)))
            steps.push_back(tryCommand("limit"));
    }

    // Cures come first, then the search for a cause, and last the ways to hand the fault over.
    std::ranges::stable_sort(steps, {}, [](const Remedy &step) {
        if (step.command == "shrink" || step.command == "reproduce")
            return 4;
        if (leavesValueOpen(step))
            return 3;
        return !step.options.empty() ? 0 : step.command == "diagnose" ? 1 : 2;
    });
    std::vector<Remedy> distinct;
    std::ranges::copy_if(steps, std::back_inserter(distinct),
                         [&](const Remedy &step) { return !contains(distinct, step); });
    return distinct;
}

} // namespace kwb
