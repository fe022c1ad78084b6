#include "Options.h"

#include "common/model/Text.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

namespace kwb {
namespace {

void addRunOptions(CLI::App &run, Options &options)
{
    const auto text = [&](const char *name, auto &into, const char *type, const char *help) {
        return run.add_option(name, into, help)->type_name(type);
    };
    text("target", options.target, "", "A built-in id (see kwb scenarios) or a .toml scenario")
        ->required();
    // Taken whole, since CLI11 would split a value in brackets by itself.
    const auto repeated = [&](const char *name, std::vector<std::string> &into, const char *type,
                              const char *help) {
        return run
            .add_option_function<std::string>(
                name, [&into](const std::string &value) { into.push_back(value); }, help)
            ->trigger_on_parse()
            ->type_name(type);
    };
    repeated("--device", options.devices, "D",
             "opencl:0, cuda:0, cpu, gpu, all or part of a name; repeatable [the best one]");
    text("--range", options.range, "R",
         "85M, 2^20, [1e3,1e4], 1e3:1e9:x10 or 0:100:+10 [the scenario's]");
    text("--chunk", options.settings.chunk, "T", "Target time of a launch, or off [50ms]");
    text("--watchdog", options.settings.watchdog, "T", "Longest a launch may take, or off [2s]");
    text("--samples", options.settings.samples, "K", "A fixed number of timed samples [by noise]");
    text("--seed", options.settings.seed, "S", "Seed of random fills [1]");
    repeated("--dump", options.dumps, "NAME=FILE.npy",
             "Save a buffer after one pass of the last point; NAME=- prints it");
    text("--csv", options.csv, "FILE", "Write CSV; - is stdout");
}

} // namespace

std::variant<Options, ExitStatus> parseOptions(int argc, char **argv)
{
    Options options;
    CLI::App app("Kernel Workbench runs an OpenCL or CUDA kernel over a range of sizes, in chunks "
                 "under a watchdog, and explains where it fails.",
                 "kwb");
    app.set_version_flag("--version", "kwb " KWB_VERSION);
    app.require_subcommand(1);
    app.footer("Exit status: 0 all well, 1 a point failed, 2 bad usage or input, 130 interrupted.");

    CLI::App *devices = app.add_subcommand("devices", "List the OpenCL and CUDA devices");
    CLI::App *scenarios = app.add_subcommand("scenarios", "List the built-in scenarios");
    CLI::App *run = app.add_subcommand("run", "Measure a scenario over a range");
    addRunOptions(*run, options);
    for (CLI::App *command : {devices, scenarios, run})
        command->add_flag("--json", options.json, "Print JSON in place of the table");
    for (CLI::App *command : {devices, run})
        command->add_option("--worker-dir", options.workerFolder, "Where the worker programs are")
            ->type_name("DIR");

    std::vector<std::string> commands;
    for (const CLI::App *command : app.get_subcommands(nullptr))
        commands.push_back(command->get_name());
    if (argc > 1 && argv[1][0] != '-' && std::ranges::count(commands, argv[1]) == 0) {
        fmt::print(stderr, "kwb: unknown command '{}'{}\n", argv[1], suggestion(argv[1], commands));
        return BadInput;
    }
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success &request) {
        app.exit(request);
        return AllWell;
    } catch (const CLI::ParseError &error) {
        if (argc > 1)
            fmt::print(stderr, "kwb: {}\nAdd --help to see the options.\n", error.what());
        else
            fmt::print(stderr, "{}", app.help());
        return BadInput;
    }
    options.command = app.get_subcommands().front()->get_name();
    return options;
}

} // namespace kwb
