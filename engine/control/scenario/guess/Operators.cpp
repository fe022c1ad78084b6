#include "control/scenario/guess/Operators.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"

namespace kwb {
namespace {

std::optional<Precedence> precedenceOf(const Token &token)
{
    static const std::vector<std::vector<std::string_view>> levels = {
        {","},           {"=", "+=", "-=", "*=", "/=", "%=", "|=", "&=", "^=", "<<=", ">>="},
        {"?", ":"},      {"||", "&&"},
        {"|", "^", "&"}, {"==", "!=", "<", "<=", ">", ">="},
        {"<<", ">>"},    {"+", "-"},
        {"*", "/", "%"}};
    for (std::size_t level = 0; level < levels.size(); ++level) {
        if (contains(levels[level], token.text))
            return static_cast<Precedence>(level);
    }
    return std::nullopt;
}

/// Whether the token at `at` ends an operand, so that a following '*', '&' or '-' is binary.
bool endsOperand(Tokens tokens, std::size_t at)
{
    const Token &token = tokens[at];
    if (token == ")")
        return at == 0 || tokens[at - 1] != "*"; // a cast to a pointer
    return isWordCharacter(token.text[0]) || token == "]" || token == "++" || token == "--";
}

/// Whether the '<' at `at` starts a template's arguments, as in f<16>(x) or static_cast<int>(x).
bool opensTemplate(Tokens tokens, std::size_t at, const Outline &outline)
{
    if (at == 0 || tokens[at] != "<" || !isIdentifier(tokens[at - 1].text))
        return false;
    // A built-in template is known by the form of its call, as in tex2D<unsigned char>(...).
    std::size_t end = at + 1;
    while (end < tokens.size() && isIdentifier(tokens[end].text))
        ++end;
    if (end + 1 < tokens.size() && tokens[end] == ">" && tokens[end + 1] == "(")
        return true;
    return tokens[at - 1].text.ends_with("_cast") || outline.function(tokens[at - 1].text);
}

} // namespace

bool isOpeningBracket(const Token &token)
{
    return token == "(" || token == "[" || token == "{";
}

std::optional<Operator> rootOperator(Tokens tokens, const Outline &outline)
{
    std::optional<Operator> found;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        if (isOpeningBracket(tokens[i]) || opensTemplate(tokens, i, outline)) {
            i = closingToken(tokens, i);
            continue;
        }
        const std::optional<Precedence> precedence = precedenceOf(tokens[i]);
        if (!precedence || i == 0 || !endsOperand(tokens, i - 1))
            continue;
        const bool fromTheRight =
            precedence == Precedence::Assignment || precedence == Precedence::Choice;
        if (!found || precedence < found->precedence ||
            (precedence == found->precedence && !fromTheRight))
            found = {i, *precedence};
    }
    return found;
}

std::size_t lengthToSemicolon(Tokens tokens)
{
    std::size_t length = 0;
    for (; length < tokens.size() && tokens[length] != ";"; ++length)
        length = isOpeningBracket(tokens[length]) ? closingToken(tokens, length) : length;
    return length;
}

} // namespace kwb
