#include "common/platform/CrashDelay.h"

#include "common/platform/windows/base/Win32.h"

#include <atomic>

namespace kwb {
namespace {

constexpr ULONGLONG longestDelayMs = 2000;

LPTOP_LEVEL_EXCEPTION_FILTER previousFilter = nullptr;
std::atomic<bool> delaying = false;
std::atomic<bool> holding = false;

LONG WINAPI delayFault(EXCEPTION_POINTERS *fault)
{
    holding = true;
    for (const ULONGLONG start = GetTickCount64();
         delaying && GetTickCount64() - start < longestDelayMs;)
        Sleep(1);
    return previousFilter ? previousFilter(fault) : EXCEPTION_CONTINUE_SEARCH;
}

} // namespace

CrashDelay::CrashDelay()
{
    delaying = true;
    holding = false;
    previousFilter = SetUnhandledExceptionFilter(delayFault);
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
    SetUnhandledExceptionFilter(previousFilter);
    delaying = false;
}

} // namespace kwb
