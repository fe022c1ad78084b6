#pragma once

#include "control/results/BufferFile.h"
#include "control/scenario/Setup.h"
#include "control/scheduler/Engine.h"

#include <deque>

namespace kwb {

/// Reads the device buffers of a point (the measurement at one size n). The reader replays the
/// point: it runs the kernels again in a worker process that keeps the buffers. It then puts
/// questions to that worker, one at a time.
class BufferReader : public QObject
{
    Q_OBJECT

public:
    explicit BufferReader(Engine &engine);

    /// Chooses the point whose buffers are read. Throws InputError.
    void setPoint(const Setup &setup, const Point &point);
    /// Forgets the point. No question that has been asked will be answered.
    void clear();
    /// The plan of the chosen point, of which there must be one.
    const Plan &plan() const { return std::get<Measure>(m_replay->request).plan; }

    /// Asks a question. It replaces any of the same kind and `asker` that has not been sent yet.
    void ask(const void *asker, ViewBuffer question,
             const std::function<void(const ViewAnswer &)> &answered);
    /// Starts saving a whole buffer, in the format of the file's name. Throws InputError.
    void save(const std::string &buffer, const std::filesystem::path &file);
    bool isSaving() const { return m_fileBeingSaved.has_value(); }
    /// Ends the saving after the part that is being read, and then emits failed().
    void stopSaving() { m_stopsSaving = true; }

signals:
    void savingProgressed(std::int64_t savedElements, std::int64_t allElements);
    /// Reading or saving has ended early. Unless stopSaving() was the cause, no question that has
    /// been asked will be answered.
    void failed(const QString &reason);
    /// `remark` may be empty.
    void saved(const QString &remark);

private:
    struct Question {
        std::pair<const void *, std::size_t> key; ///< the asker, and the kind of question
        Request request;
        std::function<void(const Reply &)> answered;
    };

    void enqueue(Question question);
    void saveFrom(const std::string &buffer, std::int64_t first);
    /// Ends any saving, and emits failed().
    void fail(const std::string &reason);
    void sendNextRequest();
    void handleReply(const Reply &reply);

    Engine &m_engine;
    std::optional<Task> m_replay; ///< the task that runs the point again
    /// Whether the worker held the buffers at its last reply. It may have exited since.
    bool m_workerHasBuffers = false;
    bool m_justReplayed = false; ///< the last reply was to the replay, not to a question
    std::deque<Question> m_waiting;
    std::optional<Question> m_sent; ///< empty while the point is being replayed
    int m_requestId = 0;            ///< the engine's id of the request in progress, or 0
    std::optional<BufferFile> m_fileBeingSaved;
    bool m_stopsSaving = false;
    /// Saving a list runs the time steps again, which changes the buffers. Other questions then
    /// wait until the point has been replayed.
    bool m_savingRunsSteps = false;
};

} // namespace kwb
