#include "common/source/Outline.h"

#include "common/model/Text.h"

#include <algorithm>
#include <utility>

namespace kwb {
namespace {

/// If the token at `at` opens a template's arguments or parameters, returns the index of the token
/// that closes them. Otherwise returns `at`.
std::size_t skipAngles(Tokens tokens, std::size_t at)
{
    if (at == 0 || tokens[at] != "<" || !isIdentifier(tokens[at - 1].text) ||
        tokens[at - 1] == "operator")
        return at;
    int depth = 0;
    for (std::size_t i = at; i < tokens.size() && !isOneOf(tokens[i], {";", "{", ")"}); ++i) {
        if (tokens[i] == "(")
            i = closingToken(tokens, i);
        depth += tokens[i] == "<" ? 1 : tokens[i] == ">" ? -1 : tokens[i] == ">>" ? -2 : 0;
        if (depth <= 0)
            return i;
    }
    return at;
}

/// Whether the parenthesis at `open` groups a declarator, as in "(*callback)(int)".
bool groupsDeclarator(Tokens tokens, std::size_t open)
{
    return open + 1 < tokens.size() && isOneOf(tokens[open + 1], {"*", "&"});
}

/// The function name before the parenthesis at `open`, as in "f(" or "f<int>(". `angle` is the
/// index of the last '<' that opened template arguments.
std::optional<std::string> functionNameBefore(Tokens tokens, std::size_t open, std::size_t angle)
{
    if (hasToken(tokens.first(open), "operator"))
        return "operator";
    const std::size_t at = open > 0 && isOneOf(tokens[open - 1], {">", ">>"}) ? angle : open;
    if (at == 0 || !isIdentifier(tokens[at - 1].text) || isAttribute(tokens[at - 1]) ||
        groupsDeclarator(tokens, open))
        return std::nullopt;
    return tokens[at - 1].text;
}

/// Whether the brace at `open` initialises a member before a constructor's body, as in ": x{0}".
bool initialisesMember(Tokens tokens, std::size_t open)
{
    const std::size_t after = closingToken(tokens, open) + 1;
    return after < tokens.size() && isOneOf(tokens[after], {",", "{"}) &&
           hasToken(tokens.first(open), ":");
}

/// The index of the last token of the initialiser that follows the '=' at `at`.
std::size_t endOfInitialiser(Tokens tokens, std::size_t at)
{
    while (at + 1 < tokens.size() && !isOneOf(tokens[at + 1], {",", ";", "}"})) {
        ++at;
        at = isOneOf(tokens[at], {"(", "[", "{"}) ? closingToken(tokens, at)
                                                  : skipAngles(tokens, at);
    }
    return at;
}

/// The names that a declaration of types or variables introduces, including an enum's values.
std::vector<std::string> namesDeclaredBy(Tokens tokens)
{
    std::vector<std::string> names;
    const bool isEnum = hasToken(tokens.first(indexOf(tokens, "{")), "enum");
    for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
        const bool tagged = i > 0 && isOneOf(tokens[i - 1], {"struct", "class"});
        const bool isBase =
            i > 0 && isOneOf(tokens[i - 1], {":", "public", "protected", "private"});
        const bool beforeAttribute = i > 0 && tokens[i - 1] == "}" && isAttribute(tokens[i + 1]);
        const bool isKeyword = isAttribute(tokens[i]) ||
                               isOneOf(tokens[i], {"struct", "class", "union", "enum", "final"});
        if (isIdentifier(tokens[i].text) && !isKeyword && !isBase &&
            (tagged || beforeAttribute ||
             isOneOf(tokens[i + 1], {";", ",", "=", "[", "{", "}", ":", ")"})))
            names.push_back(tokens[i].text);
        else if (tokens[i] == "[" || (tokens[i] == "{" && !isEnum) ||
                 (tokens[i] == "(" && !groupsDeclarator(tokens, i)))
            i = closingToken(tokens, i);
        else
            i = tokens[i] == "=" ? endOfInitialiser(tokens, i) : skipAngles(tokens, i);
    }
    return names;
}

/// If the tokens begin with "namespace a::b {" or 'extern "C" {', returns the length of that
/// opening and the prefix that it adds to names.
std::optional<std::pair<std::size_t, std::string>> scopeOpening(Tokens tokens)
{
    if (tokens.size() > 2 && tokens[0] == "extern" && tokens[1].text.starts_with('"') &&
        tokens[2] == "{")
        return std::pair(3, "");
    std::size_t at = tokens[0] == "inline" ? 1 : 0;
    if (at == tokens.size() || tokens[at] != "namespace")
        return std::nullopt;
    std::string name;
    while (++at < tokens.size() && (isIdentifier(tokens[at].text) || tokens[at] == "::"))
        name += tokens[at].text;
    if (at == tokens.size() || tokens[at] != "{")
        return std::nullopt;
    return std::pair(at + 1, name.empty() ? "" : name + "::");
}

} // namespace

bool isAttribute(const Token &token)
{
    return isOneOf(token, {"__attribute__", "__attribute", "__launch_bounds__", "__cluster_dims__",
                           "__maxnreg__", "__align__", "alignas", "_Alignas", "__declspec",
                           "decltype", "static_assert"});
}

