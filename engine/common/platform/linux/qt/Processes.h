#pragma once

#include "common/platform/ChildProcess.h"

#include <csignal>
#include <cstring>
#include <sys/wait.h>

// What ChildProcess and UserProgram share.

namespace kwb {

/// A null-terminated array of C strings, as execve() takes its arguments and environment.
struct CStrings {
    explicit CStrings(const QStringList &list)
    {
        for (const QString &each : list)
            pointers.insert(pointers.end() - 1, storage.emplace_back(each.toLocal8Bit()).data());
    }

    QByteArrayList storage;
    std::vector<char *> pointers{nullptr};
};

inline int signalFor(ChildProcess::Stop how)
{
    return how == ChildProcess::Stop::Kill ? SIGKILL : SIGTERM;
}

inline ProcessExit decodeWaitStatus(int status)
{
    using enum ProcessExit::Cause;
    if (!WIFSIGNALED(status))
        return {Exited, WEXITSTATUS(status)};
    const int number = WTERMSIG(status);
    const char *name = sigabbrev_np(number);
    const auto fault = number == SIGFPE ? ArithmeticTrap : Crashed;
    return {number == SIGKILL || number == SIGTERM ? KilledFromOutside : fault, 0,
            name ? std::string("SIG") + name + " (" + sigdescr_np(number) + ")"
                 : "signal " + std::to_string(number)};
}

} // namespace kwb
