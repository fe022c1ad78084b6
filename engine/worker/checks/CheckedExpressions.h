#pragma once

#include "common/syntax/TextEdits.h"
#include "worker/checks/CheckedMemory.h"

namespace kwb {

/// Turns the expressions of a kernel into statements that compute the same values, with checks.
class CheckedExpressions
{
public:
    /// `rewriteStatement` is called for the statements inside an expression.
    CheckedExpressions(CodeWriter &code, CheckedMemory &memory, TextEdits &edits,
                       std::function<void(NodeId)> rewriteStatement)
        : m_code(code), m_memory(memory), m_tree(code.tree), m_edits(edits),
          m_rewriteStatement(std::move(rewriteStatement))
    {}

    /// Replaces a whole expression by its checked form. `use` writes what follows from its value.
    void rewrite(NodeId expression, const std::function<void(const KernelValue &)> &use = {});
    /// Rewrites an initialiser, so that it also sets the object's companions.
    void initialise(const KernelObject &object, NodeId initialiser);

private:
    KernelValue evaluate(NodeId node);
    /// Whether the node can stay as it is: a constant without a fault.
    bool isFixed(NodeId node) const;
    KernelValue fixed(NodeId node);
    KernelValue opaque(NodeId node);
    KernelValue address(NodeId node);
    KernelValue cast(NodeId node);
    KernelValue reinterpreted(NodeId node);
    KernelValue unary(NodeId node);
    KernelValue binary(NodeId node);
    KernelValue logical(NodeId node);
    KernelValue moved(const KernelValue &pointer, const std::string &sign,
                      const KernelValue &index);
    /// The multiplication that a compiler would fuse with the sum that `node` is an operand of.
    NodeId fusedProduct(NodeId node, std::string_view sum) const;
    KernelValue assignment(NodeId node);
    KernelValue increment(NodeId node);
    KernelValue conditional(NodeId node);
    KernelValue call(NodeId node);
    KernelValue vector(NodeId list);
    KernelValue statementExpression(NodeId node);

    // These are in CheckedObjects.cpp.
    KernelObject objectOf(NodeId node);
    KernelObject wholeOf(NodeId part);
    KernelObject element(NodeId node);
    KernelObject component(NodeId node);
    KernelObject member(NodeId node);
    KernelObject swizzled(NodeId node);
    KernelValue compoundLiteral(NodeId node);
    KernelObject partAt(KernelObject whole, const SyntaxType &type, std::int64_t offset) const;
    void initialiseParts(const KernelObject &object, const std::vector<NodeId> &values,
                         std::size_t &next);
    void initialiseUnplaced(NodeId initialiser);

    CodeWriter &m_code;
    CheckedMemory &m_memory;
    const SyntaxTree &m_tree;
    TextEdits &m_edits;
    std::function<void(NodeId)> m_rewriteStatement;
};

/// Whether values of the type can be neither copied to a variable nor computed with.
bool isOpaque(const SyntaxType &type);

} // namespace kwb
