#include "control/scenario/guess/KernelWalker.h"

#include "common/model/Text.h"
#include "common/source/SourceType.h"
#include "common/source/VariableDeclarations.h"

#include <algorithm>
#include <utility>

namespace kwb {
namespace {

/// Whether the tokens declare a variable that is an unsigned byte.
bool isByte(Tokens declarator)
{
    return !hasToken(declarator, "*") &&
           (hasAnyToken(declarator, {"uchar", "uint8_t"}) ||
            (hasToken(declarator, "unsigned") && hasToken(declarator, "char")));
}

} // namespace

KernelUsage KernelWalker::walk(const Declaration &kernel)
{
    m_usage.complete = true;
    for (const Declaration &each : m_outline.declarations()) {
        if (!each.isFunction &&
            (hasToken(each.tokens, "const") || hasToken(each.tokens, "constexpr") ||
             hasToken(each.tokens, "__constant") || hasToken(each.tokens, "constant")))
            block(each.tokens);
        // Dynamic shared arrays may also be declared at file scope and inside helper classes.
        if (!each.isKernel() && hasToken(each.tokens, "extern") &&
            hasToken(each.tokens, "__shared__"))
            m_usage.sharedElementBytes = 0;
    }
    m_globals = m_variables;
    const std::vector<Token> name = m_outline.expanded(m_signature.kernel);
    if (const std::size_t open = indexOf(name, "<"); open < name.size())
        bind(splitTokens(kernel.templateParameters.value_or(Tokens()), ","),
             values(inside(name, open)));
    for (const Parameter &parameter : m_signature.parameters) {
        if (hasToken(*kernel.body, parameter.name))
            m_usage.usedParameters.insert(parameter.name);
        if (parameter.kind == ParameterKind::Value) {
            const auto assumed = m_assumptions.values.find(parameter.name);
            m_variables[parameter.name] = {
                .bound = assumed != m_assumptions.values.end() ? assumed->second : Magnitude(),
                .parameters = {parameter.name},
                .inputs = {{parameter.name}}};
            continue;
        }
        m_variables[parameter.name] = {.bound = {0, 0}, .pointer = parameter.name};
        // In the data that is generated for a buffer by default, integers are below n and
        // floating-point numbers are below 1.
        const bool integers =
            !std::ranges::all_of(parameter.type.fields, isFloating, &Field::scalar);
        if (parameter.kind == ParameterKind::Buffer || parameter.kind == ParameterKind::Image)
            m_contents[parameter.name] = {
                .bound = {integers ? 1 : 0, 1},
                .inputs = {{parameter.name}, integers ? NameSet{parameter.name} : NameSet()}};
    }
    declareStructs(kernel);
    // The signature may have a parameter that stands for a variable, which every function sees.
    for (const Variable &variable : m_signature.variables) {
        const std::string plainName = unqualifiedName(variable.name);
        if (m_variables.contains(plainName))
            m_globals[plainName] = m_variables[plainName];
    }
    m_kernelBody = *kernel.body;
    block(m_kernelBody);
    copyUsageToArrayElements();
    noteIntendedGroupSize(kernel.tokens);
    m_usage.complete = m_usage.complete && m_budget >= 0;
    m_usage.mayReadOtherIds |= m_budget < 0;
    return m_usage;
}

void KernelWalker::block(Tokens tokens)
{
    while (!tokens.empty())
        tokens = tokens.subspan(statement(tokens));
}

std::size_t KernelWalker::statement(Tokens tokens)
{
    if (tokens.empty() || m_depth > maxDepth) {
        m_usage.complete = m_usage.complete && tokens.empty();
        return tokens.size();
    }
    ++m_depth;
    const Token &first = tokens[0];
    std::size_t length = 1;
    if (first == "{") {
        length = closingToken(tokens, 0) + 1;
        block(inside(tokens, 0));
    } else if (tokens.size() > 1 && tokens[1] == "(" &&
               (first == "for" || first == "while" || first == "if" || first == "switch")) {
        length = branchOrLoop(tokens);
    } else if (tokens.size() > 1 && tokens[1] == "(" &&
               (first == "__attribute__" || first == "_Pragma")) {
        length = closingToken(tokens, 1) + 1;
        length += statement(tokens.subspan(length));
    } else if (first == "case" || (tokens.size() > 1 && tokens[1] == ":")) {
        length = indexOf(tokens, ":") + 1;
    } else if (first != "do" && first != "else") {
        length = lengthToSemicolon(tokens);
        simpleStatement(tokens.first(std::min(length++, tokens.size())));
    }
    --m_depth;
    return std::min(length, tokens.size());
}

std::size_t KernelWalker::branchOrLoop(Tokens tokens)
{
    const bool loops = tokens[0] == "for" || tokens[0] == "while";
    std::size_t length = closingToken(tokens, 1) + 1;
    const Tokens next = tokens.subspan(length, std::min<std::size_t>(2, tokens.size() - length));
    const bool exits =
        hasToken(next, "return") || hasToken(next, "break") || hasToken(next, "continue");
    const ControlFlow outer = m_control;

    const std::vector<Tokens> parts = splitTokens(inside(tokens, 1), ";");
    for (std::size_t i = 0; i < parts.size(); ++i) {
        const bool isTest = parts.size() == 1 || i == 1;
        m_inLoopTest = isTest && loops;
        m_inBranchTest = isTest && !loops;
        m_exitsIfTrue = exits;
        const Estimate test = evaluateAndRecord(parts[i]);
        if (isTest)
            addAll(m_control.conditions, test.inputs.all);
        if (i == 2 && parts[i].size() > 2 && isOneOf(parts[i][1], {"+=", "-="}))
            noteUse(evaluate(parts[i].subspan(2, indexOf(parts[i], ",") - 2)).parameters,
                    Use::LoopStep);
        // A loop test without a comparison counts down, as in while (length--).
        if (isTest && loops) {
            noteUse(test.inputs.loaded, Use::LoopBound);
            addAll(m_control.bounds, test.inputs.loaded);
        }
    }
    m_inLoopTest = m_inBranchTest = false;
    m_exitsIfTrue = true;
    m_usage.loopDegree = std::max(m_usage.loopDegree, m_control.loopDegree);

    if (loops && !next.empty() && next[0] == "{")
        hoistIncrements(inside(tokens, length));
    length += statement(tokens.subspan(length));
    if (length < tokens.size() && tokens[length] == "else")
        length += 1 + statement(tokens.subspan(length + 1));
    // A test that guards a return, break or continue also decides whether the following code runs.
    if (!exits || loops)
        m_control = outer;
    return length;
}

/// Runs a loop body's constant increments first. The body is interpreted only once, so `at +=
/// stride` at its end would otherwise come too late for the accesses that use `at`.
void KernelWalker::hoistIncrements(Tokens body)
{
    const auto isInvariant = [&](const Token &token) {
        const auto known = m_variables.find(token.text);
        return !isIdentifier(token.text) || (known != m_variables.end() && !known->second.varies);
    };
    for (Tokens each : splitTokens(body, ";")) {
        // The statement may follow the closing brace of an inner block.
        each = each.last(std::ranges::find(each.rbegin(), each.rend(), "}", &Token::text) -
                         each.rbegin());
        if (each.size() > 2 && each[1] == "+=" && m_variables.contains(each[0].text) &&
            m_variables[each[0].text].pointer.empty() &&
            std::ranges::all_of(each.subspan(2), isInvariant)) {
            evaluateAndRecord(each);
            m_hoisted.insert(each.data());
        }
    }
}

void KernelWalker::simpleStatement(Tokens tokens)
{
    if (tokens.empty() || m_hoisted.erase(tokens.data()) > 0)
        return;
    const std::size_t bracket = indexOf(tokens, "[");
    const Tokens head = tokens.first(bracket);
    if (tokens[0] == "return") {
        const Estimate returned = evaluateAndRecord(tokens.subspan(1));
        m_returned = m_returned.apply("max", returned);
    } else if (hasToken(head, "extern") && hasToken(head, "__shared__")) {
        const auto layout = guessType(head.first(head.size() - 1), m_outline);
        m_usage.sharedElementBytes = layout ? layout->size : 0;
        m_usage.sharedArray = head.back().text;
        m_variables[m_usage.sharedArray] = {.bound = {0, 0}, .pointer = m_usage.sharedArray};
    } else if ((hasToken(head, "__shared__") || hasToken(head, "__local") ||
                hasToken(head.first(head.size() - (head.empty() ? 0 : 1)), "local")) &&
               bracket < tokens.size() && !hasToken(tokens, "=")) {
        declareLocalArrays(tokens);
    } else {
        evaluateAndRecord(tokens);
    }
}

void KernelWalker::declareLocalArrays(Tokens tokens)
{
    for (const Tokens each : splitTokens(tokens, ",")) {
        std::size_t at = indexOf(each, "[");
        if (at == 0 || at == each.size())
            continue;
        std::vector<std::int64_t> &sides = m_usage.localArrays[each[at - 1].text] = {};
        for (; at < each.size() && each[at] == "["; at = closingToken(each, at) + 1)
            sides.push_back(static_cast<std::int64_t>(evaluate(inside(each, at)).bound.factor));
        if (sides.size() > 1)
            noteTile(Estimate::exactly(static_cast<double>(sides[0])));
    }
}

Estimate KernelWalker::evaluateAndRecord(Tokens tokens)
{
    if (tokens.empty())
        return {};
    StatementInputs outer = std::exchange(m_statement, {});
    Estimate result = evaluate(tokens);
    // A function's statements are visited once for each call, so the inputs accumulate.
    StatementInputs &known = m_usage.statements[tokens.front().begin];
    known.end = std::max(known.end, tokens.back().end);
    addAll(known.values, m_statement.values);
    addAll(known.conditions, m_control.conditions);
    addAll(known.bounds, m_control.bounds);
    for (const auto &[pointer, inputs] : m_statement.indices)
        known.indices[pointer].add(inputs);
    m_statement = std::move(outer);
    return result;
}

void KernelWalker::bind(const std::vector<Tokens> &parameters,
                        const std::vector<Estimate> &arguments)
{
    for (std::size_t i = 0; i < std::min(parameters.size(), arguments.size()); ++i)
        m_variables[declaredName(parameters[i])] = arguments[i];
}

Estimate KernelWalker::inlineCall(const Declaration &function,
                                  const std::vector<Estimate> &templateArguments,
                                  const std::vector<Estimate> &arguments)
{
    const auto outer = std::exchange(m_variables, m_globals);
    const Estimate outerReturned = std::exchange(m_returned, Estimate::exactly(0));
    const auto place = std::tuple(m_control, m_inLoopTest, m_inBranchTest, m_exitsIfTrue);
    m_inLoopTest = m_inBranchTest = false;
    bind(splitTokens(function.templateParameters.value_or(Tokens()), ","), templateArguments);
    bind(function.parameters, arguments);
    // The caller's loop does not repeat the additions to the function's own variables.
    const Estimate outerTripCount = std::exchange(m_tripCount, Estimate::exactly(1));
    m_callStack.push_back(function.names[0]);
    block(*function.body);
    m_callStack.pop_back();
    m_tripCount = outerTripCount;
    m_variables = outer;
    std::tie(m_control, m_inLoopTest, m_inBranchTest, m_exitsIfTrue) = place;
    return std::exchange(m_returned, outerReturned);
}

/// Records a comparison of `subject`, whose source is `tokens`, with `other`. `below` says that the
/// comparison is true when `subject` is the smaller value.
void KernelWalker::recordComparison(Tokens tokens, const Estimate &subject, const Estimate &other,
                                    bool below)
{
    const bool guards =
        subject.fromId && !other.varies && !other.parameters.empty() && (below || m_exitsIfTrue);
    const bool inGrid = subject.fromId && subject.bound.degree > 0;
    if (guards)
        noteUse(other.parameters, Use::Size);
    if (guards && inGrid) {
        m_usage.hasGuard = true;
        noteUse(other.parameters, Use::Guard);
    }
    if (inGrid && other.constant)
        m_usage.globalIdBounds.insert(static_cast<std::int64_t>(other.bound.factor));
    if (subject.varies && (m_inLoopTest || m_inBranchTest))
        addAll(m_control.bounds, other.inputs.all);
    // A bound is applied only to a plain variable, or to a variable plus a constant.
    const bool alone = tokens.size() == 1;
    if (tokens.empty() || !isIdentifier(tokens[0].text) ||
        (!alone && (tokens.size() != 3 || tokens[1] != "+" || isIdentifier(tokens[2].text))))
        return;
    Estimate &variable = m_variables[tokens[0].text];
    if (guards && m_inBranchTest && below != m_exitsIfTrue && other.bound.degree > 0)
        variable.bound = std::min(variable.bound, other.bound);
    if (!m_inLoopTest || !below)
        return;

    noteUse(other.parameters, Use::LoopBound);
    noteUse(other.inputs.loaded, Use::LoopBound);
    for (const std::string &buffer : other.inputs.loaded) {
        if (variable.inputs.loaded.contains(buffer) || other.rowLengthIn == buffer)
            noteUse({buffer}, Use::RowStart);
    }
    m_counters.insert(tokens[0].text);
    m_tripCount = other;
    m_tripCount.bound = other.bound.degree > 0 ? Magnitude{1, 1} : other.bound;
    if (variable.bound.degree == 0)
        m_control.loopDegree += other.bound.degree;
    variable = variable.merged(other, other.bound);
    variable.varies = true;
    variable.constant = false;
    addAll(variable.sizeCandidates, other.parameters);
    addAll(variable.offsetCandidates, subject.parameters);
    variable.parameters.clear();
}

Estimate KernelWalker::assign(Tokens target, const std::string &operation, Tokens source)
{
    Estimate assigned = evaluate(source);
    const bool declares = target.size() > 1 && isIdentifier(target[0].text) &&
                          (isIdentifier(target[1].text) || target[1] == "*" || target[1] == "&" ||
                           target[1] == "::" || target[1] == "<");
    if (const std::size_t bracket = indexOf(target, "["); declares && bracket < target.size()) {
        m_contents[target[bracket - 1].text] = assigned;
        return assigned;
    }
    if (operation == "=" && assignMember(target, assigned))
        return assigned;
    if (target.size() > 1 && !declares) {
        m_accessed = {};
        const NameSet readBefore = m_statement.values;
        evaluate(target);
        if (operation == "=" && !readBefore.contains(m_accessed.pointer))
            m_statement.values.erase(m_accessed.pointer);
        const bool readsItself =
            !std::ranges::search(source, target, {}, &Token::text, &Token::text).empty();
        if (Estimate &whole = m_variables[target[0].text]; m_accessed.pointer.empty())
            whole = whole.apply("max", assigned); // an assignment to a struct member
        else
            store(m_accessed, assigned, operation != "=" || readsItself);
        return assigned;
    }

    if (declares && isByte(target) && assigned.varies && !assigned.fromId &&
        assigned.bound.degree == 0)
        assigned.bound = {0, 256};
    return assignVariable(target.back().text, operation, assigned, declares);
}

Estimate KernelWalker::assignVariable(const std::string &name, const std::string &operation,
                                      const Estimate &assigned, bool declares)
{
    const bool isNew = declares || !m_variables.contains(name);
    Estimate &variable = m_variables[name];
    if (operation == "=") {
        m_counters.erase(name);
        variable = isNew || variable.constant ? assigned : variable.apply("max", assigned);
    } else if (operation != "+=" || m_counters.contains(name)) {
        if (operation == "/=" || operation == "%=")
            noteUse(assigned.inputs.all, Use::Divisor);
        if (operation == "<<=" || operation == ">>=")
            noteUse(assigned.inputs.loaded, Use::ShiftCount);
        variable = variable.merged(assigned, variable.bound);
    } else if (m_control.loopDegree == 0 && !variable.pointer.empty() && m_counters.empty()) {
        variable = variable.apply("+", assigned);
        recordAccess(variable);
    } else {
        Estimate tripCount = m_tripCount;
        tripCount.varies = true;
        // The variable grows by the step in each iteration. If the loop runs up to n, a larger step
        // is taken to mean fewer iterations, so the step's constant factor is left out.
        const Magnitude step{assigned.bound.degree,
                             tripCount.bound.degree > 0 ? 1 : assigned.bound.factor};
        variable = variable.apply("+", assigned.merged(assigned, step).apply("*", tripCount));
        recordAccess(variable);
    }
    return variable;
}

} // namespace kwb
