#pragma once

#include "common/protocol/ViewMessages.h"
#include "worker/execution/BufferSet.h"
#include "worker/execution/ComparisonRecord.h"

namespace kwb {

/// Answers a viewer's questions about one version of a buffer. One pass over the buffer notes its
/// flaws, and the extremes of each block. After that, a question reads only what its view shows.
class ViewedBuffer
{
public:
    /// Only the first `count` elements are viewed. The arguments must outlive this object.
    ViewedBuffer(const BufferSet::Buffer &buffer, std::int64_t count, BufferVersion version,
                 const ComparisonRecord &record, const ElementSet &unwritten);

    SummaryAnswer answer(const SummaryQuery &query) const;
    ElementsAnswer answer(const ElementsQuery &query) const;
    TileAnswer answer(const TileQuery &query) const;
    CurveAnswer answer(const CurveQuery &query) const;
    HistogramAnswer answer(const HistogramQuery &query) const;
    FlawAnswer answer(const FlawQuery &query) const;

private:
    /// The part of the range that lies in the buffer.
    std::string read(std::int64_t first, std::int64_t count) const;
    /// Calls `visit(indexOfFirstElement, bytes)` for consecutive parts of the range.
    void readInParts(std::int64_t first, std::int64_t end,
                     const std::function<void(std::int64_t, std::string_view)> &visit) const;
    void indexBlock(std::int64_t first, std::string_view block);
    const ElementSet &elementsWith(Flaw flaw) const;
    /// Adds to each cell the flaws of `step` elements, from `first` on but not from `end` on.
    void addFlaws(std::int64_t first, std::int64_t end, std::int64_t step,
                  std::span<char> cells) const;

    const BufferSet::Buffer &m_buffer;
    BufferVersion m_version;
    const ComparisonRecord &m_record;
    const ElementSet &m_unwritten;
    std::int64_t m_count;
    std::int64_t m_elementBytes;
    std::vector<Lane> m_lanes;
    ElementSet m_nans;
    ElementSet m_infinities;
    std::vector<std::vector<std::optional<ValueRange>>> m_blockRanges; ///< by lane, then by block
};

} // namespace kwb
