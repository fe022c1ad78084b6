// Turns a hang or a crash into a message, and defines the types that the other headers share.
#pragma once

#ifdef _WIN32
#include "system_windows.h"
#else
#include "system_linux.h"
#endif

#include <array>
#include <cfenv>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <future>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

using Extent = std::array<size_t, 3>;
using Bytes = std::string;

inline const char *stage = "start"; ///< what the program is doing, for messages
inline int64_t step = 0;            ///< the time step, in a program that repeats its launches
inline int64_t stepCount = 0;
inline double watchdogMs = INFINITY;
inline int hostTraps = 0; ///< FE_INVALID and the like
inline bool maskTrapsInDriver = false;

/// Prints the status and ends the process at once. An orderly exit would wait for a hung kernel.
[[noreturn]] inline void finish(const std::string &status, const std::string &why)
{
    const std::string when = step < stepCount ? ", at step " + std::to_string(step) : "";
    std::printf("%s%s%s%s\n", status.c_str(), why.empty() ? "" : ": ", why.c_str(), when.c_str());
    std::fflush(stdout);
    std::_Exit(status == "ok" ? 0 : 1);
}

/// Call this after the driver has started, since the driver may install signal handlers of its own.
inline void reportCrashes()
{
    onCrash([](const std::string &what) { finish("crash", what + " in the " + stage + " stage"); });
}

/// Create one of these around each call into the driver. While it exists, the program's
/// floating-point traps are enabled. With maskTrapsInDriver, they are masked again for the call,
/// which is what a program that enables traps should do.
class DriverCall
{
public:
    explicit DriverCall(const char *name) : m_before(unmasked)
    {
        stage = name;
        unmaskTraps(unmasked = maskTrapsInDriver ? 0 : hostTraps);
    }
    ~DriverCall() { unmaskTraps(unmasked = m_before); }

private:
    static inline int unmasked = 0;
    int m_before;
};

/// Imitates a display driver's watchdog: ends the program unless the object is destroyed within
/// `ms`.
class Watchdog
{
public:
    Watchdog(double ms, const char *status, const std::string &what)
        : m_thread([=, destroyed = m_destroyed.get_future()] {
              const std::chrono::duration<double, std::milli> limit(ms);
              if (std::isfinite(ms) && destroyed.wait_for(limit) == std::future_status::timeout)
                  finish(status, what + " took over " + std::to_string(std::lround(ms)) + " ms");
          })
    {}

    ~Watchdog()
    {
        m_destroyed.set_value();
        m_thread.join();
    }

private:
    std::promise<void> m_destroyed;
    std::thread m_thread;
};

constexpr double buildTimeoutMs = 60000;

/// Reads a file from the project's folder, which CMakeLists.txt passes as FOLDER.
inline Bytes readFile(const std::string &name)
{
    std::ifstream file(std::filesystem::u8path(FOLDER "/" + name),
                       std::ios::binary | std::ios::ate);
    Bytes bytes(file ? static_cast<std::size_t>(file.tellg()) : 0, '\0');
    if (!file.seekg(0).read(bytes.data(), static_cast<std::streamsize>(bytes.size())))
        finish("error", "cannot read " FOLDER "/" + name);
    return bytes;
}

/// A kernel's source, with the defines and options to build it with.
struct Source {
    std::string name;
    std::string text;
    std::vector<std::pair<std::string, std::string>> defines = {};
    std::vector<std::string> options = {};
    std::vector<std::string> variables = {}; ///< CUDA: those whose symbols must be looked up

    std::string withPrelude(std::string prelude) const
    {
        for (const auto &[macro, value] : defines)
            prelude += "#define " + macro + " " + value + "\n";
        return prelude + "#line 1 \"" + name + "\"\n" + text + "\n";
    }
};

/// One scalar within an element: the element itself, a vector's component or a struct's field.
struct Lane {
    size_t offset;
    size_t size;
    bool isFloating;
    int digits; ///< the significant bits of a floating-point type
    long double largest;
    void (*store)(char *, long double);
    long double (*load)(const char *);
};

/// The type of a buffer's elements, or of an argument.
struct Layout {
    size_t size;
    std::vector<Lane> lanes;
};

/// Prints a kernel's time. Of several time steps, only the first is reported.
template <class Kernel>
void report(const Kernel &kernel, size_t launches, double ms)
{
    if (step > 0)
        return;
    std::printf("%s: %.4f ms in %zu launch%s\n", kernel.name.c_str(), ms, launches,
                launches == 1 ? "" : "es");
}
