#include "common/source/TypeLayout.h"

#include "common/model/Text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace kwb {
namespace {

constexpr std::size_t maxFields = 256;
constexpr std::int64_t maxSize = 1 << 20;

/// "unsigned long long" as "ulong", or else the last word that is no qualifier.
std::string typeNameIn(Tokens type)
{
    static const std::vector<std::string_view> qualifiers = {
        "const",  "volatile", "struct", "class",    "enum",      "typedef",
        "extern", "mutable",  "signed", "unsigned", "__shared__"};
    static const std::map<std::string, std::string> aliases = {
        {"bool", "uchar"},    {"size_t", "ulong"},  {"__half", "half"},     {"int8_t", "char"},
        {"uint8_t", "uchar"}, {"int16_t", "short"}, {"uint16_t", "ushort"}, {"int32_t", "int"},
        {"uint32_t", "uint"}, {"int64_t", "long"},  {"uint64_t", "ulong"}};
    std::string name = "int";
    for (const Token &token : type) {
        if (isIdentifier(token.text) && token != "int" &&
            std::ranges::count(qualifiers, token.text) == 0)
            name = token.text;
    }
    const auto alias = aliases.find(name);
    return (hasToken(type, "unsigned") ? "u" : "") +
           (alias != aliases.end() ? alias->second : name);
}

std::int64_t requestedAlignment(Tokens tokens)
{
    for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
        if (tokens[i] == "{")
            i = closingToken(tokens, i);
        else if ((tokens[i] == "aligned" || tokens[i] == "__align__" || tokens[i] == "alignas") &&
                 tokens[i + 1] == "(")
            return std::clamp<std::int64_t>(constantOf(inside(tokens, i + 1)).value_or(1), 1, 4096);
    }
    return 1;
}

class Layouts
{
public:
    explicit Layouts(const Outline &outline) : m_outline(outline) {}

    std::optional<TypeLayout> written(Tokens type)
    {
        if (hasToken(type, "*"))
            return TypeLayout{8, 8, {}, true};
        return hasToken(type, "<") ? std::nullopt : named(typeNameIn(type));
    }

    std::optional<TypeLayout> named(const std::string &name)
    {
        if (const auto type = DataType::builtIn(name, m_outline.api())) {
            const Field &field = type->fields[0];
            const std::int64_t inCuda =
                field.count == 3 ? sizeOf(field.scalar) : std::min<std::int64_t>(type->size, 16);
            return TypeLayout{type->size, m_outline.api() == Api::Cuda ? inCuda : type->size,
                              type->fields};
        }
        // An entry that is still empty also stops a type that holds itself.
        const auto [known, isNew] = m_known.try_emplace(name);
        for (const Declaration &each : m_outline.declarations()) {
            if (isNew && !known->second && m_known.size() < maxFields && !each.isFunction &&
                !each.templateParameters && std::ranges::count(each.names, name) > 0)
                known->second = declared(each.tokens, name);
        }
        return known->second;
    }

private:
    std::optional<TypeLayout> declared(Tokens tokens, const std::string &name)
    {
        const std::size_t brace = indexOf(tokens, "{");
        const Tokens head = tokens.first(brace);
        if (hasToken(head, "enum"))
            return named("int");
        if (tokens[0] == "using")
            return written(tokens.subspan(indexOf(tokens, "=")));
        if (brace == tokens.size() && tokens[0] == "typedef" && !hasToken(tokens, "["))
            return written(tokens.first(tokens.size() - 1 - indexOfFromEnd(tokens, name)));
        if (brace == tokens.size() || hasToken(head, "union") || hasToken(head, ":"))
            return std::nullopt;

        TypeLayout layout{0, requestedAlignment(tokens)};
        for (Tokens member : splitTokens(inside(tokens, brace), ";")) {
            // Methods and access labels before a member are no part of it.
            for (std::size_t i = member.size(); i-- > 0;) {
                if (member[i] == "}" ||
                    (i > 0 && member[i] == ":" &&
                     (member[i - 1] == "public" || member[i - 1] == "private"))) {
                    member = member.subspan(i + 1);
                    break;
                }
            }
            const bool isData = !member.empty() && !hasToken(member, "static") &&
                                !hasToken(member, "__device__") && !hasToken(member, "__host__");
            if (isData && !addMembers(member, layout))
                return std::nullopt;
        }
        layout.size = ceilDiv(layout.size, layout.alignment) * layout.alignment;
        return layout;
    }

    static std::size_t indexOfFromEnd(Tokens tokens, const std::string &text)
    {
        return std::find(tokens.rbegin(), tokens.rend(), text) - tokens.rbegin();
    }

    /// "float x, y[2]"
    bool addMembers(Tokens member, TypeLayout &layout)
    {
        const std::vector<Tokens> declarators = splitTokens(member, ",");
        const Tokens type = member.first(indexOf(member, declaredName(declarators[0])));
        for (const Tokens declarator : declarators) {
            const auto part = written(hasToken(declarator, "*") ? declarator : type);
            std::int64_t count = 1;
            for (std::size_t i = 0; i < declarator.size(); ++i) {
                if (declarator[i] == "[")
                    count = saturatingProduct(count, constantOf(inside(declarator, i)).value_or(0));
            }
            if (!part || count < 1 || count > maxSize || hasToken(declarator, ":") ||
                !add(*part, declaredName(declarator), count, layout))
                return false;
        }
        return true;
    }

    static bool add(const TypeLayout &part, const std::string &name, std::int64_t count,
                    TypeLayout &layout)
    {
        const std::int64_t start = ceilDiv(layout.size, part.alignment) * part.alignment;
        layout.size = start + count * part.size;
        layout.alignment = std::max(layout.alignment, part.alignment);
        layout.holdsPointers = layout.holdsPointers || part.holdsPointers;

        const DataType type{"", part.size, part.fields};
        if (!type.isStruct() && type.isDense()) {
            layout.fields.push_back(
                {name, part.fields[0].scalar, start, count * part.fields[0].count});
            return layout.size <= maxSize;
        }
        for (std::int64_t i = 0; i < count && layout.fields.size() <= maxFields; ++i) {
            for (Field field : part.fields) {
                field.name = fmt::format("{}{}{}{}", name, count > 1 ? fmt::format("[{}]", i) : "",
                                         field.name.empty() ? "" : ".", field.name);
                field.offset += start + i * part.size;
                layout.fields.push_back(std::move(field));
            }
        }
        return layout.size <= maxSize && layout.fields.size() <= maxFields;
    }

    const Outline &m_outline;
    std::map<std::string, std::optional<TypeLayout>> m_known;
};

} // namespace

std::optional<TypeLayout> layoutOf(std::string_view typeName, const Outline &outline)
{
    if (typeName.find('<') != typeName.npos)
        return std::nullopt;
    return Layouts(outline).named(std::string(typeName.substr(typeName.find_last_of(": ") + 1)));
}

std::optional<TypeLayout> layoutOf(Tokens type, const Outline &outline)
{
    return Layouts(outline).written(type);
}

} // namespace kwb
