#pragma once

#include "watch/channel/LaunchRecord.h"

#include <variant>

// What the library in a watched process tells the engine. Times are nanoseconds of the steady
// clock, since floating-point arithmetic could trap in the program.

namespace kwb {

enum class CatchReason { NonFinite, Crash, Timeout, Chosen };
template <>
inline constexpr std::array enumNames<CatchReason> = {"non-finite", "crash", "timeout", "chosen"};

namespace event {

/// The first event of a process.
struct Started {
    Api api = Api::OpenCl;
    std::int64_t processId = 0;
    std::string program;
};

/// Announces a kernel. Later events refer to it by its position among the announced ones.
struct KernelSeen {
    std::string name;
};

struct Launched {
    int kernel = 0;
};

/// A launch has ended on the device.
struct Timed {
    int kernel = 0;
    int queue = 0; ///< the number of the queue or stream
    std::int64_t start = 0;
    std::int64_t duration = 0;
    bool wasCounted = true; ///< false if no Launched event preceded, as in a CUDA graph
};

/// A call of the API has returned an error.
struct CallFailed {
    std::string call;
    int code = 0;
    std::string codeName; ///< empty if the engine has to look the code up
    std::string meaning;
    std::string kernel;
};

/// The process is entering the compiler, or has left it. `log` is set if the build failed.
struct Building {
    bool hasEnded = false;
    std::optional<std::string> log;
};

/// The program calls the driver with floating-point traps unmasked.
struct TrapsUnmasked {
    std::string call;
    std::vector<Trap> traps;
};

/// Something could not be seen, checked or saved. `what` is a whole sentence.
struct Missed {
    std::string what;
    std::string kernel;
};

/// A launch is about to start, and may take the process down with it.
struct Begun {
    LaunchRecord launch;
    bool isChosen = false;
};

/// The launch that a Begun event announced is over.
struct Ended {
    std::string kernel;
    std::int64_t number = 0;
};

/// A launch has gone wrong, or was the chosen one.
struct Caught {
    LaunchRecord launch;
    CatchReason reason = CatchReason::Chosen;
    std::optional<Suspicion> suspicion;
    std::string error;        ///< the driver's word for a crash
    bool sharesFiles = false; ///< another Caught event may name the same files
};

/// An OpenCL source has had its first launch, in a language version that has program-scope
/// variables. The engine finds out whether it declares any.
struct MayHaveVariables {
    std::string kernel;
    ProgramRecord program;
};

} // namespace event

using WatchEvent =
    std::variant<event::Started, event::KernelSeen, event::Launched, event::Timed,
                 event::CallFailed, event::Building, event::TrapsUnmasked, event::Missed,
                 event::Begun, event::Ended, event::Caught, event::MayHaveVariables>;

void encodeEvent(const WatchEvent &event, std::string &bytes);
/// Throws std::runtime_error if the bytes are damaged.
WatchEvent decodeEvent(std::string_view bytes);

} // namespace kwb
