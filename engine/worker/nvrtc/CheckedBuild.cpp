#include "worker/nvrtc/CheckedBuild.h"

#include "worker/execution/WorkError.h"
#include "worker/nvrtc/CudaBinary.h"
#include "worker/ptx/BinaryPass.h"

#include <QFile>
#include <fmt/core.h>

namespace kwb {

namespace {

CompiledPtx debugBuildOf(Program program, const std::string &kernel, int architecture)
{
    std::erase_if(program.options, [](const std::string &option) {
        return option.find("-dopt") <= 1 || option == "-G" || option == "--device-debug" ||
               option.find("-maxrregcount") <= 1;
    });
    program.options.emplace_back("-G");
    return compileToPtx(program, {kernel}, architecture);
}

/// The checks' functions need the toolkit's own version of PTX, and the GPU's own architecture.
void adoptHeader(PtxModule &module, const PtxModule &runtime)
{
    setHeaderValue(module, ".version", headerValue(runtime, ".version"));
    const std::string target = headerValue(module, ".target");
    if (const std::string_view name = identifiersIn(target).at(0);
        !name.ends_with('a') && !name.ends_with('f'))
        setHeaderValue(module, ".target", headerValue(runtime, ".target"));
}

/// Whether the kernel computes with half or bfloat16, or calls a function of those types.
bool reachesShortFloats(const PtxModule &module, const std::string &kernel)
{
    return std::ranges::any_of(module.statementsReachedFrom(kernel), [](const PtxStatement *each) {
        return each->opcode.find("f16") != std::string::npos ||
               each->callee.find("__half") != std::string::npos ||
               each->callee.find("bfloat16") != std::string::npos;
    });
}

} // namespace

std::string checkRuntimePtx(int architecture, bool forOptimisedCode)
{
    Program runtime{"checks", "", {}, {"-rdc=true", "-default-device", "-std=c++17", "-w"}};
    std::vector names{"faults/FloatRules.h", "ptx/CheckState.h", "ptx/CheckRuntime.cu"};
    if (forOptimisedCode)
        names.push_back("ptx/OriginRuntime.cu");
    for (const char *name : names) {
        QFile file(QString(":/checks/") + name);
        file.open(QIODevice::ReadOnly);
        runtime.text += file.readAll().toStdString();
    }
    return compileToPtx(runtime, {}, architecture).ptx;
}

CheckedBuild CheckedBuild::of(const SourceFiles &sources, const LaunchPlan &launch,
                              bool looksForHang, int architecture, bool tracesConstants)
{
    Program program = sources.program();
    const CompiledPtx compiled = program.isBinary()
                                     ? CudaBinary(program, architecture).read({launch.kernel})
                                     : debugBuildOf(program, launch.kernel, architecture);
    if (compiled.ptx.empty())
        throw WorkError(Status::LaunchError, program.fileName + " has no PTX for this GPU.",
                        "To have it checked, give the source, or compile it with -lineinfo, which "
                        "keeps the PTX.");

    CheckedBuild build{.kernel = compiled.kernels.at(0)};
    build.isOptimised = compiled.binary && !compiled.binary->isDebugBuild;
    PtxModule module = parsePtx(compiled.ptx);
    build.isFromTriton = compiled.binary && (module.variables.contains("global_smem") ||
                                             std::ranges::any_of(module.files, [](auto &file) {
                                                 return file.second.ends_with(".py");
                                             }));
    build.usesShortFloats = reachesShortFloats(module, build.kernel.loweredName);
    const PtxModule runtime = parsePtx(checkRuntimePtx(architecture, build.isOptimised));
    if (compiled.binary)
        adoptHeader(module, runtime);
    try {
        build.code = runCheckPass(module, runtime,
                                  {build.kernel.loweredName, build.kernel.signature, looksForHang,
                                   build.isOptimised, tracesConstants},
                                  sources);
    } catch (const PassDeclined &declined) {
        throw WorkError(Status::BuildError, declined.what(),
                        "Checks cannot be inserted into this kernel. Try compute-sanitizer.");
    }
    runChunkPass(module);
    // The checks add registers, and a block must still fit in a multiprocessor's 65,536 registers.
    const std::int64_t registers = 65'536 / (ceilDiv(volume(launch.local), 128) * 128) / 8 * 8;
    program.options = {fmt::format("-maxrregcount={}", std::min<std::int64_t>(registers, 128))};
    build.cubin = assemble(printPtx(module), program, architecture);
    return build;
}

} // namespace kwb
