#include "common/platform/Pipe.h"

#include "common/platform/windows/qt/HandleWatcher.h"

#include <utility>

namespace kwb {

/// The pipe's one operation in the background. In a pipe that is read, that is a read of no bytes,
/// which ends when bytes have arrived and leaves them there for readNow().
struct Pipe::Notifier {
    Notifier(std::function<void()> signalled, Pipe *pipe)
        : event(owned(CreateEventW(nullptr, TRUE, FALSE, nullptr))),
          watcher(event.get(), std::move(signalled), pipe)
    {
        operation.hEvent = event.get();
    }

    /// Takes the result of ReadFile() or WriteFile(), and returns whether the operation has begun.
    bool begin(BOOL result)
    {
        isActive = result || GetLastError() == ERROR_IO_PENDING;
        return isActive;
    }
    bool isWaiting() const { return isActive && !HasOverlappedIoCompleted(&operation); }

    OwnedHandle event;
    HandleWatcher watcher;
    OVERLAPPED operation{};
    bool isActive = false; ///< an operation has begun, and its result has not been taken
    QByteArray outgoing;   ///< the start of the backlog, while it is being written
};

Pipe::Pipe(int descriptor, Direction direction, QObject *parent)
    : QObject(parent), m_descriptor(descriptor),
      m_notifier(std::make_unique<Notifier>(
          std::bind_front(direction == Direction::Read ? &Pipe::readNow : &Pipe::flush, this),
          this))
{
    if (direction == Direction::Read)
        SetEvent(m_notifier->event.get());
}

Pipe::~Pipe()
{
    close();
}

void Pipe::readNow()
{
    const HANDLE handle = LongToHandle(m_descriptor);
    DWORD count = 0;
    if (m_descriptor < 0 || !PeekNamedPipe(handle, nullptr, 0, nullptr, &count, nullptr))
        return close();
    QByteArray bytes(count, Qt::Uninitialized);
    if (count > 0) {
        const OwnedHandle event = owned(CreateEventW(nullptr, TRUE, FALSE, nullptr));
        OVERLAPPED reading{.hEvent = event.get()};
        if ((!ReadFile(handle, bytes.data(), count, nullptr, &reading) &&
             GetLastError() != ERROR_IO_PENDING) ||
            !GetOverlappedResult(handle, &reading, &count, TRUE))
            return close();
    }
    // If the other end has been closed meanwhile, the next call notices.
    static char nothing = 0;
    if (!m_notifier->isWaiting() &&
        !m_notifier->begin(ReadFile(handle, &nothing, 0, nullptr, &m_notifier->operation)))
        SetEvent(m_notifier->event.get());
    if (count > 0)
        emit received(bytes.first(count));
}

void Pipe::write(std::string_view bytes)
{
    m_backlog.append(bytes);
    flush();
}

void Pipe::flush()
{
    constexpr qsizetype mostBytesPerWrite = 1 << 18;
    if (m_descriptor < 0)
        return close();
    const HANDLE handle = LongToHandle(m_descriptor);
    Notifier &notifier = *m_notifier;
    bool hasWritten = false;
    while (!notifier.isWaiting()) {
        if (std::exchange(notifier.isActive, false)) {
            DWORD count = 0;
            if (!GetOverlappedResult(handle, &notifier.operation, &count, TRUE))
                return close();
            m_backlog.remove(0, count);
            hasWritten = true;
        }
        if (m_backlog.isEmpty()) {
            ResetEvent(notifier.event.get());
            break;
        }
        notifier.outgoing = m_backlog.first(std::min(m_backlog.size(), mostBytesPerWrite));
        if (!notifier.begin(WriteFile(handle, notifier.outgoing.constData(),
                                      static_cast<DWORD>(notifier.outgoing.size()), nullptr,
                                      &notifier.operation)))
            return close();
    }
    if (hasWritten)
        emit written();
}

void Pipe::close()
{
    m_backlog.clear();
    if (m_descriptor < 0)
        return;
    m_notifier->watcher.stop();
    const OwnedHandle handle(LongToHandle(std::exchange(m_descriptor, -1)));
    // Windows uses the operation's memory until it has confirmed the cancellation.
    if (DWORD count = 0; m_notifier->isWaiting()) {
        CancelIoEx(handle.get(), &m_notifier->operation);
        GetOverlappedResult(handle.get(), &m_notifier->operation, &count, TRUE);
    }
    emit closed();
}

} // namespace kwb
