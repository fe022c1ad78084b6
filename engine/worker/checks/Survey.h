#pragma once

#include "common/syntax/SyntaxTree.h"

#include <map>
#include <set>

namespace kwb {

/// Facts about all the code that a kernel runs, which the rewriting of single expressions needs.
class Survey
{
public:
    Survey(const SyntaxTree &syntax, NodeId kernel);

    /// Whether a variable or a parameter needs an address, and so a shadow in memory.
    bool isInMemory(NodeId variable) const;
    /// Whether the variable has no initialiser, or one that reads the variable itself.
    bool startsUnset(NodeId variable) const;
    /// Whether a variable, or a part of it, is assigned to after its declaration.
    bool isAssigned(NodeId variable) const { return m_assigned.contains(variable); }
    /// The expressions that a variable gets its values from, or that callers pass for a parameter.
    /// An assignment such as += stands for its own result.
    std::vector<NodeId> originsOf(NodeId variable) const;
    /// The variable that an object is, or is a member, a component or an element of, or noNode.
    NodeId variableOf(NodeId object) const;
    /// Whether the work-items of a group must run the node together, as they must a barrier.
    bool isCollective(NodeId node) const;

    const SyntaxTree &tree;
    std::vector<NodeId> functions;   ///< the kernel, and the functions that it reaches
    std::int64_t privateGranule = 8; ///< the smallest scalar in private arrays and structs
    std::int64_t localGranule = 8;
    bool changesPointerTypes = false;   ///< without that, no access can be misaligned
    bool makesShadowedPointers = false; ///< an integer becomes a pointer to private or local memory

private:
    void visit(NodeId id);
    void visitCast(NodeId id);
    void noteType(const SyntaxType &type, AddressSpace space);
    std::int64_t smallestScalarIn(const SyntaxType &type) const;

    std::set<NodeId> m_addressed;
    std::set<NodeId> m_assigned;
    std::map<NodeId, std::vector<NodeId>> m_origins;
};

} // namespace kwb
