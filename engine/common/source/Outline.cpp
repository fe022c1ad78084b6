#include "common/source/Outline.h"

#include "common/model/Text.h"

#include <algorithm>

namespace kwb {
namespace {

/// The function name before the parenthesis at `open`, as in "f(" or "f<int>(".
std::optional<std::string> functionNameBefore(Tokens tokens, std::size_t open)
{
    if (hasToken(tokens.first(open), "operator"))
        return "operator";
    std::size_t at = open;
    if (at > 0 && isOneOf(tokens[at - 1], {">", ">>"}))
        at = indexOf(tokens, "<");
    if (at == 0 || at > open || !isIdentifier(tokens[at - 1].text) || isAttribute(tokens[at - 1]))
        return std::nullopt;
    return tokens[at - 1].text;
}

/// The names that a declaration of types or variables introduces, including an enum's values.
std::vector<std::string> namesDeclaredBy(Tokens tokens)
{
    std::vector<std::string> names;
    const bool isEnum = hasToken(tokens.first(std::min<std::size_t>(2, tokens.size())), "enum");
    for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
        const bool tagged = i > 0 && isOneOf(tokens[i - 1], {"struct", "class"});
        const bool beforeAttribute = i > 0 && tokens[i - 1] == "}" && isAttribute(tokens[i + 1]);
        if (isIdentifier(tokens[i].text) &&
            (tagged || beforeAttribute ||
             isOneOf(tokens[i + 1], {";", ",", "=", "[", "{", "}", ":", ")"})))
            names.push_back(tokens[i].text);
        else if (tokens[i] == "[" || (tokens[i] == "{" && !isEnum))
            i = closingToken(tokens, i);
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
    if (rest.size() > 1 && rest[0] == "template" && rest[1] == "<") {
        declaration.templateParameters = inside(rest, 1);
        rest = rest.subspan(closingToken(rest, 1) + 1);
    }
    bool mayBeFunction = rest.empty() || !isOneOf(rest[0], {"typedef", "using"});
    std::size_t at = 0;
    for (; at < rest.size() && rest[at] != ";" && !declaration.body; ++at) {
        if (rest[at] == "=" && !hasToken(rest.first(at), "operator"))
            mayBeFunction = false;
        if (!isOneOf(rest[at], {"(", "[", "{"}))
            continue;
        if (const auto name =
                rest[at] == "(" && mayBeFunction ? functionNameBefore(rest, at) : std::nullopt) {
            declaration.isFunction = true;
            declaration.names = {*name};
            declaration.head = rest.first(at);
            declaration.parameters = splitTokens(inside(rest, at), ",", {"(", "[", "{", "<"});
            std::erase_if(declaration.parameters,
                          [](Tokens each) { return each.size() == 1 && each[0] == "void"; });
            mayBeFunction = false;
        } else if (rest[at] == "{") {
            mayBeFunction = false;
            if (declaration.isFunction)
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
    : m_api(api), m_tokens(preprocess(program, api, computeCapability))
{
    constexpr std::size_t maxScopeDepth = 64;
    std::vector<std::string> scopes{""};
    for (Tokens rest = m_tokens; !rest.empty();) {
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
