// A running sum is a cycle in the flow of values through copies, additions and memory.

#include "worker/ptx/RunningSums.h"

#include "common/model/Lists.h"
#include "worker/faults/Operation.h"
#include "worker/ptx/ParameterUses.h"

namespace kwb {
namespace {

/// The names of registers, and of places in memory.
using Nodes = std::set<std::string>;
using Edges = std::map<std::string, PtxNames>;

Nodes reachedFrom(const Nodes &start, const Edges &edges)
{
    Nodes reached;
    PtxNames pending(start.begin(), start.end());
    while (!pending.empty()) {
        const auto next = edges.find(pending.back());
        pending.pop_back();
        if (next == edges.end())
            continue;
        for (const std::string &node : next->second) {
            if (reached.insert(node).second)
                pending.push_back(node);
        }
    }
    return reached;
}

bool hasFloatType(const PtxStatement &statement)
{
    return statement.type() == "f32" || statement.type() == "f64";
}

/// The operands that may be the x of `x + term`, if the statement is an addition.
std::vector<std::size_t> carriedOperands(const PtxStatement &statement)
{
    const std::string_view name = statement.name();
    if (!hasFloatType(statement) || !statement.guard.empty() || statement.has("sat"))
        return {};
    if (statement.operands.size() == 3 && (name == "add" || name == "sub"))
        return name == "add" ? std::vector<std::size_t>{1, 2} : std::vector<std::size_t>{1};
    return statement.operands.size() == 4 && name == "fma" ? std::vector<std::size_t>{3}
                                                           : std::vector<std::size_t>();
}

class SumFinder
{
public:
    SumFinder(const ValueGraph &values, const AddressOrigins &origins, bool isOptimised)
        : m_values(values), m_function(values.function()), m_origins(origins),
          m_isOptimised(isOptimised)
    {
        for (const PtxStatement &statement : m_function.statements)
            addEdges(statement);
    }

    RunningSums run()
    {
        std::vector<Nodes> cycles;
        for (const PtxStatement &statement : m_function.statements) {
            if (carriedOperands(statement).empty() || m_accumulated.contains(statement.operands[0]))
                continue;
            Nodes cycle = reachedFrom({statement.operands[0]}, m_carries);
            if (!cycle.contains(statement.operands[0]))
                continue;
            const Nodes sources = reachedFrom({statement.operands[0]}, m_carriedFrom);
            std::erase_if(cycle, [&](const std::string &node) { return !sources.contains(node); });
            m_accumulated.insert(cycle.begin(), cycle.end());
            cycles.push_back(std::move(cycle));
        }
        m_accumulated.merge(reachedFrom(m_accumulated, m_copies));
        for (const Nodes &cycle : cycles)
            addIfHarmful(cycle);
        return std::move(m_sums);
    }

private:
    /// A copy of one node to another.
    struct Move {
        std::string from;
        std::string to;
        const PtxStatement *statement;
    };

    void addEdges(const PtxStatement &statement)
    {
        const PtxNames &operands = statement.operands;
        const std::string_view name = statement.name();
        const auto carry = [&](const std::string &from, const std::string &to) {
            m_carries[from].push_back(to);
            m_carriedFrom[to].push_back(from);
            m_feeds[from].push_back(to);
        };
        const auto copy = [&](const std::string &from, const std::string &to) {
            carry(from, to);
            m_copies[from].push_back(to);
            m_moves.push_back({from, to, &statement});
        };
        for (const std::string &written : m_function.registersWritten(statement)) {
            for (const std::string &read : m_function.registersRead(statement))
                m_feeds[read].push_back(written);
        }
        for (const std::size_t operand : carriedOperands(statement))
            carry(operands[operand], operands[0]);
        if (!hasFloatType(statement) &&
            !(statement.type().starts_with('b') && isFloatMove(statement)))
            return;
        if (const auto address =
                isLoadOrStore(statement) ? PtxAddress::of(statement) : std::nullopt) {
            const std::string place =
                '[' + m_values.expressionOf(address->base) + '+' + address->offset;
            if (name == "ld" || name == "st")
                copy(name == "ld" ? place : operands[1], name == "ld" ? operands[0] : place);
        } else if (operands.size() >= 2 &&
                   (isCopy(statement) ||
                    (name == "cvt" && statement.has("f32") && statement.has("f64")))) {
            copy(operands[1], operands[0]);
            if (name == "selp")
                copy(operands.at(2), operands[0]);
        }
    }

    /// For sm_100 and later, the compiler moves floating-point values as plain bits.
    bool isFloatMove(const PtxStatement &statement) const
    {
        return std::ranges::any_of(statement.operands, [&](const std::string &operand) {
            return m_function.typeOf(operand).starts_with('f');
        });
    }

    /// The term of an addition, and the factors of that term.
    PtxNames partsOfTerm(const PtxStatement &addition, std::size_t carried) const
    {
        if (addition.name() == "fma")
            return {addition.operands[1], addition.operands[2]};
        const std::string &term = addition.operands[3 - carried];
        const PtxStatement *product = m_values.definitionOf(term);
        if (product && product->name() == "mul" && product->operands.size() == 3)
            return {product->operands[1], product->operands[2]};
        return {term};
    }

