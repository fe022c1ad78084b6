#pragma once

#include "common/model/DataType.h"

namespace kwb {

/// The contents of the Python dictionary at the start of a .npy file.
struct NpyHeader {
    DataType item;
    std::vector<Field> bigEndian; ///< the fields of `item` whose bytes must be reversed
    std::vector<std::int64_t> shape;
    bool fortranOrder = false;

    /// Throws InputError.
    static NpyHeader parse(std::string_view text);
};

/// NumPy's name for a scalar, without the byte order: "f4" for float.
std::string_view npyTypeCode(Scalar scalar);

} // namespace kwb
