#pragma once

#include <QStringList>

class QWidget;

namespace kwb {

struct Scenario;
class Workspace;

/// The filter of a dialog for data files.
inline constexpr const char *dataFileFilter =
    "Data files (*.npy *.png *.jpg *.jpeg *.csv *.tsv *.txt *.bin *.raw);;NumPy arrays (*.npy);;"
    "Pictures (*.png *.jpg *.jpeg);;Tables (*.csv *.tsv *.txt);;Raw bytes (*.bin *.raw);;All files "
    "(*)";

/// Whether a file's name shows that it holds a picture, an array or a table, and so no kernel.
bool isInputFile(const QString &file);

/// Drops what the scenario has read of a file, so that a file chosen again is read again.
void forgetDataFile(Scenario &scenario, const std::string &file);

/// Makes a data file the initial contents of a buffer, which takes the file's size.
void useFileAsInput(Scenario &scenario, const std::string &buffer, const std::string &file);

/// Gives the files, in order, to the buffers that the open kernel reads. Then runs the kernel, and
/// shows the Data page. Waits first if the kernel is still being compiled.
void runOnInputFiles(Workspace &workspace, const QStringList &files);

/// Asks for the files, and passes them to runOnInputFiles().
void chooseInputFiles(QWidget *parent, Workspace &workspace);

} // namespace kwb
