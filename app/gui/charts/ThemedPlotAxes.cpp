// The ticks of a chart's axes, and their labels.

#include "gui/charts/ThemedPlot.h"

#include <array>
#include <cmath>

namespace kwb {
namespace {

/// A logarithmic ticker that puts ticks at 1, 2 and 5 on an axis that spans only a decade or two.
/// QCustomPlot would take equal steps there, and their labels would overlap at the high end.
class DecadeTicker : public QCPAxisTickerLog
{
protected:
    QVector<double> createTickVector(double step, const QCPRange &range) override
    {
        const double ratio = range.upper / range.lower;
        m_spansFewDecades = ratio > 4 && ratio < 100;
        if (!m_spansFewDecades)
            return QCPAxisTickerLog::createTickVector(step, range);
        QVector<double> ticks;
        const double first = std::pow(10, std::floor(std::log10(range.lower)));
        for (const double factor : {1, 2, 5, 10, 20, 50, 100, 200, 500, 1000})
            ticks << first * factor;
        return ticks;
    }

    int getSubTickCount(double step) override
    {
        return m_spansFewDecades ? 0 : QCPAxisTickerLog::getSubTickCount(step);
    }

private:
    bool m_spansFewDecades = false;
};

/// A ticker that places ticks as `Base` does, and labels them with a TickFormat function.
template <class Base>
class FormattedTicker : public Base
{
public:
    explicit FormattedTicker(ThemedPlot::TickFormat format) : m_format(std::move(format)) {}

protected:
    QString getTickLabel(double tick, const QLocale &, QChar, int) override
    {
        return m_format(tick);
    }

private:
    ThemedPlot::TickFormat m_format;
};

} // namespace

QString ThemedPlot::countLabel(double value)
{
    if (value < 0 || (value < 1000 && value != std::round(value)))
        return {};
    int power = 0;
    for (; value >= 1000 && power < 6; ++power)
        value /= 1000;
    return QString::number(value, 'g', 6) + std::array{"", "k", "M", "G", "T", "P", "E"}[power];
}

QString ThemedPlot::timeLabel(double milliseconds)
{
    if (milliseconds <= 0)
        return milliseconds == 0 ? "0" : "";
    if (milliseconds >= 1000)
        return QString::number(milliseconds / 1000, 'g', 6) + " s";
    return milliseconds >= 1 ? QString::number(milliseconds, 'g', 6) + " ms"
                             : QString::number(milliseconds * 1000, 'g', 6) + " µs";
}

void ThemedPlot::setScale(QCPAxis *axis, bool logarithmic, TickFormat format)
{
    axis->setScaleType(logarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    if (logarithmic) {
        auto ticker = QSharedPointer<FormattedTicker<DecadeTicker>>::create(std::move(format));
        ticker->setTickCount(8);
        axis->setTicker(ticker);
    } else {
        axis->setTicker(QSharedPointer<FormattedTicker<QCPAxisTicker>>::create(std::move(format)));
    }
    axis->setSubTicks(logarithmic);
}

} // namespace kwb
