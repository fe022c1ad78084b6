#pragma once

#include "common/data/DataFile.h"

// Reads and writes NumPy's .npy format. Versions 1 to 3 are read, and version 1 is written.

namespace kwb {

/// Reads the header of a .npy file. Throws InputError.
DataFile::Pointer openNpy(FileView::Pointer file);

/// Throws InputError if a file name has the extension of another format, such as .csv.
void checkNpyName(const std::string &file);
/// Builds the header of a file with `count` elements. Vectors get a second axis, and structs become
/// records.
std::string npyHeader(const DataType &type, std::int64_t count);
/// Converts a buffer's bytes to the data that follows npyHeader() in the file.
std::string npyData(const DataType &type, std::string elements);

} // namespace kwb
