#pragma once

#include "control/results/Exports.h"
#include "control/results/FilesInUse.h"
#include "control/results/RunSources.h"
#include "control/session/Session.h"
#include "gui/start/StoryProgress.h"
#include "gui/window/Page.h"
#include "gui/window/RunList.h"
#include "gui/window/ShownRunInputs.h"

namespace kwb {

/// The window's state: the open project, the devices whose check boxes are ticked, the open runs,
/// and one selected point (a measurement at one size n). The workspace passes the user's actions to
/// the Session, which carries out runs, and turns errors into notices (messages for the user).
/// Panels observe and call the workspace, and never each other.
class Workspace : public RunList
{
    Q_OBJECT

public:
    /// Receives an action that would replace the project, and runs it if the user agrees.
    using ReplaceConfirmation = std::function<void(const std::function<void()> &action)>;

    Workspace(const EngineConfig &config, Catalog catalog,
              const std::filesystem::path &historyFile);

    Session &session() { return m_session; }
    Engine &engine() { return m_session.engine(); }
    AsyncHistory &history() { return m_session.history(); }
    MachineList &machineList() { return m_session.machines(); }
    Project &project() { return m_session.project(); }
    const Scenario &scenario() const { return m_session.project().scenario(); }
    const EngineConfig &engineConfig() const { return m_config; }
    /// Empty until the local devices have been found.
    const std::optional<Inventory> &inventory() const { return m_session.machines().inventory(); }

    void setReplaceConfirmation(ReplaceConfirmation confirm) { m_confirm = std::move(confirm); }
    /// Opens a scenario (kernels with their sizes and arguments). `target` is the id of a built-in
    /// scenario, or the path of a file. A failure becomes a notice, and changes nothing.
    /// The scenario gets the range and options that it last had, and `afterwards` is called once it
    /// is open.
    void open(const std::string &target, const std::function<void()> &afterwards = {});
    /// Like open(), but a kernel file is also run at once, and a JSON file is shown as a saved run.
    void openAndTry(const std::string &target);
    /// Like the above, for one target or for several files that make one source. Data files
    /// among them become the inputs of that kernel, or of the open one.
    void openAndTry(const QStringList &files);
    /// Like open(), and then starts a run on the device with the id `device`, if that is present.
    void openAndStart(const std::string &target, const std::string &device, StudyKind kind);
    /// Replaces the project with a new, unsaved kernel.
    void create();

    /// Opens the story's first scenario, and starts the run that shows the failure.
    void startStory(const Story &story);
    /// Says which step of a story the shown run is. Empty outside a story.
    std::string storyText() const;
    /// What leads to the story's next step, once the shown run has ended. Empty outside a story.
    std::vector<Remedy> storyRemedies() const;

    /// The text to show for an option, valid or not: what the user typed, or else the default.
    std::string option(const std::string &name) const;
    void setOption(const std::string &name, const std::string &text);
    /// Gives each option its default, apart from the range.
    void resetOptions();
    /// The ids of the ticked devices, including devices that are absent or cannot run the scenario.
    const std::vector<std::string> &tickedIds() const { return m_tickedIds; }
    void setTickedIds(std::vector<std::string> ids);
    std::vector<Device> tickedDevices() const;
    /// The ticked devices that can run the scenario.
    std::vector<Device> devices() const;
    /// The machine of a ticked device, while that machine is still listing its devices. Null if
    /// there is no such machine, or if another ticked device can be used already.
    const Machine *awaitedMachine() const;

    /// Why start() would not start a run; empty if it would.
    std::string whyNotRunnable() const;
    /// Starts a run as soon as the devices are known and the latest edits have been compiled and
    /// checked.
    void start(StudyKind kind = StudyKind::Sweep);
    /// Whether start() is waiting for the devices or the compiler.
    bool isStarting() const { return m_startWhenReady || m_repeatWhenReady; }
    /// Starts a diagnosis or a profile, which examine one size n. Either repeats the selected point
    /// with that point's own set-up. If the source has changed since, the current set-up is used at
    /// that point's n. If no point is selected, the current set-up is used at the range's last n.
    void examine(StudyKind kind);
    /// Repeats an open run, on the ticked devices if the run's own devices are absent.
    void rerun(int index);
    /// Saves the sources, and repeats the shown run on them as they are now: the same study, sizes
    /// and options. The arguments are the same too, unless the user or the kernel needs others.
    void runAgain();
    /// The run with whose findings those of the shown run are compared, or -1. Only a run that
    /// runAgain() started has one.
    int earlierIndex() const;
    /// Starts work on the devices that keeps its own results and adds no run to the list, such as a
    /// measurement of accuracy.
    void startStudyWithoutRun(std::shared_ptr<Study> study);
    bool isBusy() const { return m_session.isBusy(); }
    void stop();
    /// Fixes each tuned parameter at its value in `configuration`: TILE=[8, 16] becomes TILE=16.
    void apply(const Configuration &configuration);

