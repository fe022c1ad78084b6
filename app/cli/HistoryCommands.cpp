#include "HistoryCommands.h"

#include "Outputs.h"
#include "Terminal.h"
#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Numbers.h"
#include "common/model/Text.h"
#include "control/results/JsonReader.h"
#include "control/results/JsonValues.h"
#include "control/results/RunComparison.h"

#include <cmath>

namespace kwb {
namespace {

/// Loads a run from a JSON file or from the history, and adds the run's files to `inputs`.
Run loadRun(const std::string &key, History &history, FilesInUse &inputs)
{
    std::error_code ignored;
    const bool isFile = lowered(key).ends_with(".json") ||
                        std::filesystem::path(key).has_root_path() ||
                        std::filesystem::is_regular_file(key, ignored);
    Run run = isFile ? readRun(key) : history.load(key);
    if (isFile)
        inputs.add(key, "the run that is read");
    inputs.add(run.setup.scenario);
    return run;
}

std::optional<double> parseThreshold(const std::string &typed)
{
    if (typed.empty())
        return std::nullopt;
    std::string text = typed;
    std::erase(text, '%');
    const std::optional<double> percent = parseDecimal(std::string(trimmed(text)) + 'f');
    if (!percent || !(*percent >= 0) || std::isinf(*percent))
        throw InputError("--threshold: '{}' is not a percentage; write it like 5 or 2.5%", typed);
    return percent;
}

std::string timeOrStatus(const Point &point)
{
    return point.status == Status::Ok && point.timing ? timeText(point.timing->kernel)
                                                      : std::string(nameOf(point.status));
}

std::string comparisonTable(const Run &baseline, const Run &run,
                            const std::vector<PointPair> &pairs)
{
    std::string text = fmt::format("baseline  {}  {}\nthis run  {}  {}\n", baseline.id,
                                   baseline.setup.scenario.id, run.id, run.setup.scenario.id);
    constexpr const char *row = "{:>19}  {:>13}  {:>13}  {:>8}  {:>6}  {}\n";
    int series = -1;
    for (const PointPair &pair : pairs) {
        if (std::exchange(series, pair.series) != pair.series)
            text += '\n' + run.series[series].label() + '\n' +
                    fmt::format(row, "n", "baseline", "this run", "speed-up", "margin", "verdict");
        text += fmt::format(row, digitGrouped(pair.point->n), timeOrStatus(*pair.baseline),
                            timeOrStatus(*pair.point), speedUpText(pair),
                            pair.marginPercent ? fmt::format("{:.0f}%", *pair.marginPercent) : "-",
                            nameOf(pair.change));
    }
    return text + '\n' + comparisonText(pairs) + '\n';
}

QJsonObject pairJson(const PointPair &pair, const Run &run)
{
    const auto time = [](const Point &point) {
        return point.timing ? json(point.timing->kernel) : QJsonValue();
    };
    return {{"device", json(run.series[pair.series].device.id())},
            {"parameters", parametersJson(run.series[pair.series].parameters)},
            {"n", json(pair.point->n)},
            {"baseline_ms", time(*pair.baseline)},
            {"kernel_ms", time(*pair.point)},
            {"speed_up", json(pair.speedUp)},
            {"margin_pct", json(pair.marginPercent)},
            {"verdict", json(pair.change)}};
}

/// Carries out --free-inputs, and returns a sentence about the result.
std::string freeInputs(const std::vector<std::string> &keys, History &history)
{
    const std::int64_t freed = history.freeInputs(
        contains(keys, "all")
            ? mapped(history.list(), &StoredRun::id)
            : mapped(keys, [&](const std::string &key) { return history.load(key).id; }));
    return freedInputsText(freed, history.inputFolder().bytes()) + '\n';
}

QJsonObject storedRunJson(const StoredRun &run)
{
    return {{"id", json(run.id)},           {"scenario", json(run.scenario)},
            {"created", json(run.created)}, {"name", json(run.name)},
            {"command", json(run.command)}, {"devices", json(run.devices)},
            {"points", json(run.points)},   {"summary", json(run.summary)},
            {"inputs", json(run.inputs)},   {"input_bytes", json(run.inputBytes)}};
}

} // namespace

ExitStatus listHistory(const UserRequest &request, History &history)
{
    if (request.has("free-inputs")) {
        const std::string text = inContext(
            "--free-inputs", [&] { return freeInputs(request.values("free-inputs"), history); });
        if (!request.has("json")) {
            printResultOrThrow(text);
            return AllWell;
        }
    }
    const std::vector<StoredRun> runs = history.list();
    const std::int64_t inputBytes = history.inputFolder().bytes();
    if (request.has("json")) {
        printResultOrThrow(
            jsonText({{"runs", arrayOf(runs, storedRunJson)}, {"input_bytes", json(inputBytes)}}));
        return AllWell;
    }
    std::string text = runs.empty() ? "There are no runs yet.\n" : "";
    for (const StoredRun &run : runs) {
        text += fmt::format("{}  {} {}{}, {} on {}\n    {}\n", run.id, run.command, run.scenario,
                            run.name.empty() ? "" : " \"" + run.name + '"',
                            countText(run.points, "point"), run.devices, run.outcome());
        if (run.inputs != InputState::None)
            text += fmt::format("    Input files: {}.\n", run.inputsText());
    }
    if (inputBytes > 0)
        text += fmt::format("\nCopies of input files take {} in {}.\nTo delete them, use "
                            "--free-inputs RUN or --free-inputs all.\n",
                            bytesText(inputBytes), history.inputFolder().path().string());
    printResultOrThrow(text);
    return AllWell;
}

ExitStatus exportRun(const UserRequest &request, History &history,
                     const std::filesystem::path &binFolder)
{
    checkOutputs(request);
    FilesInUse inputs;
    const Run run = loadRun(request.operands.back(), history, inputs);
    checkNothingIsReplaced(request, inputs);
    const bool toFilesOnly = !exportFiles(request).empty() || request.has("plot");
    if (stdoutExport(request) || !toFilesOnly)
        printResultOrThrow(exported(run, stdoutExport(request).value_or(Export::Json)));
    saveOutputs(request, run, binFolder);
    return AllWell;
}

ExitStatus compareStoredRuns(const UserRequest &request, History &history,
                             const std::filesystem::path &binFolder)
{
    const std::optional<double> threshold = parseThreshold(request.value("threshold"));
    checkOutputs(request);
    FilesInUse inputs;
    const Run baseline = loadRun(request.operands.front(), history, inputs);
    const Run run = loadRun(request.operands.back(), history, inputs);
    checkNothingIsReplaced(request, inputs);
    const std::vector<PointPair> pairs = compareRuns(baseline, run);
    if (pairs.empty())
        throw InputError("{}", comparisonText(pairs));
    if (baseline.setup.options.coldCache != run.setup.options.coldCache)
        printMessage("note: one run was timed with a cold cache, and the other with a warm one\n");

    const std::int64_t regressions = std::ranges::count_if(
        pairs, [&](const PointPair &pair) { return pair.isRegression(threshold.value_or(0)); });
    if (request.has("json"))
        printResultOrThrow(jsonText({{"format", jsonFormat},
                                     {"baseline", json(baseline.id)},
                                     {"id", json(run.id)},
                                     {"summary", json(comparisonText(pairs))},
                                     {"threshold_pct", json(threshold)},
                                     {"regressions", json(regressions)},
                                     {"points", arrayOf(pairs, [&](const PointPair &pair) {
                                          return pairJson(pair, run);
                                      })}}));
    else
        printResultOrThrow(
            comparisonTable(baseline, run, pairs) +
            (threshold
                 ? fmt::format("{} past {:g}%.\n", countText(regressions, "regression"), *threshold)
                 : ""));
    if (request.has("plot"))
        plot(request, run, &baseline, binFolder);
    return threshold && regressions > 0 ? ProblemFound : AllWell;
}

} // namespace kwb
