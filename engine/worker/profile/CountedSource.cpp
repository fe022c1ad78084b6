// The marks are numbered so that lanes meet again where a GPU's lanes would (see Sample::addWarp).
// They follow the order of evaluation, with two exceptions. A function's marks come before those
// of its callers, and a loop's condition comes after its body.

#include "worker/profile/CountedSource.h"

#include "common/model/Lists.h"
#include "common/syntax/Parameters.h"
#include "common/syntax/Parser.h"
#include "worker/profile/SourceCosts.h"
#include "worker/profile/SourceRuntime.h"

#include <fmt/core.h>

#include <set>

namespace kwb {
namespace {

/// Walks the functions that the kernels reach, inserting counters and noting what they stand for.
class SourceCounter
{
public:
    explicit SourceCounter(const SyntaxTree &tree) : m_tree(tree), m_edits(tree.text) {}

    CountedSource run(const std::vector<std::string> &kernels)
    {
        for (const std::string &name : kernels) {
            const NodeId kernel = m_tree.kernelNamed(name);
            if (kernel == noNode)
                throw SourceDeclined(fmt::format("Clang finds no kernel '{}'.", name));
            addFunction(kernel);
            m_code.arrayBytes[name] = privateArrayBytes(kernel);
        }
        for (const NodeId id : m_tree[0].children) {
            if (m_tree[id].kind == NodeKind::Function && m_tree.bodyOf(id) != noNode &&
                !m_rewritten.contains(id))
                m_edits.replace(m_tree[m_tree.bodyOf(id)].range, "{}");
        }
        return {countingRuntime(m_code, m_marksOfBlocks) + m_edits.result(), m_code};
    }

private:
    using Kind = AccessSite::Kind;
    /// What follows a jump needs a new block, because fewer work-items may reach it.
    static constexpr int noBlock = -1;

    SourceLocation placeOf(NodeId id) const
    {
        return {m_tree.files[m_tree[id].file], m_tree[id].line};
    }

    bool hasAny(NodeId root, std::initializer_list<NodeKind> kinds) const
    {
        return std::any_of(m_tree.nodes.begin() + root, m_tree.nodes.begin() + m_tree.endOf(root),
                           [&](const SyntaxNode &node) { return contains(kinds, node.kind); });
    }

    /// The definition of the user's function that the node calls, or noNode.
    NodeId calleeOf(NodeId id) const
    {
        const NodeId callee = m_tree[id].kind == NodeKind::Call ? m_tree[id].declaration : noNode;
        return callee != noNode && m_tree.bodyOf(callee) != noNode ? callee : noNode;
    }

    std::int64_t privateArrayBytes(NodeId kernel) const
    {
        std::int64_t bytes = 0;
        for (const NodeId function : m_tree.functionsReachedFrom(kernel)) {
            for (NodeId id = function, end = m_tree.endOf(function); id < end; ++id) {
                const SyntaxType &type = m_tree.typeOf(id);
                if (m_tree[id].kind == NodeKind::Variable && type.space == AddressSpace::Private &&
                    (type.kind == TypeKind::Array || type.kind == TypeKind::Record))
                    bytes += type.bytes;
            }
        }
        return bytes;
    }

    void addFunction(NodeId function)
    {
        if (!m_rewritten.insert(function).second)
            return;
        for (NodeId id = function, end = m_tree.endOf(function); id < end; ++id) {
            const NodeId callee = calleeOf(id);
            if (callee != noNode && m_tree[callee].isKernel)
                throw SourceDeclined(fmt::format("'{}' calls another kernel, '{}'.",
                                                 m_tree[function].name, m_tree[callee].name));
            if (callee != noNode)
                addFunction(callee);
        }
        m_function = function;
        const TextRange body = m_tree[m_tree.bodyOf(function)].range;
        const bool isKernel = m_tree[function].isKernel;
        appendParameter(m_tree, m_edits, function,
                        isKernel ? "__global ulong *kwb_counters" : "__private kwb_tally *kwb_t");
        if (isKernel)
            m_edits.insert(body.begin + 1, "kwb_tally kwb_own = {0, 0, 0, {0}};"
                                           "__private kwb_tally *kwb_t = &kwb_own;"
                                           "kwb_begin(kwb_t, kwb_counters);");
        addCompound(m_tree.bodyOf(function), noBlock);
        if (isKernel)
            m_edits.insert(body.end - 1, "kwb_exit: kwb_end(kwb_t, kwb_counters);");
    }

