#include "control/scenario/guess/KernelWalker.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "common/source/SourceType.h"

#include <algorithm>

namespace kwb {
namespace {

/// The vector width in a function's name, such as 4 for vload4 or vstore_half4_rte.
double vectorWidthOf(const std::string &function)
{
    const std::size_t digits = function.find_first_of("123456789");
    return digits == function.npos ? 1 : std::strtod(&function[digits], nullptr);
}

} // namespace

Estimate KernelWalker::evaluate(Tokens tokens)
{
    m_budget -= std::ssize(tokens);
    if (tokens.empty() || m_depth > maxDepth || m_budget < 0)
        return {};
    ++m_depth;
    const std::optional<Operator> last = rootOperator(tokens, m_outline);
    Estimate result = last ? binary(tokens, *last) : operand(tokens);
    --m_depth;
    addAll(m_statement.values, result.inputs.all);
    return result;
}

std::vector<Estimate> KernelWalker::values(Tokens list)
{
    return mapped(splitTokens(list, ","), [this](Tokens each) { return evaluate(each); });
}

Estimate KernelWalker::binary(Tokens tokens, Operator last)
{
    const std::string &operation = tokens[last.at].text;
    const Tokens left = tokens.first(last.at);
    const Tokens right = tokens.subspan(last.at + 1);
    if (last.precedence == Precedence::Assignment)
        return assign(left, operation, right);
    if (operation == "*" && foldsGrid(tokens))
        return Estimate::exactly(0);
    const Estimate a = evaluate(left);
    Estimate b = evaluate(right);
    if (operation == ",") { // This also stands for the components of a vector.
        Estimate both = a.apply("max", b);
        both.isGroupId = a.isGroupId && b.isGroupId;
        return both;
    }
    if (operation == "?") {
        addAll(b.inputs.all, a.inputs.all);
        b.constant = false;
        return b;
    }
    if (last.precedence == Precedence::Comparison) {
        if (operation[0] == '<' || operation[0] == '>') {
            recordComparison(left, a, b, operation[0] == '<');
            recordComparison(right, b, a, operation[0] == '>');
        }
        if (a.fromId && a.bound.degree == 0 && b.constant)
            m_usage.localIdBounds.insert(static_cast<std::int64_t>(b.bound.factor));
        Estimate truth{.inputs = {a.inputs.all}};
        addAll(truth.inputs.all, b.inputs.all);
        return truth;
    }

    if (operation == "*" && (a.isGroupId || b.isGroupId))
        noteTile(a.isGroupId ? b : a);
    if (operation == "/" || operation == "%")
        noteUse(b.inputs.all, Use::Divisor);
    if (last.precedence == Precedence::Shift) {
        noteUse(b.parameters, Use::ShiftCount);
        noteUse(b.inputs.loaded, Use::ShiftCount);
    }
    if (operation == "-")
        noteUse(b.parameters, Use::Subtracted);
    Estimate result = a.apply(operation, b);
    noteFlattening(operation, a, b, result);
    if (operation == "-" && a.inputs.loaded.size() == 1 && a.inputs.loaded == b.inputs.loaded)
        result.rowLengthIn = *a.inputs.loaded.begin();
    recordAccess(result);
    return result;
}

Estimate KernelWalker::operand(Tokens tokens)
{
    const Token &first = tokens[0];
    if (first == "(" || first == "{") {
        const std::size_t after = closingToken(tokens, 0) + 1;
        const bool casts = after < tokens.size() && (tokens[after] == "(" || tokens[after] == "&" ||
                                                     isWordCharacter(tokens[after].text[0]));
        return casts ? cast(inside(tokens, 0), evaluate(tokens.subspan(after)))
                     : postfix(evaluate(inside(tokens, 0)), tokens.subspan(after));
    }
    if (!isWordCharacter(first.text[0]))
        return unary(first.text, tokens.subspan(1));
    if (!isIdentifier(first.text))
        return Estimate::exactly(static_cast<double>(constantOf(tokens.first(1)).value_or(1)));
    if (tokens.size() > 1 && (isIdentifier(tokens[1].text) || tokens[1] == "::"))
        return evaluate(tokens.subspan(1)); // skips a type or a namespace
    const std::size_t open =
        tokens.size() > 1 && tokens[1] == "<" ? closingToken(tokens, 1) + 1 : 1;
    if (open < tokens.size() && tokens[open] == "(") {
        const Tokens templateList = open > 1 ? inside(tokens, 1) : Tokens();
        const Tokens following = tokens.subspan(closingToken(tokens, open) + 1);
        if (const auto pixel = imageCall(first.text, templateList, inside(tokens, open), following))
            return postfix(*pixel, following);
        const Estimate result = first.text.ends_with("_cast")
                                    ? cast(templateList, evaluate(inside(tokens, open)))
                                    : call(first.text, templateList, inside(tokens, open));
        return postfix(result, following);
    }
    return variableOrId(tokens);
}

/// Evaluates a prefix operator on the operand `rest`.
Estimate KernelWalker::unary(const std::string &operation, Tokens rest)
{
    m_accessed = {};
    Estimate inner = evaluate(rest);
    if (operation == "&" && !m_accessed.pointer.empty())
        return m_accessed;
    if (operation == "-")
        noteUse(inner.parameters, Use::Subtracted);
    if (operation == "++" || operation == "--") {
        noteMoved(inner);
        store(m_accessed, inner, true);
    }
    if (operation == "++" && rest.size() == 1)
        noteIncrement(rest[0].text);
    return operation == "*" ? load(inner) : inner;
}

/// Evaluates a variable or a CUDA built-in such as threadIdx.x, with any subscripts and members.
Estimate KernelWalker::variableOrId(Tokens tokens)
{
    const Token &first = tokens[0];
    if (tokens.size() > 2 && tokens[1] == ".") {
        if (const auto id = builtInId(first.text, tokens[2].text[0] - 'x'))
            return *id;
    }
    m_usage.mayReadOtherIds |= isOneOf(first, {"threadIdx", "blockIdx"});
    if (tokens.size() == 2 && tokens[1] == "++")
        noteIncrement(first.text);
    const auto known = m_variables.find(first.text);
    const Estimate variable = known != m_variables.end() ? known->second : Estimate();
    const bool isArray = m_usage.localArrays.contains(first.text) ||
                         (tokens.size() > 1 && tokens[1] == "[" && variable.pointer.empty() &&
                          variable.object.empty());
    return postfix(isArray ? Estimate{.bound = {0, 0}, .pointer = first.text} : variable,
                   tokens.subspan(1));
}

/// Applies a cast. Only a pointer cast matters, because it changes the size of an element.
Estimate KernelWalker::cast(Tokens type, Estimate subject) const
{
    const Parameter *buffer = findNamed(m_signature.parameters, subject.pointer);
    if (!buffer || buffer->type.size == 0 || !hasToken(type, "*"))
        return subject;
    std::vector<Token> pointee(type.begin(), std::ranges::find(type, "*", &Token::text));
    std::erase_if(pointee, [](const Token &word) {
        return word.text.starts_with("__") || word == "global" || word == "constant" ||
               word == "local";
    });
    const std::optional<DataType> layout = guessType(pointee, m_outline);
    if (!layout)
        return subject;
    subject.unit = static_cast<double>(layout->size) / static_cast<double>(buffer->type.size);
    // Scalars that are cast to float3 are meant as packed triples, although a float3 has the size
    // of four.
    if (buffer->type.isScalar() && subject.unit == 4 && layout->fields.size() == 1 &&
        layout->fields[0].count == 3)
        subject.unit = 3;
    return subject;
}

/// Whether an indexed address is that of an element, and not of a row that `following` indexes.
bool KernelWalker::selectsElement(const Estimate &address, Tokens following) const
{
    return following.empty() || following[0] != "[" ||
           !withStoredPointers({}, address.pointer).pointer.empty();
}

/// Applies the subscripts, member accesses, calls and increments in `rest` to `base`.
Estimate KernelWalker::postfix(Estimate base, Tokens rest)
{
    bool isElement = false;
    for (std::size_t i = 0; i < rest.size(); ++i) {
        const std::size_t close = isOpeningBracket(rest[i]) ? closingToken(rest, i) : i;
        if (const auto element = rest[i] == "[" ? partNamed(base.object + "[0]") : std::nullopt) {
            evaluate(inside(rest, i));
            base = *element;
        } else if (const std::optional<Estimate> id = cooperativeId(base, rest.subspan(i))) {
            return *id;
        } else if (i > 0 && isOneOf(rest[i - 1], {".", "->"})) {
            base = memberOf(base, rest[i].text);
        } else if (rest[i] == "[" || rest[i] == "->") {
            base = indexedPointerOf(base);
            if (rest[i] == "[")
                base = base.apply("+", evaluate(inside(rest, i)));
            if (selectsElement(base, rest.subspan(close + 1))) {
                isElement = isElement || !base.pointer.empty();
                base = load(base);
            }
        } else if (rest[i] == "(") {
            m_usage.complete = false;
            evaluate(inside(rest, i));
        } else if (isOneOf(rest[i], {"++", "--"})) {
            noteMoved(base);
            store(isElement ? m_accessed : Estimate(), base, true);
        }
        i = close;
    }
    return base;
}

Estimate KernelWalker::load(const Estimate &at)
{
    recordAccess(at);
    const auto known = m_contents.find(at.pointer);
    Estimate content = known != m_contents.end() ? known->second : Estimate();
    if (at.pointer.empty())
        content.inputs = at.inputs;
    else
        m_accessed = at;
    addAll(content.inputs.all, at.inputs.all);
    return withStoredPointers({.bound = content.bound, .varies = true, .inputs = content.inputs},
                              at.pointer);
}

/// Records a store to the address `at`. `updates` says that the old value is read too, as in +=.
void KernelWalker::store(const Estimate &at, const Estimate &stored, bool updates)
{
    if (at.pointer.empty())
        return;
    m_usage.written.insert(at.pointer);
    noteUse(at.inputs.loaded, updates ? Use::Histogram : Use::Scatter);
    // Stored values are remembered only for local memory and private arrays, because a work-item
    // seldom reads back what it stored in a global buffer.
    const Parameter *buffer = findNamed(m_signature.parameters, at.pointer);
    if (buffer && buffer->kind == ParameterKind::Buffer)
        return;
    Estimate &content = m_contents[at.pointer];
    content = content.apply("max", stored);
}

/// Records how far the address `at` reaches into its buffer, and which parameters it depends on.
void KernelWalker::recordAccess(const Estimate &at)
{
    if (at.pointer.empty())
        return;
    Magnitude &reach = m_usage.reach.try_emplace(at.pointer, at.bound).first->second;
    reach = reach.covering(at.bound);
    noteUse(at.sizeCandidates, Use::Size);
    noteUse(at.offsetCandidates, Use::Offset);
    noteUse(at.inputs.loaded, Use::Index);
    IndexInputs &inputs = m_statement.indices[at.pointer];
    inputs.add(at.inputs);
    inputs.followsId = inputs.followsId || at.fromId;
    inputs.varies = inputs.varies || at.varies;
}

Estimate KernelWalker::call(const std::string &name, Tokens templateList, Tokens list)
{
    if (const auto id = builtInId(name, static_cast<int>(constantOf(list).value_or(0) % 4))) {
        m_usage.mayReadOtherIds |= !constantOf(list);
        return *id;
    }
    m_usage.mayReadOtherIds |= name.ends_with("linear_id") || name.starts_with("get_sub_group");
    if (name == "this_thread_block")
        return {.isThreadBlock = true};
    if (name.ends_with("assert") || name.ends_with("ASSERT"))
        noteAssertion(list);
    if (name == "sizeof") {
        const std::optional<DataType> layout = guessType(list, m_outline);
        return Estimate::exactly(layout ? static_cast<double>(layout->size) : 4);
    }
    const std::vector<Estimate> arguments = values(list);
    if (const Declaration *function = m_outline.function(name)) {
        const bool arityMatches =
            function->parameters.size() == arguments.size() || arguments.empty();
        if (arityMatches && m_callStack.size() < maxCallDepth && !contains(m_callStack, name))
            return inlineCall(*function, values(templateList), arguments);
        m_usage.complete = false;
        m_usage.mayReadOtherIds |=
            hasAnyToken(*function->body,
                        {"threadIdx", "blockIdx", "get_global_id", "get_local_id", "get_group_id"});
    }
    // An unknown function without arguments, such as get_global_linear_id() or this_grid(), may
    // return an id.
    if (arguments.empty())
        m_usage.complete = false;
    if (const std::optional<Estimate> loaded = memoryCall(name, arguments))
        return *loaded;
    return libraryCall(name, arguments);
}

/// Estimates the result of a function whose code is not known, such as a built-in one.
Estimate KernelWalker::libraryCall(const std::string &name, const std::vector<Estimate> &arguments)
{
    if (arguments.size() >= 2 && (name.ends_with("mul24") || name == "mad24")) {
        if (arguments[0].isGroupId || arguments[1].isGroupId)
            noteTile(arguments[arguments[0].isGroupId ? 1 : 0]);
        const Estimate product = arguments[0].apply("*", arguments[1]);
        return name == "mad24" ? product.apply("+", arguments.back()) : product;
    }
    if (arguments.size() >= 2 && (name == "min" || name == "clamp"))
        return arguments[0].apply("min", arguments.back());

    Estimate result = Estimate::exactly(0);
    for (const Estimate &argument : arguments) {
        if (!argument.pointer.empty())
            m_usage.passedToUnknownCode.insert(argument.pointer);
        m_usage.complete = m_usage.complete && argument.object.empty();
        result = result.apply("max", argument.pointer.empty() ? argument : load(argument));
    }
    return result;
}

/// Handles atomics, __ldg, vload and vstore. Returns nothing for any other function.
std::optional<Estimate> KernelWalker::memoryCall(const std::string &name,
                                                 const std::vector<Estimate> &arguments)
{
    if (!arguments.empty() && (name.starts_with("atom") || name == "__ldg")) {
        if (name != "__ldg")
            store(arguments[0], arguments.back(), true);
        if (const std::string operation = lowered(name);
            operation.find("add") != name.npos || operation.find("inc") != name.npos)
            noteUse({arguments[0].pointer}, Use::Counter);
        return load(arguments[0]);
    }
    const bool stores = name.starts_with("vstore");
    if (arguments.size() != (stores ? 3U : 2U) || (!stores && !name.starts_with("vload")))
        return std::nullopt;
    const Estimate at = arguments.back().apply(
        "+", arguments[stores ? 1 : 0].apply("*", Estimate::exactly(vectorWidthOf(name))));
    if (!stores)
        return load(at);
    recordAccess(at);
    store(at, arguments[0], false);
    return Estimate();
}

/// Handles `name++` inside a loop whose bound is loaded from a buffer. The variable's value then
/// depends on that buffer.
void KernelWalker::noteIncrement(const std::string &name)
{
    if (m_counters.contains(name) || !m_variables.contains(name))
        return;
    for (const std::string &bound : m_control.bounds) {
        if (m_contents.contains(bound) && m_usage.has(bound, Use::LoopBound)) {
            Estimate &variable = m_variables[name];
            variable.inputs.add({{bound}, {bound}});
            variable.constant = false;
        }
    }
}

/// Takes `side` as the side of the kernel's tile, if it is the first plausible constant.
void KernelWalker::noteTile(const Estimate &side)
{
    constexpr double largestSide = 1024;
    if (!m_usage.tile && side.constant && side.bound.factor >= 2 &&
        side.bound.factor <= largestSide)
        m_usage.tile = static_cast<std::int64_t>(side.bound.factor);
}

void KernelWalker::noteUse(const NameSet &parameters, Use use)
{
    for (const std::string &name : parameters)
        m_usage.uses[name].insert(use);
}

} // namespace kwb
