#pragma once

#include <QWidget>

class QHBoxLayout;
class QLabel;

namespace kwb {

class Workspace;

/// The strip above the pages. It says what was run and how that went, shows the progress of a run,
/// and has room for the next steps.
class VerdictStrip : public QWidget
{
public:
    explicit VerdictStrip(Workspace &workspace);

    /// Puts the buttons for the next steps below the verdict.
    void setAdvice(QWidget *advice);

protected:
    void changeEvent(QEvent *event) override;
    void paintEvent(QPaintEvent *event) override;

private:
    void refresh();
    QString description() const;
    QString verdictOfRun() const;
    QString verdictWithoutRun() const;
    QColor stripeColor() const;

    Workspace &m_workspace;
    QLabel *m_description;
    QLabel *m_summary;
    QHBoxLayout *m_bottomRow;
};

/// Paints a widget as a strip: a frame, with a stripe of this colour at its left edge.
void paintStrip(QWidget &strip, const QColor &stripe);

} // namespace kwb
