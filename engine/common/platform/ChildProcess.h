#pragma once

#include "common/platform/Pipe.h"

#include <QProcessEnvironment>
#include <QTimer>

#include <optional>

namespace kwb {

/// How a process ended.
struct ProcessExit {
    enum class Cause { Exited, KilledFromOutside, ArithmeticTrap, Crashed, LibraryMissing };

    Cause cause = Cause::Exited;
    int status = 0;     ///< if the process exited by itself
    std::string signal; ///< otherwise what ended the process: "SIGSEGV (Segmentation fault)"
};

/// A child process with pipes to its stdin, stdout and stderr. The child has no terminal, so it
/// gets no Ctrl+C and cannot prompt. It is stopped if the thread that started it dies.
///
/// QProcess is not used because Qt 6.4 on Linux starts every child with clone(), in the parent's
/// memory and on a stack of 4 KiB, and has no option to use fork(). Nsight Compute and
/// compute-sanitizer overflow that stack and leave such a child waiting for ever, and
/// ThreadSanitizer stops checking the parent's thread.
class ChildProcess : public QObject
{
    Q_OBJECT

public:
    /// A process that is asked to exit can clean up first. A process that is killed cannot. Windows
    /// has no way to ask.
    enum class Stop { Ask, Kill };

    /// Starts the command, whose first word is a path or is looked up in PATH. An empty `folder`
    /// stands for the current working folder. Throws std::system_error if the program cannot be
    /// started.
    ChildProcess(const QStringList &command, Stop whenOrphaned, QObject *parent = nullptr,
                 const QProcessEnvironment &environment = QProcessEnvironment::systemEnvironment(),
                 const std::string &folder = {});
    /// Kills the process if it is still running, and waits a few seconds at most for it to end.
    ~ChildProcess() override;

    int processId() const { return m_id; }
    Pipe *input() const { return m_input; }
    Pipe *output() const { return m_output; }
    Pipe *errors() const { return m_errors; }
    /// Disconnects the receiver from the signals of the process and of its pipes.
    void disconnectFrom(const QObject *receiver);

    /// Stops the process and the processes that it started, such as a driver's linker.
    void stop(Stop how);
    /// Empty while the process runs.
    const std::optional<ProcessExit> &result() const { return m_result; }
    /// Blocks until the process has ended, and returns false on a timeout. Keeps reading its
    /// output.
    bool waitForFinished(std::chrono::milliseconds timeout);

signals:
    /// Emitted after the pipes have delivered everything that the process wrote.
    void finished();

private:
    void checkForExit();

    int m_id = 0;
    void *m_processHandle = nullptr; ///< on Windows
    void *m_jobHandle = nullptr;     ///< on Windows
    Pipe *m_input = nullptr;
    Pipe *m_output = nullptr;
    Pipe *m_errors = nullptr;
    QTimer m_exitCheckTimer;
    std::optional<ProcessExit> m_result;
};

} // namespace kwb
