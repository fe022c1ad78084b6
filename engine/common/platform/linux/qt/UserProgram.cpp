#include "common/platform/UserProgram.h"

#include "common/platform/System.h"
#include "common/platform/linux/qt/Processes.h"

#include <QFileInfo>
#include <QProcess>

#include <atomic>
#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

namespace kwb {
namespace {

std::atomic<int> forwardingTarget = 0; ///< 0 once the program has ended
std::atomic<bool> signalledSinceEnd = false;

void forwardSignal(int number, siginfo_t *origin, void * /*context*/)
{
    const int target = forwardingTarget;
    if (target == 0)
        signalledSinceEnd = true;
    // The terminal signals the whole process group, and the program may signal its own group.
    else if (origin->si_code != SI_KERNEL && origin->si_pid != target)
        kill(target, number);
}

} // namespace

UserProgram::UserProgram(const std::vector<std::string> &command,
                         const QProcessEnvironment &environment,
                         const std::filesystem::path &folder,
                         const std::filesystem::path &outputFile)
{
    std::vector<char *> words(command.size() + 1);
    for (std::size_t i = 0; i < command.size(); ++i)
        words[i] = const_cast<char *>(command[i].c_str());
    const CStrings variables(environment.toStringList());
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (!outputFile.empty()) {
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, outputFile.c_str(),
                                         O_WRONLY | O_CREAT | O_APPEND, S_IRUSR | S_IWUSR);
        posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    }
    if (!folder.empty())
        posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
    // A program that has this process's streams gets its signals too. They are held back until
    // they can be forwarded, since the program may be well under way before this thread goes on.
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &previous);
    const int error = posix_spawnp(&m_id, words[0], &actions, &attributes, words.data(),
                                   variables.pointers.data());
    if (error == 0 && outputFile.empty())
        forwardSignals();
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0)
        throw std::system_error(error, std::generic_category());
}

const std::optional<ProcessExit> &UserProgram::poll()
{
    if (int status = 0; !m_result && waitpid(m_id, &status, WNOHANG) != 0) {
        int own = m_id;
        forwardingTarget.compare_exchange_strong(own, 0);
        m_result = decodeWaitStatus(status);
        m_shellStatus = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    }
    return m_result;
}

bool UserProgram::wasStoppedFromOutside()
{
    constexpr std::array signalsToStop = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGKILL, SIGPIPE};
    return poll() && m_result->cause != ProcessExit::Cause::Exited &&
           std::ranges::count(signalsToStop, m_shellStatus - 128) > 0;
}

void UserProgram::stop(ChildProcess::Stop how)
{
    if (!poll())
        kill(m_id, signalFor(how));
}

void UserProgram::forwardSignals() const
{
    forwardingTarget = m_id;
    std::signal(SIGPIPE, SIG_IGN);
    struct sigaction action = {};
    action.sa_sigaction = forwardSignal;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2})
        sigaction(number, &action, nullptr);
}

bool UserProgram::wasSignalledSinceEnd()
{
    return signalledSinceEnd;
}

std::vector<std::filesystem::path> findLibraries(const std::string &name,
                                                 const QProcessEnvironment &environment)
{
    QStringList paths;
    for (const QString &folder :
         environment.value(librarySearchVariable).split(':', Qt::SkipEmptyParts))
        paths << folder + '/' + name.c_str();
    QProcess cache;
    cache.start("/sbin/ldconfig", {"-p"});
    cache.waitForFinished();
    for (const QByteArray &line : cache.readAll().split('\n')) {
        if (line.trimmed().startsWith((name + " (libc6,").c_str()))
            paths << QString::fromLocal8Bit(line.sliced(line.indexOf("=> ") + 3));
    }
    std::vector<std::filesystem::path> found;
    for (const QString &path : paths) {
        if (QFile::exists(path))
            found.push_back(QFileInfo(path).filesystemAbsoluteFilePath());
    }
    return found;
}

QProcessEnvironment startingEnvironment()
{
    QFile file("/proc/self/environ");
    file.open(QIODevice::ReadOnly);
    QProcessEnvironment environment;
    for (const QByteArray &entry : file.readAll().split('\0')) {
        if (const qsizetype equals = entry.indexOf('='); equals > 0)
            environment.insert(QString::fromLocal8Bit(entry.first(equals)),
                               QString::fromLocal8Bit(entry.sliced(equals + 1)));
    }
    return environment;
}

} // namespace kwb
