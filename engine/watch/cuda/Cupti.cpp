#include "watch/cuda/Cupti.h"

#include "common/platform/System.h"
#include "watch/cuda/CudaCalls.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace kwb {
namespace {

/// Later versions of the record only add members.
using KernelActivity = CUpti_ActivityKernel9;

/// This way adds code to each block of a kernel.
constexpr CUpti_ActivityKind concurrentTiming = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
/// This way waits for the device around each kernel. That changes nothing for a program with one
/// stream, and costs less for a large grid.
constexpr CUpti_ActivityKind serialTiming = CUPTI_ACTIVITY_KIND_KERNEL;

/// Which way of timing is in use.
struct TimingChoice {
    std::mutex mutex;
    bool mustBeConcurrent = false;
    std::optional<unsigned long long> onlyStream;
    bool isSerial = false;
    std::int64_t serialAdvantage = 0; ///< over the recent launches, in blocks

    void setSerial(bool serial)
    {
        if (std::exchange(isSerial, serial) == serial)
            return;
        cupti().disableActivity(serial ? concurrentTiming : serialTiming);
        cupti().enableActivity(serial ? serialTiming : concurrentTiming);
    }
};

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
    *bytes = std::size_t{64} << 10;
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
        if ((next->kind != concurrentTiming && next->kind != serialTiming) || !kernel.name ||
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
    load(callbackState, "cuptiGetCallbackState");
    load(callbackName, "cuptiGetCallbackName");
    load(resultText, "cuptiGetResultString");
    load(timestamp, "cuptiGetTimestamp");
    load(enableActivity, "cuptiActivityEnable");
    load(disableActivity, "cuptiActivityDisable");
    load(registerBuffers, "cuptiActivityRegisterCallbacks");
    load(nextRecord, "cuptiActivityGetNextRecord");
    load(flush, "cuptiActivityFlushAll");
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

void startTiming(CUpti_SubscriberHandle subscriber)
{
    const Cupti &api = cupti();
    std::uint64_t now = 0;
    api.require(api.timestamp(&now));
    clockOffset = static_cast<std::int64_t>(now) - nanosecondsNow();
    api.require(api.registerBuffers(provideBuffer, takeBuffer));
    api.require(api.enableActivity(concurrentTiming));
    static const std::int64_t timedProcess = ownProcessId();
    static auto *const subscription = subscriber;
    std::atexit([] {
        if (ownProcessId() != timedProcess) // A forked child has none of CUPTI's threads.
            return;
        std::uint32_t isEnabled = 0;
        cupti().callbackState(&isEnabled, subscription, CUPTI_CB_DOMAIN_DRIVER_API,
                              CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel);
        if (isEnabled == 0)
            reportMissed("CUPTI was shut down, by the program or after an error of its own. No "
                         "launch was seen from then on.");
        else
            cupti().flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    });
}

void chooseTiming(unsigned long long stream, std::int64_t blocks)
{
    // On an H100, serial timing costs 3 µs a launch, and concurrent timing 60 ps a block. A change
    // costs the host 4 µs, so it waits until ten times as much is at stake.
    constexpr std::int64_t blocksForEqualCost = 50'000;
    constexpr std::int64_t threshold = 650'000;
    auto &choice = ofThisProcess<TimingChoice>();
    const std::scoped_lock lock(choice.mutex);
    if (choice.onlyStream.value_or(stream) != stream)
        choice.mustBeConcurrent = true;
    choice.onlyStream = stream;
    choice.serialAdvantage = std::clamp<std::int64_t>(
        choice.serialAdvantage + std::min(blocks, 2 * threshold) - blocksForEqualCost, 0,
        threshold);
    choice.setSerial(!choice.mustBeConcurrent &&
                     choice.serialAdvantage >= (choice.isSerial ? 1 : threshold));
}

void keepKernelsConcurrent()
{
    auto &choice = ofThisProcess<TimingChoice>();
    const std::scoped_lock lock(choice.mutex);
    choice.mustBeConcurrent = true;
    choice.setSerial(false);
}

void flushTimes(bool isUrgent)
{
    static std::atomic<Clock::time_point> next;
    const Clock::time_point start = Clock::now();
    if (!isUrgent && start < next.load())
        return;
    cupti().flush(0);
    next = start + std::min<Clock::duration>(200 * (Clock::now() - start), std::chrono::seconds(1));
}

} // namespace kwb
