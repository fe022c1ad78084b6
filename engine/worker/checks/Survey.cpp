#include "worker/checks/Survey.h"

#include <algorithm>

namespace kwb {
namespace {

bool isCollectiveFunction(const std::string &name)
{
    return name == "barrier" || name == "wait_group_events" || name.find("group_") != name.npos;
}

} // namespace

Survey::Survey(const SyntaxTree &syntax, NodeId kernel)
    : tree(syntax), functions(syntax.functionsReachedFrom(kernel))
{
    for (const NodeId function : functions) {
        for (NodeId id = function, end = tree.endOf(function); id < end; ++id)
            visit(id);
    }
    for (const NodeId variable : m_addressed)
        noteType(tree.typeOf(variable), tree.typeOf(variable).space);
}

void Survey::visit(NodeId id)
{
    const SyntaxNode &node = tree[id];
    const SyntaxType &type = tree.typeOf(id);
    if (type.kind == TypeKind::Record)
        noteType(type, AddressSpace::Private);
    if (type.kind == TypeKind::Array || type.space == AddressSpace::Local)
        noteType(type, type.space);
    if (type.kind == TypeKind::Pointer)
        noteType(tree.elementOf(type), tree.elementOf(type).space);

    if (node.kind == NodeKind::Variable && !node.children.empty()) {
        m_origins[id].push_back(node.children[0]);
    } else if (node.kind == NodeKind::Assignment || node.kind == NodeKind::Increment) {
        const NodeId variable = variableOf(node.children[0]);
        m_assigned.insert(variable);
        m_origins[variable].push_back(node.name == "=" ? node.children[1] : id);
    } else if (node.kind == NodeKind::AddressOf && variableOf(node.children[0]) != noNode) {
        m_addressed.insert(variableOf(node.children[0]));
        m_assigned.insert(variableOf(node.children[0]));
    } else if (node.kind == NodeKind::Call && node.declaration != noNode) {
        const std::vector<NodeId> &parameters = tree[node.declaration].children;
        for (std::size_t i = 0; i < std::min(node.children.size(), parameters.size()); ++i)
            m_origins[parameters[i]].push_back(node.children[i]);
    } else if (node.kind == NodeKind::Cast && type.kind == TypeKind::Pointer) {
        visitCast(id);
    }
}

void Survey::visitCast(NodeId id)
{
    const SyntaxType &from = tree.typeOf(tree.child(id));
    const SyntaxType &target = tree.elementOf(tree.typeOf(id));
    if (tree[id].name == "IntegralToPointer") {
        makesShadowedPointers = makesShadowedPointers || target.space != AddressSpace::Global;
        changesPointerTypes = true;
    } else if (from.kind == TypeKind::Pointer && tree.elementOf(from).name != target.name) {
        changesPointerTypes = true;
    }
}

void Survey::noteType(const SyntaxType &type, AddressSpace space)
{
    if (space == AddressSpace::Private || space == AddressSpace::Generic)
        privateGranule = std::min(privateGranule, smallestScalarIn(type));
    if (space == AddressSpace::Local || space == AddressSpace::Generic)
        localGranule = std::min(localGranule, smallestScalarIn(type));
}

std::int64_t Survey::smallestScalarIn(const SyntaxType &type) const
{
    if (type.kind == TypeKind::Array || type.kind == TypeKind::Vector)
        return smallestScalarIn(tree.elementOf(type));
    std::int64_t smallest = type.bytes > 0 && type.kind != TypeKind::Record ? type.bytes : 8;
    if (type.declaration != noNode) {
        for (const NodeId member : tree[type.declaration].children) {
            if (tree[member].kind == NodeKind::Field)
                smallest = std::min(smallest, smallestScalarIn(tree.typeOf(member)));
        }
    }
    return smallest;
}

bool Survey::isInMemory(NodeId variable) const
{
    const SyntaxType &type = tree.typeOf(variable);
    return type.kind == TypeKind::Array || type.kind == TypeKind::Record ||
           type.space != AddressSpace::Private || tree[variable].isStatic ||
           m_addressed.contains(variable);
}

bool Survey::startsUnset(NodeId variable) const
{
    if (variable == noNode || tree[variable].kind != NodeKind::Variable)
        return false;
    const auto isOwnName = [&](const SyntaxNode &node) {
        return node.kind == NodeKind::Reference && node.declaration == variable;
    };
    return tree[variable].children.empty() ||
           (!isInMemory(variable) &&
            std::any_of(&tree[variable], tree.nodes.data() + tree.endOf(variable), isOwnName));
}

std::vector<NodeId> Survey::originsOf(NodeId variable) const
{
    const auto found = m_origins.find(variable);
    return variable != noNode && found != m_origins.end() ? found->second : std::vector<NodeId>();
}

NodeId Survey::variableOf(NodeId object) const
{
    for (;; object = tree.child(object)) {
        const NodeKind kind = tree[object].kind;
        if (kind == NodeKind::Reference)
            return tree[object].declaration;
        const bool isPart =
            kind == NodeKind::Member || kind == NodeKind::Swizzle || kind == NodeKind::Subscript;
        if (kind != NodeKind::Parentheses && kind != NodeKind::Decay && !isPart)
            return noNode;
    }
}

bool Survey::isCollective(NodeId node) const
{
    for (NodeId id = node, end = tree.endOf(node); id < end; ++id) {
        const SyntaxNode &call = tree[id];
        if (call.kind != NodeKind::Call || call.name.starts_with("get_"))
            continue;
        const std::vector<NodeId> reached = call.declaration != noNode
                                                ? tree.functionsReachedFrom(call.declaration)
                                                : std::vector{id};
        for (const NodeId start : reached) {
            const auto isCollectiveCall = [](const SyntaxNode &each) {
                return each.kind == NodeKind::Call && !each.name.starts_with("get_") &&
                       isCollectiveFunction(each.name);
            };
            if (std::any_of(&tree[start], tree.nodes.data() + tree.endOf(start), isCollectiveCall))
                return true;
        }
    }
    return false;
}

} // namespace kwb
