#pragma once

#include "gui/charts/ChartLayout.h"
#include "gui/charts/OffScaleStrip.h"

#include <qcustomplot.h>

#include <filesystem>
#include <functional>
#include <vector>

namespace kwb {

/// The base of all charts. It provides colours from the palette, axes with units, a legend below
/// them, a strip above them for what has no value, a message when there is nothing to draw,
/// tooltips, saving, and a zoom that lasts until it is reset.
class ThemedPlot : public QCustomPlot
{
public:
    /// Turns the value of a tick into its label.
    using TickFormat = std::function<QString(double)>;

    explicit ThemedPlot(const QString &name, const QString &accessibleName = "Chart");

    /// Clears the chart and draws it again.
    void refresh();
    void resetZoom();
    /// Saves the chart as PNG or PDF, by the file's extension, in light colours. Throws InputError.
    void save(const std::filesystem::path &file);

    OffScaleStrip &offScale() const { return *m_offScale; }

    /// A tick label such as "1.5M". Empty for a negative value or a small fraction.
    static QString countLabel(double value);
    static QString timeLabel(double milliseconds);

protected:
    /// Adds the chart's curves and bars. Returns a message to show if there is nothing to draw.
    virtual QString populate() = 0;
    virtual void fitAxes() = 0;
    /// The heading of a saved chart. Any lines after the first are set in a plainer font.
    virtual QString title() const { return {}; }
    /// The tooltip for a pixel position, as rich text. Empty for no tooltip.
    virtual QString hoverText(const QPointF &position) const = 0;

    static void setScale(QCPAxis *axis, bool logarithmic, TickFormat format);
    /// Draws a dashed horizontal line across the chart, with a label beside the line.
    void addHorizontalLine(double value, const QString &label, const QColor &color);
    /// Writes a text in a free place beside `anchor`, which ChartLabel describes.
    void addLabel(const QString &text, const QPointF &anchor, const QColor &color);
    /// Draws markers at `points`, and joins them if `line` is a visible pen. A point that is not
    /// finite leaves a gap.
    QCPGraph *addPoints(const QList<QPointF> &points, const QCPScatterStyle &style,
                        const QPen &line = Qt::NoPen);
    QCPItemText *addText(const QString &text, const QColor &color);
    /// Adds a legend entry, which the user can click to hide or show the plottable.
    void listInLegend(QCPAbstractPlottable *plottable, const QString &name);
    /// Whether the user has hidden the plottable of this name.
    bool isSwitchedOff(const QString &name) const { return m_hiddenNames.contains(name); }
    /// Makes the next refresh fit the axes to the data.
    void forgetZoom() { m_zoomed = false; }

    void updateLayout() override;
    void changeEvent(QEvent *event) override;
    void contextMenuEvent(QContextMenuEvent *event) override;
    void paintEvent(QPaintEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;
    void mouseMoveEvent(QMouseEvent *event) override;
    void mouseDoubleClickEvent(QMouseEvent *event) override;
    void wheelEvent(QWheelEvent *event) override;

private:
    void applyPalette();
    void askToSave();
    void clearDrawing();
    void toggle(const QString &name);
    QCPLayoutGrid *makeHeading(int width);

    OffScaleStrip *m_offScale;
    std::vector<ChartLabel> m_labels;
    QString m_emptyMessage;
    bool m_zoomed = false;
    bool m_saving = false;
    QSet<QString> m_hiddenNames;
};

} // namespace kwb
