#pragma once

#include "control/results/RunSources.h"

#include <QWidget>

class QLabel;
class QPushButton;

namespace kwb {

class Workspace;

/// A bar below the editor that says how the file on view relates to the shown run. It is hidden
/// while the editor holds the very text that the run used.
class RunSourceBar : public QWidget
{
    Q_OBJECT

public:
    explicit RunSourceBar(Workspace &workspace);

    /// `file` is null if the shown run did not use the file on view. `showsCopy` says that the
    /// run's own text is on view, and not the file.
    void describe(const RunFile *file, bool showsCopy);

signals:
    /// The user asks for the run's text in place of the file, or the reverse.
    void otherVersionRequested();

private:
    Workspace &m_workspace;
    QLabel *m_text;
    QPushButton *m_otherVersion;
    QPushButton *m_runAgain;
};

} // namespace kwb
