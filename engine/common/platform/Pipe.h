#pragma once

#include <QObject>

#include <memory>
#include <string>

namespace kwb {

/// One end of a pipe. The event loop serves the pipe, so reading and writing never block.
class Pipe : public QObject
{
    Q_OBJECT

public:
    enum class Direction { Read, Write };

    /// Takes ownership of a file descriptor of the C library, where 0 is stdin and 1 is stdout.
    /// On Windows it takes a handle, which must have been opened for overlapped I/O.
    Pipe(int descriptor, Direction direction, QObject *parent = nullptr);
    ~Pipe() override;

    /// Emits received() for the bytes that have arrived, without waiting for the event loop.
    void readNow();
    /// Writes as much as the pipe takes at once, and queues the rest.
    void write(std::string_view bytes);
    /// The number of queued bytes that the pipe has not taken yet.
    qsizetype backlog() const { return m_backlog.size(); }
    /// Closes this end, and drops the backlog.
    void close();

signals:
    void received(const QByteArray &bytes);
    /// The pipe has taken some bytes.
    void written();
    /// This end is closed, usually because the other end was.
    void closed();

private:
    /// What tells the event loop that the pipe is ready.
    struct Notifier;

    void flush();

    int m_descriptor; ///< -1 once closed
    std::unique_ptr<Notifier> m_notifier;
    QByteArray m_backlog;
};

} // namespace kwb
