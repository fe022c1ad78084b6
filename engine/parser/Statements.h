#pragma once

#include "common/syntax/SyntaxTree.h"

namespace kwb {

/// The kind of node for one of Clang's classes of statements, if the class alone decides it.
std::optional<NodeKind> kindOfClass(std::string_view name);

/// Extends ranges over what Clang leaves out: a statement's semicolon, and the last parenthesis of
/// `(float4)(0)`.
void completeRanges(SyntaxTree &tree);

} // namespace kwb
