#include "control/reproducer/StepCode.h"

#include "common/model/CodeText.h"
#include "common/model/StepFormula.h"
#include "common/model/StoredPointers.h"
#include "common/model/Text.h"
#include "control/reproducer/HostProgram.h"
#include "control/reproducer/PointerCode.h"

#include <fmt/core.h>

namespace kwb {
namespace {

/// Where the operand that ends before `end` starts. It is a word, a call or a pair of parentheses.
std::size_t startOfOperand(std::string_view code, std::size_t end)
{
    std::size_t at = code.find_last_not_of(' ', end - 1) + 1;
    for (int depth = 0; at > 0 && (depth > 0 || code[at - 1] == ')'); --at)
        depth += code[at - 1] == ')' ? 1 : code[at - 1] == '(' ? -1 : 0;
    while (at > 0 && isWordCharacter(code[at - 1]))
        --at;
    return at;
}

/// Where the operand that follows `start` ends. It may have unary operators in front.
std::size_t endOfOperand(std::string_view code, std::size_t start)
{
    std::size_t at = code.find_first_not_of(" +-!~", start);
    while (at < code.size() && isWordCharacter(code[at]))
        ++at;
    return at < code.size() && code[at] == '(' ? skipBrackets(code, at) : at;
}

/// Puts "step_" before the name of each function, and a space between signs, which C++ would
/// otherwise read as ++ or --.
std::string withCallsRenamed(std::string_view expression)
{
    std::string code;
    for (const char c : expression) {
        if (c == '(') {
            code.erase(code.find_last_not_of(" \t\n") + 1);
            if (!code.empty() && isWordCharacter(code.back()))
                code.insert(startOfOperand(code, code.size()), "step_");
            else if (!code.empty() && code.back() != '(')
                code += ' ';
        }
        if ((c == '+' || c == '-') && code.ends_with(c))
            code += ' ';
        code += c == '\t' || c == '\n' ? ' ' : c;
    }
    return code;
}

} // namespace

std::string stepFormulaCode(std::string_view formula)
{
    const ScaledExpression scaled = ScaledExpression::parse(formula);
    std::string code =
        withCallsRenamed(replaceOperands(scaled.whole, [](const std::string &operand) {
            return operand == stepName ? operand : toText(valueAtStep(operand, 0)) + "LL";
        }));
    for (std::size_t at = 0; (at = code.find("**")) != code.npos;)
        code.replace(at, 2, "^");
    // A power binds to the right, so the last one is replaced first.
    for (std::size_t at = 0; (at = code.rfind('^')) != code.npos;) {
        const std::size_t start = startOfOperand(code, at);
        const std::size_t end = endOfOperand(code, at + 1);
        code.replace(start, end - start,
                     fmt::format("step_power({}, {})", trimmed(code.substr(start, at - start)),
                                 trimmed(code.substr(at + 1, end - at - 1))));
    }
    return scaled.factor ? fmt::format("double({}) * {}", code, toText(*scaled.factor)) : code;
}

std::string withChangingMembers(std::string code, const DataType &type, const Argument &argument)
{
    std::span<const std::string> formulas = argument.stepFormulas;
    for (const MemberValue &member : argument.members) {
        const auto own = formulas.first(std::min(formulas.size(), member.values.size()));
        formulas = formulas.subspan(own.size());
        const Field &field = memberOf(type, member.name, false);
        for (std::int64_t lane = 0; lane < field.count; ++lane) {
            // A single value goes into every lane.
            const std::int64_t index = member.values.size() == 1 ? 0 : lane;
            if (index < std::ssize(own) && !own[index].empty())
                code = fmt::format("withValue({}, {}, {}({}))", code,
                                   field.offset + lane * sizeOf(field.scalar), cType(field.scalar),
                                   stepFormulaCode(own[index]));
        }
    }
    return code;
}

void HostProgram::writeSwaps()
{
    writeLine("if (step > 0) {");
    for (const auto &[first, second] : m_plan.steps.swaps) {
        writeLine(fmt::format("    std::swap({}, {});", variableFor(first), variableFor(second)));
        if (hasInitialCopy(first))
            writeLine(fmt::format("    std::swap(initial_{}, initial_{});", first, second));
    }
    // Pointers that lead to a swapped buffer follow its name, so they are stored again.
    for (const BufferPlan &holder : m_plan.buffers) {
        const auto moves = [&](const Swap &swap) { return swapMovesPointersIn(holder, swap); };
        if (std::ranges::none_of(m_plan.steps.swaps, moves))
            continue;
        for (const std::string &line :
             pointerStatements(m_plan, holder, variableFor, [](auto &, auto &) {})) {
            if (!line.starts_with("setInEach"))
                writeLine("    " + line);
        }
    }
    writeLine("}");
}

void HostProgram::writeSteps()
{
    const bool repeats = m_plan.steps.count > 1;
    const std::string outerIndent = m_indent;
    if (repeats) {
        writeLine("");
        writeLine(
            fmt::format("for (stepCount = {}; step < stepCount; ++step) {{", m_plan.steps.count));
        m_indent += "    ";
        if (!m_plan.steps.swaps.empty())
            writeSwaps();
        for (std::size_t index = 0; index < m_plan.launches.size(); ++index)
            writeLine(fmt::format("kernel{}.arguments = {{}};", index + 1));
    }
    for (std::size_t index = 0; index < m_plan.launches.size(); ++index) {
        writeVariableCopies(index, true);
        writeLaunch(index);
        writeVariableCopies(index, false);
    }
    if (!repeats)
        return;
    const auto bad =
        std::ranges::find(m_point.findings, nameOf(Status::NonFiniteOutput), &Finding::kind);
    if (bad != m_point.findings.end() && bad->step) {
        writeLine("");
        writeLine(fmt::format("if (step >= {})", *bad->step));
        writeLine("    " + finiteCheck(bad->buffer));
    }
    m_indent = outerIndent;
    writeLine("}");
}

} // namespace kwb
