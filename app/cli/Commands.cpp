#include "Commands.h"

#include "AccuracyCommand.h"
#include "Dump.h"
#include "Preparation.h"
#include "RunPrinter.h"
#include "Session.h"
#include "Terminal.h"
#include "common/model/InputError.h"
#include "common/model/Text.h"
#include "control/reproducer/Reproducer.h"
#include "control/results/CsvReport.h"
#include "control/results/JsonReport.h"
#include "control/results/OutputFile.h"
#include "control/results/Summary.h"
#include "control/scenario/Catalog.h"
#include "control/scenario/DeviceChoice.h"
#include "control/scenario/ScenarioWriter.h"
#include "control/studies/Studies.h"

#include <cstring>

namespace kwb {
namespace {

ExitStatus listDevices(const Options &options, Session &session)
{
    const Inventory inventory = session.discover({Api::OpenCl, Api::Cuda});
    std::string text;
    for (const Device &device : inventory.devices) {
        text += fmt::format("{:<10}{}\n", device.id(), device.name);
        text += wrapped(deviceDetails(device), 10);
    }
    for (const UnavailableApi &missing : inventory.unavailable)
        text +=
            fmt::format("{:<10}unavailable\n{}", nameOf(missing.api), wrapped(missing.reason, 10));
    deliver(options.json ? toJson(inventory) : text);
    return AllWell;
}

ExitStatus listScenarios(const Options &options, const Catalog &catalog)
{
    std::vector<Scenario> scenarios;
    std::vector<std::string> paragraphs;
    for (const std::string &id : catalog.ids()) {
        const Scenario &scenario = scenarios.emplace_back(catalog.open(id));
        paragraphs.push_back(fmt::format("{}: {}\n{}    Default range: {}\n", id, scenario.title,
                                         wrapped(scenario.description, 4), scenario.range.text));
    }
    deliver(options.json ? toJson(scenarios) : joined(paragraphs, "\n"));
    return AllWell;
}

ExitStatus printScenario(const Options &options, const Catalog &catalog, Session &session)
{
    const Prepared prepared = prepare(options, catalog, session);
    if (prepared.failure) {
        for (const Finding &finding : prepared.failure->findings)
            printMessage(fmt::format("{}: error: {}\n", placeOf(finding), finding.message));
        printMessage(prepared.failure->findings[0].advice + '\n');
        return ProblemFound;
    }
    const auto file = options.out.empty() ? stdoutFile() : std::filesystem::absolute(options.out);
    const std::string toml =
        toToml(prepared.setup.scenario, file ? std::optional(file->parent_path()) : std::nullopt);
    if (options.out.empty())
        deliver(toml);
    else
        OutputFile::save(*file, toml);
    return AllWell;
}

void writeReproducer(const Options &options, const Run &run, Session &session)
{
    const Reproducer reproducer(run.setup, run.series[0].device, run.series[0].points.at(0));
    reproducer.write(options.out, session.ask(reproducer.question()));
    printMessage(fmt::format(
        "Wrote {}. In that folder: cmake -B build && cmake --build build && build/reproducer\n",
        options.out));
}

/// Everything that can be refused is refused before a long run.
Prepared prepareStudy(const Options &options, const Catalog &catalog, Session &session)
{
    const bool reproducing = options.command == "reproduce";
    checkOutputs(options);
    if (reproducing)
        inContext("--out", [&] { Reproducer::checkFolder(options.out); });

    Prepared prepared = prepare(options, catalog, session);
    Setup &setup = prepared.setup;
    setup.setPurpose(fromName<Purpose>(options.command).value_or(Purpose::Sweep),
                     prepared.rangeIsOwn);
    if (reproducing && setup.devices.size() > 1)
        throw InputError("a reproducer is for one device");
    if (reproducing) {
        setup.range = {{setup.range.lastGiven()}};
        setup.options.samples = 1;
    }
    return prepared;
}

ExitStatus performStudy(const Options &options, const Catalog &catalog, Session &session)
{
    const Prepared prepared = prepareStudy(options, catalog, session);
    Run run = Run::of(prepared.setup);
    const std::vector<Dump> dumps = inContext("--dump", [&] {
        return prepared.failure ? std::vector<Dump>() : parseDumps(options, run.setup);
    });
    run.setup.keepBuffers = !dumps.empty();
    const bool table = !options.json && options.csv != "-";
    const RunPrinter printer(run);
    if (table)
        printResult(printer.heading(prepared.guesses));
    else
        printMessage(prepared.guesses);
    const bool completed = session.perform(makeStudy(run.setup, prepared.failure),
                                           [&](const std::vector<SeriesPoint> &points) {
                                               run.add(points);
                                               if (table)
                                                   printResult(printer.rows(points));
                                           });

    // Each output is tried whatever became of the other, so that no finished point is lost.
    const bool printed = printResult(table          ? printer.conclusion()
                                     : options.json ? toJson(run)
                                                    : toCsv(run));
    const int reason = errno;
    if (options.csv && options.csv != "-")
        inContext("--csv", [&] { OutputFile::save(*options.csv, toCsv(run)); });
    if (!printed)
        throw InputError("cannot write to stdout: {}", std::strerror(reason));
    if (!completed)
        return Interrupted;
    if (options.command == "reproduce") {
        writeReproducer(options, run, session);
        return AllWell;
    }
    writeDumps(dumps, run, session);
    return run.hasProblems() ? ProblemFound : AllWell;
}

} // namespace

ExitStatus execute(const Options &options, const std::filesystem::path &binFolder)
{
    const Catalog catalog = Catalog::beside(binFolder);
    if (options.command == "scenarios")
        return listScenarios(options, catalog);
    Session session({options.workerFolder.empty()
                         ? binFolder
                         : std::filesystem::absolute(options.workerFolder)});
    if (options.command == "accuracy")
        return measureAccuracy(options, session);
    if (options.command == "init")
        return printScenario(options, catalog, session);
    return options.command == "devices" ? listDevices(options, session)
                                        : performStudy(options, catalog, session);
}

} // namespace kwb
