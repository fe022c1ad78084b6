#pragma once

#include "common/platform/windows/base/Win32.h"

#include <QCoreApplication>
#include <QPointer>

#include <array>
#include <functional>
#include <thread>

namespace kwb {

/// Calls a function from its parent's event loop for as long as a handle is signalled. It takes the
/// place of QWinEventNotifier, which Wine's thread pool may call back after its destruction.
class HandleWatcher : public QObject
{
public:
    HandleWatcher(HANDLE handle, std::function<void()> signalled, QObject *parent)
        : QObject(parent), m_signalled(std::move(signalled)), m_thread([this, handle] {
              while (waitFor(handle)) {
                  QCoreApplication::postEvent(this, new QEvent(QEvent::User));
                  waitFor(m_handled.get());
              }
          })
    {}
    ~HandleWatcher() override { stop(); }

    /// The function is not called after this, and the handle may be closed.
    void stop()
    {
        SetEvent(m_stopped.get());
        if (m_thread.joinable())
            m_thread.join();
    }

private:
    bool waitFor(HANDLE handle) const
    {
        const std::array handles = {m_stopped.get(), handle};
        return WaitForMultipleObjects(2, handles.data(), FALSE, INFINITE) == WAIT_OBJECT_0 + 1;
    }

    void customEvent(QEvent * /*event*/) override
    {
        const QPointer alive(this);
        if (m_thread.joinable())
            m_signalled();
        if (alive)
            SetEvent(m_handled.get());
    }

    std::function<void()> m_signalled;
    OwnedHandle m_stopped = owned(CreateEventW(nullptr, TRUE, FALSE, nullptr));
    OwnedHandle m_handled = owned(CreateEventW(nullptr, FALSE, FALSE, nullptr));
    std::thread m_thread;
};

} // namespace kwb
