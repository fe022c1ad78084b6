#include "control/scenario/StepSyntax.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Pixels.h"
#include "common/model/Remedies.h"
#include "common/model/StepFormula.h"
#include "common/model/Text.h"
#include "control/scenario/Corrections.h"
#include "control/scenario/PointerSyntax.h"
#include "control/scenario/Syntax.h"

namespace kwb {
namespace {

std::string sizeAndTypeText(const BufferPlan &buffer)
{
    if (buffer.image)
        return "a " + toText(*buffer.image);
    return fmt::format("a buffer of {} of type {}", countText(buffer.count, "element"),
                       buffer.type.name);
}

/// Lets a guessed count follow the other buffer's count, or the larger one if both are guessed.
void matchGuessedCounts(BufferPlan &first, BufferPlan &second)
{
    const auto isFree = [](const BufferPlan &buffer) {
        return buffer.countIsGuessed && !buffer.image && buffer.fill.kind != FillKind::Data;
    };
    if (isFree(first) && isFree(second))
        first.count = second.count = std::max(first.count, second.count);
    else if (isFree(first))
        first.count = second.count;
    else if (isFree(second))
        second.count = first.count;
    first.padding = second.padding = std::max(first.padding, second.padding);
    first.inBoundsPadding = second.inBoundsPadding =
        std::max(first.inBoundsPadding, second.inBoundsPadding);
}

void requireAlike(const BufferPlan &first, const BufferPlan &second)
{
    for (const BufferPlan *buffer : {&first, &second}) {
        if (buffer->variable)
            throw InputError("'{}' is one of the program's variables, which cannot be swapped",
                             buffer->name);
        if (isGenerator(buffer->fill.kind) || !buffer->countFrom.empty())
            throw InputError("'{}' gets its count from a generator, so it cannot be swapped",
                             buffer->name);
    }
    if (first.type != second.type || first.count != second.count || first.image != second.image)
        throw InputError("swapped buffers must be alike, but '{}' is {}, and '{}' is {}",
                         first.name, sizeAndTypeText(first), second.name, sizeAndTypeText(second));
}

} // namespace

void addSwap(Scenario &scenario, const std::string &text)
{
    const std::vector<std::string> names = splitList(text);
    if (names.size() != 2 || contains(names, ""))
        throw InputError("a swap names two buffers, as in old,new");
    const SwapSpec swap{{bufferBehind(scenario, names[0])}, {bufferBehind(scenario, names[1])}};
    // A second swap of the same pair would undo the first.
    const auto isStated = [&](const SwapSpec &each) {
        return each.first.line > 0 && std::minmax(each.first.text, each.second.text) ==
                                          std::minmax(swap.first.text, swap.second.text);
    };
    if (std::ranges::none_of(scenario.swaps, isStated))
        scenario.swaps.push_back(swap);
}

std::string toText(const SwapSpec &swap)
{
    return swap.first.text + ", " + swap.second.text;
}

std::string stepsText(const Scenario &scenario)
{
    // A named count, such as the sieve's windows, may well stand for 1.
    const Binding *named = findNamed(scenario.body.let, scenario.steps.text);
    if (scenario.steps.text.empty() || (named && scenario.swaps.empty()))
        return {};
    const std::vector<std::string> swaps = mapped(scenario.swaps, [](const SwapSpec &swap) {
        return swap.first.text + " and " + swap.second.text;
    });
    const std::string &count = named ? named->value.text : scenario.steps.text;
    return count + (count == "1" ? " step" : " steps") +
           (swaps.empty() ? "" : ", swapping " + joined(swaps, ", then "));
}

std::vector<Finding> stepRemarks(const Scenario &scenario)
{
    std::vector<Finding> remarks;
    for (const LaunchSpec &launch : scenario.body.launches) {
        const Binding *argument = findNamed(launch.arguments, "step");
        if (!scenario.steps.text.empty() && argument && argument->value.guessed &&
            !findNamed(scenario.body.buffers, argument->value.text))
            remarks.push_back({.severity = Severity::Note,
                               .message = fmt::format("The parameter 'step' is {} at every step.",
                                                      argument->value.text),
                               .advice = "To pass the number of the step, set it to step.",
                               .remedies = {tryOption("arg", "step=step")}});
    }
    return remarks;
}

void applySteps(Plan &plan, std::int64_t count, const std::vector<SwapSpec> &swaps)
{
    plan.steps = {count, mapped(swaps, [](const SwapSpec &swap) {
                      return Swap{swap.first.text, swap.second.text};
                  })};
    const auto forEachSwap = [&](const auto &action) {
        for (const auto &[first, second] : plan.steps.swaps)
            action(*findNamed(plan.buffers, first), *findNamed(plan.buffers, second));
    };
    // A size may have to travel along a whole chain of swaps.
    for (std::size_t round = 0; round < swaps.size(); ++round)
        forEachSwap(matchGuessedCounts);
    forEachSwap(requireAlike);
    for (std::optional<std::int64_t> *amount :
         {&plan.work.bytes, &plan.work.bytesWritten, &plan.work.operations,
          &plan.work.doubleOperations}) {
        if (*amount && saturatingProduct(**amount, count) == INT64_MAX)
            throw InputError("the bytes or operations of all steps do not fit in 64 bits");
        if (*amount)
            **amount *= count;
    }
}

void joinStepFormulas(const std::vector<Binding> &bindings, const std::vector<Argument> &separate,
                      std::vector<Argument> &joined)
{
    const std::vector<std::size_t> positions = parameterPositionsOf(bindings);
    for (std::size_t i = 0; i < bindings.size(); ++i) {
        const std::size_t dot = bindings[i].name.find('.');
        if (dot == std::string::npos || separate[i].stepFormulas.empty())
            continue;
        Argument &whole = joined[positions[i]];
        const MemberValue *member = findNamed(whole.members, bindings[i].name.substr(dot + 1));
        if (!member)
            inContext("'" + bindings[i].name + "'", refuseStep);
        std::size_t earlierValues = 0;
        for (const MemberValue *each = whole.members.data(); each != member; ++each)
            earlierValues += each->values.size();
        whole.stepFormulas.resize(earlierValues);
        append(whole.stepFormulas, separate[i].stepFormulas);
    }
}

void refuseStep()
{
    throw InputError("'step' has a value only in the arguments that a kernel takes by value");
}

StepFormulaMaker::StepFormulaMaker(const ScenarioBody &body) : m_body(body)
{
    if (findNamed(body.let, stepName) || findNamed(body.defines, stepName))
        return;
    m_changingNames.emplace(stepName);
    for (int depth = 0; depth < maxExpressionDepth; ++depth) {
        const std::size_t known = m_changingNames.size();
        for (const Binding &binding : body.let) {
            if (usesStep(binding.value.text))
                m_changingNames.insert(binding.name);
        }
        if (m_changingNames.size() == known)
            break;
    }
}

bool StepFormulaMaker::usesStep(std::string_view expression) const
{
    bool found = false;
    replaceOperands(expression, [&](const std::string &operand) {
        found = found || m_changingNames.contains(operand);
        return operand;
    });
    return found;
}

std::string StepFormulaMaker::formulaFor(const std::string &text, const NameLookup &valueOf) const
{
    return usesStep(text) ? expanded(text, valueOf, 0) : "";
}

std::string StepFormulaMaker::expanded(std::string_view expression, const NameLookup &valueOf,
                                       int depth) const
{
    if (depth == maxExpressionDepth)
        throw InputError("a name that uses 'step' depends on itself, or on too long a chain of "
                         "names");
    std::string formula = replaceOperands(expression, [&](const std::string &operand) {
        if (operand[0] <= '9' || operand == stepName)
            return operand;
        if (m_changingNames.contains(operand))
            return '(' + expanded(findNamed(m_body.let, operand)->value.text, valueOf, depth + 1) +
                   ')';
        return fmt::format("({})", valueOf(operand));
    });
    if (formula.size() > maxExpressionLength)
        throw InputError("with its names written out, an expression in 'step' is limited to {} "
                         "characters",
                         maxExpressionLength);
    return formula;
}

} // namespace kwb
