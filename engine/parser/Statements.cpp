#include "parser/Statements.h"

#include "common/model/CodeText.h"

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
