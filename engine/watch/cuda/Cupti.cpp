#include "watch/cuda/Cupti.h"

#include "common/platform/System.h"
#include "watch/cuda/CudaCalls.h"

#include <unordered_map>

namespace kwb {
namespace {

/// Later versions of the record only add members.
using KernelActivity = CUpti_ActivityKernel9;

/// CUPTI's clock minus the steady clock.
std::int64_t clockOffset = 0;

/// Python's CUDA packages load their own CUPTI first. A toolkit may be outside the loader's path.
std::filesystem::path findCupti()
{
    const std::string name = libraryFileName("cupti") + "." KWB_CUDA_MAJOR;
    for (const std::string folder :
         {"", "/usr/local/cuda-" KWB_CUDA_MAJOR "/lib64/", "/usr/local/cuda/lib64/",
          "/usr/local/cuda/extras/CUPTI/lib64/"}) {
        try {
            loadFunction(folder + name, "cuptiSubscribe");
            return folder + name;
        } catch (const std::runtime_error &) {
            // The next folder may have it.
        }
    }
    throw std::runtime_error(name +
                             " was not found. It is part of the CUDA Toolkit; add its folder "
                             "to LD_LIBRARY_PATH");
}

void provideBuffer(std::uint8_t **buffer, std::size_t *bytes, std::size_t *maxRecords)
{
    *bytes = std::size_t{1} << 20;
    *buffer = static_cast<std::uint8_t *>(std::malloc(*bytes));
    *maxRecords = 0;
}

void takeBuffer(CUcontext, std::uint32_t, std::uint8_t *buffer, std::size_t, std::size_t used)
{
    Reporter *reporter = cudaReporter();
    std::unordered_map<const char *, int> idsByName; // The records of a kernel share its name.
    for (CUpti_Activity *next = nullptr;
         reporter && cupti().nextRecord(buffer, used, &next) == CUPTI_SUCCESS;) {
        const auto &kernel = *reinterpret_cast<const KernelActivity *>(next);
        if (next->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL || !kernel.name ||
            kernel.end == 0 || std::string_view(kernel.name).starts_with("kwb_watch_"))
            continue;
        const auto [id, isNew] = idsByName.try_emplace(kernel.name);
        if (isNew)
            id->second = reporter->kernelNamed(kernel.name).id;
        const auto start = static_cast<std::int64_t>(kernel.start);
        reporter->send(
            event::Timed{id->second, static_cast<int>(kernel.streamId), start - clockOffset,
                         static_cast<std::int64_t>(kernel.end) - start, kernel.graphId == 0});
    }
    std::free(buffer);
}

} // namespace

Cupti::Cupti()
{
    const std::filesystem::path library = findCupti();
    const auto load = [&]<class Function>(Function &function, const char *name) {
        function = reinterpret_cast<Function>(loadFunction(library, name));
    };
    load(subscribe, "cuptiSubscribe");
    load(enableCallback, "cuptiEnableCallback");
    load(callbackName, "cuptiGetCallbackName");
    load(resultText, "cuptiGetResultString");
    load(timestamp, "cuptiGetTimestamp");
    load(enableActivity, "cuptiActivityEnable");
    load(registerBuffers, "cuptiActivityRegisterCallbacks");
    load(nextRecord, "cuptiActivityGetNextRecord");
    load(flush, "cuptiActivityFlushAll");
    load(setFlushPeriod, "cuptiActivityFlushPeriod");
}

void Cupti::require(CUptiResult result) const
{
    const char *text = "an unknown error";
    resultText(result, &text);
    if (result != CUPTI_SUCCESS)
        throw std::runtime_error(std::string("CUPTI gave ") + text);
}

const Cupti &cupti()
{
    static const Cupti functions;
    return functions;
}

void startTiming()
{
    const Cupti &api = cupti();
    std::uint64_t now = 0;
    api.require(api.timestamp(&now));
    clockOffset = static_cast<std::int64_t>(now) - nanosecondsNow();
    api.require(api.registerBuffers(provideBuffer, takeBuffer));
    api.require(api.enableActivity(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    api.require(api.setFlushPeriod(250));
    static const std::int64_t timedProcess = ownProcessId();
    std::atexit([] {
        if (ownProcessId() == timedProcess) // A forked child has none of CUPTI's threads.
            flushTimes();
    });
}

void flushTimes()
{
    cupti().flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

} // namespace kwb
