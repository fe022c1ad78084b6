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
    bool runsUnchecked = false; ///< it runs kernels that are not checked
};

std::array<CallTraits, CUPTI_DRIVER_TRACE_CBID_SIZE> driverCalls;

thread_local bool isInCallback = false; ///< the calls that arrive are the library's own
thread_local int runtimeDepth = 0;      ///< the driver is being called by the runtime

/// `name` is without "cu" or "cuda", so that the driver's and the runtime's functions match alike.
CallTraits traitsOf(std::string_view name)
{
    const auto is = [&](std::initializer_list<std::string_view> prefixes) {
        return std::ranges::any_of(prefixes, [&](auto each) { return name.starts_with(each); });
    };
    CallTraits traits;
    traits.runsUnchecked = is({"GraphLaunch", "LaunchGrid", "LaunchCooperativeKernelMulti"});
    traits.allocates = is({"MemAlloc", "MemCreate", "ArrayCreate", "Array3DCreate", "Malloc"});
    traits.frees = is({"MemFree", "MemUnmap", "MemHostUnregister", "ArrayDestroy", "Free"});
    traits.disturbs = traits.runsUnchecked || traits.allocates || traits.frees ||
                      (is({"Memcpy"}) && !is({"MemcpyDtoH", "MemcpyAtoH"})) ||
                      is({"Memset", "MemMap", "MemBatch", "StreamWait", "StreamWrite",
                          "StreamBatch", "StreamAddCallback", "LaunchHostFunc", "WaitExternal",
                          "GraphicsMap", "ModuleUnload", "LibraryUnload"});
    traits.isReported = traits.disturbs ||
                        is({"Launch", "Memcpy", "ModuleLoad", "LibraryLoad", "FuncSetAttribute",
                            "TexObjectCreate", "SurfObjectCreate", "CreateTextureObject",
                            "CreateSurfaceObject", "SetDevice_", "CtxCreate"}) ||
                        name.find("Synchronize") != name.npos;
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
    if (!context)
        return;
    // These functions all take the size as their second parameter. For the others, a guess serves.
    const bool hasSize = function == CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2 ||
                         function == CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync ||
                         function == CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync_ptsz ||
                         function == CUPTI_DRIVER_TRACE_CBID_cuMemCreate;
    const std::scoped_lock lock(context->launchMutex);
    std::size_t free = 0;
    std::size_t total = 0;
    if (context->arena.bytes() == 0 || context->isBehind() ||
        cuMemGetInfo(&free, &total) != CUDA_SUCCESS)
        return;
    if ((hasSize ? parametersOf<cuMemAlloc_v2_params>(data).bytesize : total / 2) + total / 32 >
        free)
        context->arena.clear();
}

