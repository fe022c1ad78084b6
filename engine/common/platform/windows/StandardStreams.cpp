#include "common/platform/StandardStreams.h"

#include "common/platform/windows/base/Win32.h"

#include <algorithm>
#include <cstdio>
#include <io.h>

namespace kwb {

StandardStreams::StandardStreams()
{
    HANDLE output = nullptr;
    DuplicateHandle(GetCurrentProcess(), GetStdHandle(STD_OUTPUT_HANDLE), GetCurrentProcess(),
                    &output, 0, FALSE, DUPLICATE_SAME_ACCESS);
    m_output = HandleToLong(output);
    // A driver may have a C library of its own, which takes the standard handle when it is loaded.
    _dup2(_fileno(stderr), _fileno(stdout));
    SetStdHandle(STD_OUTPUT_HANDLE, GetStdHandle(STD_ERROR_HANDLE));
    // A worker is usually killed, which would lose buffered output.
    std::setvbuf(stdout, nullptr, _IONBF, 0);
    std::setvbuf(stderr, nullptr, _IONBF, 0);
    // A crash ends the worker at once with the exception's code, and starts no debugger.
    SetUnhandledExceptionFilter(
        [](EXCEPTION_POINTERS *) -> LONG { return EXCEPTION_EXECUTE_HANDLER; });
}

std::string StandardStreams::read()
{
    std::string block(65'536, '\0');
    DWORD count = 0;
    ReadFile(GetStdHandle(STD_INPUT_HANDLE), block.data(), static_cast<DWORD>(block.size()), &count,
             nullptr);
    return block.substr(0, count);
}

/// Windows makes this call wait while another thread is in read(). A worker is then idle.
bool StandardStreams::waitForClose(std::chrono::milliseconds timeout)
{
    Sleep(static_cast<DWORD>(timeout.count()));
    DWORD available = 0;
    return !PeekNamedPipe(GetStdHandle(STD_INPUT_HANDLE), nullptr, 0, nullptr, &available,
                          nullptr) &&
           GetLastError() == ERROR_BROKEN_PIPE;
}

void StandardStreams::write(std::string_view bytes) const
{
    for (DWORD count = 0; !bytes.empty(); bytes.remove_prefix(count)) {
        const auto wanted = static_cast<DWORD>(std::min<std::size_t>(bytes.size(), 65'536));
        if (!WriteFile(LongToHandle(m_output), bytes.data(), wanted, &count, nullptr))
            return;
    }
}

} // namespace kwb
