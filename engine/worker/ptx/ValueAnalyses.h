#pragma once

#include "worker/faults/SourceFiles.h"
#include "worker/ptx/ControlFlowGraph.h"

// Static analyses of the values in a PTX function, which decide where run-time checks are needed.
// The analyses rely on the shape of a debug build: each register is written once, except the
// registers that carry a variable past a branch, and only mov writes those.

namespace kwb {

/// The items of an operand such as {%f1, %f2} or (a, b), or else the operand itself.
PtxNames lanesOf(std::string operand);
/// Whether the instruction is a load, a store or an atomic, other than of a parameter.
bool isLoadOrStore(const PtxStatement &statement);
/// Whether the instruction passes a value on without looking at it.
bool isCopy(const PtxStatement &statement);

/// For each statement, the registers that it reads and that on some path were never written, or
/// hold a copy of a register that was never written.
std::vector<PtxNames> possiblyUndefinedReads(const PtxFunction &function,
                                             const ControlFlowGraph &graph);

/// The object from which an address was computed.
struct AddressOrigin {
    std::string symbol; ///< a variable or a kernel parameter; empty for an array in the stack frame
    std::int64_t frameOffset = 0;
    std::int64_t frameBytes = 0; ///< the size of the array in the stack frame, or 0

    bool operator==(const AddressOrigin &) const = default;
};

using AddressOrigins = std::map<std::string, AddressOrigin>;

/// The origin of the address in each register, where the origin is certain.
AddressOrigins addressOrigins(const PtxFunction &function, const PtxModule &module,
                              const std::set<std::string> &pointerParameters);
/// The size of the function's stack frame, or 0 if the function has none.
std::int64_t frameBytes(const PtxFunction &function, const PtxModule &module);

/// PTX adds and multiplies signed and unsigned integers with the same instructions, and only signed
/// ones must not wrap. Returns the additions, subtractions and multiplications that are certainly
/// signed. If the source has no unsigned type, any of them may qualify. Otherwise a value must be
/// compared, divided or widened as signed, and never as unsigned.
std::set<const PtxStatement *> signedArithmetic(const PtxFunction &function,
                                                const SourceFiles &sources);
/// Whether CUDA C++ without comments has an unsigned type, literal or built-in function.
bool mentionsUnsigned(std::string_view code);

/// The registers that hold a literal, each with its literal.
std::map<std::string, std::string> constantRegisters(const PtxFunction &function);

} // namespace kwb
