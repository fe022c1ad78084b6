#include "common/platform/Console.h"

#include "common/platform/Pipe.h"

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace kwb {
namespace {

/// A signal handler may not call Qt, so it wakes the event loop by writing to this pipe.
std::array<int, 2> interruptPipe{};
std::atomic<bool> interruptsAreDeferred = false;

void handleInterrupt(int /*signal*/)
{
    if (!interruptsAreDeferred)
        _exit(128 + SIGINT);
    const int savedErrno = errno;
    [[maybe_unused]] const ssize_t written = write(interruptPipe[1], "!", 1);
    errno = savedErrno;
}

} // namespace

void prepareConsole()
{
    // File names are UTF-8 whatever the locale, and Qt would warn about the plain C locale.
    qputenv("LC_ALL", "C.UTF-8");
}

bool hasReaderGone()
{
    return errno == EPIPE;
}

int progressColumns()
{
    winsize size{};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col > 0 ? size.ws_col : 80;
}

std::optional<std::filesystem::path> stdoutFile()
{
    std::error_code error;
    const std::filesystem::path file = std::filesystem::canonical("/proc/self/fd/1", error);
    return std::filesystem::is_regular_file(file, error) ? std::optional(file) : std::nullopt;
}

void onInterrupt(QObject &context, std::function<void()> action)
{
    std::signal(SIGPIPE, SIG_IGN);
    if (pipe2(interruptPipe.data(), O_CLOEXEC | O_NONBLOCK) != 0)
        return;
    const auto *pipe = new Pipe(interruptPipe[0], Pipe::Direction::Read, &context);
    QObject::connect(pipe, &Pipe::received, &context, std::move(action), Qt::SingleShotConnection);
    std::signal(SIGINT, handleInterrupt);
    std::signal(SIGTERM, handleInterrupt);
}

void deferInterrupts(bool defer)
{
    interruptsAreDeferred = defer;
}

} // namespace kwb
