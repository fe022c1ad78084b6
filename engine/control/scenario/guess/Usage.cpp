#include "control/scenario/guess/Usage.h"

#include "common/model/Text.h"
#include "common/source/TypeLayout.h"
#include "control/scenario/guess/Estimate.h"

#include <algorithm>
#include <utility>

namespace kwb {
namespace {

constexpr int maxDepth = 200;
constexpr std::size_t maxCalls = 6;
constexpr std::int64_t workBudget = 5'000'000; ///< tokens looked at

/// Loosest first.
const std::vector<std::vector<std::string_view>> &operatorLevels()
{
    static const std::vector<std::vector<std::string_view>> levels = {
        {","},           {"=", "+=", "-=", "*=", "/=", "|=", "&="}, {"?", ":"},   {"||", "&&"},
        {"|", "^", "&"}, {"==", "!=", "<", "<=", ">", ">="},        {"<<", ">>"}, {"+", "-"},
        {"*", "/", "%"}};
    return levels;
}
constexpr std::size_t assignmentLevel = 1;
constexpr std::size_t comparisonLevel = 5;

bool opens(const Token &token)
{
    return token == "(" || token == "[" || token == "{";
}

bool endsOperand(const Token &token)
{
    return isWordCharacter(token.text[0]) || token == ")" || token == "]" || token == "++" ||
           token == "--";
}

/// Whether the '<' at `at` starts a template's arguments, as in f<16>(x) or static_cast<int>(x).
bool opensTemplate(Tokens tokens, std::size_t at, const Outline &outline)
{
    if (at == 0 || tokens[at] != "<" || !isIdentifier(tokens[at - 1].text))
        return false;
    return tokens[at - 1].text.ends_with("_cast") || outline.function(tokens[at - 1].text);
}

/// The place and level of the operator that is applied last.
std::optional<std::pair<std::size_t, std::size_t>> loosestOperator(Tokens tokens,
                                                                   const Outline &outline)
{
    std::optional<std::pair<std::size_t, std::size_t>> found;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        if (opens(tokens[i]) || opensTemplate(tokens, i, outline)) {
            i = closingToken(tokens, i);
            continue;
        }
        const auto &levels = operatorLevels();
        const std::size_t level =
            std::ranges::find_if(levels,
                                 [&](const auto &symbols) {
                                     return std::ranges::count(symbols, tokens[i].text) > 0;
                                 }) -
            levels.begin();
        if (level == levels.size() || i == 0 || !endsOperand(tokens[i - 1]))
            continue;
        if (!found || level < found->second || (level == found->second && level != assignmentLevel))
            found = {i, level};
    }
    return found;
}

class Walker
{
public:
    Walker(const Outline &outline, const UsageAssumptions &assumptions)
        : m_outline(outline), m_assumptions(assumptions)
    {}

    Usage kernel(const Declaration &declaration, const Signature &signature)
    {
        for (const Declaration &each : m_outline.declarations()) {
            if (!each.isFunction &&
                (hasToken(each.tokens, "const") || hasToken(each.tokens, "constexpr")))
                block(each.tokens);
            // Shared arrays also hide at file scope and inside helper classes.
            if (!each.isKernel() && hasToken(each.tokens, "extern") &&
                hasToken(each.tokens, "__shared__"))
                m_usage.sharedElement = 0;
        }
        m_globals = m_variables;
        const std::vector<Token> name = preprocess({"", signature.kernel}, Api::Cuda);
        if (const std::size_t open = indexOf(name, "<"); open < name.size())
            bind(splitTokens(declaration.templateParameters.value_or(Tokens()), ","),
                 values(inside(name, open)));
        for (const Parameter &parameter : signature.parameters) {
            Estimate &value = m_variables[parameter.name] = {};
            if (parameter.kind == ParameterKind::Buffer)
                value = {.bound = {0, 0}, .pointer = parameter.name};
            else if (parameter.kind == ParameterKind::Value)
                value = {.bound = {m_assumptions.sizes.contains(parameter.name) ? 1 : 0, 1},
                         .parameters = {parameter.name}};
        }
        block(*declaration.body);
        return m_usage;
    }

private:
    std::vector<Estimate> values(Tokens list)
    {
        std::vector<Estimate> all;
        for (const Tokens each : splitTokens(list, ","))
            all.push_back(value(each));
        return all;
    }

