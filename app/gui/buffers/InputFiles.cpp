#include "gui/buffers/InputFiles.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QFileInfo>

namespace kwb {
namespace {

/// The buffers that are likely inputs: those that have data in them, or else all.
std::vector<std::string> inputBuffers(const Project &project)
{
    const std::vector<BufferSpec> all = project.scenario().bodyFor(project.source()).buffers;
    const auto filled =
        filtered(all, [](const BufferSpec &each) { return each.fill.text != "zero"; });
    return namesOf(filled.empty() ? all : filled);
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
    workspace.start();
    emit workspace.pageRequested(Page::Data);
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

void useFileAsInput(Scenario &scenario, const std::string &buffer, const std::string &file)
{
    scenario.arrays.erase(file);
    scenario.inputs.erase(file);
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

} // namespace kwb
