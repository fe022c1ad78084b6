#include "control/shrink/TreeEdits.h"

#include "common/model/CodeText.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"

#include <utility>

namespace kwb {
namespace {

/// Whether a node has text of its own, which an edit can replace.
bool isEditable(const SyntaxNode &node)
{
    return !node.isInMacro && !node.isImplicit && node.range.begin < node.range.end;
}

/// Deletes all of `outer` except `inner`.
SourceEdit keeping(TextRange outer, TextRange inner, std::string before = {},
                   std::string after = {})
{
    SourceEdit edit{{{{outer.begin, inner.begin}, std::move(before)},
                     {{inner.end, outer.end}, std::move(after)}}};
    std::erase_if(edit.cuts, [](const Cut &cut) { return cut.range.begin >= cut.range.end; });
    return edit;
}

/// Whether an edit deletes a use of something, which may let a definition go.
bool deletesUse(const ParsedSource &source, const SourceEdit &edit)
{
    return std::ranges::any_of(source.uses(), [&](const ParsedSource::Use &use) {
        return std::ranges::any_of(edit.cuts,
                                   [&](const Cut &cut) { return cut.range.contains(use.place); });
    });
}

bool isNumber(const SyntaxType &type)
{
    return type.kind >= TypeKind::Bool && type.kind <= TypeKind::Float;
}

bool canStandFor(const SyntaxType &a, const SyntaxType &b)
{
    return a.kind == b.kind && a.kind != TypeKind::Void && (isNumber(a) || a.name == b.name);
}

/// The cut that deletes a statement, or nothing if it must stay or goes with its last use.
std::optional<Cut> statementCut(const SyntaxTree &tree, NodeId statement)
{
    using enum NodeKind;
    const SyntaxNode &node = tree[statement];
    const SyntaxNode &parent = tree[node.parent];
    const bool isResult = node.kind == Return && !node.children.empty() &&
                          tree[parent.parent].kind == Function &&
                          parent.children.back() == statement;
    if (!isEditable(node) || node.kind == DeclarationStatement || parent.kind == Function ||
        isResult)
        return std::nullopt;
    if (parent.kind == Block)
        return Cut{node.range};
    if (parent.kind == If && parent.children[2] == statement && !parent.isInMacro)
        return Cut{{tree[parent.children[1]].range.end, node.range.end}};
    const bool isEmpty = node.kind == Empty || (node.kind == Block && node.children.empty());
    if (isEmpty || parent.kind == OtherStatement ||
        (parent.kind == For && parent.children[0] == statement))
        return std::nullopt;
    return Cut{node.range, "{}"};
}

/// The statements in a block that Clang has left out of the tree, because they have errors.
std::vector<Cut> unreadStatementsOf(const ParsedSource &source, NodeId block)
{
    std::vector<Cut> cuts;
    std::vector<TextRange> parts =
        mapped(source[block].children, [&](NodeId child) { return source[child].range; });
    parts.push_back({source[block].range.end - 1, source[block].range.end});
    std::size_t at = source[block].range.begin + 1;
    for (const TextRange part : parts) {
        for (std::size_t end = 0;
             std::cmp_less(end = source.code().find_first_of("{;", at), part.begin); at = end) {
            end = source.code()[end] == '{' ? skipBrackets(source.code(), end) : end + 1;
            cuts.push_back({rangeBetween(source.code().find_first_not_of(" \t\n", at), end)});
        }
        at = std::max<std::size_t>(at, part.end);
    }
    return cuts;
}

/// An item of a list in parentheses, with the comma after it.
Cut listItemAround(std::string_view code, TextRange item)
{
    const std::size_t begin = code.find_last_of("(,", item.begin - 1) + 1;
    const std::size_t end = std::min(code.find_first_of(",)", item.end), code.size() - 1);
    return {rangeBetween(begin, code[end] == ',' ? end + 1 : end)};
}

/// Deletes a parameter from a function, its prototypes and its calls.
std::optional<SourceEdit> parameterDeletion(const ParsedSource &source, NodeId function,
                                            std::size_t position)
{
    SourceEdit edit{.position = position, .deletesListItems = true};
    for (const NodeId id : source.nodesOf({NodeKind::Function, NodeKind::Call})) {
        const SyntaxNode &node = source[id];
        if (id != function && node.declaration != function)
            continue;
        if (position >= node.children.size() || source[node.children[position]].isInMacro ||
            node.isInMacro)
            return std::nullopt;
        edit.cuts.push_back(listItemAround(source.code(), source[node.children[position]].range));
    }
    return edit;
}

void addDeclaratorEdits(const ParsedSource &source, const std::vector<NodeId> &variables,
                        std::vector<SourceEdit> &edits)
{
    const auto firstUsed =
        std::ranges::find_if(variables, [&](NodeId v) { return source.isUsed(v); });
    for (auto each = variables.begin(); each != variables.end(); ++each) {
        const SyntaxNode &node = source[*each];
        if (source.isUsed(*each) || node.kind != NodeKind::Variable || !isEditable(node))
            continue;
        if (each > firstUsed)
            edits.push_back({{{{source[each[-1]].range.end, node.range.end}}}});
        else if (source.tree().typeOf(*each).kind != TypeKind::Pointer)
            edits.push_back({{{{node.nameRange.begin, source[each[1]].nameRange.begin}}}});
    }
}

SourceEdit replacingUses(const ParsedSource &source, NodeId variable, std::string_view text)
{
    SourceEdit edit;
    for (const ParsedSource::Use &use : source.uses()) {
        if (use.declaration == variable)
            edit.cuts.push_back({use.place, std::string(text)});
    }
    return edit;
}

/// Whether an expression in this place needs no parentheses, whatever its operator.
bool standsAlone(const SyntaxTree &tree, NodeId expression)
{
    NodeId parent = tree[expression].parent;
    while (tree[parent].isImplicit)
        parent = tree[parent].parent;
    using enum NodeKind;
    return !tree[parent].isExpression() ||
           contains(std::array{Assignment, Call, Parentheses, List}, tree[parent].kind) ||
           (tree[parent].kind == Subscript &&
            tree[parent].range.begin < tree[expression].range.begin);
}

bool isPrimary(const SyntaxNode &node)
{
    using enum NodeKind;
    return !node.isInMacro &&
           contains(std::array{Literal, Reference, Parentheses, Subscript, Member, Swizzle, Call},
                    node.kind);
}

NodeId withoutImplicit(const SyntaxTree &tree, NodeId node)
{
    while (tree[node].isImplicit && !tree[node].children.empty())
        node = tree.child(node);
    return node;
}

/// Whether the braces of a block can go without changing the scope of a name or the if of an else.
bool hasNeedlessBraces(const SyntaxTree &tree, NodeId block)
{
    using enum NodeKind;
    const SyntaxNode &node = tree[block];
    const NodeKind outer = tree[node.parent].kind;
    if (outer == Block)
        return true;
    if (!contains(std::array{If, For, While}, outer) || node.children.size() != 1)
        return false;
    bool mayBeBeforeElse = false;
    for (NodeId inner = block, each = node.parent; tree[each].kind != Block;
         inner = std::exchange(each, tree[each].parent))
        mayBeBeforeElse |= tree[each].kind == If && tree.child(each, 1) == inner &&
                           tree[tree.child(each, 2)].kind != Absent;
    const SyntaxNode &only = tree[node.children[0]];
    return only.kind != DeclarationStatement && !only.isInMacro &&
           (!mayBeBeforeElse || !contains(std::array{If, For, While}, only.kind));
}

} // namespace

std::vector<SourceEdit> unusedEdits(const ParsedSource &source)
{
    std::vector<SourceEdit> edits;
    for (const auto &[range, declarations] : source.definitions()) {
        if (std::ranges::none_of(declarations, [&](NodeId each) { return source.isUsed(each); }))
            edits.push_back({{{range}}});
        else
            addDeclaratorEdits(source, declarations, edits);
    }
    const std::string &code = source.code();
    for (const NodeId member : source.nodesOf({NodeKind::Field, NodeKind::Function})) {
        const SyntaxNode &node = source[member];
        const std::size_t next = code.find_first_not_of(" \t\n", node.range.end);
        const bool isAlone = node.kind == NodeKind::Function ||
                             (code[next] == ';' && code.find(',', node.range.begin) > next);
        const bool isNamedOnce =
            findToken(code, node.name, findToken(code, node.name) + 1) == code.npos;
        if (source[node.parent].kind == NodeKind::Record && isEditable(node) &&
            !node.name.empty() && isAlone && isNamedOnce)
            edits.push_back(
                {{{rangeBetween(node.range.begin, code[next] == ';' ? next + 1 : next)}}});
    }
    return edits;
}

std::vector<SourceEdit> statementEdits(const ParsedSource &source, const KeptCode &kept, int depth)
{
    const SyntaxTree &tree = source.tree();
    std::vector<SourceEdit> edits;
    std::vector<int> depthInside(tree.nodes.size());
    for (NodeId id = 1; id < std::ssize(tree.nodes); ++id) {
        const SyntaxNode &node = tree[id];
        const std::optional<Cut> cut = node.isStatement() ? statementCut(tree, id) : std::nullopt;
        const bool isDeletable =
            cut ? kept.allows({{*cut}})
                : node.kind == NodeKind::Function && kept.allows({{{node.range}}});
        depthInside[id] = depthInside[node.parent] + (isDeletable ? 1 : 0);
        if (cut && isDeletable && depthInside[node.parent] == depth)
            edits.push_back({{*cut}});
        if (node.kind != NodeKind::Block || !isEditable(node) || depthInside[id] != depth)
            continue;
        for (const Cut &unread : unreadStatementsOf(source, id))
            edits.push_back({{unread}});
    }
    return edits;
}

std::vector<SourceEdit> unwrappingEdits(const ParsedSource &source, int choice)
{
    using enum NodeKind;
    std::vector<SourceEdit> edits;
    for (const NodeId id :
         source.nodesOf({If, For, While, Do, Switch, Case, Label, OtherStatement})) {
        const SyntaxNode &node = source[id];
        if (!isEditable(node) || node.children.empty() || choice > (node.kind == If ? 1 : 0))
            continue;
        const SyntaxNode &inner = source[node.kind == If   ? node.children[1 + choice]
                                         : node.kind == Do ? node.children[0]
                                                           : node.children.back()];
        if (!isEditable(inner))
            continue;
        SourceEdit edit = keeping(node.range, inner.range);
        // A loop's body may need the counter, which then keeps its first value.
        if (const SyntaxNode &first = source[node.children[0]];
            node.kind == For && isEditable(first) && !first.children.empty() &&
            (first.kind == ExpressionStatement ||
             source.variablesIn(inner.range).contains(first.children[0]))) {
            edit = {{{{node.range.begin, first.range.begin}, "{ "},
                     {{first.range.end, inner.range.begin}, " "},
                     {{inner.range.end - 1, inner.range.end},
                      source.code().substr(inner.range.end - 1, 1) + " }"}}};
        }
        edits.push_back(std::move(edit));
    }
    return edits;
}

std::vector<SourceEdit> joiningEdits(const ParsedSource &source)
{
    const SyntaxTree &tree = source.tree();
    std::vector<SourceEdit> edits;
    for (const auto &[expression, variable] : source.writes()) {
        const SyntaxNode &declaration = tree[tree[variable].parent];
        const SyntaxNode &statement = tree[tree[expression].parent];
        if (tree[expression].name != "=" || statement.kind != NodeKind::ExpressionStatement ||
            tree[statement.parent].kind != NodeKind::Block || !isEditable(statement) ||
            declaration.kind != NodeKind::DeclarationStatement || declaration.children.size() > 1 ||
            !tree[variable].children.empty() || tree[variable].isStatic)
            continue;
        const TextRange name = tree[tree.child(expression)].range;
        const TextRange scope{statement.range.end, tree[statement.parent].range.end};
        const bool isFirstUse = std::ranges::all_of(source.uses(), [&, own = variable](auto &use) {
            return use.declaration != own || use.place == name || scope.contains(use.place);
        });
        const TextRange whole = source.wholeDeclaration(tree[variable].parent);
        const std::string_view head = textIn(source.code(), {whole.begin, whole.end - 1});
        if (isFirstUse && textIn(source.code(), name) == tree[variable].name &&
            head.find('\n') == head.npos && findToken(head, "__shared__") == head.npos)
            edits.push_back({{{whole}, {name, std::string(head)}}});
    }
    return edits;
}

std::vector<SourceEdit> substitutionEdits(const ParsedSource &source, int choice)
{
    const SyntaxTree &tree = source.tree();
    std::vector<SourceEdit> edits;
    for (const NodeId variable : source.nodesOf({NodeKind::Variable})) {
        const SyntaxNode &node = tree[variable];
        const bool isInMacro =
            std::ranges::any_of(source.uses(), [&](const ParsedSource::Use &use) {
                return use.declaration == variable && textIn(source.code(), use.place) != node.name;
            });
        if (node.children.empty() || isInMacro || !source.isUsed(variable) ||
            (source.isWritten(variable) && tree.typeOf(variable).kind != TypeKind::Pointer))
            continue;
        if (const NodeId value = tree.stripped(node.children[0]);
            choice == 0 && tree[value].kind == NodeKind::Literal && isEditable(tree[value]))
            edits.push_back(replacingUses(source, variable, tree.textOf(value)));
        const NodeSet sources = source.variablesIn(tree[node.children[0]].range);
        const std::vector<NodeId> fitting =
            filtered(std::vector(sources.rbegin(), sources.rend()), [&](NodeId other) {
                return other < variable && canStandFor(tree.typeOf(other), tree.typeOf(variable));
            });
        if (choice < std::ssize(fitting))
            edits.push_back({.variable = variable, .substitute = fitting[choice]});
    }
    return edits;
}

std::vector<SourceEdit> operandEdits(const ParsedSource &source, int choice)
{
    using enum NodeKind;
    const SyntaxTree &tree = source.tree();
    std::vector<SourceEdit> edits;
    for (const NodeId id : source.nodesOf({Binary, Conditional, Call})) {
        const SyntaxNode &node = tree[id];
        const int index = choice + (node.kind == Conditional ? 1 : 0);
        if (!isEditable(node) || index >= std::ssize(node.children) ||
            tree[node.parent].kind == ExpressionStatement)
            continue;
        const SyntaxNode &operand = tree[withoutImplicit(tree, node.children[index])];
        if (operand.isInMacro || operand.kind == Literal ||
            !canStandFor(tree.typeOf(node.children[index]), tree.typeOf(id)))
            continue;
        const bool needsParentheses =
            node.kind == Call && !isPrimary(operand) && !standsAlone(tree, id);
        SourceEdit edit = needsParentheses ? keeping(node.range, operand.range, "(", ")")
                                           : keeping(node.range, operand.range);
        if (deletesUse(source, edit) || node.kind == Call)
            edits.push_back(std::move(edit));
    }
    return edits;
}

std::vector<SourceEdit> literalEdits(const ParsedSource &source)
{
    using enum NodeKind;
    const SyntaxTree &tree = source.tree();
    std::vector<NodeId> values;
    for (const NodeId id : source.nodesOf({Variable, Assignment, Return, Call, List})) {
        const SyntaxNode &node = tree[id];
        if (node.kind == Assignment)
            values.push_back(node.children[1]);
        else if (node.kind != Call || node.declaration != noNode)
            append(values, node.children);
    }
    std::vector<SourceEdit> edits;
    for (const NodeId value : values) {
        const SyntaxType &type = tree.scalarOf(tree.typeOf(value));
        // Zero is the safest index, and one is the safest factor or divisor.
        const SourceEdit edit{{{tree[value].range, type.kind == TypeKind::Float ? "1" : "0"}}};
        if (isNumber(type) && isEditable(tree[withoutImplicit(tree, value)]) &&
            deletesUse(source, edit))
            edits.push_back(edit);
    }
    return edits;
}

std::vector<SourceEdit> parameterEdits(const ParsedSource &source,
                                       const std::vector<std::string> &kernels, bool ofKernels)
{
    std::vector<SourceEdit> edits;
    for (const NodeId function : source.nodesOf({NodeKind::Function})) {
        const SyntaxNode &node = source[function];
        if (source.tree().bodyOf(function) == noNode || contains(kernels, node.name) != ofKernels)
            continue;
        const std::vector<NodeId> parameters(node.children.begin(), node.children.end() - 1);
        // NVIDIA's OpenCL does not build a kernel without parameters.
        const bool keepsFirst = ofKernels && std::ranges::none_of(parameters, [&](NodeId p) {
                                    return source.isUsed(p);
                                });
        for (std::size_t position = keepsFirst ? 1 : 0; position < parameters.size(); ++position) {
            std::optional<SourceEdit> edit = source.isUsed(parameters[position])
                                                 ? std::nullopt
                                                 : parameterDeletion(source, function, position);
            if (!edit)
                continue;
            edit->kernel = ofKernels ? node.name : "";
            edits.push_back(std::move(*edit));
        }
    }
    return edits;
}

std::vector<SourceEdit> tidyingEdits(const ParsedSource &source)
{
    const SyntaxTree &tree = source.tree();
    const std::string &code = source.code();
    std::vector<SourceEdit> edits;
    for (const NodeId id : source.nodesOf({NodeKind::Block, NodeKind::Parentheses})) {
        const SyntaxNode &node = tree[id];
        if (!isEditable(node) || !contains(std::string_view("{("), code[node.range.begin]))
            continue;
        if (node.kind == NodeKind::Block
                ? hasNeedlessBraces(tree, id)
                : isPrimary(tree[withoutImplicit(tree, node.children[0])]) ||
                      (standsAlone(tree, id) && tree[tree.stripped(id)].name != ","))
            edits.push_back(keeping(node.range, {node.range.begin + 1, node.range.end - 1}));
    }
    for (const Word &word : wordsOf(code)) {
        const std::size_t open = code.find_first_not_of(" \t", word.range.end);
        if ((word.text == "__attribute__" || word.text == "__launch_bounds__") &&
            open != code.npos && code[open] == '(')
            edits.push_back({{{rangeBetween(word.range.begin, skipBrackets(code, open))}}});
    }
    return edits;
}

std::string withoutTrailingCommas(std::string text)
{
    const std::string code = bareCode(text);
    for (std::size_t at = 0; (at = code.find(',', at)) != code.npos; ++at) {
        if (const std::size_t next = code.find_first_not_of(" \t\n", at + 1);
            next != code.npos && code[next] == ')')
            text[at] = ' ';
    }
    return text;
}

} // namespace kwb