    void bind(const std::vector<Tokens> &parameters, const std::vector<Estimate> &arguments)
    {
        for (std::size_t i = 0; i < std::min(parameters.size(), arguments.size()); ++i)
            m_variables[declaredName(parameters[i])] = arguments[i];
    }

    void block(Tokens tokens)
    {
        while (!tokens.empty()) {
            const Token &first = tokens[0];
            std::size_t length = 1;
            if (tokens.size() > 1 && tokens[1] == "(" &&
                (first == "for" || first == "while" || first == "if" || first == "switch")) {
                length = closingToken(tokens, 1) + 1;
                control(first.text, inside(tokens, 1), tokens.subspan(length));
            } else if (first != "{" && first != "}" && first != "else" && first != "do") {
                for (length = 0; length < tokens.size() && tokens[length] != ";"; ++length)
                    length = opens(tokens[length]) ? closingToken(tokens, length) : length;
                statement(tokens.first(length));
                length = std::min(length + 1, tokens.size());
            }
            tokens = tokens.subspan(length);
        }
    }

    void control(const std::string &keyword, Tokens header, Tokens after)
    {
        const std::vector<Tokens> parts = splitTokens(header, ";");
        m_inLoopTest = keyword == "while";
        const Tokens next = after.first(std::min<std::size_t>(2, after.size()));
        m_leavesIfTrue =
            hasToken(next, "return") || hasToken(next, "break") || hasToken(next, "continue");
        for (std::size_t i = 0; i < parts.size(); ++i) {
            m_inLoopTest = m_inLoopTest || i == 1;
            value(parts[i]);
            m_inLoopTest = false;
        }
        m_leavesIfTrue = true;
    }

    void statement(Tokens tokens)
    {
        if (tokens.empty())
            return;
        const std::size_t bracket = indexOf(tokens, "[");
        const Tokens head = tokens.first(bracket);
        if (tokens[0] == "return") {
            m_returned = m_returned.apply("max", value(tokens.subspan(1)));
        } else if (hasToken(head, "extern") && hasToken(head, "__shared__")) {
            const auto layout = layoutOf(head.first(head.size() - 1), m_outline);
            m_usage.sharedElement = layout ? layout->size : 0;
        } else if ((hasToken(head, "__shared__") || hasToken(head, "__local") ||
                    tokens[0] == "local") &&
                   bracket < tokens.size() && !hasToken(tokens, "=")) {
            const std::size_t second = closingToken(tokens, bracket) + 1;
            if (second < tokens.size() && tokens[second] == "[")
                noteTile(value(inside(tokens, bracket)));
        } else {
            value(tokens);
        }
    }

    void noteTile(const Estimate &side)
    {
        constexpr double largestSide = 32;
        if (!m_usage.tile && side.constant && side.bound.factor >= 2 &&
            side.bound.factor <= largestSide)
            m_usage.tile = static_cast<std::int64_t>(side.bound.factor);
    }

    Estimate value(Tokens tokens)
    {
        m_budget -= std::ssize(tokens);
        if (tokens.empty() || m_depth > maxDepth || m_budget < 0)
            return {};
        ++m_depth;
        const auto loosest = loosestOperator(tokens, m_outline);
        Estimate result =
            loosest ? binary(tokens, loosest->first, loosest->second) : operand(tokens);
        --m_depth;
        return result;
    }

    Estimate binary(Tokens tokens, std::size_t at, std::size_t level)
    {
        const std::string &operation = tokens[at].text;
        const Tokens left = tokens.first(at);
        if (level == assignmentLevel)
            return assign(left, operation, value(tokens.subspan(at + 1)));
        const Estimate a = value(left);
        Estimate b = value(tokens.subspan(at + 1));
        if (operation == ",")
            return b;
        if (level == comparisonLevel) {
            if (operation[0] == '<' || operation[0] == '>') {
                limit(left, a, b, operation[0] == '<');
                limit(tokens.subspan(at + 1), b, a, operation[0] == '>');
            }
            return {};
        }
        if (operation == "*" && (a.groupId || b.groupId))
            noteTile(a.groupId ? b : a);
        Estimate result = a.apply(operation, b);
        touch(result);
        return result;
    }

