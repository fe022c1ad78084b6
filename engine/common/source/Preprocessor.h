#pragma once

#include "common/model/Plan.h"

#include <functional>
#include <span>

namespace kwb {

/// A word, number, literal or operator of C source.
struct Token {
    std::string text;
    /// The token's offsets in the source text. A token that comes from a macro has the offsets of
    /// the whole macro call.
    std::size_t begin = 0;
    std::size_t end = 0;

    bool operator==(std::string_view other) const { return text == other; }
};

using Tokens = std::span<const Token>;

/// The program's tokens, with macros expanded and untaken #if branches left out.
///
/// The tokens are used to find what no compiler reports: names, and how a kernel indexes its
/// buffers. They are never compiled. This preprocessor never fails, and reads no system header.
/// `computeCapability` is that of a CUDA device (90 for sm_90), or 0 if no device is known.
std::vector<Token> preprocess(const Program &program, Api api, int computeCapability = 0);

/// A program's tokens, together with its macros.
struct Preprocessed {
    std::vector<Token> tokens;
    /// Returns the tokens of further text, as if it stood at the end of the program.
    std::function<std::vector<Token>(std::string_view)> expand;
};

/// Like preprocess(), and keeps the macros.
Preprocessed preprocessWithMacros(const Program &program, Api api, int computeCapability);

/// The index of the bracket that closes the bracket at `open`, or the last index if none does.
std::size_t closingToken(Tokens tokens, std::size_t open);
/// The tokens between the bracket at `open` and its closing bracket.
Tokens inside(Tokens tokens, std::size_t open);
/// Splits at each `separator` that is outside the given kinds of brackets. An empty list of tokens
/// gives no parts.
std::vector<Tokens> splitTokens(Tokens tokens, std::string_view separator,
                                std::initializer_list<std::string_view> brackets = {"(", "[", "{"});
/// The index of the first token with this text, or the number of tokens if there is none.
std::size_t indexOf(Tokens tokens, std::string_view text);
bool hasToken(Tokens tokens, std::string_view text);
bool hasAnyToken(Tokens tokens, std::initializer_list<std::string_view> words);
bool isOneOf(const Token &token, std::initializer_list<std::string_view> words);
/// The value of an integer expression that holds only literals and operators.
std::optional<std::int64_t> constantOf(Tokens tokens);

} // namespace kwb
