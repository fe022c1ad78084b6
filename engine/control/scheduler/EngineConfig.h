#pragma once

#include <chrono>
#include <filesystem>

namespace kwb {

struct EngineConfig {
    std::filesystem::path workerFolder;
    /// A worker sends a heartbeat about every 100 ms. One that is silent this long is given up.
    std::chrono::milliseconds silenceLimit{15'000};
    /// An idle worker is kept this long, since it has its driver started and its builds cached.
    std::chrono::milliseconds idleLimit{60'000};
    /// A relay sends one every 250 ms. Only a link on which not one byte arrives is given up.
    std::chrono::milliseconds linkSilenceLimit{30'000};
};

} // namespace kwb