    /// `subject` is compared with `other`, and the test holds when it is below, or above.
    void limit(Tokens tokens, const Estimate &subject, const Estimate &other, bool below)
    {
        if (subject.fromId && !other.varies && (below || m_leavesIfTrue))
            m_usage.sizes.insert(other.parameters.begin(), other.parameters.end());
        if (!m_inLoopTest || !below || tokens.size() != 1 || !isIdentifier(tokens[0].text))
            return;
        m_counters.insert(tokens[0].text);
        m_trips = other;
        m_trips.bound.degree = std::min(m_trips.bound.degree, 1);
        m_trips.bound.factor = other.bound.degree > 0 ? 1 : other.bound.factor;
        Estimate &counter = m_variables[tokens[0].text];
        counter = counter.with(other, other.bound);
        counter.varies = true;
        counter.constant = false;
        counter.sizers.insert(other.parameters.begin(), other.parameters.end());
        counter.parameters.clear();
    }

    Estimate assign(Tokens target, const std::string &operation, Estimate assigned)
    {
        const bool declares = target.size() > 1 && isIdentifier(target[0].text) &&
                              !hasToken(target, "[") && !hasToken(target, ".") &&
                              !hasToken(target, "->");
        if (target.size() > 1 && !declares) {
            value(target);
            return assigned;
        }
        const std::string &name = target.back().text;
        Estimate &variable = m_variables[name];
        if (operation == "=") {
            m_counters.erase(name);
            variable = declares || variable.constant ? assigned : variable.apply("max", assigned);
        } else if (m_counters.contains(name)) {
            variable = variable.with(assigned, variable.bound);
        } else if (operation == "+=") {
            Estimate trips = m_trips;
            trips.varies = true;
            // A step of many elements is taken as many times fewer.
            const Magnitude step{assigned.bound.degree,
                                 trips.bound.degree > 0 ? 1 : assigned.bound.factor};
            variable = variable.apply("+", assigned.with(assigned, step).apply("*", trips));
            touch(variable);
        }
        return variable;
    }

    void touch(const Estimate &address)
    {
        if (address.pointer.empty())
            return;
        Magnitude &reach = m_usage.reach[address.pointer];
        reach = std::max(reach, address.bound);
        m_usage.sizes.insert(address.sizers.begin(), address.sizers.end());
    }

    Estimate operand(Tokens tokens)
    {
        const Token &first = tokens[0];
        if (first == "(" || first == "{") {
            const std::size_t after = closingToken(tokens, 0) + 1;
            const bool cast = after < tokens.size() &&
                              (tokens[after] == "(" || isWordCharacter(tokens[after].text[0]));
            return cast ? value(tokens.subspan(after))
                        : suffixed(value(inside(tokens, 0)), tokens.subspan(after));
        }
        if (first == "&")
            return address(tokens.subspan(1));
        if (!isWordCharacter(first.text[0])) {
            const Estimate inner = value(tokens.subspan(1));
            return first == "*" ? element(inner) : inner;
        }
        if (!isIdentifier(first.text))
            return Estimate::exactly(static_cast<double>(constantOf(tokens.first(1)).value_or(1)));
        if (tokens.size() > 1 && (isIdentifier(tokens[1].text) || tokens[1] == "::"))
            return value(tokens.subspan(1)); // a type or a namespace
        const std::size_t open =
            tokens.size() > 1 && tokens[1] == "<" ? closingToken(tokens, 1) + 1 : 1;
        if (open < tokens.size() && tokens[open] == "(") {
            const Estimate result = first.text.ends_with("_cast")
                                        ? value(inside(tokens, open))
                                        : call(first.text, open > 1 ? inside(tokens, 1) : Tokens(),
                                               inside(tokens, open));
            return suffixed(result, tokens.subspan(closingToken(tokens, open) + 1));
        }
        if (tokens.size() > 2 && tokens[1] == ".") {
            if (const auto id = position(first.text, tokens[2].text[0] - 'x'))
                return *id;
        }
        const auto known = m_variables.find(first.text);
        return suffixed(known != m_variables.end() ? known->second : Estimate(), tokens.subspan(1));
    }

    Estimate address(Tokens tokens)
    {
        if (tokens.size() < 2 || tokens[1] != "[")
            return value(tokens);
        Estimate result = value(tokens.first(1)).apply("+", value(inside(tokens, 1)));
        touch(result);
        return result;
    }

    /// Integers in a guessed buffer lie below n.
    Estimate element(const Estimate &at)
    {
        touch(at);
        return {.bound = {at.pointer.empty() ? 0 : 1, 1}, .varies = true};
    }

