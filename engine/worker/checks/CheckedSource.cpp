#include "worker/checks/CheckedSource.h"

#include "common/model/CodeText.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "common/syntax/Parameters.h"
#include "common/syntax/Parser.h"
#include "worker/checks/CheckedExpressions.h"
#include "worker/checks/DeviceState.h"

#include <algorithm>

namespace kwb {
namespace {

constexpr std::string_view contextSetUp = R"(
kwb_origin kwb_origins[KWB_ORIGINS];
kwb_context kwb_own_context = {kwb_findings, 0, kwb_origins,
    get_global_id(0) + kwb_shape.s0 * (get_global_id(1) + kwb_shape.s1 * get_global_id(2))};
__private kwb_context *const kwb = &kwb_own_context;
)";

constexpr std::string_view shadowSetUp = R"(
kwb->shared = kwb_shared;
if (!KWB_SHADOW_IS_LOCAL)
    kwb->shared += (get_group_id(0) + kwb_shape.s2 * (get_group_id(1) + kwb_shape.s3 * get_group_id(2)))
                   % kwb_shape.s5 * kwb_shape.s4;
KWB_EACH_OF(kwb_i, kwb_shape.s4) kwb->shared[kwb_i] = KWB_UNSET;
barrier(KWB_FENCE);
)";

/// Rewrites the statements and the signatures of a kernel and of the functions that it calls.
class FunctionRewriter
{
public:
    FunctionRewriter(const Survey &survey, CheckedSource &source)
        : m_tree(survey.tree), m_source(source), m_edits(m_tree.text), m_code(survey, source),
          m_memory(m_code),
          m_expressions(m_code, m_memory, m_edits, [this](NodeId node) { statement(node); })
    {}

    void rewrite(NodeId function)
    {
        m_parameters.clear();
        m_result = {};
        m_isKernel = m_tree[function].isKernel;
        if (!m_isKernel)
            m_parameters.emplace_back("__private kwb_context *kwb");
        const NodeId body = m_tree.bodyOf(function);
        const std::vector<NodeId> parameters(m_tree[function].children.begin(),
                                             m_tree[function].children.end() - 1);
        std::string arrival = m_code.captured([&] {
            for (int i = 0; i < std::ssize(parameters); ++i)
                m_memory.adopt(parameters[i], m_isKernel ? kernelParameter(parameters[i], i)
                                                         : companionParameters(parameters[i], ""));
        });
        m_result = companionParameters(function, "*");
        statement(body);

        std::string start = m_memory.takeDeclarations() + arrival;
        if (m_isKernel) {
            append(m_parameters, {"ulong8 kwb_shape", "__global kwb_state *kwb_findings"});
            if (m_source.usesLocalMemory)
                m_parameters.emplace_back("KWB_SHARED uint *kwb_shared");
            start = std::string(contextSetUp).append(m_source.usesLocalMemory ? shadowSetUp : "") +
                    storedAddresses() + start;
        }
        const TextRange inside{m_tree[body].range.begin + 1, m_tree[body].range.end - 1};
        m_edits.replace(m_tree[body].range, fmt::format("{{{}{}{}}}", start, m_edits.textOf(inside),
                                                        m_isKernel ? "KWB_END;" : ""));
        appendParameter(m_tree, m_edits, function, joined(m_parameters, ", "));
    }

    std::string result()
    {
        for (const NodeId each : m_tree[0].children) {
            if (m_tree[each].kind != NodeKind::Function)
                continue;
            const NodeId definition =
                m_tree[each].declaration != noNode ? m_tree[each].declaration : each;
            const bool isReached = contains(m_code.survey.functions, definition);
            // Other functions may call those that have changed. They are not needed.
            if (!isReached && m_tree.bodyOf(each) != noNode)
                m_edits.replace(m_tree[m_tree.bodyOf(each)].range, "{}");
            else if (isReached && !m_tree[each].isKernel)
                m_edits.insert(m_tree[each].range.begin, specifiersFor(each));
        }
        return m_code.definedFunctions() + m_edits.result();
    }

private:
    /// A function that has grown may no longer be inlined. If it is `inline`, it then needs to be
    /// static. And PoCL 3.1 gives it the wrong memory if it is passed a kernel's __local variable.
    std::string specifiersFor(NodeId function) const
    {
        const SyntaxNode &node = m_tree[function];
        const std::string_view head =
            m_tree.textOf(function).substr(0, node.nameRange.begin - node.range.begin);
        const bool mayTakeLocal = std::ranges::any_of(node.children, [&](NodeId parameter) {
            const SyntaxType &type = m_tree.typeOf(parameter);
            const SyntaxType &target =
                type.kind == TypeKind::Pointer ? m_tree.elementOf(type) : type;
            return target.space >= AddressSpace::Local || target.kind == TypeKind::Record ||
                   target.kind == TypeKind::Pointer;
        });
        return std::string(node.isStatic || findToken(head, "extern") != head.npos ? ""
                                                                                   : "static ") +
               (mayTakeLocal && m_source.localWords > 0 ? "__attribute__((always_inline)) " : "");
    }

