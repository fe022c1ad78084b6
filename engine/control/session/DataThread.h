#pragma once

#include "common/data/FileView.h"

#include <QObject>

#include <optional>
#include <thread>

namespace kwb {

/// Does slow work on large data, such as hashing or copying a file, on a thread of its own.
/// Callbacks and signals arrive on the caller's thread. The destructor stops the work.
class DataThread : public QObject
{
    Q_OBJECT

public:
    /// May throw InputError. It must call the watcher often, which is how it is stopped.
    using Work = std::function<void(const DataWatcher &)>;

    /// How some work ended.
    struct Outcome {
        std::string error; ///< empty if the work was completed
        bool wasStopped = false;
    };
    using Completion = std::function<void(const Outcome &)>;

    using QObject::QObject;

    /// Starts the work. Earlier work is stopped, and its completion is never called.
    void start(Work work, Completion done);
    /// Makes the work end soon, as stopped.
    void stop() { m_thread.request_stop(); }

signals:
    void progressed(const kwb::DataProgress &progress);

private:
    Outcome perform(const Work &work, const std::stop_token &stop);

    int m_workCount = 0;
    std::jthread m_thread;
};

} // namespace kwb
