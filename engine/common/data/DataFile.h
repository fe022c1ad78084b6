#pragma once

#include "common/data/Blobs.h"
#include "common/model/Image.h"

#include <optional>

namespace kwb {

/// The buffer for which a data file is converted. Most formats look only at the type.
struct Destination {
    Destination(DataType elementType) : type(std::move(elementType)) {}

    DataType type;
    std::string buffer;               ///< the name, which selects a table's column
    std::optional<ImageFormat> image; ///< set if the buffer is an image
    /// How many elements make one pixel of a picture; 0 to leave that to the picture's channels.
    std::int64_t elementsPerPixel = 0;

    bool operator==(const Destination &) const = default;
};

/// A file of numbers, seen as an array of items that can be converted to a buffer's elements. Each
/// file format derives from this class. Opening a file reads only what tells its item type and its
/// shape, and all later work is streamed. Threads may share a DataFile. All functions throw
/// InputError.
class DataFile
{
public:
    using Pointer = std::shared_ptr<const DataFile>;

    virtual ~DataFile() = default;

    const FileView::Pointer &file() const { return m_file; }
    /// The type of one item: a scalar, or a record whose nested fields are named "outer.inner".
    const DataType &item() const { return m_item; }
    /// The length of each axis, counted in items. The last axis varies fastest.
    const std::vector<std::int64_t> &shape() const { return m_shape; }

    /// False for raw bytes and for text, whose item() and shape() say nothing about the numbers.
    virtual bool describesItems() const { return true; }

    /// Returns the shape counted in elements of the buffer. The axes that make up one element, and
    /// axes of length 1, are left out. Throws if the array does not divide into elements.
    virtual std::vector<std::int64_t> shapeAs(const Destination &destination) const;
    /// The data as elements of the buffer. Only the first call for a destination does the work.
    Blob as(const Destination &destination, const DataWatcher &watcher = {}) const;

protected:
    DataFile(FileView::Pointer file, DataType item, std::vector<std::int64_t> shape);

    /// All items, little-endian and in the order of shape(). A format that stores them in that way
    /// returns a partOf() the file. The default is the whole file.
    virtual Blob readItems(const DataWatcher &watcher) const { return m_file->blob(watcher); }
    /// Converts readItems() to elements of the buffer, without a copy if the bytes are the same. A
    /// record's fields fill the struct members with the same names. Throws if a number does not fit
    /// its new type.
    virtual Blob convert(const Destination &destination, const DataWatcher &watcher) const;

private:
    std::optional<Blob> convertedBefore(const Destination &destination) const;

    FileView::Pointer m_file;
    DataType m_item;
    std::vector<std::int64_t> m_shape;
    mutable std::mutex m_mutex;
    mutable std::vector<std::pair<Destination, Blob>> m_conversions;
};

/// Opens a file whose bytes are a buffer's bytes as they are.
DataFile::Pointer openRaw(const FileView::Pointer &file);

/// The product of the lengths of all axes. It saturates instead of overflowing.
std::int64_t itemCountOf(const std::vector<std::int64_t> &shape);

} // namespace kwb
