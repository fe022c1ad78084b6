#include "worker/nvrtc/UsedCode.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"

#include <algorithm>
#include <deque>

namespace kwb {
namespace {

/// The index of the brace that opens the members of the class that `declaration` defines.
std::optional<std::size_t> classBodyOf(const Declaration &declaration)
{
    const Tokens tokens = declaration.tokens;
    const std::size_t first =
        declaration.templateParameters ? declaration.templateParameters->size() + 2 : 0;
    const std::size_t open = indexOf(tokens, "{");
    if (declaration.isFunction || open == tokens.size() || open <= first)
        return std::nullopt;
    const Tokens head = tokens.subspan(first, open - first);
    if (!hasAnyToken(head, {"struct", "class", "union"}) || hasAnyToken(head, {"enum", "="}))
        return std::nullopt;
    return open;
}

/// Whether the declaration defines a class or an enum, and no variable or other name of that type.
bool definesOnlyAType(const Declaration &declaration)
{
    const Tokens tokens = declaration.tokens;
    return !declaration.names.empty() && tokens.size() > 2 && tokens[tokens.size() - 2] == "}" &&
           (classBodyOf(declaration) || tokens[0] == "enum");
}

bool isUsingDirective(Tokens tokens)
{
    return tokens.size() > 3 && tokens[0] == "using" && tokens[1] == "namespace";
}

/// Finds the declarations that some names depend on, directly or indirectly.
class UseTracer
{
public:
    UseTracer(const Outline &outline, bool plainFunctionsAreDevice)
        : m_plainFunctionsAreDevice(plainFunctionsAreDevice)
    {
        for (const Declaration &each : outline.declarations())
            add(each, nullptr, 0);
    }

    UsedCode trace(Tokens roots)
    {
        noteNames(roots);
        // Operators take effect without being named.
        m_code.names.insert("operator");
        for (std::size_t before = SIZE_MAX; before != m_code.pieces.size();) {
            before = m_code.pieces.size();
            // A declaration mostly depends on earlier ones, so few passes are needed in this order.
            std::for_each(m_parts.rbegin(), m_parts.rend(), [&](Part &part) {
                if (!part.isKept && isNeeded(part))
                    keep(part);
            });
        }
        for (const Part &part : m_parts) {
            for (const std::string &name : part.declaration.names) {
                if (m_code.names.contains(name) && !m_code.declared.contains(name))
                    m_code.hostNames.insert(name);
            }
        }
        return std::move(m_code);
    }

private:
    /// A declaration in a namespace or in a class.
    struct Part {
        Declaration declaration;
        const Part *owner = nullptr; ///< the class of a member
        /// The tokens to keep with the declaration. For a class, these are all but its members.
        std::vector<Tokens> pieces;
        bool isKept = false;
    };

    void add(const Declaration &declaration, const Part *owner, int depth)
    {
        constexpr int deepestClass = 16;
        Part &part = m_parts.emplace_back(Part{declaration, owner, {declaration.tokens}});
        const std::optional<std::size_t> open = classBodyOf(declaration);
        if (!open || depth > deepestClass)
            return;
        const Tokens tokens = declaration.tokens;
        part.pieces = {tokens.first(*open + 1), tokens.subspan(closingToken(tokens, *open))};
        for (Tokens body = inside(tokens, *open); !body.empty();) {
            if (body.size() > 1 && body[1] == ":" &&
                isOneOf(body[0], {"public", "protected", "private"})) {
                part.pieces.push_back(body.first(2));
                body = body.subspan(2);
                continue;
            }
            const Declaration member = readDeclaration(body);
            add(member, &part, depth + 1);
            body = body.subspan(member.tokens.size());
        }
    }

    bool isDeviceFunction(const Declaration &function) const
    {
        return hasAnyToken(function.head, {"__global__", "__device__"}) ||
               (!hasToken(function.head, "__host__") &&
                (m_plainFunctionsAreDevice || hasToken(function.head, "constexpr")));
    }

    static bool isNamedIn(const Part &part, const std::set<std::string> &names)
    {
        return std::ranges::any_of(part.declaration.names,
                                   [&](const std::string &name) { return names.contains(name); });
    }

