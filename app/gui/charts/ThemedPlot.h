#pragma once

#include <qcustomplot.h>

#include <filesystem>
#include <functional>

namespace kwb {

/// What the charts share: colours from the palette, axes with units, a text for when there is
/// nothing to show, hover values, and zoom that lasts until it is reset.
class ThemedPlot : public QCustomPlot
{
public:
    using Format = std::function<QString(double)>;

    explicit ThemedPlot(const QString &name);

    /// Clears the chart and draws it anew.
    void refresh();
    void resetZoom();
    /// As PNG or PDF, by its ending, and always dark on white. Throws InputError.
    void save(const std::filesystem::path &file);

    static QString countLabel(double value);
    static QString timeLabel(double milliseconds);

protected:
    /// Adds the plottables. Gives a text instead if there is nothing to draw.
    virtual QString populate() = 0;
    virtual void fitAxes() = 0;
    /// Stands above a saved chart.
    virtual QString title() const { return {}; }
    /// Rich text, or empty.
    virtual QString hoverText(const QPointF &position) const = 0;

    static void setScale(QCPAxis *axis, bool logarithmic, Format format);
    /// A dashed line across the chart, with a label above it.
    void addLevel(double value, const QString &label, const QColor &color);
    QCPItemText *addText(const QString &text, const QColor &color);
    /// A click on its entry switches it off and on.
    void listInLegend(QCPAbstractPlottable *plottable, const QString &name);
    bool isSaving() const { return m_saving; }

    void changeEvent(QEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;
    void mouseMoveEvent(QMouseEvent *event) override;
    void mouseDoubleClickEvent(QMouseEvent *event) override;
    void wheelEvent(QWheelEvent *event) override;

private:
    void applyPalette();
    void askToSave();

    QString m_emptyText;
    bool m_zoomed = false;
    bool m_saving = false;
    QSet<QString> m_switchedOff;
};

} // namespace kwb