Declaration readDeclaration(Tokens tokens)
{
    Declaration declaration;
    Tokens rest = tokens;
    while (rest.size() > 1 && rest[0] == "template" && skipAngles(rest, 1) > 1) {
        declaration.templateParameters = rest.subspan(2, skipAngles(rest, 1) - 2);
        rest = rest.subspan(skipAngles(rest, 1) + 1);
    }
    bool mayBeFunction = rest.empty() || !isOneOf(rest[0], {"typedef", "using"});
    std::size_t at = 0;
    std::size_t angle = 0;
    for (; at < rest.size() && rest[at] != ";" && !declaration.body; ++at) {
        if (rest[at] == "=" && !hasToken(rest.first(at), "operator"))
            mayBeFunction = false;
        if (const std::size_t close = skipAngles(rest, at); close > at)
            angle = std::exchange(at, close);
        if (!isOneOf(rest[at], {"(", "[", "{"}))
            continue;
        if (const auto name = rest[at] == "(" && mayBeFunction ? functionNameBefore(rest, at, angle)
                                                               : std::nullopt) {
            declaration.isFunction = true;
            declaration.names = {*name};
            declaration.head = rest.first(at);
            declaration.parameters = splitTokens(inside(rest, at), ",", {"(", "[", "{", "<"});
            std::erase_if(declaration.parameters,
                          [](Tokens each) { return each.size() == 1 && each[0] == "void"; });
            mayBeFunction = false;
        } else if (rest[at] == "{") {
            mayBeFunction = false;
            if (declaration.isFunction && !initialisesMember(rest, at))
                declaration.body = inside(rest, at);
        }
        at = closingToken(rest, at);
    }
    const Tokens whole = rest.first(std::min(at + (declaration.body ? 0 : 1), rest.size()));
    declaration.tokens = {tokens.data(), whole.data() + whole.size()};
    if (!declaration.isFunction)
        declaration.names = namesDeclaredBy(whole);
    return declaration;
}

bool Declaration::isKernel() const
{
    return isFunction && hasAnyToken(head, {"__global__", "__kernel", "kernel"});
}

Outline::Outline(const Program &program, Api api, int computeCapability)
    : m_api(api), m_source(preprocessWithMacros(program, api, computeCapability))
{
    constexpr std::size_t maxScopeDepth = 64;
    std::vector<std::string> scopes{""};
    for (Tokens rest = m_source.tokens; !rest.empty();) {
        std::size_t consumed = 1;
        if (const auto opening = scopeOpening(rest); opening && scopes.size() < maxScopeDepth) {
            consumed = opening->first;
            scopes.push_back(scopes.back() + opening->second);
        } else if (rest[0] == "}" && scopes.size() > 1) {
            scopes.pop_back();
        } else if (rest[0] != ";") {
            Declaration &declaration = m_declarations.emplace_back(readDeclaration(rest));
            declaration.scope = scopes.back();
            consumed = declaration.tokens.size();
        }
        rest = rest.subspan(consumed);
    }
}

std::vector<KernelName> Outline::kernels() const
{
    std::vector<KernelName> found;
    for (const Declaration &each : m_declarations) {
        const bool isCuda = hasToken(each.head, "__global__");
        if (!each.isKernel() || !each.body || isCuda != (m_api == Api::Cuda) ||
            findNamed(found, each.fullName()))
            continue;
        std::string &text = found.emplace_back(KernelName{each.fullName()}).templateParameters;
        for (const Token &token : each.templateParameters.value_or(Tokens()))
            text += (text.empty() || token == "," ? "" : " ") + token.text;
    }
    return found;
}

const Declaration *Outline::function(std::string_view name) const
{
    name = trimmed(name.substr(0, name.find('<')));
    const Declaration *found = nullptr;
    for (const Declaration &each : m_declarations) {
        if (each.body && each.fullName() == name)
            return &each;
        if (each.body && !found && each.names[0] == name)
            found = &each;
    }
    return found;
}

bool namesTexture(Tokens type)
{
    const std::size_t open = indexOf(type, "<");
    return hasAnyToken(type, {"cudaTextureObject_t", "cudaSurfaceObject_t", "CUtexObject",
                              "CUsurfObject"}) ||
           (open > 0 && open < type.size() && isOneOf(type[open - 1], {"texture", "surface"}));
}

Parameter imageParameter(const std::string &name, Tokens type)
{
    const bool isSurface = hasAnyToken(type, {"cudaSurfaceObject_t", "CUsurfObject"}) ||
                           indexOf(type, "surface") + 1 == indexOf(type, "<");
    return {name,
            ParameterKind::Image,
            {isSurface ? "cudaSurfaceObject_t" : "cudaTextureObject_t"},
            !isSurface};
}

std::string declaredName(Tokens declarator)
{
    std::string name;
    for (std::size_t i = 0; i < declarator.size() && !isOneOf(declarator[i], {"=", "["}); ++i) {
        const Token &token = declarator[i];
        if (isAttribute(token) && i + 1 < declarator.size() && declarator[i + 1] == "(")
            i = closingToken(declarator, i + 1);
        else if (token == "*" || token == "&")
            name.clear();
        else if (isIdentifier(token.text) &&
                 !isOneOf(token, {"const", "restrict", "__restrict", "__restrict__"}))
            name = token.text;
    }
    return name;
}

void completeSignature(Signature &signature, const Outline &outline)
{
    const Declaration *kernel = outline.function(signature.kernel);
    const bool matches = kernel && kernel->parameters.size() == signature.parameters.size();
    for (std::size_t i = 0; i < signature.parameters.size(); ++i) {
        Parameter &parameter = signature.parameters[i];
        const Tokens written = matches ? kernel->parameters[i] : Tokens();
        const std::string name = written.size() > 1 ? declaredName(written) : "";
        parameter.name = name.empty() ? "arg" + std::to_string(i + 1) : name;
        if (namesTexture(written) && parameter.kind == ParameterKind::Value &&
            parameter.type.size == pointerBytes)
            parameter = imageParameter(parameter.name, written);
    }
}

} // namespace kwb
