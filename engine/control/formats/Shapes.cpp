#include "control/formats/Shapes.h"

#include "common/model/Lists.h"
#include "common/model/Pixels.h"
#include "common/model/Text.h"

#include <numeric>
#include <set>

namespace kwb {
namespace {

constexpr std::int64_t maxPixelValues = 4;

bool hasChannelAxis(const BufferPlan &buffer, const Shape &shape)
{
    return !buffer.image && buffer.type.isScalar() && shape.size() == 3 &&
           shape[2] <= maxPixelValues;
}

/// The shape of the buffer if it has one to four values at each place of `grid`.
std::optional<Shape> shapeOnGrid(const BufferPlan &buffer, Shape grid)
{
    const std::int64_t places = itemCountOf(grid);
    if (grid.size() < 2 || places == 0 || buffer.count == 0 || buffer.count % places != 0)
        return std::nullopt;
    if (buffer.count == places)
        return grid;
    grid.push_back(buffer.count / places);
    return hasChannelAxis(buffer, grid) ? std::optional(grid) : std::nullopt;
}

} // namespace

std::string shapeText(const Shape &shape)
{
    return joined(mapped(shape, [](std::int64_t axis) { return digitGrouped(axis); }), " x ");
}

bool areCompatible(const Shape &a, const Shape &b)
{
    const auto strides = [](const Shape &shape) {
        std::set<std::int64_t> all{1};
        std::partial_sum(shape.rbegin(), shape.rend(), std::inserter(all, all.end()),
                         saturatingProduct);
        return all;
    };
    return itemCountOf(a) == itemCountOf(b) && (std::ranges::includes(strides(a), strides(b)) ||
                                                std::ranges::includes(strides(b), strides(a)));
}

Shape ownShape(const BufferPlan &buffer)
{
    if (buffer.image)
        return {buffer.image->size.rend() - dimensionsOf(buffer.image->kind),
                buffer.image->size.rend()};
    return buffer.shape.empty() ? Shape{buffer.count} : buffer.shape;
}

Shape shapeOf(const Plan &plan, const BufferPlan &buffer)
{
    for (const BufferPlan &other : plan.buffers) {
        if (buffer.image || !buffer.shape.empty())
            break;
        Shape grid = ownShape(other);
        if (hasChannelAxis(other, grid))
            grid.pop_back();
        if (const auto shape = shapeOnGrid(buffer, grid))
            return *shape;
    }
    return ownShape(buffer);
}

Destination destinationOf(const BufferPlan &buffer)
{
    Destination destination(buffer.type);
    destination.buffer = buffer.name;
    if (buffer.image)
        destination.image = buffer.image->format;
    if (buffer.image || buffer.shape.size() > 1)
        destination.elementsPerPixel =
            !buffer.image && buffer.shape.size() > 2 ? buffer.shape[2] : 1;
    return destination;
}

std::optional<PictureShape> pictureShapeOf(const Plan &plan, const BufferPlan &buffer)
{
    Shape shape = shapeOf(plan, buffer);
    for (const LaunchPlan &launch : plan.launches) {
        if (shape.size() == 1 && !buffer.image && launch.dimensions == 2)
            shape = shapeOnGrid(buffer, {launch.requested[1], launch.requested[0]}).value_or(shape);
    }
    const std::size_t values = buffer.type.lanes().size();
    if ((shape.size() < 2 && !buffer.image) || buffer.count == 0 || values < 1 ||
        values > maxPixelValues)
        return std::nullopt;
    PictureShape picture;
    if (hasChannelAxis(buffer, shape)) {
        picture.elements = shape.back();
        shape.pop_back();
    }
    picture.width = shape.back();
    picture.height = itemCountOf(shape) / picture.width;
    return picture;
}

} // namespace kwb
