#pragma once

#include <chrono>
#include <filesystem>

namespace kwb {

/// Where the engine finds its workers, and how long it waits for them.
struct EngineConfig {
    std::filesystem::path workerFolder;
    /// A worker sends a heartbeat about every 100 ms. A worker that is silent this long is killed.
    std::chrono::milliseconds silenceLimit{15'000};
    /// An idle worker is kept this long, because its driver is loaded and its builds are cached.
    std::chrono::milliseconds idleLimit{60'000};
    /// kwb-relay, which runs jobs on a remote machine, sends a keep-alive every 250 ms. A
    /// connection on which no byte arrives for this long is closed.
    std::chrono::milliseconds linkSilenceLimit{30'000};
    /// Where the user's processes tell each other of GPU resets on Windows.
    std::filesystem::path resetFolder;
};

} // namespace kwb
