#pragma once

#include "control/scenario/Setup.h"
#include "control/studies/Study.h"

#include <filesystem>

namespace kwb {

/// Writes a small CMake project that repeats one point, which is the measurement at one size n. The
/// project needs only the device's driver.
class Reproducer
{
public:
    /// Throws InputError if the point failed before anything was given to the driver.
    Reproducer(Setup setup, Device device, Point point);

    /// Asks how the kernels are built. Send this task to a worker process, and pass the worker's
    /// reply to write().
    Task question() const;
    /// Writes the project into `folder`. Throws InputError if that is not possible.
    void write(const std::filesystem::path &folder, const Reply &answer,
               const DataWatcher &watcher = {}) const;

    /// Throws InputError unless the folder is new or empty, so that no work of the user's is lost.
    static void checkFolder(const std::filesystem::path &folder);

private:
    std::string readme(const std::string &kernelFile, bool chunked) const;

    Setup m_setup;
    Device m_device;
    Point m_point;
    Plan m_plan;
};

} // namespace kwb
