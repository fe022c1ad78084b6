// The part of the workspace that relates the shown run to the edits made since: which files have
// changed, and how to run the same case on the edited source.

#include "common/model/Lists.h"
#include "control/results/FindingChanges.h"
#include "control/scenario/Configurations.h"
#include "control/scenario/ScenarioWriter.h"
#include "control/session/Replay.h"
#include "gui/window/Workspace.h"

#include <algorithm>

namespace kwb {
namespace {

/// Whether two guessed scenarios launch the same kernels over the same work-items, with parameters
/// of the same names and types. The arguments of either then fit the other's source.
bool haveSameLaunches(const Scenario &one, const Scenario &other)
{
    const auto isSameLaunch = [](const LaunchSpec &a, const LaunchSpec &b) {
        return a.kernel.text == b.kernel.text && textsOf(a.size) == textsOf(b.size) &&
               textsOf(a.local) == textsOf(b.local) &&
               std::ranges::equal(a.arguments, b.arguments, {}, &Binding::name, &Binding::name);
    };
    const auto keepsItsType = [&other](const BufferSpec &buffer) {
        const auto same = std::ranges::find(other.body.buffers, buffer.name, &BufferSpec::name);
        return same != other.body.buffers.end() && same->type.text == buffer.type.text;
    };
    return std::ranges::equal(one.body.launches, other.body.launches, isSameLaunch) &&
           std::ranges::all_of(one.body.buffers, keepsItsType) && one.structs == other.structs;
}

} // namespace

TextReader Workspace::readerWithEdits()
{
    return [&documents = project().documents()](const std::filesystem::path &file) {
        return contains(documents.all(), file.lexically_normal(), &Document::path)
                   ? documents.read(file)
                   : readText(file);
    };
}

std::vector<RunFile> Workspace::filesOfShownRun()
{
    return shownRun() ? filesOfRun(shownRun()->setup.scenario, readerWithEdits())
                      : std::vector<RunFile>();
}

/// A kernel file's arguments are guessed anew after each edit. As long as the user has set none of
/// them, other guesses are no change that the user made.
bool Workspace::hasOnlyGuessedAnew() const
{
    const Project &open = m_session.project();
    return open.preparation().isGuessed() && !open.isCorrected() &&
           open.source().form == ProgramForm::Source &&
           haveSameLaunches(shownRun()->setup.scenario, scenario());
}

bool Workspace::isStale() const
{
    if (!showsThisProject())
        return false;
    // A run with another range is still a run of the same scenario.
    Scenario measured = shownRun()->setup.scenario;
    measured.range = scenario().range;
    return !std::ranges::equal(measured.sources, scenario().sources, {}, &SourceSpec::text,
                               &SourceSpec::text) ||
           (!hasOnlyGuessedAnew() && toToml(measured, {}) != toToml(scenario(), {}));
}

int Workspace::earlierIndex() const
{
    const auto earlier = shownRun() ? m_earlierRuns.find(shownRun()->id) : m_earlierRuns.end();
    return earlier != m_earlierRuns.end() ? earlier->second : -1;
}

void Workspace::runAgain()
{
    if (isBusy())
        return;
    const int index = shownIndex();
    const auto isOpen = [this](const RunFile &file) {
        return contains(project().documents().all(), file.path, &Document::path);
    };
    // A new kernel and a copy of a built-in one have no files yet, and run from the editor.
    const bool hasFiles = project().origin() == Project::Origin::KernelFile ||
                          project().origin() == Project::Origin::ScenarioFile;
    const bool saves = hasFiles && (index < 0 || showsThisProject() ||
                                    std::ranges::any_of(filesOfShownRun(), isOpen));
    if (saves && !attempt([this] { project().saveSources(); }, "Not saved: "))
        return;
    if (index < 0)
        return start();
    m_startWhenReady.reset();
    m_repeatWhenReady = index;
    emit setupChanged();
    project().refresh();
    repeatIfReady();
}

void Workspace::repeatIfReady()
{
    if (!m_repeatWhenReady || !inventory() || project().isBusy())
        return;
    const int index = *std::exchange(m_repeatWhenReady, std::nullopt);
    emit setupChanged();
    if (isBusy())
        return;
    if (shownIndex() != index)
        showRun(index);
    if (showsThisProject() && !project().problem().empty()) {
        emit notice(Severity::Error, "Not run: " + QString::fromStdString(project().problem()));
        emit remediesOffered(project().problemRemedies());
        return emit buildErrorRequested();
    }
    // If the shown run left some findings open and added none, its own earlier run says more.
    int earlier = index;
    if (earlierIndex() >= 0) {
        const FindingChanges changes = compareFindings(runs()[earlierIndex()], *shownRun());
        if (changes.uncheckedCount() > 0 && changes.added.empty())
            earlier = earlierIndex();
    }
    attempt([this, earlier] { startRun(setupOfSameCase(), earlier); }, "Not run: ");
}

Setup Workspace::setupOfSameCase()
{
    Setup setup = setupOfRun(*shownRun(), *inventory(), tickedDevices());
    // A larger budget changes only how much is checked.
    Setup current;
    m_session.request().applySettings(current);
    setup.budget = {std::max(setup.budget.time, current.budget.time),
                    std::max(setup.budget.memoryBytes, current.budget.memoryBytes)};
    // Only a sweep takes lists of values. Another study had one configuration chosen for it.
    const bool fitsTheStudy = setup.kind == StudyKind::Sweep || axesOf(scenario()).empty();
    if (showsThisProject() && !hasOnlyGuessedAnew() && fitsTheStudy) {
        project().reopenChangedInputs();
        setup.scenario = scenario();
    } else {
        setup.scenario.loadSources(readerWithEdits());
    }
    return setup;
}

} // namespace kwb
