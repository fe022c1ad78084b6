#pragma once

#include "worker/trail/TracedMemory.h"

namespace kwb {

/// A type as a compiler's debug information describes it.
struct DeclaredType {
    enum class Kind { Other, Signed, Unsigned, Float, BrainFloat, Pointer, Vector, Array, Struct };

    Kind kind = Kind::Other;
    std::int64_t bytes = 0;
    std::vector<DeclaredType> parts; ///< the members of a struct, or the one type of the elements
    std::string memberName;          ///< if the type is a part of a struct
    std::int64_t memberOffset = 0;

    /// Translates the value of DWARF's attribute DW_AT_encoding.
    static Kind kindOfEncoding(std::uint64_t encoding);
    /// A variable of this type, without a name and an address. The rows of an array are joined.
    NamedMemory variable() const;
};

} // namespace kwb
