#pragma once

#include "worker/ptx/PtxCode.h"

#include <set>

// What can be told of a function before it runs. A debug build writes each register once, except
// those that carry a variable past a branch, which are only ever moved into.

namespace kwb {

/// For each statement, the registers that it reads and that on some path hold no value, or a copy
/// of none.
std::vector<std::vector<std::string>> possiblyUndefined(const PtxBody &body);

/// What an address was worked out from.
struct Origin {
    std::string variable; ///< or a kernel's parameter
    /// If that is the function's frame: where the array lies in it.
    std::int64_t frameOffset = 0;
    std::int64_t frameBytes = 0;
};

/// By register, where that is certain.
std::map<std::string, Origin> originsOf(const PtxBody &body, const PtxModule &module,
                                        const std::set<std::string> &pointerParameters);

/// PTX adds and multiplies signed and unsigned integers with the same instructions, and only the
/// first must not wrap. These are the statements that are certain to be signed: all, if the source
/// has no unsigned type, and otherwise those whose values are compared, divided or widened as
/// signed only.
std::set<const PtxStatement *> signedArithmetic(const PtxBody &body, const SourceFiles &sources);
bool mentionsUnsigned(std::string_view code);

/// Registers that hold a literal.
std::set<std::string> constantsOf(const PtxBody &body);

} // namespace kwb
