#pragma once

#include "common/model/Plan.h"
#include "control/shrink/Cuts.h"

#include <set>

namespace kwb {

using NodeSet = std::set<NodeId>;

/// A program's syntax tree, with where each declaration is used and each variable is written.
///
/// Uses are found by name and scope, and not from the tree's references. They therefore include
/// types, the bodies of macros, and code that Clang could not read.
class ParsedSource
{
public:
    /// A word that names a declaration, or a macro whose body does.
    struct Use {
        TextRange place;
        NodeId declaration = noNode;
    };

    /// An expression that may change a variable, or what the variable points to.
    struct Write {
        NodeId expression = noNode;
        NodeId variable = noNode;
    };

    /// Text that declares something, and can be deleted if nothing uses that.
    struct Definition {
        TextRange range;
        std::vector<NodeId> declarations;
    };

    /// Throws SourceDeclined.
    ParsedSource(const Program &program, Api api);

    const SyntaxTree &tree() const { return m_tree; }
    const SyntaxNode &operator[](NodeId node) const { return m_tree[node]; }
    /// The text without directives and the contents of literals.
    const std::string &code() const { return m_code; }
    /// All nodes of these kinds, in the order of the text.
    std::vector<NodeId> nodesOf(std::initializer_list<NodeKind> kinds) const;

    const std::vector<Use> &uses() const { return m_uses; }
    const std::vector<Write> &writes() const { return m_writes; }
    const std::vector<Definition> &definitions() const { return m_definitions; }
    bool isUsed(NodeId declaration) const { return m_used.contains(declaration); }
    bool isWritten(NodeId variable) const;
    /// Whether a part of the text has a barrier or a fence.
    bool synchronises(TextRange range) const;
    /// The variables and parameters that a part of the text names.
    NodeSet variablesIn(TextRange range) const;
    /// The variables, and all from which they are computed by writes that lie in `within`.
    NodeSet withSources(NodeSet variables, TextRange within) const;

    /// Clang's range of a declaration may leave out attributes and macros such as __shared__ in
    /// front, and the semicolon. This range has them.
    TextRange wholeDeclaration(NodeId node) const;
    /// The condition of an if, a loop or a switch; otherwise noNode.
    NodeId conditionOf(NodeId statement) const;
    bool isLoop(NodeId node) const;
    /// The innermost statement around a node, or the node itself; noNode outside functions.
    NodeId statementOf(NodeId node) const;

    /// The text with the edits made, and without the definitions whose last use they delete.
    /// Definitions that contain one of the `kept` ranges stay.
    std::string edited(const std::vector<SourceEdit> &edits,
                       const std::vector<TextRange> &kept) const;

private:
    TextRange scopeOf(NodeId declaration) const;
    void findUses();
    void findWrites();
    void findDefinitions(NodeId scope);
    void findLocalDefinitions();
    /// The variable at the root of an expression such as `a.rows[i].x`, or noNode.
    NodeId rootVariableOf(NodeId expression) const;

    SyntaxTree m_tree;
    std::string m_code;
    std::vector<Use> m_uses; ///< in the order of the text
    NodeSet m_used;
    std::vector<Write> m_writes;
    std::vector<NodeId> m_barriers;
    std::vector<Definition> m_definitions;
};

} // namespace kwb
