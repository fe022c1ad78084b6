#pragma once

#include "gui/profile/LineHeat.h"

#include <QColor>
#include <QObject>

class QPalette;
class QsciScintilla;

namespace kwb {

QColor heatColor(const QPalette &palette);

/// A margin of an editor that shows each line's share of a profile's instructions, as a number on a
/// tint, with all of the line's counts in a tooltip. After an edit, the numbers move with their
/// lines, lose their tint, and stand in parentheses.
class HeatMargin : public QObject
{
public:
    /// The editor owns the margin.
    explicit HeatMargin(QsciScintilla &editor);

    /// `heat` has only the lines of the editor's file.
    void show(LineHeat heat);
    /// Must be called after the editor has changed its own styles.
    void applyPalette();

protected:
    bool eventFilter(QObject *watched, QEvent *event) override;

private:
    void markStale();
    QString toolTipAt(const QPoint &position) const;

    QsciScintilla &m_editor;
    LineHeat m_heat;
};

} // namespace kwb
