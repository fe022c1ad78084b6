#pragma once

#include "control/scenario/guess/FlatSignature.h"
#include "control/scenario/guess/KernelUsage.h"

// The guesses for structs that hold pointers. Each function takes a flattened() signature.

namespace kwb {

/// Leaves out the members that an array of structs should get from its fill, so that they differ
/// between its elements. Sizes, offsets and pointers stay.
Signature withoutVaryingMembers(Signature flat, const KernelUsage &usage);

/// The number of elements of a buffer that the kernel only indexes with constants, if it holds
/// pointers or if each of many structs points into it. That is the count for one such struct.
std::optional<std::int64_t> fixedCountFor(const Signature &flat, const Parameter &buffer,
                                          const KernelUsage &usage);

/// A link's argument: a short chain that ends in null, or null.
std::string guessLink(const Signature &flat, const Parameter &link);

} // namespace kwb
