#include "common/source/Preprocessor.h"

#include "common/model/CodeText.h"
#include "common/model/Expression.h"
#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <memory>
#include <utility>

namespace kwb {
namespace {

constexpr std::size_t maxNesting = 64;
constexpr std::size_t longestName = 256;
/// The most tokens that macros may produce, since nested macros can double the text at each level.
constexpr std::int64_t expansionBudget = 3'000'000;

std::size_t tokenLength(std::string_view rest)
{
    static constexpr std::array<std::string_view, 21> twoCharacterOperators = {
        "::", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&",
        "||", "+=", "-=", "*=", "/=", "|=", "&=", "%=", "^=", "##"};
    if (rest[0] == '"' || rest[0] == '\'')
        return std::min(rest.find(rest[0], 1), rest.size() - 1) + 1;
    if (rest.starts_with("<<=") || rest.starts_with(">>="))
        return 3;
    if (!isWordCharacter(rest[0]))
        return std::ranges::count(twoCharacterOperators, rest.substr(0, 2)) > 0 ? 2 : 1;
    const bool isNumber = rest[0] <= '9';
    return std::ranges::find_if_not(rest,
                                    [&](char c) {
                                        return isWordCharacter(c) ||
                                               (isNumber && (c == '.' || c == '\''));
                                    }) -
           rest.begin();
}

std::vector<Token> lex(std::string_view code, std::size_t offset)
{
    std::vector<Token> tokens;
    for (std::size_t at = 0; (at = code.find_first_not_of(" \t\r\n\f\v\\", at)) != code.npos;) {
        const std::size_t length = tokenLength(code.substr(at));
        tokens.push_back({std::string(code.substr(at, length)), offset + at, offset + at + length});
        if (code[at] >= '0' && code[at] <= '9')
            std::erase(tokens.back().text, '\''); // digit separators, as in 1'000
        at += length;
    }
    return tokens;
}

/// The result of the operator #. It has no spaces, since only the names of headers are read from
/// it.
Token stringified(Tokens tokens)
{
    std::string text;
    for (const Token &token : tokens.first(std::min(tokens.size(), longestName)))
        text += token.text;
    return {'"' + text.substr(0, longestName) + '"'};
}

/// The definition of a macro.
struct Macro {
    bool takesArguments = false;
    std::vector<std::string> parameters;
    std::vector<Token> body;
};

/// Expands macros and follows #if directives. Malformed input gives odd tokens, never an error.
class Preprocessor
{
public:
    /// Returns the tokens of `code`. Its macros stay defined for later calls.
    std::vector<Token> read(std::string_view code)
    {
        std::vector<Token> result;
        std::vector<Token> pending; // A macro call may span several lines.
        for (const std::string_view line : logicalLinesOf(code)) {
            const std::vector<Token> tokens = lex(line, line.data() - code.data());
            if (tokens.size() > 1 && tokens[0] == "#") {
                expand(std::exchange(pending, {}), result);
                applyDirective(tokens[1].text, Tokens(tokens).subspan(2));
            } else if (isActive()) {
                append(pending, tokens);
            }
        }
        expand(pending, result);
        return result;
    }

private:
    /// The state of an #if whose #endif has not been reached.
    struct Branch {
        bool active;
        bool settled; ///< no later branch of this #if can be taken
    };

    bool isActive() const { return m_branches.empty() || m_branches.back().active; }

    /// Assumes that the device has every Khronos extension. The compiler reports a missing one.
    bool isDefined(const std::string &name) const
    {
        return m_macros.contains(name) || name.starts_with("cl_khr_");
    }

    void applyDirective(const std::string &directive, Tokens rest)
    {
        if (directive.starts_with("if"))
            m_branches.push_back({false, !isActive()});
        if (directive == "endif" && !m_branches.empty()) {
            m_branches.pop_back();
        } else if ((directive.starts_with("if") || directive.starts_with("el")) &&
                   !m_branches.empty()) {
            Branch &branch = m_branches.back();
            branch.active = !branch.settled && isConditionTrue(directive, rest);
            branch.settled = branch.settled || branch.active;
        } else if (isActive() && !rest.empty() && directive == "undef") {
            m_macros.erase(rest[0].text);
        } else if (isActive() && !rest.empty() && directive == "define") {
            define(rest);
        }
    }

