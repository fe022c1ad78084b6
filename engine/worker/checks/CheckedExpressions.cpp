#include "worker/checks/CheckedExpressions.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "worker/checks/CheckedArithmetic.h"
#include "worker/checks/CheckedBuiltIns.h"

namespace kwb {
namespace {

bool hasWideShift(const SyntaxTree &tree, NodeId node)
{
    for (NodeId id = node, end = tree.endOf(node); id < end; ++id) {
        if (tree[id].kind != NodeKind::Binary || (tree[id].name != "<<" && tree[id].name != ">>"))
            continue;
        const std::int64_t count = tree[tree.child(id, 1)].integer.value_or(0);
        if (count < 0 || count >= 8 * tree.scalarOf(tree.typeOf(id)).bytes)
            return true;
    }
    return false;
}

/// Detects `x != x` and `x == INFINITY`. A kernel that makes such a test expects the special value.
bool testsForSpecialValue(const SyntaxTree &tree, NodeId comparison)
{
    const NodeId left = tree.child(comparison, 0);
    const NodeId right = tree.child(comparison, 1);
    const std::string_view other = tree.textOf(tree.stripped(right));
    return isCheckedFloat(tree, tree.typeOf(left)) &&
           !isCheckedFloat(tree, tree.typeOf(comparison)) &&
           (tree.textOf(tree.stripped(left)) == other ||
            (tree[right].isConstant && (tree.textOf(right).find("INFINITY") != other.npos ||
                                        tree.textOf(right).find("HUGE_VAL") != other.npos)));
}

} // namespace

bool isOpaque(const SyntaxType &type)
{
    return type.kind == TypeKind::Image || type.name == "sampler_t";
}

void CheckedExpressions::rewrite(NodeId expression,
                                 const std::function<void(const KernelValue &)> &use)
{
    if (m_tree[expression].isInMacro)
        m_code.decline(expression, "this use of one of OpenCL's macros");
    KernelValue value;
    const std::string statements = m_code.captured([&] {
        value = evaluate(expression);
        if (use)
            use(value);
    });
    if (!statements.empty())
        m_edits.replace(m_tree[expression].range,
                        fmt::format("({{\n{}{};\n}})", statements, value.text));
}

bool CheckedExpressions::isFixed(NodeId node) const
{
    const SyntaxNode &each = m_tree[node];
    if (each.isInMacro || each.isObject)
        return false;
    if (each.isConstant)
        return !hasWideShift(m_tree, node);
    if (m_tree.typeOf(node).kind == TypeKind::Pointer || each.kind == NodeKind::List ||
        each.kind == NodeKind::Load)
        return false;
    // Clang gives no value for a macro such as NAN, nor for 0.0f / 0.0f, which is how some spell
    // it.
    const bool isMacro =
        isIdentifier(m_tree.textOf(node)) && !each.isImplicit && each.kind != NodeKind::Reference;
    return isMacro || each.kind == NodeKind::Unevaluated ||
           (each.kind == NodeKind::Binary && isCheckedFloat(m_tree, m_tree.typeOf(node)) &&
            m_tree[each.children[0]].isConstant && m_tree[each.children[1]].isConstant);
}

KernelValue CheckedExpressions::fixed(NodeId node)
{
    const SyntaxType &type = m_tree.typeOf(node);
    const char *form = m_tree[node].kind == NodeKind::List ? "(({}){})" : "(({})({}))";
    return {&type, fmt::format(fmt::runtime(form), type.name, m_tree.textOf(node))};
}

KernelValue CheckedExpressions::opaque(NodeId node)
{
    const SyntaxNode &name = m_tree[m_tree.stripped(node)];
    KernelValue value{&m_tree.typeOf(node), std::string(m_tree.textOf(node))};
    if (name.kind != NodeKind::Reference && !name.isConstant)
        m_code.decline(node, "an image or a sampler that is chosen at run time");
    if (value.type->kind == TypeKind::Image)
        value.region = m_memory.objectOf(name.declaration).variable->region;
    return value;
}

KernelValue CheckedExpressions::evaluate(NodeId node)
{
    using enum NodeKind;
    const SyntaxType &type = m_tree.typeOf(node);
    if (isOpaque(type))
        return opaque(node);
    if (isFixed(node))
        return fixed(node);
    switch (m_tree[node].kind) {
    case Parentheses:
        return evaluate(m_tree.child(node));
    case Load:
        return m_memory.load(objectOf(m_tree.child(node)), type, node);
    case Reference:
    case Dereference:
    case Subscript:
    case Member:
    case Swizzle:
        return m_memory.load(objectOf(node), type, node);
    case Compound:
        return compoundLiteral(node);
    case Decay:
    case AddressOf:
        return address(node);
    case Cast:
        return cast(node);
    case Reinterpret:
        return reinterpreted(node);
    case Unary:
        return unary(node);
    case Increment:
        return increment(node);
    case Binary:
        return binary(node);
    case Assignment:
        return assignment(node);
    case Conditional:
        return conditional(node);
    case Call:
        return call(node);
    case List:
        return vector(node);
    default:
        return statementExpression(node);
    }
}

KernelValue CheckedExpressions::statementExpression(NodeId node)
{
    if (m_tree[node].children.size() != 1 || m_tree[m_tree.child(node)].kind != NodeKind::Block)
        m_code.decline(node, "an expression that is not standard OpenCL C 1.2");
    const SyntaxType &type = m_tree.typeOf(node);
    KernelValue result = m_code.newCompanions(type);
    const std::vector<NodeId> &statements = m_tree[m_tree.child(node)].children;
    for (const NodeId each : statements) {
        if (each == statements.back() && m_tree[each].kind == NodeKind::ExpressionStatement)
            rewrite(m_tree.child(each),
                    [&](const KernelValue &value) { m_code.assignCompanions(result, value); });
        else
            m_rewriteStatement(each);
    }
    result.text = m_code.keep(type, m_edits.textOf(m_tree[node].range)).text;
    return result;
}

KernelValue CheckedExpressions::address(NodeId node)
{
    const SyntaxType &type = m_tree.typeOf(node);
    const NodeId operand = m_tree.stripped(m_tree.child(node));
    if (m_tree[operand].kind == NodeKind::Literal || m_tree.textOf(operand) == "__func__")
        return {&type, std::string(m_tree.textOf(operand)), "", "KWB_UNKNOWN",
                "KWB_UNKNOWN_OFFSET"};
    const KernelObject object = objectOf(operand);
    if (object.variable || m_tree[operand].kind == NodeKind::Compound)
        m_code.decline(node, "the address of a compound literal");
    const std::string pointer = (m_tree[node].kind == NodeKind::Decay ? "" : "&") + object.text;
    return {&type, m_code.keep(type, pointer).text, object.addressTaint, object.region,
            '(' + object.offset + ')'};
}

KernelValue CheckedExpressions::cast(NodeId node)
{
    const SyntaxType &type = m_tree.typeOf(node);
    const std::string &conversion = m_tree[node].name;
    if (conversion == "NullToPointer")
        return {&type, "((" + type.name + ")0)", "", "KWB_NULL", "0"};
    if (conversion == "ZeroToOCLOpaqueType")
        return {&type, "0"};
    if (conversion == "ToVoid" && m_tree.typeOf(m_tree.child(node)).kind == TypeKind::Array)
        return {&type, "(void)0"};
    KernelValue value = evaluate(m_tree.child(node));
    if (conversion == "ToVoid")
        return {&type, "(void)0"};
    if (conversion == "BooleanToSignedIntegral")
        value.text = "-(int)" + value.text;
    if (conversion == "PointerToIntegral" && m_code.survey.makesShadowedPointers)
        m_memory.escape(value);
    if (type.kind != TypeKind::Pointer)
        return checkedConversion(m_code, node, value, type);
    const bool hasOrigin = value.type->kind == TypeKind::Pointer;
    value.text = m_code.keep(type, value.text).text;
    value.type = &type;
    if (!hasOrigin) {
        m_memory.locate(value);
        if (m_tree.elementOf(type).space != AddressSpace::Global)
            m_code.source.remarks.insert("A pointer that is made from an integer is followed only "
                                         "if it is a __global pointer.");
    }
    return value;
}

KernelValue CheckedExpressions::reinterpreted(NodeId node)
{
    const SyntaxType &type = m_tree.typeOf(node);
    if (type.kind == TypeKind::Pointer)
        m_code.decline(node, "__builtin_astype with a pointer");
    const KernelValue value = evaluate(m_tree.child(node));
    KernelValue result = m_code.keep(type, fmt::format("as_{}({})", type.name, value.text));
    if (value.lanes() == 4 && result.lanes() == 3 && !value.taint.empty())
        result.taint = '(' + value.taint + ").xyz";
    else if (value.lanes() == 3 && result.lanes() == 4 && !value.taint.empty())
        result.taint = "(uint4)(" + value.taint + ", 0)";
    else
        m_code.inherit(result, {value});
    return result;
}

KernelValue CheckedExpressions::unary(NodeId node)
{
    const SyntaxType &type = m_tree.typeOf(node);
    const std::string &name = m_tree[node].name;
    if (name.size() != 1)
        m_code.decline(node, name);
    const KernelValue value = evaluate(m_tree.child(node));
    if (name == "-" && type.kind == TypeKind::Integer)
        return checkedOperator(m_code, node, name, {&type, "((" + type.name + ")0)"}, value, type);
    KernelValue result = m_code.keep(type, name + value.text);
    m_code.inherit(result, {value});
    return result;
}

KernelValue CheckedExpressions::moved(const KernelValue &pointer, const std::string &sign,
                                      const KernelValue &index)
{
    KernelValue result =
        m_code.keep(*pointer.type, fmt::format("{} {} {}", pointer.text, sign, index.text));
    m_code.inherit(result, {pointer, index});
    result.region = pointer.region;
    result.offset = m_code.keep(
        "ulong", fmt::format("{} {} (ulong){} * {}", pointer.offset, sign, index.text,
                             std::max<std::int64_t>(m_tree.elementOf(*pointer.type).bytes, 1)));
    return result;
}

NodeId CheckedExpressions::fusedProduct(NodeId node, std::string_view sum) const
{
    while (m_tree[node].kind == NodeKind::Parentheses)
        node = m_tree.child(node);
    const bool isFused = (sum == "+" || sum == "-") && m_tree[node].kind == NodeKind::Binary &&
                         m_tree[node].name == "*" && !m_tree[node].isConstant &&
                         isCheckedFloat(m_tree, m_tree.typeOf(node));
    return isFused ? node : noNode;
}

KernelValue CheckedExpressions::binary(NodeId node)
{
    const SyntaxType &type = m_tree.typeOf(node);
    const std::string &name = m_tree[node].name;
    const NodeId first = m_tree.child(node, 0);
    const NodeId second = m_tree.child(node, 1);
    if ((name == "&&" || name == "||") && type.kind != TypeKind::Vector)
        return logical(node);
    if (const NodeId product = fusedProduct(first, name); product != noNode) {
        const std::array factors{evaluate(m_tree.child(product, 0)),
                                 evaluate(m_tree.child(product, 1))};
        return checkedMultiplyAdd(m_code, node, name, factors, evaluate(second), true);
    }
    const KernelValue left = evaluate(first);
    if (const NodeId product = fusedProduct(second, name); product != noNode)
        return checkedMultiplyAdd(
            m_code, node, name,
            {evaluate(m_tree.child(product, 0)), evaluate(m_tree.child(product, 1))}, left, false);
    KernelValue right = evaluate(second);
    if (name == ",")
        return right;
    if (type.kind == TypeKind::Pointer)
        return left.type->kind == TypeKind::Pointer ? moved(left, name, right)
                                                    : moved(right, name, left);
    KernelValue result = checkedOperator(m_code, node, name, left, right, type);
    if (testsForSpecialValue(m_tree, node))
        result.taint.clear();
    return result;
}

KernelValue CheckedExpressions::logical(NodeId node)
{
    const KernelValue left = evaluate(m_tree.child(node, 0));
    m_code.confirm(left.taint);
    KernelValue result = m_code.newValue(m_tree.typeOf(node));
    m_code.write("{0} = !!{1};\nif ({2}{0}) {{\n", result.text, left.text,
                 m_tree[node].name == "||" ? "!" : "");
    const KernelValue right = evaluate(m_tree.child(node, 1));
    m_code.write("{} = !!{};\n{} = {};\n}}\n", result.text, right.text, result.taint,
                 m_code.taintOf(right));
    return result;
}

KernelValue CheckedExpressions::assignment(NodeId node)
{
    const SyntaxType &type = m_tree.typeOf(node);
    const std::string name = m_tree[node].name.substr(0, m_tree[node].name.size() - 1);
    const NodeId product = fusedProduct(m_tree.child(node, 1), name);
    std::vector<KernelValue> operands;
    for (const NodeId operand :
         product != noNode ? m_tree[product].children : std::vector{m_tree.child(node, 1)})
        operands.push_back(evaluate(operand));
    const KernelObject object = objectOf(m_tree.child(node, 0));
    KernelValue value = operands[0];
    if (!name.empty() && type.kind == TypeKind::Pointer) {
        value = moved(m_memory.load(object, type, node), name, value);
    } else if (!name.empty()) {
        const SyntaxType &wide = m_tree.types[m_tree[node].operationType];
        const KernelValue old =
            checkedConversion(m_code, node, m_memory.load(object, type, node), wide);
        value = product != noNode
                    ? checkedMultiplyAdd(m_code, node, name, {operands[0], operands[1]}, old, false)
                    : checkedOperator(m_code, node, name, old, value, wide);
        value = checkedConversion(m_code, node, value, type);
    }
    m_memory.store(object, value, node, object.text + " = " + value.text);
    return value;
}

KernelValue CheckedExpressions::increment(NodeId node)
{
    const SyntaxType &type = m_tree.typeOf(node);
    const std::string &name = m_tree[node].name;
    const std::string sign = name.substr(1, 1);
    const KernelObject object = objectOf(m_tree.child(node));
    const KernelValue old = m_memory.load(object, type, node);
    const KernelValue value =
        type.kind == TypeKind::Pointer
            ? moved(old, sign, {&type, "1"})
            : checkedOperator(m_code, node, sign, old, {&type, "((" + type.name + ")1)"}, type);
    m_memory.store(object, value, node, object.text + " = " + value.text);
    return name.starts_with('x') ? old : value;
}

KernelValue CheckedExpressions::conditional(NodeId node)
{
    const SyntaxType &type = m_tree.typeOf(node);
    const KernelValue condition = evaluate(m_tree.child(node, 0));
    const std::array arms{m_tree.child(node, 1), m_tree.child(node, 2)};
    // A choice by a vector, or between two constants, is no branch.
    if (condition.lanes() > 1 || (isFixed(arms[0]) && isFixed(arms[1]))) {
        const std::array values{evaluate(arms[0]), evaluate(arms[1])};
        KernelValue result = m_code.keep(
            type, fmt::format("{} ? {} : {}", condition.text, values[0].text, values[1].text));
        if (condition.lanes() > 1)
            inheritFromChoice(m_code, result, condition, values[0], values[1]);
        else
            m_code.inherit(result, {condition});
        return result;
    }
    m_code.confirm(condition.taint);
    KernelValue result = m_code.newValue(type);
    for (const NodeId arm : arms) {
        m_code.write("{} {{\n", arm == arms[0] ? "if (" + condition.text + ')' : "else");
        const KernelValue value = evaluate(arm);
        if (type.kind != TypeKind::Void) {
            m_code.write("{} = {};\n", result.text, value.text);
            m_code.assignCompanions(result, value);
        }
        m_code.write("}}\n");
    }
    return result;
}

/// One of the program's functions gets the context, the companions of its arguments, and pointers
/// to the companions of its result.
KernelValue CheckedExpressions::call(NodeId node)
{
    const SyntaxNode &syntax = m_tree[node];
    std::vector<KernelValue> arguments;
    arguments.reserve(syntax.children.size());
    for (const NodeId argument : syntax.children)
        arguments.push_back(evaluate(argument));
    if (syntax.declaration == noNode || m_tree.bodyOf(syntax.declaration) == noNode)
        return checkedBuiltIn(m_code, m_memory, node, std::move(arguments));
    if (m_tree[syntax.declaration].isKernel)
        m_code.decline(node, "a kernel that calls another kernel");

    std::vector<std::string> texts = mapped(arguments, &KernelValue::text);
    texts.emplace_back("kwb");
    for (const KernelValue &argument : arguments) {
        const SyntaxType &type = *argument.type;
        if (type.kind == TypeKind::Record && m_code.shadowWordsOf(type) > 0)
            texts.push_back(argument.taint.empty() ? m_code.newCompanions(type).taint
                                                   : argument.taint);
        else if (type.kind != TypeKind::Record && !isOpaque(type))
            texts.push_back(m_code.taintOf(argument, argument.lanes()));
        append(texts, filtered<std::string>({argument.region, argument.offset},
                                            [](const std::string &each) { return !each.empty(); }));
    }
    const SyntaxType &type = m_tree.typeOf(node);
    KernelValue result = m_code.newCompanions(type);
    for (const std::string &companion : {result.taint, result.region, result.offset}) {
        if (!companion.empty())
            texts.push_back(type.kind == TypeKind::Record ? companion : '&' + companion);
    }
    result.text = m_code.keep(type, fmt::format("{}({})", syntax.name, joined(texts, ", "))).text;
    return result;
}

KernelValue CheckedExpressions::vector(NodeId list)
{
    const SyntaxType &type = m_tree.typeOf(list);
    if (type.kind != TypeKind::Vector && m_tree[list].children.size() == 1)
        return evaluate(m_tree.child(list));
    std::vector<std::string> texts;
    std::vector<std::string> taints;
    std::int64_t lanes = 0;
    bool isTainted = false;
    for (const NodeId part : m_tree[list].children) {
        const KernelValue value = evaluate(part);
        texts.push_back(value.text);
        taints.push_back(fmt::format("({})({})", vectorName("uint", value.lanes()),
                                     m_code.taintOf(value, value.lanes())));
        lanes += value.lanes();
        isTainted = isTainted || !value.taint.empty();
    }
    for (; lanes < type.count; ++lanes) {
        texts.emplace_back("0");
        taints.emplace_back("0");
    }
    KernelValue result = m_code.keep(type, fmt::format("({})({})", type.name, joined(texts, ", ")));
    const std::string taintType = vectorName("uint", result.lanes());
    if (isTainted)
        result.taint =
            m_code.keep(taintType, fmt::format("({})({})", taintType, joined(taints, ", ")));
    return result;
}

} // namespace kwb
