#pragma once

#include <QWidget>

class QComboBox;
class QMenu;

namespace kwb {

class RunShelf;

/// The charts of the shown run, under the choice of run, comparison and chart.
class ChartPanel : public QWidget
{
public:
    explicit ChartPanel(RunShelf &shelf);

    /// Leaves only the choice of runs.
    void setFolded(bool folded);

private:
    void listRuns();
    void listCompanions(QMenu *menu);

    RunShelf &m_shelf;
    QComboBox *m_runs;
};

} // namespace kwb
