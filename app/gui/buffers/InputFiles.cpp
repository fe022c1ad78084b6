#include "gui/buffers/InputFiles.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "gui/window/Dialogs.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QFileInfo>
#include <QRegularExpression>

namespace kwb {
namespace {

/// The likeliest inputs: the buffers that a kernel takes as const, or else those that are neither
/// named like outputs nor start as zeros, or else all.
std::vector<std::string> inputBuffers(const Project &project)
{
    const ScenarioBody body = project.scenario().bodyFor(project.source());
    const auto isConst = [&](const BufferSpec &buffer) {
        return std::ranges::any_of(body.launches, [&](const LaunchSpec &launch) {
            const Parameter *parameter =
                launch.guessedFrom ? findNamed(launch.guessedFrom->parameters, buffer.name)
                                   : nullptr;
            return parameter && parameter->readOnly;
        });
    };
    const auto mayBeInput = [](const BufferSpec &buffer) {
        static const QRegularExpression output("(?i)out|dst|dest|result");
        return buffer.fill.text != "zero" && !qt(buffer.name).contains(output);
    };
    for (const auto &likely :
         {filtered(body.buffers, isConst), filtered(body.buffers, mayBeInput)}) {
        if (!likely.empty())
            return namesOf(likely);
    }
    return namesOf(body.buffers);
}

void fillInputs(Workspace &workspace, const QStringList &files)
{
    const std::vector<std::string> buffers = inputBuffers(workspace.project());
    if (std::ssize(buffers) < files.size())
        throw InputError(
            "{} has {} for {}. {}", workspace.scenario().id,
            countText(std::ssize(buffers), "input buffer"), countText(files.size(), "data file"),
            workspace.project().problem().empty() ? "Choose the buffers on the Arguments page."
                                                  : workspace.project().problem());
    QStringList choices;
    workspace.project().edit([&](Scenario &scenario, auto &) {
        for (int i = 0; i < files.size(); ++i) {
            const QFileInfo file(files[i]);
            useFileAsInput(scenario, buffers[i], file.absoluteFilePath().toStdString());
            choices << file.fileName() + " fills '" + qt(buffers[i]) + "'";
        }
    });
    workspace.project().refresh();
    // The window chooses a page when the run appears, so the request must come after that.
    if (workspace.project().problem().empty())
        QObject::connect(
            &workspace, &Workspace::runChanged, &workspace,
            [&workspace] { emit workspace.pageRequested(Page::Data); }, Qt::SingleShotConnection);
    workspace.start();
    if (std::ssize(buffers) > files.size() && workspace.project().problem().empty())
        emit workspace.notice(Severity::Note,
                              choices.join(", ") + ". The Arguments page can fill another buffer.");
}

} // namespace

bool isInputFile(const QString &file)
{
    return QStringList{"png", "jpg", "jpeg", "npy", "csv", "tsv"}.contains(QFileInfo(file).suffix(),
                                                                           Qt::CaseInsensitive);
}

void forgetDataFile(Scenario &scenario, const std::string &file)
{
    scenario.arrays.erase(file);
    scenario.inputs.erase(file);
}

void useFileAsInput(Scenario &scenario, const std::string &buffer, const std::string &file)
{
    forgetDataFile(scenario, file);
    for (BufferSpec *each : scenario.buffersNamed(buffer)) {
        each->count = {};
        each->fill = {'@' + file};
    }
}

void runOnInputFiles(Workspace &workspace, const QStringList &files)
{
    Project &project = workspace.project();
    if (workspace.scenario().sources.empty() || project.origin() == Project::Origin::BuiltIn) {
        emit workspace.notice(Severity::Error, "Open your kernel file first, or together with " +
                                                   QFileInfo(files[0]).fileName() + '.');
        return;
    }
    // The connections end with this object.
    auto *wait = new QObject(&workspace);
    const auto stopWaiting = [&workspace, wait] {
        workspace.project().disconnect(wait);
        workspace.disconnect(wait);
        wait->deleteLater();
    };
    const auto proceed = [&workspace, files, stopWaiting] {
        if (workspace.project().isBusy() || !workspace.inventory() || workspace.isBusy())
            return;
        stopWaiting();
        workspace.attempt([&] { fillInputs(workspace, files); });
    };
    QObject::connect(&project, &Project::opened, wait, stopWaiting);
    QObject::connect(&workspace, &Workspace::setupChanged, wait, proceed);
    project.refresh();
}

void chooseInputFiles(QWidget *parent, Workspace &workspace)
{
    chooseFilesToRead(
        parent, "Choose the Input", dataFileFilter, workspace.scenario().base,
        [&workspace](const QStringList &files) { runOnInputFiles(workspace, files); });
}

} // namespace kwb
