#pragma once

#include "control/scenario/Catalog.h"
#include "control/session/Documents.h"
#include "control/session/Preparation.h"

namespace kwb {

/// The scenario that is open, with its files and its unsaved edits. After each change, the project
/// reads the sources again and has a Preparation make the scenario ready to run.
class Project : public QObject
{
    Q_OBJECT

public:
    enum class Origin {
        BuiltIn,
        Unsaved, ///< a new kernel or an edited built-in, whose files exist only in memory
        KernelFile,
        ScenarioFile
    };

    Project(Engine &engine, const Catalog &catalog, SessionMode mode);

    // These four functions throw InputError, and then leave the project as it was.
    /// Opens the kernel files, scenario file or built-in that the request names, and applies the
    /// options that change a scenario.
    void open(const UserRequest &request);
    /// Starts a new kernel that has no file yet.
    void create();
    void saveSources();
    /// Saves a scenario file. Sources without files are saved beside it, and others in place.
    void saveAs(const std::filesystem::path &file, const std::string &range);

    Origin origin() const { return m_origin; }
    /// The built-in id or the path that opens this project again; empty if it is unsaved. Several
    /// files that make one source stand on a line each.
    const std::string &target() const { return m_target; }
    static std::vector<std::string> operandsOf(const std::string &target);
    /// Whether closing the project would lose something that the user did.
    bool hasUnsavedWork() const { return m_corrected || m_documents.isModified(); }
    /// Whether the user has edited the scenario, as opposed to its sources, since it was opened.
    bool isCorrected() const { return m_corrected; }
    /// Whether opening target() would give another scenario than the one here.
    bool hasUnsavedScenario() const;

    const Scenario &scenario() const { return m_scenario; }
    const SourceSpec &source() const { return m_preparation.source(); }
    const Preparation &preparation() const { return m_preparation; }
    Documents &documents() { return m_documents; }
    std::vector<Finding> buildErrors() const;

    /// Whether the latest change is still being prepared.
    bool isBusy() const { return m_busy; }
    /// Why the scenario cannot run; empty if it can.
    const std::string &problem() const { return m_problem; }
    const std::vector<Remedy> &problemRemedies() const { return m_problemRemedies; }

    /// Sets the device whose compiler is asked, and the range that the user gave, if any.
    void setDeviceAndRange(const std::optional<Device> &device, const std::optional<Range> &range);
    /// Asks the compiler for the kernels' signatures. A built-in is not compiled until its
    /// parameters are to be shown.
    void requestSignatures();
    /// Data files are not watched, so this must be called before each run. Throws InputError.
    void reopenChangedInputs() { m_scenario.reopenChangedInputs(); }
    void editSource(const std::filesystem::path &path, std::string bytes);
    /// `change` gets the scenario and the launches of source(). If it leaves a launch without a
    /// size, the size and the missing arguments are guessed.
    void edit(const std::function<void(Scenario &, std::vector<LaunchSpec> &launches)> &change);
    void pickKernel(std::size_t launch, const std::string &kernel);
    void guessAgain();
    /// Checks the output against another kernel of the source; an empty name removes that check.
    void setReferenceKernel(const std::string &kernel);
    /// Agrees to run the scenario's reference command. That is no edit of the scenario.
    void allowCommand();
    /// Prepares the latest change at once, without waiting for a pause in the typing.
    void refresh();

signals:
    void opened();
    void changed();
    void notice(kwb::Severity severity, const QString &text);

private:
    void adopt(Scenario scenario, Origin origin, const UserRequest &request);
    void beginEdit();
    void scheduleRefresh();
    void onFileChanged(const std::filesystem::path &path);
    void detectLanguage();

    const Catalog &m_catalog;
    SessionMode m_mode;
    Scenario m_scenario;
    Preparation m_preparation;
    Documents m_documents;
    QTimer m_typingTimer;
    Origin m_origin = Origin::BuiltIn;
    std::string m_target;
    bool m_corrected = false; ///< the user has edited the scenario since it was opened
    bool m_busy = false;
    std::string m_problem;
    std::vector<Remedy> m_problemRemedies;
};

} // namespace kwb
