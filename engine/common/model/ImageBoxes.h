#pragma once

#include "common/model/Image.h"

namespace kwb {

/// A rectangular part of an image, in pixels.
struct ImageBox {
    Extent origin{};
    Extent size{1, 1, 1};
};

/// Drivers copy only rectangular parts of an image. Returns at most five such parts, which hold
/// `count` consecutive pixels from index `first` on, in the order in which they are stored.
std::vector<ImageBox> boxesOf(const ImageLayout &image, std::int64_t first, std::int64_t count);

} // namespace kwb
