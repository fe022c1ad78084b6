#include "worker/execution/Channel.h"

#include "common/protocol/Codec.h"

#include <cerrno>
#include <cstdio>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace kwb {

Channel::Channel() : m_output(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0))
{
    dup2(STDERR_FILENO, STDOUT_FILENO);
    // A worker is usually ended by a signal, which flushes nothing.
    std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
}

std::optional<Request> Channel::receive()
{
    std::array<char, 65'536> block{};
    while (true) {
        if (const auto payload = m_frames.next())
            return decodeRequest(*payload);
        const ssize_t got = read(STDIN_FILENO, block.data(), block.size());
        if (got > 0)
            m_frames.append({block.data(), static_cast<std::size_t>(got)});
        else if (got == 0 || errno != EINTR)
            return std::nullopt;
    }
}

void Channel::send(const Reply &reply) const
{
    const std::string frame = toFrame(reply);
    for (std::string_view rest = frame; !rest.empty();) {
        const ssize_t sent = write(m_output, rest.data(), rest.size());
        if (sent >= 0)
            rest.remove_prefix(sent);
        else if (errno != EINTR)
            return; // The engine has gone, which the monitor is about to notice.
    }
}

bool Channel::awaitHangUp(std::chrono::milliseconds time)
{
    pollfd input{STDIN_FILENO, POLLRDHUP, 0};
    return poll(&input, 1, static_cast<int>(time.count())) > 0;
}

} // namespace kwb
