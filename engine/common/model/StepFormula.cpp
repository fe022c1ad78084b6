#include "common/model/StepFormula.h"

#include "common/model/CodeText.h"
#include "common/model/Expression.h"
#include "common/model/Numbers.h"
#include "common/model/Text.h"

namespace kwb {
namespace {

/// The length of the name or the number at the start of `text`, as in "a.count" or "1e+6".
std::size_t operandLength(std::string_view text)
{
    const bool isDecimal = text[0] <= '9' && !text.starts_with("0x");
    std::size_t end = 1;
    for (; end < text.size(); ++end) {
        const char c = text[end];
        const bool isSign = isDecimal && (c == '+' || c == '-') && (text[end - 1] | 0x20) == 'e';
        if (!isWordCharacter(c) && c != '.' && !isSign)
            break;
    }
    return end;
}

std::optional<ScaledExpression> scaledBy(std::string_view term, std::string_view factor)
{
    term = trimmed(term);
    factor = trimmed(factor);
    const bool isOneTerm = isIdentifier(term) || (term.starts_with('(') && term.ends_with(')') &&
                                                  skipBrackets(term, 0) == term.size());
    if (!isOneTerm || factor.find_first_of(".-") == factor.npos)
        return std::nullopt;
    const std::optional<double> value = parseDecimal(factor);
    return value ? std::optional(ScaledExpression{std::string(term), value}) : std::nullopt;
}

} // namespace

ScaledExpression ScaledExpression::parse(std::string_view text)
{
    const std::size_t first = text.find('*');
    const std::size_t last = text.rfind('*');
    std::optional<ScaledExpression> scaled;
    if (first != text.npos)
        scaled = scaledBy(text.substr(0, last), text.substr(last + 1));
    if (first != text.npos && !scaled)
        scaled = scaledBy(text.substr(first + 1), text.substr(0, first));
    return scaled.value_or(ScaledExpression{std::string(text), std::nullopt});
}

std::string replaceOperands(std::string_view expression,
                            const std::function<std::string(const std::string &)> &replace)
{
    std::string result;
    while (!expression.empty()) {
        const bool isWord = isWordCharacter(expression[0]);
        const std::string token(expression.substr(0, isWord ? operandLength(expression) : 1));
        expression.remove_prefix(token.size());
        result += isWord && !trimmed(expression).starts_with('(') ? replace(token) : token;
    }
    return result;
}

Number valueAtStep(std::string_view formula, std::int64_t step)
{
    const ScaledExpression scaled = ScaledExpression::parse(formula);
    const Number whole = evaluateNumber(scaled.whole, [step](const std::string &) { return step; });
    return scaled.factor ? Number(toDouble(whole) * *scaled.factor) : whole;
}

void setStep(Argument &argument, std::int64_t step)
{
    // The formulas are in the order of the argument's values, followed by those of its members.
    std::size_t next = 0;
    const auto update = [&](std::vector<Number> &values) {
        for (Number &value : values) {
            if (next < argument.stepFormulas.size() && !argument.stepFormulas[next].empty())
                value = valueAtStep(argument.stepFormulas[next], step);
            ++next;
        }
    };
    update(argument.values);
    for (MemberValue &member : argument.members)
        update(member.values);
}

Plan planOfStep(Plan plan, std::int64_t step)
{
    plan.steps = {};
    for (LaunchPlan &launch : plan.launches) {
        for (Argument &argument : launch.arguments) {
            setStep(argument, step);
            argument.stepFormulas.clear();
        }
    }
    return plan;
}

} // namespace kwb