    bool isConditionTrue(const std::string &directive, Tokens rest)
    {
        if (directive == "else" || rest.empty())
            return true;
        if (directive.ends_with("def"))
            return isDefined(rest[0].text) != directive.ends_with("ndef");

        std::vector<Token> condition(rest.begin(), rest.end());
        for (std::size_t i = 0; i + 1 < condition.size(); ++i) {
            if (condition[i] != "defined")
                continue;
            Token &name =
                condition[std::min(i + (condition[i + 1] == "(" ? 2 : 1), condition.size() - 1)];
            name.text = isDefined(name.text) ? "1" : "0";
            condition[i].text.clear();
        }
        std::vector<Token> expanded;
        expand(condition, expanded);
        for (Token &token : expanded)
            token.text = isIdentifier(token.text) ? "0" : token.text;
        return constantOf(expanded).value_or(0) != 0;
    }

    void define(Tokens rest)
    {
        Macro macro{rest.size() > 1 && rest[1] == "(" && rest[1].begin == rest[0].end};
        if (macro.takesArguments) {
            for (const Tokens parameter : splitTokens(inside(rest, 1), ","))
                macro.parameters.push_back(
                    parameter.empty() || parameter[0] == "." ? "__VA_ARGS__" : parameter[0].text);
        }
        const Tokens body = rest.subspan(macro.takesArguments ? closingToken(rest, 1) + 1 : 1);
        macro.body.assign(body.begin(), body.end());
        m_macros[rest[0].text] = std::move(macro);
    }

    /// The macro's body with the arguments in place of its parameters.
    std::vector<Token> substitute(const Macro &macro, const std::vector<Tokens> &arguments)
    {
        std::vector<Token> result;
        const std::vector<Token> &body = macro.body;
        for (std::size_t i = 0; i < body.size(); ++i) {
            if (body[i] == "##" || body[i] == "#")
                continue;
            const bool pasted = i > 0 && body[i - 1] == "##";
            const std::size_t before = result.size();
            const std::size_t argumentIndex =
                std::ranges::find(macro.parameters, body[i].text) - macro.parameters.begin();
            Tokens value = argumentIndex < arguments.size() ? arguments[argumentIndex] : Tokens();
            if (body[i] == "__VA_ARGS__" && !value.empty())
                value = {value.data(), arguments.back().data() + arguments.back().size()};

            if (argumentIndex == macro.parameters.size())
                result.push_back(body[i]);
            else if (i > 0 && body[i - 1] == "#")
                result.push_back(stringified(value));
            else if (pasted || (i + 1 < body.size() && body[i + 1] == "##"))
                result.insert(result.end(), value.begin(), value.end());
            else
                expand(value, result);

            if (pasted && before > 0 && result.size() > before) {
                result[before - 1].text =
                    (result[before - 1].text + result[before].text).substr(0, longestName);
                result.erase(result.begin() + static_cast<std::ptrdiff_t>(before));
            }
        }
        m_budget -= std::ssize(result) + 1;
        return result;
    }

    void expand(Tokens tokens, std::vector<Token> &out)
    {
        ++m_depth;
        for (std::size_t i = 0; i < tokens.size(); ++i) {
            const Token &name = tokens[i];
            const auto macro = m_macros.find(name.text);
            const bool called = i + 1 < tokens.size() && tokens[i + 1] == "(";
            if (macro == m_macros.end() || (macro->second.takesArguments && !called) ||
                m_budget < 0 || m_depth > maxNesting ||
                std::ranges::count(m_expanding, name.text) > 0) {
                out.push_back(name);
                continue;
            }
            std::vector<Tokens> arguments;
            if (macro->second.takesArguments) {
                arguments = splitTokens(inside(tokens, i + 1), ",");
                m_budget -= static_cast<std::int64_t>(closingToken(tokens, i + 1) - i);
                i = closingToken(tokens, i + 1);
            }
            std::vector<Token> body = substitute(macro->second, arguments);
            for (Token &token : body) {
                token.begin = name.begin;
                token.end = tokens[i].end;
            }
            m_expanding.push_back(name.text);
            expand(body, out);
            m_expanding.pop_back();
        }
        --m_depth;
    }

