#pragma once

#include "common/data/DataFile.h"

#include <functional>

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

/// How a picture shows the pixels of a buffer.
struct PixelScale {
    PixelCoding coding;
    double white = 1;    ///< the value that is shown at full brightness
    bool isDeep = false; ///< the picture needs 16 bits for each channel

    /// `largest` gives the largest magnitude of any channel. It is called only for wide integers.
    static PixelScale of(PixelCoding coding, const std::function<double()> &largest);
};

} // namespace kwb
