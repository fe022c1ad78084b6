#include "common/model/ImageBoxes.h"

#include "common/model/Pixels.h"

#include <algorithm>

namespace kwb {

std::vector<ImageBox> boxesOf(const ImageLayout &image, std::int64_t first, std::int64_t count)
{
    const auto [width, height, depth] = image.size;
    std::vector<ImageBox> boxes;
    while (count > 0) {
        const Extent origin = pixelAt(image, first);
        Extent size{width, height, count / (width * height)};
        if (origin[0] != 0 || count < width)
            size = {std::min(count, width - origin[0]), 1, 1};
        else if (origin[1] != 0 || count < width * height)
            size = {width, std::min(count / width, height - origin[1]), 1};
        boxes.push_back({origin, size});
        first += volume(size);
        count -= volume(size);
    }
    return boxes;
}

} // namespace kwb
