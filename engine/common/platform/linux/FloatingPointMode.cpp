#include "common/platform/FloatingPointMode.h"

#include "common/platform/System.h"

#include <algorithm>
#include <csignal>
#include <execinfo.h>
#include <filesystem>
#include <span>

namespace kwb {
namespace {

// Both arrays are in the order of the enumeration Trap.
constexpr std::array exceptionBits = {FE_INVALID, FE_DIVBYZERO, FE_OVERFLOW, FE_UNDERFLOW,
                                      FE_INEXACT};
constexpr std::array signalCodes = {FPE_FLTINV, FPE_FLTDIV, FPE_FLTOVF, FPE_FLTUND, FPE_FLTRES};

std::function<void(const CaughtTrap &)> trapHandler;

std::string libraryNameAt(const void *address)
{
    return libraryAt(address).filename();
}

bool isRuntimeLibrary(const std::string &name)
{
    return name.starts_with("libm.so") || name.starts_with("libc.so") ||
           name.starts_with("libstdc++") || name.starts_with("libgcc");
}

/// SIGFPE is raised by an arithmetic instruction of the thread itself, so it never interrupts the
/// allocator. Unlike most signal handlers, this function may therefore allocate memory.
void handleTrapSignal(int /*signal*/, siginfo_t *info, void * /*context*/)
{
    CaughtTrap caught;
    if (const auto *code = std::ranges::find(signalCodes, info->si_code); code != signalCodes.end())
        caught.trap = static_cast<Trap>(code - signalCodes.begin());

    std::array<void *, 256> frames{};
    const std::span stack(frames.data(), backtrace(frames.data(), frames.size()));
    caught.library = libraryNameAt(info->si_addr);
    const auto caller =
        std::find_if(std::ranges::find(stack, info->si_addr), stack.end(),
                     [](void *frame) { return !isRuntimeLibrary(libraryNameAt(frame)); });
    if (caller != stack.end() && isRuntimeLibrary(caught.library))
        caught.caller = libraryNameAt(*caller);
    trapHandler(caught);
}

} // namespace

FloatingPointMode::FloatingPointMode(const std::vector<Trap> &unmasked)
{
    // feholdexcept also clears the exception flags. The x87 would trap at once on a stale flag.
    std::feholdexcept(&m_previous);
    for (const Trap trap : unmasked)
        feenableexcept(exceptionBits.at(static_cast<std::size_t>(trap)));
}

FloatingPointMode::~FloatingPointMode()
{
    std::fesetenv(&m_previous);
}

bool FloatingPointMode::canTrap()
{
    const FloatingPointMode mode({Trap::Invalid});
    return fegetexcept() == FE_INVALID;
}

void catchTraps(std::function<void(const CaughtTrap &)> handler)
{
    trapHandler = std::move(handler);
    struct sigaction action = {};
    action.sa_sigaction = handleTrapSignal;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGFPE, &action, nullptr);
}

} // namespace kwb
