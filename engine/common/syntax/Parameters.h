#pragma once

#include "common/syntax/TextEdits.h"

// Edits that pass further values to a function, in a text whose macros are expanded.

namespace kwb {

/// Adds `declarations`, such as "int a, int b", to the end of the parameters of a Function that is
/// a definition, and of each of its prototypes.
void appendParameter(const SyntaxTree &tree, TextEdits &edits, NodeId function,
                     const std::string &declarations);
/// Adds `values` to the end of a Call's arguments.
void appendArgument(const SyntaxTree &tree, TextEdits &edits, NodeId call,
                    const std::string &values);

} // namespace kwb
