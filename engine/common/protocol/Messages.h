#pragma once

#include "common/model/Plan.h"
#include "common/model/Point.h"
#include "common/model/Signature.h"

// What the engine and a worker say to each other. A worker begins with Hello. It answers each
// request with any number of Progress messages and then exactly one other reply.

namespace kwb {

/// Raise this with any change to a message or to a type inside one.
inline constexpr int protocolVersion = 1;

struct ListDevices {
};

struct Measure {
    int device = 0;
    Plan plan;
    MeasureOptions options;
    bool keepBuffers = false; ///< until the next Measure, for ReadSlice
};

struct ReadSlice {
    std::string buffer;
    std::int64_t first = 0;
    std::int64_t count = 0; ///< fewer come back at the buffer's end, or if they are very large
};

struct Describe {
    int device = 0;
    Program program;
    std::string kernel;
};

using Request = std::variant<ListDevices, Measure, ReadSlice, Describe>;

struct Hello {
    int protocol = protocolVersion;
};

/// Sent at each change of stage, and as a heartbeat in between.
struct Progress {
    Stage stage = Stage::Start;
    std::string kernel;
    int pass = 0;        ///< 0 is the warm-up
    double fraction = 0; ///< of this pass's work-groups
    std::optional<Milliseconds> passTimeLeft;
};

struct DeviceList {
    std::vector<Device> devices;
};

struct Slice {
    DataType type;
    std::int64_t bufferCount = 0;
    std::int64_t first = 0;
    std::string bytes;

    std::int64_t count() const { return std::ssize(bytes) / type.size; }
};

/// A launch that was still running when a watchdog ended it.
struct Overrun {
    GroupSpan span;
    std::int64_t launchGroups = 0;
    bool chunked = false;
};

/// The request ended without its answer. The engine also makes one when it loses a worker.
struct Failure {
    Status status = Status::Crash;
    std::vector<Finding> findings;
    std::optional<Overrun> overrun;

    static Failure of(Status status, std::optional<Stage> stage, std::string message,
                      std::string advice)
    {
        return {status, {Finding::of(status, stage, std::move(message), std::move(advice))}};
    }
};

/// The answers stand last, in the order of the requests.
using Reply = std::variant<Hello, Progress, Failure, DeviceList, Point, Slice, Signature>;

inline bool answers(const Reply &reply, const Request &request)
{
    return std::variant_size_v<Reply> - reply.index() ==
           std::variant_size_v<Request> - request.index();
}

} // namespace kwb
