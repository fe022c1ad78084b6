#pragma once

#include "control/scenario/Setup.h"
#include "control/studies/Study.h"

#include <filesystem>

namespace kwb {

/// Turns one point into a small CMake project that runs it with nothing but the driver.
class Reproducer
{
public:
    /// Throws InputError if the point failed before any driver could have seen it.
    Reproducer(Setup setup, Device device, Point point);

    /// Its answer is for write().
    Task question() const;
    /// Throws InputError.
    void write(const std::filesystem::path &folder, const Reply &answer) const;

    /// Throws InputError unless the folder is new or empty: the user may have worked in it.
    static void checkFolder(const std::filesystem::path &folder);

private:
    std::string note(const std::string &kernelFile, bool chunked) const;

    Setup m_setup;
    Device m_device;
    Point m_point;
    Plan m_plan;
};

} // namespace kwb
