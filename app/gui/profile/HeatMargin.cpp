#include "gui/profile/HeatMargin.h"

#include "control/results/LineColumns.h"
#include "gui/window/Theme.h"

#include <QApplication>
#include <QHelpEvent>
#include <QToolTip>
#include <Qsci/qsciscintilla.h>

namespace kwb {
namespace {

using Sci = QsciScintilla;

constexpr int heatMargin = 2;
/// Scintilla's styles: one for stale numbers, and then one for each level of heat.
constexpr int staleStyle = 210;
constexpr int firstHeatStyle = 211;
constexpr int heatLevels = 6;

QString shareText(double percent)
{
    return percent < 0.5 ? "<1%" : QString::number(std::lround(percent)) + '%';
}

} // namespace

QColor heatColor(const QPalette &palette)
{
    return seriesColor(2, palette);
}

HeatMargin::HeatMargin(QsciScintilla &editor) : QObject(&editor), m_editor(editor)
{
    editor.setMarginType(heatMargin, Sci::TextMarginRightJustified);
    editor.setMarginMarkerMask(heatMargin, 0);
    editor.viewport()->installEventFilter(this);
    connect(&editor, &Sci::textChanged, this, &HeatMargin::markStale);
}

void HeatMargin::show(LineHeat heat)
{
    // Stale counts cannot be placed anew, because their lines may have moved.
    if (heat.isStale && heat.key == m_heat.key)
        return markStale();
    m_heat = std::move(heat);
    if (m_heat.isStale)
        m_heat.lines.clear();
    m_editor.clearMarginText();
    double hottest = 0;
    for (const LineProfile &line : m_heat.lines)
        hottest = std::max(hottest, line.sharePercent);
    for (const LineProfile &line : m_heat.lines) {
        const double heatShare = hottest > 0 ? std::max(0.0, line.sharePercent / hottest) : 0;
        if (line.line >= 1 && line.line <= m_editor.lines())
            m_editor.setMarginText(
                static_cast<int>(line.line) - 1, shareText(line.sharePercent) + ' ',
                firstHeatStyle + static_cast<int>(std::lround(heatShare * (heatLevels - 1))));
    }
    applyPalette();
}

void HeatMargin::markStale()
{
    if (std::exchange(m_heat.isStale, true))
        return;
    for (int line = 0; line < m_editor.lines(); ++line) {
        QByteArray text(m_editor.SendScintilla(Sci::SCI_MARGINGETTEXT, line), '\0');
        if (text.isEmpty())
            continue;
        m_editor.SendScintilla(Sci::SCI_MARGINGETTEXT, line, static_cast<void *>(text.data()));
        m_editor.setMarginText(line, '(' + text.trimmed() + ')', staleStyle);
    }
}

void HeatMargin::applyPalette()
{
    const QPalette colors = QApplication::palette();
    const QColor plain = colors.color(QPalette::Window);
    const QColor hot = heatColor(colors);
    const auto setStyle = [&](int style, const QColor &text, float heat) {
        const auto mixed = [heat](float from, float to) { return from + heat * (to - from); };
        m_editor.SendScintilla(Sci::SCI_STYLESETFORE, style, text);
        m_editor.SendScintilla(Sci::SCI_STYLESETBACK, style,
                               QColor::fromRgbF(mixed(plain.redF(), hot.redF()),
                                                mixed(plain.greenF(), hot.greenF()),
                                                mixed(plain.blueF(), hot.blueF())));
        m_editor.SendScintilla(Sci::SCI_STYLESETSIZE, style, QApplication::font().pointSize());
    };
    setStyle(staleStyle, mutedColor(colors), 0);
    // Even the strongest tint leaves the number easy to read.
    for (int level = 0; level < heatLevels; ++level)
        setStyle(firstHeatStyle + level, colors.color(QPalette::Text),
                 0.5F * static_cast<float>(level) / (heatLevels - 1));
    if (m_heat.lines.empty())
        m_editor.setMarginWidth(heatMargin, 0);
    else
        m_editor.setMarginWidth(heatMargin, "(100%)");
}

QString HeatMargin::toolTipAt(const QPoint &position) const
{
    const int left = m_editor.marginWidth(0) + m_editor.marginWidth(1);
    if (position.x() < left || position.x() >= left + m_editor.marginWidth(heatMargin))
        return {};
    if (m_heat.isStale)
        return "These counts are from before an edit. Profile again to update them.";
    const long character = m_editor.SendScintilla(Sci::SCI_POSITIONFROMPOINT, position.x(),
                                                  static_cast<long>(position.y()));
    const long number = m_editor.SendScintilla(Sci::SCI_LINEFROMPOSITION, character) + 1;
    const auto line = std::ranges::find(m_heat.lines, number, &LineProfile::line);
    if (line == m_heat.lines.end())
        return {};
    QString text = QString("<b>Counts of line %1</b><table>").arg(number);
    for (const LineColumn &column : lineColumns()) {
        if (column.value(*line))
            text += "<tr><td>" + html(column.title) + "&nbsp;&nbsp;<td align=right>" +
                    html(column.text(*line));
    }
    return text + "</table>";
}

bool HeatMargin::eventFilter(QObject * /*watched*/, QEvent *event)
{
    if (event->type() != QEvent::ToolTip)
        return false;
    const auto *help = static_cast<QHelpEvent *>(event);
    QToolTip::showText(help->globalPos(), toolTipAt(help->pos()), &m_editor);
    return true;
}

} // namespace kwb