    Estimate suffixed(Estimate base, Tokens rest)
    {
        for (std::size_t i = 0; i < rest.size(); ++i) {
            if (rest[i] == "[")
                base = element(base.apply("+", value(inside(rest, i))));
            else if (rest[i] == "thread_rank") // of a cooperative group, at most the whole grid
                base = *position("get_global_id", 0);
            else if (rest[i] == "(")
                value(inside(rest, i));
            i = opens(rest[i]) ? closingToken(rest, i) : i;
        }
        return base;
    }

    std::optional<Estimate> position(const std::string &name, int axis)
    {
        const double side = m_assumptions.groupSide;
        static const std::map<std::string, std::string> inOpenCl = {{"blockIdx", "get_group_id"},
                                                                    {"threadIdx", "get_local_id"},
                                                                    {"blockDim", "get_local_size"},
                                                                    {"gridDim", "get_num_groups"}};
        const std::map<std::string, Estimate> builtIns = {
            {"get_global_id", {{1, 1}, false, true, true}},
            {"get_group_id", {{1, 1 / side}, false, true, true, true}},
            {"get_local_id", {{0, side}, false, true, true}},
            {"get_global_size", {{1, 1}}},
            {"get_num_groups", {{1, 1 / side}}},
            {"get_local_size", {{0, side}}}};
        const auto found = builtIns.find(inOpenCl.contains(name) ? inOpenCl.at(name) : name);
        if (found == builtIns.end() || axis < 0 || axis > 2)
            return std::nullopt;
        if (found->second.varies)
            m_usage.dimensions = std::max(m_usage.dimensions, axis + 1);
        return found->second;
    }

    Estimate call(const std::string &name, Tokens templateList, Tokens list)
    {
        if (const auto id = position(name, static_cast<int>(constantOf(list).value_or(0) % 4)))
            return *id;
        const std::vector<Estimate> arguments = values(list);
        if (const Declaration *function = m_outline.function(name);
            function && function->parameters.size() == arguments.size() &&
            m_calls.size() < maxCalls && std::ranges::count(m_calls, name) == 0)
            return follow(*function, values(templateList), arguments);

        if (arguments.size() >= 2 && (name.ends_with("mul24") || name == "mad24")) {
            const Estimate product = arguments[0].apply("*", arguments[1]);
            return name == "mad24" ? product.apply("+", arguments.back()) : product;
        }
        if (arguments.size() >= 2 && (name == "min" || name == "clamp"))
            return arguments[0].apply("min", arguments.back());

        Estimate result = Estimate::exactly(0);
        for (const Estimate &argument : arguments) {
            const bool oneElement = name.starts_with("atom") || name == "__ldg";
            if (!argument.pointer.empty() && !oneElement)
                m_usage.lost.insert(argument.pointer);
            result = result.apply("max", argument.pointer.empty() ? argument : element(argument));
        }
        return result;
    }

    Estimate follow(const Declaration &function, const std::vector<Estimate> &templateArguments,
                    const std::vector<Estimate> &arguments)
    {
        const auto outer = std::exchange(m_variables, m_globals);
        const Estimate outerReturned = std::exchange(m_returned, Estimate::exactly(0));
        bind(splitTokens(function.templateParameters.value_or(Tokens()), ","), templateArguments);
        bind(function.parameters, arguments);
        m_calls.push_back(function.names[0]);
        block(*function.body);
        m_calls.pop_back();
        m_variables = outer;
        return std::exchange(m_returned, outerReturned);
    }

    const Outline &m_outline;
    const UsageAssumptions &m_assumptions;
    Usage m_usage;
    std::map<std::string, Estimate> m_globals;
    std::map<std::string, Estimate> m_variables;
    std::set<std::string> m_counters; ///< variables that a loop's test bounds
    Estimate m_trips;                 ///< of the latest loop
    Estimate m_returned;
    std::vector<std::string> m_calls;
    bool m_inLoopTest = false;
    bool m_leavesIfTrue = true;
    int m_depth = 0;
    std::int64_t m_budget = workBudget;
};

} // namespace

Usage usageOf(const Outline &outline, const Signature &signature,
              const UsageAssumptions &assumptions)
{
    const Declaration *kernel = outline.function(signature.kernel);
    return kernel ? Walker(outline, assumptions).kernel(*kernel, signature) : Usage();
}

} // namespace kwb
