#pragma once

#include "control/scenario/Scenario.h"

// The settings of the reference command and of the largest difference that checks allow, for the
// command line, scenario files and the window. Functions that take a text throw InputError.

namespace kwb {

/// The scenario's reference command, or null.
const ReferenceCommand *referenceCommandOf(const Scenario &scenario);
/// Sets a command that the user typed, and that may therefore run. An empty text removes the check.
void setReferenceCommand(Scenario &scenario, const std::string &text);
/// Records that the user agrees to run the scenario's reference command, if it has one.
void allowReferenceCommand(Scenario &scenario);
/// Throws InputError if the scenario has a command that the user has not allowed.
void requireConsent(const Scenario &scenario);

Milliseconds parseCommandTimeLimit(std::string_view text);
void setCommandTimeLimit(Scenario &scenario, std::string_view text);

/// An empty text stands for the default.
std::optional<double> parseMaxDifference(std::string_view text);
void setMaxDifference(Scenario &scenario, std::string_view text);

} // namespace kwb
