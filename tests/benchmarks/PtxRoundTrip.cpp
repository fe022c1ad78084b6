// PtxRoundTrip FOLDER: tries the PTX parser, printer and passes on every .ptx file in the folder.
//
// Each file must assemble to the same machine code after parsing and printing, and what a pass
// makes of the file must assemble. The check pass gets the first kernel of each debug (-G) build,
// with the .cu files as the user's code. No GPU is needed. The exit code is 1 if anything fails.

#include "support/Cubin.h"
#include "worker/execution/WorkError.h"
#include "worker/nvrtc/CheckedBuild.h"
#include "worker/nvrtc/PausableBuild.h"
#include "worker/ptx/ControlFlowGraph.h"
#include "worker/ptx/PtxModule.h"

#include <fmt/core.h>

#include <fstream>
#include <sstream>

using namespace kwb;

namespace {

/// Counts files, kernels or functions by what happened to them.
using Tally = std::map<std::string, int>;

void tryAnalyses(const PtxModule &module, Tally &tally)
{
    for (const PtxFunction &function : module.functions) {
        if (!function.hasBody)
            continue;
        try {
            liveRegisters(function, controlFlowOf(function));
            ++tally["functions with a graph and liveness"];
        } catch (const PassDeclined &declined) {
            ++tally[fmt::format("functions without a graph: {}", declined.what())];
        }
        if (function.isKernel)
            ++tally[couplingOf(module, function.name) == Coupling::None
                        ? "kernels that can be chunked"
                        : "kernels that cannot be chunked, since their blocks are coupled"];
    }
}

void tryCheckPass(PtxModule module, const PtxModule &runtime, Tally &tally)
{
    const auto kernel = std::ranges::find_if(
        module.functions, [](const PtxFunction &each) { return each.isKernel && each.hasBody; });
    if (kernel == module.functions.end())
        return;
    const SourceFiles sources(Program{"kernel.cu"});
    for (auto &[number, path] : module.files)
        path = path.ends_with(".cu") ? sources.program().fileName : path;
    try {
        runCheckPass(module, runtime, {kernel->name}, sources);
        runChunkPass(module);
        assemble(printPtx(module), {});
        ++tally["files that assemble after the check pass"];
    } catch (const PassDeclined &declined) {
        ++tally[fmt::format("files that the check pass declines: {}", declined.what())];
    }
}

void tryPausePass(const std::string &ptx, const PtxModule &module, const Program &options,
                  Tally &tally)
{
    std::vector<PauseTarget> targets;
    for (const PtxFunction &function : module.functions) {
        if (function.isKernel && function.hasBody)
            targets.push_back(
                pauseTargetOf({}, {{}, function.name, couplingOf(module, function.name)}));
    }
    const std::vector<PausableKernel> kernels = rewriteForPauses({ptx}, targets);
    if (const auto any = std::ranges::find_if(kernels, &PausableKernel::pauses);
        any != kernels.end())
        assemble(any->ptx, options);
    for (const PausableKernel &kernel : kernels) {
        if (kernel.whyNot.empty())
            ++tally[kernel.pauses() ? "kernels that assemble after the pause pass"
                                    : "kernels that need no pauses"];
        else
            ++tally["kernels that cannot pause: each " + kernel.whyNot];
    }
}

/// Returns what went wrong, or an empty string.
std::string tryFile(const std::string &ptx, const PtxModule &runtime, Tally &tally)
{
    const PtxModule module = parsePtx(ptx);
    const bool isDebug = ptx.find(", debug") != ptx.npos;
    const Program options{.options = {isDebug ? "-G" : "-lineinfo"}};
    std::string original;
    try {
        original = assemble(ptx, options);
    } catch (const WorkError &) {
        ++tally["files skipped, since they do not assemble and link as they are"];
        return "";
    }
    const auto printed = test::sectionsOf(assemble(printPtx(module), options));
    for (const auto &[name, bytes] : test::sectionsOf(original)) {
        if (!printed.contains(name) || printed.at(name) != bytes)
            return "Printing has changed the section " + name;
    }
    ++tally["files with the same machine code after printing"];

    tryAnalyses(module, tally);
    assemble(rewriteForChunks(ptx).text, options);
    ++tally["files that assemble after the chunk pass"];
    tryPausePass(ptx, module, options, tally);
    if (isDebug)
        tryCheckPass(module, runtime, tally);
    return "";
}

} // namespace

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape)
{
    if (argc != 2 || !std::filesystem::is_directory(argv[1])) {
        fmt::print(stderr, "Usage: PtxRoundTrip FOLDER\n");
        return 2;
    }
    const PtxModule runtime = parsePtx(checkRuntimePtx(75));
    Tally tally;
    for (const auto &entry : std::filesystem::directory_iterator(argv[1])) {
        if (entry.path().extension() != ".ptx")
            continue;
        std::ostringstream text;
        text << std::ifstream(entry.path()).rdbuf();
        std::string failure;
        try {
            failure = tryFile(text.str(), runtime, tally);
        } catch (const WorkError &error) {
            failure = error.what();
        }
        if (!failure.empty()) {
            fmt::print("{}: {}\n", entry.path().string(), failure);
            ++tally["files that FAILED"];
        }
    }
    for (const auto &[outcome, count] : tally)
        fmt::print("{:6} {}\n", count, outcome);
    return tally.contains("files that FAILED") ? 1 : 0;
}
