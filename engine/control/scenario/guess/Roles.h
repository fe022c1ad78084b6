#pragma once

#include "control/scenario/guess/KernelUsage.h"

namespace kwb {

/// The purpose of a scalar parameter, as far as its name and its uses in the kernel show.
enum class Role {
    Size,      ///< a size of the data, which is set to n
    MinorSize, ///< a size that is kept small, because the work would grow too fast otherwise
    Offset,
    Window, ///< the width or radius of a filter
    GroupSize,
    Other
};

using Roles = std::map<std::string, Role>;

/// Assigns a role to each parameter that is passed by value.
Roles rolesOf(const Signature &signature, const Outline &outline);
/// The value to try first for a parameter in that role when the user gives none, as an expression.
std::string firstValueFor(Role role);
/// The values of firstValueFor(), in the form that usageOf() needs to analyse the kernel with them.
UsageAssumptions assumptionsFor(const Roles &roles, const Extent &group);

/// Whether the type is an integer or a vector of integers. False for any struct.
bool holdsIntegers(const DataType &type);

bool isNamedLikeSize(std::string_view name);
/// Whether the name stands for the size of the whole problem, as "n" and "count" do.
bool isNamedLikeMainSize(std::string_view name);
bool isNamedLikePitch(std::string_view name);
bool isNamedLikeOffset(std::string_view name);
/// Whether a buffer of that name is likely to hold each index once.
bool isNamedLikePermutation(std::string_view name);

} // namespace kwb
