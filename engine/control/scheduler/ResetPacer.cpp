#include "control/scheduler/ResetPacer.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>

namespace kwb {

ResetPacer::Time ResetPacer::now()
{
    return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::system_clock::now());
}

ResetPacer::ResetPacer(const Tdr &limits, std::filesystem::path folder)
    : m_maxResets(std::max(limits.limitCount - 1, 1)),
      m_window(std::chrono::ceil<std::chrono::seconds>(limits.limitTime) + std::chrono::seconds(1)),
      m_folder(std::move(folder))
{}

void ResetPacer::record(const Reply &reply, Time time)
{
    const auto *failure = std::get_if<Failure>(&reply);
    if (failure && (failure->status == Status::Timeout || failure->status == Status::Crash) &&
        failure->findings[0].stage >= Stage::Launch)
        recordReset(time);
}

void ResetPacer::recordReset(Time time)
{
    while (!m_resets.insert(time).second)
        time += std::chrono::milliseconds(1);
    if (m_folder.empty())
        return;
    std::error_code ignored;
    std::filesystem::create_directories(m_folder, ignored);
    const std::ofstream file(m_folder / std::to_string(time.time_since_epoch().count()));
}

Milliseconds ResetPacer::pause(Time time)
{
    readFolder(time);
    // A reset that lies far ahead was recorded before the clock was set back.
    std::erase_if(m_resets, [&](Time reset) { return abs(time - reset) >= m_window; });
    if (m_resets.size() < m_maxResets)
        return {};
    return *std::prev(m_resets.end(), static_cast<std::ptrdiff_t>(m_maxResets)) + m_window - time;
}

void ResetPacer::readFolder(Time time)
{
    std::error_code ignored;
    for (const auto &entry : std::filesystem::directory_iterator(m_folder, ignored)) {
        const Time reset{
            std::chrono::milliseconds(std::atoll(entry.path().filename().string().c_str()))};
        if (abs(time - reset) < m_window)
            m_resets.insert(reset);
        else
            std::filesystem::remove(entry.path(), ignored);
    }
}

} // namespace kwb
