#include "control/scenario/Machines.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "common/platform/System.h"
#include "common/protocol/RelayMessages.h"

namespace kwb {
namespace {

using Words = std::vector<std::string>;

std::string programOf(const std::string &word)
{
    const std::filesystem::path path(word);
    return (lowered(word).ends_with(".exe") ? path.stem() : path.filename()).string();
}

[[noreturn]] void refuseOption(std::string_view program, std::string_view option)
{
    throw InputError("leave out {}'s {}: the worker needs its stdin and stdout unchanged", program,
                     option);
}

/// Finds the host in a command such as "ssh -p 22 me@host". Returns the index of the word at which
/// the remote command starts.
std::size_t parseSsh(const Words &words, std::string &host)
{
    std::size_t at = 1;
    for (; at < words.size() && (host.empty() || words[at].starts_with('-')); ++at) {
        const std::string &word = words[at];
        if (!word.starts_with('-')) {
            host = word.substr(
                std::max<std::size_t>(word.starts_with("ssh://") ? 6 : 0, word.rfind('@') + 1));
            continue;
        }
        const std::size_t withValue = word.find_first_of("BbcDEeFIiJLlmOoPpQRSWw");
        if (const std::size_t flag = word.find_first_of("fNnt"); flag < withValue)
            refuseOption("ssh", std::string{'-', word[flag]});
        at += withValue == word.size() - 1 ? 1 : 0;
    }
    if (host.empty())
        throw InputError("ssh needs a host, as in 'ssh gpubox'");
    return std::min(at, words.size());
}

/// Removes srun and everything after it from `words`, and returns the removed words. srun may also
/// be inside ssh's quoted remote command, as in 'module load slurm; srun -G1'.
Words takeSrun(Words &words, std::size_t from, bool isSsh)
{
    for (auto word = words.begin() + static_cast<std::ptrdiff_t>(from); word != words.end();
         ++word) {
        const std::size_t inside = isSsh ? (' ' + *word + ' ').find(" srun ") : std::string::npos;
        if (inside == std::string::npos && programOf(*word) != "srun")
            continue;
        Words srun =
            inside == std::string::npos ? Words{*word} : commandWords(word->substr(inside));
        srun.insert(srun.end(), word + 1, words.end());
        word->resize(inside == std::string::npos ? 0 : inside);
        words.erase(word->empty() ? word : word + 1, words.end());
        return srun;
    }
    return {};
}

/// Throws if srun's options would start several tasks, or would redirect or alter their streams.
void checkSrun(const Words &srun)
{
    // srun's options end where a command begins, such as one that starts a container.
    for (std::size_t at = 1; at < srun.size(); ++at) {
        const std::string &word = srun[at];
        if (!word.starts_with('-') &&
            (!srun[at - 1].starts_with('-') || srun[at - 1].find('=') != std::string::npos))
            return;
        const std::string name = word.substr(0, word.starts_with("--") ? word.find('=') : 2);
        std::string value =
            word.substr(std::min(name.size() + (name.size() > 2 ? 1 : 0), word.size()));
        value = value.empty() && at + 1 < srun.size() ? srun[at + 1] : value;
        if ((name == "-n" || name == "--ntasks") && value != "1")
            throw InputError(
                "leave out srun's {}: each job is one task, and the number of jobs is set apart",
                name);
        if (contains(Words{"-o", "--output", "-i", "--input", "-l", "--label", "--pty"}, name))
            refuseOption("srun", name);
    }
}

/// The shell code that finds and runs the relay, the program that starts a worker on the remote
/// machine. `ownFolder` is the folder that the user gave for that machine, if any.
std::string relayScript(const std::string &ownFolder, const std::string &usualFolder)
{
    const auto relayIn = [](const std::string &folder) {
        const std::string path = folder + '/' + std::string(relayProgram);
        if (path.starts_with("~/"))
            return "~/" + posixQuoted(path.substr(2));
        return posixQuoted(path.starts_with('/') ? path : "./" + path);
    };
    if (!ownFolder.empty())
        return "exec " + relayIn(ownFolder);
    // This machine's folder is tried first, unless it has a drive letter.
    if (std::filesystem::path(usualFolder).has_root_name())
        return fmt::format("exec {}", relayProgram);
    return fmt::format("[ -x {0} ] && exec {0}; exec {1}", relayIn(usualFolder), relayProgram);
}

/// Shell code that limits a Slurm step inside an existing allocation. By default a step takes all
/// of the allocation's processors, memory and GPUs, and leaves none for the next step. A memory
/// size of 0 lets a step use the job's memory without reserving it. srun's own options override
/// these variables.
std::string stepEnvironment(const Words &srun)
{
    const bool namesGpus = std::ranges::any_of(srun, [](const std::string &word) {
        return word.starts_with("--gres=") || word == "--gres" || word.starts_with("--gpus") ||
               word.starts_with("-G") || word.starts_with("--tres");
    });
    return fmt::format("if [ -n \"$SLURM_JOB_ID\" ]; then export SLURM_EXACT=1; "
                       "[ -z \"$SLURM_MEM_PER_NODE\" ] || export SLURM_MEM_PER_NODE=0; {}"
                       "unset SLURM_GPUS SLURM_GPUS_PER_NODE; fi;",
                       namesGpus
                           ? ""
                           : "[ -z \"$SLURM_GPUS_ON_NODE$SLURM_GPUS$SLURM_GPUS_PER_NODE\" ] || "
                             "[ -n \"$SLURM_GPUS_PER_TASK\" ] || export SLURM_GRES=gpu:1; ");
}

/// The shell code that runs `task` under srun.
std::string srunScript(Words srun, const std::string &task)
{
    const std::string settings = stepEnvironment(srun);
    // By default srun forwards output line by line, which would delay binary messages.
    srun.insert(srun.begin() + 1, "--unbuffered");
    append(srun, {"sh", "-c", task});
    std::ranges::transform(srun, srun.begin(), posixQuoted);
    // A queued srun reads no input and gets no signal from ssh, so it would outlive this program. A
    // background loop therefore writes a zero byte to this program every second, and kills srun
    // once that fails.
    return fmt::format(
        "(trap '' PIPE; while sleep 1 && kill -0 $$; do printf '\\000' >&3 || kill $$; done) "
        "3>&2 >/dev/null 2>&1 & "
        "export SLURM_NTASKS=1 SLURM_JOB_NAME=kwb; {} exec {}",
        settings, joined(srun, " "));
}

} // namespace

Machine machineVia(const std::string &via, const std::string &workerFolder,
                   const std::vector<Machine> &others)
{
    Machine machine{"", std::string(trimmed(via)), workerFolder};
    const Route route = Route::forMachine(machine);
    const std::string stem = lowered(!route.sshHost.empty() ? route.sshHost
                                     : route.isSlurm        ? "slurm"
                                                            : programOf(route.command[0]));
    machine.name = stem;
    for (int copy = 2; machine.name == localName || contains(others, machine.name, &Machine::name);
         ++copy)
        machine.name = fmt::format("{}-{}", stem, copy);
    return machine;
}

Route Route::forMachine(const Machine &machine, const std::string &usualFolder)
{
    Route route{commandWords(machine.via), relayScript(machine.workerFolder, usualFolder)};
    Words &words = route.command;
    const std::string program = words.empty() ? "" : programOf(words[0]);
    if (program.empty())
        throw InputError("give a command, such as 'ssh gpubox' or 'srun --gres=gpu:1'");
    const Words srun =
        takeSrun(words, program == "ssh" ? parseSsh(words, route.sshHost) : 0, program == "ssh");
    route.isSlurm = !srun.empty();
    if (route.isSlurm) {
        checkSrun(srun);
        route.script = srunScript(srun, route.script);
    } else if (program == "salloc" || program == "sbatch") {
        throw InputError("{} does not lead to the allocated node; use srun with the same options",
                         program);
    }
    route.script += '\n';
    words.emplace_back("sh");
    return route;
}

} // namespace kwb
