#include "gui/window/Workspace.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/reproducer/Reproducer.h"
#include "control/results/OutputFile.h"
#include "control/scenario/DeviceChoice.h"
#include "control/scenario/Machines.h"
#include "control/scenario/ReferenceOptions.h"
#include "control/session/Replay.h"

#include <algorithm>

namespace kwb {

Workspace::Workspace(const EngineConfig &config, Catalog catalog,
                     const std::filesystem::path &historyFile)
    : m_config(config),
      m_session(SessionMode::Interactive, {}, config, std::move(catalog), historyFile),
      m_shownRunInputs(history().inputFolder())
{
    m_files.addHistory(historyFile);
    machineList().search("");
    connect(&history(), &AsyncHistory::warningRaised, this,
            [this](const QString &text) { emit notice(Severity::Warning, text); });
    connect(&machineList(), &MachineList::notice, this, &Workspace::notice);
    connect(&machineList(), &MachineList::changed, this, [this] {
        updateDevicesAndRange();
        emit inventoryChanged();
    });
    connect(&project(), &Project::opened, this, &Workspace::onProjectOpened);
    connect(&project(), &Project::changed, this, &Workspace::updateDevicesAndRange);
    connect(&project(), &Project::notice, this, &Workspace::notice);
    connect(&engine(), &Engine::printed, this, &Workspace::printed);
    connect(&engine(), &Engine::progressed, this, [this](int, const StudyProgress &progress) {
        if (isRunning())
            emit progressed(progress);
        else
            emit studyWithoutRunProgressed(progress);
    });
    connect(&m_shownRunInputs, &ShownRunInputs::ready, this, &Workspace::selectionChanged);
    connect(&m_session, &Session::dataWorkChanged, this, &Workspace::setupChanged);
    connect(&m_session, &Session::pointsAdded, this, &Workspace::scheduleUpdate);
    connect(&m_session, &Session::peaksFound, this, &Workspace::scheduleUpdate);
    connect(&m_session, &Session::finished, this, [this] {
        if (isRunning())
            endRun();
        else
            emit studyWithoutRunFinished();
        emit setupChanged();
    });
}

bool Workspace::attempt(const std::function<void()> &action, const QString &prefix)
{
    try {
        action();
    } catch (const InputError &error) {
        emit notice(Severity::Error, prefix + QString::fromStdString(error.message()));
        emit remediesOffered(error.remedies());
        return false;
    }
    return true;
}

std::string Workspace::option(const std::string &name) const
{
    const UserRequest &request = m_session.request();
    return name == "range" && !request.has(name) ? scenario().range.text : request.value(name);
}

void Workspace::setOption(const std::string &name, const std::string &text)
{
    // A range that equals the scenario's default is not stored, so that later changes to that
    // default take effect.
    const bool isScenariosRange = name == "range" && text == scenario().range.text;
    m_session.setOption(name, isScenariosRange ? std::vector<std::string>() : std::vector{text});
    emit setupChanged();
}

void Workspace::setTickedIds(std::vector<std::string> ids)
{
    m_tickedIds = std::move(ids);
    selectTickedDevices();
    emit setupChanged();
}

/// Updates the session's options after the project or the list of devices has changed, and starts a
/// run that was waiting. Ticks the best device if no ticked device can be used.
void Workspace::updateDevicesAndRange()
{
    if (inventory() && devices().empty() && !awaitedMachine()) {
        if (const auto best = bestDevice(*inventory(), scenario()))
            m_tickedIds.push_back(best->id());
    }
    selectTickedDevices();
    setOption("range", option("range"));
    if (m_startWhenReady)
        start(*m_startWhenReady);
    repeatIfReady();
}

void Workspace::selectTickedDevices()
{
    std::vector<std::string> selectors;
    for (Device &device : devices()) {
        // A local device gets an explicit machine name. Without one, its id would also select the
        // device with the same id on a remote machine.
        if (!device.machine.isRemote())
            device.machine.name = localName;
        selectors.push_back(device.id());
    }
    m_session.setOption("device", selectors);
}

std::vector<Device> Workspace::tickedDevices() const
{
    std::vector<Device> devices = inventory().value_or(Inventory()).devices;
    std::erase_if(devices,
                  [this](const Device &each) { return !contains(m_tickedIds, each.id()); });
    return devices;
}

std::vector<Device> Workspace::devices() const
{
    std::vector<Device> devices = tickedDevices();
    std::erase_if(devices, [this](const Device &device) { return !scenario().sourceFor(device); });
    return devices;
}

const Machine *Workspace::awaitedMachine() const
{
    return devices().empty() ? m_session.machines().awaitedFor(m_tickedIds) : nullptr;
}

std::string Workspace::whyNotRunnable() const
{
    if (m_session.isWorkingOnData())
        return "Data files are being read or written";
    if (isBusy())
        return isRunning() ? "A run is in progress"
                           : "Shrinking or a measurement of accuracy is in progress";
    if (scenario().sources.empty())
        return "Choose a scenario";
    if (!inventory())
        return "Still looking for devices";
    if (awaitedMachine())
        return "Still waiting for " + awaitedMachine()->name;
    try {
        if (devices().empty()) {
            m_session.devices(); // throws the reason if there is no device to tick
            return "Tick a device";
        }
        m_session.check();
    } catch (const InputError &error) {
        return error.message();
    }
    return {};
}

void Workspace::start(StudyKind kind)
{
    if (isBusy())
        return;
    const bool isReady = inventory() && !project().isBusy() && !awaitedMachine();
    const bool wasWaiting =
        std::exchange(m_startWhenReady, isReady ? std::nullopt : std::optional(kind)).has_value();
    if (wasWaiting == isReady)
        emit setupChanged();
    if (!isReady && !wasWaiting)
        project().refresh();
    if (!isReady)
        return;
    if (const std::string why = whyNotRunnable(); !why.empty()) {
        emit notice(Severity::Error, QString::fromStdString(why));
        emit remediesOffered(project().problemRemedies());
        emit buildErrorRequested();
        return;
    }
    UserRequest request = m_session.request();
    request.command = nameOf(kind);
    if ((kind == StudyKind::Diagnose || kind == StudyKind::Profile) && selection() &&
        showsThisProject())
        request.set("range", std::to_string(point(*selection()).n));
    attempt([&] {
        project().reopenChangedInputs();
        startRun(m_session.setup(request));
    });
}

void Workspace::examine(StudyKind kind)
{
    if (!selection() || !showsThisProject() || isStale() || project().isBusy())
        return start(kind);
    if (isBusy())
        return;
    attempt([this, kind] {
        Setup current;
        m_session.request().applySettings(current);
        Setup setup = selectedSetupWithoutInputs();
        setup.range = {{point(*selection()).n}};
        setup.budget = current.budget;
        setup.options.samples = current.options.samples;
        setup.setKind(kind, true);
        startRun(std::move(setup));
    });
}

Setup Workspace::setupOfSelectedPoint()
{
    Setup setup = selectedSetupWithoutInputs();
    m_shownRunInputs.attachTo(setup, shownIndex());
    return setup;
}

Setup Workspace::selectedSetupWithoutInputs() const
{
    return setupOfPoint(*shownRun(), selection()->series, point(*selection()),
                        inventory().value_or(Inventory()));
}

void Workspace::rerun(int index)
{
    attempt([&] {
        if (isBusy())
            throw InputError("A run is in progress.");
        startRun(setupOfRun(runs()[index], inventory().value_or(Inventory()), tickedDevices()));
    });
}

void Workspace::apply(const Configuration &configuration)
{
    attempt([&] {
        if (!showsThisProject())
            throw InputError("Open {} first.", shownRun()->setup.scenario.id);
        Scenario applied = configured(scenario(), configuration);
        project().edit([&](Scenario &edited, auto &) {
            applied.id = edited.id;
            edited = std::move(applied);
        });
        project().refresh();
        emit notice(Severity::Note,
                    QString::fromStdString("The next run uses " + configurationText(configuration) +
                                           ". Save to keep it."));
    });
}

bool Workspace::report(const DataThread::Outcome &outcome, const QString &prefix)
{
    if (!outcome.error.empty())
        emit notice(outcome.wasStopped ? Severity::Note : Severity::Error,
                    prefix + QString::fromStdString(outcome.error));
    return outcome.error.empty();
}

void Workspace::withInputs(Setup setup, const std::function<void(Setup)> &use,
                           const QString &prefix)
{
    m_session.loadInputs(std::move(setup), [=, this](Setup loaded, const auto &outcome) {
        if (report(outcome, prefix))
            attempt([&] { use(std::move(loaded)); }, prefix);
    });
}

void Workspace::startRun(Setup setup, int earlier)
{
    m_session.checkConsent(setup); // before the run is listed
    withInputs(
        std::move(setup),
        [this, earlier](Setup loaded) {
            beginRun(Run::of(std::move(loaded)), [this, earlier](Run &run) {
                m_session.start(run);
                m_earlierRuns[run.id] = earlier;
                if (m_story)
                    m_story->noteRun(run, m_session.request());
            });
            emit setupChanged();
        },
        "The run was not started: ");
}

void Workspace::startStudyWithoutRun(std::shared_ptr<Study> study)
{
    m_session.start(std::move(study));
    emit setupChanged();
}

void Workspace::stop()
{
    const bool wasStarting = isStarting();
    m_startWhenReady.reset();
    m_repeatWhenReady.reset();
    if (wasStarting)
        emit setupChanged();
    m_session.stop();
}

bool Workspace::showsThisProject() const
{
    return shownRun() && !shownRun()->setup.scenario.sources.empty() &&
           !scenario().sources.empty() && shownRun()->setup.scenario.base == scenario().base &&
           shownRun()->setup.scenario.sources[0].file.text == scenario().sources[0].file.text &&
           (m_session.project().origin() != Project::Origin::BuiltIn ||
            shownRun()->setup.scenario.id == scenario().id);
}

void Workspace::checkOutput(const std::filesystem::path &file, bool asScenario) const
{
    FilesInUse files = m_files;
    const auto add = [&](Scenario used) {
        if (asScenario)
            used.path.clear();
        files.add(used);
    };
    add(scenario());
    for (const Run &run : runs())
        add(run.setup.scenario);
    files.checkOutput(file);
}

void Workspace::exportRun(const std::filesystem::path &path, Export format)
{
    try {
        OutputFile::save(path, exported(*shownRun(), format));
        emit notice(Severity::Note, QString::fromStdString("Exported to " + path.string()));
    } catch (const InputError &error) {
        emit notice(Severity::Error, QString("Not exported: %1. The results are still here.")
                                         .arg(QString::fromStdString(error.message())));
    }
}

void Workspace::writeReproducer(const std::filesystem::path &folder)
{
    const char *errorPrefix = "No reproducer was written: ";
    const auto written = [=, this](const DataThread::Outcome &outcome) {
        if (report(outcome, errorPrefix))
            emit notice(Severity::Note,
                        QString::fromStdString("Wrote the reproducer to " + folder.string() +
                                               ". Its README.md says how to build it."));
    };
    const auto ask = [=, this, selected = point(*selection())](const Setup &setup) {
        const Reproducer reproducer(setup, setup.devices[0], selected);
        m_session.ask(reproducer.question(), [=, this](const Reply &reply) {
            m_session.startDataWork(
                [=](const DataWatcher &watcher) { reproducer.write(folder, reply, watcher); },
                written);
        });
    };
    attempt(
        [&] {
            Reproducer::checkFolder(folder);
            withInputs(selectedSetupWithoutInputs(), ask, errorPrefix);
        },
        errorPrefix);
}

} // namespace kwb
