#include "common/model/InputError.h"
#include "common/model/Numbers.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "control/results/ChartKind.h"
#include "control/scenario/Corrections.h"
#include "control/scenario/ReferenceOptions.h"
#include "control/scenario/SettingParsers.h"
#include "control/scenario/StepSyntax.h"
#include "control/session/Options.h"

namespace kwb {
namespace {

using Text = const std::string &;

const std::string studyCommands = "run limit diagnose profile";
const std::string launchCommands = studyCommands + " reproduce shrink";
const std::string kernelCommands = launchCommands + " init";
const std::string deviceCommands = kernelCommands + " accuracy devices";

// The table is laid out by hand, since clang-format would give each member a line of its own.
// clang-format off
const std::vector<Option> table = {
    // Where and how a run is measured.
    {.name = "via", .valueName = "COMMAND", .commands = deviceCommands,
     .help = "Work on another machine, through 'ssh HOST' or 'srun OPTIONS'; repeatable",
     .isRepeatable = true},
    {.name = "worker-dir", .valueName = "DIR", .commands = deviceCommands,
     .help = "The folder of the worker programs; with --via, on the other machine"},
    {.name = "device", .valueName = "D", .commands = kernelCommands + " accuracy",
     .help = "The device: opencl:0, cuda:0, cpu, gpu, all, or part of a name. Add @MACHINE\n"
             "if there are several machines; repeatable",
     .whenAbsent = "the best one", .choices = {"all", "cpu", "gpu", "cuda", "opencl"},
     .isRepeatable = true},
    {.name = "range", .valueName = "R", .commands = kernelCommands,
     .help = "The values of n: 85M, 2^20, a list [1e3,1e4], or a span 1e3:1e9:x10 or 0:100:+10",
     .whenAbsent = "the scenario's",
     .field = {.label = "Ra&nge", .settingsKey = "range", .hint = rangeSummary},
     .setting = [](Setup &setup, Text text) {
         setup.range = Range::parse(text);
         setup.scenario.range = {text};
     }},
    {.name = "chunk", .valueName = "T", .commands = "run diagnose profile reproduce shrink",
     .hiddenCommands = "limit", .help = "The time that each launch should take, like 50ms, or off",
     .defaultText = "50ms", .choices = {"off"},
     .field = {.label = "&Chunk", .settingsKey = "chunk", .hint = [](Text text) -> std::string {
         return parseDuration(text) ? "" : "Each kernel runs whole and unmodified";
     }},
     .setting = [](Setup &setup, Text text) { setup.options.chunk = parseDuration(text); }},
    {.name = "watchdog", .valueName = "T", .commands = launchCommands + " watch",
     .help = "The longest that a launch may take, like 2s, or off. auto is 2s, and on Windows\n"
             "follows the TDR delay",
     .defaultText = "auto", .choices = {"auto", "off"},
     .field = {.label = "&Watchdog", .settingsKey = "watchdog", .hint = [](Text text) -> std::string {
         return parseWatchdog(text) ? "" : "A kernel that hangs runs until you stop it";
     }},
     .setting = [](Setup &setup, Text text) {
         setup.options.watchdog = parseWatchdog(text, setup.devices);
     }},
    {.name = "allow-resets", .commands = "limit",
     .help = "Agree to a search that makes Windows reset the GPU",
     // Session::checkConsent() reads the flag. The window keeps only settings in its request.
     .setting = [](Setup &, Text) {}},
    {.name = "pause", .valueName = "on|off", .commands = "run reproduce",
     .help = "On NVIDIA GPUs, pause a thread that outlasts the chunk time, and resume it in the\n"
             "next launch", .defaultText = "off", .choices = {"on", "off"},
     .field = {.label = "Pause", .settingsKey = "pause", .checkedText = "on"},
     .setting = [](Setup &setup, Text text) {
         setup.options.pause = parseSwitch(text);
         if (setup.options.pause && !setup.options.chunk)
             throw InputError("a thread pauses after the chunk time, so give one").withRemedies({tryOption("chunk", "50ms")});
     }},
    {.name = "pause-limit", .valueName = "T", .commands = "run reproduce",
     .help = "The longest that a launch may take in all while it is paused and resumed, or off",
     .defaultText = "30s", .choices = {"off"},
     .field = {.label = "Pause for up to", .settingsKey = "pauseLimit"},
     .setting = [](Setup &setup, Text text) { setup.options.pauseLimit = parseDuration(text); }},
    {.name = "samples", .valueName = "K", .commands = "run profile",
     .hiddenCommands = "limit diagnose reproduce",
     .help = "Timed samples per point; auto takes samples until the noise is low",
     .defaultText = "auto", .field = {.label = "Sampl&es", .settingsKey = "samples"},
     .setting = [](Setup &setup, Text text) { setup.options.samples = parseSamples(text); }},
    {.name = "seed", .valueName = "S", .commands = launchCommands,
     .help = "The seed of random fills, which gives the same data on every device",
     .defaultText = "1", .field = {.label = "Seed", .settingsKey = "seed"},
     .setting = [](Setup &setup, Text text) { setup.options.seed = parseSeed(text); }},
    {.name = "host-traps", .valueName = "L", .commands = launchCommands,
     .help = "Unmask host traps: invalid, div-by-zero, overflow, underflow, inexact, or delphi;\n"
             "add masked-in-driver to mask them around each call into the driver",
     .whenAbsent = "the scenario's, else none",
     .choices = {"delphi", "invalid", "div-by-zero", "overflow", "underflow", "inexact"},
     .setting = [](Setup &setup, Text text) {
         // The option replaces the scenario's list of floating-point traps. If the scenario masks
         // the traps around calls into the driver, that setting is kept.
         setup.options.traps = HostTraps::parse(text);
         setup.options.traps.maskedInDriver |= setup.scenario.traps.maskedInDriver;
     }},
    {.name = "jobs", .valueName = "K", .commands = "run", .hiddenCommands = deviceCommands,
     .help = "How many workers share the points of a sweep, on the chosen devices or as Slurm jobs",
     .defaultText = "1",
     .field = {.label = "&Jobs", .settingsKey = "jobs",
               .hint = [](Text text) -> std::string {
         return parseJobs(text) > 1 ? "The ticked devices share one curve" : "";
     }},
     .setting = [](Setup &setup, Text text) { setup.jobs = parseJobs(text); }},
    {.name = "cache", .valueName = "KIND", .commands = "run profile",
     .help = "A cold cache is flushed before each sample, and a warm cache is not",
     .defaultText = "warm", .choices = {"warm", "cold"},
     .field = {.label = "Cache", .checkedText = "cold"},
     .setting = [](Setup &setup, Text text) { setup.options.coldCache = isColdCache(text); }},
    {.name = "tries", .valueName = "K", .commands = "run",
     .help = "How many configurations tuning picks at random, or all", .defaultText = "all",
     .field = {.label = "Try"},
     .setting = [](Setup &setup, Text text) { setup.tries = parseTries(text); }},
    {.name = "status", .valueName = "S", .commands = "limit",
     .help = "The failure to look for, such as timeout", .defaultText = "any",
     .choices = failureNames(),
     .setting = [](Setup &setup, Text text) { setup.targetStatus = parseTargetStatus(text); }},
    {.name = "budget", .valueName = "T", .commands = "diagnose shrink",
     .help = "How long the checks of a diagnosis may take, after its plain run",
     .defaultText = "30s",
     .field = {.label = "Diagnose for", .settingsKey = "timeBudget"},
     .setting = [](Setup &setup, Text text) { setup.budget.time = parseTimeBudget(text); }},
    {.name = "memory-budget", .valueName = "BYTES", .commands = "diagnose shrink",
     .help = "How much host memory the checks of a diagnosis may take", .defaultText = "4GiB",
     .field = {.label = "Diagnose in", .settingsKey = "memoryBudget"},
     .setting = [](Setup &setup, Text text) { setup.budget.memoryBytes = parseMemoryBudget(text); }},

    // How the kernel is built and launched. setLaunchSizes() reads the options for sizes together.
    {.name = "kernel", .valueName = "NAME", .commands = kernelCommands,
     .help = "The kernel to run; write matmul<16> for a template", .whenAbsent = "the only one"},
    {.name = "api", .valueName = "API", .commands = kernelCommands,
     .help = "The API of kernel files, whatever their names: opencl or cuda",
     .whenAbsent = "by the extension", .choices = allNames<Api>()},
    {.name = "form", .valueName = "FORM", .commands = kernelCommands,
     .help = "What a kernel file holds: source, ptx, cubin, fatbin, spir-v, or\n"
             "device-binary for a binary of an OpenCL driver",
     .whenAbsent = "by the extension", .choices = allNames<ProgramForm>()},
    {.name = "build-option", .valueName = "OPT", .commands = kernelCommands + " accuracy",
     .help = "An option for the device's compiler", .isRepeatable = true,
     .beforeGuess = [](Scenario &scenario, Text text) { addBuildOptions(scenario, text); }},
    {.name = "define", .shortName = "D", .valueName = "NAME[=V]", .commands = kernelCommands,
     .help = "Define a macro; WIDTH={n} builds once per point, and TILE=[8,16] is tuned",
     .isRepeatable = true,
     .beforeGuess = [](Scenario &scenario, Text text) { setDefine(scenario, parseDefine(text)); }},
    {.name = "include", .shortName = "I", .valueName = "DIR", .commands = kernelCommands,
     .help = "A folder to search for headers", .isRepeatable = true,
     .beforeGuess = addIncludeFolder},
    {.name = "global", .valueName = "E[,E[,E]]", .commands = kernelCommands,
     .help = "The number of work-items, rounded up to whole groups", .whenAbsent = "n"},
    {.name = "groups", .valueName = "E[,E[,E]]", .commands = kernelCommands,
     .help = "The number of work-groups", .excludes = "global"},
    {.name = "local", .valueName = "E[,E[,E]]", .commands = kernelCommands,
     .help = "The size of a work-group; a list in brackets is tuned",
     .whenAbsent = "the required size; else 64, 8x8 or 4x4x4"},
    {.name = "offset", .valueName = "E[,E[,E]]", .commands = kernelCommands,
     .help = "In OpenCL, the global id of the first work-item", .whenAbsent = "0"},
    {.name = "partial-groups", .commands = kernelCommands,
     .help = "In OpenCL 2, make the last group smaller instead of rounding --global up",
     .excludes = "groups"},
    {.name = "shared", .valueName = "E", .commands = kernelCommands,
     .help = "Bytes of dynamic shared memory"},
    {.name = "cluster", .valueName = "E[,E[,E]]", .commands = kernelCommands,
     .help = "The size of a CUDA cluster, in groups"},
    {.name = "cooperative", .commands = kernelCommands,
     .help = "Launch cooperatively, for a CUDA binary without PTX that synchronises its grid"},
    {.name = "arg", .valueName = "NAME=SPEC", .commands = kernelCommands,
     .help = "Set an argument: a scalar's expression; or a buffer's COUNT[:FILL], where FILL is\n"
             "zero, iota, random, random(LO,HI), a number or {1,0}; or @FILE, which is\n"
             ".npy, .png, .jpg, .csv, or .bin or .raw for bytes as they are;\n"
             "or an image's W,H[,D][:FORMAT][:FILL]; or sampler(SETTINGS);\n"
             "or BUFFER[+FIRST], sub(BUFFER,FIRST,COUNT) or null. NAME may be STRUCT.MEMBER",
     .whenAbsent = "guessed", .isRepeatable = true, .afterGuess = setArgument},
    {.name = "steps", .valueName = "E", .commands = kernelCommands,
     .help = "Repeat the launches this often; arguments may use step, which counts from 0",
     .whenAbsent = "the scenario's, else 1",
     .afterGuess = [](Scenario &scenario, Text text) { scenario.steps = {text}; }},
    {.name = "swap", .valueName = "A,B", .commands = kernelCommands,
     .help = "Exchange two buffers or images between steps, and not after the last",
     .isRepeatable = true, .afterGuess = addSwap},

    // How the output is checked and rated.
    {.name = "expect", .valueName = "NAME=FILE", .commands = kernelCommands,
     .help = "Check a buffer against a file", .isRepeatable = true,
     .afterGuess = [](Scenario &scenario, Text text) {
         CheckSpec check = parseExpectation(text);
         check.actual.text = bufferBehind(scenario, check.actual.text);
         check.file.text = rebasedPath(scenario, check.file.text);
         scenario.checks.push_back(std::move(check));
     }},
    {.name = "reference", .valueName = "KERNEL", .commands = kernelCommands,
     .help = "Check the outputs against those of another kernel"},
    {.name = "reference-command", .valueName = "CMD", .commands = kernelCommands,
     .help = "Check the outputs against a program's. It is given a folder with NAME.npy for each\n"
             "argument, and writes NAME.expected.npy for each output to check",
     .afterGuess = [](Scenario &scenario, Text text) {
         if (trimmed(text).empty())
             throw InputError("the command is empty");
         setReferenceCommand(scenario, text);
         std::ranges::find(scenario.checks, Reference::Command, &CheckSpec::reference)
             ->command.folder = rebasedPath(scenario, ".");
     }},
    {.name = "reference-time-limit", .valueName = "T", .commands = kernelCommands,
     .help = "The longest that the reference command may take for one point", .whenAbsent = "30s",
     .afterGuess = [](Scenario &scenario, Text text) { setCommandTimeLimit(scenario, text); }},
    {.name = "allow-command", .commands = launchCommands,
     .help = "Agree to run the reference command that a scenario file names",
     .afterGuess = [](Scenario &scenario, Text) { allowReferenceCommand(scenario); }},
    {.name = "compare-unchunked", .commands = kernelCommands,
     .help = "Split each launch, and check the outputs against an unchunked run's, bit for bit",
     .setting = [](Setup &setup, Text) {
         if (!setup.options.chunk)
             throw InputError("there is nothing to compare without chunking").withRemedies({tryOption("chunk", "50ms")});
     },
     .afterGuess = [](Scenario &scenario, Text) { scenario.checks.push_back({Reference::Unchunked}); }},
    {.name = "tolerance", .valueName = "T", .commands = kernelCommands,
     .help = "The relative error that floating-point checks allow", .whenAbsent = "1e-5 for float",
     .afterGuess = [](Scenario &scenario, Text text) { setTolerance(scenario, text); }},
    {.name = "max-difference", .valueName = "D", .commands = kernelCommands,
     .help = "An absolute difference that checks allow, also for integers, such as 1 for pixels",
     .afterGuess = [](Scenario &scenario, Text text) { setMaxDifference(scenario, text); }},
    {.name = "allow-non-finite", .commands = kernelCommands,
     .help = "NaN and infinity in the outputs are expected",
     .afterGuess = [](Scenario &scenario, Text) { allowNonFinite(scenario); }},
    {.name = "where", .valueName = "E", .commands = kernelCommands,
     .help = "Tune only the configurations for which this expression holds", .isRepeatable = true,
     .afterGuess = [](Scenario &scenario, Text text) { scenario.where.push_back({text}); }},
    {.name = "bytes", .valueName = "E", .commands = kernelCommands,
     .help = "The bytes that the launches read and write in one step, for GB/s",
     .afterGuess = [](Scenario &scenario, Text text) { scenario.bytes = {text}; scenario.bytesWritten = {}; }},
    {.name = "bytes-written", .valueName = "E", .commands = kernelCommands,
     .help = "The part of the bytes that is written, which selects the ceiling",
     .afterGuess = [](Scenario &scenario, Text text) { scenario.bytesWritten = {text}; }},
    {.name = "operations", .valueName = "E", .commands = kernelCommands,
     .help = "The floating-point operations of the launches in one step, for GFLOP/s",
     .afterGuess = [](Scenario &scenario, Text text) { scenario.operations = {text}; }},

    // What `accuracy` measures.
    {.name = "expr", .valueName = "E", .commands = "accuracy",
     .help = "In place of a function, an expression in x, y, z and w, in the device's language"},
    {.name = "against", .valueName = "E", .commands = "accuracy",
     .help = "What the expression should equal, such as pow(x, y)"},
    {.name = "type", .valueName = "T", .commands = "accuracy", .help = "The type: float or double",
     .defaultText = "float", .choices = {"float", "double"}},
    {.name = "from", .valueName = "X", .commands = "accuracy", .help = "The lowest x"},
    {.name = "to", .valueName = "X", .commands = "accuracy", .help = "The highest x"},
    {.name = "samples", .valueName = "K", .commands = "accuracy",
     .help = "How many random inputs to try, such as 2^24; auto tries every float\n"
             "if the function has one argument",
     .defaultText = "auto"},
    {.name = "seed", .valueName = "S", .commands = "accuracy",
     .help = "The seed of the random inputs", .defaultText = "1"},

    // Which finding `shrink` keeps.
    {.name = "kind", .valueName = "K", .commands = "shrink",
     .help = "The kind of finding to keep, such as race or crash; with two devices, devices-differ",
     .whenAbsent = "the first error, else the first warning", .choices = allNames<Fault>()},
    {.name = "line", .valueName = "L", .commands = "shrink",
     .help = "The source line of the finding to keep", .whenAbsent = "any"},
    {.name = "repeats", .valueName = "K", .commands = "shrink",
     .help = "How many runs a case gets to show a finding that comes only sometimes",
     .defaultText = "auto"},
    {.name = "out", .valueName = "DIR", .commands = "shrink",
     .help = "A new or empty folder for the smallest case", .isRequired = true},

    // What `watch` catches, and what it writes.
    {.name = "on", .valueName = "L", .commands = "watch",
     .help = "What to catch: any of non-finite, crash and timeout, or none to time only",
     .defaultText = "non-finite,crash,timeout", .choices = {"non-finite", "crash", "timeout", "none"}},
    {.name = "kernel", .valueName = "NAME", .commands = "watch",
     .help = "Also save a launch of this kernel"},
    {.name = "launch", .valueName = "K", .commands = "watch",
     .help = "Which launch of that kernel to save, counted from 1", .defaultText = "1"},
    {.name = "out", .valueName = "DIR", .commands = "watch",
     .help = "A new or empty folder for the capture; further ones go in numbered folders inside it",
     .whenAbsent = "a new folder under the data directory"},
    {.name = "max-size", .valueName = "BYTES", .commands = "watch",
     .help = "The most data that a launch may have, to be checked for NaN and saved",
     .defaultText = "8GiB"},
    {.name = "report", .valueName = "FILE", .commands = "watch", .help = "Write the report as JSON"},
    {.name = "csv", .valueName = "FILE", .commands = "watch",
     .help = "Write each launch's time as CSV"},
    {.name = "trace", .valueName = "FILE", .commands = "watch",
     .help = "Write each launch's time as a trace that Perfetto opens"},

    // What a command writes.
    {.name = "threshold", .valueName = "PERCENT", .commands = "compare",
     .help = "Exit with 1 if a point is slower by more than this percentage, or has begun to fail"},
    {.name = "name", .valueName = "NAME", .commands = studyCommands,
     .help = "The name of this run in the history"},
    {.name = "no-input-copies", .commands = studyCommands,
     .help = "Store the run in the history without copies of its input files"},
    {.name = "free-inputs", .valueName = "RUN", .commands = "history",
     .help = "Delete the history's copies of this run's input files, or with all, of every run's",
     .isRepeatable = true},
    {.name = "out", .valueName = "DIR", .commands = "reproduce",
     .help = "A new or empty folder for the reproducer", .isRequired = true},
    {.name = "out", .valueName = "FILE", .commands = "init",
     .help = "Save the scenario to this file, with paths relative to its folder"},
    {.name = "json", .commands = launchCommands + " devices scenarios accuracy history export compare",
     .help = "Print JSON in place of the table"},
    {.name = "csv", .valueName = "FILE", .commands = studyCommands + " reproduce accuracy export",
     .help = "Write the results as CSV; - is stdout"},
    {.name = "samples-csv", .valueName = "FILE", .commands = studyCommands + " export",
     .help = "Write each timed sample as CSV"},
    {.name = "chunks-csv", .valueName = "FILE", .commands = studyCommands + " export",
     .help = "Write each chunk as CSV"},
    {.name = "lines-csv", .valueName = "FILE", .commands = "profile export",
     .help = "Write a profile's counts as CSV, a row for each source line"},
    {.name = "t4", .valueName = "FILE", .commands = studyCommands + " export",
     .help = "Write tuning results in the T4 format"},
    {.name = "plot", .valueName = "FILE", .commands = studyCommands + " export compare",
     .help = "Save a chart as .png or .pdf; no display is needed"},
    {.name = "chart", .valueName = "KIND", .commands = studyCommands + " export compare",
     .help = "The chart: time, throughput, speed-up, split, roofline, heat-map or steps",
     .whenAbsent = "time, or steps for one point that has them", .choices = allNames<ChartKind>()},
    {.name = "ptx", .valueName = "FILE", .commands = "run",
     .help = "Save the generated PTX, on an NVIDIA device"},
    {.name = "dump", .valueName = "NAME=FILE", .commands = "run",
     .help = "Save a buffer after one pass of the last point, as .npy, .png, .jpg, .csv or .bin;\n"
             "NAME=- prints the buffer",
     .isRepeatable = true}};
// clang-format on

} // namespace

const std::vector<Option> &optionTable()
{
    return table;
}

} // namespace kwb
