#pragma once

#include <QObject>

#include <functional>
#include <mutex>

namespace kwb {

/// Runs `job` later, on the receiver's thread. All that crosses between our threads goes this way.
inline void handOver(QObject &receiver, std::function<void()> job)
{
    // Qt orders the two sides too, but inside its library, where ThreadSanitizer cannot see it.
    static std::mutex order;
    const std::lock_guard sending(order);
    QMetaObject::invokeMethod(
        &receiver,
        [job = std::move(job)] {
            order.lock();
            order.unlock();
            job();
        },
        Qt::QueuedConnection);
}

} // namespace kwb