    bool isNeeded(const Part &part) const
    {
        const Declaration &declaration = part.declaration;
        if (part.owner)
            return part.owner->isKept && isNeededMember(part);
        if (declaration.isFunction)
            return isNamedIn(part, m_code.names) && isDeviceFunction(declaration);
        return isUsingDirective(declaration.tokens) ||
               (isNamedIn(part, m_freeNames) &&
                hasAnyToken(declaration.tokens,
                            {"__device__", "constexpr", "__constant__", "__managed__", "__shared__",
                             "const", "struct", "class", "union", "enum", "typedef", "using",
                             "namespace", "texture", "surface"}));
    }

    /// A class that only lends its scope, as in Options::Mode, needs only the members that are
    /// named. A class that has objects keeps everything that decides their layout or can be called
    /// without being named.
    bool isNeededMember(const Part &member) const
    {
        const Declaration &declaration = member.declaration;
        const Tokens tokens = declaration.tokens;
        const bool hasObjects =
            !definesOnlyAType(member.owner->declaration) || isNamedIn(*member.owner, m_typeNames);
        if (!declaration.isFunction) {
            const bool isData =
                !definesOnlyAType(declaration) && !declaration.templateParameters &&
                !hasAnyToken(tokens.first(indexOf(tokens, "{")),
                             {"static", "typedef", "using", "friend", "static_assert"});
            return (isData && hasObjects) || isNamedIn(member, m_code.names);
        }
        const bool isDefaulted = !declaration.body && tokens.size() > 2 &&
                                 isOneOf(tokens[tokens.size() - 2], {"default", "delete"}) &&
                                 !hasToken(declaration.head, "__host__");
        if (hasObjects)
            return isDeviceFunction(declaration) || isDefaulted ||
                   hasToken(declaration.head, "virtual");
        return isDeviceFunction(declaration) && isNamedIn(member, m_code.names);
    }

    void keep(Part &part)
    {
        part.isKept = true;
        append(m_code.pieces, part.pieces);
        const std::vector<std::string> &names = part.declaration.names;
        m_code.declared.insert(names.begin(), names.end());
        if (!part.owner && part.declaration.scope.empty() && part.declaration.tokens[0] != "using")
            m_code.globals.insert(names.begin(), names.end());
        // The name in a class's definition is not a use of the class.
        const std::string ownName = definesOnlyAType(part.declaration) ? names[0] : "";
        for (const Tokens piece : part.pieces)
            noteNames(piece, ownName);
    }

    void noteNames(Tokens tokens, const std::string &ownName = {})
    {
        for (std::size_t i = 0; i < tokens.size(); ++i) {
            const std::string &name = tokens[i].text;
            if (!isIdentifier(name))
                continue;
            m_code.names.insert(name);
            if (i > 0 && isOneOf(tokens[i - 1], {".", "->"}))
                continue;
            if (i > 1 && tokens[i - 1] == "::" && tokens[i - 2] == "std" &&
                !(i > 3 && tokens[i - 4] == "cuda"))
                m_code.standardNames.insert(name);
            m_freeNames.insert(name);
            const bool isScope = i + 1 < tokens.size() && tokens[i + 1] == "::";
            const bool isDeclared = i > 0 && i + 1 < tokens.size() && tokens[i + 1] == ";" &&
                                    isOneOf(tokens[i - 1], {"struct", "class"});
            if (!isScope && !isDeclared && name != ownName)
                m_typeNames.insert(name);
        }
    }

    bool m_plainFunctionsAreDevice;
    std::deque<Part> m_parts; ///< a deque, because members point to their classes
    UsedCode m_code;
    std::set<std::string> m_freeNames; ///< names that are used other than after "." or "->"
    std::set<std::string> m_typeNames; ///< free names that are used other than as a scope
};

} // namespace

UsedCode usedCodeOf(const Outline &outline, Tokens roots, bool plainFunctionsAreDevice)
{
    return UseTracer(outline, plainFunctionsAreDevice).trace(roots);
}

} // namespace kwb