    std::map<std::string, Macro> m_macros;
    std::vector<Branch> m_branches;
    std::vector<std::string> m_expanding; ///< macros that must not expand inside themselves
    std::size_t m_depth = 0;
    std::int64_t m_budget = expansionBudget;
};

} // namespace

std::vector<Token> preprocess(const Program &program, Api api, int computeCapability)
{
    return preprocessWithMacros(program, api, computeCapability).tokens;
}

Preprocessed preprocessWithMacros(const Program &program, Api api, int computeCapability)
{
    constexpr int defaultCapability = 90;
    std::string predefined =
        api == Api::Cuda
            ? "#define __CUDACC__ 1\n#define __CUDACC_RTC__ 1\n#define __NVCC__ 1\n"
              "#define __cplusplus 201703\n#define __linux__ 1\n#define __extension__\n"
              "#define __CUDACC_VER_MAJOR__ 13\n#define CUDART_VERSION 13000\n"
            : "#define __OPENCL_VERSION__ 120\n#define __OPENCL_C_VERSION__ 120\n"
              "#define cl_khr_fp64 1\n";
    for (const std::string &option : program.options) {
        if (option.starts_with("-arch=") || option.starts_with("--gpu-architecture="))
            std::from_chars(option.data() + option.rfind('_') + 1, option.data() + option.size(),
                            computeCapability);
        // Without a value, "-DNAME" defines NAME as 1.
        if (const std::size_t equals = option.find('='); option.starts_with("-D"))
            predefined += fmt::format("#define {} {}\n", option.substr(2, equals - 2),
                                      equals == option.npos ? "1" : option.substr(equals + 1));
    }
    if (api == Api::Cuda)
        predefined += fmt::format("#define __CUDA_ARCH__ {}0\n",
                                  computeCapability > 0 ? computeCapability : defaultCapability);
    for (const Define &define : program.defines)
        predefined += fmt::format("#define {} {}\n", define.name, define.value);

    const auto preprocessor = std::make_shared<Preprocessor>();
    preprocessor->read(predefined);
    return {preprocessor->read(blankComments(program.text)),
            [preprocessor](std::string_view text) { return preprocessor->read(text); }};
}

std::size_t closingToken(Tokens tokens, std::size_t open)
{
    const std::string &opening = tokens[open].text;
    const std::string_view closing =
        std::string_view(")]}>").substr(std::string_view("([{<").find(opening), 1);
    int depth = 0;
    for (std::size_t i = open; i < tokens.size(); ++i) {
        depth += tokens[i] == opening ? 1 : 0;
        depth -= tokens[i] == closing ? 1 : 0;
        depth -= closing == ">" && tokens[i] == ">>" ? 2 : 0;
        if (depth <= 0)
            return i;
    }
    return tokens.size() - 1;
}

Tokens inside(Tokens tokens, std::size_t open)
{
    return tokens.subspan(open + 1, std::max(closingToken(tokens, open), open + 1) - open - 1);
}

std::vector<Tokens> splitTokens(Tokens tokens, std::string_view separator,
                                std::initializer_list<std::string_view> brackets)
{
    std::vector<Tokens> parts;
    std::size_t start = 0;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        if (isOneOf(tokens[i], brackets)) {
            i = closingToken(tokens, i);
        } else if (tokens[i] == separator) {
            parts.push_back(tokens.subspan(start, i - start));
            start = i + 1;
        }
    }
    if (!tokens.empty())
        parts.push_back(tokens.subspan(start));
    return parts;
}

std::size_t indexOf(Tokens tokens, std::string_view text)
{
    return std::find(tokens.begin(), tokens.end(), text) - tokens.begin();
}

bool hasToken(Tokens tokens, std::string_view text)
{
    return std::find(tokens.begin(), tokens.end(), text) != tokens.end();
}

bool hasAnyToken(Tokens tokens, std::initializer_list<std::string_view> words)
{
    return std::ranges::any_of(tokens, [&](const Token &token) { return isOneOf(token, words); });
}

bool isOneOf(const Token &token, std::initializer_list<std::string_view> words)
{
    return std::ranges::find(words, token.text) != words.end();
}

std::optional<std::int64_t> constantOf(Tokens tokens)
{
    std::string text;
    for (const Token &token : tokens) {
        if (isIdentifier(token.text))
            return std::nullopt;
        text += token.text + ' ';
    }
    try {
        return evaluate(
            text, [](const std::string &name) -> std::int64_t { throw InputError("{}", name); });
    } catch (const InputError &) {
        return std::nullopt;
    }
}

} // namespace kwb
