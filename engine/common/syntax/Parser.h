#pragma once

#include "common/model/Device.h"
#include "common/model/Plan.h"
#include "common/syntax/SyntaxTree.h"

#include <stdexcept>

namespace kwb {

/// Thrown when a program cannot be parsed or rewritten. The message is a sentence for the user.
class SourceDeclined : public std::runtime_error
{
public:
    using std::runtime_error::runtime_error;
};

/// A request for the program's text as it stands, with its defines and options.
SyntaxRequest syntaxRequestFor(const Program &program, Api api);

/// Runs kwb-clang, and waits for its answer, which takes about a tenth of a second. Any thread may
/// call this. Throws SourceDeclined if kwb-clang is not installed, crashes or takes too long.
/// Errors in the text are listed in the tree.
SyntaxTree parseWithClang(const SyntaxRequest &request);

} // namespace kwb
