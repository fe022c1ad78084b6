#include "worker/checks/ShiftIdioms.h"

#include "common/model/Lists.h"

namespace kwb {
namespace {

/// Bounds the search through long expressions, and through variables that refer to each other.
constexpr int maxIdiomDepth = 16;

/// The operator of a Binary or of an Assignment such as +=, and otherwise nothing.
std::string_view operatorOf(const SyntaxNode &node)
{
    const std::string_view name = node.name;
    if (node.kind == NodeKind::Assignment)
        return name.substr(0, name.size() - 1);
    return node.kind == NodeKind::Binary ? name : "";
}

bool isSameValue(const Survey &survey, NodeId one, NodeId other, int depth = maxIdiomDepth)
{
    const SyntaxNode &left = survey.tree[resolvedValue(survey, one)];
    const SyntaxNode &right = survey.tree[resolvedValue(survey, other)];
    if (&left == &right || left.integer || right.integer)
        return left.integer == right.integer;
    return depth > 0 && left.kind == right.kind && left.name == right.name &&
           std::ranges::equal(left.children, right.children, [&](NodeId a, NodeId b) {
               return isSameValue(survey, a, b, depth - 1);
           });
}

/// The operands that a `|` combines, through further such operators and through variables.
std::set<NodeId> partsOfUnion(const Survey &survey, NodeId node)
{
    std::set<NodeId> parts;
    for (std::vector<NodeId> pending{node}; !pending.empty();) {
        const NodeId next = survey.tree.stripped(pending.back());
        pending.pop_back();
        if (!parts.insert(next).second)
            continue;
        append(pending, operatorOf(survey.tree[next]) == "|"
                            ? survey.tree[next].children
                            : survey.originsOf(survey.variableOf(next)));
    }
    return parts;
}

bool isHalfOfRotation(const Survey &survey, NodeId shift)
{
    const SyntaxTree &tree = survey.tree;
    const std::string_view opposite = operatorOf(tree[shift]) == "<<" ? ">>" : "<<";
    const auto isOpposite = [&](NodeId other) {
        return operatorOf(tree[other]) == opposite &&
               isSameValue(survey, tree.child(other), tree.child(shift));
    };
    const NodeId function = tree.enclosing(shift, NodeKind::Function);
    for (NodeId id = function, end = tree.endOf(function); id < end; ++id) {
        if (operatorOf(tree[id]) != "|")
            continue;
        const std::set<NodeId> parts = partsOfUnion(survey, id);
        if (parts.contains(shift) && std::ranges::any_of(parts, isOpposite))
            return true;
    }
    return false;
}

/// Splits an integer expression into multiples of variables and of built-in functions. The terms of
/// the values that are assigned to a variable follow that variable's own.
class LinearForm
{
public:
    struct Term {
        NodeId variable = noNode;
        std::string function;
        std::int64_t factor = 1;
    };

    LinearForm(const Survey &survey, NodeId node) : m_survey(survey) { add(node, 1); }

    std::vector<Term> terms;

private:
    void add(NodeId id, std::int64_t factor)
    {
        const SyntaxTree &tree = m_survey.tree;
        id = tree.stripped(id);
        if (std::abs(factor) > INT32_MAX || tree[id].isConstant || !m_seen.insert(id).second)
            return;
        const NodeId variable = m_survey.variableOf(id);
        if (tree[id].kind == NodeKind::Cast || tree[id].kind == NodeKind::Increment)
            add(tree.child(id), factor);
        else if (tree[id].kind == NodeKind::Call)
            terms.push_back({noNode, tree[id].name, factor});
        else if (!operatorOf(tree[id]).empty())
            addOperands(tree[id], factor);
        else if (variable != noNode)
            terms.push_back({variable, "", factor});
        for (const NodeId origin : m_survey.originsOf(variable))
            add(origin, factor);
    }

