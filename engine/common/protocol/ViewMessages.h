#pragma once

#include "common/model/Plan.h"

#include <algorithm>

// The questions that a viewer asks about the buffers that a worker has kept, and their answers. The
// size of an answer depends on the size of the view, and not on that of the buffer.

namespace kwb {

/// Which of a buffer's contents are meant: those after the launches, those before them, or those
/// that a check expected.
enum class BufferVersion { After, Before, Reference };
template <>
inline constexpr std::array enumNames<BufferVersion> = {"after", "before", "reference"};

/// What may be wrong with an element. Where one symbol must stand for several, the first wins.
enum class Flaw { NaN, Infinite, Unwritten, Wrong };
inline constexpr std::array allFlaws{Flaw::NaN, Flaw::Infinite, Flaw::Unwritten, Flaw::Wrong};

/// A set of flaws, with the bits of bitOf(). Answers hold one in each byte of a string.
using Flaws = int;

constexpr Flaws bitOf(Flaw flaw)
{
    return 1 << static_cast<int>(flaw);
}

/// The lowest and the highest of some finite values.
struct ValueRange {
    double low = 0;
    double high = 0;

    // The values are halved so that their difference cannot overflow.
    /// Where `value` lies, from 0 at `low` to 1 at `high`.
    double shareOf(double value) const { return (value / 2 - low / 2) / (high / 2 - low / 2); }
    double at(double share) const { return 2 * (low / 2 + share * (high / 2 - low / 2)); }
    bool operator==(const ValueRange &) const = default;
};

/// Widens the range to include another. Either may be empty.
inline void extendRange(std::optional<ValueRange> &range, const std::optional<ValueRange> &by)
{
    if (range && by)
        range = {std::min(range->low, by->low), std::max(range->high, by->high)};
    else if (by)
        range = by;
}

struct BufferFacts {
    std::string name;
    DataType type;
    std::int64_t count = 0;
    bool isWritable = false;
    bool hasReference = false;                  ///< BufferVersion::Reference can be read
    std::optional<std::int64_t> unwrittenCount; ///< empty if it is not known
};

/// Asks for the facts of all buffers, whichever one the request names.
struct ListQuery {
};
struct ListAnswer {
    std::vector<BufferFacts> buffers;
};

struct SummaryQuery {
};
struct SummaryAnswer {
    std::vector<std::optional<ValueRange>> ranges; ///< by lane; empty if no value is finite
    std::vector<std::int64_t> flawCounts;          ///< elements, by Flaw
};

struct ElementsQuery {
    std::int64_t first = 0;
    std::int64_t count = 0;

    bool operator==(const ElementsQuery &) const = default;
};
struct ElementsAnswer {
    std::string bytes; ///< has fewer elements at the buffer's end
    std::string flaws;
};

/// One value of each pixel, and the values that become the levels 0 and 255.
struct TileChannel {
    Scalar scalar = Scalar::Float;
    std::int64_t offset = 0;
    ValueRange range;

    bool operator==(const TileChannel &) const = default;
};

/// Asks for a grid of cells, each of which stands for `step` x `step` pixels.
struct TileQuery {
    std::int64_t rowWidth = 1; ///< in pixels
    std::int64_t elementsPerPixel = 1;
    std::int64_t x = 0; ///< of the first cell's first pixel
    std::int64_t y = 0;
    std::int64_t step = 1;
    int columns = 0;
    int rows = 0;
    std::vector<TileChannel> channels;

    bool operator==(const TileQuery &) const = default;
};
struct TileAnswer {
    std::string levels; ///< a byte for each channel of each cell's first pixel
    std::string flaws;  ///< those of all pixels of each cell
};

/// Asks for the extremes of `columns` consecutive runs of `step` elements.
struct CurveQuery {
    std::int64_t first = 0; ///< a multiple of `step`
    std::int64_t step = 1;  ///< a power of two
    int columns = 0;
    std::vector<int> lanes;

    bool operator==(const CurveQuery &) const = default;
};
struct CurveAnswer {
    std::vector<std::vector<std::optional<ValueRange>>> ranges; ///< by asked lane, then by column
    std::string flaws;
};

/// Asks how many values of some lanes fall into each of `bins` equal parts of a range.
struct HistogramQuery {
    ValueRange range;
    int bins = 0;
    std::vector<int> lanes;

    bool operator==(const HistogramQuery &) const = default;
};
struct HistogramAnswer {
    std::vector<std::int64_t> counts;
    std::int64_t elementsRead = 0; ///< a very large buffer is only sampled
};

/// Asks for the nearest element with one of `flaws`, from `from` on and round the buffer's end.
struct FlawQuery {
    std::int64_t from = 0;
    bool backwards = false;
    Flaws flaws = 0;
};
struct FlawAnswer {
    std::optional<std::int64_t> index;
};

/// Asks which work-item gave an element its value. The launches run several more times.
struct WriterQuery {
    std::int64_t index = 0;
};
struct WriterAnswer {
    std::optional<GroupSpan> groups; ///< the fewest that are known to include the writer
    std::optional<Extent> workItem;  ///< the writer's global id, if it is known for certain
    std::string whyUnknown;          ///< a sentence, if there are no groups
    std::string file;
    std::optional<std::int64_t> line; ///< set if only this line of the writer stores to the buffer
};

/// Each alternative of ViewAnswer answers the alternative of ViewQuery in the same place.
using ViewQuery = std::variant<ListQuery, SummaryQuery, ElementsQuery, TileQuery, CurveQuery,
                               HistogramQuery, FlawQuery, WriterQuery>;
using ViewAnswer = std::variant<ListAnswer, SummaryAnswer, ElementsAnswer, TileAnswer, CurveAnswer,
                                HistogramAnswer, FlawAnswer, WriterAnswer>;

/// Asks about a buffer of the last Measure, which must have been `forViewing`.
struct ViewBuffer {
    std::string buffer;
    BufferVersion version = BufferVersion::After;
    ViewQuery query;
};

/// The answer to ViewBuffer.
struct BufferView {
    ViewAnswer answer;
};

} // namespace kwb
