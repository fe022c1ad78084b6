#include "common/platform/Console.h"

#include "common/platform/windows/base/Win32.h"

#include <QWinEventNotifier>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <io.h>

namespace kwb {
namespace {

/// Windows calls the handler on a thread of its own, which wakes the event loop with this event.
HANDLE interruptEvent = nullptr;
std::atomic<bool> interruptsAreDeferred = false;
UINT previousCodePage = 0;

/// The terminal outlives this program, and keeps its code page.
void restoreCodePage()
{
    SetConsoleOutputCP(previousCodePage);
}

BOOL WINAPI handleInterrupt(DWORD kind)
{
    constexpr int interruptedStatus = 130;
    if (!interruptsAreDeferred) {
        restoreCodePage();
        TerminateProcess(GetCurrentProcess(), interruptedStatus);
    }
    SetEvent(interruptEvent);
    // After the terminal has been closed, the process ends as soon as this function returns.
    if (kind != CTRL_C_EVENT && kind != CTRL_BREAK_EVENT)
        Sleep(INFINITE);
    return TRUE;
}

} // namespace

void prepareConsole()
{
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
    std::setvbuf(stderr, nullptr, _IONBF, 0);
    previousCodePage = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    std::atexit(restoreCodePage);
    const HANDLE terminal = GetStdHandle(STD_ERROR_HANDLE);
    if (DWORD mode = 0; GetConsoleMode(terminal, &mode))
        SetConsoleMode(terminal, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

bool hasReaderGone()
{
    return GetFileType(GetStdHandle(STD_OUTPUT_HANDLE)) == FILE_TYPE_PIPE;
}

int progressColumns()
{
    CONSOLE_SCREEN_BUFFER_INFO screen{};
    if (!GetConsoleScreenBufferInfo(GetStdHandle(STD_ERROR_HANDLE), &screen))
        return 0;
    return screen.srWindow.Right - screen.srWindow.Left + 1;
}

std::optional<std::filesystem::path> stdoutFile()
{
    const HANDLE output = GetStdHandle(STD_OUTPUT_HANDLE);
    if (GetFileType(output) != FILE_TYPE_DISK)
        return std::nullopt;
    std::wstring path(UNICODE_STRING_MAX_CHARS, L'\0');
    path.resize(GetFinalPathNameByHandleW(output, path.data(), UNICODE_STRING_MAX_CHARS, 0));
    // The result is \\?\C:\... or \\?\UNC\server\...
    if (path.starts_with(LR"(\\?\UNC\)"))
        return L'\\' + path.substr(7);
    return path.starts_with(LR"(\\?\)") ? std::optional(path.substr(4)) : std::nullopt;
}

void onInterrupt(QObject &context, std::function<void()> action)
{
    interruptEvent = CreateEventW(nullptr, FALSE, FALSE, nullptr);
    const auto *notifier = new QWinEventNotifier(interruptEvent, &context);
    QObject::connect(notifier, &QWinEventNotifier::activated, &context, std::move(action),
                     Qt::SingleShotConnection);
    SetConsoleCtrlHandler(handleInterrupt, TRUE);
}

void deferInterrupts(bool defer)
{
    interruptsAreDeferred = defer;
}

} // namespace kwb
