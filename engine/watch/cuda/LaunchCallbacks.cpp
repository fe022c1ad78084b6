#include "watch/cuda/LaunchCallbacks.h"

#include "watch/core/Catcher.h"
#include "watch/cuda/CudaLaunch.h"

#include <bit>
#include <thread>
#include <utility>

namespace kwb {
namespace {

/// What a checked launch holds until it has been judged.
struct CheckedLaunch {
    CheckedLaunch(Reporter &reporter, const LaunchCall &call, std::shared_ptr<KernelFacts> facts,
                  std::int64_t number)
        : kernel(std::move(facts)),
          context(ofThisProcess<CudaProcess>().context(call.context, true)),
          launch(reporter, call, *kernel, *context),
          catcher(reporter, *kernel->watched, number, launch)
    {}

    std::shared_ptr<KernelFacts> kernel;
    std::shared_ptr<WatchedContext> context;
    CudaLaunch launch;
    Catcher catcher;
};

thread_local const WatchedKernel *launchingKernel = nullptr;
thread_local CheckedLaunch *checkedLaunch = nullptr;

template <class Parameters>
LaunchCall plainCall(const Parameters &given)
{
    return {.grid = {given.gridDimX, given.gridDimY, given.gridDimZ},
            .block = {given.blockDimX, given.blockDimY, given.blockDimZ},
            .sharedBytes = given.sharedMemBytes,
            .stream = given.hStream};
}

LaunchCall extendedCall(const cuLaunchKernelEx_params &given)
{
    if (!given.config)
        return {};
    LaunchCall call = plainCall(*given.config);
    call.function = given.f;
    call.arguments = given.kernelParams;
    call.extra = given.extra;
    for (const CUlaunchAttribute &each : std::span(given.config->attrs, given.config->numAttrs)) {
        if (each.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            call.cooperative = each.value.cooperative != 0;
        const auto &cluster = each.value.clusterDim;
        if (each.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION &&
            cluster.x * cluster.y * cluster.z > 1)
            call.cluster = Extent{cluster.x, cluster.y, cluster.z};
    }
    return call;
}

LaunchCall callOf(const CUpti_CallbackData &data)
{
    const std::string_view name = data.functionName;
    LaunchCall call;
    if (name.starts_with("cuLaunchKernelEx")) {
        call = extendedCall(*static_cast<const cuLaunchKernelEx_params *>(data.functionParams));
    } else {
        // A cooperative launch has the same parameters, except for the last.
        const auto &given = *static_cast<const cuLaunchKernel_params *>(data.functionParams);
        call = plainCall(given);
        call.function = given.f;
        call.arguments = given.kernelParams;
        call.cooperative = name.starts_with("cuLaunchCooperative");
        call.extra = call.cooperative ? nullptr : given.extra;
    }
    call.context = data.context;
    return call;
}

bool usesPerThreadStream(CUpti_CallbackId function)
{
    return function == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz ||
           function == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz ||
           function == CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz;
}

/// Lets the program go on, while a thread waits for the launch and judges it.
void finishOnThread(std::unique_ptr<CheckedLaunch> checked, CUcontext context)
{
    // A handler that is registered this late runs before the driver's own.
    [[maybe_unused]] static const int registration = std::atexit([] {
        if (!isInLibrary) // A signal's handler may call exit() in the middle of a check.
            settleLaunches();
    });
    std::thread([late = std::move(checked), context] {
        isInLibrary = true;
        cuCtxSetCurrent(context);
        CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
        cuThreadExchangeStreamCaptureMode(&mode);
        late->catcher.finish(true);
    }).detach();
}

} // namespace

bool isLaunch(CUpti_CallbackId function)
{
    return usesPerThreadStream(function) || function == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel ||
           function == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx ||
           function == CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel;
}

void enterLaunch(CUpti_CallbackId function, const CUpti_CallbackData &data)
{
    Reporter *reporter = cudaReporter();
    LaunchCall call = callOf(data);
    launchingKernel = nullptr;
    if (!reporter || !call.function || !call.context || !data.symbolName)
        return;
    if (!call.stream && usesPerThreadStream(function))
        call.stream = CU_STREAM_PER_THREAD;
    // A launch into a stream that records a graph does not run now.
    CUstreamCaptureStatus recording = CU_STREAM_CAPTURE_STATUS_NONE;
    if (cuStreamIsCapturing(call.stream, &recording) != CUDA_SUCCESS ||
        recording != CU_STREAM_CAPTURE_STATUS_NONE) {
        keepKernelsConcurrent();
        return;
    }
    cuStreamGetId(call.stream, &call.streamId);

    auto &process = ofThisProcess<CudaProcess>();
    reporter->checkTraps("cuLaunchKernel");
    auto kernel = process.modules.factsOf(*reporter, call.context, call.function, data.symbolName);
    launchingKernel = kernel->watched;
    const std::int64_t number = ++*launchingKernel->launches;
    if (Catcher::isNeeded(*reporter, *launchingKernel, number)) {
        keepKernelsConcurrent();
        // A crash then leaves the times of at least half of the kernel's launches.
        flushTimes(std::has_single_bit(std::uint64_t(number)));
        const RelaxedCaptureMode mode;
        checkedLaunch = new CheckedLaunch(*reporter, call, std::move(kernel), number);
    } else {
        chooseTiming(call.streamId, call.grid[0] * call.grid[1] * call.grid[2]);
        process.noteUnseenWork();
    }
}

void leaveLaunch(const CUpti_CallbackData &data, bool wasAccepted)
{
    Reporter *reporter = cudaReporter();
    if (reporter && launchingKernel && wasAccepted)
        reporter->send(event::Launched{launchingKernel->id});
    std::unique_ptr<CheckedLaunch> checked{std::exchange(checkedLaunch, nullptr)};
    if (!checked)
        return;
    const RelaxedCaptureMode mode;
    if (wasAccepted && checked->catcher.startChecks() &&
        checked->launch.outlastsPatience(checked->catcher.isChosen()))
        finishOnThread(std::move(checked), data.context);
    else
        checked->catcher.finish(wasAccepted);
}

void settleLaunches()
{
    for (const auto &context : ofThisProcess<CudaProcess>().contexts())
        context->settle();
}

} // namespace kwb