/// Keeps track of the objects that a successful call has made or destroyed.
void recordObjects(CUpti_CallbackId function, const CUpti_CallbackData &data)
{
    auto &process = ofThisProcess<CudaProcess>();
    switch (function) {
    // The first two parameters of each group of functions are alike.
    case CUPTI_DRIVER_TRACE_CBID_cuModuleLoadData:
    case CUPTI_DRIVER_TRACE_CBID_cuModuleLoadDataEx:
    case CUPTI_DRIVER_TRACE_CBID_cuModuleLoadFatBinary:
    case CUPTI_DRIVER_TRACE_CBID_cuLibraryLoadData: {
        const auto &given = parametersOf<cuModuleLoadData_params>(data);
        return process.modules.loaded(*given.module, CodeImage::fromMemory(given.image));
    }
    case CUPTI_DRIVER_TRACE_CBID_cuModuleLoad:
    case CUPTI_DRIVER_TRACE_CBID_cuLibraryLoadFromFile: {
        const auto &given = parametersOf<cuModuleLoad_params>(data);
        return process.modules.loaded(*given.module, CodeImage::fromFile(given.fname));
    }
    case CUPTI_DRIVER_TRACE_CBID_cuLibraryGetModule:
    case CUPTI_DRIVER_TRACE_CBID_cuKernelGetFunction: {
        const auto &given = parametersOf<cuLibraryGetModule_params>(data);
        return process.modules.derived(*given.pMod, given.library);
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
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync_ptsz:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync_ptsz:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2: {
        const auto &given = parametersOf<cuMemAlloc_v2_params>(data);
        return process.noteMemory(*given.dptr, given.bytesize);
    }
    case CUPTI_DRIVER_TRACE_CBID_cuMemMap: {
        const auto &given = parametersOf<cuMemMap_params>(data);
        return process.noteMemory(given.ptr, given.size);
    }
    case CUPTI_DRIVER_TRACE_CBID_cuMemGetInfo_v2:
        // The copies yield to the program, so their room counts as free.
        if (const auto context = process.context(data.context, false)) {
            const std::scoped_lock lock(context->launchMutex);
            if (std::size_t *free = parametersOf<cuMemGetInfo_v2_params>(data).free)
                *free += context->arena.bytes();
        }
        return;
    default:
        return;
    }
}

/// The functions that recordObjects() needs beyond those whose failures are reported.
constexpr std::array objectCalls = {
    CUPTI_DRIVER_TRACE_CBID_cuLibraryGetModule, CUPTI_DRIVER_TRACE_CBID_cuKernelGetFunction,
    CUPTI_DRIVER_TRACE_CBID_cuTexObjectDestroy, CUPTI_DRIVER_TRACE_CBID_cuSurfObjectDestroy,
    CUPTI_DRIVER_TRACE_CBID_cuMemGetInfo_v2};

bool isCatchingCuda = false;

void onDriverCall(CUpti_CallbackId function, const CUpti_CallbackData &data)
{
    auto &process = ofThisProcess<CudaProcess>();
    const CallTraits &traits = driverCalls[function];
    if (traits.disturbs)
        ++process.epoch;
    if (data.callbackSite == CUPTI_API_ENTER) {
        if (isLaunch(function))
            enterLaunch(function, data);
        if (traits.allocates)
            yieldMemory(function, data);
        if (traits.frees)
            process.freeing.lock();
        return;
    }
    const bool succeeded = *static_cast<const CUresult *>(data.functionReturnValue) == CUDA_SUCCESS;
    if (traits.frees)
        process.freeing.unlock();
    if (isLaunch(function))
        leaveLaunch(succeeded);
    if (succeeded && (isCatchingCuda || traits.disturbs))
        recordObjects(function, data);
    if (traits.isReported && runtimeDepth == 0)
        reportFailure(data);
    if (Reporter *reporter = traits.runsUnchecked && isCatchingCuda ? cudaReporter() : nullptr)
        reporter->send(event::Missed{"The kernels of a CUDA graph were timed, but not checked."});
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
    const bool isOwnCall = std::exchange(isInCallback, true);
    try {
        const auto &call = *static_cast<const CUpti_CallbackData *>(data);
        // The library's own calls make the driver load the program's modules too.
        if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
            onResource(id, *static_cast<const CUpti_ResourceData *>(data));
        } else if (domain == CUPTI_CB_DOMAIN_DRIVER_API && !isOwnCall) {
            onDriverCall(id, call);
        } else if (!isOwnCall) {
            // The runtime may start the driver, and with it this library, in the middle of a call.
            runtimeDepth =
                std::max(runtimeDepth + (call.callbackSite == CUPTI_API_ENTER ? 1 : -1), 0);
            if (call.callbackSite == CUPTI_API_EXIT)
                reportFailure(call);
        }
    } catch (const std::exception &error) {
        if (Reporter *reporter = cudaReporter())
            reporter->send(
                event::Missed{std::string("A call was not seen: ") + error.what() + '.'});
    }
    isInCallback = isOwnCall;
}

void subscribe()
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
        if (driverCalls[id].isReported || std::ranges::count(objectCalls, id) > 0)
            enable(CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
    for (CUpti_CallbackId id = 1; id < CUPTI_RUNTIME_TRACE_CBID_SIZE; ++id) {
        if (traitsAt(CUPTI_CB_DOMAIN_RUNTIME_API, id, "cuda").isReported)
            enable(CUPTI_CB_DOMAIN_RUNTIME_API, id);
    }
    enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
    if (isCatchingCuda)
        enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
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
        subscribe();
        startTiming();
    } catch (const std::exception &error) {
        reporter->send(event::Missed{std::string("CUDA was not watched: ") + error.what() + '.'});
    }
    return 1;
}
