#include "gui/buffers/ShownBuffer.h"

#include "common/model/Pixels.h"
#include "common/model/Text.h"
#include "gui/window/Theme.h"

#include <fmt/core.h>

#include <bit>
#include <numeric>

namespace kwb {
namespace {

constexpr std::size_t maxShownLanes = 256;

} // namespace

void ShownBuffer::load(const BufferFacts &facts, BufferVersion version)
{
    clear();
    // A zoom and a width suit any buffer of the same size, such as the same one after another run.
    if (facts.count != m_plan.count) {
        m_zoom = {};
        m_look.rowWidth = 0;
    }
    m_facts = facts;
    m_version = version;
    // Only the worker knows the size of a generated buffer, and the type of a variable.
    m_plan = *findNamed(m_reader.plan().buffers, facts.name);
    m_plan.type = facts.type;
    m_plan.count = facts.count;
    m_lanes = facts.type.lanes();
    m_lanes.resize(std::min(m_lanes.size(), maxShownLanes));
    m_ownShape = pictureShapeOf(m_reader.plan(), m_plan);
    ask<SummaryAnswer>(this, SummaryQuery(), [this](const SummaryAnswer &summary) {
        m_summary = summary;
        emit changed();
    });
    emit changed();
}

void ShownBuffer::clear()
{
    ++m_generation;
    m_facts = {};
    m_summary.reset();
    m_ownShape.reset();
    m_lanes.clear();
    m_selected.reset();
    emit changed();
    emit selectionChanged();
}

std::int64_t ShownBuffer::countOf(Flaw flaw) const
{
    return m_summary ? m_summary->flawCounts.at(static_cast<std::size_t>(flaw)) : 0;
}

bool ShownBuffer::hasFlaws() const
{
    return std::ranges::any_of(allFlaws, [this](Flaw flaw) { return countOf(flaw) > 0; });
}

std::optional<ValueRange> ShownBuffer::rangeOf(const std::vector<int> &lanes) const
{
    std::optional<ValueRange> range;
    for (const int lane : lanes)
        extendRange(range, m_summary->ranges.at(lane));
    return range;
}

void ShownBuffer::setLook(const BufferLook &look)
{
    if (look == m_look)
        return;
    const bool wasInRows = isInRows();
    const BufferLook earlier = std::exchange(m_look, look);
    if (earlier.rowWidth != look.rowWidth ||
        (earlier.kind != look.kind && !(wasInRows && isInRows())))
        m_zoom = {};
    emit changed();
}

ViewKind ShownBuffer::kind() const
{
    return m_look.kind == ViewKind::Picture && m_lanes.size() > 4 ? ViewKind::HeatMap : m_look.kind;
}

std::vector<int> ShownBuffer::chosenLanes(int limit) const
{
    if (m_look.lane && *m_look.lane < std::ssize(m_lanes))
        return {*m_look.lane};
    std::vector<int> all(std::min<std::size_t>(m_lanes.size(), limit));
    std::iota(all.begin(), all.end(), 0);
    return all;
}

PictureShape ShownBuffer::shape() const
{
    PictureShape laidOut = m_ownShape.value_or(PictureShape());
    const std::int64_t pixels = std::max<std::int64_t>(m_facts.count / laidOut.elements, 1);
    const double side = std::ceil(std::sqrt(static_cast<double>(pixels)));
    if (m_look.rowWidth > 0)
        laidOut.width = std::min(m_look.rowWidth, pixels);
    else if (!m_ownShape && side * side == static_cast<double>(pixels))
        laidOut.width = static_cast<std::int64_t>(side);
    else if (!m_ownShape)
        laidOut.width = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(side)));
    laidOut.height = ceilDiv(pixels, laidOut.width);
    return laidOut;
}

QString ShownBuffer::placeText(std::int64_t index) const
{
    std::string text = m_facts.name + '[' + digitGrouped(index) + ']';
    const PictureShape laidOut = shape();
    const std::int64_t pixel = index / laidOut.elements;
    if (m_plan.image && m_look.rowWidth == 0)
        text += " at " + positionText(m_plan.image, index);
    else if (m_ownShape || isInRows())
        text += fmt::format(" at ({}, {})", pixel % laidOut.width, pixel / laidOut.width);
    return qt(text);
}

void ShownBuffer::setZoom(Zoom zoom)
{
    // At the highest zoom, about this many elements or pixels are still in view.
    constexpr double fewestInView = 8;
    std::int64_t length = isInRows() ? std::max(shape().width, shape().height) : m_facts.count;
    length = m_look.kind == ViewKind::Histogram ? std::int64_t{1} << 30 : length;
    zoom.factor =
        std::clamp(zoom.factor, 1.0, std::max(1.0, static_cast<double>(length) / fewestInView));
    const double margin = 0.5 / zoom.factor;
    zoom.centre = {std::clamp(zoom.centre.x(), margin, 1 - margin),
                   std::clamp(zoom.centre.y(), margin, 1 - margin)};
    if (zoom.factor == m_zoom.factor && zoom.centre.x() == m_zoom.centre.x() &&
        zoom.centre.y() == m_zoom.centre.y())
        return;
    m_zoom = zoom;
    emit zoomChanged();
}

void ShownBuffer::zoomBy(double factor, std::optional<QPointF> fixed)
{
    const Zoom before = m_zoom;
    const QPointF anchor = fixed.value_or(positionOfSelected().value_or(before.centre));
    // The first call finds out how far the zoom may go.
    setZoom({before.centre, before.factor * factor});
    setZoom({anchor + (before.centre - anchor) * before.factor / m_zoom.factor, m_zoom.factor});
}

std::optional<QPointF> ShownBuffer::positionOfSelected() const
{
    if (!m_selected || m_look.kind == ViewKind::Histogram)
        return std::nullopt;
    const auto share = [](std::int64_t at, std::int64_t length) {
        return (static_cast<double>(at) + 0.5) / static_cast<double>(length);
    };
    if (!isInRows())
        return QPointF(share(*m_selected, m_facts.count), 0.5);
    const auto [width, height, elements] = shape();
    const std::int64_t pixel = *m_selected / elements;
    return QPointF(share(pixel % width, width), share(pixel / width, height));
}

void ShownBuffer::select(std::int64_t index)
{
    if (m_facts.count == 0)
        return;
    index = std::clamp<std::int64_t>(index, 0, m_facts.count - 1);
    if (std::exchange(m_selected, index) != index)
        emit selectionChanged();
}

void ShownBuffer::goTo(std::int64_t index)
{
    select(index);
    const QPointF position = positionOfSelected().value_or(m_zoom.centre);
    const QPointF away = position - m_zoom.centre;
    if (std::max(std::abs(away.x()), std::abs(away.y())) > 0.5 / m_zoom.factor)
        setZoom({position, m_zoom.factor});
}

void ShownBuffer::pickFlaw(const FlawQuery &query, bool movesView)
{
    ask<FlawAnswer>(this, query, [this, movesView](const FlawAnswer &found) {
        if (!found.index)
            return;
        movesView ? goTo(*found.index) : select(*found.index);
        emit picked();
    });
}

QString laneText(const Lane &lane, const char *element)
{
    const Number number = load(lane.scalar, element + lane.offset);
    return std::isnan(toDouble(number)) ? "NaN" : qt(toText(lane.scalar, number));
}

} // namespace kwb
