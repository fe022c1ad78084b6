#include "common/source/SourceType.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"

#include <map>

namespace kwb {
namespace {

/// Reduces a type to one word, in OpenCL's spelling: "const unsigned long long" gives "ulong", and
/// "struct Particle" gives "Particle".
std::string typeNameIn(Tokens type)
{
    static const std::map<std::string, std::string> aliases = {
        {"bool", "uchar"},          {"size_t", "ulong"},   {"__half", "half"},
        {"int8_t", "char"},         {"uint8_t", "uchar"},  {"int16_t", "short"},
        {"uint16_t", "ushort"},     {"int32_t", "int"},    {"uint32_t", "uint"},
        {"int64_t", "long"},        {"uint64_t", "ulong"}, {"__nv_bfloat16", "bfloat16"},
        {"nv_bfloat16", "bfloat16"}};
    std::string name = "int";
    for (const Token &token : type) {
        if (isIdentifier(token.text) &&
            !isOneOf(token,
                     {"int", "const", "volatile", "struct", "class", "union", "enum", "final",
                      "typedef", "extern", "mutable", "signed", "unsigned", "__shared__"}))
            name = token.text;
    }
    const auto alias = aliases.find(name);
    return (hasToken(type, "unsigned") ? "u" : "") +
           (alias != aliases.end() ? alias->second : name);
}

/// A declaration without its attributes, template arguments and final semicolon. The contents of
/// braces and square brackets stay as they are.
std::vector<Token> withoutAttributes(Tokens tokens)
{
    std::vector<Token> kept;
    for (std::size_t i = 0; i < tokens.size() && tokens[i] != ";"; ++i) {
        const std::size_t first = i;
        if (isAttribute(tokens[i]) && i + 1 < tokens.size() && tokens[i + 1] == "(")
            ++i;
        if (i > first || isOneOf(tokens[i], {"<", "{", "["}))
            i = closingToken(tokens, i);
        if (!isAttribute(tokens[first]) && tokens[first] != "<")
            kept.insert(kept.end(), &tokens[first], &tokens[i] + 1);
    }
    return kept;
}

/// The tokens before the first of `ends`.
Tokens tokensBefore(Tokens tokens, std::initializer_list<std::string_view> ends)
{
    return {tokens.begin(), std::ranges::find_first_of(tokens, ends, {}, &Token::text)};
}

/// A pointer to `type`, whose name is written as `name`. `stars` starts at the first star.
SourceType pointerToSourceType(const SourceType &type, Tokens name, Tokens stars)
{
    std::string text = type.pointerName;
    for (const Token &word : type.pointerName.empty() ? tokensBefore(name, {"*"}) : Tokens()) {
        if (word != "typedef")
            text += word.text + ' ';
    }
    for (const Token &word : stars) {
        if (isOneOf(word, {"*", "const", "__constant", "constant"}))
            text += word.text + ' ';
    }
    return {.guessedSize = pointerBytes, .guessedAlignment = pointerBytes, .pointerName = text};
}

/// Applies the stars and array lengths of a declarator, such as "*next" or "cells[2][3]", to a type
/// whose name is written as `name`.
SourceType withDeclarator(SourceType type, Tokens name, Tokens declarator)
{
    const Tokens head = tokensBefore(declarator, {"["});
    if (const std::size_t star = tokensBefore(head, {"*"}).size(); star < head.size())
        type = pointerToSourceType(type, name, head.subspan(star));
    for (std::size_t i = 0; i < declarator.size(); ++i) {
        if (declarator[i] != "[")
            continue;
        ++type.arrayDimensions;
        const std::int64_t length = constantOf(inside(declarator, i)).value_or(0);
        type.guessedSize =
            std::clamp<std::int64_t>(saturatingProduct(type.guessedSize, length), 0, INT32_MAX);
    }
    return type;
}

/// Reads the declarations that one type depends on, and no others.
class TypeReader
{
public:
    explicit TypeReader(const Outline &outline) : m_outline(outline) {}

