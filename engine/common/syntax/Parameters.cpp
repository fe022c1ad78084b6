#include "common/syntax/Parameters.h"

#include "common/model/CodeText.h"

namespace kwb {

void appendParameter(const SyntaxTree &tree, TextEdits &edits, NodeId function,
                     const std::string &declarations)
{
    for (NodeId id = 0; id < std::ssize(tree.nodes); ++id) {
        const SyntaxNode &node = tree[id];
        if (node.kind != NodeKind::Function || (id != function && node.declaration != function))
            continue;
        const std::size_t open = tree.text.find('(', node.nameRange.end);
        const TextRange list{static_cast<int>(open) + 1,
                             static_cast<int>(skipBrackets(tree.text, open)) - 1};
        if (!node.children.empty() && tree[node.children[0]].kind == NodeKind::Parameter)
            edits.insert(list.end, ", " + declarations);
        else
            edits.replace(list, declarations); // The list may be `void`.
    }
}

void appendArgument(const SyntaxTree &tree, TextEdits &edits, NodeId call,
                    const std::string &values)
{
    edits.insert(tree[call].range.end - 1, (tree[call].children.empty() ? "" : ", ") + values);
}

} // namespace kwb
