#include "worker/viewing/ViewedBuffer.h"

#include <bit>
#include <cmath>
#include <cstring>

namespace kwb {
namespace {

constexpr std::int64_t elementsPerBlock = 4096;
constexpr std::int64_t bytesPerRead = std::int64_t{4} << 20;
constexpr std::int64_t maxHistogramElements = std::int64_t{16} << 20;

/// Calls `visit(position, value)` for the scalar at `offset` in each `stride` bytes.
template <class Visit>
void forEachScalar(std::string_view bytes, Scalar scalar, std::int64_t offset, std::int64_t stride,
                   const Visit &visit)
{
    withScalarType(scalar, [&]<class T>(T value) {
        const char *data = bytes.data();
        const std::int64_t size = std::ssize(bytes);
        for (std::int64_t at = offset, position = 0; at < size; at += stride, ++position) {
            std::memcpy(&value, data + at, sizeof value);
            visit(position, static_cast<double>(value));
        }
    });
}

/// The extremes of a lane's finite values. `notFinite(position, value)` is called for the others.
template <class Visit>
std::optional<ValueRange> extremesOf(std::string_view bytes, const Lane &lane, std::int64_t stride,
                                     const Visit &notFinite)
{
    ValueRange range{HUGE_VAL, -HUGE_VAL};
    forEachScalar(bytes, lane.scalar, lane.offset, stride,
                  [&](std::int64_t position, double value) {
                      if (!std::isfinite(value))
                          return notFinite(position, value);
                      range.low = value < range.low ? value : range.low;
                      range.high = value > range.high ? value : range.high;
                  });
    return range.low <= range.high ? std::optional(range) : std::nullopt;
}

/// Which of `parts` equal parts of the range a value lies in. Values outside it go to the ends.
int partOfRange(const ValueRange &range, int parts, double value)
{
    const double share = range.shareOf(value);
    return share > 0 ? static_cast<int>(std::min(share * parts, parts - 1.0)) : 0;
}

} // namespace

ViewedBuffer::ViewedBuffer(const BufferSet::Buffer &buffer, std::int64_t count,
                           BufferVersion version, const ComparisonRecord &record,
                           const ElementSet &unwritten)
    : m_buffer(buffer), m_version(version), m_record(record), m_unwritten(unwritten),
      m_count(count), m_elementBytes(buffer.plan.type.size), m_lanes(buffer.plan.type.lanes()),
      m_blockRanges(m_lanes.size(),
                    std::vector<std::optional<ValueRange>>(ceilDiv(m_count, elementsPerBlock)))
{
    readInParts(0, m_count, [this](std::int64_t first, std::string_view bytes) {
        for (std::int64_t at = 0; at * m_elementBytes < std::ssize(bytes); at += elementsPerBlock)
            indexBlock(first + at,
                       bytes.substr(at * m_elementBytes, elementsPerBlock * m_elementBytes));
    });
}

std::string ViewedBuffer::read(std::int64_t first, std::int64_t count) const
{
    std::string bytes(std::max<std::int64_t>(0, std::min(count, m_count - first)) * m_elementBytes,
                      '\0');
    if (bytes.empty())
        return bytes;
    if (m_version == BufferVersion::Before)
        m_buffer.filler->write(first, bytes);
    else
        m_buffer.memory->read(first * m_elementBytes, bytes);
    if (m_version == BufferVersion::Reference)
        m_record.makeExpected(first * m_elementBytes, bytes);
    return bytes;
}

void ViewedBuffer::readInParts(
    std::int64_t first, std::int64_t end,
    const std::function<void(std::int64_t, std::string_view)> &visit) const
{
    // A power of two, so that a part holds whole blocks or lies within one.
    const auto perRead = static_cast<std::int64_t>(
        std::bit_floor(static_cast<std::uint64_t>(ceilDiv(bytesPerRead, m_elementBytes))));
    for (end = std::min(end, m_count); first < end; first += perRead)
        visit(first, read(first, std::min(perRead, end - first)));
}

void ViewedBuffer::indexBlock(std::int64_t first, std::string_view block)
{
    for (std::size_t lane = 0; lane < m_lanes.size(); ++lane)
        extendRange(
            m_blockRanges[lane][first / elementsPerBlock],
            extremesOf(block, m_lanes[lane], m_elementBytes,
                       [&](std::int64_t position, double value) {
                           (std::isnan(value) ? m_nans : m_infinities).insert(first + position);
                       }));
}

const ElementSet &ViewedBuffer::elementsWith(Flaw flaw) const
{
    static const ElementSet none;
    if (flaw == Flaw::NaN || flaw == Flaw::Infinite)
        return flaw == Flaw::NaN ? m_nans : m_infinities;
    if (m_version != BufferVersion::After)
        return none;
    return flaw == Flaw::Unwritten ? m_unwritten : m_record.wrong();
}

void ViewedBuffer::addFlaws(std::int64_t first, std::int64_t end, std::int64_t step,
                            std::span<char> cells) const
{
    end = std::min(end, first + step * std::ssize(cells));
    for (const Flaw flaw : allFlaws) {
        const ElementSet &elements = elementsWith(flaw);
        for (auto found = elements.firstIn(first, end); found;) {
            const std::int64_t cell = (*found - first) / step;
            cells[cell] = static_cast<char>(cells[cell] | bitOf(flaw));
            found = elements.firstIn(first + (cell + 1) * step, end);
        }
    }
}

SummaryAnswer ViewedBuffer::answer(const SummaryQuery & /*query*/) const
{
    SummaryAnswer summary;
    for (const auto &blocks : m_blockRanges) {
        std::optional<ValueRange> &range = summary.ranges.emplace_back();
        for (const std::optional<ValueRange> &block : blocks)
            extendRange(range, block);
    }
    for (const Flaw flaw : allFlaws)
        summary.flawCounts.push_back(elementsWith(flaw).size());
    return summary;
}

ElementsAnswer ViewedBuffer::answer(const ElementsQuery &query) const
{
    ElementsAnswer elements{
        read(query.first, std::min(query.count, ceilDiv(bytesPerRead, m_elementBytes)))};
    elements.flaws.resize(elements.bytes.size() / m_elementBytes);
    addFlaws(query.first, m_count, 1, elements.flaws);
    return elements;
}

TileAnswer ViewedBuffer::answer(const TileQuery &query) const
{
    const std::int64_t channels = std::ssize(query.channels);
    const std::int64_t cells = std::int64_t{query.columns} * query.rows;
    const std::int64_t cellElements = query.step * query.elementsPerPixel;
    const std::int64_t rowElements = query.rowWidth * query.elementsPerPixel;
    // A few wide cells are cheaper to read one by one.
    const std::int64_t cellsPerRead =
        cellElements * m_elementBytes > bytesPerRead / query.columns ? 1 : query.columns;
    TileAnswer tile{std::string(cells * channels, '\0'), std::string(cells, '\0')};

    for (std::int64_t row = 0; row < query.rows; ++row) {
        const std::int64_t top = query.y + row * query.step;
        const std::int64_t left = query.x * query.elementsPerPixel;
        const std::span<char> flaws =
            std::span(tile.flaws).subspan(row * query.columns, query.columns);
        for (std::int64_t y = top; y < top + query.step && y * rowElements < m_count; ++y)
            addFlaws(y * rowElements + left, (y + 1) * rowElements, cellElements, flaws);

        for (std::int64_t column = 0; column < query.columns && channels > 0;
             column += cellsPerRead) {
            const std::string bytes =
                read(top * rowElements + left + column * cellElements,
                     (cellsPerRead - 1) * cellElements + query.elementsPerPixel);
            char *levels = &tile.levels[(row * query.columns + column) * channels];
            for (const TileChannel &channel : query.channels) {
                forEachScalar(bytes, channel.scalar, channel.offset, cellElements * m_elementBytes,
                              [&](std::int64_t cell, double value) {
                                  levels[cell * channels] =
                                      static_cast<char>(partOfRange(channel.range, 256, value));
                              });
                ++levels;
            }
        }
    }
    return tile;
}

CurveAnswer ViewedBuffer::answer(const CurveQuery &query) const
{
    CurveAnswer curve{{query.lanes.size(), std::vector<std::optional<ValueRange>>(query.columns)},
                      std::string(query.columns, '\0')};
    addFlaws(query.first, m_count, query.step, curve.flaws);
    const std::int64_t end = std::min(m_count, query.first + query.step * query.columns);
    if (query.step >= elementsPerBlock) {
        for (std::size_t i = 0; i < query.lanes.size(); ++i) {
            for (std::int64_t at = query.first; at < end; at += elementsPerBlock)
                extendRange(curve.ranges[i][(at - query.first) / query.step],
                            m_blockRanges.at(query.lanes[i])[at / elementsPerBlock]);
        }
        return curve;
    }
    readInParts(query.first, end, [&](std::int64_t first, std::string_view bytes) {
        for (std::int64_t at = 0; at * m_elementBytes < std::ssize(bytes); at += query.step) {
            const std::string_view run =
                bytes.substr(at * m_elementBytes, query.step * m_elementBytes);
            for (std::size_t i = 0; i < query.lanes.size(); ++i)
                extendRange(curve.ranges[i][(first + at - query.first) / query.step],
                            extremesOf(run, m_lanes.at(query.lanes[i]), m_elementBytes,
                                       [](std::int64_t, double) {}));
        }
    });
    return curve;
}

HistogramAnswer ViewedBuffer::answer(const HistogramQuery &query) const
{
    HistogramAnswer histogram{std::vector<std::int64_t>(query.bins)};
    const auto add = [&](std::int64_t /*first*/, std::string_view bytes) {
        histogram.elementsRead += std::ssize(bytes) / m_elementBytes;
        for (const int index : query.lanes) {
            const Lane &lane = m_lanes.at(index);
            forEachScalar(bytes, lane.scalar, lane.offset, m_elementBytes,
                          [&](std::int64_t, double value) {
                              if (value >= query.range.low && value <= query.range.high)
                                  ++histogram.counts[partOfRange(query.range, query.bins, value)];
                          });
        }
    };
    if (m_count <= maxHistogramElements) {
        readInParts(0, m_count, add);
        return histogram;
    }
    // An odd stride does not keep meeting the same columns of a matrix whose width is even.
    const std::int64_t stride = (ceilDiv(m_count, maxHistogramElements) | 1) * elementsPerBlock;
    for (std::int64_t first = 0; first < m_count; first += stride)
        readInParts(first, first + elementsPerBlock, add);
    return histogram;
}

FlawAnswer ViewedBuffer::answer(const FlawQuery &query) const
{
    const std::int64_t cut = query.backwards ? query.from + 1 : query.from;
    std::array parts{std::pair(cut, m_count), std::pair(std::int64_t{0}, cut)};
    if (query.backwards)
        std::swap(parts[0], parts[1]);
    for (auto [first, end] : parts) {
        std::optional<std::int64_t> nearest;
        for (const Flaw flaw : allFlaws) {
            const ElementSet &elements = elementsWith(flaw);
            const auto found =
                query.backwards ? elements.lastIn(first, end) : elements.firstIn(first, end);
            if (found && (query.flaws & bitOf(flaw)) != 0)
                nearest = (query.backwards ? first : end) = *found;
        }
        if (nearest)
            return {nearest};
    }
    return {};
}

} // namespace kwb
