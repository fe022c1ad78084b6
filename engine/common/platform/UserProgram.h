#pragma once

#include "common/platform/ChildProcess.h"

#include <filesystem>

namespace kwb {

/// A program of the user's. Unlike a ChildProcess, it keeps this process's terminal, streams and
/// signal dispositions, and it goes on if this process dies.
class UserProgram
{
public:
    /// Starts the command in `folder`, or in the current one if that is empty. If `outputFile` is
    /// given, it takes stdout and stderr, and stdin is empty. Throws std::system_error.
    UserProgram(const std::vector<std::string> &command, const QProcessEnvironment &environment,
                const std::filesystem::path &folder, const std::filesystem::path &outputFile);

    std::int64_t processId() const { return m_id; }
    /// How the program ended; empty while it runs.
    const std::optional<ProcessExit> &poll();
    /// The status that a shell would report: the program's own, or 128 plus the signal's number.
    int shellStatus() const { return m_shellStatus; }
    /// Whether the program has been ended by Ctrl+C, or by a signal that no fault raises.
    bool wasStoppedFromOutside();
    void stop(ChildProcess::Stop how);

    /// From now on, a signal that another process sends to this one goes to the program. Ctrl+C
    /// reaches the program by itself. Neither ends this process.
    void forwardSignals() const;
    /// Whether such a signal has arrived since the program ended.
    static bool wasSignalledSinceEnd();

private:
    int m_id = 0;
    int m_shellStatus = 0;
    std::optional<ProcessExit> m_result;
};

/// The files that a program with this environment might load as `name`, in the order of search.
std::vector<std::filesystem::path> findLibraries(const std::string &name,
                                                 const QProcessEnvironment &environment);

/// The environment that this process was started with, whatever it has changed since.
QProcessEnvironment startingEnvironment();

} // namespace kwb
