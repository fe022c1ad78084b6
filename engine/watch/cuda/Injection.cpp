#include "watch/cuda/CudaProcess.h"
#include "watch/cuda/LaunchCallbacks.h"

#include <algorithm>
#include <utility>

// The CUDA driver loads this library when CUDA_INJECTION64_PATH names it. CUPTI then calls it
// before and after each chosen function of the driver and of the runtime, however the program was
// linked.

namespace kwb {
namespace {

/// What a function of the API may do. Functions with none of these are not subscribed to, which
/// leaves out the queries that libraries make fail on purpose.
struct CallTraits {
    bool isReported = false; ///< its failure is reported
    bool disturbs = false;   ///< it may change memory, or put unseen work into a stream
    bool allocates = false;
    bool frees = false;
    bool isAsynchronous = false; ///< what it disturbs may change after it has returned
    bool synchronizes = false;
    bool endsContext = false;
    bool usesGraph = false;
    const char *unchecked = nullptr; ///< names the kernels that it runs without a check
};

std::array<CallTraits, CUPTI_DRIVER_TRACE_CBID_SIZE> driverCalls;

thread_local int runtimeDepth = 0; ///< the driver is being called by the runtime
bool isCatchingCuda = false;

/// `name` is without "cu" or "cuda", so that the driver's and the runtime's functions match alike.
CallTraits traitsOf(std::string_view name)
{
    const auto is = [&](std::initializer_list<std::string_view> prefixes) {
        return std::ranges::any_of(prefixes, [&](auto each) { return name.starts_with(each); });
    };
    CallTraits traits;
    if (is({"GraphLaunch"}))
        traits.unchecked = "The kernels of a CUDA graph were timed, but not checked.";
    if (name == "Launch" || is({"LaunchGrid", "LaunchCooperativeKernelMulti"}))
        traits.unchecked = "A launch through a deprecated function of the driver was not checked.";
    traits.usesGraph = is({"GraphInstantiate", "GraphLaunch"});
    traits.synchronizes = name.find("Synchronize") != name.npos;
    traits.endsContext = is({"CtxDestroy", "DevicePrimaryCtxRe"}) && !name.ends_with("Retain");
    traits.allocates = is({"MemAlloc", "MemCreate", "ArrayCreate", "Array3DCreate", "Malloc"});
    traits.frees =
        is({"MemFree", "MemUnmap", "MemHostUnregister", "IpcCloseMem", "ArrayDestroy", "Free"});
    traits.disturbs =
        traits.unchecked || traits.allocates || traits.frees ||
        (is({"Memcpy"}) && !is({"MemcpyDtoH", "MemcpyAtoH"})) ||
        is({"Memset", "MemMap", "MemSetAccess", "MemHostAlloc", "MemHostRegister", "IpcOpenMem",
            "MemBatch", "StreamWait", "StreamWrite", "StreamBatch", "StreamAddCallback",
            "LaunchHostFunc", "WaitExternal", "GraphicsMap", "ModuleUnload", "LibraryUnload"});
    traits.isAsynchronous = traits.disturbs && !traits.allocates && !traits.frees &&
                            (name.find("Async") != name.npos || is({"Graph", "Launch", "Stream"}));
    traits.isReported = traits.disturbs || traits.usesGraph || traits.synchronizes ||
                        is({"Launch", "Memcpy", "ModuleLoad", "LibraryLoad", "FuncSetAttribute",
                            "TexObjectCreate", "SurfObjectCreate", "CreateTextureObject",
                            "CreateSurfaceObject", "SetDevice_", "CtxCreate"});
    return traits;
}

void reportFailure(const CUpti_CallbackData &data)
{
    // The runtime's codes are the driver's, where both have one.
    const auto code = *static_cast<const CUresult *>(data.functionReturnValue);
    Reporter *reporter = code == CUDA_SUCCESS ? nullptr : cudaReporter();
    if (!reporter || code == CUDA_ERROR_DEINITIALIZED)
        return;
    const std::string_view call = data.functionName;
    const char *name = nullptr;
    const char *meaning = nullptr;
    cuGetErrorName(code, &name);
    cuGetErrorString(code, &meaning);
    const bool hasKernel = call.find("Launch") != call.npos && call.find("Kernel") != call.npos;
    reporter->send(event::CallFailed{
        std::string(call.substr(0, call.find('_'))), code, name ? name : "", meaning ? meaning : "",
        hasKernel && data.symbolName ? reporter->kernelNamed(data.symbolName).name : ""});
}

template <class Parameters>
const Parameters &parametersOf(const CUpti_CallbackData &data)
{
    return *static_cast<const Parameters *>(data.functionParams);
}

/// Frees the library's copies before an allocation that they might make fail.
void yieldMemory(CUpti_CallbackId function, const CUpti_CallbackData &data)
{
    const auto context = ofThisProcess<CudaProcess>().context(data.context, false);
    const RelaxedCaptureMode mode;
    std::size_t free = 0;
    std::size_t total = 0;
    if (!context || context->arena.bytes() == 0 || cuMemGetInfo(&free, &total) != CUDA_SUCCESS)
        return;
    // The others take the size as their second parameter. For these, a guess serves.
    const bool lacksSize = function == CUPTI_DRIVER_TRACE_CBID_cuMemAllocPitch_v2 ||
                           std::string_view(data.functionName).starts_with("cuArray");
    const std::size_t wanted =
        lacksSize ? total / 2 : parametersOf<cuMemAlloc_v2_params>(data).bytesize;
    if (wanted + total / 32 <= free || !context->turns.take(std::nullopt))
        return;
    if (!context->isBehind())
        context->arena.clear();
    context->turns.end();
}

/// The contexts whose turns this thread has while it frees memory. Without them, it could free
/// memory to which a stale pointer has led another thread's copy kernel.
thread_local std::vector<std::shared_ptr<WatchedContext>> *heldForFreeing = nullptr;

void beginFreeing()
{
    const RelaxedCaptureMode mode;
    auto contexts = ofThisProcess<CudaProcess>().contexts();
    std::erase_if(contexts, [](const auto &context) {
        if (!context->turns.take(std::nullopt))
            return true;
        // The driver may wait for a kernel that waits for another thread's launch.
        context->turns.letPass(std::nullopt, Clock::now() + std::chrono::seconds(2));
        return false;
    });
    heldForFreeing = new std::vector(std::move(contexts));
}

void endFreeing()
{
    if (!heldForFreeing)
        return;
    for (const auto &context : *heldForFreeing)
        context->turns.end();
    delete std::exchange(heldForFreeing, nullptr);
}

/// Keeps track of the memory that a successful call has allocated or freed.
void recordMemory(CUpti_CallbackId function, const CUpti_CallbackData &data)
{
    Allocations &allocations = ofThisProcess<CudaProcess>().allocations;
    switch (function) {
    // The first two parameters of each group of functions are alike.
    case CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync_ptsz:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync_ptsz:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocHost_v2:
    case CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc: {
        const auto &given = parametersOf<cuMemAlloc_v2_params>(data);
        return allocations.added(*given.dptr, given.bytesize);
    }
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocPitch_v2: {
        const auto &given = parametersOf<cuMemAllocPitch_v2_params>(data);
        return allocations.added(*given.dptr, *given.pPitch * given.Height);
    }
    case CUPTI_DRIVER_TRACE_CBID_cuMemMap:
    case CUPTI_DRIVER_TRACE_CBID_cuMemHostRegister_v2: {
        const auto &given = parametersOf<cuMemMap_params>(data);
        return allocations.added(given.ptr, given.size);
    }
    case CUPTI_DRIVER_TRACE_CBID_cuIpcOpenMemHandle_v2: {
        const CUdeviceptr start = *parametersOf<cuIpcOpenMemHandle_v2_params>(data).pdptr;
        std::size_t bytes = 0;
        cuMemGetAddressRange(nullptr, &bytes, start);
        return allocations.added(start, bytes);
    }
    default:
        if (driverCalls[function].frees)
            allocations.removed(parametersOf<cuMemFree_v2_params>(data).dptr);
    }
}

/// Keeps track of the objects that a successful call has made or destroyed.
void recordObjects(CUpti_CallbackId function, const CUpti_CallbackData &data)
{
    auto &process = ofThisProcess<CudaProcess>();
    CUcontext owner = data.context;
    switch (function) {
    // The first two parameters of each group of functions are alike.
    case CUPTI_DRIVER_TRACE_CBID_cuLibraryLoadData:
        owner = nullptr;
        [[fallthrough]];
    case CUPTI_DRIVER_TRACE_CBID_cuModuleLoadData:
    case CUPTI_DRIVER_TRACE_CBID_cuModuleLoadDataEx:
    case CUPTI_DRIVER_TRACE_CBID_cuModuleLoadFatBinary: {
        const auto &given = parametersOf<cuModuleLoadData_params>(data);
        return process.modules.loaded(*given.module, owner, CodeImage::fromMemory(given.image));
    }
    case CUPTI_DRIVER_TRACE_CBID_cuLibraryLoadFromFile:
        owner = nullptr;
        [[fallthrough]];
    case CUPTI_DRIVER_TRACE_CBID_cuModuleLoad: {
        const auto &given = parametersOf<cuModuleLoad_params>(data);
        return process.modules.loaded(*given.module, owner, CodeImage::fromFile(given.fname));
    }
    case CUPTI_DRIVER_TRACE_CBID_cuLibraryGetModule: {
        const auto &given = parametersOf<cuLibraryGetModule_params>(data);
        return process.modules.derived(*given.pMod, owner, given.library);
    }
    case CUPTI_DRIVER_TRACE_CBID_cuKernelGetFunction: {
        const auto &given = parametersOf<cuKernelGetFunction_params>(data);
        CUlibrary library = nullptr;
        cuKernelGetLibrary(&library, given.kernel);
        return process.modules.derived(*given.pFunc, owner, library);
    }
    case CUPTI_DRIVER_TRACE_CBID_cuModuleUnload:
    case CUPTI_DRIVER_TRACE_CBID_cuLibraryUnload:
        return process.modules.unloaded(parametersOf<cuModuleUnload_params>(data).hmod);
    case CUPTI_DRIVER_TRACE_CBID_cuTexObjectCreate:
    case CUPTI_DRIVER_TRACE_CBID_cuSurfObjectCreate: {
        const auto &given = parametersOf<cuTexObjectCreate_params>(data);
        return process.textures.created(
            data.context, *given.pTexObject, *given.pResDesc,
            function == CUPTI_DRIVER_TRACE_CBID_cuTexObjectCreate ? given.pTexDesc : nullptr);
    }
    case CUPTI_DRIVER_TRACE_CBID_cuTexObjectDestroy:
    case CUPTI_DRIVER_TRACE_CBID_cuSurfObjectDestroy:
        return process.textures.destroyed(data.context,
                                          parametersOf<cuTexObjectDestroy_params>(data).texObject);
    case CUPTI_DRIVER_TRACE_CBID_cuArrayDestroy:
        return process.textures.freed(data.context,
                                      parametersOf<cuArrayDestroy_params>(data).hArray);
    case CUPTI_DRIVER_TRACE_CBID_cuMemGetInfo_v2: {
        // The copies yield to the program, so their room counts as free.
        const auto context = process.context(data.context, false);
        if (std::size_t *free = parametersOf<cuMemGetInfo_v2_params>(data).free; free && context)
            *free += context->arena.bytes();
        return;
    }
    default:
        return recordMemory(function, data);
    }
}

/// The functions that recordObjects() needs beyond those whose failures are reported.
constexpr std::array objectCalls = {
    CUPTI_DRIVER_TRACE_CBID_cuLibraryGetModule, CUPTI_DRIVER_TRACE_CBID_cuKernelGetFunction,
    CUPTI_DRIVER_TRACE_CBID_cuTexObjectDestroy, CUPTI_DRIVER_TRACE_CBID_cuSurfObjectDestroy,
    CUPTI_DRIVER_TRACE_CBID_cuMemGetInfo_v2};

void enterDriver(CUpti_CallbackId function, const CUpti_CallbackData &data)
{
    const CallTraits &traits = driverCalls[function];
    if (isLaunch(function))
        return enterLaunch(function, data);
    if (traits.usesGraph || traits.unchecked)
        keepKernelsConcurrent();
    if (!isCatchingCuda)
        return;
    if (traits.allocates)
        yieldMemory(function, data);
    if (traits.frees)
        beginFreeing();
    if (traits.endsContext)
        settleLaunches();
}

void leaveDriver(CUpti_CallbackId function, const CUpti_CallbackData &data)
{
    auto &process = ofThisProcess<CudaProcess>();
    const CallTraits &traits = driverCalls[function];
    const auto result = *static_cast<const CUresult *>(data.functionReturnValue);
    endFreeing();
    if (isLaunch(function))
        leaveLaunch(data, result == CUDA_SUCCESS);
    if (result == CUDA_SUCCESS && (isCatchingCuda || traits.disturbs))
        recordObjects(function, data);
    if (traits.isReported && runtimeDepth == 0)
        reportFailure(data);
    if (traits.unchecked && isCatchingCuda)
        reportMissed(traits.unchecked);
    if (traits.isAsynchronous)
        process.noteUnseenWork();
    if (traits.synchronizes && process.hasPendingWork) {
        process.hasPendingWork = !std::string_view(data.functionName).starts_with("cuCtx");
        ++process.epoch;
    }
    if ((traits.synchronizes || std::string_view(data.functionName).starts_with("cuMemcpyDtoH")) &&
        result == CUDA_SUCCESS)
        flushTimes(false);
    // The program may end as soon as it learns of a crash, which another thread is still saving.
    if (const auto context = isKernelFault(result) ? process.context(data.context, false) : nullptr)
        context->settle();
}

void onResource(CUpti_CallbackId what, const CUpti_ResourceData &data)
{
    auto &process = ofThisProcess<CudaProcess>();
    if (what == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
        const auto &module =
            *static_cast<const CUpti_ModuleResourceData *>(data.resourceDescriptor);
        process.modules.readVariables({module.pCubin, module.cubinSize});
    } else {
        process.forget(data.context);
    }
}

void onCall(void *, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    const bool isOwnCall = std::exchange(isInLibrary, true);
    try {
        const auto &call = *static_cast<const CUpti_CallbackData *>(data);
        // The library's own calls make the driver load the program's modules too.
        if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
            onResource(id, *static_cast<const CUpti_ResourceData *>(data));
        } else if (domain == CUPTI_CB_DOMAIN_DRIVER_API && !isOwnCall) {
            if (driverCalls[id].disturbs)
                ++ofThisProcess<CudaProcess>().epoch;
            (call.callbackSite == CUPTI_API_ENTER ? enterDriver : leaveDriver)(id, call);
        } else if (!isOwnCall) {
            // The runtime may start the driver, and with it this library, in the middle of a call.
            runtimeDepth =
                std::max(runtimeDepth + (call.callbackSite == CUPTI_API_ENTER ? 1 : -1), 0);
            if (call.callbackSite == CUPTI_API_EXIT)
                reportFailure(call);
        }
    } catch (const std::exception &error) {
        reportMissed(std::string("A call was not seen: ") + error.what() + '.');
    }
    isInLibrary = isOwnCall;
}

CUpti_SubscriberHandle subscribe()
{
    const Cupti &api = cupti();
    CUpti_SubscriberHandle subscriber = nullptr;
    api.require(api.subscribe(&subscriber, onCall, nullptr));
    const auto enable = [&](CUpti_CallbackDomain domain, CUpti_CallbackId id) {
        api.enableCallback(1, subscriber, domain, id);
    };
    const auto traitsAt = [&](CUpti_CallbackDomain domain, CUpti_CallbackId id,
                              std::string_view prefix) {
        const char *name = nullptr;
        const bool exists = api.callbackName(domain, id, &name) == CUPTI_SUCCESS && name &&
                            std::string_view(name).starts_with(prefix);
        return exists ? traitsOf(name + prefix.size()) : CallTraits();
    };
    for (CUpti_CallbackId id = 1; id < driverCalls.size(); ++id) {
        driverCalls[id] = traitsAt(CUPTI_CB_DOMAIN_DRIVER_API, id, "cu");
        if (driverCalls[id].isReported || driverCalls[id].endsContext ||
            std::ranges::count(objectCalls, id) > 0)
            enable(CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
    for (CUpti_CallbackId id = 1; id < CUPTI_RUNTIME_TRACE_CBID_SIZE; ++id) {
        if (traitsAt(CUPTI_CB_DOMAIN_RUNTIME_API, id, "cuda").isReported)
            enable(CUPTI_CB_DOMAIN_RUNTIME_API, id);
    }
    enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
    if (isCatchingCuda)
        enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
    return subscriber;
}

} // namespace
} // namespace kwb

extern "C" int InitializeInjection()
{
    using namespace kwb;
    Reporter *reporter = cudaReporter();
    if (!reporter)
        return 1;
    const MaskedTraps masked;
    try {
        isCatchingCuda = reporter->control().wantsAny();
        startTiming(subscribe());
    } catch (const std::exception &error) {
        reporter->send(event::Missed{std::string("CUDA was not watched: ") + error.what() + '.'});
    }
    return 1;
}
