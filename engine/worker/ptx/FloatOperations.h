#pragma once

#include "worker/ptx/Checks.h"

// Looks at floating-point instructions of any format through the bits of their operands.

namespace kwb {

/// How a floating-point type is stored. A value is not finite if all bits of a mask are set.
struct FormatBits {
    std::string_view type;
    FloatFormat format;
    int bytes;
    std::vector<U64> exponentMasks;
};

/// An operation whose result may not be finite.
struct TracedOperation {
    Operation operation;
    PtxNames operands;
    const FormatBits *from;
    const FormatBits *to;
};

/// The format of a PTX type such as "f16x2", or null if it is no floating-point type.
const FormatBits *formatNamed(std::string_view type);
/// The format of the statement's result, or null if that is no floating-point number.
const FormatBits *resultFormatOf(const PtxStatement &statement);
/// The statement as an operation that can make a NaN or an infinity, if it is one.
std::optional<TracedOperation> tracedOperationOf(const PtxStatement &statement);
/// Whether the function's statement at `index` does such an operation for a half or a bfloat16.
bool givesShortFloat(const PtxFunction &function, std::size_t index);

/// Copies the low bits of a register, or a literal of `bytes`, to a 64-bit register.
void copyBits(CheckWriter &out, const std::string &target, const std::string &operand, int bytes);
/// Saves the operands in %kwb_x0 to %kwb_x2, since the operation may overwrite one.
void saveOperands(CheckWriter &out, const TracedOperation &operation);
/// Sets %kwb_p if the register is not finite, and leaves its bits in %kwb_x3.
void testNonFinite(CheckWriter &out, const std::string &name, const std::vector<U64> &masks);
/// Appends a statement for which givesShortFloat() holds, and the check of its result.
void putShortFloatOperation(CheckWriter &out);

} // namespace kwb