    /// The scenario, device and settings with which the selected point was measured. Throws
    /// InputError if the point cannot be run again here, or not yet: selectionChanged() is emitted
    /// once the run's input files have been read.
    Setup setupOfSelectedPoint();
    /// Whether the shown run was made from the open project, in any version.
    bool showsThisProject() const;
    /// Whether the shown run's scenario has been edited since the run.
    bool isStale() const;
    /// The source files as the shown run used them, and whether each has been edited since.
    std::vector<RunFile> filesOfShownRun();
    /// Throws InputError if writing `file` would replace the history, or a file of the project or
    /// of an open run. A scenario file may be replaced only if `asScenario` is set.
    void checkOutput(const std::filesystem::path &file, bool asScenario) const;
    void exportRun(const std::filesystem::path &path, Export format);
    /// Writes a stand-alone program that repeats the selected point, and reports the outcome in a
    /// notice.
    void writeReproducer(const std::filesystem::path &folder);

    /// Runs `action`, and turns an InputError into a notice that starts with `prefix`. Returns
    /// whether the action succeeded.
    bool attempt(const std::function<void()> &action, const QString &prefix = {});

signals:
    void inventoryChanged();
    /// An option, a tick or anything else that whyNotRunnable() depends on has changed.
    void setupChanged();
    void progressed(const kwb::StudyProgress &progress);
    void studyWithoutRunProgressed(const kwb::StudyProgress &progress);
    void studyWithoutRunFinished();
    void pageRequested(kwb::Page page);
    /// Asks the window to show the field in which an option is set.
    void optionRequested(const std::string &name);
    /// Asks the window to trigger its action with this object name, such as "shrink".
    void actionRequested(const QString &name);
    /// Asks the Source page to show a line, which is numbered as in the shown run's source.
    void sourceRequested(const std::string &file, int line);
    /// Asks the Source page to show the project's first build error.
    void buildErrorRequested();
    /// The finding that is open in the list of findings; an empty one if none is.
    void findingChosen(const kwb::Finding &finding);
    /// Asks the Data page to show an element of one of the selected point's buffers.
    void elementRequested(const std::string &buffer, std::int64_t index);
    void printed(const QByteArray &text);
    void notice(kwb::Severity severity, const QString &text);
    /// What to try about the notice that has just been emitted.
    void remediesOffered(const std::vector<kwb::Remedy> &remedies);

private:
    Setup selectedSetupWithoutInputs() const;
    /// Loads the set-up's input files, and then calls `use`. Errors become notices that start with
    /// `prefix`.
    void withInputs(Setup setup, const std::function<void(Setup)> &use, const QString &prefix = {});
    /// Turns work that failed or was stopped into a notice. Returns whether the work succeeded.
    bool report(const DataThread::Outcome &outcome, const QString &prefix);
    /// The run's findings are to be compared with those of the open run `earlier`, unless it is -1.
    void startRun(Setup setup, int earlier = -1);
    void repeatIfReady();
    Setup setupOfSameCase();
    bool hasOnlyGuessedAnew() const;
    /// Reads an open file with its unsaved edits, and any other file from disk.
    TextReader readerWithEdits();
    /// Calls `change`, which opens another project or throws InputError, and then `afterwards`.
    void replaceProject(const std::function<void()> &change,
                        const std::function<void()> &afterwards);
    void onProjectOpened();
    void updateDevicesAndRange();
    void selectTickedDevices();

    EngineConfig m_config;
    Session m_session;
    ShownRunInputs m_shownRunInputs;
    ReplaceConfirmation m_confirm = [](const auto &action) { action(); };
    std::vector<std::string> m_tickedIds;
    std::optional<StudyKind> m_startWhenReady;
    std::optional<int> m_repeatWhenReady;     ///< the run for which runAgain() awaits the compiler
    std::map<std::string, int> m_earlierRuns; ///< each earlierIndex(), by the later run's id
    bool m_isReplacingProject = false;        ///< as opposed to opening the same work again
    std::string m_openedTarget; ///< the project's target at the time when it was opened
    /// The range and options that each scenario had when it was left, by its target.
    std::map<std::string, UserRequest> m_leftRequests;
    std::optional<StoryProgress> m_story;
    FilesInUse m_files; ///< the history, and the JSON files of open runs
};

} // namespace kwb
