#pragma once

#include "control/history/History.h"

#include <QThread>

namespace kwb {

/// Runs a History on its own thread, so that a slow or locked file never stalls the caller. Calls
/// return at once and are carried out in order. Callbacks and signals arrive on the caller's
/// thread.
class AsyncHistory : public QObject
{
    Q_OBJECT

public:
    explicit AsyncHistory(const std::filesystem::path &file);
    /// Waits until all pending writes are done.
    ~AsyncHistory() override;
    Q_DISABLE_COPY_MOVE(AsyncHistory)

    /// Starts recording a run that was made by Run::of. `withPeaks` later receives the run's series
    /// (its curves), with the stored peak GB/s and GFLOP/s of their devices, and whether the run is
    /// being recorded.
    void begin(const Run &run,
               const std::function<void(const std::vector<Series> &, bool)> &withPeaks);
    /// Stores the measurements that Run::add returned, and then calls `done`, even after an error.
    void add(std::vector<IndexedPoint> points, const std::function<void()> &done);
    void end(const Run &run);

    /// Passes the stored ceilings of each device to `found`, which is called even after an error.
    void findPeaks(const std::vector<Device> &devices,
                   const std::function<void(const std::vector<Peaks> &)> &found);
    void keepPeaks(const std::vector<Series> &peakSeries);

    /// Emits listed() once the runs have been read.
    void list();
    void load(const std::string &id, const std::function<void(const Run &)> &loaded);
    void rename(const std::string &id, const std::string &name);
    void remove(const std::vector<std::string> &ids);
    /// Frees the copies of the runs' input files, and passes the room that this gave to `freed`.
    void freeInputs(const std::vector<std::string> &ids,
                    const std::function<void(std::int64_t)> &freed);
    const InputFolder &inputFolder() const { return m_inputFolder; }

signals:
    /// A stored run has ended, or has been renamed or removed, or its inputs have been freed.
    void changed();
    /// `inputBytes` is the room that all copies of input files take.
    void listed(const std::vector<kwb::StoredRun> &runs, std::int64_t inputBytes);
    void warningRaised(const QString &text);

private:
    void post(std::function<void()> job);
    /// Runs one write of the current recording. A history that cannot be written must not stop the
    /// run, so the first error raises a warning, and the run's later writes are skipped.
    void record(const std::function<void()> &write);
    void warn(const std::string &text);

    const InputFolder m_inputFolder;
    QThread m_thread;
    QObject m_threadContext; ///< lives on m_thread, and receives the posted jobs
    // Only m_thread uses the members below.
    std::optional<History> m_history;
    std::string m_recordedRunId;
    bool m_recordingFailed = false;
};

} // namespace kwb
