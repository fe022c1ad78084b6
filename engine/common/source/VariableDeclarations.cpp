#include "common/source/VariableDeclarations.h"

#include "common/model/Lists.h"

#include <algorithm>

namespace kwb {
namespace {

/// The position of the first "=" or "{" that starts an initial value, or the size of `tokens`.
std::size_t initialiserStart(Tokens tokens)
{
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        if (isOneOf(tokens[i], {"=", "{"}))
            return i;
        if (isOneOf(tokens[i], {"(", "["}))
            i = closingToken(tokens, i);
    }
    return tokens.size();
}

/// The position of the first token after the braces of a type that the declaration defines, or
/// after the arguments of a template type. It is 0 if the declaration has neither.
std::size_t endOfTypeBrackets(Tokens tokens)
{
    const std::size_t value = initialiserStart(tokens);
    const bool hasBrace = value > 0 && value < tokens.size() && tokens[value] == "{";
    const Tokens head = tokens.first(value);
    if (hasBrace && hasAnyToken(head, {"struct", "class", "union", "enum"}) && !hasToken(head, "["))
        return std::min(closingToken(tokens, value) + 1, tokens.size());
    const std::size_t open = indexOf(head, "<");
    return open < indexOf(head, "[") ? std::min(closingToken(tokens, open) + 1, tokens.size()) : 0;
}

void addVariables(const Declaration &declaration, std::vector<VariableDeclaration> &variables)
{
    Tokens tokens = declaration.tokens;
    if (declaration.templateParameters)
        tokens = tokens.subspan(std::min(closingToken(tokens, 1) + 1, tokens.size()));
    if (tokens.size() < 3 || hasAnyToken(tokens.first(initialiserStart(tokens)),
                                         {"typedef", "using", "namespace", "static_assert"}))
        return;
    std::optional<Tokens> type;
    const Tokens declarators = tokens.first(tokens.size() - 1);
    for (const Tokens whole : splitTokens(
             declarators.subspan(std::min(endOfTypeBrackets(tokens), declarators.size())), ",")) {
        const Tokens declarator = whole.first(initialiserStart(whole));
        const std::string name = declaredName(declarator);
        const auto at = std::ranges::find(declarator, name, &Token::text);
        // In "struct Node;" the name is that of a type.
        if (at == declarator.end() || &*at == tokens.data() ||
            isOneOf((&*at)[-1], {"struct", "class", "union", "enum"}))
            return;
        if (!type)
            type = Tokens(tokens.data(), &*at);
        VariableDeclaration variable{name, declaration.scope, *type};
        variable.isPointer = hasToken(Tokens(declarator.begin(), at), "*");
        for (Tokens rest(at + 1, declarator.end()); !rest.empty() && rest[0] == "[";
             rest = rest.subspan(std::min(closingToken(rest, 0) + 1, rest.size())))
            ++variable.arrayDimensions;
        if (declarator.size() < whole.size())
            variable.initialiser = whole.subspan(declarator.size());
        variables.push_back(std::move(variable));
    }
}

} // namespace

std::vector<VariableDeclaration> variableDeclarations(const Outline &outline)
{
    std::vector<VariableDeclaration> variables;
    for (const Declaration &declaration : outline.declarations()) {
        if (!declaration.isFunction)
            addVariables(declaration, variables);
    }
    return variables;
}

bool mayHaveOpenClVariables(const Program &program)
{
    return !program.isBinary() && std::ranges::any_of(program.options, [](const std::string &each) {
        return each.find("-cl-std=") != each.npos && each.find("-cl-std=CL1") == each.npos;
    });
}

std::vector<VariableDeclaration> openClVariables(const Outline &outline)
{
    return filtered(variableDeclarations(outline), [](const VariableDeclaration &each) {
        return each.scope.empty() &&
               !hasAnyToken(each.type, {"__constant", "constant", "sampler_t", "extern", "^"}) &&
               (each.isPointer || !hasToken(each.type, "const"));
    });
}

std::string unqualifiedName(std::string_view name)
{
    if (name.ends_with('>'))
        name = name.substr(0, name.find('<'));
    return std::string(name.substr(name.rfind(':') + 1));
}

} // namespace kwb
