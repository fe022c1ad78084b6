#pragma once

#include "control/watch/WatchReport.h"

#include <QScrollArea>

class QLabel;
class QPushButton;
class QVBoxLayout;

namespace kwb {

/// What opening a capture does, such as "Diagnose Launch 41".
QString openingLabelOf(const Catch &caught);

/// The catches of a watched program, each with a button that opens its capture, and below them the
/// findings with their advice.
class WatchFindings : public QScrollArea
{
    Q_OBJECT

public:
    WatchFindings();

    void setReport(const WatchReport &report);
    bool hasContent() const { return !m_cards.empty() || !m_findings.empty(); }
    /// Disables the buttons, and gives `whyNot` as their tooltip. An empty text enables them.
    void setWhyNotOpenable(const std::string &whyNot);

signals:
    void openRequested(const kwb::Catch &chosen);

protected:
    void changeEvent(QEvent *event) override;

private:
    struct Card {
        Catch caught;
        QWidget *widget;
        QLabel *text;
        QPushButton *open;
    };

    void addCard(const Catch &caught);
    void updateCards();

    QVBoxLayout *m_cardLayout;
    QLabel *m_findingsText;
    std::vector<Card> m_cards;
    std::vector<Finding> m_findings;
    std::string m_whyNotOpenable;
};

} // namespace kwb
