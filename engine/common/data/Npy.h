#pragma once

#include "common/data/DataFile.h"

// Reads and writes NumPy's .npy format. Versions 1 to 3 are read, and version 1 is written.

namespace kwb {

/// Reads the header of a .npy file. Throws InputError.
DataFile::Pointer openNpy(FileView::Pointer file);

/// Builds the header of a file with `count` elements. Vectors get a second axis, and structs become
/// records.
std::string npyHeader(const DataType &type, std::int64_t count);
/// Like npyHeader() with a count, for elements on any number of axes. A single value has none.
std::string shapedNpyHeader(const DataType &given, std::vector<std::int64_t> shape);
/// Like npyHeader(), for a file that has only `count` of its `total` elements so far. The header's
/// length does not depend on `count`.
std::string partialNpyHeader(const DataType &type, std::int64_t count, std::int64_t total);
/// Converts a buffer's bytes to the data that follows npyHeader() in the file.
std::string npyData(const DataType &type, std::string elements);

} // namespace kwb
