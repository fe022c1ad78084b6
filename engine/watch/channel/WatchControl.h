#pragma once

#include "watch/channel/WatchEvents.h"

#include <algorithm>
#include <atomic>

// The engine and the watched processes share a private folder, which the environment variable below
// names. The engine creates the file "control" in it. Each process that calls an API takes a
// number, and creates a folder of that name with its ring of events and the data of its launches.

namespace kwb {

inline constexpr const char *watchFolderVariable = "KWB_WATCH_FOLDER";
inline constexpr const char *cudaInjectionVariable = "CUDA_INJECTION64_PATH";
inline constexpr const char *controlFileName = "control";
inline constexpr const char *eventsFileName = "events";

/// The contents of the control file: the engine's orders, and what all processes count together.
struct WatchControl {
    /// Counts the launches of the kernels whose names have one hash.
    struct Counter {
        std::atomic<std::uint64_t> nameHash;
        std::atomic<std::int64_t> launches;
    };

    /// What is still to be caught, indexed by CatchReason. The engine clears an entry after a
    /// catch.
    std::array<std::atomic<bool>, enumNames<CatchReason>.size()> wanted;
    /// Set while the engine examines a suspected NaN. The next suspect waits for the verdict, since
    /// it is probably the same NaN, passed on.
    std::atomic<bool> isJudging;
    std::int64_t watchdogNanoseconds; ///< 0 for no limit
    std::int64_t maxCaptureBytes;
    std::int64_t chosenLaunch;
    std::array<char, 8192> chosenKernel;
    std::array<char, 4096> rescueProgram; ///< the path of kwb-rescue-cuda

    std::atomic<int> processes;     ///< how many numbers have been taken
    std::atomic<int> lostProcesses; ///< how many processes could not create their ring
    std::array<Counter, 16384> counters;

    bool wants(CatchReason reason) const
    {
        return wanted[static_cast<int>(reason)].load(std::memory_order_relaxed);
    }
    bool wantsAny() const { return std::count(wanted.begin(), wanted.end(), true) > 0; }
    void setWanted(CatchReason reason, bool on) { wanted[static_cast<int>(reason)] = on; }
};

} // namespace kwb
