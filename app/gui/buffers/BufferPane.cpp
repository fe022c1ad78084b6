#include "gui/buffers/BufferPane.h"

#include "common/model/Pixels.h"
#include "common/model/Text.h"
#include "gui/buffers/BufferPlots.h"
#include "gui/buffers/ElementTable.h"
#include "gui/buffers/FlawMarks.h"
#include "gui/buffers/PictureView.h"
#include "gui/window/Theme.h"

#include <fmt/core.h>

#include <QLabel>
#include <QStackedWidget>
#include <QVBoxLayout>

namespace kwb {
namespace {

QString captionOf(const ShownBuffer &buffer)
{
    const BufferFacts &facts = buffer.facts();
    if (facts.name.empty())
        return {};
    std::string contents = digitGrouped(facts.count) + ' ' + facts.type.name;
    if (buffer.plan().image)
        contents = toText(*buffer.plan().image);
    else if (const auto &shape = buffer.ownShape())
        contents = fmt::format(
            "{} x {}{} {}", digitGrouped(shape->width), digitGrouped(shape->height),
            shape->elements > 1 ? fmt::format(" x {}", shape->elements) : "", facts.type.name);
    if (buffer.isLoading())
        contents += ", reading…";
    else if (buffer.lanes().empty())
        contents += ", whose members are not known";
    return QString("<b>%1</b>%2: %3")
        .arg(versionText(facts.name, buffer.version()).toHtmlEscaped(),
             facts.isWritable ? "" : " (input)", html(contents));
}

} // namespace

QString versionText(const std::string &buffer, BufferVersion version)
{
    return qt(buffer) +
           std::array{"", " before the run", " as expected"}.at(static_cast<std::size_t>(version));
}

BufferPane::BufferPane(BufferReader &reader, const QString &name, const QString &accessibleName)
    : m_buffer(reader), m_caption(withNames(new QLabel, name + "Caption")),
      m_views(new QStackedWidget), m_value(withNames(new QLabel, name + "Value"))
{
    // The views stand in the order of ViewKind, and the first serves heat maps too.
    m_views->addWidget(new PictureView(m_buffer, name + "Picture", "Picture of " + accessibleName));
    m_views->addWidget(new CurvePlot(m_buffer, name + "Curve", "Curve of " + accessibleName));
    m_views->addWidget(
        new HistogramPlot(m_buffer, name + "Histogram", "Histogram of " + accessibleName));
    m_views->addWidget(new ElementTable(m_buffer, name + "Table", "Table of " + accessibleName));
    m_caption->setTextFormat(Qt::RichText);
    m_value->setTextFormat(Qt::PlainText);
    m_value->setWordWrap(true);
    m_value->setAlignment(Qt::AlignTop);
    m_value->setTextInteractionFlags(Qt::TextSelectableByMouse);
    // The texts change under the pointer, and must not move the view.
    m_value->setFixedHeight(2 * fontMetrics().lineSpacing() + 2);
    for (QLabel *label : {m_caption, m_value})
        label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);

    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(3);
    layout->addWidget(m_caption);
    layout->addWidget(m_views, 1);
    layout->addWidget(m_value);

    connect(&m_buffer, &ShownBuffer::changed, this, &BufferPane::showBuffer);
    connect(&m_buffer, &ShownBuffer::pointedAt, this, &BufferPane::pointAt);
    connect(&m_buffer, &ShownBuffer::described, m_value, &QLabel::setText);
    connect(&m_buffer, &ShownBuffer::selectionChanged, this, [this] { pointAt(std::nullopt); });
    showBuffer();
}

void BufferPane::showBuffer()
{
    const bool hadFocus = m_views->currentWidget()->hasFocus();
    m_caption->setText(captionOf(m_buffer));
    m_views->setCurrentIndex(std::max(0, static_cast<int>(m_buffer.kind()) - 1));
    setFocusProxy(m_views->currentWidget());
    if (hadFocus)
        setFocus();
    pointAt(std::nullopt);
}

void BufferPane::pointAt(std::optional<std::int64_t> index)
{
    if (index && index == m_pointedAt)
        return;
    m_pointedAt = index;
    requestValue();
}

void BufferPane::requestValue()
{
    const std::optional<std::int64_t> index = m_pointedAt ? m_pointedAt : m_buffer.selected();
    if (!index || !m_buffer.isReady())
        return m_value->clear();
    const std::int64_t count = m_buffer.isInRows() ? m_buffer.shape().elements : 1;
    const std::int64_t first = *index / count * count;
    m_buffer.ask<ElementsAnswer>(this, ElementsQuery{first, count},
                                 std::bind_front(&BufferPane::showValue, this, first));
}

void BufferPane::showValue(std::int64_t index, const ElementsAnswer &elements)
{
    if (elements.flaws.empty() || (!m_pointedAt && !m_buffer.selected()))
        return m_value->clear();
    Flaws flaws = 0;
    for (const char each : elements.flaws)
        flaws |= each;
    // The values themselves show that they are not finite.
    const QString remark = flawsText(flaws & ~bitOf(Flaw::NaN) & ~bitOf(Flaw::Infinite));
    const QString text = m_buffer.placeText(index) + " = " + valuesText(elements) +
                         (remark.isEmpty() ? "" : " (" + remark + ')');
    m_value->setText(text);
    if ((flaws & bitOf(Flaw::Wrong)) == 0 || !m_buffer.facts().hasReference)
        return;
    m_buffer.ask<ElementsAnswer>(
        m_value, ElementsQuery{index, std::ssize(elements.flaws)},
        [this, text](const ElementsAnswer &expected) {
            if (m_value->text() == text)
                m_value->setText(text + ". Expected: " + valuesText(expected));
        },
        BufferVersion::Reference);
}

QString BufferPane::valuesText(const ElementsAnswer &elements) const
{
    constexpr int maxValues = 16;
    const DataType &type = m_buffer.facts().type;
    QStringList values;
    for (std::int64_t at = 0; at < std::ssize(elements.bytes); at += type.size) {
        for (const Lane &lane : m_buffer.lanes())
            values << (type.isStruct() ? qt(lane.name) + ' ' : QString()) +
                          laneText(lane, &elements.bytes[at]);
    }
    return values.mid(0, maxValues).join(", ") + (values.size() > maxValues ? ", …" : "");
}

} // namespace kwb
