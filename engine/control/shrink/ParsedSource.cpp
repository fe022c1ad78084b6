#include "control/shrink/ParsedSource.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "common/syntax/Parser.h"

#include <map>
#include <utility>

namespace kwb {
namespace {

using NameSet = std::set<std::string, std::less<>>;

/// For each macro, the names in its body and in the bodies of the macros that it uses.
std::map<std::string, NameSet, std::less<>> namesByMacro(std::string_view text)
{
    std::map<std::string, NameSet, std::less<>> macros;
    for (const DirectiveLine &directive : directivesOf(text)) {
        const std::vector<Word> words = wordsOf(directive.rest);
        if (directive.name != "define" || words.empty())
            continue;
        const std::size_t nameEnd = words[0].range.end;
        const bool hasParameters = directive.rest[nameEnd] == '(';
        const std::size_t bodyStart = hasParameters ? directive.rest.find(')') : nameEnd;
        NameSet parameters;
        NameSet &names = macros[std::string(words[0].text)];
        for (const Word &word : words) {
            if (std::cmp_less(word.range.begin, bodyStart))
                parameters.emplace(word.text);
            else if (!parameters.contains(word.text))
                names.emplace(word.text);
        }
    }
    for (auto &[macro, names] : macros) {
        for (std::vector<std::string> pending(names.begin(), names.end()); !pending.empty();) {
            const auto inner = macros.find(pending.back());
            pending.pop_back();
            for (const std::string &name : inner != macros.end() ? inner->second : NameSet()) {
                if (names.insert(name).second)
                    pending.push_back(name);
            }
        }
    }
    return macros;
}

SyntaxTree treeWithWarnings(const Program &program, Api api)
{
    SyntaxRequest request = syntaxRequestFor(program, api);
    std::erase_if(request.options,
                  [](const std::string &each) { return each == "-w" || each.starts_with("-W"); });
    append(request.options, {"-Wuninitialized", "-Wreturn-type"});
    return parseWithClang(request);
}

} // namespace

ParsedSource::ParsedSource(const Program &program, Api api)
    : m_tree(treeWithWarnings(program, api)), m_code(bareCode(program.text))
{
    if (m_tree.nodes.empty())
        throw SourceDeclined("Clang does not accept the compiler's options.");
    findUses();
    findWrites();
    findDefinitions(0);
    findLocalDefinitions();
    m_barriers = filtered(nodesOf({NodeKind::Call}), [this](NodeId call) {
        return std::ranges::any_of(std::array{"barrier", "fence", "sync"}, [&](const char *word) {
            return m_tree[call].name.find(word) != std::string::npos;
        });
    });
}

std::vector<NodeId> ParsedSource::nodesOf(std::initializer_list<NodeKind> kinds) const
{
    std::vector<NodeId> found;
    for (NodeId node = 0; node < std::ssize(m_tree.nodes); ++node) {
        if (contains(kinds, m_tree[node].kind))
            found.push_back(node);
    }
    return found;
}

TextRange ParsedSource::scopeOf(NodeId declaration) const
{
    const SyntaxNode &parent = m_tree[m_tree[declaration].parent];
    if (m_tree[declaration].kind == NodeKind::Parameter)
        return parent.range;
    if (parent.kind == NodeKind::DeclarationStatement)
        return {m_tree[declaration].nameRange.begin, m_tree[parent.parent].range.end};
    return m_tree[0].range;
}

void ParsedSource::findUses()
{
    std::multimap<std::string_view, NodeId> byName;
    std::set<TextRange> declaringWords;
    for (NodeId node = 1; node < std::ssize(m_tree.nodes); ++node) {
        if (!m_tree[node].isDeclaration())
            continue;
        if (textIn(m_code, m_tree[node].nameRange) == m_tree[node].name)
            declaringWords.insert(m_tree[node].nameRange);
        if (m_tree[node].kind != NodeKind::Field)
            byName.emplace(m_tree[node].name, node);
    }
    // A name stands for the declarations with the innermost scope, which may be several overloads.
    const auto addUses = [&](std::string_view name, TextRange place) {
        const auto [first, last] = byName.equal_range(name);
        TextRange innermost = m_tree[0].range;
        for (auto each = first; each != last; ++each) {
            if (const TextRange scope = scopeOf(each->second);
                scope.contains(place) && innermost.contains(scope))
                innermost = scope;
        }
        for (auto each = first; each != last; ++each) {
            const SyntaxNode &declaration = m_tree[each->second];
            const bool isOwn =
                declaration.kind != NodeKind::Variable && declaration.range.contains(place);
            if (scopeOf(each->second) != innermost || isOwn)
                continue;
            m_uses.push_back({place, each->second});
            m_used.insert(each->second);
        }
    };
    const auto macros = namesByMacro(m_tree.text);
    for (const Word &word : wordsOf(m_code)) {
        if (declaringWords.contains(word.range))
            continue;
        addUses(word.text, word.range);
        if (const auto macro = macros.find(word.text); macro != macros.end()) {
            for (const std::string &name : macro->second)
                addUses(name, word.range);
        }
    }
}

NodeId ParsedSource::rootVariableOf(NodeId expression) const
{
    while (m_tree[expression].kind != NodeKind::Reference && !m_tree[expression].children.empty())
        expression = m_tree.child(expression);
    return m_tree[expression].kind == NodeKind::Reference ? m_tree[expression].declaration : noNode;
}

void ParsedSource::findWrites()
{
    using enum NodeKind;
    const auto add = [this](NodeId expression, NodeId object) {
        if (const NodeId variable = rootVariableOf(object); variable != noNode)
            m_writes.push_back({expression, variable});
    };
    for (const NodeId node : nodesOf({Assignment, Increment, AddressOf, Decay})) {
        const NodeId parent = m_tree[node].parent;
        if (m_tree[node].kind != Decay || m_tree[parent].kind != Subscript)
            add(m_tree[node].kind >= Increment ? node : parent, node);
    }
    // A function may write through a pointer or a reference, and so may an overloaded operator.
    for (const NodeId call : nodesOf({Call, OtherExpression, Assembly})) {
        for (const NodeId argument : m_tree[call].children) {
            const SyntaxType &type = m_tree.typeOf(argument);
            if (type.kind == TypeKind::Pointer ? !m_tree.elementOf(type).isConst
                                               : m_tree[argument].isObject && !type.isConst)
                add(call, argument);
        }
    }
}

TextRange ParsedSource::wholeDeclaration(NodeId node) const
{
    const TextRange own = m_tree[node].range;
    const std::size_t previous =
        std::string_view(m_code).substr(0, own.begin).find_last_of(";{}") + 1;
    const std::size_t next = m_code.find_first_not_of(" \t\n", own.end);
    const bool lacksSemicolon =
        m_tree[node].isDeclaration() && next != m_code.npos && m_code[next] == ';';
    return rangeBetween(
        std::min<std::size_t>(m_code.find_first_not_of(" \t\n", previous), own.begin),
        lacksSemicolon ? next + 1 : own.end);
}

void ParsedSource::findDefinitions(NodeId scope)
{
    const std::size_t first = m_definitions.size();
    for (const NodeId node : m_tree[scope].children) {
        const SyntaxNode &declaration = m_tree[node];
        const std::string_view text = textIn(m_code, declaration.range);
        const std::string_view head = trimmed(text.substr(0, text.find('{')));
        const bool isScope = declaration.kind == NodeKind::OtherDeclaration &&
                             (text.starts_with("namespace") || head.ends_with('"'));
        if (isScope && !declaration.children.empty()) {
            findDefinitions(node);
            continue;
        }
        const TextRange range = wholeDeclaration(node);
        // In `typedef struct {...} T;` and `int a, b;`, two declarations share their text.
        if (m_definitions.size() == first || !overlap(m_definitions.back().range, range))
            m_definitions.push_back({range});
        Definition &definition = m_definitions.back();
        definition.range.end = std::max(definition.range.end, range.end);
        for (NodeId inner = node, end = m_tree.endOf(node); inner < end;) {
            const NodeKind kind = m_tree[inner].kind;
            if (m_tree[inner].isDeclaration())
                definition.declarations.push_back(inner);
            inner = kind == NodeKind::OtherDeclaration ? inner + 1 : m_tree.endOf(inner);
        }
    }
}

void ParsedSource::findLocalDefinitions()
{
    for (const NodeId statement : nodesOf({NodeKind::DeclarationStatement})) {
        const SyntaxNode &node = m_tree[statement];
        if (m_tree[node.parent].kind == NodeKind::Block && !node.isInMacro)
            m_definitions.push_back({wholeDeclaration(statement), node.children});
    }
}

bool ParsedSource::isWritten(NodeId variable) const
{
    return contains(m_writes, variable, &Write::variable);
}

bool ParsedSource::synchronises(TextRange range) const
{
    return std::ranges::any_of(m_barriers,
                               [&](NodeId call) { return range.contains(m_tree[call].range); });
}

NodeSet ParsedSource::variablesIn(TextRange range) const
{
    NodeSet variables;
    for (auto use = std::ranges::lower_bound(m_uses, range.begin, {},
                                             [](const Use &each) { return each.place.begin; });
         use != m_uses.end() && use->place.begin < range.end; ++use) {
        if (const NodeKind kind = m_tree[use->declaration].kind;
            kind == NodeKind::Variable || kind == NodeKind::Parameter)
            variables.insert(use->declaration);
    }
    return variables;
}

NodeSet ParsedSource::withSources(NodeSet variables, TextRange within) const
{
    for (std::vector<NodeId> pending(variables.begin(), variables.end()); !pending.empty();) {
        const NodeId variable = pending.back();
        pending.pop_back();
        std::vector<NodeId> sources = m_tree[variable].children;
        for (const Write &write : m_writes) {
            if (write.variable == variable)
                sources.push_back(write.expression);
        }
        for (const NodeId source : sources) {
            if (!within.contains(m_tree[source].range))
                continue;
            for (const NodeId each : variablesIn(m_tree[source].range)) {
                if (variables.insert(each).second)
                    pending.push_back(each);
            }
        }
    }
    return variables;
}

NodeId ParsedSource::conditionOf(NodeId statement) const
{
    using enum NodeKind;
    const NodeKind kind = m_tree[statement].kind;
    if (kind == For || kind == Do)
        return m_tree.child(statement, 1);
    return kind == If || kind == While || kind == Switch ? m_tree.child(statement) : noNode;
}

bool ParsedSource::isLoop(NodeId node) const
{
    return contains(std::array{NodeKind::For, NodeKind::While, NodeKind::Do}, m_tree[node].kind);
}

NodeId ParsedSource::statementOf(NodeId node) const
{
    while (node != noNode && !m_tree[node].isStatement())
        node = m_tree[node].parent;
    return node;
}

std::string ParsedSource::edited(const std::vector<SourceEdit> &edits,
                                 const std::vector<TextRange> &kept) const
{
    std::vector<Cut> cuts;
    std::vector<bool> isGone(m_code.size() + 1);
    const auto makeCut = [&](const Cut &cut) {
        std::fill(isGone.begin() + cut.range.begin, isGone.begin() + cut.range.end, true);
        cuts.push_back(cut);
    };
    std::map<NodeId, NodeId> substitutes;
    for (const SourceEdit &edit : edits) {
        std::ranges::for_each(edit.cuts, makeCut);
        if (edit.variable != noNode)
            substitutes[edit.variable] = edit.substitute;
    }
    std::vector<Use> uses = m_uses;
    for (Use &use : uses) {
        if (!substitutes.contains(use.declaration) || isGone[use.place.begin])
            continue;
        while (substitutes.contains(use.declaration))
            use.declaration = substitutes[use.declaration];
        cuts.push_back({use.place, m_tree[use.declaration].name});
    }
    for (std::size_t before = 0; std::exchange(before, cuts.size()) != cuts.size();) {
        NodeSet used;
        for (const Use &use : uses)
            used.insert(isGone[use.place.begin] ? noNode : use.declaration);
        for (const auto &[range, declarations] : m_definitions) {
            const auto isIn = [&names = declarations](const NodeSet &set) {
                return std::ranges::any_of(names, [&](NodeId each) { return set.contains(each); });
            };
            if (!isGone[range.begin] && isIn(m_used) && !isIn(used) &&
                std::ranges::none_of(kept, std::bind_front(&TextRange::contains, range)))
                makeCut({range});
        }
    }
    return withCuts(m_tree.text, std::move(cuts));
}

} // namespace kwb
