#include "control/scheduler/StandardStreams.h"

#include <array>
#include <cerrno>
#include <csignal>
#include <fcntl.h>
#include <unistd.h>

namespace kwb {

StandardStreams::StandardStreams(std::function<void(std::string_view)> received,
                                 std::function<void()> closed)
    : m_closed(std::move(closed)), m_outputFlags(fcntl(STDOUT_FILENO, F_GETFL)),
      m_readable(STDIN_FILENO, QSocketNotifier::Read),
      m_writable(STDOUT_FILENO, QSocketNotifier::Write)
{
    std::signal(SIGPIPE, SIG_IGN);
    fcntl(STDOUT_FILENO, F_SETFL, m_outputFlags | O_NONBLOCK);
    connect(&m_writable, &QSocketNotifier::activated, this, &StandardStreams::flush);
    connect(&m_readable, &QSocketNotifier::activated, this, [this, take = std::move(received)] {
        std::array<char, 65'536> block{};
        const ssize_t got = read(STDIN_FILENO, block.data(), block.size());
        if (got > 0)
            take({block.data(), static_cast<std::size_t>(got)});
        else if (got == 0 || (errno != EINTR && errno != EAGAIN))
            m_closed();
    });
}

StandardStreams::~StandardStreams()
{
    fcntl(STDOUT_FILENO, F_SETFL, m_outputFlags);
}

void StandardStreams::write(std::string_view bytes)
{
    m_unsent.append(bytes);
    flush();
}

void StandardStreams::flush()
{
    const ssize_t sent = ::write(STDOUT_FILENO, m_unsent.constData(), m_unsent.size());
    if (sent > 0)
        m_unsent.remove(0, sent);
    else if (sent < 0 && errno != EINTR && errno != EAGAIN)
        m_closed();
    m_writable.setEnabled(!m_unsent.isEmpty());
}

} // namespace kwb
