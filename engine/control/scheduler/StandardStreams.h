#pragma once

#include <QSocketNotifier>

#include <functional>

namespace kwb {

/// This process's stdin and stdout, served from the event loop, so that neither ever blocks.
class StandardStreams : public QObject
{
public:
    StandardStreams(std::function<void(std::string_view)> received, std::function<void()> closed);
    ~StandardStreams() override;

    void write(std::string_view bytes);
    /// Bytes that the other end has not yet taken.
    std::size_t backlog() const { return m_unsent.size(); }

private:
    void flush();

    std::function<void()> m_closed;
    int m_outputFlags;
    QSocketNotifier m_readable;
    QSocketNotifier m_writable;
    QByteArray m_unsent;
};

} // namespace kwb
