#include "control/studies/CoverageText.h"

#include "common/model/Lists.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "control/studies/DiagnosisPhrases.h"
#include "control/studies/ExaminedSteps.h"
#include "control/studies/GuessNotes.h"

#include <fmt/core.h>

namespace kwb {
namespace {

/// Lists the kinds of fault in `checks`, or only the kinds that are missing if those are few.
std::string checksText(const std::vector<Fault> &checks, const std::string &all = "every")
{
    const auto listed = [](const std::vector<Fault> &faults) {
        return joined(mapped(faults, [](Fault each) { return std::string(nameOf(each)); }), ", ");
    };
    const auto missing = filtered(allChecks(false), [&](Fault f) { return !contains(checks, f); });
    if (missing.size() > 4)
        return listed(checks);
    return all + " kind of fault" + (missing.empty() ? "" : " but " + listed(missing));
}

/// Says how many work-groups were checked, as in "12 of 64 work-groups".
std::string groupsText(const Coverage &coverage)
{
    if (coverage.isComplete())
        return coverage.groups == 1 ? "the only work-group"
                                    : "all " + countText(coverage.groups, "work-group");
    if (coverage.groups == 0)
        return "less than one of " + countText(coverage.totalGroups, "work-group");
    return fmt::format("{} of {}", digitGrouped(coverage.groups),
                       countText(coverage.totalGroups, "work-group"));
}

/// Whether the tool behind this coverage watches every instruction. Only such a tool can show that
/// a kernel is free of a fault.
bool isThorough(const Coverage &coverage)
{
    return coverage.instrument != Instrument::Patterns &&
           coverage.instrument != Instrument::Sanitizer;
}

/// A sentence that says how complete the diagnosis was. It quotes the smallest share of a launch
/// that any thorough tool checked.
std::string completenessText(const std::vector<Coverage> &coverage)
{
    std::vector<Coverage> thorough = filtered(coverage, isThorough);
    // The simulator looks for everything that the checks on an OpenCL device do.
    const auto isOnDevice = [](const Coverage &each) {
        return each.instrument == Instrument::SourceChecks;
    };
    const std::vector<Coverage> onDevice = filtered(thorough, isOnDevice);
    const bool isDeviceComplete =
        !onDevice.empty() && std::ranges::all_of(onDevice, &Coverage::isComplete);
    std::erase_if(thorough, isOnDevice);
    if (thorough.empty() || contains(thorough, false, &Coverage::ran))
        return "Not every check could run, so there may be more faults.";
    std::erase_if(thorough, std::mem_fn(&Coverage::isComplete));
    if (thorough.empty())
        return "Every work-group was checked, with these inputs.";
    const Coverage least = std::ranges::min(thorough, {}, [](const Coverage &each) {
        return static_cast<double>(each.groups) / static_cast<double>(each.totalGroups);
    });
    if (isDeviceComplete)
        return fmt::format("The checks on the device covered all work-groups, but the simulator, "
                           "which finds races, only {} of '{}'.",
                           groupsText(least), least.kernel);
    return fmt::format("Some checks covered only {} of '{}'.", groupsText(least), least.kernel);
}

} // namespace

InstrumentWords wordsFor(Instrument instrument)
{
    static constexpr std::array<InstrumentWords, enumNames<Instrument>.size()> words = {
        {{"", "locating the failing work-groups"},
         {"", "running the earlier launches"},
         {"Patterns on the real device", "trying patterns in memory"},
         {"Oclgrind", "in Oclgrind"},
         {"Checks in the PTX", "with checks"},
         {"A trace of the PTX", "with a trace"},
         {"compute-sanitizer", "under compute-sanitizer"},
         {"Checks on the device", "with checks"}}};
    return words.at(static_cast<std::size_t>(instrument));
}

std::vector<Finding> coverageNotes(const std::vector<Coverage> &coverage)
{
    std::vector<std::string> ran;
    std::vector<Finding> notes;
    for (const Coverage &each : coverage) {
        const std::string ofKernel = each.kernel.empty() ? "" : " of '" + each.kernel + "'";
        const std::string atStep = each.step ? " at step " + digitGrouped(*each.step) : "";
        const std::string remark = each.remark.empty() ? "" : ' ' + each.remark;
        // An instrument may have run for some of its checks only.
        const bool ranInPart = std::ranges::any_of(coverage, [&](const Coverage &other) {
            return other.ran && other.instrument == each.instrument &&
                   other.kernel == each.kernel && other.checks != each.checks &&
                   each.instrument == Instrument::PtxChecks;
        });
        if (each.ran)
            ran.push_back(fmt::format("{} looked for {} in {}{}.{}",
                                      wordsFor(each.instrument).title, checksText(each.checks),
                                      groupsText(each), ofKernel + atStep, remark));
        else
            notes.push_back(
                {"not-run", Severity::Note,
                 fmt::format(
                     "{} {}did not look for {}{}.{}", wordsFor(each.instrument).title,
                     ranInPart ? "" : "did not run, and so ", checksText(each.checks, "any"),
                     (each.kernel.empty() ? "" : " in '" + each.kernel + "'") + atStep, remark)});
    }
    std::vector<std::string> lines;
    for (auto line = ran.begin(); line != ran.end(); ++line) {
        const auto launches = std::ranges::count(ran, *line);
        if (std::ranges::find(ran, *line) == line)
            lines.push_back(*line + (launches == 1
                                         ? ""
                                         : fmt::format(" That holds for {} launches.", launches)));
    }
    if (!lines.empty())
        notes.push_back({"coverage", Severity::Note, joined(lines, "\n")});
    for (Finding &note : notes) {
        if (note.message.find("time budget") != std::string::npos)
            note.remedies.push_back(chooseOption("budget", "T"));
        if (note.message.find("memory budget") != std::string::npos)
            note.remedies.push_back(chooseOption("memory-budget", "BYTES"));
    }
    return notes;
}

std::string diagnosisText(const Point &point)
{
    const std::string where = "At n = " + digitGrouped(point.n);
    const std::string ending = fmt::format("{} the run ends in {}", where, nameOf(point.status));
    if (point.coverage.empty())
        return point.status == Status::Cancelled
                   ? stoppedRemark
                   : ending + ", and no kernel ran that could be checked.";

    const std::vector<Finding> faults = filtered(point.findings, [](const Finding &finding) {
        return fromName<Fault>(finding.kind) &&
               (finding.line || finding.kind != nameOf(Status::Timeout));
    });
    const auto count = std::ssize(faults);
    std::string found = "no fault was found";
    if (count > 0) {
        found =
            count == 1 ? "one fault was found" : countText(count, "fault") + " were found, first";
        found += ": " + faults[0].kind;
        if (faults[0].line)
            found += fmt::format(" at {}:{}", faults[0].file, *faults[0].line);
        if (faults[0].step)
            found += ", in step " + digitGrouped(*faults[0].step);
    }
    const auto unjudged = std::ranges::count(point.findings, uncertainGuessKind, &Finding::kind);
    if (count == 0 && unjudged > 0)
        return fmt::format("{}, {} cannot be judged, since the arguments were guessed. The notes "
                           "say which arguments to set.",
                           where, countText(unjudged, "finding"));
    if (count == 0 && contains(point.findings, revisedGuessKind, &Finding::kind))
        found += " once the guesses were revised";
    const std::string steps = examinedStepsText(point);
    const std::string extent =
        steps + (steps.empty() ? "" : " ") + completenessText(point.coverage);
    if (point.status == Status::Ok)
        return fmt::format("{}, {}. {}", where, found, extent);
    return fmt::format("{}, and {}. {}", ending, found, extent);
}

} // namespace kwb
