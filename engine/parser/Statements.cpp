#include "parser/Statements.h"

#include "common/model/CodeText.h"

#include <map>

namespace kwb {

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

void includeSemicolons(SyntaxTree &tree)
{
    using enum NodeKind;
    const std::string code = blankComments(tree.text);
    for (auto node = tree.nodes.rbegin(); node != tree.nodes.rend(); ++node) {
        for (const NodeId part : node->children)
            node->range.end = std::max(node->range.end, tree[part].range.end);
        if (node->kind != ExpressionStatement && node->kind != Do && node->kind != Assembly &&
            (node->kind < Goto || node->kind > Return))
            continue;
        constexpr const char *blanks = " \t\r\n\f\v";
        std::size_t next = code.find_first_not_of(blanks, node->range.end);
        while (next != code.npos && code[next] == '#') // A directive, such as #line.
            next = code.find_first_not_of(blanks, code.find('\n', next));
        if (next != code.npos && code[next] == ';')
            node->range.end = static_cast<int>(next) + 1;
    }
}

} // namespace kwb