    void remark(const std::string &sentence)
    {
        if (!contains(m_code.remarks, sentence))
            m_code.remarks.push_back(sentence);
    }

    int newMark(int block, TraceMark mark)
    {
        ++m_marksOfBlocks[block];
        m_code.marks.push_back(std::move(mark));
        return static_cast<int>(m_code.marks.size()) - 1;
    }

    /// Returns the new block, and the expression that counts it.
    std::pair<int, std::string> newBlock()
    {
        const int block = m_code.blocks++;
        m_marksOfBlocks.push_back(0);
        return {block, fmt::format("kwb_block(kwb_t, {}, {})", block, newMark(block, {block}))};
    }

    Effort &effortAt(NodeId id, int block)
    {
        std::vector<CodePiece> &pieces = m_code.pieces;
        if (pieces.empty() || pieces.back().block != block || pieces.back().place != placeOf(id))
            pieces.push_back({placeOf(id), block, m_function});
        return pieces.back().effort;
    }

    // Each function for a statement takes the block that it starts in, and returns the block that
    // the next statement is in.

    int addCompound(NodeId id, int block)
    {
        int position = m_tree[id].range.begin + 1;
        for (const NodeId child : m_tree[id].children) {
            const NodeKind kind = m_tree[child].kind;
            if (block == noBlock && kind != NodeKind::Case && kind != NodeKind::Label) {
                const auto [counted, counting] = newBlock();
                m_edits.insert(position, counting + ';');
                block = counted;
            }
            block = addStatement(child, block);
            position = m_tree[child].range.end;
        }
        return block;
    }

    /// A statement that begins a block of its own, such as the body of a loop.
    int addBranch(NodeId id)
    {
        if (m_tree[id].kind == NodeKind::Absent)
            return noBlock;
        if (m_tree[id].kind == NodeKind::Block)
            return addCompound(id, noBlock);
        const auto [block, counting] = newBlock();
        const int next = addStatement(id, block);
        // A loop's range may begin within the #pragma before it.
        TextRange range = m_tree[id].range;
        const std::size_t lineStart =
            m_tree.text.find_first_not_of(" \t", m_tree.text.rfind('\n', range.begin) + 1);
        if (m_tree.text[lineStart] == '#')
            range.begin = static_cast<int>(lineStart);
        m_edits.wrap(range, '{' + counting + ";\n", "}");
        return next;
    }

    int addStatement(NodeId id, int block)
    {
        const SyntaxNode &node = m_tree[id];
        switch (node.kind) {
        case NodeKind::Absent:
        case NodeKind::Empty:
            return block;
        case NodeKind::Block:
            return addCompound(id, block);
        case NodeKind::Case:
        case NodeKind::Label:
            return addBranch(node.children.back());
        case NodeKind::If:
        case NodeKind::Switch:
            addEffortOf(m_tree, id, effortAt(id, block));
            addExpression(node.children[0], block);
            for (std::size_t i = 1; i < node.children.size(); ++i)
                addBranch(node.children[i]);
            return hasAny(id, {NodeKind::Return, NodeKind::Goto, NodeKind::Label, NodeKind::Break,
                               NodeKind::Continue, NodeKind::Case})
                       ? noBlock
                       : block;
        case NodeKind::For:
        case NodeKind::While:
        case NodeKind::Do:
            addLoop(id, block);
            return hasAny(id, {NodeKind::Return, NodeKind::Goto, NodeKind::Label, NodeKind::Case})
                       ? noBlock
                       : block;
        case NodeKind::Return:
        case NodeKind::Goto:
        case NodeKind::Break:
        case NodeKind::Continue:
            addJump(id, block);
            return noBlock;
        case NodeKind::ExpressionStatement:
            effortAt(id, block);
            [[fallthrough]];
        default:
            for (const NodeId child : node.children) {
                if (m_tree[child].isStatement())
                    block = addStatement(child, block);
                else if (node.kind != NodeKind::Assembly)
                    addExpression(child, block);
            }
            return block;
        }
    }

    /// A kernel adds up its counts at one place, its end.
    void addJump(NodeId id, int block)
    {
        const SyntaxNode &node = m_tree[id];
        effortAt(id, block);
        if (node.kind != NodeKind::Return)
            return;
        if (!node.children.empty())
            addExpression(node.children[0], block);
        if (m_tree[m_function].isKernel)
            m_edits.replace(node.range,
                            fmt::format("{{{}; goto kwb_exit;}}",
                                        node.children.empty()
                                            ? ""
                                            : m_edits.textOf(m_tree[node.children[0]].range)));
    }

