#pragma once

#include "control/formats/Shapes.h"

class QImage;

namespace kwb {

/// Collects the contents of a buffer or an image, and turns them into a picture.
class PictureWriter
{
public:
    /// Throws InputError if the buffer has no picture's shape, or if the picture is too large.
    PictureWriter(const Plan &plan, BufferPlan buffer);

    /// Adds the next elements of the buffer.
    void add(std::string_view elements) { m_bytes += elements; }

    // These functions need all elements. They count the values that had to be clipped.
    QImage image();
    /// The bytes of a file. `format` is "PNG" or "JPEG". Throws InputError.
    std::string encoded(const char *format);

    /// A sentence about the values that the picture could not show, or an empty text.
    std::string remark() const;

private:
    BufferPlan m_buffer;
    PictureShape m_shape;
    std::string m_bytes;
    std::int64_t m_clipped = 0;
    double m_white = 1; ///< the value that was shown at full brightness
};

} // namespace kwb
