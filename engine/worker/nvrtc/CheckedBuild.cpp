#include "worker/nvrtc/CheckedBuild.h"

#include "common/model/Lists.h"
#include "worker/execution/WorkError.h"
#include "worker/nvrtc/CudaBinary.h"
#include "worker/ptx/BinaryPass.h"
#include "worker/ptx/InlinePass.h"

#include <QFile>
#include <fmt/core.h>

#include <future>

namespace kwb {

namespace {

/// The functions of the checks that a sound kernel calls too, and that are therefore inlined.
constexpr std::array<std::string_view, 7> frequentRuntimeFunctions = {
    "kwb_begin",   "kwb_variable", "kwb_frame",         "kwb_lanes",
    "kwb_shuffle", "kwb_width",    "kwb_returned_taint"};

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

/// Rewrites the module, and gives the build its `code` and its `cubin`.
void addChecks(CheckedBuild &build, PtxModule module, const CheckRequest &request,
               const SourceFiles &sources, const LaunchPlan &launch, int architecture)
{
    Program program = sources.program();
    const PtxModule runtime = parsePtx(build.runtimePtx);
    if (program.isBinary())
        adoptHeader(module, runtime);
    try {
        build.code = runCheckPass(module, runtime, request, sources);
    } catch (const PassDeclined &declined) {
        throw WorkError(Status::BuildError, declined.what(),
                        "Checks cannot be inserted into this kernel. Try compute-sanitizer.");
    }
    removeUnusedFunctions(module, build.kernel.loweredName);
    runInlinePass(module, [&](const PtxFunction &function) {
        return !runtime.definition(function.name) ||
               contains(frequentRuntimeFunctions, function.name);
    });
    removeUnusedFunctions(module, build.kernel.loweredName);
    runChunkPass(module);
    program.options = {registerLimitFor(volume(launch.local), 128)};
    build.cubin = assemble(printPtx(module), program, architecture);
}

} // namespace

std::string checkRuntimePtx(int architecture)
{
    Program runtime{"checks", "", {}, {"-rdc=true", "-default-device", "-std=c++17", "-w"}};
    for (const char *name : {"faults/FloatRules.h", "faults/SumRules.h", "ptx/CheckState.h",
                             "ptx/SurveyState.h", "ptx/CheckRuntime.cu", "ptx/OriginRuntime.cu",
                             "ptx/SurveyRuntime.cu", "ptx/WarpRuntime.cu"}) {
        QFile file(QString(":/checks/") + name);
        file.open(QIODevice::ReadOnly);
        runtime.text += file.readAll().toStdString();
    }
    return compileToPtx(runtime, {}, architecture).ptx;
}

CheckedBuild CheckedBuild::of(const SourceFiles &sources, const LaunchPlan &launch,
                              bool looksForHang, int architecture, bool tracesConstants)
{
    std::future<std::string> runtimePtx =
        std::async(std::launch::async, checkRuntimePtx, architecture);
    const Program &program = sources.program();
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
    build.ptx = compiled.ptx;
    build.runtimePtx = runtimePtx.get();
    build.request = {build.kernel.loweredName, build.kernel.signature, looksForHang,
                     build.isOptimised,        tracesConstants,        build.isFromTriton};
    addChecks(build, std::move(module), build.request, sources, launch, architecture);
    return build;
}

CheckedBuild CheckedBuild::withOptimisation(const SourceFiles &sources, const LaunchPlan &launch,
                                            int architecture) const
{
    Program program = sources.program();
    program.options.emplace_back("-lineinfo");
    const CompiledPtx compiled = compileToPtx(program, {launch.kernel}, architecture);
    CheckedBuild build = *this;
    build.kernel = compiled.kernels.at(0);
    build.request.kernel = build.kernel.loweredName;
    PtxModule module = parsePtx(compiled.ptx);
    build.isOptimised = build.request.isOptimised =
        !runBinaryPass(module, {build.kernel.loweredName}, {});
    addChecks(build, std::move(module), build.request, sources, launch, architecture);
    return build;
}

CheckedBuild CheckedBuild::withTrail(const SourceFiles &sources, const LaunchPlan &launch,
                                     int architecture) const
{
    CheckedBuild build = *this;
    TrailWriter writer(DebugVariables::of(ptx));
    CheckRequest recording = request;
    recording.trail = &writer;
    addChecks(build, parsePtx(ptx), recording, sources, launch, architecture);
    build.trailPoints = writer.points();
    return build;
}

} // namespace kwb
