#include "worker/nvrtc/CountedBuild.h"

#include "common/model/CodeText.h"
#include "common/model/Lists.h"
#include "worker/execution/WorkError.h"
#include "worker/nvrtc/CudaBinary.h"
#include "worker/ptx/BinaryPass.h"
#include "worker/ptx/CountPass.h"

namespace kwb {
namespace {

CompiledPtx compileWithLines(Program program, const std::vector<std::string> &kernels,
                             int architecture, bool asWritten)
{
    if (asWritten) {
        std::erase_if(program.options,
                      [](const std::string &option) { return option.find("-dopt") <= 1; });
        // A debug build does not tell the inlined copies of a line apart.
        program.text = "#undef __forceinline__\n#define __forceinline__ inline\n" +
                       lineDirective(1, program.fileName) + program.text;
    }
    if (!contains(program.options, "-G") && !contains(program.options, "--device-debug"))
        program.options.emplace_back(asWritten ? "-G" : "-lineinfo");
    return compileToPtx(program, kernels, architecture);
}

CompiledPtx readPtxOf(const Program &program, const std::vector<std::string> &kernels,
                      int architecture)
{
    CudaBinary binary(program, architecture);
    if (binary.sameModule(kernels.at(0), kernels).size() < kernels.size())
        throw WorkError(Status::LaunchError,
                        "The kernels lie in different modules of " + program.fileName + '.',
                        "Profile one kernel at a time.");
    CompiledPtx compiled = binary.read(kernels);
    if (compiled.ptx.empty())
        throw WorkError(Status::LaunchError, program.fileName + " has no PTX for this GPU.",
                        "Give the source, or compile it with -lineinfo, which keeps the PTX.");
    return compiled;
}

} // namespace

CountedBuild CountedBuild::of(const Program &program, std::span<const LaunchPlan> launches,
                              int architecture, bool asWritten)
{
    std::vector<std::string> names;
    std::int64_t largestGroup = 1;
    for (const LaunchPlan &launch : launches) {
        if (!contains(names, launch.kernel))
            names.push_back(launch.kernel);
        largestGroup = std::max(largestGroup, volume(launch.local));
    }
    const SourceFiles sources(program);
    const CompiledPtx compiled =
        program.isBinary() ? readPtxOf(program, names, architecture)
                           : compileWithLines(sources.program(), names, architecture, asWritten);

    CountedBuild build{.kernels = compiled.kernels};
    CountPassOptions options{mapped(build.kernels, &CompiledKernel::loweredName)};
    PtxModule module = parsePtx(compiled.ptx);
    options.isDebugBuild = compiled.binary ? compiled.binary->isDebugBuild
                                           : runBinaryPass(module, options.kernels, {});
    options.followsAccesses = !asWritten;
    try {
        build.code = runCountPass(module, options, sources);
    } catch (const PassDeclined &declined) {
        throw WorkError(Status::BuildError, declined.what(),
                        "Counters cannot be inserted into this kernel. Try Nsight Compute.");
    }
    for (const CompiledKernel &kernel : build.kernels)
        build.code.arrayBytes[kernel.signature.kernel] = build.code.arrayBytes[kernel.loweredName];
    build.usesConstant = runChunkPass(module);
    build.cubin =
        assemble(printPtx(module),
                 {program.fileName, "", {}, {registerLimitFor(largestGroup, 255)}}, architecture);
    return build;
}

} // namespace kwb
