#include "common/platform/CrashDelay.h"

#include <array>
#include <atomic>
#include <csignal>
#include <poll.h>

namespace kwb {
namespace {

constexpr std::array faultSignals = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
constexpr int longestDelayMs = 2000;

std::array<struct sigaction, faultSignals.size()> previousActions;
std::atomic<bool> delaying = false;
std::atomic<bool> holding = false;

void restorePreviousActions()
{
    for (std::size_t i = 0; i < faultSignals.size(); ++i)
        sigaction(faultSignals[i], &previousActions[i], nullptr);
}

/// When this handler returns, the instruction faults again and the previous handler gets the
/// signal.
void delayFault(int /*signal*/)
{
    holding = true;
    for (int waitedMs = 0; delaying && waitedMs < longestDelayMs; ++waitedMs)
        poll(nullptr, 0, 1);
    restorePreviousActions();
}

} // namespace

CrashDelay::CrashDelay()
{
    delaying = true;
    holding = false;
    struct sigaction action = {};
    action.sa_handler = delayFault;
    for (std::size_t i = 0; i < faultSignals.size(); ++i)
        sigaction(faultSignals[i], &action, &previousActions[i]);
}

CrashDelay::~CrashDelay()
{
    release();
}

bool CrashDelay::isHolding() const
{
    return holding;
}

void CrashDelay::release()
{
    restorePreviousActions();
    delaying = false;
}

} // namespace kwb
