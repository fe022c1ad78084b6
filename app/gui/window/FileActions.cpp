#include "gui/window/FileActions.h"

#include "gui/window/Dialogs.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QMenu>
#include <QMessageBox>
#include <QSettings>

namespace kwb {
namespace {

namespace fs = std::filesystem;

/// The start of a suggested file name: "sieve-tuned" for the built-in scenario sieve/tuned, or a
/// file's name without its extension.
std::string stemOf(const Scenario &scenario)
{
    const fs::path id = qt(scenario.id).remove(" (copy)").replace('/', '-').toStdString();
    return id.stem().string();
}

std::string unsavedWorkText(const Project &project)
{
    const std::string &name = project.scenario().id;
    if (!project.hasUnsavedScenario())
        return "The source of " + name + " has edits that are not saved.";
    return "The set-up of " + name +
           ", such as its arguments, is not saved. Save writes it to a scenario file, and saves "
           "any edits of the source.";
}

} // namespace

FileActions::FileActions(QWidget *window, Workspace &workspace, QSettings &settings)
    : QObject(window), m_window(window), m_workspace(workspace), m_settings(settings)
{
    connect(&workspace.project(), &Project::opened, this, &FileActions::addToRecentFiles);
}

fs::path FileActions::startFolder() const
{
    const QStringList recent = m_settings.value("recent").toStringList();
    return recent.isEmpty()
               ? fs::current_path()
               : fs::path(recent.first().section('\n', 0, 0).toStdString()).parent_path();
}

void FileActions::addToRecentFiles()
{
    constexpr int maxRecentFiles = 10;
    const fs::path target = m_workspace.project().target();
    if (!target.is_absolute())
        return;
    QStringList recent = m_settings.value("recent").toStringList();
    recent.removeAll(qt(target.string()));
    recent.prepend(qt(target.string()));
    m_settings.setValue("recent", recent.mid(0, maxRecentFiles));
}

void FileActions::listRecent(QMenu *menu)
{
    menu->clear();
    for (const QString &path : m_settings.value("recent").toStringList())
        menu->addAction(QString(path).replace('&', "&&").replace('\n', " + "), this,
                        [this, path] { m_workspace.openAndTry(path.toStdString()); });
    if (menu->isEmpty())
        menu->addAction("No files yet")->setEnabled(false);
}

void FileActions::chooseFileToOpen()
{
    chooseFilesToRead(m_window, "Open",
                      "Kernels, scenarios, runs and inputs (*.cl *.cu *.ocl *.opencl *.clc *.cuh "
                      "*.ptx *.cubin *.fatbin "
                      "*.spv *.toml *.json *.png *.jpg *.jpeg *.npy *.csv);;All files (*)",
                      startFolder(),
                      [this](const QStringList &files) { m_workspace.openAndTry(files); });
}

bool FileActions::trySaving(const std::function<void()> &action)
{
    return m_workspace.attempt(action, "Not saved: ");
}

void FileActions::save()
{
    Project &project = m_workspace.project();
    if (project.origin() == Project::Origin::Unsaved ||
        (project.hasUnsavedScenario() && !project.documents().isModified()))
        saveAs();
    else
        trySaving([&] { project.saveSources(); });
}

void FileActions::saveAs()
{
    chooseScenarioFile([] {});
}

void FileActions::chooseScenarioFile(const std::function<void()> &afterwards)
{
    const Project &project = m_workspace.project();
    const fs::path suggestion = project.origin() == Project::Origin::ScenarioFile
                                    ? project.scenario().path
                                    : startFolder() / (stemOf(project.scenario()) + ".toml");
    chooseFileToWrite(
        m_window, "Save as Scenario", "Scenarios (*.toml)", suggestion,
        [this, afterwards](fs::path file) {
            if (file.extension() != ".toml")
                file += ".toml";
            if (trySaving([&] { m_workspace.project().saveAs(file, m_workspace.option("range")); }))
                afterwards();
        });
}

void FileActions::exportRun(Export format)
{
    static constexpr std::array suffixes = {".csv", "-samples.csv", "-chunks.csv", ".json",
                                            "-t4.json"};
    chooseFileToWrite(
        m_window, "Export", format < Export::Json ? "CSV (*.csv)" : "JSON (*.json)",
        startFolder() / (stemOf(m_workspace.shownRun()->setup.scenario) +
                         suffixes.at(static_cast<int>(format))),
        [this, format](const fs::path &file) { m_workspace.exportRun(file, format); });
}

void FileActions::copyCommand()
{
    m_workspace.attempt(
        [this] {
            const QString command = qt(m_workspace.session().commandLine());
            QGuiApplication::clipboard()->setText(command);
            emit m_workspace.notice(Severity::Note, "Copied: " + command);
        },
        "Not copied: ");
}

void FileActions::writeReproducer()
{
    chooseFileToWrite(m_window, "Name a New Folder for the Reproducer", {},
                      startFolder() /
                          (stemOf(m_workspace.shownRun()->setup.scenario) + "-reproducer"),
                      [this](const fs::path &name) {
                          if (m_workspace.selection())
                              m_workspace.writeReproducer(name);
                      });
}

void FileActions::confirmUnsavedWork(const std::function<void()> &action)
{
    Project &project = m_workspace.project();
    if (!project.hasUnsavedWork())
        return action();
    auto *question =
        new QMessageBox(QMessageBox::Warning, "Unsaved Work", qt(unsavedWorkText(project)),
                        QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, m_window);
    question->setTextFormat(Qt::PlainText);
    question->setAttribute(Qt::WA_DeleteOnClose);
    connect(
        question, &QDialog::finished, this,
        [this, &project, action](int answer) {
            if (answer == QMessageBox::Save && project.hasUnsavedScenario())
                chooseScenarioFile(action);
            else if (answer == QMessageBox::Discard ||
                     (answer == QMessageBox::Save && trySaving([&] { project.saveSources(); })))
                action();
        },
        Qt::QueuedConnection);
    question->open();
}

} // namespace kwb
