#include "control/scheduler/ProcessControl.h"

#include <QProcess>
#include <fmt/core.h>

#include <csignal>
#include <cstring>
#include <sys/prctl.h>
#include <unistd.h>

namespace kwb {

void tieToEngine(QProcess &process)
{
    process.setChildProcessModifier([] {
        setpgid(0, 0);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    });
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