    std::string addParameter(const std::string &type)
    {
        std::string name = m_code.newName();
        m_parameters.push_back(type + ' ' + name);
        return name;
    }

    /// Adds parameters for the companions of a parameter, or with a `star` for those of a result.
    KernelValue companionParameters(NodeId node, const std::string &star)
    {
        const SyntaxType &type = m_tree.typeOf(node);
        const auto add = [&](const std::string &name) {
            return star + addParameter(star.empty() ? name : "__private " + name + " *");
        };
        KernelValue value{&type, m_tree[node].name};
        if (type.kind == TypeKind::Record && m_code.shadowWordsOf(type) > 0)
            value.taint = addParameter("__private uint *");
        else if (type.kind != TypeKind::Record && type.kind != TypeKind::Void && !isOpaque(type))
            value.taint = add(vectorName("uint", value.lanes()));
        if (type.kind == TypeKind::Pointer || type.kind == TypeKind::Image)
            value.region = add("kwb_region");
        if (type.kind == TypeKind::Pointer)
            value.offset = add("ulong");
        return value;
    }

    KernelValue kernelParameter(NodeId parameter, int index)
    {
        const SyntaxType &type = m_tree.typeOf(parameter);
        KernelValue value{&type, m_tree[parameter].name};
        if (m_code.survey.isAssigned(parameter) && type.kind != TypeKind::Record)
            value.taint = m_code.keep(vectorName("uint", value.lanes()), "0");
        if (type.kind != TypeKind::Pointer && type.kind != TypeKind::Image)
            return value;
        const bool isLocal = m_tree.elementOf(type).space == AddressSpace::Local;
        m_source.usesLocalMemory = m_source.usesLocalMemory || isLocal;
        const std::string extent = addParameter("ulong2");
        const std::string shadow = isLocal ? "KWB_LOCAL, " + extent + ".y" : "KWB_GLOBAL";
        value.region = m_code.keep(
            "kwb_region", fmt::format("{{{}.x, {}, {}}}", extent, m_source.regions.size(), shadow));
        if (type.kind == TypeKind::Pointer)
            value.offset = m_code.keep("ulong", isLocal ? "0" : extent + ".y");
        if (type.kind == TypeKind::Pointer && !isLocal)
            m_bases.emplace_back(m_source.regions.size(),
                                 fmt::format("(ulong){} - {}.y", value.text, extent));
        m_source.regions.push_back({{value.text, 0, m_tree.elementOf(type).bytes}, isLocal, index});
        return value;
    }

    /// Only the kernel can tell where its buffers lie. All work-items store the same addresses.
    std::string storedAddresses() const
    {
        std::string text;
        for (const auto &[region, base] : m_source.locatesPointers ? m_bases : decltype(m_bases)())
            text += fmt::format("if (KWB_EXTENTS(kwb->state)[{0}].address != {1}) "
                                "KWB_EXTENTS(kwb->state)[{0}].address = {1};\n",
                                region, base);
        return text;
    }

    void statement(NodeId node)
    {
        using enum NodeKind;
        const SyntaxNode &syntax = m_tree[node];
        if (syntax.kind == Assembly)
            m_code.decline(node, "inline assembly");
        if (syntax.kind == DeclarationStatement)
            return declarations(node);
        if (syntax.kind == Return)
            return returnStatement(node);
        const bool isLoop = syntax.kind == For || syntax.kind == While || syntax.kind == Do;
        const NodeId condition =
            isLoop || syntax.kind == If || syntax.kind == Switch
                ? m_tree.child(node, syntax.kind == For || syntax.kind == Do ? 1 : 0)
                : noNode;
        for (const NodeId part : syntax.children) {
            if (m_tree[part].isStatement())
                statement(part);
            else if (m_tree[part].isExpression())
                m_expressions.rewrite(part, [&](const KernelValue &value) {
                    m_code.confirm(part == condition ? value.taint : "");
                });
        }
        if (isLoop && !m_code.survey.isCollective(node))
            limitLoop(node, condition);
    }

