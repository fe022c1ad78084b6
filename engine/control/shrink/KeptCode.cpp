#include "control/shrink/KeptCode.h"

#include "common/model/CodeText.h"
#include "common/model/Lists.h"

#include <utility>

namespace kwb {
namespace {

bool intersect(const NodeSet &a, const NodeSet &b)
{
    return std::ranges::any_of(a, [&](NodeId node) { return b.contains(node); });
}

/// Whether the statement is `if (...) return;` or the like, with or without braces.
bool isEarlyExit(const SyntaxTree &tree, NodeId statement)
{
    if (tree[statement].kind != NodeKind::If)
        return false;
    NodeId last = tree.child(statement, 1);
    if (tree[last].kind == NodeKind::Block && !tree[last].children.empty())
        last = tree[last].children.back();
    return tree[last].kind >= NodeKind::Goto && tree[last].kind <= NodeKind::Return;
}

} // namespace

KeptCode::KeptCode(const ParsedSource &source, const std::string &fileName, const ShrinkGoal &goal,
                   const std::vector<std::string> &kernels)
    : m_source(source)
{
    for (const NodeId function : source.nodesOf({NodeKind::Function})) {
        if (contains(kernels, source[function].name) && source.tree().bodyOf(function) != noNode)
            m_present.push_back(source[function].nameRange);
    }
    const Finding &finding = goal.fault ? *goal.fault : *goal.symptom;
    for (const SourceLine &line : sourceLinesOf(source.tree().text, fileName)) {
        if (line.file == finding.file && line.number == finding.line)
            m_lines.push_back(line.range);
    }
    append(m_present, m_lines);
    m_needsOutput = goal.symptom || !contains(std::array{Fault::OutOfBounds, Fault::Misaligned,
                                                         Fault::Race, Fault::BarrierDivergence},
                                              fromName<Fault>(finding.kind));
    for (const TextRange line : m_lines) {
        m_operands.merge(source.variablesIn(line));
        NodeSet visitedCalls;
        if (goal.fault)
            keepGuardsOf(line, visitedCalls);
        if (finding.kind == nameOf(Fault::Uninitialised))
            keepInitialisations(finding, line);
        if (finding.kind == nameOf(Fault::UnwrittenOutput))
            keepIndices(line);
        if (finding.kind != nameOf(Fault::Hang))
            continue;
        NodeId innermost = noNode;
        for (const NodeId loop : source.nodesOf({NodeKind::For, NodeKind::While, NodeKind::Do}))
            innermost = overlap(source[loop].range, line) ? loop : innermost;
        if (innermost != noNode)
            keepLoopControl(innermost);
    }
    if (goal.isUnchecked)
        keepAllGuards();
    m_sources = source.withSources(m_operands, source[0].range);
}

void KeptCode::keepWhole(NodeId statement)
{
    m_present.push_back(m_source[statement].range);
    m_frozen.push_back({m_source[statement].range, m_source[statement].range});
}

void KeptCode::keepExit(NodeId earlyExit)
{
    const SyntaxTree &tree = m_source.tree();
    const SyntaxNode &branch = tree[tree.child(earlyExit, 1)];
    m_present.push_back(branch.kind == NodeKind::Block ? tree[branch.children.back()].range
                                                       : branch.range);
}

/// Keeps each condition for as long as any code that it guards, and each index as it is.
void KeptCode::keepAllGuards()
{
    using enum NodeKind;
    const SyntaxTree &tree = m_source.tree();
    for (const NodeId node : m_source.nodesOf({If, For, While, Conditional, Subscript})) {
        const NodeId part = tree[node].isExpression()
                                ? tree.child(node, tree[node].kind == Subscript ? 1 : 0)
                                : m_source.conditionOf(node);
        m_frozen.push_back({tree[part].range, tree[node].range});
        if (isEarlyExit(tree, node) && tree[tree[node].parent].children.back() != node)
            keepExit(node);
    }
}

/// A guard is a condition on the way to `place` that tests a variable which is used there, or one
/// from which such a variable is initialised.
void KeptCode::keepGuardsOf(TextRange place, NodeSet &visitedCalls)
{
    const SyntaxTree &tree = m_source.tree();
    NodeSet tested = m_source.variablesIn(place);
    for (const NodeId variable : NodeSet(tested)) {
        for (const NodeId initialiser : tree[variable].children)
            tested.merge(m_source.variablesIn(tree[initialiser].range));
    }
    using enum NodeKind;
    for (const NodeId node : m_source.nodesOf({If, For, While, Conditional})) {
        const NodeId condition =
            tree[node].kind == Conditional ? tree.child(node) : m_source.conditionOf(node);
        if (!intersect(m_source.variablesIn(tree[condition].range), tested))
            continue;
        const bool leavesBefore = isEarlyExit(tree, node) && tree[node].range.end <= place.begin &&
                                  tree[tree[node].parent].range.contains(place);
        if (leavesBefore)
            keepExit(node);
        if (leavesBefore || overlap(tree[node].range, place))
            m_frozen.push_back({tree[condition].range, tree[node].range});
    }
    for (const NodeId call : m_source.nodesOf({Call})) {
        const NodeId callee = tree[call].declaration;
        if (callee != noNode && tree[callee].range.contains(place) &&
            visitedCalls.insert(call).second)
            keepGuardsOf(tree[call].range, visitedCalls);
    }
}

void KeptCode::keepInitialisations(const Finding &fault, TextRange line)
{
    const SyntaxTree &tree = m_source.tree();
    for (const auto &[expression, variable] : m_source.writes()) {
        const SyntaxNode &write = tree[expression];
        const bool isUpdate =
            write.kind == NodeKind::Increment ||
            (write.kind == NodeKind::Assignment &&
             (write.name != "=" ||
              m_source.variablesIn(tree[write.children[1]].range).contains(variable)));
        const NodeId statement = m_source.statementOf(expression);
        const bool isNamed = findToken(fault.message, tree[variable].name) != std::string::npos;
        if (isUpdate || !isNamed || statement == noNode || write.range.begin >= line.begin ||
            !m_source.variablesIn(line).contains(variable))
            continue;
        // What is written may change, but not where.
        const TextRange target =
            write.kind == NodeKind::Assignment ? tree[write.children[0]].range : write.range;
        m_present.push_back(target);
        m_frozen.push_back({target, target});
        for (NodeId outer = statement; outer != noNode; outer = tree[outer].parent) {
            if (const NodeId condition = m_source.conditionOf(outer); condition != noNode)
                m_frozen.push_back({tree[condition].range, tree[outer].range});
        }
    }
}

/// Which elements a store reaches is the whole finding, so its indices keep their initial values.
void KeptCode::keepIndices(TextRange line)
{
    const SyntaxTree &tree = m_source.tree();
    for (const ParsedSource::Write &write : m_source.writes()) {
        const SyntaxNode &store = tree[write.expression];
        if (store.kind != NodeKind::Assignment || !overlap(store.range, line))
            continue;
        for (const NodeId variable : m_source.variablesIn(tree[store.children[0]].range)) {
            for (const NodeId initialiser : tree[variable].children)
                m_frozen.push_back({tree[initialiser].range, tree[variable].range});
        }
    }
}

/// Keeps whatever could end the loop: its condition, its exits, and the writes that they depend on.
void KeptCode::keepLoopControl(NodeId loop)
{
    const SyntaxTree &tree = m_source.tree();
    const TextRange range = tree[loop].range;
    NodeSet tested;
    const auto keepConditionsAround = [&](NodeId node) {
        for (; node != tree[loop].parent; node = tree[node].parent) {
            if (const NodeId condition = m_source.conditionOf(node); condition != noNode) {
                m_frozen.push_back({tree[condition].range, range});
                tested.merge(m_source.variablesIn(tree[condition].range));
            }
        }
    };
    keepConditionsAround(loop);
    for (const NodeId exit :
         m_source.nodesOf({NodeKind::Break, NodeKind::Return, NodeKind::Goto})) {
        if (!range.contains(tree[exit].range))
            continue;
        m_present.push_back(tree[exit].range);
        keepConditionsAround(exit);
    }
    for (std::size_t before = 0; std::exchange(before, tested.size()) != tested.size();) {
        tested = m_source.withSources(tested, range);
        for (const auto &[expression, variable] : m_source.writes()) {
            if (!tested.contains(variable) || expression < loop || expression >= tree.endOf(loop))
                continue;
            keepWhole(expression);
            keepConditionsAround(expression);
        }
    }
    for (const NodeId variable : tested) {
        for (const NodeId initialiser : tree[variable].children)
            m_frozen.push_back({tree[initialiser].range, tree[variable].range});
    }
    m_operands.merge(tested);
}

bool KeptCode::allows(const SourceEdit &edit) const
{
    const auto isAllowed = [this](TextRange cut) {
        return std::ranges::none_of(m_present, std::bind_front(&TextRange::contains, cut)) &&
               std::ranges::none_of(m_frozen, [&](const Frozen &frozen) {
                   return overlap(cut, frozen.range) && !cut.contains(frozen.owner);
               });
    };
    // An operand of the finding may be replaced only by a variable of which it is a plain copy.
    const SyntaxTree &tree = m_source.tree();
    const bool changesOperand =
        m_operands.contains(edit.variable) &&
        tree[tree.stripped(tree.child(edit.variable))].kind != NodeKind::Reference;
    return std::ranges::all_of(edit.cuts, isAllowed, &Cut::range) && !changesOperand &&
           std::ranges::all_of(m_source.uses(), [&](const ParsedSource::Use &use) {
               return use.declaration != edit.variable || isAllowed(use.place);
           });
}

bool KeptCode::touchesFinding(const SourceEdit &edit) const
{
    return m_operands.contains(edit.variable) ||
           std::ranges::any_of(edit.cuts, [this](const Cut &cut) {
               return std::ranges::any_of(m_lines, std::bind_front(overlap, cut.range));
           });
}

bool KeptCode::feedsFinding(TextRange range) const
{
    return std::ranges::any_of(m_source.writes(), [&](const ParsedSource::Write &write) {
        return m_sources.contains(write.variable) &&
               range.contains(m_source[write.expression].range);
    });
}

NodeId KeptCode::lastOutput() const
{
    const SyntaxTree &tree = m_source.tree();
    NodeSet results;
    for (const auto &[expression, variable] : m_source.writes()) {
        if (touchesFinding({{{tree[expression].range}}}))
            results.insert(variable);
    }
    for (const NodeId variable : m_source.nodesOf({NodeKind::Variable})) {
        if (touchesFinding({{{tree[variable].range}}}))
            results.insert(variable);
    }
    // An output that depends on the finding's line is best, and then one in the kernel itself.
    std::tuple best{false, false, noNode};
    for (const auto &[expression, variable] : m_source.writes()) {
        if (!m_needsOutput || tree[variable].kind != NodeKind::Parameter ||
            tree.typeOf(variable).kind < TypeKind::Pointer ||
            tree.typeOf(variable).kind == TypeKind::Record)
            continue;
        NodeSet read = m_source.variablesIn(tree[expression].range);
        read.erase(variable);
        best = std::max(best, {intersect(m_source.withSources(read, tree[0].range), results),
                               tree[tree[variable].parent].isKernel, expression});
    }
    return std::get<NodeId>(best);
}

} // namespace kwb