    SourceType typeNamedBy(Tokens type)
    {
        const std::string name = typeNameIn(type);
        // A built-in type is aligned to the largest power of two that divides its size.
        if (const auto builtIn = DataType::builtIn(name, m_outline.api()))
            return {name, builtIn->size, builtIn->size & -builtIn->size};
        // The entry is made first, so that a type which names itself ends the recursion.
        const auto [known, isNew] = m_types.try_emplace(name, SourceType{.typeName = name});
        if (namesTexture(type))
            known->second.isTexture = imageParameter("", type).readOnly;
        for (const Declaration &each : m_outline.declarations()) {
            if (isNew && !each.isFunction && contains(each.names, name))
                readVariables(each.tokens);
        }
        return known->second;
    }

private:
    /// Records the types that a declaration defines, and returns the variables that it declares.
    std::vector<SourceType> readVariables(Tokens declaration)
    {
        const std::vector<Token> tokens = withoutAttributes(declaration);
        Tokens rest = tokens;
        if (--m_declarationsLeft < 0)
            return {};
        if (rest.size() > 2 && rest[0] == "using") {
            m_types[rest[1].text] =
                withDeclarator(typeNamedBy(rest.subspan(2)), rest.subspan(3), rest);
            return {};
        }
        const Tokens head = tokensBefore(rest, {"{", "=", "[", ","});
        SourceType type;
        Tokens name = head;
        if (head.size() < rest.size() && rest[head.size()] == "{" &&
            hasAnyToken(head, {"struct", "class", "union", "enum"})) {
            // An empty list of tokens names the type int.
            type = hasToken(head, "enum") ? typeNamedBy({}) : structOf(inside(rest, head.size()));
            m_types[typeNameIn(tokensBefore(head, {":"}))] = type;
            rest = rest.subspan(closingToken(rest, head.size()) + 1);
        } else if (!head.empty()) {
            name = head.first(head.size() - 1);
            type = typeNamedBy(name);
        }

        std::vector<SourceType> variables;
        for (const Tokens whole : splitTokens(rest, ",")) {
            const Tokens declarator = tokensBefore(whole, {"=", "{"});
            SourceType variable = withDeclarator(type, name, declarator);
            variable.memberName = declaredName(declarator);
            if (hasToken(head, "typedef"))
                m_types[variable.memberName] = variable;
            else if (!hasAnyToken(head, {"static", "friend"}) && variables.size() <= maxMembers)
                variables.push_back(std::move(variable));
        }
        return variables;
    }

    SourceType structOf(Tokens body)
    {
        SourceType type;
        while (!body.empty() && type.nestedMembers <= maxMembers) {
            if (body.size() > 2 && body[1] == ":") // an access label, such as "public:"
                body = body.subspan(2);
            const Declaration declaration = readDeclaration(body);
            body = body.subspan(declaration.tokens.size());
            for (SourceType &member :
                 readVariables(declaration.isFunction ? Tokens() : declaration.tokens)) {
                const std::int64_t step = std::max(type.guessedAlignment, member.guessedAlignment);
                type.guessedSize = ceilDiv(type.guessedSize + member.guessedSize, step) * step;
                type.guessedAlignment = step;
                type.nestedMembers += member.nestedMembers + 1;
                type.members.push_back(std::move(member));
            }
        }
        return type.nestedMembers <= maxMembers ? type : SourceType();
    }

    static constexpr std::size_t maxMembers = 256;

    const Outline &m_outline;
    std::map<std::string, SourceType> m_types;
    int m_declarationsLeft = 1000; ///< bounds the depth of the recursion
};

} // namespace

SourceType readType(Tokens type, const Outline &outline)
{
    const std::vector<Token> tokens = withoutAttributes(type);
    return withDeclarator(TypeReader(outline).typeNamedBy(tokens), tokens, tokens);
}

std::optional<DataType> guessType(Tokens type, const Outline &outline)
{
    const SourceType source = readType(type, outline);
    if (source.members.empty() && source.arrayDimensions == 0)
        return DataType::builtIn(
            source.pointerName.empty() && !source.isTexture.has_value() ? source.typeName : "ulong",
            outline.api());
    return source.guessedSize > 0 ? std::optional(DataType{"", source.guessedSize}) : std::nullopt;
}

} // namespace kwb