    void limitLoop(NodeId loop, NodeId condition)
    {
        if (m_tree[condition].kind != NodeKind::Absent)
            return m_edits.wrap(m_tree[condition].range, "(", ") && KWB_GOES_ON");
        m_edits.wrap(m_tree[m_tree.child(loop, 3)].range, "{ if (!KWB_GOES_ON) break; ", "}");
    }

    void declarations(NodeId node)
    {
        // No statement can precede the first one of a `for`, so there only initialisers set taints.
        const bool startsLoop = m_tree[m_tree[node].parent].kind == NodeKind::For;
        std::string resets;
        for (const NodeId variable : m_tree[node].children) {
            const SyntaxType &type = m_tree.typeOf(variable);
            if (m_tree[variable].kind != NodeKind::Variable || m_tree[variable].isStatic ||
                type.space != AddressSpace::Private || isOpaque(type))
                continue;
            const std::vector<NodeId> &initialiser = m_tree[variable].children;
            const char *taint = m_code.survey.startsUnset(variable) ? "KWB_UNSET" : "0";
            resets += m_code.captured([&] { m_memory.reset(variable, taint); });
            if (initialiser.empty())
                continue;
            const KernelObject object = m_memory.objectOf(variable);
            if (startsLoop && object.variable && !type.isConst)
                m_expressions.rewrite(initialiser[0], [&](const KernelValue &value) {
                    m_memory.describe(object, value);
                });
            else
                m_expressions.initialise(object, initialiser[0]);
        }
        if (!startsLoop)
            m_edits.wrap(m_tree[node].range, resets, "");
    }

    void returnStatement(NodeId node)
    {
        for (const NodeId value : m_tree[node].children)
            m_expressions.rewrite(value, [&](const KernelValue &result) {
                m_code.assignCompanions(m_result, result);
            });
        if (m_isKernel)
            m_edits.wrap(m_tree[node].range, "{ KWB_END; ", "}");
    }

    const SyntaxTree &m_tree;
    CheckedSource &m_source;
    TextEdits m_edits;
    CodeWriter m_code;
    CheckedMemory m_memory;
    CheckedExpressions m_expressions;
    std::vector<std::pair<std::size_t, std::string>>
        m_bases; ///< of the kernel's buffers, by region

    // The function that is being rewritten.
    bool m_isKernel = false;
    std::vector<std::string> m_parameters; ///< those that it gains
    KernelValue m_result;
};

} // namespace

CheckedSource withChecks(const SyntaxTree &tree, const std::string &kernel)
{
    const NodeId root = tree.kernelNamed(kernel);
    if (root == noNode)
        throw SourceDeclined(fmt::format("Clang sees no kernel '{}' in the source.", kernel));
    const Survey survey(tree, root);
    CheckedSource source{.privateGranule = survey.privateGranule,
                         .localGranule = survey.localGranule};
    source.hasGlobalVariables = std::ranges::any_of(tree.nodes, [&](const SyntaxNode &node) {
        return node.kind == NodeKind::Variable &&
               tree.types[node.type].space == AddressSpace::Global;
    });
    FunctionRewriter rewriter(survey, source);
    // What the kernel sets up depends on what the other functions need.
    for (const NodeId function : survey.functions) {
        if (function != root)
            rewriter.rewrite(function);
    }
    rewriter.rewrite(root);
    if (source.regions.size() >
        (source.storesPointers ? maxRegionsOfStoredPointers : misalignedVariant))
        throw SourceDeclined("The kernel has too many variables for them.");
    // Without the files' paths, a driver finds the same kernel in its cache wherever it lies.
    const std::string code = rewriter.result();
    for (const std::string_view line : linesOf(code)) {
        if (!line.starts_with("#line ") && !trimmed(line).empty())
            source.code.append(line) += '\n';
    }
    return source;
}

} // namespace kwb
