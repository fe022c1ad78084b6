#pragma once

#include "control/history/InputFolder.h"
#include "control/results/Run.h"

#include <QLockFile>
#include <QSqlDatabase>
#include <QTemporaryDir>
#include <QVariant>

#include <filesystem>

class QSqlQuery;

namespace kwb {

/// Whether the history has copies of a run's input files. A later value outranks an earlier one.
enum class InputState { None, Kept, NotKept, Freed };
template <>
inline constexpr std::array enumNames<InputState> = {"none", "kept", "not kept", "freed"};

/// The facts about a stored run that a list of runs shows.
struct StoredRun {
    std::string id;
    std::string created;
    std::string name;
    std::string scenario;
    std::string command;
    std::string devices;
    std::int64_t points = 0; ///< those that were measured, without the skipped and cancelled ones
    std::string summary;     ///< empty if the run is still going, or was cut short
    InputState inputs = InputState::None;
    std::int64_t inputBytes = 0;
    bool isRunning = false; ///< in this program or in another

    /// Such as "4 GiB, kept". Empty if the run has no input files.
    std::string inputsText() const;
    /// The summary, or else why the run has none.
    std::string outcome() const;
};

/// Tells the user what History::freeInputs() achieved.
std::string freedInputsText(std::int64_t freedBytes, std::int64_t remainingBytes);

/// Stores every run in an SQLite file, which several processes may write at once. A run consists of
/// series (one curve for each device), and a series of points (one measurement for each size n).
/// The first call opens the file, and all later calls must come from the same thread. Each call
/// throws InputError with the reason if it fails.
class History
{
public:
    static constexpr int schemaVersion = 1;

    /// `warn` is called when a damaged file is renamed and replaced by an empty history.
    History(std::filesystem::path file, std::function<void(const std::string &)> warn);
    ~History();
    History(const History &) = delete;
    History &operator=(const History &) = delete;

    /// The path of the user's history, under $XDG_DATA_HOME.
    static std::filesystem::path defaultFile();

    /// Gives each series of `run` its device's ceilings, from the set-up or else as stored, and
    /// stores the run's set-up. Call this function before adding the run's first point.
    void begin(Run &run);
    /// Stores points of the run `id`. Once the call returns, killing the program cannot lose them.
    void add(const std::string &id, const std::vector<IndexedPoint> &points);
    /// Stores the summary of a finished run. If the run measured its devices' peak rates,
    /// `peakSeries` are its series; otherwise `peakSeries` is empty.
    void end(const std::string &id, const std::string &summary,
             const std::vector<Series> &peakSeries);
    /// Gives up recording the current run, which is then listed as cut short.
    void abandon() { m_runLock.reset(); }

    /// Stores the rates that the series of peak scenarios have reached as their devices' ceilings.
    void keepPeaks(const std::vector<Series> &peakSeries);
    Peaks peaksOf(const Device &device);

    /// Lists the stored runs, newest first.
    std::vector<StoredRun> list();
    /// Loads a run. `key` is its id, the start or end of its id, its name, or "last".
    Run load(const std::string &key);
    void rename(const std::string &id, const std::string &name);
    /// Deletes runs, and the copies of input files that only they need.
    void remove(const std::vector<std::string> &ids);

    /// Holds the copies of the runs' input files. A run may add its copies after begin().
    const InputFolder &inputFolder() const { return m_inputFolder; }
    /// Deletes the copies of input files that only these runs need, and returns their size.
    std::int64_t freeInputs(const std::vector<std::string> &ids);

private:
    std::filesystem::path copyToTemporaryFolder();
    void open();
    void renameDamagedFile();
    /// Opens the file if need be and runs `action`. If the file is damaged, starts a new file and
    /// runs `action` again.
    void withDatabase(const std::function<void()> &action);
    void transaction(const std::function<void()> &action);
    QSqlQuery execute(const char *statement, const QVariantList &values = {});
    void throwIfFailed(const QSqlQuery &query) const;
    /// Advances to the next row, and returns false after the last row. Unlike QSqlQuery::next(),
    /// the function throws on an error.
    bool nextRow(QSqlQuery &query) const;
    QString findId(const std::string &key);
    bool hasInputTable();
    void insertInputs(const Run &run);
    void describeInputs(std::vector<StoredRun> &runs);
    void removeUnneededInputs();
    QString runLockPath(const std::string &id) const;
    bool isRunning(const std::string &id) const;

    std::filesystem::path m_file;
    InputFolder m_inputFolder;
    std::function<void(const std::string &)> m_warn;
    std::optional<QTemporaryDir>
        m_temporaryFolder; ///< holds a copy of the file, if the file's folder is read-only
    QSqlDatabase m_database;
    /// Held from begin() to end(), so that any program can tell a live run from a killed one.
    std::optional<QLockFile> m_runLock;
};

} // namespace kwb
