#include "common/data/FortranOrder.h"

#include "common/data/DataFile.h"
#include "common/model/Units.h"

#include <algorithm>
#include <cmath>
#include <cstring>

// A box is a part of the array that has a range of indices on each axis. A box that is long on both
// the first and the last axes can be read and written in long runs of bytes.

namespace kwb {
namespace {

/// A number for each axis. The first axis varies fastest.
using PerAxis = std::vector<std::int64_t>;

PerAxis reversedAxes(const PerAxis &axes)
{
    return {axes.rbegin(), axes.rend()};
}

/// Steps `index` to the next position within `lengths`, leaving the axes before `firstAxis` alone.
/// Returns false after the last position.
bool stepIndex(PerAxis &index, const PerAxis &lengths, std::size_t firstAxis)
{
    for (std::size_t axis = firstAxis; axis < index.size(); ++axis) {
        if (++index[axis] < lengths[axis])
            return true;
        index[axis] = 0;
    }
    return false;
}

/// The lengths of a box of at most `items` items, which are shared between both ends of the shape.
PerAxis boxLengths(const PerAxis &shape, std::int64_t items)
{
    PerAxis box(shape.size(), 1);
    const auto lengthen = [&](std::size_t axis, std::int64_t limit) {
        box[axis] = std::clamp(limit / (itemCountOf(box) / box[axis]), box[axis], shape[axis]);
    };
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        lengthen(axis, static_cast<std::int64_t>(std::sqrt(items)));
    for (std::size_t axis = shape.size(); axis-- > 0;)
        lengthen(axis, items);
    return box;
}

/// Calls `visit(firstInArray, firstInBox, count)` for each run of items that are consecutive both
/// in the array and in the box.
template <class Visitor>
void forEachRun(const PerAxis &shape, const PerAxis &origin, const PerAxis &box, Visitor visit)
{
    std::size_t axesInRun = 1;
    std::int64_t count = box[0];
    for (; axesInRun < box.size() && box[axesInRun - 1] == shape[axesInRun - 1]; ++axesInRun)
        count *= box[axesInRun];
    PerAxis index(box.size());
    std::int64_t inBox = 0;
    for (bool more = true; more; more = stepIndex(index, box, axesInRun), inBox += count) {
        std::int64_t inArray = 0;
        for (std::size_t axis = shape.size(); axis-- > 0;)
            inArray = inArray * shape[axis] + origin[axis] + index[axis];
        visit(inArray, inBox, count);
    }
}

/// Reverses the order of the axes of a box that is held in memory.
std::string transposed(const std::string &bytes, const PerAxis &box, std::int64_t itemBytes)
{
    std::string result(bytes.size(), '\0');
    const std::int64_t stride = std::ssize(bytes) / box[0];
    const char *from = bytes.data();
    PerAxis index(box.size());
    for (bool more = true; more; more = stepIndex(index, box, 1)) {
        std::int64_t first = 0;
        for (std::size_t axis = 1; axis < box.size(); ++axis)
            first = first * box[axis] + index[axis];
        for (std::int64_t i = 0; i < box[0]; ++i, from += itemBytes)
            std::memcpy(&result[first * itemBytes + i * stride], from, itemBytes);
    }
    return result;
}

} // namespace

Blob toCOrder(const Blob &items, std::vector<std::int64_t> shape, std::int64_t itemBytes,
              const DataWatcher &watcher, std::int64_t boxBytes)
{
    std::erase(shape, 1);
    if (shape.size() < 2 || items.bytes == 0)
        return items;
    const PerAxis fullBox = boxLengths(shape, ceilDiv(boxBytes, itemBytes));
    PerAxis boxCounts(shape.size());
    std::ranges::transform(shape, fullBox, boxCounts.begin(), ceilDiv);

    BlobWriter writer(items.content->label(), items.bytes);
    PerAxis boxIndex(shape.size());
    PerAxis origin(shape.size());
    PerAxis box(shape.size());
    std::int64_t done = 0;
    for (bool more = true; more; more = stepIndex(boxIndex, boxCounts, 0)) {
        if (watcher)
            watcher({"reordering " + items.content->label(), done, items.bytes});
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            origin[axis] = boxIndex[axis] * fullBox[axis];
            box[axis] = std::min(fullBox[axis], shape[axis] - origin[axis]);
        }
        std::string bytes(itemCountOf(box) * itemBytes, '\0');
        forEachRun(shape, origin, box, [&](auto inArray, auto inBox, auto count) {
            readBlob(items, inArray * itemBytes,
                     std::span(bytes).subspan(inBox * itemBytes, count * itemBytes));
        });
        bytes = transposed(bytes, box, itemBytes);
        forEachRun(reversedAxes(shape), reversedAxes(origin), reversedAxes(box),
                   [&](auto inArray, auto inBox, auto count) {
                       writer.write(inArray * itemBytes, std::string_view(bytes).substr(
                                                             inBox * itemBytes, count * itemBytes));
                   });
        done += std::ssize(bytes);
    }
    return writer.finish(watcher);
}

} // namespace kwb
