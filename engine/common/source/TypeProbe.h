#pragma once

#include "common/source/SourceType.h"

#include <functional>

// Every size, offset and member type that decides a result comes from the device's own compiler.
// Reading the source text only proposes the names of a struct's members. The OpenCL or CUDA back
// end then compiles a probe, a small program that measures each of these members. The probe fails
// to compile if the struct has any other members.

namespace kwb {

/// Asks the compiler about a type, or about a member at any depth inside that type.
struct TypeQuestion {
    const SourceType *source = nullptr;
    std::string object;      ///< a C expression for the member, in a struct at the null address
    std::string elementType; ///< the probe's typedef for the member, or for its array element
    std::string parentType;  ///< the probe's typedef for the enclosing struct, if there is one
};

/// The compiler's answer to a TypeQuestion.
struct TypeAnswer {
    std::int64_t offset = 0; ///< within the enclosing struct
    std::int64_t size = 0;   ///< of the whole member, which may be an array
    DataType element;        ///< has fields only if it is a built-in type
};

/// Compiles `typedefs` after the user's program and answers the questions in order. The back end
/// defines KWB_TYPEOF(expression) for the typedefs. Throws if the probe does not compile.
using TypeProbe = std::function<std::vector<TypeAnswer>(const std::string &typedefs,
                                                        const std::vector<TypeQuestion> &)>;

/// Gives a size and fields to each parameter whose type has no fields yet. A struct gets no fields
/// unless the compiler confirms all of them. Lists the types that stored pointers lead to.
void resolveTypes(Signature &signature, const Outline &outline, const TypeProbe &probe);

} // namespace kwb
