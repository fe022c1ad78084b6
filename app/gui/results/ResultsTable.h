#pragma once

#include "gui/results/ValueTable.h"

#include <vector>

namespace kwb {

class ResultsModel;
class RunList;

/// The table of the shown run, with a row per point (the measurement at one size n). It leaves out
/// the least important columns rather than scroll sideways, unless the user asks for all of them.
class ResultsTable : public ValueTable
{
public:
    explicit ResultsTable(RunList &runList);

protected:
    void resizeEvent(QResizeEvent *event) override;
    bool viewportEvent(QEvent *event) override;

private:
    void measureTitles();
    void measureRows(int first);
    /// The width of each column, which is 0 for a column that is left out.
    std::vector<int> widthsWithin(int room) const;
    void fitColumns();

    ResultsModel *m_source;
    QAction *m_showAll;
    std::vector<int> m_neededWidths;
};

} // namespace kwb
