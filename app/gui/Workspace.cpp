#include "gui/Workspace.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "control/reproducer/Reproducer.h"
#include "control/results/CsvReport.h"
#include "control/results/LimitSummary.h"
#include "control/results/OutputFile.h"
#include "control/scenario/DeviceChoice.h"
#include "control/scenario/ScenarioWriter.h"
#include "control/studies/Studies.h"

#include <algorithm>

namespace kwb {

Workspace::Workspace(EngineConfig config, Catalog catalog)
    : m_catalog(std::move(catalog)), m_config(std::move(config)), m_engine(m_config),
      m_project(m_engine, m_catalog), m_guard([](const auto &action) { action(); })
{
    m_announcer.setSingleShot(true);
    m_announcer.setInterval(std::chrono::milliseconds(100));
    m_announcer.callOnTimeout(this, &Workspace::announcePoints);

    connect(&m_engine, &Engine::discovered, this, [this](const Inventory &inventory) {
        m_inventory = inventory;
        followProject();
        emit inventoryChanged();
    });
    connect(&m_project, &Project::opened, this, [this] {
        m_startWhenReady.reset();
        m_draft.settings.traps.reset();
        m_offeredRange = m_draft.range = scenario().range.text;
        ensureDevice();
    });
    connect(&m_project, &Project::changed, this, &Workspace::followProject);
    connect(&m_project, &Project::notice, this, &Workspace::notice);
    connect(&m_engine, &Engine::printed, this, &Workspace::printed);
    connect(&m_engine, &Engine::progressed, this,
            [this](int, const StudyProgress &progress) { emit progressed(progress); });
    connect(&m_engine, &Engine::pointsFinished, this,
            [this](int, const std::vector<SeriesPoint> &points) {
                m_runs.back().add(points);
                if (!m_announcer.isActive())
                    m_announcer.start();
            });
    connect(&m_engine, &Engine::finished, this, [this] {
        m_liveNumber = 0;
        announcePoints();
        emit runningChanged();
        emit draftChanged();
    });
    m_engine.discover();
}

bool Workspace::attempt(const std::function<void()> &action, const QString &prefix)
{
    try {
        action();
    } catch (const InputError &error) {
        emit notice(Severity::Error, prefix + error.what());
        return false;
    }
    return true;
}

void Workspace::open(const std::string &target)
{
    m_guard([this, target] { attempt([&] { m_project.open(target); }); });
}

void Workspace::openAndTry(const std::string &target)
{
    m_guard([this, target] {
        if (attempt([&] { m_project.open(target); }) &&
            m_project.origin() == Project::Origin::KernelFile)
            start();
    });
}

void Workspace::create()
{
    m_guard([this] { m_project.create(); });
}

void Workspace::followProject()
{
    if (m_draft.range == std::exchange(m_offeredRange, scenario().range.text))
        m_draft.range = m_offeredRange;
    ensureDevice();
    emit draftChanged();
    if (m_startWhenReady)
        start(*m_startWhenReady);
}

void Workspace::setDraft(Draft draft)
{
    m_draft = std::move(draft);
    if (!devices().empty())
        m_project.setDevice(devices().front());
    emit draftChanged();
}

std::vector<Device> Workspace::tickedDevices() const
{
    std::vector<Device> devices = m_inventory.value_or(Inventory()).devices;
    std::erase_if(devices, [this](const Device &device) {
        return !contains(m_draft.deviceIds, device.id());
    });
    return devices;
}

std::vector<Device> Workspace::devices() const
{
    std::vector<Device> devices = tickedDevices();
    std::erase_if(devices, [this](const Device &device) { return !scenario().sourceFor(device); });
    return devices;
}

void Workspace::ensureDevice()
{
    if (m_inventory && devices().empty()) {
        if (const auto best = bestDevice(*m_inventory, scenario()))
            m_draft.deviceIds.push_back(best->id());
    }
    m_project.setDevice(devices().empty() ? std::nullopt : std::optional(devices().front()));
}

Setup Workspace::settings() const
{
    if (scenario().sources.empty())
        throw InputError("Choose a scenario");
    if (!m_inventory)
        throw InputError("Still looking for devices");
    if (devices().empty()) {
        chooseDevices({}, *m_inventory, scenario()); // says why, if there is none to tick
        throw InputError("Tick a device");
    }
    if (!m_project.isBusy() && !m_project.problem().empty())
        throw InputError("{}", m_project.problem());
    Setup setup{.devices = devices(),
                .range = inContext("range", [this] { return Range::parse(m_draft.range); })};
    setup.scenario.traps = scenario().traps;
    m_draft.settings.applyTo(setup);
    return setup;
}

std::string Workspace::whyNotRunnable() const
{
    if (isRunning())
        return "A run is in progress";
    try {
        settings();
    } catch (const InputError &error) {
        return error.what();
    }
    return {};
}

void Workspace::start(Purpose purpose)
{
    if (isRunning())
        return;
    const bool ready = m_inventory && !m_project.isBusy();
    const bool wasWaiting =
        std::exchange(m_startWhenReady, ready ? std::nullopt : std::optional(purpose)).has_value();
    if (!ready && !wasWaiting)
        m_project.refresh();
    if (!ready)
        return;
    if (const std::string why = whyNotRunnable(); !why.empty()) {
        emit notice(Severity::Error, QString::fromStdString(why));
        if (const auto &errors = m_project.buildErrors(); !errors.empty())
            emit sourceRequested(errors[0].file, static_cast<int>(errors[0].line.value_or(1)));
        return;
    }
    attempt([&] {
        Setup setup = settings();
        setup.scenario = scenario();
        // Data files are not watched, so they are read afresh for each run.
        setup.scenario.arrays.clear();
        setup.scenario.loadArrays();
        if (purpose == Purpose::Diagnose && m_selection && showsThisProject())
            setup.range = {{point(*m_selection).n}};
        setup.setPurpose(purpose, m_draft.range != m_offeredRange);
        launch(std::move(setup));
    });
}

void Workspace::diagnose()
{
    if (!m_selection || !showsThisProject() || isStale() || m_project.isBusy())
        return start(Purpose::Diagnose);
    if (isRunning())
        return;
    attempt([this] {
        Setup setup = shownRun()->setup;
        setup.devices = {shownRun()->series[m_selection->series].device};
        setup.range = {{point(*m_selection).n}};
        setup.budget = settings().budget;
        setup.setPurpose(Purpose::Diagnose, true);
        launch(std::move(setup));
    });
}

void Workspace::launch(Setup setup)
{
    const Run &run = m_runs.emplace_back(Run::of(std::move(setup)));
    m_liveNumber = m_engine.start(makeStudy(run.setup));
    showRun(static_cast<int>(m_runs.size()) - 1);
    emit runningChanged();
    emit draftChanged();
}

void Workspace::stop()
{
    m_startWhenReady.reset();
    m_engine.stop();
}

bool Workspace::showsThisProject() const
{
    return shownRun() && shownRun()->setup.scenario.base == scenario().base &&
           shownRun()->setup.scenario.sources[0].file.text == scenario().sources[0].file.text &&
           (m_project.origin() != Project::Origin::BuiltIn ||
            shownRun()->setup.scenario.id == scenario().id);
}

bool Workspace::isStale() const
{
    if (!showsThisProject())
        return false;
    const Scenario &then = shownRun()->setup.scenario;
    return !std::ranges::equal(then.sources, scenario().sources, {}, &SourceSpec::text,
                               &SourceSpec::text) ||
           toToml(then, {}) != toToml(scenario(), {});
}

std::vector<Finding> Workspace::findingsInSource() const
{
    if (!m_selection || !showsThisProject() || isStale())
        return {};
    std::vector<Finding> findings = point(*m_selection).findings;
    std::erase_if(findings,
                  [](const Finding &each) { return !each.line || each.stage == Stage::Build; });
    return findings;
}

void Workspace::showRun(int index)
{
    m_shown = index;
    m_selection.reset();
    m_userSelected = false;
    emit runChanged();
    selectMostTelling();
}

void Workspace::exportCsv(const std::filesystem::path &path)
{
    try {
        OutputFile::save(path, toCsv(*shownRun()));
        emit notice(Severity::Note, QString::fromStdString("Exported to " + path.string()));
    } catch (const InputError &error) {
        emit notice(Severity::Error,
                    QString("Not exported: %1. The results are still here.").arg(error.what()));
    }
}

void Workspace::writeReproducer(const std::filesystem::path &folder)
{
    const char *failed = "No reproducer was written: ";
    attempt(
        [&] {
            Reproducer::checkFolder(folder);
            const Reproducer reproducer(shownRun()->setup,
                                        shownRun()->series[m_selection->series].device,
                                        point(*m_selection));
            const int question = m_engine.ask(reproducer.question(), Pool::Describing);
            auto *waiting = new QObject(this);
            connect(
                &m_engine, &Engine::answered, waiting, [=, this](int answered, const Reply &reply) {
                    if (answered != question)
                        return;
                    waiting->deleteLater();
                    if (attempt([&] { reproducer.write(folder, reply); }, failed))
                        emit notice(
                            Severity::Note,
                            QString::fromStdString("Wrote the reproducer to " + folder.string() +
                                                   ". Its README.md says how to build it."));
                });
        },
        failed);
}

void Workspace::select(PointRef ref)
{
    m_userSelected = true;
    if (std::exchange(m_selection, ref) != ref)
        emit selectionChanged();
}

void Workspace::announcePoints()
{
    m_announcer.stop();
    if (m_shown + 1 != std::ssize(m_runs))
        return;
    emit pointsAdded();
    if (!m_userSelected)
        selectMostTelling();
}

/// The run at a limit, the first failure, or else the largest n that was measured.
void Workspace::selectMostTelling()
{
    const Run &run = *shownRun();
    const Point *atLimit = run.setup.purpose == Purpose::Limit
                               ? mostTelling(run.series[0].points, run.setup)
                               : nullptr;
    const auto rank = [this, atLimit](PointRef ref) {
        const Point &each = point(ref);
        const bool failed = isFailure(each.status);
        return std::tuple(&each == atLimit, failed, failed || each.timing,
                          failed ? -each.n : each.n);
    };
    m_selection.reset();
    const std::vector<Series> &series = run.series;
    for (PointRef ref; ref.series < std::ssize(series); ++ref.series) {
        for (ref.index = 0; ref.index < std::ssize(series[ref.series].points); ++ref.index) {
            if (!m_selection || rank(ref) > rank(*m_selection))
                m_selection = ref;
        }
    }
    emit selectionChanged();
}

} // namespace kwb
