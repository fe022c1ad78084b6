#pragma once

#include "control/shrink/Goal.h"
#include "control/shrink/ParsedSource.h"

namespace kwb {

/// The code that makes a finding what it is, although a run might not miss it. A guard that is
/// wrong by one, or an initialisation on the wrong path, is the very bug. Without it the same
/// work-item would still fail, but for a reason that the user's kernel does not have.
class KeptCode
{
public:
    /// `kernels` are the names of the functions that the scenario launches.
    KeptCode(const ParsedSource &source, const std::string &fileName, const ShrinkGoal &goal,
             const std::vector<std::string> &kernels);

    /// Ranges that may not be deleted as a whole.
    const std::vector<TextRange> &ranges() const { return m_present; }
    bool allows(const SourceEdit &edit) const;
    /// Whether the edit changes the finding's own line.
    bool touchesFinding(const SourceEdit &edit) const;
    /// The variables on the finding's line.
    const NodeSet &operands() const { return m_operands; }
    /// Whether the text writes a variable on which the finding's line depends.
    bool feedsFinding(TextRange range) const;
    /// The write to an output that is best kept to the last, or noNode. A bad value counts only if
    /// it is used, and a compiler drops code whose result is not.
    NodeId lastOutput() const;

private:
    /// Text that may not be changed, unless all of its `owner` is deleted.
    struct Frozen {
        TextRange range;
        TextRange owner;
    };

    void keepWhole(NodeId statement);
    void keepExit(NodeId earlyExit);
    void keepAllGuards();
    void keepGuardsOf(TextRange place, NodeSet &visitedCalls);
    void keepInitialisations(const Finding &fault, TextRange line);
    void keepIndices(TextRange line);
    void keepLoopControl(NodeId loop);

    const ParsedSource &m_source;
    std::vector<TextRange> m_lines; ///< several if a header is included more than once
    bool m_needsOutput = true;
    NodeSet m_operands;
    NodeSet m_sources; ///< of the operands
    std::vector<TextRange> m_present;
    std::vector<Frozen> m_frozen;
};

} // namespace kwb
