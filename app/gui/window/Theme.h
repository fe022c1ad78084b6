#pragma once

#include "common/model/Finding.h"

#include <QIcon>
#include <QPalette>

class QAction;
class QMainWindow;
class QStyle;
class QToolBar;
class QToolButton;

// Colours and icons that read well on light and on dark palettes. The window never uses colour as
// the only signal: a symbol or a word always goes with it.

namespace kwb {

/// Converts UTF-8 text to a QString.
inline QString qt(std::string_view text)
{
    return QString::fromUtf8(text);
}

/// The user's text, made safe for a rich-text label or tooltip.
inline QString html(std::string_view text)
{
    return qt(text).toHtmlEscaped().replace('\n', "<br>");
}

/// Gives a widget the name by which tests and saved layouts find it, and the name that a screen
/// reader speaks. Returns the widget.
template <class Widget>
Widget *withNames(Widget *widget, const QString &objectName, const QString &accessibleName = {})
{
    widget->setObjectName(objectName);
    widget->setAccessibleName(accessibleName);
    return widget;
}

/// Enables an action, or disables it and gives the reason `whyNot` as its tooltip.
void enable(QAction *action, const std::string &whyNot);
/// Makes a button that triggers an action, and shows its icon and its text.
QToolButton *makeToolButton(QAction *action);
/// Adds a toolbar that can be neither moved nor hidden, and whose buttons show their text.
QToolBar *addFixedToolBar(QMainWindow &window);
/// Shows a window above the others, and gives it the keyboard.
void bringToFront(QWidget &window);

/// The colours repeat after this many series.
inline constexpr int seriesColorCount = 6;
QColor seriesColor(int series, const QPalette &palette);
QColor severityColor(Severity severity, const QPalette &palette);
QColor statusColor(Status status, const QPalette &palette);
QColor mutedColor(const QPalette &palette);
/// The status's name, with a symbol in front: a tick, a cross or a dash.
QString statusText(Status status);
/// Rich text that heads a finding: a symbol and `title`, in the severity's colour.
QString severityHeading(Severity severity, std::string_view title, const QPalette &palette);

QIcon runIcon();
QIcon stopIcon();

/// The platform's style, with an outline that keeps check boxes visible on a dark palette.
QStyle *makeStyle();
QPalette lightPalette();
QPalette darkPalette();

} // namespace kwb
