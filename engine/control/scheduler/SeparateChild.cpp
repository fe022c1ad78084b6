// Until it calls exec, a child of Qt 6.4's QProcess runs in its parent's memory, on a stack of 4
// KiB. A tool that wraps exec, such as Nsight Compute, overflows that into the parent's own frames,
// and ThreadSanitizer stops watching the parent's thread. This clone() comes before the C
// library's, and gives such a child a copy of the memory.

#include <cstdarg>
#include <dlfcn.h>
#include <sched.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int clone(int (*child)(void *), void *stack, int flags, void *argument, ...) noexcept
{
    va_list rest;
    va_start(rest, argument);
    void *parentId = va_arg(rest, void *);
    void *threadStorage = va_arg(rest, void *);
    void *childId = va_arg(rest, void *);
    va_end(rest);
    static const auto next = reinterpret_cast<decltype(&clone)>(dlsym(RTLD_NEXT, "clone"));
    return next(child, stack, (flags & CLONE_VFORK) != 0 ? flags & ~CLONE_VM : flags, argument,
                parentId, threadStorage, childId);
}
