#pragma once

#include "common/model/PausableKernel.h"
#include "common/model/Plan.h"
#include "common/model/Point.h"
#include "common/model/Signature.h"
#include "common/protocol/ViewMessages.h"

#include <algorithm>

// The messages between the engine and a worker, the child process that calls the driver. A worker
// first sends Hello. It then answers each request with any number of Progress messages, followed by
// exactly one other reply.

namespace kwb {

/// Raise the version when members, enumerators or alternatives change their order or meaning. A new
/// member of a struct needs no new version, because the decoder refuses a struct of another length.
inline constexpr int protocolVersion = 6;

/// A set of worker processes. Measurements run in Main. Describing compiles kernels to read their
/// parameters or code, and Viewing serves the buffer viewer. The pools are separate so that a
/// request neither waits for another pool's work nor frees the buffers that another pool keeps.
enum class Pool { Main, Describing, Viewing };
template <>
inline constexpr std::array enumNames<Pool> = {"main", "describing", "viewing"};

/// Asks for the devices of the worker's API.
struct ListDevices {
};

/// Asks the worker to run, time and check a plan.
struct Measure {
    int device = 0;
    Plan plan;
    MeasureOptions options;
    bool keepBuffers = false; ///< keeps the buffers for ReadSlice, until the next Measure
    /// If set, the worker counts by source line and times nothing. The value is the timing of the
    /// unchanged kernels. The reply has only lines, totals and notes.
    std::optional<Timing> profileFor;
    bool forViewing = false; ///< keeps the buffers for ReadSlice and ViewBuffer
};

/// Asks for consecutive elements of a buffer that the last Measure kept.
struct ReadSlice {
    std::string buffer;
    std::int64_t first = 0;
    std::int64_t count = 0; ///< the reply has fewer at the buffer's end, or if they are very large
};

/// Asks for the Signature of a kernel. Only its driver knows the kernels in an OpenCL device
/// binary, so for one of those an empty name gives all names, separated by ';', as
/// Signature::kernel.
struct Describe {
    int device = 0;
    Program program;
    std::string kernel;
};

/// Asks for the BuildRecipe that a stand-alone program needs to run these launches.
struct DescribeBuild {
    int device = 0;
    Program program;
    std::vector<LaunchPlan> launches;
    bool pause = false; ///< also asks for LaunchRecipe::pausable
};

/// Asks the worker to look for bugs in a plan's kernels with one tool, the `instrument`.
struct Diagnose {
    int device = 0;
    Plan plan;
    MeasureOptions options;
    Instrument instrument = Instrument::Locator;
    Budget budget;
    int launch = 0; ///< the launch to examine, for instruments that take only one
    /// The work-groups to run first, or for Instrument::Locator the ones to search.
    std::vector<GroupSpan> focus;
    std::vector<Finding> symptoms; ///< the findings of a run without instruments
    bool hangs = false;            ///< the first group in `focus` timed out even when run alone
    Device realDevice;             ///< the device whose limits a simulator imitates
    /// For Instrument::Snapshot: the time step to run up to, if the plan has several.
    std::optional<std::int64_t> step;
    /// If set, the instrument follows the work-items of its own findings to get their trails, and
    /// also those of these findings, which another instrument has made in the same launch.
    std::optional<std::vector<Finding>> trailsWanted;
};

/// Asks the worker to fill a plan's buffers without running a kernel, and to keep them for
/// ReadSlice.
struct ListArguments {
    int device = 0;
    Plan plan;
    MeasureOptions options;
};

using Request = std::variant<ListDevices, Measure, ReadSlice, Describe, DescribeBuild, Diagnose,
                             ListArguments, ViewBuffer>;

/// Whether the request needs a fresh worker. Oclgrind and host traps configure the driver in a way
/// that lasts until the process exits.
inline bool needsOwnProcess(const Request &request)
{
    if (const auto *diagnose = std::get_if<Diagnose>(&request))
        return diagnose->instrument == Instrument::Oclgrind;
    const auto *measure = std::get_if<Measure>(&request);
    return measure && measure->options.traps.any();
}

/// A worker's first message.
struct Hello {
    int protocol = protocolVersion;
};

/// A worker sends Progress at each change of stage, and as a heartbeat in between.
struct Progress {
    Stage stage = Stage::Start;
    std::string kernel;
    int pass = 0;        ///< counts the runs of all launches; pass 0 is the warm-up
    double fraction = 0; ///< the share of this pass's work-groups that have finished
    std::optional<Milliseconds> passTimeLeft;
    std::optional<GroupSpan> running; ///< the groups now running, while a crash is being located
    std::optional<DataProgress> data; ///< set by the engine while it prepares or transfers blobs
    std::optional<std::int64_t> step; ///< the time step now running, or an earlier one
    bool stepIsExact = false;         ///< no later step starts before it has been announced
};

/// The answer to ListDevices.
struct DeviceList {
    std::vector<Device> devices;
    /// For each unusable device, a sentence that says why. No other device takes over its index.
    std::vector<std::string> unusableDevices;

