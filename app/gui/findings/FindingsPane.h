#pragma once

#include <QTabWidget>

namespace kwb {

class FindingsTab;
class OutputView;
class Workspace;

/// The pane beside the pages. Its tabs hold the shown run's findings, what its kernels printed,
/// their compiled code, and the ranking of a tuning run.
class FindingsPane : public QTabWidget
{
    Q_OBJECT

public:
    explicit FindingsPane(Workspace &workspace);

    /// Whether the shown run has findings, printed output or a ranking, or repeats another run.
    bool hasContent() const { return m_hasContent; }
    /// Brings the findings to the front, and calls FindingsList::step().
    void step(int direction);

signals:
    void hasContentChanged();

private:
    void refresh();

    Workspace &m_workspace;
    FindingsTab *m_findings;
    OutputView *m_output;
    bool m_hasContent = false;
};

} // namespace kwb
