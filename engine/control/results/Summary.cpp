#include "control/results/Summary.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/results/Rates.h"
#include "control/studies/CoverageText.h"
#include "control/studies/Growth.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace kwb {
namespace {

std::string failureText(const Series &series)
{
    const std::int64_t failed = std::ranges::count_if(series.points, isFailure, &Point::status);
    if (failed == 0)
        return {};
    const auto first = std::ranges::min_element(series.points, {}, [](const Point &point) {
        return std::pair(!isFailure(point.status), point.n);
    });
    std::string how(nameOf(first->status));
    if (!first->findings.empty() && first->findings[0].step)
        how += " at step " + digitGrouped(*first->findings[0].step);
    if (failed == 1)
        return fmt::format("Fails at n = {} ({}).", digitGrouped(first->n), how);
    return fmt::format("{} points fail, the first at n = {} ({}).", digitGrouped(failed),
                       digitGrouped(first->n), how);
}

/// Warns of sizes at which the output could not be compared with a reference, since their status
/// "ok" suggests that the output was verified.
std::string uncheckedText(const Series &series)
{
    const std::int64_t unchecked = std::ranges::count_if(series.points, [](const Point &point) {
        return point.status == Status::Ok && point.check == Verdict::None &&
               (whyNotCompared(point) || contains(point.findings, "not-split", &Finding::kind));
    });
    return unchecked == 0 ? ""
                          : fmt::format("The check had nothing to compare at {}.",
                                        countText(unchecked, "point"));
}

std::string growthText(const Series &series, const Setup &setup)
{
    const Point *largest = largestTimed(series.points);
    if (!largest)
        return {};
    const auto growth = fitGrowth(series.points);
    if (!growth)
        return fmt::format("Takes {} at n = {}.", timeText(largest->timing->kernel),
                           digitGrouped(largest->n));

    std::string text = fmt::format("Grows as n^{:.1f}.", growth->exponent);
    const auto watchdog = forecastLimit(series.device, setup.options.watchdog);
    const bool isTdrDelay = series.device.tdr && watchdog == series.device.tdr->delay;
    if (const auto watchdogForecast = watchdog ? forecast(series.points, *watchdog) : std::nullopt)
        text += fmt::format(" One launch would pass {}{} near n = {}.",
                            isTdrDelay ? "Windows' TDR delay of " : "", timeText(*watchdog),
                            approximateText(static_cast<double>(watchdogForecast->n)));
    return text;
}

std::string ratesText(const Series &series, const Setup &setup)
{
    const Point *largest = largestTimed(series.points);
    const Rates rates =
        largest && largest->status == Status::Ok ? Rates::of(*largest, series.peaks) : Rates();
    std::vector<std::string> parts;
    if (rates.gigabytesPerSecond)
        parts.push_back(rateText(*rates.gigabytesPerSecond) + " GB/s");
    if (rates.gigaflops > 0)
        parts.push_back(rateText(*rates.gigaflops) + " GFLOP/s");
    if (parts.empty())
        return {};
    const std::string reached = fmt::format("Reaches {} with a {} cache", joined(parts, " and "),
                                            setup.options.coldCache ? "cold" : "warm");
    if (rates.percentOfPeak)
        return fmt::format("{}: {:.0f}% of the peak {}.", reached, *rates.percentOfPeak,
                           rates.isBoundByMemory                ? "bandwidth"
                           : largest->work.doubleOperations > 0 ? "arithmetic at its precision"
                                                                : "arithmetic");
    return reached + (setup.scenario.isPeak ? ", which is taken as this device's peak."
                                            : ", but the device's ceilings are not known.");
}

std::string outcomeText(const Series &series, const Setup &setup)
{
    if (setup.kind == StudyKind::Limit)
        return limitText(series.points, setup);
    if (setup.kind == StudyKind::Diagnose && !series.points.empty())
        return diagnosisText(series.points[0]);
    if (!series.points.empty() && series.points[0].profile) {
        const std::string failure = failureText(series);
        return profileText(series.points[0], failure.empty() ? ratesText(series, setup) : failure);
    }
    std::vector<std::string> sentences{failureText(series), uncheckedText(series),
                                       growthText(series, setup), ratesText(series, setup)};
    std::erase(sentences, "");
    return sentences.empty() ? "No point has been measured." : joined(sentences, " ");
}

} // namespace

std::string rateText(double rate)
{
    return rate >= 100 && rate < 1e15 ? digitGrouped(std::int64_t{std::llround(rate)})
                                      : fmt::format("{:.3g}", rate);
}

std::string overheadText(const Timing &timing)
{
    return fmt::format("build {}, transfers {}, check {}", timeText(timing.build),
                       timeText(timing.transfer), timeText(timing.check));
}

std::string resourcesText(const LaunchTime &launch)
{
    const Resources &resources = launch.resources;
    std::vector<std::string> parts;
    if (resources.registers)
        parts.push_back(countText(*resources.registers, "register"));
    if (resources.localBytes > 1) // NVIDIA's OpenCL reports 1 byte if no local memory is used.
        parts.push_back(bytesText(*resources.localBytes) + " of local (shared) memory");
    if (resources.privateBytes > 0)
        parts.push_back(bytesText(*resources.privateBytes) +
                        " of private memory for each work-item");
    return parts.empty() ? "" : fmt::format("'{}' takes {}.", launch.kernel, joined(parts, ", "));
}

