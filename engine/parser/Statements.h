#pragma once

#include "common/syntax/SyntaxTree.h"

namespace kwb {

/// The kind of node for one of Clang's classes of statements, if the class alone decides it.
std::optional<NodeKind> kindOfClass(std::string_view name);

/// Extends each statement's range to its semicolon, which Clang leaves out.
void includeSemicolons(SyntaxTree &tree);

} // namespace kwb
