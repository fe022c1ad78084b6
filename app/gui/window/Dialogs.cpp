#include "gui/window/Dialogs.h"

#include <QFileDialog>

namespace kwb {
namespace {

QFileDialog *makeDialog(QWidget *parent, const QString &title, const QString &filter,
                        const std::filesystem::path &start, const FileChosen &chosen)
{
    auto *dialog = new QFileDialog(parent, title, QString::fromStdString(start.string()), filter);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    // The connection is queued, so that this dialog has closed before `chosen` opens another.
    QObject::connect(
        dialog, &QFileDialog::fileSelected, parent,
        [chosen](const QString &path) { chosen(path.toStdString()); }, Qt::QueuedConnection);
    return dialog;
}

} // namespace

std::filesystem::path unusedPath(const std::filesystem::path &wanted)
{
    std::filesystem::path path = wanted;
    std::error_code ignored;
    for (int number = 2; std::filesystem::exists(path, ignored); ++number)
        path = wanted.string() + '-' + std::to_string(number);
    return path;
}

void chooseFileToRead(QWidget *parent, const QString &title, const QString &filter,
                      const std::filesystem::path &folder, const FileChosen &chosen)
{
    QFileDialog *dialog = makeDialog(parent, title, filter, folder, chosen);
    dialog->setFileMode(QFileDialog::ExistingFile);
    dialog->open();
}

void chooseFilesToRead(QWidget *parent, const QString &title, const QString &filter,
                       const std::filesystem::path &folder,
                       const std::function<void(const QStringList &)> &chosen)
{
    QFileDialog *dialog = makeDialog(parent, title, filter, folder, [](const auto &) {});
    QObject::connect(dialog, &QFileDialog::filesSelected, parent, chosen, Qt::QueuedConnection);
    dialog->setFileMode(QFileDialog::ExistingFiles);
    dialog->open();
}

void chooseFolder(QWidget *parent, const QString &title, const std::filesystem::path &start,
                  const FileChosen &chosen)
{
    QFileDialog *dialog = makeDialog(parent, title, {}, start, chosen);
    dialog->setFileMode(QFileDialog::Directory);
    dialog->open();
}

void chooseFileToWrite(QWidget *parent, const QString &title, const QString &filter,
                       const std::filesystem::path &suggestion, const FileChosen &chosen)
{
    const bool asScenario = suggestion.extension() == ".toml";
    QFileDialog *dialog =
        makeDialog(parent, title, filter, suggestion, [=](const std::filesystem::path &file) {
            auto *guard = dynamic_cast<OverwriteGuard *>(parent->window());
            if (!guard || guard->mayWrite(file, asScenario))
                chosen(file);
        });
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(QString::fromStdString(suggestion.extension().string()));
    dialog->open();
}

} // namespace kwb
