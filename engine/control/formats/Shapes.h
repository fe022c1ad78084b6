#pragma once

#include "common/data/DataFile.h"
#include "common/model/Plan.h"

namespace kwb {

/// The lengths of an array's axes, slowest first, as in NumPy.
using Shape = std::vector<std::int64_t>;

/// Formats a shape like "480 x 640".
std::string shapeText(const Shape &shape);
/// Whether one of the shapes is the other with some neighbouring axes joined into one.
bool areCompatible(const Shape &a, const Shape &b);

/// The shape that a buffer or an image is known to have, counted in its elements, or else one axis.
Shape ownShape(const BufferPlan &buffer);
/// Like ownShape(), but a buffer without a shape takes that of another buffer with as many pixels.
Shape shapeOf(const Plan &plan, const BufferPlan &buffer);

/// The destination for data that is to fill, or to be compared with, the buffer.
Destination destinationOf(const BufferPlan &buffer);

/// How the elements of a buffer make a picture.
struct PictureShape {
    std::int64_t width = 0;
    std::int64_t height = 0;   ///< slices and layers stand below each other
    std::int64_t elements = 1; ///< for each pixel
};

/// The picture that a buffer holds, going by shapeOf() or else by the size of a 2D launch.
std::optional<PictureShape> pictureShapeOf(const Plan &plan, const BufferPlan &buffer);

} // namespace kwb
