#pragma once

#include "common/data/DataFile.h"

namespace kwb {

/// A PNG or JPEG file, turned upright as its EXIF orientation says. Its shape is rows, columns and
/// channels: 1 for grey, 3 for colour, and 4 with alpha. Colour profiles are not applied, so the
/// values are those in the file. Floating-point buffers get values from 0 to 1.
class PictureFile : public DataFile
{
public:
    static constexpr std::int64_t maxPixels = std::int64_t{1} << 27;

    /// Whether the file starts as a PNG or a JPEG does.
    static bool recognises(const FileView &view);
    /// Decodes nothing yet. Throws InputError if the picture is too large or is incomplete.
    static Pointer open(const FileView::Pointer &view);

    PictureFile(FileView::Pointer view, Scalar channel, std::vector<std::int64_t> axes);

    std::int64_t channels() const { return shape()[2]; }
    /// Rows and columns, followed by the elements of a pixel if there are several.
    std::vector<std::int64_t> shapeAs(const Destination &destination) const override;

private:
    std::int64_t elementsPerPixel(const Destination &destination) const;
    Blob convert(const Destination &destination, const DataWatcher &watcher) const override;
};

} // namespace kwb
