#include "common/model/Expression.h"

#include "common/model/InputError.h"
#include "common/model/Numbers.h"
#include "common/model/Text.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace kwb {
namespace {

using Wide = WideInteger;

Wide within(Wide value, Wide least, Wide most)
{
    if (value < least || value > most)
        throw InputError("the value does not fit in 64 bits");
    return value;
}

/// Limits the values on the way to a result, so that no sum of two of them overflows.
Wide limited(Wide value)
{
    constexpr Wide limit = Wide{1} << 80;
    return within(value, -limit, limit);
}

Wide product(Wide a, Wide b)
{
    Wide result = 0;
    return limited(__builtin_mul_overflow(a, b, &result) ? Wide{1} << 126 : result);
}

Wide checkedDivisor(Wide value)
{
    if (value == 0)
        throw InputError("division by zero");
    return value;
}

int checkedShift(Wide count)
{
    if (count < 0 || count > 63)
        throw InputError("a shift must be by 0 to 63 bits");
    return static_cast<int>(count);
}

Wide power(Wide base, Wide exponent)
{
    if (exponent < 0)
        throw InputError("a power's exponent cannot be negative");
    Wide result = 1;
    // Every base but 0, 1 and -1 overflows within 128 multiplications. For those three only the
    // parity of the exponent matters, so the loop can be cut short.
    for (Wide i = std::min(exponent, 128 + exponent % 2); i > 0; --i)
        result = product(result, base);
    return result;
}

Wide isqrt(Wide value)
{
    auto root = static_cast<Wide>(std::sqrt(static_cast<double>(value))) + 1;
    while (root * root > value)
        --root;
    return root;
}

struct Operator {
    std::string_view symbol;
    int precedence;
    Wide (*apply)(Wide, Wide);
};

// Longer symbols come first, so that "<<" is not read as "<".
constexpr std::array operators = std::to_array<Operator>({
    {"||", 1, [](Wide a, Wide b) -> Wide { return a != 0 || b != 0; }},
    {"&&", 2, [](Wide a, Wide b) -> Wide { return a != 0 && b != 0; }},
    {"==", 5, [](Wide a, Wide b) -> Wide { return a == b; }},
    {"!=", 5, [](Wide a, Wide b) -> Wide { return a != b; }},
    {"<=", 6, [](Wide a, Wide b) -> Wide { return a <= b; }},
    {">=", 6, [](Wide a, Wide b) -> Wide { return a >= b; }},
    {"<<", 7, [](Wide a, Wide b) { return product(a, Wide{1} << checkedShift(b)); }},
    {">>", 7, [](Wide a, Wide b) { return a >> checkedShift(b); }},
    {"|", 3, [](Wide a, Wide b) { return a | b; }},
    {"&", 4, [](Wide a, Wide b) { return a & b; }},
    {"<", 6, [](Wide a, Wide b) -> Wide { return a < b; }},
    {">", 6, [](Wide a, Wide b) -> Wide { return a > b; }},
    {"+", 8, [](Wide a, Wide b) { return a + b; }},
    {"-", 8, [](Wide a, Wide b) { return a - b; }},
    {"*", 9, product},
    {"/", 9, [](Wide a, Wide b) { return a / checkedDivisor(b); }},
    {"%", 9, [](Wide a, Wide b) { return a % checkedDivisor(b); }},
});

struct Function {
    std::string name;
    std::size_t arity; ///< 0 for two or more
    Wide (*apply)(const std::vector<Wide> &);
};

Wide atLeast(Wide least, Wide value, std::string_view function)
{
    if (value < least)
        throw InputError("{} is not defined for {}", function, value);
    return value;
}

const std::vector<Function> &functions()
{
    using Args = const std::vector<Wide> &;
    static const std::vector<Function> table = {
        {"ceil_div", 2,
         [](Args x) {
             const Wide remainder = x[0] % checkedDivisor(x[1]);
             const bool roundUp = remainder != 0 && (remainder > 0) == (x[1] > 0);
             return x[0] / x[1] + (roundUp ? 1 : 0);
         }},
        {"isqrt", 1, [](Args x) { return isqrt(atLeast(0, x[0], "isqrt")); }},
        {"log2", 1,
         [](Args x) -> Wide {
             int exponent = 0;
             for (Wide rest = atLeast(1, x[0], "log2"); rest > 1; rest /= 2)
                 ++exponent;
             return exponent;
         }},
        {"min", 0, [](Args x) { return std::ranges::min(x); }},
        {"max", 0, [](Args x) { return std::ranges::max(x); }}};
    return table;
}

/// A recursive-descent parser that evaluates while it parses. The argument `live` is false where
/// the value is not needed, as in a branch that is not taken. Then only the syntax is checked.
class Parser
{
public:
    Parser(std::string_view text, const NameLookup &lookup) : m_rest(text), m_lookup(lookup) {}

    Wide parse(bool live)
    {
        if (m_rest.size() > maxExpressionLength)
            throw InputError("an expression is limited to {} characters", maxExpressionLength);
        const Wide value = conditional(live);
        if (!trimmed(m_rest).empty())
            unexpected("an operator");
        return value;
    }

    const std::vector<std::string> &names() const { return m_names; }

private:
    struct DepthGuard {
        explicit DepthGuard(int &counter) : depth(counter)
        {
            if (++depth > maxExpressionDepth)
                throw InputError("an expression may nest {} deep", maxExpressionDepth);
        }
        ~DepthGuard() { --depth; }
        int &depth;
    };

