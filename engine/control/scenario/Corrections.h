#pragma once

#include "control/scenario/Scenario.h"

// Changes to a scenario, in the notation that the command line's options and the window's fields
// share. Each function throws InputError.

namespace kwb {

/// Reads "NAME" or "NAME=VALUE".
Binding parseDefine(std::string_view text);
/// Reads up to three size expressions, such as "n, n / 2". An empty text gives an empty list.
std::vector<UserText> parseSizes(std::string_view text);
/// Splits "NAME=VALUE". `form` shows the expected notation in the error message.
std::pair<std::string, std::string> nameAndValue(const std::string &text, std::string_view form);
/// Reads "NAME=FILE.npy" as a check of that buffer against that file.
CheckSpec parseExpectation(const std::string &text);
/// Reads "1e-4" or "0.5%". An empty text stands for the default tolerance.
std::optional<double> parseTolerance(std::string_view text);

/// Converts a path that the user typed, which is relative to the current folder, to one that names
/// the same file when it is stored in `scenario`.
std::string rebasedPath(const Scenario &scenario, const std::string &typedPath);

/// Sets the tolerance of every check, which is a comparison of an output with expected values.
void setTolerance(Scenario &scenario, std::string_view text);
/// Sets a define for all sources, replacing any source's own define of that name.
void setDefine(Scenario &scenario, const Binding &define);
/// Adds compiler options that are separated by spaces. -D and -I among them become defines and
/// include folders.
void addBuildOptions(Scenario &scenario, std::string_view text);
void addIncludeFolder(Scenario &scenario, const std::string &typedPath);
/// Declares that every buffer may hold NaN and infinity.
void allowNonFinite(Scenario &scenario);

/// Applies "NAME=SPEC". If NAME is a buffer, or the label of a buffer argument, SPEC is
/// COUNT[:FILL] or @FILE.npy. Otherwise SPEC is the value of the argument of that name, or of that
/// name under [let].
void setArgument(Scenario &scenario, const std::string &text);
/// The name of the buffer that the user means by `name`, which may also be the label or the
/// position of an argument that is a whole buffer, or a variable. Returns `name` if there is no
/// such buffer.
std::string bufferBehind(Scenario scenario, const std::string &name);
/// Whether a named expression, an argument or a listed variable has this name.
bool hasArgument(const Scenario &scenario, const std::string &name);

} // namespace kwb
