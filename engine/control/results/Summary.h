#pragma once

#include "control/results/Run.h"
#include "control/studies/Ranking.h"

#include <span>

// The sentences that describe a run. The window and the terminal both use them. Those about limits,
// tuning and workers are defined in LimitSummary.cpp, TuningSummary.cpp and SharingSummary.cpp.
//
// A point is the measurement at one size n, and a series is one device's curve of points. A limit
// search looks for the first n that fails. A tuning run compares configurations, which are choices
// of values for a kernel's parameters.

namespace kwb {

/// Summarises a series: "Grows as n^1.5. One launch would pass 2 s near n = 203 million."
std::string summaryOf(const Series &series, const Setup &setup);

/// A summary, and the series that it describes.
struct SeriesSummary {
    int series = 0; ///< for a tuning run, the best configuration
    std::string text;
};

/// A summary for each series, or in a tuning run for each device.
std::vector<SeriesSummary> summariesOf(const Run &run);
/// A kernel's resources, if the driver reports any: "'gemm' takes 64 registers."
std::string resourcesText(const LaunchTime &launch);
/// The time spent outside the kernels: "build 80 ms, transfers 2 ms, check 1 ms"
std::string overheadText(const Timing &timing);
/// A rate with at least three significant digits, such as "1,234" or "12.3".
std::string rateText(double rate);

/// Summarises a limit search: "Fails from exactly n = 4,097 (crash), and not at 4,096. ..."
std::string limitText(std::span<const Point> points, const Setup &setup);
/// The point whose findings explain the answer of a limit search, or null if there are no points.
const Point *decisivePoint(std::span<const Point> points, const Setup &setup);

/// Opens a profile, in at most three sentences: what loses the most, what to try, and `rates`.
std::string profileText(const Point &point, const std::string &rates);

/// Summarises a tuning run on one device: "The winner at n = 4,096 is TILE=16: 1.2 ms, ..."
std::string rankingText(const Ranking &ranking, const Run &run);

/// Names the device of a point, as in "cuda:0@gpubox". If several workers share the sizes, the text
/// also names the worker and its host: "#2 cuda:0@slurm on node7".
std::string workerText(const Device &device, std::optional<std::int64_t> worker);
/// Adds notes to `summary` about the workers that measured the series of `device`: a lost
/// connection, the number of workers, and anything that makes their times hard to compare.
std::string withWorkerNotes(std::string summary, std::span<const Series> series,
                            const Device &device);

/// How far the work on some data has come: "sending a.npy, 1 GiB of 4 GiB"
std::string dataProgressText(const DataProgress &progress);
double fractionOf(const DataProgress &progress);
/// The finished share of the worker's pass, or of the transfer that the worker is waiting for.
double fractionOf(const Progress &progress);
/// What the worker is doing: "n = 1,000,000: running 'sieve', sample 2"
std::string activityText(const StudyProgress &progress);
/// How far the study has got: "point 3 of 7, about 12 s left"
std::string studyProgressText(const StudyProgress &progress);

/// The source location of a finding, such as "kernel.cl:9". Empty if the finding has none.
std::string locationOf(const Finding &finding);
/// "First in work-item 5; seen 12 times." Empty if the finding names no work-item.
std::string occurrenceOf(const Finding &finding);

/// A finding, and the indices of all points of one series that have the same finding.
struct MergedFinding {
    Finding finding;
    int series = 0;
    std::vector<int> points;
};

/// Merges the equal findings of each series, in the order of their first appearance.
std::vector<MergedFinding> mergedFindings(const Run &run);
/// The points that have a finding: "n = 1,000" or "n = 1,000 and 3 more"
std::string pointsText(const MergedFinding &merged, const Run &run);

} // namespace kwb
