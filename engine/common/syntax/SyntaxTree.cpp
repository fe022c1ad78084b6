#include "common/syntax/SyntaxTree.h"

#include <set>

namespace kwb {

const SyntaxType &SyntaxTree::scalarOf(const SyntaxType &type) const
{
    return type.kind == TypeKind::Vector ? elementOf(type) : type;
}

std::string_view SyntaxTree::textOf(NodeId node) const
{
    const TextRange range = nodes[node].range;
    return std::string_view(text).substr(range.begin, range.end - range.begin);
}

NodeId SyntaxTree::endOf(NodeId node) const
{
    while (!nodes[node].children.empty())
        node = nodes[node].children.back();
    return node + 1;
}

NodeId SyntaxTree::stripped(NodeId node) const
{
    while ((nodes[node].kind == NodeKind::Parentheses || nodes[node].isImplicit) &&
           nodes[node].children.size() == 1)
        node = child(node);
    return node;
}

NodeId SyntaxTree::enclosing(NodeId node, NodeKind kind) const
{
    do
        node = nodes[node].parent;
    while (node != noNode && nodes[node].kind != kind);
    return node;
}

NodeId SyntaxTree::bodyOf(NodeId function) const
{
    const std::vector<NodeId> &parts = nodes[function].children;
    return !parts.empty() && nodes[parts.back()].kind == NodeKind::Block ? parts.back() : noNode;
}

NodeId SyntaxTree::kernelNamed(std::string_view name) const
{
    for (NodeId node = 0; node < std::ssize(nodes); ++node) {
        if (nodes[node].isKernel && nodes[node].name == name && bodyOf(node) != noNode)
            return node;
    }
    return noNode;
}

std::vector<NodeId> SyntaxTree::functionsReachedFrom(NodeId function) const
{
    std::set<NodeId> reached{function};
    for (std::vector<NodeId> pending{function}; !pending.empty();) {
        const NodeId caller = pending.back();
        pending.pop_back();
        for (NodeId node = caller, end = endOf(caller); node < end; ++node) {
            const NodeId callee = nodes[node].declaration;
            if (callee != noNode && nodes[callee].kind == NodeKind::Function &&
                bodyOf(callee) != noNode && reached.insert(callee).second)
                pending.push_back(callee);
        }
    }
    return {reached.begin(), reached.end()};
}

} // namespace kwb
