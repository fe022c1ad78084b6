#pragma once

#include "common/protocol/Messages.h"

#include <filesystem>
#include <set>

namespace kwb {

/// Spaces out the launches that may make a driver reset its GPU. Windows crashes after more resets
/// than its limit, usually five in a minute. This class allows one fewer, which it leaves for other
/// programs.
class ResetPacer
{
public:
    using Time = std::chrono::sys_time<std::chrono::milliseconds>;
    static Time now();

    /// Pacers with the same `folder` count each other's resets, even in other processes or after
    /// those have ended. Each reset is an empty file there, named for its time.
    explicit ResetPacer(const Tdr &limits = {}, std::filesystem::path folder = {});

    /// Counts a reset if the reply is a timeout or a crash, during or after a launch.
    void record(const Reply &reply, Time time);
    void recordReset(Time time);
    /// How long to wait before the next launch.
    Milliseconds pause(Time time);

private:
    void readFolder(Time time);

    std::size_t m_maxResets;
    std::chrono::milliseconds m_window;
    std::filesystem::path m_folder;
    std::set<Time> m_resets;
};

} // namespace kwb
