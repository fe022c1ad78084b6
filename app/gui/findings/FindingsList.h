#pragma once

#include "gui/findings/FindingCard.h"

#include <QListWidget>

namespace kwb {

class Workspace;

/// Lists the findings (errors, warnings and notes) of the shown run as cards. The chosen card is
/// open, and belongs to the selected point (the measurement at one size n).
class FindingsList : public QListWidget
{
    Q_OBJECT

public:
    explicit FindingsList(Workspace &workspace);

    /// The chosen finding, or null if there is none or only an earlier run had it.
    const MergedFinding *currentFinding() const;
    /// The number of cards, without those of findings that are gone.
    int remainingCount() const;
    /// Selects a point that has the chosen finding, unless such a point is selected.
    void selectItsPoint();
    /// How the findings differ from those of the run that the shown run repeats, once it has ended.
    const std::optional<FindingChanges> &changes() const { return m_changes; }
    /// Chooses the next (1) or previous (-1) defect, or keeps the choice (0), and shows its line.
    void step(int direction);

signals:
    /// The cards or the choice among them have changed.
    void updated();

protected:
    void changeEvent(QEvent *event) override;
    void mousePressEvent(QMouseEvent *event) override;
    void mouseMoveEvent(QMouseEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;
    void paintEvent(QPaintEvent *event) override;

private:
    void rebuild();
    void followSelection();
    bool belongsToSelectedPoint(const FindingCard &card) const;
    void showChoice();
    /// Asks for one of the chosen card's places to be shown in the source.
    void reveal(int place);

    Workspace &m_workspace;
    std::vector<FindingCard> m_cards;
    std::optional<FindingChanges> m_changes;
    int m_revealedPlace = 0; ///< the chosen card's place that was shown last
};

} // namespace kwb
