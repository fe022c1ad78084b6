#include "control/shrink/Hazards.h"

#include "common/model/Lists.h"

#include <fmt/core.h>

#include <utility>

namespace kwb {
namespace {

/// Finds the variables whose values depend on a kernel's arguments, on the work-item, or on a
/// branch. All others are constants in effect. What the finding's own line writes does not count.
class VaryingValues
{
public:
    VaryingValues(const ParsedSource &source, const KeptCode &kept)
        : m_source(source), m_tree(source.tree()), m_writes(source.writes())
    {
        std::erase_if(m_writes, [&](const ParsedSource::Write &write) {
            return kept.touchesFinding({{{m_tree[write.expression].range}}});
        });
        const std::vector<NodeId> calls = source.nodesOf({NodeKind::Call});
        for (const NodeId parameter : source.nodesOf({NodeKind::Parameter})) {
            if (!contains(calls, m_tree[parameter].parent,
                          [this](NodeId call) { return m_tree[call].declaration; }))
                m_varying.insert(parameter);
        }
        for (const auto &[expression, variable] : m_writes) {
            if (isConditional(expression, variable))
                m_varying.insert(variable);
        }
        for (std::size_t before = 0;
             std::exchange(before, m_varying.size() + 1) <= m_varying.size();)
            spread(calls);
    }

    bool isVaryingVariable(NodeId variable) const { return m_varying.contains(variable); }

    bool isVarying(NodeId expression) const
    {
        for (NodeId id = expression, end = m_tree.endOf(expression); id < end; ++id) {
            const SyntaxNode &node = m_tree[id];
            const bool isBuiltIn = node.declaration == noNode;
            // A built-in variable is one like threadIdx.
            if (m_varying.contains(node.declaration) ||
                (isBuiltIn && node.kind == NodeKind::Reference && node.isObject) ||
                (isBuiltIn && node.kind == NodeKind::Call &&
                 (node.name.starts_with("get_") || node.children.empty())))
                return true;
        }
        return false;
    }

private:
    bool isConditional(NodeId write, NodeId variable) const
    {
        for (NodeId outer = write; outer != noNode; outer = m_tree[outer].parent) {
            if (m_source.conditionOf(outer) != noNode &&
                !m_tree[m_tree[outer].children.back()].range.contains(m_tree[variable].range))
                return true;
        }
        return false;
    }

    void spread(const std::vector<NodeId> &calls)
    {
        for (const NodeId variable : m_source.nodesOf({NodeKind::Variable})) {
            if (isVarying(variable))
                m_varying.insert(variable);
        }
        for (const auto &[expression, variable] : m_writes) {
            if (isVarying(expression))
                m_varying.insert(variable);
        }
        for (const NodeId call : calls) {
            const NodeId callee = m_tree[call].declaration;
            if (callee == noNode || m_tree[callee].kind != NodeKind::Function)
                continue;
            const std::vector<NodeId> &arguments = m_tree[call].children;
            for (std::size_t i = 0; i < std::min(arguments.size(), m_tree[callee].children.size());
                 ++i) {
                if (isVarying(arguments[i]))
                    m_varying.insert(m_tree[callee].children[i]);
            }
            if (arguments.empty() && isVarying(callee))
                m_varying.insert(callee);
        }
    }

    const ParsedSource &m_source;
    const SyntaxTree &m_tree;
    std::vector<ParsedSource::Write> m_writes;
    NodeSet m_varying;
};

bool cannotEnd(const ParsedSource &source, NodeId loop)
{
    const NodeId end = source.tree().endOf(loop);
    const NodeSet tested = source.variablesIn(source[source.conditionOf(loop)].range);
    for (NodeId node = loop; node < end; ++node) {
        if (contains(std::array{NodeKind::Break, NodeKind::Return, NodeKind::Goto},
                     source[node].kind))
            return false;
    }
    return source[source.conditionOf(loop)].integer != 0 &&
           std::ranges::none_of(source.writes(), [&](const ParsedSource::Write &write) {
               return write.expression > loop && write.expression < end &&
                      tested.contains(write.variable);
           });
}

bool isFoldedByCompiler(const ParsedSource &source, const VaryingValues &values, NodeId node)
{
    const SyntaxTree &tree = source.tree();
    if (tree[node].kind == NodeKind::Call)
        return tree[node].declaration == noNode &&
               tree.scalarOf(tree.typeOf(node)).kind == TypeKind::Float && !values.isVarying(node);
    return (tree[node].name.starts_with('/') || tree[node].name.starts_with('%')) &&
           tree[tree.stripped(tree.child(node, 1))].kind != NodeKind::Literal &&
           !values.isVarying(tree.child(node, 1));
}

bool isAboutUndefinedValue(const std::string &warning)
{
    return std::ranges::any_of(std::array{"uninitialized]", "-Wreturn-type]", "-Wdivision-by-zero]",
                                          "-Warray-bounds]", "-Wimplicit-function-declaration]"},
                               [&](const char *option) { return warning.ends_with(option); });
}

} // namespace

std::set<std::string> hazardsOf(const ParsedSource &source, const KeptCode &kept,
                                const ShrinkGoal &goal)
{
    using enum NodeKind;
    const SyntaxTree &tree = source.tree();
    std::set<std::string> hazards(tree.errors.begin(), tree.errors.end());
    for (const std::string &warning : filtered(tree.warnings, isAboutUndefinedValue))
        hazards.insert(warning);
    const auto add = [&](NodeId node, const char *what) {
        hazards.insert(fmt::format("{}:{}: {} {}", tree.files[tree[node].file], tree[node].line,
                                   what, tree[node].name));
    };
    for (const NodeId variable : source.nodesOf({Variable})) {
        if (tree[variable].children.empty() && source.isUsed(variable) &&
            !source.isWritten(variable))
            add(variable, "unwritten");
    }
    for (const NodeId loop : source.nodesOf({For, While, Do})) {
        if (cannotEnd(source, loop))
            add(loop, "endless");
    }
    const VaryingValues values(source, kept);
    for (const NodeId operand : kept.operands()) {
        if (goal.fault && !values.isVaryingVariable(operand))
            hazards.insert("constant " + tree[operand].name);
    }
    for (const NodeId node : source.nodesOf({Call, Binary, Assignment})) {
        if (!goal.fault && isFoldedByCompiler(source, values, node))
            add(node, "folded");
    }
    return hazards;
}

} // namespace kwb
