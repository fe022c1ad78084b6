#include "common/model/Text.h"
#include "control/results/JsonReader.h"
#include "gui/buffers/InputFiles.h"
#include "gui/window/Workspace.h"

#include <QScopedValueRollback>

// The members of Workspace that replace the project, or start a story.

namespace kwb {
namespace {

/// Whether an option says how one scenario is run. The others say on which devices.
bool belongsToScenario(const Option &option)
{
    return option.setting && option.name != "jobs";
}

} // namespace

void Workspace::replaceProject(const std::function<void()> &change,
                               const std::function<void()> &afterwards)
{
    m_confirm([=, this] {
        const bool isOpen = attempt([&] {
            const QScopedValueRollback replacing(m_isReplacingProject, true);
            change();
        });
        if (isOpen && afterwards)
            afterwards();
    });
}

/// The project is also opened again after Save as Scenario, or when its file changes. It then keeps
/// its options and its results.
void Workspace::onProjectOpened()
{
    m_startWhenReady.reset();
    m_repeatWhenReady.reset();
    const std::string leftTarget = std::exchange(m_openedTarget, project().target());
    if (m_isReplacingProject) {
        if (!leftTarget.empty())
            m_leftRequests[leftTarget] = m_session.request();
        const UserRequest &own = m_leftRequests[m_openedTarget];
        for (const Option &option : optionTable()) {
            if (belongsToScenario(option))
                m_session.setOption(option.name, own.values(option.name));
        }
        if (m_story && !m_story->uses(m_openedTarget))
            m_story.reset();
        if (shownRun() && !isRunning())
            showRun(-1);
    }
    updateDevicesAndRange();
}

void Workspace::resetOptions()
{
    for (const Option &option : optionTable()) {
        if (option.setting && option.name != "range")
            m_session.setOption(option.name, {});
    }
    emit setupChanged();
}

void Workspace::open(const std::string &target, const std::function<void()> &afterwards)
{
    replaceProject([this, target] { project().open({.operands = Project::operandsOf(target)}); },
                   afterwards);
}

void Workspace::openAndTry(const std::string &target)
{
    if (lowered(target).ends_with(".json")) {
        if (attempt([&] { showRun(addRun(readRun(target))); }))
            m_files.add(target, "a run that is open");
        return;
    }
    open(target, [this] {
        if (project().origin() == Project::Origin::KernelFile)
            start();
    });
}

void Workspace::openAndTry(const QStringList &files)
{
    QStringList inputs;
    QStringList others;
    for (const QString &file : files)
        (isInputFile(file) ? inputs : others) << file;
    const std::string target = others.join('\n').toStdString();
    if (!inputs.isEmpty() && !others.isEmpty())
        open(target, [this, inputs] { runOnInputFiles(*this, inputs); });
    else if (!inputs.isEmpty())
        runOnInputFiles(*this, inputs);
    else if (!others.isEmpty())
        openAndTry(target);
}

void Workspace::openAndStart(const std::string &target, const std::string &device, StudyKind kind)
{
    open(target, [=, this] {
        if (!device.empty()) {
            m_tickedIds = {device};
            updateDevicesAndRange();
            emit inventoryChanged();
        }
        start(kind);
    });
}

void Workspace::create()
{
    replaceProject([this] { project().create(); }, {});
}

void Workspace::startStory(const Story &story)
{
    if (isBusy())
        return emit notice(Severity::Error, QString::fromStdString(whyNotRunnable()) +
                                                ". Esc stops it, and then a story can start.");
    // The steps depend on the kind of device.
    if (!inventory()) {
        connect(
            this, &Workspace::inventoryChanged, this, [this, &story] { startStory(story); },
            Qt::SingleShotConnection);
        return emit pageRequested(Page::Results);
    }
    const std::vector<Device> ticked = tickedDevices();
    const StoryProgress progress(story, ticked.empty() ? DeviceType::Cpu : ticked[0].type);
    open(progress.firstRemedy().target, [this, progress] {
        m_story = progress;
        resetOptions();
        for (const OptionValue &each : progress.firstRemedy().options)
            setOption(each.option, each.value);
        start(fromName<StudyKind>(progress.firstRemedy().command).value_or(StudyKind::Sweep));
    });
}

std::string Workspace::storyText() const
{
    return m_story && shownRun() ? m_story->textFor(*shownRun()) : "";
}

std::vector<Remedy> Workspace::storyRemedies() const
{
    if (!m_story || isBusy() || !showsThisProject())
        return {};
    return m_story->remediesAfter(*shownRun());
}

} // namespace kwb
