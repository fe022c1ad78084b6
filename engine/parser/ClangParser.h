#pragma once

#include "common/syntax/SyntaxTree.h"

namespace kwb {

/// Runs Clang's preprocessor on the text, with these arguments of its front end. Errors are added
/// to the tree, whose text becomes the result.
void preprocess(SyntaxTree &tree, const SyntaxRequest &request,
                const std::vector<std::string> &arguments);

/// Parses the tree's text, and fills in the rest of the tree.
void parse(SyntaxTree &tree, const SyntaxRequest &request,
           const std::vector<std::string> &arguments);

} // namespace kwb
