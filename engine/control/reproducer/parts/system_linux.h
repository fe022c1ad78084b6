// What the program needs from Linux. system_windows.h has the same functions.
#pragma once

#include <cfenv>
#include <csignal>
#include <cstdlib>
#include <dlfcn.h>
#include <string>
#include <sys/mman.h>

/// Allocates `bytes` with `fence` inaccessible bytes on each side. Returns null if it cannot.
inline char *allocateBetweenFences(size_t bytes, size_t fence)
{
    void *all = mmap(nullptr, bytes + 2 * fence, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *inner = all == MAP_FAILED ? nullptr : static_cast<char *>(all) + fence;
    return inner && mprotect(inner, bytes, PROT_READ | PROT_WRITE) == 0 ? inner : nullptr;
}

inline void setEnvironment(const char *name, const char *value)
{
    setenv(name, value, 1);
}

/// Unmasks these floating-point traps, such as FE_INVALID, and masks all others.
inline void unmaskTraps([[maybe_unused]] int traps)
{
    std::fenv_t previous;
    std::feholdexcept(&previous);
#ifdef __GLIBC__
    feenableexcept(traps);
#endif
}

/// Gets words for what has happened, and must not return.
using FaultHandler = void (*)(const std::string &what);

inline void onCrash(FaultHandler handler)
{
    static FaultHandler kept;
    kept = handler;
    for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGABRT})
        std::signal(fault, [](int number) { kept("signal " + std::to_string(number)); });
}

inline void onTrap(FaultHandler handler)
{
    static FaultHandler kept;
    kept = handler;
    struct sigaction action = {};
    action.sa_flags = SA_SIGINFO;
    action.sa_sigaction = [](int, siginfo_t *info, void *) {
        Dl_info place = {};
        kept(std::string("SIGFPE in ") +
             (dladdr(info->si_addr, &place) ? place.dli_fname : "generated code"));
    };
    sigaction(SIGFPE, &action, nullptr);
}
