#pragma once

#include "control/watch/WatchReport.h"
#include "control/watch/WatchSettings.h"

#include <QWidget>

class QLabel;

namespace kwb {

class Watcher;

/// The file name of the program that the settings start.
std::string programNameOf(const WatchSettings &settings);

/// The strip that says how the watched program is doing, with the next steps as buttons.
class WatchVerdict : public QWidget
{
    Q_OBJECT

public:
    WatchVerdict();

    void describe(Watcher &watcher, const WatchSettings &settings, bool wasAskedToEnd);
    /// Shows a button for `open`, which leads to a capture, while that action is visible.
    void setFirstStep(QAction *open);
    /// Offers to watch again as the report's catches and findings advise.
    void setRemediesOf(const WatchReport &report);

signals:
    void remedyChosen(const kwb::Remedy &remedy);

protected:
    void paintEvent(QPaintEvent *event) override;

private:
    /// How the watch has gone so far, which gives the strip its colour.
    enum class Outcome { Open, Clean, Doubtful, Failed };

    static Outcome outcomeOf(const Watcher &watcher, const WatchSettings &settings);

    QLabel *m_summary;
    QLayout *m_steps;
    std::vector<Remedy> m_remedies;
    QList<QWidget *> m_remedyButtons;
    Outcome m_outcome = Outcome::Open;
};

} // namespace kwb
