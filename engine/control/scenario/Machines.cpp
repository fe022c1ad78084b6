#include "control/scenario/Machines.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "common/protocol/RelayMessages.h"
#include "common/system/System.h"

namespace kwb {
namespace {

std::string programOf(const std::string &word)
{
    return std::filesystem::path(word).filename().string();
}

/// The host in "ssh -p 22 me@host".
std::string destinationOf(const std::vector<std::string> &words)
{
    constexpr std::string_view takeValues = "BbcDEeFIiJLlmOoPpQRSWw";
    for (std::size_t i = 1; i < words.size(); ++i) {
        const std::string &word = words[i];
        if (!word.starts_with('-')) {
            const std::size_t user = word.starts_with("ssh://") ? 6 : 0;
            return word.substr(std::max(user, word.rfind('@') + 1));
        }
        if (word.find_first_of(takeValues) == word.size() - 1)
            ++i;
    }
    throw InputError("ssh needs a host, as in 'ssh gpubox'");
}

std::string scriptFor(const std::string &ownFolder, const std::string &usualFolder)
{
    const auto relayIn = [](const std::string &folder) {
        const std::string path = folder + '/' + std::string(relayProgram);
        if (path.starts_with("~/"))
            return "~/" + shellQuoted(path.substr(2));
        return shellQuoted(path.starts_with('/') ? path : "./" + path);
    };
    if (!ownFolder.empty())
        return fmt::format("exec {}\n", relayIn(ownFolder));
    return fmt::format("[ -x {0} ] && exec {0}; exec {1}\n", relayIn(usualFolder), relayProgram);
}

} // namespace

Machine machineVia(const std::string &via, const std::string &workerFolder,
                   const std::vector<Machine> &others)
{
    Machine machine{"", std::string(trimmed(via)), workerFolder};
    const Route route = Route::to(machine);
    const std::string stem = lowered(route.isSsh     ? destinationOf(commandWords(machine.via))
                                     : route.isSlurm ? "slurm"
                                                     : programOf(route.command[0]));
    machine.name = stem;
    for (int copy = 2; machine.name == localName || contains(others, machine.name, &Machine::name);
         ++copy)
        machine.name = fmt::format("{}-{}", stem, copy);
    return machine;
}

Route Route::to(const Machine &machine, const std::string &usualFolder)
{
    Route route{commandWords(machine.via), scriptFor(machine.workerFolder, usualFolder)};
    std::vector<std::string> &words = route.command;
    if (words.empty() || programOf(words[0]).empty())
        throw InputError("give a command, such as 'ssh gpubox' or 'srun --gres=gpu:1'");
    route.isSsh = programOf(words[0]) == "ssh";
    const auto srun = std::ranges::find(words, "srun", programOf);
    route.isSlurm = srun != words.end();
    // srun passes output on line by line, which would hold binary frames back.
    if (route.isSlurm)
        words.insert(srun + 1, "--unbuffered");
    words.emplace_back("sh");
    return route;
}

} // namespace kwb
