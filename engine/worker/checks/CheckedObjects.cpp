// The part of CheckedExpressions that finds where an lvalue lies, and that fills initialisers.

#include "worker/checks/CheckedExpressions.h"

#include "common/model/Lists.h"

#include <bit>
#include <numeric>

namespace kwb {
namespace {

/// The components that a name such as "xy", "s3a" or "odd" picks from a vector that has `count`.
std::vector<int> componentsNamed(std::string_view name, int count)
{
    std::vector<int> lanes;
    const int half = static_cast<int>(std::bit_ceil<unsigned>(count) / 2);
    if (name == "lo" || name == "hi" || name == "even" || name == "odd") {
        for (int i = 0; i < half; ++i)
            lanes.push_back(name.size() == 2 ? i + (name == "hi" ? half : 0)
                                             : 2 * i + (name == "odd" ? 1 : 0));
        return lanes;
    }
    const bool isNumeric = name[0] == 's' || name[0] == 'S';
    const std::string_view letters = isNumeric ? "0123456789abcdef0123456789ABCDEF" : "xyzwrgba";
    for (const char letter : name.substr(isNumeric ? 1 : 0))
        lanes.push_back(static_cast<int>(letters.find(letter) % (isNumeric ? 16 : 4)));
    return lanes;
}

bool isAggregate(const SyntaxType &type)
{
    return type.kind == TypeKind::Array || type.kind == TypeKind::Record;
}

} // namespace

KernelObject CheckedExpressions::objectOf(NodeId node)
{
    const SyntaxNode &syntax = m_tree[node];
    switch (syntax.kind) {
    case NodeKind::Parentheses:
        return objectOf(syntax.children[0]);
    case NodeKind::Reference:
        if (syntax.declaration == noNode || m_tree[syntax.declaration].kind == NodeKind::Function)
            m_code.decline(node, "the use of '" + syntax.name + "' as a variable");
        return m_memory.objectOf(syntax.declaration);
    case NodeKind::Dereference:
        return m_memory.objectAt(evaluate(syntax.children[0]));
    case NodeKind::Subscript:
        return m_tree.typeOf(syntax.children[0]).kind == TypeKind::Vector ? component(node)
                                                                          : element(node);
    case NodeKind::Member:
        return member(node);
    case NodeKind::Swizzle:
        return swizzled(node);
    default:
        if (syntax.kind == NodeKind::Cast && syntax.isObject)
            return objectOf(syntax.children[0]);
        return m_memory.objectHolding(evaluate(node));
    }
}

/// The struct or the vector that a Member or a Swizzle is a part of.
KernelObject CheckedExpressions::wholeOf(NodeId part)
{
    const NodeId whole = m_tree.child(part);
    return m_tree.typeOf(whole).kind == TypeKind::Pointer ? m_memory.objectAt(evaluate(whole))
                                                          : objectOf(whole);
}

KernelObject CheckedExpressions::partAt(KernelObject whole, const SyntaxType &type,
                                        std::int64_t offset) const
{
    whole.type = &type;
    if (offset != 0) {
        whole.offset += fmt::format(" + {}", offset);
        whole.alignment = std::gcd(whole.alignment, offset);
    }
    return whole;
}

KernelObject CheckedExpressions::element(NodeId node)
{
    const SyntaxType &type = m_tree.typeOf(node);
    const NodeId base = m_tree.child(node, 0);
    const NodeId array = m_tree[base].kind == NodeKind::Decay ? m_tree.stripped(base) : noNode;
    const bool isInArray = array != noNode && m_tree[array].kind != NodeKind::Literal;
    if (isInArray && m_tree[array].kind == NodeKind::Compound)
        m_code.decline(node, "a compound literal of an array");
    const KernelValue pointer = isInArray ? KernelValue() : evaluate(base);
    KernelObject object = isInArray ? objectOf(array) : m_memory.objectAt(pointer);
    const KernelValue index = evaluate(m_tree.child(node, 1));
    const std::optional<std::int64_t> constant = m_tree[m_tree.child(node, 1)].integer;
    const std::int64_t length = isInArray ? object.type->count : 0;
    const bool isWithin = constant && *constant >= 0 && *constant < length;
    // An array member with one element or none is the C idiom for a variable length.
    if (!isWithin && length > 1 && m_tree[array].kind != NodeKind::Reference) {
        const bool isRow = m_tree[array].kind == NodeKind::Subscript &&
                           m_tree[m_tree.child(array, 0)].kind == NodeKind::Decay;
        object.innerIndices.push_back(
            {index.text, length, isRow && m_tree[m_tree.child(array, 1)].integer == 0});
    }
    object.type = &type;
    object.text = fmt::format("{}[{}]", isInArray ? object.text : pointer.text, index.text);
    object.isInside = object.isInside && isWithin;
    object.alignment = std::gcd(object.alignment, type.bytes);
    object.offset = m_code.keep(
        "ulong", fmt::format("{} + (ulong){} * {}", object.offset, index.text, type.bytes));
    if (!index.taint.empty())
        object.addressTaint = object.addressTaint.empty()
                                  ? index.taint
                                  : '(' + object.addressTaint + " | " + index.taint + ')';
    return object;
}

KernelObject CheckedExpressions::component(NodeId node)
{
    KernelObject object = objectOf(m_tree.child(node, 0));
    if (!object.lanes.empty())
        m_code.decline(node, "an index into some components of a vector");
    const KernelValue index = evaluate(m_tree.child(node, 1));
    const SyntaxNode &user = m_tree[m_tree[node].parent];
    const bool writes = user.kind == NodeKind::Assignment && user.name == "=";
    const std::int64_t lanes = object.type->count;
    const std::string lane = m_code.keep("ulong", index.text);
    m_code.confirm(index.taint);
    m_code.write(
        "if ({0} >= {1}) {{ kwb_log(KWB_AT({2}), 0, {0}, 0, 0); {0} = 0; }}\n", lane, lanes,
        m_code.addSite(node, {.kind = SourceSite::Kind::Lane, .size = lanes, .writes = writes}));
    object.type = &m_tree.typeOf(node);
    object.text += '[' + lane + ']';
    object.offset += fmt::format(" + {} * {}", lane, object.type->bytes);
    if (object.variable && !object.variable->taint.empty())
        object.variable->taint = fmt::format("({})[{}]", object.variable->taint, lane);
    return object;
}

KernelObject CheckedExpressions::member(NodeId node)
{
    const SyntaxNode &syntax = m_tree[node];
    if (syntax.declaration == noNode)
        m_code.decline(node, "a member of a built-in struct");
    KernelObject object =
        partAt(wholeOf(node), m_tree.typeOf(node), m_tree[syntax.declaration].integer.value_or(0));
    object.text += syntax.name.empty() ? "" : '.' + syntax.name;
    return object;
}

KernelObject CheckedExpressions::swizzled(NodeId node)
{
    KernelObject object = wholeOf(node);
    const std::vector<int> outer = object.lanes;
    object.lanes =
        componentsNamed(m_tree[node].name,
                        static_cast<int>(outer.empty() ? object.type->count : std::ssize(outer)));
    if (!outer.empty())
        object.lanes = mapped(object.lanes, [&](int lane) {
            return outer[std::min<std::size_t>(lane, outer.size() - 1)];
        });
    object.text += '.' + m_tree[node].name;
    return object;
}

KernelValue CheckedExpressions::compoundLiteral(NodeId node)
{
    const SyntaxType &type = m_tree.typeOf(node);
    const NodeId list = m_tree.child(node);
    if (type.kind == TypeKind::Array)
        m_code.decline(node, "a compound literal of an array");
    if (type.kind != TypeKind::Record)
        return vector(list);
    KernelValue value = m_code.newCompanions(type);
    initialise(m_memory.objectHolding(value), list);
    value.text = m_code.keep(type, m_edits.textOf(m_tree[list].range)).text;
    return value;
}

void CheckedExpressions::initialise(const KernelObject &object, NodeId initialiser)
{
    const SyntaxNode &syntax = m_tree[initialiser];
    if (syntax.isConstant || m_tree[m_tree.stripped(initialiser)].kind == NodeKind::Literal) {
        if (isFixed(initialiser) || (object.type->kind != TypeKind::Pointer && !syntax.isConstant))
            return;
    }
    if (syntax.kind == NodeKind::List && isAggregate(*object.type)) {
        std::size_t next = 0;
        initialiseParts(object, syntax.children, next);
        for (; next < syntax.children.size(); ++next)
            initialiseUnplaced(syntax.children[next]);
        return;
    }
    rewrite(initialiser, [&](const KernelValue &value) { m_memory.describe(object, value); });
}

/// Gives the values from `next` on to the parts of the object, as C does. Stops at a designator.
void CheckedExpressions::initialiseParts(const KernelObject &object,
                                         const std::vector<NodeId> &values, std::size_t &next)
{
    const SyntaxType &type = *object.type;
    std::vector<NodeId> fields;
    if (type.declaration != noNode)
        fields = filtered(m_tree[type.declaration].children,
                          [&](NodeId each) { return m_tree[each].kind == NodeKind::Field; });
    const std::int64_t count =
        type.kind == TypeKind::Array
            ? type.count
            : std::min<std::int64_t>(std::ssize(fields), type.isUnion ? 1 : INT32_MAX);
    for (std::int64_t i = 0; i < count && next < values.size() &&
                             m_tree[values[next]].kind != NodeKind::OtherExpression;
         ++i) {
        const KernelObject part =
            type.kind == TypeKind::Array
                ? partAt(object, m_tree.elementOf(type), i * m_tree.elementOf(type).bytes)
                : partAt(object, m_tree.typeOf(fields[i]), m_tree[fields[i]].integer.value_or(0));
        const NodeId value = values[next];
        if (m_tree[value].kind == NodeKind::List || m_tree.typeOf(value).kind == part.type->kind)
            initialise(part, values[next++]);
        else if (isAggregate(*part.type))
            initialiseParts(part, values, next);
        else
            initialiseUnplaced(values[next++]);
    }
}

/// Rewrites a value whose place in its array or struct is not known, and which so passes on no
/// taint.
void CheckedExpressions::initialiseUnplaced(NodeId initialiser)
{
    const SyntaxNode &syntax = m_tree[initialiser];
    if (syntax.kind == NodeKind::List) {
        for (const NodeId part : syntax.children)
            initialiseUnplaced(part);
    } else if (syntax.kind == NodeKind::OtherExpression &&
               m_tree.textOf(initialiser).find_first_of(".[") == 0) {
        initialiseUnplaced(syntax.children.at(0));
    } else if (syntax.kind != NodeKind::Literal) {
        rewrite(initialiser, [&](const KernelValue &value) { m_memory.escape(value); });
    }
}

} // namespace kwb
