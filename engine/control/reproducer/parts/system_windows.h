// What the program needs from Windows. system_linux.h has the same functions, and describes them.
#pragma once

#undef NOMINMAX
#define NOMINMAX
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
// These leftovers of 16-bit Windows would break ordinary names.
#undef near
#undef far

#include <cfenv>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <xmmintrin.h>

inline char *allocateBetweenFences(size_t bytes, size_t fence)
{
    char *all =
        static_cast<char *>(VirtualAlloc(nullptr, bytes + 2 * fence, MEM_RESERVE, PAGE_NOACCESS));
    return all ? static_cast<char *>(VirtualAlloc(all + fence, bytes, MEM_COMMIT, PAGE_READWRITE))
               : nullptr;
}

inline void setEnvironment(const char *name, const char *value)
{
    _putenv_s(name, value);
}

inline void unmaskTraps(int traps)
{
    const auto bit = [traps](int trap, unsigned mask) { return (traps & trap) != 0 ? 0 : mask; };
    _MM_SET_EXCEPTION_STATE(0);
    _MM_SET_EXCEPTION_MASK(
        _MM_MASK_DENORM | bit(FE_INVALID, _MM_MASK_INVALID) | bit(FE_DIVBYZERO, _MM_MASK_DIV_ZERO) |
        bit(FE_OVERFLOW, _MM_MASK_OVERFLOW) | bit(FE_UNDERFLOW, _MM_MASK_UNDERFLOW) |
        bit(FE_INEXACT, _MM_MASK_INEXACT));
}

using FaultHandler = void (*)(const std::string &what);

inline std::string exceptionText(const EXCEPTION_RECORD &exception)
{
    unmaskTraps(0);
    char text[32];
    std::snprintf(text, sizeof text, "exception 0x%08lX", exception.ExceptionCode);
    return text;
}

inline void onCrash(FaultHandler handler)
{
    static FaultHandler kept;
    kept = handler;
    SetUnhandledExceptionFilter([](EXCEPTION_POINTERS *fault) -> LONG {
        kept(exceptionText(*fault->ExceptionRecord));
        return EXCEPTION_CONTINUE_SEARCH;
    });
}

inline void onTrap(FaultHandler handler)
{
    static FaultHandler kept;
    kept = handler;
    AddVectoredExceptionHandler(TRUE, [](EXCEPTION_POINTERS *fault) -> LONG {
        const EXCEPTION_RECORD &exception = *fault->ExceptionRecord;
        const DWORD code = exception.ExceptionCode;
        if ((code < STATUS_FLOAT_DENORMAL_OPERAND || code > STATUS_FLOAT_UNDERFLOW) &&
            code != STATUS_FLOAT_MULTIPLE_FAULTS && code != STATUS_FLOAT_MULTIPLE_TRAPS)
            return EXCEPTION_CONTINUE_SEARCH;
        HMODULE module = nullptr;
        char library[MAX_PATH] = "generated code";
        if (GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                               static_cast<const char *>(exception.ExceptionAddress), &module))
            GetModuleFileNameA(module, library, MAX_PATH);
        kept(exceptionText(exception) + " in " + library);
        return EXCEPTION_CONTINUE_SEARCH;
    });
}
