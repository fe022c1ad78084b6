#include "common/platform/Pipe.h"

#include <QSocketNotifier>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <utility>

namespace kwb {

struct Pipe::Notifier : QSocketNotifier {
    using QSocketNotifier::QSocketNotifier;
};

Pipe::Pipe(int descriptor, Direction direction, QObject *parent)
    : QObject(parent), m_descriptor(descriptor),
      m_notifier(std::make_unique<Notifier>(descriptor, direction == Direction::Read
                                                            ? QSocketNotifier::Read
                                                            : QSocketNotifier::Write))
{
    // Writing to a pipe that has no reader must fail, and not end this process.
    std::signal(SIGPIPE, SIG_IGN);
    fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_NONBLOCK);
    connect(m_notifier.get(), &QSocketNotifier::activated, this,
            direction == Direction::Read ? &Pipe::readNow : &Pipe::flush);
}

Pipe::~Pipe()
{
    close();
}

void Pipe::readNow()
{
    int available = 0;
    ioctl(m_descriptor, FIONREAD, &available);
    // Only a read of at least one byte can tell an empty pipe from a closed pipe.
    QByteArray bytes(std::max(available, 1), Qt::Uninitialized);
    const ssize_t count = read(m_descriptor, bytes.data(), bytes.size());
    if (count > 0)
        emit received(bytes.first(count));
    else if (count == 0 || errno != EAGAIN)
        close();
}

void Pipe::write(std::string_view bytes)
{
    m_backlog.append(bytes);
    flush();
}

void Pipe::flush()
{
    const ssize_t count = ::write(m_descriptor, m_backlog.constData(), m_backlog.size());
    if (count < 0 && errno != EAGAIN)
        return close();
    m_backlog.remove(0, std::max<ssize_t>(count, 0));
    m_notifier->setEnabled(!m_backlog.isEmpty());
    if (count > 0)
        emit written();
}

void Pipe::close()
{
    m_backlog.clear();
    if (m_descriptor < 0)
        return;
    m_notifier->setEnabled(false);
    // Other processes may share stdin and stdout, and would not expect them to be non-blocking.
    fcntl(m_descriptor, F_SETFL, fcntl(m_descriptor, F_GETFL) & ~O_NONBLOCK);
    ::close(std::exchange(m_descriptor, -1));
    emit closed();
}

} // namespace kwb
