#include "gui/window/Theme.h"

#include <QAction>
#include <QMainWindow>
#include <QPainter>
#include <QProxyStyle>
#include <QStyleOption>
#include <QToolBar>
#include <QToolButton>

namespace kwb {
namespace {

QColor colorFor(const QPalette &palette, QRgb onLight, QRgb onDark)
{
    return palette.color(QPalette::Base).lightness() < 128 ? onDark : onLight;
}

QIcon shapeIcon(const QPolygon &shape, const QColor &color)
{
    QPixmap pixmap(64, 64);
    pixmap.fill(Qt::transparent);
    QPainter painter(&pixmap);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(color, 6, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.setBrush(color);
    painter.drawPolygon(shape);
    return pixmap;
}

QPalette paletteOf(const QColor &window, const QColor &base, const QColor &text)
{
    QPalette palette(window, window);
    palette.setColor(QPalette::Base, base);
    palette.setColor(QPalette::ToolTipBase, base);
    palette.setColor(QPalette::AlternateBase,
                     base.lightness() < 128 ? base.lighter(118) : base.darker(103));
    palette.setColor(QPalette::Highlight, 0x2a72b5);
    palette.setColor(QPalette::HighlightedText, Qt::white);
    palette.setColor(QPalette::Link, seriesColor(0, palette));
    palette.setColor(QPalette::PlaceholderText, Qt::gray);
    for (const auto role :
         {QPalette::Text, QPalette::WindowText, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, text);
        palette.setColor(QPalette::Disabled, role, Qt::gray);
    }
    return palette;
}

class OutlinedStyle : public QProxyStyle
{
public:
    void drawPrimitive(PrimitiveElement element, const QStyleOption *option, QPainter *painter,
                       const QWidget *widget) const override
    {
        QProxyStyle::drawPrimitive(element, option, painter, widget);
        if (element != PE_IndicatorCheckBox || option->palette.base().color().lightness() >= 128)
            return;
        painter->save();
        painter->setPen(Qt::gray);
        painter->setBrush(Qt::NoBrush);
        painter->drawRect(option->rect.adjusted(0, 0, -1, -1));
        painter->restore();
    }
};

} // namespace

QStyle *makeStyle()
{
    return new OutlinedStyle;
}

void enable(QAction *action, const std::string &whyNot)
{
    const QString key = action->shortcut().toString(QKeySequence::NativeText);
    action->setEnabled(whyNot.empty());
    action->setToolTip(whyNot.empty() ? action->iconText() + (key.isEmpty() ? "" : " (" + key + ')')
                                      : "<p>" + html(whyNot));
}

QToolButton *makeToolButton(QAction *action)
{
    auto *button = new QToolButton;
    button->setObjectName(action->objectName() + "Button");
    button->setDefaultAction(action);
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    button->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Preferred);
    return button;
}

QToolBar *addFixedToolBar(QMainWindow &window)
{
    QToolBar *toolBar = window.addToolBar("Main");
    toolBar->setMovable(false);
    toolBar->toggleViewAction()->setVisible(false);
    toolBar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    toolBar->setIconSize({18, 18});
    return toolBar;
}

void bringToFront(QWidget &window)
{
    window.setWindowState(window.windowState() & ~Qt::WindowMinimized);
    window.show();
    window.raise();
    window.activateWindow();
}

QColor seriesColor(int series, const QPalette &palette)
{
    // Each pair is a curve's colour on a light and on a dark palette. Red is reserved for failures.
    // The colours also differ in lightness, so that they stay apart for colour-blind readers.
    static constexpr std::array<std::array<QRgb, 2>, seriesColorCount> colors = {
        {{0x0072b2, 0x56b4e9},
         {0x00875f, 0x3fcf8f},
         {0xb87400, 0xf0b429},
         {0x6a2fd0, 0x9d7bff},
         {0x30383f, 0xe4e8eb},
         {0x962a70, 0xd672a8}}};
    const auto &[onLight, onDark] = colors[series % colors.size()];
    return colorFor(palette, onLight, onDark);
}

QColor severityColor(Severity severity, const QPalette &palette)
{
    if (severity == Severity::Error)
        return colorFor(palette, 0xc62828, 0xff7a70);
    return severity == Severity::Warning ? colorFor(palette, 0x9a6200, 0xf0b429)
                                         : mutedColor(palette);
}

QColor statusColor(Status status, const QPalette &palette)
{
    if (status == Status::Ok)
        return colorFor(palette, 0x1b7a3d, 0x5fd38a);
    return severityColor(isFailure(status) ? Severity::Error : Severity::Note, palette);
}

QColor mutedColor(const QPalette &palette)
{
    return colorFor(palette, 0x5f666d, 0xa3abb3);
}

QString statusText(Status status)
{
    const char *mark = isFailure(status) ? "✗ " : "– ";
    return (status == Status::Ok ? "✓ " : mark) + qt(nameOf(status));
}

QString severityHeading(Severity severity, std::string_view title, const QPalette &palette)
{
    constexpr std::array marks = {"✗", "⚠", "ℹ"};
    return QString("<b style='color:%1'>%2 %3</b>")
        .arg(severityColor(severity, palette).name(), marks.at(static_cast<std::size_t>(severity)),
             html(title));
}

QIcon runIcon()
{
    return shapeIcon({{16, 10}, {54, 32}, {16, 54}}, 0x2e9e57);
}

QIcon stopIcon()
{
    return shapeIcon(QRect(14, 14, 36, 36), 0xd9463e);
}

QPalette lightPalette()
{
    return paletteOf(0xefefef, Qt::white, Qt::black);
}

QPalette darkPalette()
{
    return paletteOf(0x33373b, 0x212427, 0xe8eaec);
}

} // namespace kwb
