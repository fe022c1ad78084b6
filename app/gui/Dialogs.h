#pragma once

#include <QString>

#include <filesystem>
#include <functional>

class QWidget;

// File dialogs that return at once, so that a run goes on behind them.

namespace kwb {

using FileChosen = std::function<void(const std::filesystem::path &)>;

void chooseFileToRead(QWidget *parent, const QString &title, const QString &filter,
                      const std::filesystem::path &folder, const FileChosen &chosen);
/// A name typed without an ending gets that of `suggestion`.
void chooseFileToWrite(QWidget *parent, const QString &title, const QString &filter,
                       const std::filesystem::path &suggestion, const FileChosen &chosen);

} // namespace kwb
