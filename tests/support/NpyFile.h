#pragma once

#include "common/data/Npy.h"

#include <string>
#include <vector>

namespace kwb::test {

/// Builds the bytes of a .npy file. `type` and `shape` are Python literals, such as "'<f4'" and
/// "(2, 3)".
inline std::string npyFile(const std::string &type, const std::string &shape,
                           const std::string &data, const std::string &fortranOrder = "False")
{
    const std::string header =
        "{'descr': " + type + ", 'fortran_order': " + fortranOrder + ", 'shape': " + shape + ", }";
    return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header +
           data;
}

/// Opens the bytes of a .npy file.
inline DataFile::Pointer npyOf(const std::string &file)
{
    return openNpy(blobOf(file).content);
}

/// The data of a .npy file, as elements of `type`.
inline std::string npyAs(const std::string &file, const DataType &type)
{
    return readBlob(npyOf(file)->as(type));
}

/// The data of a .npy file, as the file stores it.
inline std::string npyItems(const std::string &file)
{
    const DataFile::Pointer array = npyOf(file);
    return file.substr(file.size() - itemCountOf(array->shape()) * array->item().size);
}

template <class T>
std::string bytesOf(const std::vector<T> &values)
{
    return {reinterpret_cast<const char *>(values.data()), values.size() * sizeof(T)};
}

} // namespace kwb::test
