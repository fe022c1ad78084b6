#include "control/session/Options.h"

#include "common/model/Lists.h"
#include "control/scenario/Syntax.h"

namespace kwb {

bool Option::isListedFor(const std::string &command) const
{
    return contains(splitList(commands, ' '), command);
}

bool Option::isAcceptedBy(const std::string &command) const
{
    return isListedFor(command) || contains(splitList(hiddenCommands, ' '), command);
}

std::vector<std::string> Option::flags() const
{
    return shortName.empty() ? std::vector{"--" + name} : std::vector{"-" + shortName, "--" + name};
}

std::string Option::fullHelp() const
{
    const std::string &fallback = defaultText.empty() ? whenAbsent : defaultText;
    return fallback.empty() ? help : help + " [" + fallback + ']';
}

const std::vector<Command> &commandTable()
{
    static const CommandOperand target{
        "target",
        "A .cl or .cu file, or several that make one source; a .ptx, .cubin, .fatbin or .spv\n"
        "file; a .toml scenario, or a folder that holds scenario.toml; or a built-in id",
        true, true};
    static const CommandOperand run{"run", "A run's id or name, 'last', or a JSON file"};
    static const std::vector<Command> table = {
        {"devices", "List the OpenCL and CUDA devices"},
        {"scenarios", "List the built-in scenarios"},
        {"watch",
         "List a program's launches, and save the first that goes wrong",
         {{"program", "After --, the program to run and its arguments", false, true}}},
        {"run", "Measure a kernel file or a scenario over a range", {target}},
        {"limit", "Find the smallest n at which an unchunked run fails", {target}},
        {"diagnose", "Name the line of a NaN, a race or a hang, at the range's last n", {target}},
        {"profile",
         "Count by source line what makes a kernel slow, at the range's last n",
         {target}},
        {"reproduce", "Write a stand-alone program that runs the range's last n", {target}},
        {"shrink", "Make the smallest case with the same finding, at the range's last n", {target}},
        {"init", "Print the scenario that is guessed for a kernel file", {target}},
        {"accuracy",
         "Measure a math function's error in ULP, over every float",
         {{"function", "sin, native_exp, __logf, pow, divide, ...", false}}},
        {"history", "List the stored runs, newest first"},
        {"export", "Print a stored run as JSON, or save it in another format", {run}},
        {"compare", "Give the speed-up of one run over another", {{"baseline", run.help}, run}}};
    return table;
}

} // namespace kwb