    [[noreturn]] void unexpected(std::string_view wanted) const
    {
        if (trimmed(m_rest).empty())
            throw InputError("expected {} at the end", wanted);
        throw InputError("expected {} at '{}'", wanted, trimmed(m_rest).substr(0, 20));
    }

    bool accept(std::string_view symbol)
    {
        m_rest = trimmed(m_rest);
        if (!m_rest.starts_with(symbol))
            return false;
        m_rest.remove_prefix(symbol.size());
        return true;
    }

    void expect(std::string_view symbol)
    {
        if (!accept(symbol))
            unexpected(fmt::format("'{}'", symbol));
    }

    Wide conditional(bool live)
    {
        const Wide condition = binary(1, live);
        if (!accept("?"))
            return condition;
        const DepthGuard guard(m_depth);
        const Wide yes = conditional(live && condition != 0);
        expect(":");
        const Wide no = conditional(live && condition == 0);
        return condition != 0 ? yes : no;
    }

    Wide binary(int precedence, bool live)
    {
        Wide left = unary(live);
        while (true) {
            m_rest = trimmed(m_rest);
            const auto *op = std::ranges::find_if(
                operators, [&](const Operator &each) { return m_rest.starts_with(each.symbol); });
            if (op == operators.end() || op->precedence < precedence)
                return left;
            expect(op->symbol);
            const bool decided = op->symbol == (left != 0 ? "||" : "&&");
            const Wide right = binary(op->precedence + 1, live && !decided);
            left = live ? limited(op->apply(left, right)) : 0;
        }
    }

    Wide unary(bool live)
    {
        const DepthGuard guard(m_depth);
        if (accept("-"))
            return -unary(live);
        if (accept("+"))
            return unary(live);
        if (accept("!"))
            return unary(live) == 0 ? 1 : 0;
        if (accept("~"))
            return ~unary(live);
        const Wide base = primary(live);
        if (!accept("^") && !accept("**"))
            return base;
        const Wide exponent = unary(live);
        return live ? power(base, exponent) : 0;
    }

    Wide primary(bool live)
    {
        if (accept("(")) {
            const Wide value = conditional(live);
            expect(")");
            return value;
        }
        const std::string word = takeWord();
        if (word[0] >= '0' && word[0] <= '9')
            return literal(word);
        if (accept("("))
            return call(word, live);
        m_names.push_back(word);
        return live ? m_lookup(word) : 0;
    }

    std::string takeWord()
    {
        if (m_rest.empty() || !isWordCharacter(m_rest[0]))
            unexpected("a number, a name or '('");
        const bool decimal = m_rest[0] <= '9' && !m_rest.starts_with("0x");
        std::string word;
        for (const char c : m_rest) {
            const bool sign = decimal && (c == '+' || c == '-') && lowered(word).ends_with('e');
            if (!isWordCharacter(c) && c != '.' && !sign)
                break;
            word += c;
        }
        m_rest.remove_prefix(word.size());
        return word;
    }

    static Wide literal(const std::string &word)
    {
        std::string bare = lowered(word);
        std::erase(bare, '_');
        // Decimals are refused, because 1.0 / n would silently give 0.
        if (bare.find('.') != bare.npos && bare.find_first_not_of("0123456789.f") == bare.npos)
            throw InputError(
                "expressions work in whole numbers, so a decimal like {} must stand alone", word);
        bare.erase(bare.find_last_not_of("ul") + 1); // Drops C's integer suffixes, as in 16UL.
        if (bare.starts_with("0x")) {
            std::uint64_t value = 0;
            const char *end = bare.data() + bare.size();
            const auto [stop, error] = std::from_chars(bare.data() + 2, end, value, 16);
            if (error == std::errc() && stop == end)
                return value;
        } else if (const auto value = parseWideNumber(bare)) {
            return *value;
        }
        throw InputError("'{}' is not a 64-bit whole number", word);
    }

    Wide call(const std::string &name, bool live)
    {
        const Function *function = findNamed(functions(), name);
        if (!function)
            throw InputError("unknown function '{}'{}", name,
                             suggestion(name, namesOf(functions())));
        std::vector<Wide> arguments;
        do {
            arguments.push_back(conditional(live));
        } while (accept(","));
        expect(")");
        if (function->arity == 0 ? arguments.size() < 2 : arguments.size() != function->arity)
            throw InputError("{} takes {}", name,
                             function->arity == 1 ? "one argument" : "two arguments");
        return live ? function->apply(arguments) : 0;
    }

    std::string_view m_rest;
    const NameLookup &m_lookup;
    std::vector<std::string> m_names;
    int m_depth = 0;
};

} // namespace

std::int64_t evaluate(std::string_view expression, const NameLookup &lookup)
{
    return static_cast<std::int64_t>(
        within(evaluateWide(expression, lookup), INT64_MIN, INT64_MAX));
}

Number evaluateNumber(std::string_view expression, const NameLookup &lookup)
{
    const Wide value = within(evaluateWide(expression, lookup), INT64_MIN, UINT64_MAX);
    return value < 0 ? Number(static_cast<std::int64_t>(value))
                     : toNumber(static_cast<std::uint64_t>(value));
}

WideInteger evaluateWide(std::string_view expression, const NameLookup &lookup)
{
    return Parser(expression, lookup).parse(true);
}

std::vector<std::string> namesIn(std::string_view expression)
{
    const NameLookup none;
    Parser parser(expression, none);
    parser.parse(false);
    return parser.names();
}

} // namespace kwb
