#include "worker/traps/FloatingPointMode.h"

#include "common/model/Lists.h"

#include <csignal>
#include <dlfcn.h>
#include <execinfo.h>
#include <filesystem>
#include <span>

namespace kwb {
namespace {

constexpr std::array exceptionBits = {FE_INVALID, FE_DIVBYZERO, FE_OVERFLOW, FE_UNDERFLOW,
                                      FE_INEXACT};
constexpr std::array signalCodes = {FPE_FLTINV, FPE_FLTDIV, FPE_FLTOVF, FPE_FLTUND, FPE_FLTRES};

std::function<void(const CaughtTrap &)> trapHandler;

std::string libraryAt(const void *address)
{
    Dl_info found{};
    return dladdr(address, &found) != 0 ? std::filesystem::path(found.dli_fname).filename() : "";
}

/// Unlike other signals, this one is raised by an arithmetic instruction of the thread itself, and
/// so never arrives inside the allocator: the handler may use it.
void onSignal(int /*signal*/, siginfo_t *info, void * /*context*/)
{
    CaughtTrap caught;
    if (const auto *code = std::ranges::find(signalCodes, info->si_code); code != signalCodes.end())
        caught.trap = static_cast<Trap>(code - signalCodes.begin());

    std::array<void *, 256> frames{};
    const std::span stack(frames.data(), backtrace(frames.data(), frames.size()));
    caught.libraries = {libraryAt(info->si_addr)};
    for (auto frame = std::ranges::find(stack, info->si_addr); frame != stack.end(); ++frame) {
        if (const std::string library = libraryAt(*frame); !contains(caught.libraries, library))
            caught.libraries.push_back(library);
    }
    trapHandler(caught);
}

} // namespace

FloatingPointMode::FloatingPointMode(const std::vector<Trap> &unmasked)
{
    // This also clears the flags: the x87 would trap at once on an old one.
    std::feholdexcept(&m_before);
    for (const Trap trap : unmasked)
        feenableexcept(exceptionBits.at(static_cast<std::size_t>(trap)));
}

FloatingPointMode::~FloatingPointMode()
{
    std::fesetenv(&m_before);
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
    action.sa_sigaction = onSignal;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGFPE, &action, nullptr);
}

} // namespace kwb
