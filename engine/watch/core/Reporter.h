#pragma once

#include "common/platform/Guest.h"
#include "watch/channel/EventRing.h"
#include "watch/channel/WatchControl.h"

#include <map>
#include <memory>
#include <mutex>
#include <set>

namespace kwb {

/// What a process knows about the kernels of one name.
struct WatchedKernel {
    int id = 0;
    std::string symbol;
    std::string name;
    bool isChosen = false;
    std::atomic<std::int64_t> *launches = nullptr; ///< counted over all processes
};

/// A watched process's connection to the engine. All functions may be called from any thread.
class Reporter
{
public:
    /// The process's reporter, or null if no engine is listening.
    static Reporter *instance(Api api);

    WatchControl &control() { return *m_control; }
    /// The folder for the files of this process's launches.
    const std::filesystem::path &folder() const { return m_folder; }
    /// A name for a file in folder() that has not been used before.
    std::string newFileName() { return std::to_string(++m_lastFile); }
    /// Writes a new file in folder(), and returns its name. Throws std::system_error.
    std::string writeFile(std::string_view bytes);

    /// Waits if the engine has fallen behind.
    void send(const WatchEvent &event);
    /// Tells the engine, once for each call, if the calling thread has unmasked traps.
    void checkTraps(const char *call);
    const WatchedKernel &kernelNamed(const std::string &symbol);
    /// Whether the engine still runs. If it does not, all watching stops, and the program goes on.
    bool isEngineAlive();
    /// Like isEngineAlive(), but asks the system only now and then.
    bool isEngineProbablyAlive();

private:
    Reporter(const std::filesystem::path &sharedFolder, Api api);
    std::atomic<std::int64_t> &counterFor(const std::string &name);

    std::filesystem::path m_controlPath;
    SharedFile m_controlFile;
    WatchControl *m_control;
    std::filesystem::path m_folder;
    std::optional<EventRing> m_ring;
    std::atomic<bool> m_isEngineGone = false;
    std::atomic<Clock::time_point> m_nextEngineCheck{};
    std::atomic<std::int64_t> m_lastFile = 0;

    std::mutex m_ringMutex;
    std::string m_message;

    std::mutex m_namesMutex;
    std::map<std::string, WatchedKernel> m_kernels;
    std::set<std::string> m_callsWithTraps;
};

/// The one T of this process. It is never destroyed, because drivers call back while the process
/// exits. A forked child gets a new one, since it inherits neither the driver's threads nor the
/// connection to the engine.
template <class T>
T &ofThisProcess()
{
    static T *instance = [] {
        onForkInChild([] { instance = new T; });
        return new T;
    }();
    return *instance;
}

/// The steady clock's time, in the unit of events.
inline std::int64_t nanosecondsNow()
{
    return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count();
}

} // namespace kwb
