#pragma once

#include <QStringList>

#include <filesystem>
#include <functional>

class QWidget;

// File dialogs that do not block the window, so that a run goes on behind them.

namespace kwb {

/// The interface of a window that protects its open files from being overwritten by an export.
class OverwriteGuard
{
public:
    /// Whether `file` may be written. If it may not, the function has told the user why.
    /// `asScenario` says that a scenario is being saved, which may replace an open scenario's file.
    virtual bool mayWrite(const std::filesystem::path &file, bool asScenario) = 0;

protected:
    ~OverwriteGuard() = default;
};

/// `wanted` if nothing has that path, and otherwise the first free one of wanted-2, wanted-3, ...
std::filesystem::path unusedPath(const std::filesystem::path &wanted);

using FileChosen = std::function<void(const std::filesystem::path &)>;

void chooseFileToRead(QWidget *parent, const QString &title, const QString &filter,
                      const std::filesystem::path &folder, const FileChosen &chosen);
void chooseFilesToRead(QWidget *parent, const QString &title, const QString &filter,
                       const std::filesystem::path &folder,
                       const std::function<void(const QStringList &)> &chosen);
void chooseFolder(QWidget *parent, const QString &title, const std::filesystem::path &start,
                  const FileChosen &chosen);
/// A name typed without an extension gets the extension of `suggestion`. If the parent's window is
/// an OverwriteGuard, `chosen` is called only for a file that the guard allows.
void chooseFileToWrite(QWidget *parent, const QString &title, const QString &filter,
                       const std::filesystem::path &suggestion, const FileChosen &chosen);

} // namespace kwb
