#include "common/platform/ChildProcess.h"

#include "common/platform/linux/qt/Processes.h"

#include <QDeadlineTimer>
#include <QStandardPaths>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <system_error>
#include <thread>
#include <unistd.h>
#include <utility>

namespace kwb {
namespace {

using namespace std::chrono_literals;

// A child's exit is found by polling, because a pidfd needs Linux 5.3 and a SIGCHLD handler would
// conflict with Qt's. Polling is slow at first, and speeds up once the child's stdout closes,
// because that usually means that the child is exiting.
constexpr auto slowExitCheck = 250ms;
constexpr auto fastExitCheck = 1ms;

/// The two ends of a new pipe. An end that has not been released is closed on destruction.
struct PipeEnds {
    PipeEnds()
    {
        if (pipe2(ends.data(), O_CLOEXEC) != 0)
            throw std::system_error(errno, std::generic_category());
    }
    ~PipeEnds() { std::ranges::for_each(ends, close); }
    int release(int end) { return std::exchange(ends[end], -1); }

    std::array<int, 2> ends{}; ///< for reading, for writing
};

} // namespace

ChildProcess::ChildProcess(const QStringList &command, Stop whenOrphaned, QObject *parent,
                           const QProcessEnvironment &environment, const std::string &folder)
    : QObject(parent)
{
    const QString &name = command.first();
    const QByteArray program =
        (name.contains('/') ? name : QStandardPaths::findExecutable(name)).toLocal8Bit();
    const CStrings arguments(command);
    const CStrings variables(environment.toStringList());
    auto [in, out, err, execError] = std::array<PipeEnds, 4>();

    m_id = fork();
    if (m_id == 0) {
        // Other threads may have held locks during the fork, so the child makes only system calls.
        std::signal(SIGTERM, SIG_DFL);
        std::signal(SIGPIPE, SIG_DFL);
        setsid();
        prctl(PR_SET_PDEATHSIG, signalFor(whenOrphaned));
        dup2(in.ends[0], STDIN_FILENO);
        dup2(out.ends[1], STDOUT_FILENO);
        dup2(err.ends[1], STDERR_FILENO);
        if (folder.empty() || chdir(folder.c_str()) == 0)
            execve(program.constData(), arguments.pointers.data(), variables.pointers.data());
        _exit(write(execError.ends[1], &errno, sizeof errno) > 0 ? 127 : 126);
    }

    // A successful execve() closes the pipe without writing. By then the child has a process group
    // of its own, so stop() can reach it.
    int error = m_id < 0 ? errno : 0;
    close(execError.release(1));
    if (TEMP_FAILURE_RETRY(read(execError.ends[0], &error, sizeof error)) > 0)
        TEMP_FAILURE_RETRY(waitpid(m_id, nullptr, 0));
    if (error != 0)
        throw std::system_error(error, std::generic_category());

    m_input = new Pipe(in.release(1), Pipe::Direction::Write, this);
    m_output = new Pipe(out.release(0), Pipe::Direction::Read, this);
    m_errors = new Pipe(err.release(0), Pipe::Direction::Read, this);
    m_exitCheckTimer.callOnTimeout(this, &ChildProcess::checkForExit);
    m_exitCheckTimer.start(slowExitCheck);
    connect(m_output, &Pipe::closed, this, [this] { m_exitCheckTimer.setInterval(fastExitCheck); });
}

ChildProcess::~ChildProcess()
{
    disconnectFrom(nullptr);
    stop(Stop::Kill);
    waitForFinished(3s);
}

void ChildProcess::disconnectFrom(const QObject *receiver)
{
    disconnect(receiver);
    for (const Pipe *pipe : {m_input, m_output, m_errors})
        pipe->disconnect(receiver);
}

void ChildProcess::stop(Stop how)
{
    // Once the child has been reaped, its id may belong to another process.
    if (!m_result)
        kill(-m_id, signalFor(how));
}

bool ChildProcess::waitForFinished(std::chrono::milliseconds timeout)
{
    for (const QDeadlineTimer deadline(timeout); !m_result && !deadline.hasExpired();) {
        std::this_thread::sleep_for(fastExitCheck);
        checkForExit();
    }
    return m_result.has_value();
}

void ChildProcess::checkForExit()
{
    int status = 0;
    const bool hasEnded = waitpid(m_id, &status, WNOHANG) != 0;
    if (hasEnded) {
        m_result = decodeWaitStatus(status);
        m_exitCheckTimer.stop();
    }
    m_output->readNow();
    m_errors->readNow();
    if (hasEnded)
        emit finished();
}

} // namespace kwb
