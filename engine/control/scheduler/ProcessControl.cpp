#include "control/scheduler/ProcessControl.h"

#include <QProcess>
#include <fmt/core.h>

#include <csignal>
#include <cstring>
#include <sys/prctl.h>
#include <unistd.h>

namespace kwb {

void tieToEngine(QProcess &process, Ending ending)
{
    process.setChildProcessModifier([ending] {
        std::signal(SIGTERM, SIG_DFL);
        setsid();
        prctl(PR_SET_PDEATHSIG, ending == Ending::Killed ? SIGKILL : SIGTERM);
    });
}

void terminateWithChildren(QProcess &process)
{
    // One that has no group yet has not begun, and has nothing to tidy.
    if (process.processId() > 0 && kill(-static_cast<pid_t>(process.processId()), SIGTERM) != 0)
        process.kill();
}

void killWithChildren(QProcess &process)
{
    if (process.processId() > 0)
        kill(-static_cast<pid_t>(process.processId()), SIGKILL);
    process.kill();
}

std::string signalText(int signal)
{
    const char *name = sigabbrev_np(signal);
    return name ? fmt::format("SIG{} ({})", name, sigdescr_np(signal))
                : fmt::format("signal {}", signal);
}

bool isExternalKill(int signal)
{
    return signal == SIGKILL || signal == SIGTERM;
}

} // namespace kwb