std::vector<SeriesSummary> summariesOf(const Run &run)
{
    std::vector<SeriesSummary> summaries;
    for (const Ranking &ranking : Ranking::perDevice(run.series))
        summaries.push_back({ranking.places[0].series,
                             withWorkerNotes(rankingText(ranking, run), run.series,
                                             run.series[ranking.places[0].series].device)});
    for (int index = 0; index < std::ssize(run.series); ++index) {
        if (run.series[index].parameters.empty())
            summaries.push_back({index, summaryOf(run.series[index], run.setup)});
    }
    return summaries;
}

std::string summaryOf(const Series &series, const Setup &setup)
{
    return withWorkerNotes(outcomeText(series, setup), {&series, 1}, series.device);
}

std::string dataProgressText(const DataProgress &progress)
{
    return fmt::format("{}, {} of {}", progress.activity, bytesText(progress.doneBytes),
                       bytesText(progress.totalBytes));
}

double fractionOf(const DataProgress &progress)
{
    return static_cast<double>(progress.doneBytes) /
           static_cast<double>(std::max<std::int64_t>(progress.totalBytes, 1));
}

double fractionOf(const Progress &progress)
{
    return progress.data ? fractionOf(*progress.data) : progress.fraction;
}

std::string activityText(const StudyProgress &progress)
{
    static constexpr std::array activities = {"starting the driver", "compiling",
                                              "filling buffers",     "running",
                                              "reading results",     "checking"};
    const Progress &worker = progress.worker;
    if (progress.pause)
        return fmt::format("waiting {:.0f} s, so as not to reset the driver too often",
                           std::ceil(progress.pause->count() / 1000));
    std::string text = fmt::format(
        "n = {}{}: {}", digitGrouped(progress.n), progress.step.empty() ? "" : ", " + progress.step,
        worker.data ? dataProgressText(*worker.data)
                    : activities.at(static_cast<std::size_t>(worker.stage)));
    if (worker.stage == Stage::Launch && !worker.kernel.empty())
        text += fmt::format(" '{}'", worker.kernel);
    if (worker.stage == Stage::Launch && worker.step)
        text += ", step " + digitGrouped(*worker.step);
    if (worker.stage == Stage::Launch && worker.pass > 0)
        text += fmt::format(", sample {}", worker.pass);
    return text;
}

std::string studyProgressText(const StudyProgress &progress)
{
    std::string text = "point " + digitGrouped(progress.pointsDone + 1);
    if (progress.totalPoints)
        text += " of " + digitGrouped(*progress.totalPoints);
    if (progress.busyWorkers > 0)
        text += ", " + countText(progress.busyWorkers, "worker") + " busy";
    if (progress.queuedWorkers > 0)
        text += ", " + digitGrouped(progress.queuedWorkers) + " waiting";
    if (progress.timeLeft) {
        const double seconds = std::max(1.0, std::round(progress.timeLeft->count() / 1000));
        text += fmt::format(", about {} left", timeText(Milliseconds(seconds * 1000)));
    }
    return text;
}

std::string locationOf(const Finding &finding)
{
    return finding.line ? fmt::format("{}:{}", finding.file, *finding.line) : finding.file;
}

std::string occurrenceOf(const Finding &finding)
{
    // The message about a first bad step names that step itself.
    const bool addsStep = finding.step && finding.kind != nameOf(Status::NonFiniteOutput);
    if (!finding.workItem)
        return addsStep ? fmt::format("At step {}.", digitGrouped(*finding.step)) : "";
    const std::string item = workItemText(*finding.workItem) +
                             (finding.step ? ", at step " + digitGrouped(*finding.step) : "");
    return finding.count > 1 ? fmt::format("First in work-item {}; seen {}.", item,
                                           countText(*finding.count, "time"))
                             : fmt::format("In work-item {}.", item);
}

std::vector<MergedFinding> mergedFindings(const Run &run)
{
    std::vector<MergedFinding> merged;
    for (int s = 0; s < std::ssize(run.series); ++s) {
        std::map<std::string, std::size_t> seen;
        const std::vector<Point> &points = run.series[s].points;
        // A search for the first failing size repeats the same failure at many sizes, so only the
        // point at that size counts.
        const Point *atLimit =
            run.setup.kind == StudyKind::Limit ? decisivePoint(points, run.setup) : nullptr;
        for (int p = 0; p < std::ssize(points); ++p) {
            if (atLimit && atLimit != &points[p] && !isReferenceFailure(points[p]) &&
                std::ranges::none_of(points[p].findings, isDisconnection))
                continue;
            for (const Finding &finding : points[p].findings) {
                const auto [entry, isNew] =
                    seen.emplace(locationOf(finding) + finding.message +
                                     (finding.step ? std::to_string(*finding.step) : ""),
                                 merged.size());
                if (isNew)
                    merged.push_back({finding, s});
                merged[entry->second].points.push_back(p);
            }
        }
    }
    return merged;
}

std::string pointsText(const MergedFinding &merged, const Run &run)
{
    const std::string first =
        "n = " + digitGrouped(run.series[merged.series].points[merged.points[0]].n);
    const std::int64_t more = std::ssize(merged.points) - 1;
    return more == 0 ? first : fmt::format("{} and {} more", first, digitGrouped(more));
}

} // namespace kwb
