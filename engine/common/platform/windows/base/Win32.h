#pragma once

#undef NOMINMAX // which MinGW's C++ library defines too
#define NOMINMAX
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <memory>
#include <system_error>

// The Windows API, with an owner for its handles and a check for its calls.

namespace kwb {

struct HandleCloser {
    void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using OwnedHandle = std::unique_ptr<void, HandleCloser>;

/// Throws std::system_error with the thread's last error, unless the call succeeded.
inline void requireSuccess(bool succeeded)
{
    if (!succeeded)
        throw std::system_error(static_cast<int>(GetLastError()), std::system_category());
}

/// Takes the result of a call that returns a handle. Throws std::system_error if the call failed.
inline OwnedHandle owned(HANDLE handle)
{
    requireSuccess(handle != nullptr && handle != INVALID_HANDLE_VALUE);
    return OwnedHandle(handle);
}

inline bool isFloatingPointException(DWORD code)
{
    return (code >= STATUS_FLOAT_DENORMAL_OPERAND && code <= STATUS_FLOAT_UNDERFLOW) ||
           code == STATUS_FLOAT_MULTIPLE_FAULTS || code == STATUS_FLOAT_MULTIPLE_TRAPS;
}

} // namespace kwb
