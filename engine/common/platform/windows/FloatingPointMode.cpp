#include "common/platform/FloatingPointMode.h"

#include "common/platform/System.h"
#include "common/platform/windows/base/Win32.h"

#include <xmmintrin.h>

#include <algorithm>
#include <span>
#include <utility>

// Code for 64-bit Windows computes with SSE. Its register MXCSR has a flag for each exception, and
// seven bits higher that exception's mask. MinGW's <cfenv> does not restore this register.

namespace kwb {
namespace {

/// In the order of the enumeration Trap.
constexpr std::array<unsigned, 5> exceptionFlags = {_MM_EXCEPT_INVALID, _MM_EXCEPT_DIV_ZERO,
                                                    _MM_EXCEPT_OVERFLOW, _MM_EXCEPT_UNDERFLOW,
                                                    _MM_EXCEPT_INEXACT};
constexpr int maskShift = 7;

std::function<void(const CaughtTrap &)> trapHandler;

void unmaskOnly(unsigned flags)
{
    _mm_setcsr(((_mm_getcsr() & ~_MM_EXCEPT_MASK) | _MM_MASK_MASK) & ~(flags << maskShift));
}

std::string libraryNameAt(const void *address)
{
    return libraryAt(address).filename().string();
}

bool isRuntimeLibrary(const std::string &name)
{
    return std::ranges::any_of(std::array<std::string_view, 6>{"msvcrt", "ucrtbase", "msvcp",
                                                               "vcruntime", "libstdc++", "libgcc"},
                               [&](std::string_view start) {
                                   return _strnicmp(name.c_str(), start.data(), start.size()) == 0;
                               });
}

LONG WINAPI handleException(EXCEPTION_POINTERS *exception)
{
    const DWORD code = exception->ExceptionRecord->ExceptionCode;
    const bool isFloating = isFloatingPointException(code);
    const DWORD state = exception->ContextRecord->MxCsr;
    const auto *fired = std::ranges::find_if(
        exceptionFlags, [&](unsigned flag) { return (state & flag & ~(state >> maskShift)) != 0; });
    if (isFloating ? fired == exceptionFlags.end()
                   : code != STATUS_INTEGER_DIVIDE_BY_ZERO && code != STATUS_INTEGER_OVERFLOW)
        return EXCEPTION_CONTINUE_SEARCH;

    unmaskOnly(0);
    CaughtTrap caught;
    if (isFloating)
        caught.trap = static_cast<Trap>(fired - exceptionFlags.begin());
    void *const address = exception->ExceptionRecord->ExceptionAddress;
    caught.library = libraryNameAt(address);
    std::array<void *, 62> frames{};
    const std::span stack(frames.data(),
                          CaptureStackBackTrace(0, frames.size(), frames.data(), nullptr));
    const auto caller =
        std::find_if(std::ranges::find(stack, address), stack.end(),
                     [](void *frame) { return !isRuntimeLibrary(libraryNameAt(frame)); });
    if (caller != stack.end() && isRuntimeLibrary(caught.library))
        caught.caller = libraryNameAt(*caller);
    trapHandler(caught);
    return EXCEPTION_CONTINUE_SEARCH;
}

} // namespace

FloatingPointMode::FloatingPointMode(const std::vector<Trap> &unmasked)
    : m_previousRegister(_mm_getcsr())
{
    unsigned flags = 0;
    for (const Trap trap : unmasked)
        flags |= exceptionFlags.at(static_cast<std::size_t>(trap));
    unmaskOnly(flags);
}

FloatingPointMode::~FloatingPointMode()
{
    _mm_setcsr(m_previousRegister);
}

bool FloatingPointMode::canTrap()
{
    return true;
}

/// A vectored handler also sees traps in generated code, through which Windows cannot unwind.
void catchTraps(std::function<void(const CaughtTrap &)> handler)
{
    if (!std::exchange(trapHandler, std::move(handler)))
        AddVectoredExceptionHandler(TRUE, handleException);
}

} // namespace kwb
