#include "parser/Statements.h"

#include "common/model/CodeText.h"
#include "common/model/Text.h"

#include <algorithm>
#include <map>

namespace kwb {
namespace {

/// Extends the range over the next token, if that is the `wanted` one.
void includeNext(char wanted, const std::string &code, TextRange &range)
{
    constexpr const char *blanks = " \t\r\n\f\v";
    std::size_t next = code.find_first_not_of(blanks, range.end);
    while (next != code.npos && code[next] == '#') // A directive, such as #line.
        next = code.find_first_not_of(blanks, code.find('\n', next));
    if (next != code.npos && code[next] == wanted)
        range.end = static_cast<int>(next) + 1;
}

/// Where a call names a sampler of the program's scope, Clang puts that sampler's initialiser, with
/// the initialiser's range. This gives those nodes the range of the name.
void placeSamplers(SyntaxTree &tree, const SyntaxNode &call, const std::string &code)
{
    int previousEnd = call.nameRange.end;
    for (const NodeId argument : call.children) {
        if (tree.typeOf(argument).name == "sampler_t" &&
            !call.range.contains(tree[argument].range)) {
            const auto end = code.begin() + call.range.end;
            const auto from = std::min(code.begin() + std::max(previousEnd, call.range.begin), end);
            const auto name = std::find_if(from, end, isWordCharacter);
            const TextRange range{
                static_cast<int>(name - code.begin()),
                static_cast<int>(std::find_if_not(name, end, isWordCharacter) - code.begin())};
            for (NodeId id = argument, last = tree.endOf(argument); id < last; ++id) {
                tree.nodes[id].range = call.isInMacro ? call.range : range;
                tree.nodes[id].isInMacro = call.isInMacro || id != argument;
            }
        }
        previousEnd = tree[argument].range.end;
    }
}

} // namespace

std::optional<NodeKind> kindOfClass(std::string_view name)
{
    using enum NodeKind;
    static const std::map<std::string_view, NodeKind> kinds = {
        // clang-format off
        {"CompoundStmt", Block}, {"DeclStmt", DeclarationStatement},
        {"IfStmt", If}, {"ForStmt", For}, {"WhileStmt", While},
        {"DoStmt", Do}, {"SwitchStmt", Switch}, {"CaseStmt", Case},
        {"DefaultStmt", Case}, {"LabelStmt", Label}, {"GotoStmt", Goto},
        {"BreakStmt", Break}, {"ContinueStmt", Continue}, {"ReturnStmt", Return},
        {"NullStmt", Empty}, {"GCCAsmStmt", Assembly},
        {"IntegerLiteral", Literal}, {"FloatingLiteral", Literal},
        {"CharacterLiteral", Literal}, {"StringLiteral", Literal},
        {"CXXBoolLiteralExpr", Literal}, {"DeclRefExpr", Reference},
        {"ParenExpr", Parentheses}, {"AsTypeExpr", Reinterpret},
        {"ConditionalOperator", Conditional}, {"ArraySubscriptExpr", Subscript},
        {"MemberExpr", Member}, {"ExtVectorElementExpr", Swizzle},
        {"InitListExpr", List}, {"CompoundLiteralExpr", Compound},
        {"UnaryExprOrTypeTraitExpr", Unevaluated}}; // clang-format on
    const auto found = kinds.find(name);
    return found != kinds.end() ? std::optional(found->second) : std::nullopt;
}

void completeRanges(SyntaxTree &tree)
{
    using enum NodeKind;
    const std::string code = blankComments(tree.text);
    for (auto node = tree.nodes.rbegin(); node != tree.nodes.rend(); ++node) {
        for (const NodeId part : node->children)
            node->range.end = std::max(node->range.end, tree[part].range.end);
        if (node->kind == Call)
            placeSamplers(tree, *node, code);
        if (node->kind == Cast && tree.types[node->type].kind == TypeKind::Vector) {
            const auto begin = code.begin() + node->range.begin;
            const auto end = code.begin() + node->range.end;
            if (std::count(begin, end, '(') > std::count(begin, end, ')'))
                includeNext(')', code, node->range);
        }
        if (node->kind == ExpressionStatement || node->kind == Do || node->kind == Assembly ||
            (node->kind >= Goto && node->kind <= Return))
            includeNext(';', code, node->range);
    }
}

} // namespace kwb
