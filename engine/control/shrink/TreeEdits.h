#pragma once

#include "control/shrink/KeptCode.h"

// The edits that need a syntax tree. Where a construct can be edited in several ways that exclude
// each other, `choice` picks one, from 0.

namespace kwb {

inline constexpr int editChoices = 3;

/// Deletes definitions, declarators and members of structs that nothing uses.
std::vector<SourceEdit> unusedEdits(const ParsedSource &source);
/// Deletes the statements that lie in `depth` other statements which could be deleted. The body of
/// a function that could be deleted lies one deeper.
std::vector<SourceEdit> statementEdits(const ParsedSource &source, const KeptCode &kept, int depth);
/// Replaces an if or a loop by one of the statements in it.
std::vector<SourceEdit> unwrappingEdits(const ParsedSource &source, int choice);
/// Moves a declaration without a value to the variable's first assignment.
std::vector<SourceEdit> joiningEdits(const ParsedSource &source);
/// Replaces a variable by another from which it is initialised, or by the number that it holds.
std::vector<SourceEdit> substitutionEdits(const ParsedSource &source, int choice);
/// Replaces an operation or a call by one of its operands.
std::vector<SourceEdit> operandEdits(const ParsedSource &source, int choice);
/// Replaces a value that is stored, passed or returned by a number.
std::vector<SourceEdit> literalEdits(const ParsedSource &source);
/// Deletes unused parameters with their arguments, of the `kernels` or else of all other functions.
std::vector<SourceEdit> parameterEdits(const ParsedSource &source,
                                       const std::vector<std::string> &kernels, bool ofKernels);
/// Deletes braces and parentheses that say nothing, and attributes.
std::vector<SourceEdit> tidyingEdits(const ParsedSource &source);

/// Deletes each comma that parameterEdits() has left before a closing parenthesis.
std::string withoutTrailingCommas(std::string text);

} // namespace kwb
