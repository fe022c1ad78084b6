#pragma once

#include "common/data/DataFile.h"

namespace kwb {

enum class DataFormat { Npy, Png, Jpeg, Csv, Raw };

/// The format that a file's name stands for. A name with an extension that means nothing else
/// stands for NumPy's format. Throws InputError for a format that is not supported, such as TIFF.
DataFormat dataFormatOf(const std::string &file);

/// Opens a data file. A picture or an array is known by its first bytes, unless its name says that
/// the file is raw. Throws InputError.
DataFile::Pointer openDataFile(const std::string &name, const FileView::Pointer &view);

} // namespace kwb