    void addLoop(NodeId id, int block)
    {
        const SyntaxNode &node = m_tree[id];
        const bool isFor = node.kind == NodeKind::For;
        const NodeId condition = node.children[node.kind == NodeKind::While ? 0 : 1];
        if (isFor)
            addStatement(node.children[0], block);
        addBranch(node.kind == NodeKind::Do ? node.children[0] : node.children.back());
        // The body of a macro's do { } while (0) is no loop.
        if (m_tree[condition].integer == 0)
            return;
        if (isFor && m_tree[node.children[2]].kind != NodeKind::Absent)
            addCountedExpression(node.children[2]);
        if (m_tree[condition].kind != NodeKind::Absent) {
            ++effortAt(condition, addCountedExpression(condition)).instructions;
            return;
        }
        const SyntaxNode &first = m_tree[node.children[0]];
        const auto [counted, counting] = newBlock();
        ++effortAt(id, counted).instructions;
        m_edits.insert(first.kind != NodeKind::Absent
                           ? first.range.end
                           : static_cast<int>(m_tree.text.find(';', node.range.begin)) + 1,
                       counting + ", 1");
    }

    /// An expression that is a block of its own, which is returned.
    int addCountedExpression(NodeId id)
    {
        const auto [block, counting] = newBlock();
        addExpression(id, block);
        m_edits.wrap(m_tree[id].range, '(' + counting + ", ", ")");
        return block;
    }

    /// An operand that is evaluated only if the first operand says so.
    void addOptionalOperand(NodeId id, int block)
    {
        const bool isForVectors =
            m_tree.typeOf(m_tree.child(m_tree[id].parent)).kind == TypeKind::Vector;
        if (isForVectors || m_tree[id].isInMacro || m_tree[id].isConstant ||
            m_tree[m_tree.stripped(id)].kind == NodeKind::Reference)
            addExpression(id, block);
        else
            addCountedExpression(id);
    }

    /// Also takes a declaration, whose initialiser it then adds.
    void addExpression(NodeId id, int block)
    {
        const SyntaxNode &node = m_tree[id];
        if (node.isStatement())
            return void(addStatement(id, block));
        // The nodes of a sampler may be those of its declaration, on another line.
        if (node.isConstant || node.isStatic || m_tree.typeOf(id).name == "sampler_t" ||
            (node.isDeclaration() && node.children.empty()) ||
            (node.isDeclaration() && node.kind != NodeKind::Variable))
            return;
        const bool mayShortCut =
            node.kind == NodeKind::Conditional ||
            (node.kind == NodeKind::Binary && (node.name == "&&" || node.name == "||"));
        std::vector<NodeId> operands = node.children;
        if (node.kind == NodeKind::Assignment)
            std::ranges::reverse(operands);
        for (const NodeId operand : operands) {
            if (mayShortCut && operand != operands[0])
                addOptionalOperand(operand, block);
            else
                addExpression(operand, block);
        }
        addEffortOf(m_tree, id, effortAt(id, block));
        if (node.kind == NodeKind::Load)
            addAccess(node.children[0], block, {Kind::Load});
        else if (node.kind == NodeKind::Assignment && node.name == "=")
            addAccess(node.children[0], block, {Kind::Store});
        else if (node.kind == NodeKind::Assignment || node.kind == NodeKind::Increment)
            addAccess(node.children[0], block, {Kind::Load, Kind::Store});
        else if (node.kind == NodeKind::Call)
            addCall(id, block);
    }

    int newSite(AccessSite site, NodeId id, int block)
    {
        site.place = placeOf(id);
        site.block = block;
        effortAt(id, block).instructions += site.space == MemorySpace::Private ? 0 : site.parts;
        m_code.sites.push_back(site);
        return static_cast<int>(m_code.sites.size()) - 1;
    }

    /// An expression for `pointer`, which points to a `type`, that also leaves a mark.
    static std::string marked(const SyntaxType &type, int mark, const std::string &pointer)
    {
        const std::string_view space = nameOf(type.space);
        return fmt::format("(({} {}{} *){}(kwb_t, {}, {}))", type.name,
                           type.isVolatile ? "volatile " : "", space,
                           "kwb" + std::string(space.substr(1)), mark, pointer);
    }

