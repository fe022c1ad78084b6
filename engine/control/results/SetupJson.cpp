#include "control/results/SetupJson.h"

#include "control/results/JsonValues.h"
#include "control/scenario/ScenarioReader.h"
#include "control/scenario/ScenarioWriter.h"

namespace kwb {
namespace {

/// Parses the scenario (the TOML that says how to run the kernel) that is stored with a run. Gives
/// an empty scenario if the stored text is not valid. That happens for a kernel file that never
/// compiled, whose run is still worth showing.
Scenario scenarioFrom(const QJsonValue &stored)
{
    Scenario scenario;
    try {
        scenario = parseScenario(fromJson<std::string>(stored["scenario"]),
                                 std::filesystem::path(fromJson<std::string>(stored["folder"])) /
                                     "run.toml");
    } catch (const InputError &) {
        return {};
    }
    scenario.path.clear();
    for (int i = 0; i < std::ssize(scenario.sources); ++i)
        scenario.sources[i].text = fromJson<std::string>(stored["sources"][i]);
    for (const QJsonValue input : stored["inputs"].toArray()) {
        // The hash becomes the name of a file in the history's folder.
        const auto hash = fromJson<std::string>(input["hash"]);
        if (hash.empty() || hash.find_first_not_of("0123456789abcdef") != hash.npos)
            throw InputError("'{}' is not the hash of an input file", hash);
        scenario.recordedInputs[fromJson<std::string>(input["file"])] = {
            hash, input["bytes"].toInteger()};
    }
    return scenario;
}

QJsonObject inputJson(const std::pair<const std::string, Blob> &input)
{
    return {{"file", json(input.first)},
            {"hash", json(input.second.name)},
            {"bytes", json(input.second.bytes)}};
}

} // namespace

QJsonObject setupJson(const Setup &setup)
{
    const QJsonObject stored{
        {"scenario", json(toToml(setup.scenario, {}))},
        {"folder", json(setup.scenario.base.string())},
        {"sources", arrayOf(setup.scenario.sources,
                            [](const SourceSpec &source) { return json(source.text); })},
        {"inputs", arrayOf(setup.scenario.recordedInputs, inputJson)},
        {"range", json(setup.range.values)},
        {"open_ended", setup.range.openEnded},
        {"samples", json(setup.options.samples)},
        {"tries", json(setup.tries)},
        {"jobs", setup.jobs},
        {"status", json(setup.targetStatus)},
        {"budget_ms", json(setup.budget.time)},
        {"memory_budget", json(setup.budget.memoryBytes)}};
    return {{"setup", stored},
            {"scenario", json(setup.scenario.id)},
            {"command", json(setup.kind)},
            {"cache", setup.options.coldCache ? "cold" : "warm"},
            {"host_traps", json(setup.options.traps.text())},
            {"chunk_ms", json(setup.options.chunk)},
            {"watchdog_ms", json(setup.options.watchdog)},
            {"pause", setup.options.pause},
            {"pause_limit_ms", json(setup.options.pauseLimit)},
            {"seed", json(setup.options.seed)}};
}

Setup readSetup(const QJsonValue &run)
{
    Setup setup;
    const QJsonValue stored = run["setup"];
    setup.scenario = scenarioFrom(stored);
    readFields(stored, {{"status", setup.targetStatus},
                        {"range", setup.range.values},
                        {"open_ended", setup.range.openEnded},
                        {"tries", setup.tries}});
    setup.scenario.id = fromJson<std::string>(run["scenario"]);
    setup.kind = fromJson<std::optional<StudyKind>>(run["command"]).value_or(StudyKind::Sweep);
    setup.jobs = std::clamp(stored["jobs"].toInt(), 1, Setup::maxJobs);
    const auto duration = [&](const char *key) {
        return run[key].toDouble() > 0 ? fromJson<std::optional<Milliseconds>>(run[key])
                                       : std::nullopt;
    };
    setup.options.chunk = duration("chunk_ms");
    setup.options.watchdog = duration("watchdog_ms");
    setup.options.pause = run["pause"].toBool() && setup.options.chunk;
    if (run["pause"].isBool())
        setup.options.pauseLimit = duration("pause_limit_ms");
    setup.options.seed = run["seed"].toVariant().toULongLong();
    setup.options.traps = HostTraps::parse(fromJson<std::string>(run["host_traps"]));
    setup.options.coldCache = run["cache"] == "cold";
    if (stored["samples"].toInt() > 0)
        setup.options.samples = stored["samples"].toInt();
    if (stored["budget_ms"].toDouble() > 0)
        readFields(stored,
                   {{"budget_ms", setup.budget.time}, {"memory_budget", setup.budget.memoryBytes}});
    return setup;
}

} // namespace kwb
