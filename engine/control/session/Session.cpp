#include "control/session/Session.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "control/scenario/DeviceChoice.h"
#include "control/scenario/Machines.h"
#include "control/scenario/ReferenceOptions.h"
#include "control/scenario/SettingParsers.h"
#include "control/session/RunInputs.h"
#include "control/session/Targets.h"
#include "control/studies/CeilingStudy.h"
#include "control/studies/Studies.h"

namespace kwb {
namespace {

EngineConfig withResetFolder(EngineConfig config, const std::filesystem::path &historyFile)
{
    config.resetFolder = historyFile.parent_path() / "gpu-resets";
    return config;
}

} // namespace

void selectInNewProcess(UserRequest &request, std::vector<Device> devices)
{
    std::vector<Machine> machines;
    for (Device &device : devices) {
        const Machine machine = device.machine;
        if (!machine.isRemote())
            continue;
        if (!machines.empty() && machines[0].workerFolder != machine.workerFolder)
            throw InputError("kwb takes one bin folder for all remote machines");
        if (!contains(machines, machine.via, &Machine::via)) {
            machines.push_back(machineVia(machine.via, machine.workerFolder, machines));
            request.options["via"].push_back(machine.via);
            request.set("worker-dir", machine.workerFolder);
        }
        device.machine = *std::ranges::find(machines, machine.via, &Machine::via);
    }
    request.options.erase("device");
    for (Device &device : devices) {
        if (!machines.empty() && !device.machine.isRemote())
            device.machine.name = localName;
        request.options["device"].push_back(device.id());
    }
}

Session::Session(SessionMode mode, UserRequest request, const EngineConfig &config, Catalog catalog,
                 const std::filesystem::path &historyFile)
    : m_mode(mode), m_request(std::move(request)), m_catalog(std::move(catalog)),
      m_engine(withResetFolder(config, historyFile)),
      m_machines(m_engine, {m_request.has("via") ? std::string(localName) : ""}),
      m_project(m_engine, m_catalog, mode), m_history(historyFile)
{
    for (const std::string &via : m_request.values("via"))
        inContext("--via", [&] { m_machines.add(via, m_request.value("worker-dir")); });
    connect(&m_machines, &MachineList::changed, this, &Session::updateProject);
    connect(&m_project, &Project::changed, this, &Session::updateProject);
    connect(&m_engine, &Engine::pointsFinished, this,
            [this](int, const std::vector<SeriesPoint> &points) {
                if (!m_run)
                    return;
                m_history.add(m_run->add(points), [this, points] { emit pointsStored(points); });
                emit pointsAdded();
            });
    connect(&m_engine, &Engine::finished, this, [this] {
        if (m_afterCeilings)
            return std::exchange(m_afterCeilings, {})();
        if (m_run)
            m_history.end(*std::exchange(m_run, nullptr));
        m_busy = false;
        emit finished();
    });
    connect(&m_engine, &Engine::answered, this, [this](int requestId, const Reply &reply) {
        if (const auto handler = m_replyHandlers.extract(requestId))
            handler.mapped()(reply);
    });
}

void Session::setOption(const std::string &name, const std::vector<std::string> &values)
{
    m_request.options[name] = values;
    updateProject();
}

/// Tells the project which device and range to prepare the scenario for.
void Session::updateProject()
{
    // A batch session waits until every device is known. An interactive session keeps its device
    // while the user, between two ticks, has chosen none.
    if (m_mode == SessionMode::Batch ? m_machines.isSearching() : !m_request.has("device"))
        return;
    std::optional<Device> device;
    std::optional<Range> range;
    try {
        device = devices().front();
        if (m_request.has("range"))
            range = Range::parse(m_request.value("range"));
    } catch (const InputError &) {
        // The user learns of these mistakes from devices() and check().
    }
    m_project.setDeviceAndRange(device, range);
}

std::string Session::commandLine() const
{
    if (m_project.hasUnsavedWork() || m_project.hasUnsavedScenario())
        throw InputError("kwb reads files, so save your changes first");
    UserRequest request = m_request;
    request.operands = {m_project.target()};
    if (m_project.origin() == Project::Origin::KernelFile) {
        nameSourceIn(request, m_project.scenario());
        request.set("kernel", m_project.scenario().body.launches.at(0).kernel.text);
    }
    if (const ReferenceCommand *command = referenceCommandOf(m_project.scenario());
        command && command->isAllowed)
        request.set("allow-command", "");
    selectInNewProcess(request, devices());
    return request.commandLine();
}

std::vector<Device> Session::devices() const
{
    // Several jobs let one selector choose several devices. The window selects each device by id.
    const bool usesJobs = m_mode == SessionMode::Batch && m_request.command == "run";
    return chooseDevices(m_request.values("device"), m_machines.inventory().value_or(Inventory()),
                         m_project.scenario(), usesJobs ? parseJobs(m_request.value("jobs")) : 1);
}

std::optional<Failure> Session::buildFailure() const
{
    const std::optional<Failure> &failure = m_project.preparation().describer().failure();
    const bool isResult =
        m_mode == SessionMode::Batch && failure && !isDisconnection(failure->findings[0]);
    return isResult ? failure : std::nullopt;
}

void Session::check() const
{
    if (!m_project.isBusy() && !m_project.problem().empty() && !buildFailure())
        throw InputError("{}", m_project.problem()).withRemedies(m_project.problemRemedies());
    Setup trial;
    m_request.applySettings(trial);
}

Setup Session::setup(const UserRequest &request) const
{
    check();
    Setup setup{m_project.scenario(), devices()};
    request.applySettings(setup);
    // If a kernel file does not build, no launch size could be guessed for it. The run that reports
    // the build error still needs a size, so it gets n.
    for (LaunchSpec &launch : setup.scenario.body.launches) {
        if (launch.size.empty())
            launch.size = {{"n"}};
    }
    setup.jobs = request.command == "run" ? setup.jobs : 1;
    setup.setKind(fromName<StudyKind>(request.command).value_or(StudyKind::Sweep),
                  request.has("range") || m_project.preparation().hasRangeFromData());
    if (request.command == "reproduce") {
        setup.requireOneConfiguration();
        if (setup.devices.size() > 1)
            throw InputError("a reproducer is for one device");
        setup.range = {{setup.range.lastGiven()}};
        setup.options.samples = 1;
    }
    return setup;
}

void Session::loadInputs(Setup setup,
                         const std::function<void(Setup, const DataThread::Outcome &)> &done)
{
    if (!hasInputs(setup.scenario))
        return done(std::move(setup), {});
    const auto loading = std::make_shared<Setup>(std::move(setup));
    startDataWork([loading, kept = m_history.inputFolder()](
                      const DataWatcher &watcher) { kwb::loadInputs(*loading, kept, watcher); },
                  [loading, done](const DataThread::Outcome &outcome) {
                      done(std::move(*loading), outcome);
                  });
}

void Session::startDataWork(DataThread::Work work, const DataThread::Completion &done)
{
    DataThread *thread = m_dataThreads.emplace_back(new DataThread(this));
    connect(thread, &DataThread::progressed, this, &Session::dataProgressed);
    thread->start(std::move(work), [this, thread, done](const DataThread::Outcome &outcome) {
        std::erase(m_dataThreads, thread);
        thread->deleteLater();
        emit dataWorkChanged();
        done(outcome);
    });
    emit dataWorkChanged();
}

void Session::checkConsent(const Setup &setup) const
{
    requireConsent(setup.scenario);
    if (setup.kind == StudyKind::Limit && !m_request.has("allow-resets"))
        refuseResets(setup.devices, setup.options.watchdog);
}

void Session::start(Run &run)
{
    checkConsent(run.setup);
    run.setup.peaks.clear();
    const std::optional<Failure> failure = buildFailure();
    const std::shared_ptr<Study> study = makeStudy(run.setup, failure);
    m_wasStopped = false;
    if (failure || !CeilingStudy::isNeededFor(run.setup))
        return startRecorded(run, study);
    m_busy = true;
    m_history.findPeaks(run.setup.devices, [this, &run](const std::vector<Peaks> &known) {
        const auto ceilings = std::make_shared<CeilingStudy>(m_catalog, run.setup, known);
        const auto startRun = [this, &run, ceilings] {
            m_history.keepPeaks(ceilings->measured());
            run.setup.peaks = ceilings->peaks();
            startRecorded(run, makeStudy(run.setup, std::nullopt));
        };
        if (m_wasStopped || !ceilings->hasWork())
            return startRun();
        m_afterCeilings = startRun;
        start(ceilings);
    });
}

void Session::startRecorded(Run &run, const std::shared_ptr<Study> &study)
{
    // The inputs are copied before the first point, so that the copying disturbs no timing.
    const bool keepsInputs =
        !run.setup.scenario.recordedInputs.empty() && !m_request.has("no-input-copies");
    if (!keepsInputs)
        start(study);
    if (m_wasStopped)
        m_engine.stop();
    m_busy = true;
    m_run = &run;
    m_history.begin(run, [=, this, &run](const std::vector<Series> &withPeaks, bool isRecorded) {
        for (std::size_t i = 0; i < withPeaks.size(); ++i)
            run.series[i].peaks = withPeaks[i].peaks;
        emit peaksFound();
        if (keepsInputs)
            keepAndStart(isRecorded ? run.setup.scenario.recordedInputs
                                    : std::map<std::string, Blob>(),
                         study);
    });
}

void Session::keepAndStart(const std::map<std::string, Blob> &inputs,
                           const std::shared_ptr<Study> &study)
{
    const auto copy = [inputs, kept = m_history.inputFolder()](const DataWatcher &watcher) {
        for (const auto &[file, blob] : inputs)
            kept.keep(blob, watcher);
    };
    startDataWork(copy, [this, study](const DataThread::Outcome &outcome) {
        if (!outcome.error.empty() && !outcome.wasStopped)
            emit m_history.warningRaised(QString::fromStdString(
                "This run goes on, but the history does not keep its inputs: " + outcome.error +
                '.'));
        start(study);
        if (m_wasStopped)
            m_engine.stop();
    });
    if (m_wasStopped)
        stop();
}

void Session::stop()
{
    m_wasStopped = true;
    for (DataThread *thread : m_dataThreads)
        thread->stop();
    m_engine.stop();
}

void Session::start(std::shared_ptr<Study> study)
{
    m_engine.start(std::move(study));
    m_busy = true;
}

void Session::ask(Task task, std::function<void(const Reply &)> answered)
{
    // An interactive session may ask during a run, when the measuring workers are taken.
    const Pool pool = m_mode == SessionMode::Batch ? Pool::Main : Pool::Describing;
    m_replyHandlers[m_engine.ask(std::move(task), pool)] = std::move(answered);
}

} // namespace kwb
