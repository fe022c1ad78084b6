#pragma once

#include "control/results/Summary.h"

#include <QListWidget>

namespace kwb {

class Workspace;

/// Lists the findings (errors, warnings and notes) of the shown run, each with its advice. Those of
/// the selected point (the measurement at one size n) are highlighted.
class FindingsList : public QListWidget
{
public:
    explicit FindingsList(Workspace &workspace);

    /// The finding that has the cursor, or null.
    const MergedFinding *currentFinding() const
    {
        return currentRow() >= 0 ? &m_findings[currentRow()] : nullptr;
    }

protected:
    void changeEvent(QEvent *event) override;
    void mousePressEvent(QMouseEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;
    void paintEvent(QPaintEvent *event) override;

private:
    void rebuild();
    void followSelection();
    bool belongsToSelectedPoint(int row) const;

    Workspace &m_workspace;
    std::vector<MergedFinding> m_findings;
    QString m_pressedLink; ///< the link under the latest mouse press
};

} // namespace kwb