    void addOperands(const SyntaxNode &node, std::int64_t factor)
    {
        const std::string_view name = operatorOf(node);
        for (int side = 0; side < 2; ++side) {
            const NodeId operand = node.children[side];
            const std::int64_t other = m_survey.tree[node.children[1 - side]].integer.value_or(-1);
            if (name == "+" || name == "^" || name == "-")
                add(operand, name == "-" && side == 1 ? -factor : factor);
            else if (name == "*" && other > 0 && other < 65536)
                add(operand, factor * other);
            else if (name == "<<" && side == 0 && other >= 0 && other < 16)
                add(operand, factor * (1 << other));
        }
    }

    const Survey &m_survey;
    std::set<NodeId> m_seen;
};

/// The constant of at most 64 by which a division or a right shift divides, or else 0.
std::int64_t smallDivisorOf(const SyntaxTree &tree, NodeId id)
{
    const std::string_view name = operatorOf(tree[id]);
    const std::int64_t value = name.empty() ? 0 : tree[tree.child(id, 1)].integer.value_or(0);
    if (name == "/")
        return value <= 64 ? value : 0;
    return name == ">>" && value > 0 && value <= 6 ? 1 << value : 0;
}

/// Whether the program divides the count by the width to select a word, or computes the count from
/// a word's index.
bool isBitPosition(const Survey &survey, NodeId count, std::int64_t width)
{
    const std::vector<LinearForm::Term> terms = LinearForm(survey, count).terms;
    if (terms.size() > 2 && terms[0].factor % width != 0 &&
        contains(terms, width, &LinearForm::Term::factor))
        return true;
    const auto selectsWord = [&](const LinearForm::Term &part, std::int64_t divisor) {
        return std::ranges::any_of(terms, [&](const LinearForm::Term &term) {
            return term.variable == part.variable && term.function == part.function &&
                   std::abs(term.factor) * divisor == std::abs(part.factor) * width;
        });
    };
    for (NodeId id = 0; id < std::ssize(survey.tree.nodes) && !terms.empty(); ++id) {
        const std::int64_t divisor = smallDivisorOf(survey.tree, id);
        if (divisor > 1 &&
            std::ranges::any_of(LinearForm(survey, survey.tree.child(id)).terms,
                                [&](const auto &part) { return selectsWord(part, divisor); }))
            return true;
    }
    return false;
}

} // namespace

NodeId resolvedValue(const Survey &survey, NodeId node)
{
    for (int depth = 0; depth < maxIdiomDepth; ++depth) {
        node = survey.tree.stripped(node);
        const SyntaxNode &reference = survey.tree[node];
        if (reference.kind != NodeKind::Reference || reference.declaration == noNode)
            break;
        const SyntaxNode &variable = survey.tree[reference.declaration];
        const std::vector<NodeId> origins =
            variable.isStatic ? variable.children : survey.originsOf(reference.declaration);
        if (origins.size() != 1)
            break;
        node = origins[0];
    }
    return survey.tree.stripped(node);
}

bool wrapsOnPurpose(const Survey &survey, NodeId shift, std::int64_t width)
{
    return isHalfOfRotation(survey, shift) ||
           isBitPosition(survey, survey.tree.child(shift, 1), width);
}

bool isWidened(const SyntaxTree &tree, NodeId shift)
{
    const NodeId user = tree[shift].parent;
    const SyntaxNode &node = tree[user];
    if (node.kind == NodeKind::Cast)
        return node.name == "IntegralCast" &&
               (tree.typeOf(user).bytes == 8 ||
                (tree.typeOf(user).bytes == 4 && isWidened(tree, user)));
    const bool formsMask =
        (node.kind == NodeKind::Unary && node.name == "~") ||
        (node.kind == NodeKind::Binary && node.name != "&" &&
         node.name.find_first_of("<>=!&,") != 0 && tree[node.children[1]].integer);
    return (formsMask || node.kind == NodeKind::Parentheses) && isWidened(tree, user);
}

} // namespace kwb
