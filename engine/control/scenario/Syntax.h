#pragma once

#include "common/model/Plan.h"

#include <functional>

// Parsers for the small notations that scenario files, the command line and the window share.
// Expressions are left as text. Errors are thrown as InputError.

namespace kwb {

/// Splits at each `separator` that is outside all brackets, and trims the parts.
std::vector<std::string> splitList(std::string_view text, char separator = ',');

/// Whether the text is in square brackets, which makes it a list of values to tune over.
bool isChoice(std::string_view text);
/// Expands "[8, 16]" or "[32:1024:x2]" to its values. Returns nothing for a text without brackets.
std::optional<std::vector<std::string>> choicesOf(std::string_view text);

/// A buffer's initial contents, parsed from a text such as zero, 3.5, iota(3), random(LO, HI), {1,
/// 0}, @FILE.npy or primes(n).
struct FillSyntax {
    FillKind kind = FillKind::Constant;
    std::vector<std::string> values; ///< the arguments, or the file name for FillKind::Data

    static FillSyntax parse(std::string_view text);
};

/// A kernel argument, parsed from an expression, a list such as {1, 2}, local(COUNT) or
/// sampler(SETTINGS). A buffer's name, or a text such as "primes.count", is parsed as a value,
/// because only the scenario knows the buffers.
struct ArgumentSyntax {
    ArgumentKind kind = ArgumentKind::Value;
    std::vector<std::string> values;
    Sampler sampler;

    static ArgumentSyntax parse(std::string_view text);
};

/// Replaces each {expression} in a define's value by the result of `valueOf`. Braces that hold a
/// list, as in a C initialiser, are left alone.
std::string interpolate(std::string_view text,
                        const std::function<std::string(const std::string &)> &valueOf);

} // namespace kwb