    const Device *find(int index) const
    {
        const auto found = std::ranges::find(devices, index, &Device::index);
        return found != devices.end() ? &*found : nullptr;
    }
};

/// The answer to ReadSlice: the bytes of the elements from index `first` on.
struct Slice {
    DataType type;
    std::int64_t bufferCount = 0; ///< the number of elements in the whole buffer
    std::int64_t first = 0;
    std::string bytes;

    std::int64_t count() const { return std::ssize(bytes) / type.size; }
};

/// How a stand-alone program must run one launch.
struct LaunchRecipe {
    Signature signature;
    /// Source to put before the program, so that a chunk (a part of the launch that is submitted
    /// separately) sees the indices of the whole launch. The prelude is empty if the launch cannot
    /// be split into chunks. For a CUDA binary, this is its PTX after the chunk pass.
    std::string chunkPrelude;
    bool offsetInGroups = false; ///< OpenCL: the global offset counts groups, not work-items
    bool cooperative = false;    ///< CUDA: the kernel synchronises the whole grid
    std::string symbol;          ///< the kernel's name in a binary, which may be mangled
    PausableKernel pausable;
};

/// The answer to DescribeBuild.
struct BuildRecipe {
    Program program; ///< exactly as it is passed to the compiler
    std::vector<LaunchRecipe> launches;
    std::string ptx; ///< the unmodified program's PTX, if the driver provides PTX
};

/// A copy of one buffer.
struct BufferContents {
    std::string name;
    Blob data;
};

/// The answer to Diagnose.
struct Diagnosis {
    std::vector<Finding> findings;
    std::vector<Coverage> coverage;
    std::vector<GroupSpan> suspects;      ///< the work-groups that later tools should examine first
    std::vector<BufferContents> snapshot; ///< the buffers just before the launch
    std::optional<std::int64_t> step;     ///< the time step that the snapshot precedes
    std::vector<Finding> withTrails;      ///< the findings of Diagnose::trailsWanted
    /// The kernel has accesses that the checks in its PTX cannot follow, but compute-sanitizer can.
    bool hasUncheckedAccesses = false;
};

/// An argument that a kernel takes by value, in its parameter's type.
struct ValueArgument {
    std::string name;
    int launch = 0;
    DataType type;
    std::string bytes;
};

/// The answer to ListArguments.
struct ArgumentList {
    std::vector<ValueArgument> values;
    std::vector<std::int64_t> counts; ///< of the plan's buffers, including those of generators
};

/// Describes a launch that was still running when a watchdog ended it.
struct Overrun {
    GroupSpan span;                ///< the work-groups that were running
    std::int64_t launchGroups = 0; ///< the number of work-groups in the whole launch
    bool chunked = false;          ///< the launch was being run in chunks
    bool chunkable = true;         ///< the kernel allows its launch to be split into chunks
    bool pausable = false;         ///< pausing was off, and would work for this kernel
};

inline constexpr const char *dataFailureKind = "data-unusable";

/// The reply to a request that failed. The engine also makes a Failure itself when a worker dies,
/// and, with the status Cancelled, when it has no connection to the worker's machine.
struct Failure {
    Status status = Status::Crash;
    std::vector<Finding> findings;
    std::optional<Overrun> overrun;
    std::optional<GroupSpan> running; ///< the groups named by the last Progress message
    /// The request did not cause the failure, so another worker may succeed.
    bool workerLost = false;
    std::optional<Device> device; ///< set by the engine, like Point::device
    /// Set if the failure happened at this time step or later, but it is not known at which.
    std::optional<std::int64_t> earliestStep;

    static Failure of(Status status, std::optional<Stage> stage, std::string message,
                      std::string advice, std::vector<Remedy> remedies = {})
    {
        return {status,
                {Finding::forStatus(status, stage, std::move(message), std::move(advice),
                                    std::move(remedies))}};
    }

    /// The failure of a job whose blobs cannot be read or written, which is no fault of its kernel.
    static Failure ofData(const std::string &reason)
    {
        return {Status::Cancelled,
                {{dataFailureKind, Severity::Error, "The run's data is unusable: " + reason + '.',
                  "The kernel is not at fault. Remove the cause, and run again."}}};
    }
};

/// The alternatives from DeviceList on answer the alternatives of Request, in the same order.
/// isAnswerTo() relies on that order.
using Reply = std::variant<Hello, Progress, Failure, DeviceList, Point, Slice, Signature,
                           BuildRecipe, Diagnosis, ArgumentList, BufferView>;

/// Whether `reply` has the type that answers `request`.
inline bool isAnswerTo(const Reply &reply, const Request &request)
{
    return std::variant_size_v<Reply> - reply.index() ==
           std::variant_size_v<Request> - request.index();
}

/// Whether `reply` completes `request`: it is the answer, or a Failure with at least one finding.
inline bool isFinalReply(const Reply &reply, const Request &request)
{
    const auto *failure = std::get_if<Failure>(&reply);
    return failure ? !failure->findings.empty() : isAnswerTo(reply, request);
}

} // namespace kwb
