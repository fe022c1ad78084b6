#include "gui/buffers/WriterBar.h"

#include "common/model/Pixels.h"
#include "common/model/Text.h"
#include "gui/window/Theme.h"

#include <fmt/core.h>

#include <QHBoxLayout>
#include <QLabel>
#include <QPushButton>

namespace kwb {
namespace {

std::string idText(const Extent &id, int dimensions)
{
    if (dimensions == 1)
        return digitGrouped(id[0]);
    return pixelText(dimensions == 2 ? ImageKind::Image2d : ImageKind::Image3d, id);
}

} // namespace

WriterBar::WriterBar(Workspace &workspace, const BufferReader &reader, ShownBuffer &buffer)
    : m_workspace(workspace), m_reader(reader), m_buffer(buffer),
      m_text(withNames(new QLabel, "writer")), m_button(withNames(new QPushButton, "writerButton"))
{
    m_text->setTextFormat(Qt::PlainText);
    m_text->setWordWrap(true);
    m_text->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_text->setFixedHeight(2 * fontMetrics().lineSpacing() + 2);
    m_text->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    auto *layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_text, 1);
    layout->addWidget(m_button);

    connect(m_button, &QPushButton::clicked, this, &WriterBar::proceed);
    connect(&buffer, &ShownBuffer::activated, this, &WriterBar::proceed);
    connect(&buffer, &ShownBuffer::picked, this, &WriterBar::search);
    connect(&buffer, &ShownBuffer::selectionChanged, this, &WriterBar::reset);
    connect(&buffer, &ShownBuffer::changed, this, [this] {
        if (!m_hasSearched)
            reset();
    });
    connect(&reader, &BufferReader::failed, this, &WriterBar::reset);
    reset();
}

void WriterBar::reset()
{
    m_hasSearched = false;
    m_line.reset();
    const bool isOutput = m_buffer.isReady() && m_buffer.facts().isWritable;
    m_text->setText(
        isOutput && !m_buffer.selected()
            ? "Click an element to select it. The wheel zooms, and dragging moves the view."
            : "");
    m_button->setText("Find Its Work-Item");
    m_button->setEnabled(isOutput && m_buffer.selected());
    m_button->setToolTip(isOutput ? "Runs the kernels again in parts, to find which work-item "
                                    "wrote the selected element (Return)"
                                  : "No kernel writes this buffer");
}

void WriterBar::proceed()
{
    if (m_line)
        emit m_workspace.sourceRequested(m_line->first, static_cast<int>(m_line->second));
    else
        search();
}

void WriterBar::search()
{
    if (!m_buffer.selected() || !m_buffer.facts().isWritable || std::exchange(m_hasSearched, true))
        return;
    const std::int64_t index = *m_buffer.selected();
    m_text->setText("Looking for the work-item that wrote " + m_buffer.placeText(index) + "…");
    m_buffer.ask<WriterAnswer>(this, WriterQuery{index}, [this, index](const WriterAnswer &writer) {
        if (m_buffer.selected() == index)
            showWriter(writer);
    });
}

void WriterBar::showWriter(const WriterAnswer &writer)
{
    m_hasSearched = true;
    QString text = m_buffer.placeText(*m_buffer.selected()) + writerText(writer);
    if (const Finding *finding = findingAbout(writer)) {
        m_line = {finding->file, *finding->line};
        text += QString(" The finding “%1” points to line %2.")
                    .arg(qt(finding->kind))
                    .arg(*finding->line);
    } else if (writer.line) {
        m_line = {writer.file, *writer.line};
    }
    m_text->setText(text);
    m_text->setToolTip(html(text.toStdString()).prepend("<p>"));
    if (!m_line)
        return;
    m_button->setText(QString("Show Line %1").arg(m_line->second));
    m_button->setToolTip("Opens the line in the source (Return)");
}

QString WriterBar::writerText(const WriterAnswer &writer) const
{
    if (!writer.groups)
        return qt(": " + writer.whyUnknown);
    const GroupSpan &groups = *writer.groups;
    const std::vector<LaunchPlan> &launches = m_reader.plan().launches;
    const LaunchPlan &launch = launches.at(groups.launch);
    const auto groupText = [&](std::int64_t number) {
        return idText(pixelAt({.size = launch.groups}, number), launch.dimensions);
    };
    std::string who = "work-group " + groupText(groups.first);
    if (writer.workItem)
        who = "work-item " + idText(*writer.workItem, launch.dimensions);
    else if (groups.count > 1)
        who = fmt::format("one of the work-groups {} to {}", groupText(groups.first),
                          groupText(groups.first + groups.count - 1));

    std::string text =
        fmt::format(" was written by {} of '{}'{}{}.", who, launch.kernel,
                    launches.size() > 1 ? fmt::format(" (launch {})", groups.launch + 1) : "",
                    writer.line ? fmt::format(", at line {}", *writer.line) : "");
    if (const auto guess = writer.workItem ? std::nullopt : guessedWorkItem(groups))
        text += fmt::format(" Work-item {} is only a guess, from the element's position.",
                            idText(*guess, launch.dimensions));
    return qt(text);
}

std::optional<Extent> WriterBar::guessedWorkItem(const GroupSpan &group) const
{
    const LaunchPlan &launch = m_reader.plan().launches.at(group.launch);
    const std::int64_t pixel =
        *m_buffer.selected() / m_buffer.ownShape().value_or(PictureShape()).elements;
    Extent id = pixelAt({.size = launch.requested}, pixel);
    const Extent place = pixelAt({.size = launch.groups}, group.first);
    for (std::size_t axis = 0; axis < id.size(); ++axis) {
        if (group.count > 1 || id[axis] / launch.local[axis] != place[axis])
            return std::nullopt;
        id[axis] += launch.offset[axis];
    }
    return id;
}

const Finding *WriterBar::findingAbout(const WriterAnswer &writer) const
{
    // A finding does not say in which launch its work-item ran.
    const bool canMatchWorkItem = writer.workItem && m_reader.plan().launches.size() == 1;
    for (const Finding &finding : m_workspace.point(*m_workspace.selection()).findings) {
        if (finding.line && finding.severity != Severity::Note &&
            ((finding.buffer == m_buffer.facts().name && finding.index == m_buffer.selected()) ||
             (canMatchWorkItem && finding.workItem == writer.workItem)))
            return &finding;
    }
    return nullptr;
}

} // namespace kwb
