#pragma once

#include "common/model/Signature.h"

// Guesses treat each member of a struct that holds pointers as a parameter of its own, named like
// "params.data". Members of a buffer's elements follow that buffer, and the target of a buffer of
// plain pointers is the member "data".

namespace kwb {

/// The length of the guessed chains of a linked structure.
inline constexpr std::int64_t guessedChainLength = 8;

/// The signature with such members as parameters. A pointer that gets a buffer of its own has the
/// kind Buffer. A link, which leads back to a type that it was reached from, has the kind Value.
Signature flattened(const Signature &signature);

/// The members of a struct without pointers, as parameters.
std::vector<Parameter> plainMembersOf(const Parameter &parameter);

bool isMember(const Parameter &parameter);
bool isLink(const Parameter &parameter);
/// The buffer parameter whose elements have the member, or null if it is passed by value.
const Parameter *holderOf(const Signature &flat, const Parameter &member);
/// Whether the link points to the type of the elements that hold it, so that they can form chains.
bool canChain(const Signature &flat, const Parameter &link);

} // namespace kwb
