#pragma once

#include "common/source/Outline.h"

namespace kwb {

/// A type, or a member of a struct, as the source text appears to declare it. Only the compiler
/// knows the true members, sizes and offsets, and resolveTypes() asks the compiler for them.
struct SourceType {
    /// The name with typedefs resolved, in OpenCL's spelling: "ulong" for "unsigned long long".
    std::string typeName;
    std::int64_t guessedSize = 0; ///< only roughly right; unknown members count as 0 bytes
    std::int64_t guessedAlignment = 1;
    std::vector<SourceType> members; ///< empty unless the source defines the type as a struct
    std::string memberName;
    int arrayDimensions = 0;
    std::optional<bool> isTexture; ///< true for a CUDA texture object, false for a surface object
    std::size_t nestedMembers = 0; ///< the number of members at all depths
    std::string pointerName;       ///< for a pointer, its type as written, as in "const real *"
};

/// Looks up a type, written with any qualifiers, in the source's typedefs and structs.
SourceType readType(Tokens type, const Outline &outline);

/// Estimates a type without a compiler. Returns the built-in type that `type` stands for. For a
/// struct or an array, returns a type with no fields and roughly the right size. Returns nothing if
/// the source does not define the type. The estimate may be wrong, so use it only to propose
/// arguments that the user did not give.
std::optional<DataType> guessType(Tokens type, const Outline &outline);

} // namespace kwb
