#include "Commands.h"

#include "AccuracyCommand.h"
#include "BlockingSession.h"
#include "Dump.h"
#include "HistoryCommands.h"
#include "Outputs.h"
#include "RunPrinter.h"
#include "ShrinkCommand.h"
#include "Terminal.h"
#include "common/model/InputError.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "control/reproducer/Reproducer.h"
#include "control/results/JsonReport.h"
#include "control/results/OutputFile.h"
#include "control/results/Summary.h"
#include "control/scenario/DeviceChoice.h"
#include "control/scenario/Resolver.h"
#include "control/session/Saving.h"
#include "control/studies/Ranking.h"

#include <cstring>

namespace kwb {
namespace {

ExitStatus listDevices(const UserRequest &request, BlockingSession &session)
{
    const Inventory inventory = session.discover({"all", "all@local"}, {Api::OpenCl, Api::Cuda});
    std::vector<std::array<std::string, 3>> rows;
    rows.reserve(inventory.devices.size());
    for (const Device &device : inventory.devices)
        rows.push_back({device.id(), device.name, deviceDetails(device)});
    for (const auto &[title, missing] : unavailableApis(inventory)) {
        const std::string &machine = missing.machine.name;
        rows.push_back({missing.unreachable ? machine
                                            : fmt::format("{}{}{}", nameOf(missing.api),
                                                          machine.empty() ? "" : "@", machine),
                        "unavailable", missing.reason});
    }
    std::size_t width = 10;
    for (const auto &[id, name, details] : rows)
        width = std::max(width, id.size() + 2);
    std::string text;
    for (const auto &[id, name, details] : rows)
        text += fmt::format("{:<{}}{}\n{}", id, width, name,
                            wrapped(details, std::min<std::size_t>(width, 40)));
    printResultOrThrow(request.has("json") ? toJson(inventory) : text);
    return std::ranges::any_of(inventory.unavailable, &UnavailableApi::unreachable) ? ProblemFound
                                                                                    : AllWell;
}

ExitStatus listScenarios(const UserRequest &request, const Catalog &catalog)
{
    std::vector<Scenario> scenarios;
    std::vector<std::string> paragraphs;
    for (const std::string &id : catalog.ids()) {
        const Scenario &scenario = scenarios.emplace_back(catalog.open(id));
        paragraphs.push_back(fmt::format("{}: {}\n{}    Default range: {}\n", id, scenario.title,
                                         wrapped(scenario.description, 4), scenario.range.text));
    }
    printResultOrThrow(request.has("json") ? toJson(scenarios) : joined(paragraphs, "\n"));
    return AllWell;
}

/// Opens the scenario or kernel file that the command line names, and makes it ready to run. A
/// request that would overwrite one of its own input files is refused before any driver starts.
Setup prepareSetup(BlockingSession &session)
{
    const UserRequest &request = session.request();
    session.project().open(request);
    FilesInUse inputs;
    inputs.add(session.project().scenario());
    checkNothingIsReplaced(request, inputs);
    session.prepare();
    Setup setup = session.withInputs(session.setup(request));
    if (const std::string note = Range::parse(setup.scenario.range.text).note; !note.empty())
        printMessage("note: " + note + '\n');
    return setup;
}

/// The launch and the arguments that were guessed for a kernel file, as a paragraph for the user.
std::string guessesText(const Session &session)
{
    const Preparation &preparation = session.project().preparation();
    if (!preparation.isGuessed() || session.buildFailure())
        return {};
    const ScenarioBody &body = session.project().scenario().body;
    std::string text = "\nGuessed, where no option says otherwise (--arg, --global, --local):\n";
    for (const std::string &line : launchSummary(body, body.launches[0]))
        text += wrapped(line, text.ends_with(":\n") ? 2 : 4);
    for (const std::string &remark : preparation.remarks())
        text += wrapped("note: " + remark, 2);
    return text;
}

ExitStatus printScenario(const UserRequest &request, BlockingSession &session)
{
    const Setup setup = prepareSetup(session);
    if (const std::optional<Failure> failure = session.buildFailure()) {
        for (const Finding &finding : failure->findings)
            printMessage(fmt::format("{}: error: {}\n", locationOf(finding), finding.message));
        printMessage(fullAdvice(failure->findings[0]) + '\n');
        return ProblemFound;
    }
    const auto file =
        request.has("out") ? std::filesystem::absolute(request.value("out")) : stdoutFile();
    const std::string toml =
        scenarioFileText(setup.scenario, file ? std::optional(file->parent_path()) : std::nullopt);
    if (request.has("out"))
        OutputFile::save(*file, toml);
    else
        printResultOrThrow(toml);
    return AllWell;
}

void writeReproducer(const UserRequest &request, const Run &run, BlockingSession &session)
{
    const Reproducer reproducer(run.setup, run.series[0].device, run.series[0].points.at(0));
    const Reply answer = session.waitForReply(reproducer.question());
    session.waitForDataWork([&](const DataWatcher &watcher) {
        reproducer.write(request.value("out"), answer, watcher);
    });
    printMessage(fmt::format(
        "Wrote {}. In that folder: cmake -B build && cmake --build build && build/reproducer\n",
        request.value("out")));
}

/// Saves the PTX for the first device and the last n. After tuning, the fastest configuration is
/// used.
void savePtx(const std::string &file, const Run &run, BlockingSession &session)
{
    const Setup setup =
        run.setupOf(Ranking::forDevice(run.series, run.series[0].device).places[0].series);
    const Device &device = setup.devices[0];
    const Plan plan = resolve(setup.scenario, device, setup.range.lastGiven());
    const Reply reply = session.waitForReply(Task::describingBuild(device, plan));
    const auto *recipe = std::get_if<BuildRecipe>(&reply);
    if (!recipe || recipe->ptx.empty())
        throw InputError("{}",
                         recipe ? "only NVIDIA's drivers give PTX" : "the source does not build");
    OutputFile::save(file, recipe->ptx);
}

/// Carries out `kwb run`, `kwb limit`, `kwb diagnose`, `kwb profile` or `kwb reproduce`.
ExitStatus performStudy(const UserRequest &request, const std::filesystem::path &binFolder,
                        BlockingSession &session)
{
    // The options are checked first, so that a mistake does not show only after a long run.
    checkOutputs(request);
    if (request.command == "reproduce")
        inContext("--out", [&] { Reproducer::checkFolder(request.value("out")); });
    Run run = Run::of(prepareSetup(session));
    run.name = request.value("name");
    const std::vector<Dump> dumps = inContext("--dump", [&] {
        return session.buildFailure() ? std::vector<Dump>() : parseDumps(request, run.setup);
    });
    run.setup.keepBuffers = !dumps.empty();

    const bool table = !stdoutExport(request);
    std::optional<RunPrinter> printer;
    const auto printHeading = [&] {
        if (table)
            printResult(printer.emplace(run).heading(guessesText(session)));
        else
            printMessage(guessesText(session));
    };
    const bool completed = session.perform(run, printHeading, [&](const auto &points) {
        if (table)
            printResult(printer->rows(points));
    });

    // The files are saved even if stdout has failed, so that no measurement is lost.
    const bool printed =
        printResult(table ? printer->conclusion() : exported(run, *stdoutExport(request)));
    const int reason = errno;
    saveOutputs(request, run, binFolder);
    if (!printed)
        throw InputError("cannot write to stdout: {}", std::strerror(reason));
    if (!completed)
        return Interrupted;
    if (request.command == "reproduce" && run.series[0].points[0].status != Status::Cancelled &&
        !isReferenceFailure(run.series[0].points[0])) {
        writeReproducer(request, run, session);
        return AllWell;
    }
    writeDumps(dumps, run, session);
    if (request.has("ptx"))
        inContext("--ptx", [&] { savePtx(request.value("ptx"), run, session); });
    return run.hasProblems() ? ProblemFound : AllWell;
}

} // namespace

ExitStatus execute(const UserRequest &request, const std::filesystem::path &binFolder)
{
    if (request.command == "scenarios")
        return listScenarios(request, Catalog::installedWith(binFolder));
    History history(History::defaultFile(),
                    [](const std::string &text) { printMessage("kwb: " + text + '\n'); });
    if (request.command == "history")
        return listHistory(request, history);
    if (request.command == "export")
        return exportRun(request, history, binFolder);
    if (request.command == "compare")
        return compareStoredRuns(request, history, binFolder);
    BlockingSession session(request, binFolder);
    if (request.command == "accuracy")
        return measureAccuracy(session);
    if (request.command == "shrink")
        return shrinkTarget(session, [&] { return prepareSetup(session); });
    if (request.command == "init")
        return printScenario(request, session);
    return request.command == "devices" ? listDevices(request, session)
                                        : performStudy(request, binFolder, session);
}

} // namespace kwb
