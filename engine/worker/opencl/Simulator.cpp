// Diagnoses an OpenCL launch in the Oclgrind simulator. Oclgrind claims to be a device of every
// type, so it is loaded only in a worker that uses no real device.

#include "common/model/Lists.h"
#include "common/model/LocalArrays.h"
#include "common/model/Remedies.h"
#include "common/model/StoredPointers.h"
#include "common/model/Text.h"
#include "common/platform/System.h"
#include "worker/diagnosis/BufferRegions.h"
#include "worker/diagnosis/Replay.h"
#include "worker/diagnosis/Trails.h"
#include "worker/execution/WorkError.h"
#include "worker/oclgrind/Observation.h"
#include "worker/opencl/OpenClBackend.h"

#include <QProcess>
#include <QScopeGuard>
#include <fmt/core.h>

#include <filesystem>
#include <iostream>
#include <sstream>

namespace kwb {
namespace {

namespace fs = std::filesystem;

/// The memory that Oclgrind and its compiler need for themselves.
constexpr std::int64_t oclgrindOverheadBytes = std::int64_t{200} << 20;

/// If this is set during a build, Oclgrind keeps the names and types of variables, which trails
/// show. If it were set when the context is made, Oclgrind would start its debugger.
constexpr const char *keepsVariables = "OCLGRIND_INTERACTIVE";

/// Points the ICD loader at Oclgrind, and loads our plugin. A copy of Oclgrind that was unpacked
/// beside the worker is preferred to the system's.
ObserveFunction *loadOclgrind(const Diagnose &request)
{
    if (isWindows())
        throw WorkError(Status::LaunchError, "Oclgrind is not part of the Windows version.",
                        "Diagnose the kernel on a Linux machine, which may be a remote one.");
    const fs::path folder = ownProgram().parent_path() / "../lib/kernel-workbench";
    const fs::path plugin = folder / libraryFileName("kwb-oclgrind");
    fs::path driver = folder / libraryFileName("oclgrind-rt-icd");
    if (fs::exists(driver))
        qputenv("OCLGRIND_PCH_DIR", folder.string().c_str());
    else
        driver = KWB_OCLGRIND_ICD;
    const char *advice =
        "With the Debian package: apt install oclgrind. With the tarball: unpack its Oclgrind "
        "add-on over it. For a build of your own: install liboclgrind-dev and llvm-14-dev first.";
    if (!fs::exists(plugin) || !fs::exists(driver))
        throw WorkError(Status::LaunchError,
                        fs::exists(plugin) ? "Oclgrind is not installed."
                                           : "The Oclgrind plugin is not installed.",
                        advice);

    // Debian's ICD loader reads OCL_ICD_VENDORS. The Khronos loader, which CUDA installs, reads
    // OCL_ICD_FILENAMES.
    qputenv("OCL_ICD_VENDORS", driver.string().c_str());
    qputenv("OCL_ICD_FILENAMES", driver.string().c_str());
    qputenv("OCLGRIND_PLUGINS", plugin.string().c_str());
    qputenv("OCLGRIND_LOG", QProcess::nullDevice().toUtf8());
    const std::int64_t memoryBytes = std::min<std::int64_t>(request.budget.memoryBytes, INT32_MAX);
    qputenv("OCLGRIND_GLOBAL_MEM_SIZE", QByteArray::number(memoryBytes));
    qputenv("OCLGRIND_LOCAL_MEM_SIZE", QByteArray::number(localArrayBytes(request.realDevice)));
    qputenv("OCLGRIND_CONSTANT_MEM_SIZE", QByteArray::number(INT32_MAX));
    qputenv("OCLGRIND_MAX_WGSIZE", QByteArray::number(request.realDevice.maxGroupSize));
    try {
        return reinterpret_cast<ObserveFunction *>(loadFunction(plugin, observeSymbol));
    } catch (const std::runtime_error &error) {
        throw WorkError(Status::LaunchError,
                        fmt::format("Oclgrind cannot be loaded: {}.", error.what()), advice);
    }
}

/// A plan with only the launch to diagnose, the buffers that it needs, and no optimisation.
Plan simulationPlan(const Diagnose &request, const SourceFiles &sources)
{
    Plan plan{request.plan.n, sources.program(), request.plan.buffers};
    plan.launches = {request.plan.launches.at(request.launch)};
    std::erase_if(plan.buffers, [&](const BufferPlan &buffer) {
        return !mayReach(plan.launches[0], buffer) &&
               !contains(request.plan.buffers, buffer.name, &BufferPlan::countFrom);
    });
    separateSubBuffers(plan, request.options.seed);
    // Optimisation would falsify the findings: an optimiser may evaluate both sides of a condition,
    // and removes reads of uninitialised values.
    std::erase_if(plan.program.options, [](const std::string &option) {
        return option.starts_with("-O") || option.starts_with("-cl-nv-");
    });
    // Oclgrind compiles no OpenCL C 3.0. Version 2.0 has the features that 3.0 made optional.
    std::ranges::replace(plan.program.options, std::string("-cl-std=CL3.0"), "-cl-std=CL2.0");
    // -disable-llvm-passes stops Clang's inliner, which would emit intrinsics that Oclgrind lacks.
    append(plan.program.options, {"-cl-opt-disable", "-disable-llvm-passes"});
    return plan;
}

/// Builds the plan's kernel. If Oclgrind rejects the kernel, it gives the reason only on std::cerr,
/// in the line after a heading, so that stream is captured.
std::unique_ptr<GroupRunner> buildInSimulator(Context &context, Monitor &monitor, const Plan &plan,
                                              const MeasureOptions &options)
{
    std::ostringstream errorOutput;
    std::streambuf *original = std::cerr.rdbuf(errorOutput.rdbuf());
    const auto restore = qScopeGuard([&] { std::cerr.rdbuf(original); });
    try {
        return std::make_unique<GroupRunner>(context, monitor, plan, options,
                                             GroupRunner::Bounds::Exact);
    } catch (const WorkError &error) {
        // A driver's default may be a later OpenCL C than Oclgrind's, which is 1.2.
        const auto setsVersion = [](const std::string &each) {
            return each.starts_with("-cl-std");
        };
        if (error.failure().findings.at(0).message.find("pointer to a pointer") !=
                std::string::npos &&
            std::ranges::none_of(plan.program.options, setsVersion)) {
            Plan later = plan;
            later.program.options.emplace_back("-cl-std=CL2.0");
            return buildInSimulator(context, monitor, later, options);
        }
        const std::string text = errorOutput.str();
        // Oclgrind cannot run the debug information of a goto's label.
        if (text.find("llvm.dbg.label") != text.npos && qEnvironmentVariableIsSet(keepsVariables)) {
            qunsetenv(keepsVariables);
            Plan unnamed = plan; // It must differ, or the context would reuse the failed build.
            unnamed.program.options.emplace_back("-w");
            return buildInSimulator(context, monitor, unnamed, options);
        }
        const std::size_t heading = text.find("OCLGRIND FATAL ERROR");
        if (heading == text.npos)
            throw;
        throw WorkError(Status::LaunchError,
                        fmt::format("It cannot simulate this kernel: {}.",
                                    linesOf(std::string_view(text).substr(heading)).at(1)),
                        "");
    }
}

/// Which kinds of fault Oclgrind looked for, and in how many of the launch's groups.
std::vector<Coverage> coverageOf(const Observation &observation, bool hangs)
{
    Coverage all{Instrument::Oclgrind, allChecks(hangs), observation.launch.kernel, true};
    all.groups = observation.groupsDone;
    all.totalGroups = volume(observation.launch.groups);
    const bool ranOutOfTime = !all.isComplete() && observation.whyStopped.empty();
    all.remark = ranOutOfTime ? observation.timeBudget.whySpent() : observation.whyStopped;
    if (all.remark.empty() && observation.hasUnreliableImageReads)
        all.remark =
            "It cannot interpolate under CLK_ADDRESS_NONE, so arithmetic on the results of "
            "such reads was not checked.";
    if (!all.isComplete()) // A group that was not simulated may write the missing outputs.
        std::erase(all.checks, Fault::UnwrittenOutput);
    if (!observation.groupsCheckedForRaces)
        return {all};
    std::erase(all.checks, Fault::Race);
    Coverage races = all;
    races.checks = {Fault::Race};
    races.groups = *observation.groupsCheckedForRaces;
    races.remark = "More would have passed the memory budget.";
    return {all, races};
}

} // namespace

Diagnosis OpenClBackend::examine(Monitor &monitor, const Diagnose &request)
{
    const TimeBudget timeBudget(request.budget.time);
    const SourceFiles sources(request.plan.program);
    const Plan plan = simulationPlan(request, sources);
    if (plan.bytes() > request.budget.memoryBytes * 2 / 3 - oclgrindOverheadBytes)
        throw WorkError(Status::OutOfMemory,
                        fmt::format("With buffers of {}, it would pass the memory budget.",
                                    bytesText(plan.bytes())),
                        "Diagnose a smaller n, or raise the budget.",
                        {chooseOption("memory-budget", "BYTES")});
    ObserveFunction *observe = loadOclgrind(request);
    std::vector<Device> listed = devices().devices;
    std::erase_if(listed, [](const Device &each) { return !each.name.starts_with("Oclgrind"); });
    if (listed.empty())
        throw WorkError(Status::LaunchError, "The OpenCL loader does not offer Oclgrind.",
                        "Use the ocl-icd loader.");
    listed[0].memoryBytes = listed[0].maxBufferBytes = request.budget.memoryBytes;
    const std::unique_ptr<Context> context = open(listed[0]);
    MeasureOptions options = request.options;
    options.caps.clear();
    if (request.trailsWanted)
        qputenv(keepsVariables, "1");
    const auto runner = buildInSimulator(*context, monitor, plan, options);

    Observation observation{plan.launches[0],
                            TailChecker(request.plan, request.launch, runner->signature(0)),
                            sources,
                            {},
                            {},
                            timeBudget,
                            request.budget.memoryBytes,
                            request.hangs,
                            FaultLog(sources)};
    for (const Argument &argument : plan.launches[0].arguments) {
        const BufferSet::Buffer *buffer =
            argument.kind == ArgumentKind::Buffer ? &runner->buffers()[argument.buffer] : nullptr;
        observation.arguments.push_back(
            buffer ? Region{buffer->name, buffer->plan.bytes(), buffer->plan.type.size, true}
                   : Region());
        observation.arguments.back().image = buffer ? buffer->plan.image : std::nullopt;
        observation.isWritable.push_back(buffer && buffer->writable);
    }
    observation.behindPointers = regionsBehindPointers(runner->buffers());
    std::vector<GroupSpan> focus = request.focus;
    for (GroupSpan &span : focus)
        span.launch -= request.launch;

    const Observation unused = observation;
    observe(&observation);
    replay(*runner, 0, focus, observation.timeBudget, monitor, [&](const Chunk &chunk) {
        runner->runChunk(0, chunk, observation.timeBudget.left() + std::chrono::seconds(10));
        const bool goesOn = observation.whyStopped.empty() && !request.hangs;
        return goesOn ? volume(plan.launches[0].groups) : 0;
    });
    observe(nullptr);
    if (request.hangs && observation.whyStopped.empty())
        observation.whyStopped = "The group that overran came to an end in the simulator.";
    Diagnosis diagnosis{observation.log.findings(), coverageOf(observation, request.hangs)};

    const auto runAgain = [&](TrailSearch *search, const Chunk &chunk, const TimeBudget &budget) {
        Observation again = unused;
        again.timeBudget = budget;
        again.trailSearch = search;
        observe(&again);
        runner->runChunk(0, chunk, budget.left() + std::chrono::seconds(10));
        observe(nullptr);
        return again.whyStopped.empty() ? volume(plan.launches[0].groups) : 0;
    };
    addTrails(diagnosis, request, *runner, 0, monitor, runAgain);
    return diagnosis;
}

} // namespace kwb
