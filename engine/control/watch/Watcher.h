#pragma once

#include "common/platform/UserProgram.h"
#include "control/watch/Examiner.h"
#include "watch/channel/WatchControl.h"

#include <QTemporaryDir>

#include <list>

namespace kwb {

/// Runs a user's program with the watching libraries in it, gathers what they report, and has the
/// launches that went wrong examined and saved. Destroying the Watcher leaves the program running.
class Watcher : public QObject
{
    Q_OBJECT

public:
    /// Starts the program. `config.workerFolder` is the folder of the product's programs. Throws
    /// InputError.
    Watcher(WatchSettings settings, const EngineConfig &config);

    const WatchReport &report() const { return m_report; }
    LaunchLog &log() { return m_log; }
    UserProgram &program() { return *m_program; }
    /// The file that takes the program's stdout and stderr, if the settings ask for one.
    std::filesystem::path outputFile() const { return m_folder / "output"; }
    /// Whether a launch is being replayed or saved.
    bool isExamining() const { return m_examiner && m_examiner->pending() > 0; }
    bool isFinished() const { return m_isFinished; }
    /// Ends the watch at once. Launches that are still being examined are lost.
    void abandon();

signals:
    void changed();
    /// A launch has gone wrong, and is about to be saved. The program may still be running.
    void suspected(const QString &text);
    /// A catch has been added to the report.
    void caught(const kwb::Catch &added);
    /// The program has ended, and the report is complete.
    void finished();

private:
    WatchControl &control() { return *reinterpret_cast<WatchControl *>(m_control->bytes().data()); }
    void createControl(const std::filesystem::path &binFolder);
    void poll();
    void findNewProcesses();
    bool readProcesses();
    void submit(Candidate candidate);
    bool takeOutcomes();
    void finish();

    WatchSettings m_settings;
    QTemporaryDir m_temporary;
    std::filesystem::path m_folder;
    std::optional<SharedFile> m_control;
    WatchReport m_report;
    LaunchLog m_log;
    Clock::time_point m_startTime = Clock::now();
    std::optional<UserProgram> m_program;
    std::vector<int> m_unopened; ///< processes that have a number, but no ring yet
    int m_knownProcesses = 0;
    std::list<WatchedProcess> m_processes;
    std::optional<Examiner> m_examiner;
    QTimer m_timer;
    bool m_isFinished = false;
};

} // namespace kwb
