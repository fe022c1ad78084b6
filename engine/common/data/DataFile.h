#pragma once

#include "common/data/Blobs.h"
#include "common/model/DataType.h"

#include <optional>

namespace kwb {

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

    /// Returns the shape counted in elements of `type`. The axes that make up one element, and axes
    /// of length 1, are left out. Throws if the array does not divide into elements.
    virtual std::vector<std::int64_t> shapeAs(const DataType &type) const;
    /// The data as elements of `type`. Only the first call for a type does the work.
    Blob as(const DataType &type, const DataWatcher &watcher = {}) const;

protected:
    DataFile(FileView::Pointer file, DataType item, std::vector<std::int64_t> shape);

    /// All items, little-endian and in the order of shape(). A format that stores them in that way
    /// returns a partOf() the file, and any other decodes them into a BlobWriter.
    virtual Blob readItems(const DataWatcher &watcher) const = 0;
    /// Converts readItems() to elements of `type`, without a copy if the bytes are the same. A
    /// record's fields fill the struct members with the same names. Throws if a number does not fit
    /// its new type.
    virtual Blob convert(const DataType &type, const DataWatcher &watcher) const;

private:
    std::optional<Blob> convertedBefore(const DataType &type) const;

    FileView::Pointer m_file;
    DataType m_item;
    std::vector<std::int64_t> m_shape;
    mutable std::mutex m_mutex;
    mutable std::vector<std::pair<DataType, Blob>> m_conversions;
};

/// The product of the lengths of all axes. It saturates instead of overflowing.
std::int64_t itemCountOf(const std::vector<std::int64_t> &shape);

} // namespace kwb
