#pragma once

#include "worker/trail/TracedMemory.h"

namespace llvm {
class DIType;
class Argument;
} // namespace llvm

namespace kwb {

/// Describes a variable of a type from the debug information. The name and the address are unset.
NamedMemory variableOfType(const llvm::DIType *type);
/// The declared type of a parameter, or null.
const llvm::DIType *debugTypeOf(const llvm::Argument &parameter);
/// The type that a pointer type points to, or null.
const llvm::DIType *pointeeOf(const llvm::DIType *pointer);

} // namespace kwb