    /// A cast would lose the lower alignment of a packed struct's member, or of a typedef.
    bool mayBeCast(NodeId object) const
    {
        const SyntaxType &type = m_tree.typeOf(object);
        if (type.name.empty() || type.kind == TypeKind::Other || m_tree[object].isInMacro ||
            (type.kind != TypeKind::Record && type.alignment < type.bytes))
            return false;
        for (NodeId id = object;
             m_tree[id].kind == NodeKind::Member || m_tree[id].kind == NodeKind::Subscript ||
             m_tree[id].kind == NodeKind::Decay;
             id = m_tree.child(id)) {
            const SyntaxType &base = m_tree.typeOf(m_tree.child(id));
            if (m_tree[id].kind == NodeKind::Member &&
                (base.kind == TypeKind::Pointer ? m_tree.elementOf(base) : base).alignment <
                    type.alignment)
                return false;
        }
        return true;
    }

    /// The components of a vector are accessed through the whole vector, as compilers do.
    void addAccess(NodeId used, int block, std::initializer_list<Kind> kinds)
    {
        NodeId id = used;
        while (m_tree[id].kind == NodeKind::Parentheses || m_tree[id].kind == NodeKind::Swizzle ||
               (m_tree[id].kind == NodeKind::Subscript &&
                m_tree.typeOf(m_tree.child(id)).kind == TypeKind::Vector))
            id = m_tree.child(id);
        const bool isPointer = !m_tree[id].isObject;
        if (isPointer && m_tree.typeOf(id).kind != TypeKind::Pointer)
            return;
        const SyntaxType &type =
            isPointer ? m_tree.elementOf(m_tree.typeOf(id)) : m_tree.typeOf(id);
        TraceMark mark;
        for (const Kind kind : kinds) {
            AccessSite site = siteFor(type, kind);
            site.usedBytes = static_cast<int>(m_tree.typeOf(used).bytes);
            if (site.space == MemorySpace::Private) {
                site.arrayBytes = indexedArrayBytes(m_tree, id);
                if (site.arrayBytes == 0)
                    return;
            }
            mark.sites.push_back(newSite(site, id, block));
        }
        if (!m_code.sites.back().hasAddresses())
            return;
        if (!mayBeCast(id)) {
            for (const int site : mark.sites)
                m_code.sites[site].isFollowed = false;
            return remark("Accesses to packed or unnamed types are left out of the coalescing and "
                          "the bank conflicts.");
        }
        const TextRange range = m_tree[id].range;
        const std::string pointer = marked(type, newMark(block, mark),
                                           (isPointer ? "(" : "&(") + m_edits.textOf(range) + ')');
        m_edits.replace(range, isPointer ? pointer : "(*" + pointer + ')');
    }

    void addCall(NodeId id, int block)
    {
        // Lanes that leave an earlier function early wait at this mark.
        if (calleeOf(id) != noNode)
            return appendArgument(
                m_tree, m_edits, id,
                fmt::format("(kwb_mark(kwb_t, {}, 0), kwb_t)", newMark(block, {})));
        if (m_tree[id].name.starts_with("async_work_group"))
            remark("What async_work_group_copy moves is left out of the bytes, the coalescing and "
                   "the bank conflicts.");
        const std::optional<BuiltInAccess> access = builtInAccessOf(m_tree, id);
        if (!access || access->site.space == MemorySpace::Private)
            return;
        const int site = newSite(access->site, id, block);
        if (access->pointer == noNode || m_tree[access->pointer].isInMacro)
            return;
        const SyntaxType &type = m_tree.elementOf(m_tree.typeOf(access->pointer));
        const TextRange range = m_tree[access->pointer].range;
        std::string pointer = '(' + m_edits.textOf(range) + ')';
        if (type.name.empty())
            return;
        if (access->offset != noNode) {
            const TextRange offset = m_tree[access->offset].range;
            pointer +=
                fmt::format(" + (size_t)({}) * {}", m_edits.textOf(offset), access->vectorStride);
            m_edits.replace(offset, "0");
        }
        m_edits.replace(range, marked(type, newMark(block, {noBlock, {site}}), pointer));
    }

    const SyntaxTree &m_tree;
    TextEdits m_edits;
    CodeMap m_code;
    std::vector<std::int64_t> m_marksOfBlocks;
    std::set<NodeId> m_rewritten;
    NodeId m_function = noNode;
};

} // namespace

CountedSource countedSource(const SyntaxTree &tree, const std::vector<std::string> &kernels)
{
    return SourceCounter(tree).run(kernels);
}

} // namespace kwb