    bool isExponential(const std::string &name)
    {
        if (m_isOptimised && !m_exponentials) {
            Nodes results;
            for (const PtxStatement &each : m_function.statements)
                results.insert(each.name() == "ex2" ? each.operands.at(0) : "");
            m_exponentials = reachedFrom(results, m_feeds);
            m_exponentials->merge(results);
        }
        if (m_exponentials)
            return m_exponentials->contains(name);
        const PtxStatement *call = m_values.definitionOf(name);
        const auto operation =
            call && !call->callee.empty()
                ? Operation::forFunction(demangledName(call->callee), Scalar::Float)
                : std::nullopt;
        return operation && operation->kind == OperationKind::Exponential;
    }

    /// Whether the function subtracts the old sum or the term from the new sum, or the reverse.
    bool isCompensated(Nodes sums, const PtxNames &terms) const
    {
        sums.merge(reachedFrom(sums, m_copies));
        const auto isTerm = [&](const std::string &name) {
            return contains(terms, m_values.expressionOf(name));
        };
        return std::ranges::any_of(m_function.statements, [&](const PtxStatement &each) {
            return each.name() == "sub" && each.operands.size() == 3 &&
                   sums.contains(each.operands[1]) &&
                   (sums.contains(each.operands[2]) ||
                    (!sums.contains(each.operands[0]) && isTerm(each.operands[2])));
        });
    }

    /// What may depend on the sum. For a sum in an array, that includes the array's other elements.
    Nodes dependentsOf(Nodes sources, const PtxStatement *load) const
    {
        const auto originOf = [&](const PtxStatement &access) {
            const auto found = m_origins.find(PtxAddress::of(access).value().base);
            return found != m_origins.end() ? std::optional(found->second) : std::nullopt;
        };
        const auto isInArray = [](const PtxStatement *each) {
            return each && each->name() == "ld" && PtxAddress::of(*each).value().base != "%SP";
        };
        for (const Move &move : m_moves) {
            if (isInArray(load) && isInArray(move.statement) &&
                originOf(*move.statement) == originOf(*load))
                sources.insert(move.from);
        }
        return reachedFrom(sources, m_feeds);
    }

    /// What all additions to the variable have in common.
    RunningSums::Addition variableOf(const Nodes &cycle) const
    {
        RunningSums::Addition common{m_sums.count};
        common.isDouble = std::ranges::none_of(
            cycle, [&](auto &node) { return m_function.typeOf(node) == "f32"; });
        for (const Move &move : m_moves) {
            if (move.statement->name() == "ld" && cycle.contains(move.to) &&
                cycle.contains(move.from))
                common.load = move.statement;
        }
        return common;
    }

    void addIfHarmful(const Nodes &cycle)
    {
        const RunningSums::Addition common = variableOf(cycle);
        const Nodes dependents = dependentsOf(cycle, common.load);
        std::map<const PtxStatement *, RunningSums::Addition> additions;
        PtxNames terms;
        for (const PtxStatement &statement : m_function.statements) {
            const auto carried = filtered(carriedOperands(statement), [&](std::size_t operand) {
                return cycle.contains(statement.operands[0]) &&
                       cycle.contains(statement.operands[operand]);
            });
            if (carried.empty())
                continue;
            if (m_isOptimised && statement.type() == "f64")
                return;
            RunningSums::Addition &addition = additions[&statement] = common;
            addition.operand = carried[0];
            for (const std::string &part : partsOfTerm(statement, carried[0])) {
                const bool feedsBack = dependents.contains(part);
                if (isExponential(part) || (feedsBack && (!m_accumulated.contains(part) ||
                                                          cycle.contains(part) || common.load)))
                    return;
                addition.mayConverge = addition.mayConverge || feedsBack;
            }
            if (statement.name() == "add")
                terms.push_back(m_values.expressionOf(statement.operands[3 - carried[0]]));
        }
        if (isCompensated(cycle, terms))
            return;
        m_sums.additions.merge(additions);
        for (const Move &move : m_moves) {
            if (cycle.contains(move.to) && !cycle.contains(move.from) &&
                move.statement->name() != "selp")
                m_sums.restarts[move.statement] = m_sums.count;
        }
        ++m_sums.count;
    }

    const ValueGraph &m_values;
    const PtxFunction &m_function;
    const AddressOrigins &m_origins;
    bool m_isOptimised;
    Edges m_copies;
    Edges m_carries;     ///< the copies, and from the x of each addition to its result
    Edges m_carriedFrom; ///< the reverse
    Edges m_feeds;       ///< from each operand to each result
    std::vector<Move> m_moves;
    Nodes m_accumulated;                 ///< the nodes of all cycles
    std::optional<Nodes> m_exponentials; ///< in optimised code, all that depends on an exponential
    RunningSums m_sums;
};

} // namespace

RunningSums findRunningSums(const ValueGraph &values, const AddressOrigins &origins,
                            bool isOptimised)
{
    return SumFinder(values, origins, isOptimised).run();
}

} // namespace kwb
