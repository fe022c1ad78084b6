#include "worker/profile/SourceCosts.h"

#include "common/model/Lists.h"

#include <charconv>

namespace kwb {
namespace {

constexpr std::int64_t widestAccess = 16;

bool isAmong(std::string_view name, std::initializer_list<std::string_view> names)
{
    return contains(names, name);
}

bool startsWithAny(std::string_view name, std::initializer_list<std::string_view> prefixes)
{
    return std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

std::int64_t componentsOf(const SyntaxType &type)
{
    return type.kind == TypeKind::Vector ? type.count : 1;
}

bool isDoubleType(const SyntaxTree &tree, const SyntaxType &type)
{
    return tree.scalarOf(type).kind == TypeKind::Float && tree.scalarOf(type).bytes == 8;
}

/// Adds an operation on each component of a value of that type.
void addOperation(const SyntaxTree &tree, const SyntaxType &type, int flops, int cost,
                  Effort &effort)
{
    const std::int64_t components = componentsOf(type);
    if (tree.scalarOf(type).kind == TypeKind::Float)
        return effort.addFloating(components * flops, components * cost, isDoubleType(tree, type));
    effort.integerOperations += components;
    effort.instructions += components * cost;
}

NodeId userOf(const SyntaxTree &tree, NodeId node)
{
    NodeId user = tree[node].parent;
    while (tree[user].kind == NodeKind::Parentheses)
        user = tree[user].parent;
    return user;
}

NodeId withinParentheses(const SyntaxTree &tree, NodeId node)
{
    while (tree[node].kind == NodeKind::Parentheses)
        node = tree.child(node);
    return node;
}

bool changesPrecision(const SyntaxTree &tree, NodeId node)
{
    return tree[node].kind == NodeKind::Cast && tree[node].name == "FloatingCast" &&
           isDoubleType(tree, tree.typeOf(node)) !=
               isDoubleType(tree, tree.typeOf(tree.child(node)));
}

/// Whether an operand of type double is a widened float, or a literal that a float holds exactly.
bool fitsFloat(const SyntaxTree &tree, NodeId operand)
{
    if (changesPrecision(tree, withinParentheses(tree, operand)))
        return true;
    NodeId literal = tree.stripped(operand);
    if (tree[literal].kind == NodeKind::Unary)
        literal = tree.stripped(tree.child(literal));
    const std::string_view text = tree.textOf(literal);
    const char *end = text.data() + text.size();
    double value = 0;
    return tree[literal].kind == NodeKind::Literal &&
           std::from_chars(text.data(), end, value).ptr == end &&
           static_cast<float>(value) == value;
}

/// Compilers do a lone operation such as `x > 0.0` or `x *= 0.5` in float, with the same result.
bool isDoneInFloat(const SyntaxTree &tree, NodeId id)
{
    const SyntaxNode &node = tree[id];
    if (node.kind == NodeKind::Assignment)
        return node.name != "=" && tree.typeOf(id).kind == TypeKind::Float &&
               !isDoubleType(tree, tree.typeOf(id)) && fitsFloat(tree, node.children[1]);
    if (node.kind != NodeKind::Binary && node.kind != NodeKind::Conditional)
        return false;
    const NodeId left = node.children.end()[-2];
    return isDoubleType(tree, tree.typeOf(left)) && fitsFloat(tree, left) &&
           fitsFloat(tree, node.children.back()) &&
           (!isDoubleType(tree, tree.typeOf(id)) || changesPrecision(tree, userOf(tree, id)));
}

void addCast(const SyntaxTree &tree, NodeId cast, Effort &effort)
{
    if (changesPrecision(tree, cast)) {
        if (isDoneInFloat(tree, isDoubleType(tree, tree.typeOf(cast))
                                    ? userOf(tree, cast)
                                    : withinParentheses(tree, tree.child(cast))))
            return;
        ++effort.doubleConversions;
    }
    effort.instructions += tree[cast].name.find("Floating") != std::string::npos ? 1 : 0;
}

/// Whether the compiler can fuse this multiplication with the addition that uses it.
bool feedsAddition(const SyntaxTree &tree, NodeId node)
{
    const NodeId user = userOf(tree, node);
    return (tree[user].kind == NodeKind::Binary || tree[user].kind == NodeKind::Assignment) &&
           isAmong(tree[user].name, {"+", "-", "+=", "-="});
}

void addOperator(const SyntaxTree &tree, NodeId id, Effort &effort)
{
    const SyntaxNode &node = tree[id];
    if (isAmong(node.name, {"=", ","}))
        return;
    const SyntaxType &type = node.kind == NodeKind::Assignment ? tree.types[node.operationType]
                                                               : tree.typeOf(tree.child(id));
    const bool isArithmetic = contains(std::string_view("+-*/%"), node.name[0]);
    int cost = node.name == "*" && feedsAddition(tree, id) ? 0 : 1;
    if (contains(std::string_view("/%"), node.name[0]))
        cost = tree[tree.child(id, 1)].isConstant ? 2 : Effort::division;
    if (isDoubleType(tree, type) && isDoneInFloat(tree, id))
        return effort.addFloating(isArithmetic ? 1 : 0, cost, false);
    addOperation(tree, type, isArithmetic ? 1 : 0, cost, effort);
    if (node.kind == NodeKind::Assignment &&
        isDoubleType(tree, type) != isDoubleType(tree, tree.typeOf(id)))
        effort.doubleConversions += 2;
}

/// Whether the call is to a math function such as sincos, which stores through its last argument.
bool hasSecondResult(const SyntaxTree &tree, NodeId call)
{
    const std::vector<NodeId> &arguments = tree[call].children;
    return tree.scalarOf(tree.typeOf(arguments[0])).kind == TypeKind::Float &&
           tree.scalarOf(tree.typeOf(call)).kind == TypeKind::Float &&
           tree.typeOf(arguments.back()).kind == TypeKind::Pointer;
}

/// length, distance and normalize take one root of a sum of squares, however long the vector is.
void addNorm(const SyntaxTree &tree, const std::string &name, const SyntaxType &type,
             Effort &effort)
{
    addOperation(tree, type, 2, 1, effort);
    addOperation(tree, tree.scalarOf(type), 1, name.starts_with("fast_") ? 2 : Effort::division,
                 effort);
    if (!name.ends_with("length"))
        addOperation(tree, type, 1, 1, effort);
}

void addBuiltIn(const SyntaxTree &tree, NodeId call, Effort &effort)
{
    const std::string &name = tree[call].name;
    if (tree[call].children.empty() ||
        (builtInAccessOf(tree, call) && !hasSecondResult(tree, call)) ||
        startsWithAny(name, {"get_", "barrier", "work_group_", "sub_group_", "async_", "convert_",
                             "shuffle", "printf"})) {
        ++effort.instructions;
        return;
    }
    const SyntaxType &type = tree.typeOf(tree.child(call));
    if (isAmong(name, {"fma", "mad", "dot"}))
        return addOperation(tree, type, 2, 1, effort);
    if (isAmong(name, {"mix", "cross"}))
        return addOperation(tree, type, 3, 2, effort);
    if (isAmong(name, {"degrees", "radians", "fdim", "fract", "modf"}))
        return addOperation(tree, type, 1, 2, effort);
    if (name.ends_with("length") || name.ends_with("distance") || name.ends_with("normalize"))
        return addNorm(tree, name, type, effort);
    if (tree.scalarOf(type).kind != TypeKind::Float || name.starts_with("is") ||
        isAmong(name, {"fabs", "fmin", "fmax", "min", "max", "clamp", "select", "copysign", "sign",
                       "step", "floor", "ceil", "trunc", "rint", "round", "signbit", "bitselect",
                       "maxmag", "minmag"}))
        return addOperation(tree, type, 0, 1, effort);
    if (startsWithAny(name, {"native_", "half_", "fast_", "rsqrt"}))
        return addOperation(tree, type, 1, 2, effort);
    addOperation(tree, type, 1, name == "sqrt" ? Effort::division : Effort::mathFunction, effort);
}

/// vload4(offset, p), vstore_half2(value, offset, p) and their like.
BuiltInAccess vectorAccessOf(const SyntaxTree &tree, NodeId call)
{
    const SyntaxNode &node = tree[call];
    const std::size_t digits = node.name.find_first_of("123456789");
    const int count = digits == std::string::npos
                          ? 1
                          : static_cast<int>(std::strtol(&node.name[digits], nullptr, 10));
    SyntaxType moved = tree.elementOf(tree.typeOf(node.children.back()));
    moved.bytes *= count;
    moved.alignment = count == 3 ? moved.alignment : moved.bytes;
    const bool isPadded = count == 3 && node.name.find("a_half") != std::string::npos;
    return {siteFor(moved, node.name[1] == 'l' ? AccessSite::Kind::Load : AccessSite::Kind::Store),
            node.children.back(), node.children[node.children.size() - 2], isPadded ? 4 : count};
}

} // namespace

void addEffortOf(const SyntaxTree &tree, NodeId node, Effort &effort)
{
    switch (tree[node].kind) {
    case NodeKind::Binary:
    case NodeKind::Assignment:
        return addOperator(tree, node, effort);
    case NodeKind::Increment:
        return addOperation(tree, tree.typeOf(node), 1, 1, effort);
    case NodeKind::Call:
        return tree[node].declaration == noNode ? addBuiltIn(tree, node, effort) : void();
    case NodeKind::Cast:
        return addCast(tree, node, effort);
    case NodeKind::Subscript:
        effort.instructions += tree[tree.child(node, 1)].isConstant ? 0 : 1;
        return;
    case NodeKind::Conditional:
    case NodeKind::If:
    case NodeKind::Switch:
        ++effort.instructions;
        return;
    default:
        return;
    }
}

AccessSite siteFor(const SyntaxType &object, AccessSite::Kind kind)
{
    AccessSite site{.kind = kind, .usedBytes = static_cast<int>(object.bytes)};
    site.bytes = static_cast<int>(
        std::max<std::int64_t>(std::min({object.bytes, object.alignment, widestAccess}), 1));
    site.parts = std::max(site.usedBytes / site.bytes, 1);
    if (object.space == AddressSpace::Local)
        site.space = MemorySpace::Local;
    else if (object.space == AddressSpace::Generic)
        site.space = MemorySpace::Generic;
    else if (object.space != AddressSpace::Global)
        site.space = MemorySpace::Private;
    return site;
}

std::optional<BuiltInAccess> builtInAccessOf(const SyntaxTree &tree, NodeId call)
{
    using Kind = AccessSite::Kind;
    const SyntaxNode &node = tree[call];
    if (node.declaration != noNode || node.children.empty())
        return {};
    if (startsWithAny(node.name, {"read_image", "write_image"})) {
        const bool reads = node.name[0] == 'r';
        BuiltInAccess access{siteFor(tree.typeOf(reads ? call : node.children.back()),
                                     reads ? Kind::Load : Kind::Store)};
        access.site.space = MemorySpace::Image;
        return access;
    }
    if (startsWithAny(node.name, {"vload", "vstore"}) && node.children.size() >= 2)
        return vectorAccessOf(tree, call);
    if (const NodeId last = node.children.back(); hasSecondResult(tree, call))
        return BuiltInAccess{siteFor(tree.elementOf(tree.typeOf(last)), Kind::Store), last};
    const SyntaxType &first = tree.typeOf(node.children[0]);
    if (!startsWithAny(node.name, {"atomic_", "atom_"}) || first.kind != TypeKind::Pointer)
        return {};
    const auto says = [&](const char *word) { return node.name.find(word) != std::string::npos; };
    const Kind plain = says("_load") ? Kind::Load : Kind::Store;
    BuiltInAccess access{
        siteFor(tree.elementOf(first),
                says("_load") || says("_store") || says("_init") ? plain : Kind::Atomic),
        node.children[0]};
    access.site.isSum = (says("_add") || says("_sub") || says("_inc") || says("_dec")) &&
                        tree.typeOf(call).kind != TypeKind::Float;
    access.site.addsOne = says("_inc") || (says("_add") && tree[node.children.at(1)].integer == 1);
    return access;
}

std::int64_t indexedArrayBytes(const SyntaxTree &tree, NodeId object)
{
    bool isIndexed = false;
    while (tree[object].kind != NodeKind::Reference) {
        const SyntaxNode &node = tree[object];
        if (node.kind == NodeKind::Subscript)
            isIndexed = isIndexed || !tree[node.children[1]].isConstant;
        else if (node.kind != NodeKind::Member && node.kind != NodeKind::Decay &&
                 node.kind != NodeKind::Parentheses)
            return 0;
        object = node.children[0];
    }
    const SyntaxType &whole = tree.typeOf(object);
    return isIndexed && whole.space == AddressSpace::Private ? whole.bytes : 0;
}

} // namespace kwb
