#pragma once

#include "control/scenario/Scenario.h"

// The corrections of --arg and of the window's table that concern pointers. They throw InputError.

namespace kwb {

/// If `spec` is null, raw bytes, a chain or an address in a buffer, makes it the argument `label`,
/// and returns true. In an address, another argument's label may stand for its buffer. All launches
/// are changed, unless `only` is set.
bool setPointerArgument(Scenario &scenario, const std::string &label, std::string_view spec,
                        LaunchSpec *only = nullptr);

/// If `label` names a member that has no argument of its own yet, gives it one. A guessed struct is
/// split into all its members for that.
void addArgumentForMember(Scenario &scenario, const std::string &label);

/// Removes the guessed values of the members of a buffer's elements, so that its fill sets them.
void dropGuessedMembers(Scenario &scenario, const std::string &label);

} // namespace kwb
