#pragma once

#include "common/source/Outline.h"

#include <map>
#include <set>

namespace kwb {

/// How large a value can get at the problem size n, approximated as factor * n^degree + offset.
struct Magnitude {
    int degree = 0;
    double factor = 1;
    double offset = 0; ///< 0 if the degree is 0

    Magnitude times(double scale) const { return {degree, factor * scale, offset * scale}; }
    double constantPart() const { return degree == 0 ? factor : offset; }
    /// The smallest bound that holds for both values.
    Magnitude covering(const Magnitude &other) const;
    /// The bound without its offset as an expression in `unit`, with a rounded factor, as in "3 * n
    /// * n".
    std::string text(const std::string &unit = "n") const;
    auto operator<=>(const Magnitude &) const = default;
};

using NameSet = std::set<std::string>;

/// What a kernel does with a scalar parameter, or with the values in a buffer.
enum class Use {
    Size,       ///< The parameter is the bound or the stride of an index.
    Guard,      ///< A global id is compared with the parameter, as in a bounds check.
    LoopBound,  ///< A loop's counter is compared with the value.
    LoopStep,   ///< A loop's counter advances by the value.
    Offset,     ///< The parameter is added to an index or a pointer.
    Subtracted, ///< The parameter is subtracted or negated.
    Divisor,
    ShiftCount,
    Index,     ///< A buffer's values go into an index.
    RowStart,  ///< A buffer's values start and end a loop, as those of sparse rows do.
    Scatter,   ///< A buffer's values choose where something is stored.
    Histogram, ///< A buffer's values choose an element that is updated, as in a histogram.
    Counter,   ///< The buffer is the target of atomic additions or increments.
};

/// The parameters from which the indices into one buffer or array are computed.
struct IndexInputs {
    NameSet all;    ///< every scalar parameter and buffer that the index depends on
    NameSet loaded; ///< buffers whose values go into the index, unmasked and without a modulo
    /// The index implies padded rows or blocks, as y * (width + 2) and id / 196 do.
    bool hasCustomLayout = false;
    bool followsId = false; ///< the index depends on a work-item id or group id
    bool varies = false;    ///< the index depends on an id, a loop counter or loaded data

    void add(const IndexInputs &other);
};

/// The parameters that one statement depends on.
struct StatementInputs {
    std::size_t end = 0; ///< offset of the statement's end in the source text
    NameSet values;      ///< the parameters whose values the statement reads
    NameSet conditions;  ///< the parameters that decide whether the statement runs
    NameSet bounds;      ///< those of `conditions` that an id or a counter is compared with
    std::map<std::string, IndexInputs> indices; ///< by buffer or array
};

/// How a kernel uses an image, or the images that it reads with a sampler.
struct ImageUse {
    std::optional<ImageKind> kind; ///< set if a CUDA function's name tells it
    std::optional<DataType> value; ///< the widest type in which pixels are read or written
    bool isRead = false;
    bool hasNormalisedCoordinates = false;
};

/// How a kernel uses one axis of its launch.
struct AxisUse {
    bool tellsItemsApart = false;  ///< the kernel reads the local id or the global id
    bool tellsGroupsApart = false; ///< the kernel reads the group id, the global id or their range
    std::optional<std::int64_t> assertedSide; ///< the group's side that an assertion demands
};

/// What a kernel's source text shows about the launch and the arguments that the kernel expects.
struct KernelUsage {
    int dimensions = 1;
    bool readsGridId = false;        ///< the kernel reads a global id or a group id
    bool dependsOnGroupSize = false; ///< the kernel reads anything that depends on the group size
    bool readsGridSize = false;
    bool hasGuard = false; ///< a global id is compared with a parameter
    bool complete = false; ///< the analysis did not have to skip any code
    int loopDegree = 0;    ///< a work-item's deepest loop nest has n^loopDegree iterations
    std::map<std::string, std::set<Use>> uses;
    std::set<std::int64_t> globalIdBounds; ///< constants that a global id is compared with
    std::set<std::int64_t> localIdBounds;  ///< constants that a local id is compared with
    NameSet usedParameters;                ///< the parameters that appear in the kernel's body
    NameSet written;                       ///< the buffers and arrays that are stored to
    /// An upper bound of the indices into each pointer parameter and array.
    std::map<std::string, Magnitude> reach;
    /// Pointers that are passed to functions that could not be analysed. `reach` may be too low for
    /// them.
    NameSet passedToUnknownCode;
    /// The dimensions of each local array.
    std::map<std::string, std::vector<std::int64_t>> localArrays;
    /// The likely side of a tile: a constant that multiplies a group id, or the first dimension of
    /// a multi-dimensional local array.
    std::optional<std::int64_t> tile;
    /// The element size of an `extern __shared__` array, or 0 if its type is not known.
    std::optional<std::int64_t> sharedElementBytes;
    std::string sharedArray; ///< the name of that array, by which `reach` knows it
    std::array<AxisUse, 3> axes;
    bool mayReadOtherIds = false; ///< the kernel may read ids that `axes` does not show
    std::optional<std::int64_t> groupRowLength; ///< the 32 in "threadIdx.y * 32 + threadIdx.x"
    /// The size of a group that __launch_bounds__ or a block algorithm of CUB states.
    std::optional<std::int64_t> intendedGroupSize;
    /// The inputs of each statement, keyed by the statement's offset in the source text.
    std::map<std::size_t, StatementInputs> statements;
    std::map<std::string, ImageUse> images; ///< by image or sampler parameter

    bool has(const std::string &parameter, Use use) const;
    /// The merged inputs of all statements that overlap a range of the source text, or nothing if
    /// no statement there was analysed.
    std::optional<StatementInputs> inputsBetween(std::size_t begin, std::size_t end) const;
};

/// The argument values and the group size that the analysis assumes.
struct UsageAssumptions {
    std::map<std::string, Magnitude> values; ///< of scalar parameters; any other is taken as 1
    Extent group{64, 64, 64};
};

/// Analyses the kernel's index arithmetic once from top to bottom, including the functions that it
/// calls, and assumes that each global id goes up to n. The result is an estimate, and code that
/// cannot be parsed is skipped.
KernelUsage usageOf(const Outline &outline, const Signature &signature,
                    const UsageAssumptions &assumptions);

} // namespace kwb
