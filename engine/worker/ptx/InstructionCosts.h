#pragma once

#include "worker/profile/CodeMap.h"
#include "worker/ptx/PtxModule.h"

// What PTX instructions do, in the terms of a profile.

namespace kwb {

/// Adds one lane's part in the instruction.
void addEffortOf(const PtxStatement &instruction, Effort &effort);

/// An access that an instruction makes.
struct PtxAccess {
    AccessSite site;     ///< without its place and block
    std::string address; ///< the operand without its brackets, as in "%rd5+16"
};

/// None for parameters and constants, and two for a copy.
std::vector<PtxAccess> accessesOf(const PtxStatement &instruction);
/// Whether the instruction moves whole tiles, whose addresses a profile cannot follow.
bool movesTiles(const PtxStatement &instruction);

} // namespace kwb
