// What turns a hang or a crash into a message, and what both kinds of device share.
#pragma once

#include <array>
#include <cfenv>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

using Extent = std::array<size_t, 3>;
using Bytes = std::string;

inline const char *stage = "start";
inline double watchdogMs = INFINITY;
inline int hostTraps = 0;
inline bool maskTrapsInDriver = false;

/// Ends the process at once: a hung kernel would keep an orderly exit waiting.
[[noreturn]] inline void finish(const std::string &status, const std::string &why)
{
    std::printf("%s%s%s\n", status.c_str(), why.empty() ? "" : ": ", why.c_str());
    std::fflush(stdout);
    std::_Exit(status == "ok" ? 0 : 1);
}

/// After the driver has started, since it may set handlers of its own.
inline void reportCrashes()
{
    for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGABRT}) {
        std::signal(fault, [](int number) {
            finish("crash", "signal " + std::to_string(number) + " in the " + stage + " stage");
        });
    }
}

/// Stands around each call into the driver. The program's traps are on for its length, unless they
/// are masked again, as they should be.
class DriverCall
{
public:
    explicit DriverCall(const char *name)
    {
        stage = name;
        std::fegetenv(&m_before);
#ifdef __GLIBC__
        std::feclearexcept(FE_ALL_EXCEPT);
        feenableexcept(hostTraps);
#endif
        std::fenv_t ofProgram;
        if (maskTrapsInDriver)
            std::feholdexcept(&ofProgram);
    }
    ~DriverCall() { std::fesetenv(&m_before); }

private:
    std::fenv_t m_before;
};

/// Plays the display driver's part: ends the program unless it is destroyed in time.
class Watchdog
{
public:
    Watchdog(double ms, const char *status, const std::string &what)
        : m_thread([=] {
              std::unique_lock<std::mutex> lock(m_mutex);
              const std::chrono::duration<double, std::milli> limit(ms);
              if (std::isfinite(ms) && !m_wake.wait_for(lock, limit, [this] { return m_done; }))
                  finish(status, what + " took over " + std::to_string(std::lround(ms)) + " ms");
          })
    {}

    ~Watchdog()
    {
        m_mutex.lock();
        m_done = true;
        m_mutex.unlock();
        m_wake.notify_one();
        m_thread.join();
    }

private:
    std::mutex m_mutex;
    std::condition_variable m_wake;
    bool m_done = false;
    std::thread m_thread;
};

constexpr double compilerAllowanceMs = 60000;

inline Bytes readFile(const std::string &name)
{
    std::ifstream file(FOLDER "/" + name, std::ios::binary);
    if (!file)
        finish("error", "cannot read " FOLDER "/" + name);
    std::ostringstream bytes;
    bytes << file.rdbuf();
    return bytes.str();
}

struct Source {
    std::string name;
    std::string text;
    std::vector<std::pair<std::string, std::string>> defines = {};
    std::vector<std::string> options = {};

    std::string after(std::string prelude) const
    {
        for (const auto &[macro, value] : defines)
            prelude += "#define " + macro + " " + value + "\n";
        return prelude + "#line 1 \"" + name + "\"\n" + text + "\n";
    }
};

/// One scalar of an element.
struct Lane {
    size_t offset;
    size_t size;
    bool isFloating;
    long double largest;
    void (*store)(char *, long double);
    long double (*load)(const char *);
};

struct Layout {
    size_t size;
    std::vector<Lane> lanes;
};

template <class Kernel>
void report(const Kernel &kernel, size_t launches, double ms)
{
    std::printf("%s: %.4f ms in %zu launch%s\n", kernel.name.c_str(), ms, launches,
                launches == 1 ? "" : "es");
}
