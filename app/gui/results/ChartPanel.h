#pragma once

#include <QWidget>

class QComboBox;
class QMenu;

namespace kwb {

class RunList;

/// Shows a chart of the shown run, below controls that choose the run, the runs to compare it with,
/// and the kind of chart.
class ChartPanel : public QWidget
{
public:
    explicit ChartPanel(RunList &runList);

private:
    void listRuns();
    void fillCompareMenu(QMenu *menu);

    RunList &m_runList;
    QComboBox *m_runChoice;
};

} // namespace kwb
