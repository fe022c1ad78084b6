#pragma once

#include "common/model/DataType.h"

// NumPy's .npy format, versions 1 to 3.

namespace kwb {

struct NpyArray {
    /// Empty for an array of records, whose bytes are taken as they are.
    std::optional<Scalar> scalar;
    std::int64_t items = 0;
    std::string bytes; ///< little-endian, in C order

    /// Throws InputError.
    static NpyArray parse(std::string_view file);

    /// The data as elements of `type`. Numbers are converted; one that does not fit is an error.
    std::string as(const DataType &type) const;
};

/// What goes before the data of `count` elements. Vectors get a second axis, and structs become
/// records.
std::string npyHeader(const DataType &type, std::int64_t count);
/// Elements as they follow that header.
std::string npyData(const DataType &type, std::string elements);

} // namespace kwb
