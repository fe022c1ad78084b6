#pragma once

#include "control/scenario/Scenario.h"

// The buffers of a scenario that stand for a program's variables. docs/variables.md describes them.
// Errors are thrown as InputError.

namespace kwb {

/// The fill that leaves a variable with the value that the program gives it.
inline constexpr std::string_view initialFill = "initial";

bool isVariable(const BufferSpec &buffer);
/// Whether the buffer stands for a variable that is no array, and so takes a plain value.
bool isSingleValue(const BufferSpec &buffer);
/// The text of the buffer's fill. A variable's initial value, which only a worker knows, counts as
/// zero.
std::string fillTextOf(const BufferSpec &buffer);
/// Whether nothing but the variable's size gives the buffer's count.
bool takesVariableSize(const BufferSpec &buffer);
std::optional<VariableLink> variableLinkOf(const BufferSpec &buffer);

/// The buffer that stands for the variable of that name or symbol, or null. Namespaces may be left
/// out of the name.
const BufferSpec *findVariable(const std::vector<BufferSpec> &buffers, std::string_view name);

/// The name of the buffer that a pointer variable, or the member of a struct variable at byte `at`,
/// points to. Empty if there is none.
std::string pointerTargetOf(const BufferSpec &variable, std::int64_t at = 0);
/// The name of the buffer that holds a variable's data: its own, or for a pointer the one that it
/// points to.
std::string dataBufferOf(const BufferSpec &variable);

/// Rewrites the SPEC of --arg NAME=SPEC for a variable in the form that a buffer takes, COUNT:FILL,
/// and returns the name of that buffer. NAME may be a member of a struct. Returns nothing if the
/// scenario has no such variable.
std::optional<std::string> specForVariable(Scenario &scenario, std::string_view name,
                                           std::string &spec);

} // namespace kwb
