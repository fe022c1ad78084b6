#pragma once

#include "control/results/BufferFile.h"
#include "control/scenario/Setup.h"
#include "control/scheduler/Engine.h"

namespace kwb {

/// Reads the device buffers of a point (the measurement at one size n). The reader replays the
/// point: it runs the kernels again in a worker process that keeps the buffers. It then fetches
/// slices (ranges of elements) from that worker, one request at a time.
class BufferReader : public QObject
{
    Q_OBJECT

public:
    explicit BufferReader(Engine &engine);

    /// Chooses the point whose buffers are read. Throws InputError.
    void setPoint(const Setup &setup, const Device &device, std::int64_t n);
    void clear();
    /// Asks for a slice, which arrives in sliceArrived(). The request replaces an earlier one that
    /// has not been sent yet.
    void read(ReadSlice slice);
    /// The plan of the chosen point, of which there must be one.
    const Plan &plan() const { return std::get<Measure>(m_replay->request).plan; }
    /// Starts saving a whole buffer, in the format of the file's name. Throws InputError.
    void save(const std::string &buffer, const std::filesystem::path &file);
    /// Reads a whole buffer for pictureArrived(), in place of any that is still being read. Throws
    /// InputError.
    void readPicture(const std::string &buffer);

signals:
    void pictureArrived(const std::shared_ptr<kwb::PictureWriter> &picture);
    void sliceArrived(const kwb::Slice &slice);
    void failed(const QString &reason);
    /// `remark` may be empty.
    void saved(const QString &remark);

private:
    /// Reads a whole buffer, slice by slice.
    struct Transfer {
        std::string buffer;
        bool isSaving = false; ///< otherwise the buffer is read for its picture
        std::function<void(const Slice &)> take;
        std::function<void()> complete;
        std::int64_t next = 0; ///< the first element that has not arrived yet
    };

    void sendNextRequest();
    void handleReply(const Reply &reply);
    void continueTransfer(const Slice &slice);

    Engine &m_engine;
    std::optional<Task> m_replay; ///< the task that runs the point again
    /// Whether the worker held the buffers at its last reply. It may have exited since.
    bool m_workerHasBuffers = false;
    bool m_justReplayed = false; ///< the last reply was to the replay, not to a read
    std::optional<ReadSlice> m_sliceToShow;
    std::vector<Transfer> m_transfers;         ///< the first is under way
    int m_requestId = 0;                       ///< the engine's id of the request in progress, or 0
    std::optional<ReadSlice> m_requestedSlice; ///< empty while the point is being replayed
    bool m_requestIsForTransfer = false;
};

} // namespace kwb
