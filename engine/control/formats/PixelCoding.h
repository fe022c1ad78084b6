#pragma once

#include "common/data/DataFile.h"

namespace kwb {

/// Says where a buffer or an image keeps the channels of a pixel, and how it scales them.
struct PixelCoding {
    struct Channel {
        char colour = 'y'; ///< 'r', 'g', 'b', 'a', or 'y' for grey
        Scalar scalar = Scalar::UChar;
        std::int64_t offset = 0;
    };

    std::vector<Channel> channels;
    std::int64_t bytes = 0;  ///< of one pixel
    bool normalised = false; ///< an integer channel is at full brightness at its largest value

    /// The coding of a buffer in which `elements` consecutive elements make one pixel. Throws
    /// InputError if that gives a pixel more than four values.
    static PixelCoding of(const Destination &destination, std::int64_t elements);
    /// Red, green, blue and alpha in the bytes of a 32-bit integer, from the lowest byte up.
    static PixelCoding packed();

    /// Whether a pixel is a single 32-bit integer, which could be a grey value or packed().
    bool mayBePacked() const;
    bool has(char colour) const;
};

} // namespace kwb
