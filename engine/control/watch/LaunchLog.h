#pragma once

#include "common/model/Units.h"

#include <filesystem>
#include <fstream>
#include <functional>

namespace kwb {

/// One launch that has ended. Times are in nanoseconds, and `start` counts from the program's
/// start.
struct LoggedLaunch {
    std::int64_t start = 0;
    std::int64_t duration = 0;
    std::int64_t processId = 0;
    int kernel = 0; ///< an index into WatchReport::kernels
    int queue = 0;
};

/// The time of every launch, kept in a file so that any number of them takes no memory.
class LaunchLog
{
public:
    static constexpr std::int64_t maxLaunches = 20'000'000;

    explicit LaunchLog(std::filesystem::path file);

    void add(const LoggedLaunch &launch);
    std::int64_t size() const { return m_size; }
    /// Whether launches were dropped, because there were too many or the disk was full.
    bool isIncomplete() const { return m_size == maxLaunches || !m_out; }
    /// Visits the launches from the index `first` on, in the order in which they were reported.
    void forEach(const std::function<void(const LoggedLaunch &)> &visit, std::int64_t first = 0);

private:
    std::filesystem::path m_file;
    std::ofstream m_out;
    std::int64_t m_size = 0;
};

} // namespace kwb
