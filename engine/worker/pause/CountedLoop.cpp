#include "worker/pause/CountedLoop.h"

#include "common/model/Lists.h"

#include <charconv>

namespace kwb {
namespace {

/// The value of a decimal constant that is small enough for sums of it not to overflow.
std::optional<std::int64_t> smallConstant(std::string_view text)
{
    constexpr std::int64_t limit = 1 << 20;
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    const bool isOctal = text.size() > 1 && (text.starts_with('0') || text.starts_with("-0"));
    if (error != std::errc() || end != text.end() || isOctal || value > limit || value < -limit)
        return std::nullopt;
    return value;
}

bool isWideInteger(std::string_view type)
{
    return type.size() == 3 && contains(std::string_view("bsu"), type[0]) && bytesOfType(type) >= 4;
}

/// The sum of a register's value at the start of the turn, a register that the loop does not
/// change, and a constant.
struct TurnValue {
    std::string counter;
    std::string addend;
    std::int64_t offset = 0;
};

/// Follows the additions in a loop's header and latch, which run once in every turn.
class TurnValues
{
public:
    TurnValues(const FlatKernel &kernel, const FlatLoop &loop) : m_function(kernel.function)
    {
        for (const std::size_t block : loop.blocks) {
            for (const PtxStatement &statement : kernel.blocks[block].code) {
                for (const std::string &name : m_function.registersWritten(statement))
                    m_writers[name].push_back(&statement);
            }
        }
    }

    bool isInvariant(const std::string &operand) const
    {
        return !m_writers.contains(operand) &&
               (!m_function.typeOf(operand).empty() || operand.find('%') == operand.npos);
    }

    /// The only statement of the loop that writes the register, or null.
    const PtxStatement *writerOf(const std::string &name) const
    {
        const auto found = m_writers.find(name);
        return found != m_writers.end() && found->second.size() == 1 ? found->second[0] : nullptr;
    }

    std::optional<TurnValue> valueOf(const std::string &operand) const
    {
        if (!writerOf(operand))
            return std::nullopt;
        const auto found = m_values.find(operand);
        return found != m_values.end() ? found->second : TurnValue{operand};
    }

    void run(const PtxStatement &statement)
    {
        const PtxNames &operands = statement.operands;
        if (!statement.guard.empty() || !isWideInteger(statement.type()))
            return;
        std::optional<TurnValue> value;
        if (statement.name() == "mov" && operands.size() == 2) {
            value = valueOf(operands[1]);
        } else if (statement.opcode == "add." + std::string(statement.type()) &&
                   operands.size() == 3) {
            const bool isSwapped = isInvariant(operands[1]);
            value = sum(operands[isSwapped ? 2 : 1], operands[isSwapped ? 1 : 2]);
        }
        if (value && writerOf(operands[0]))
            m_values[operands[0]] = *value;
    }

private:
    std::optional<TurnValue> sum(const std::string &changing, const std::string &other) const
    {
        std::optional<TurnValue> value = valueOf(changing);
        const std::optional<std::int64_t> constant = smallConstant(other);
        if (!value || !isInvariant(other) || (!constant && !value->addend.empty()))
            return std::nullopt;
        if (constant)
            value->offset += *constant;
        else
            value->addend = other;
        return value;
    }

    const PtxFunction &m_function;
    CountedLoop::Definitions m_writers;
    std::map<std::string, TurnValue> m_values;
};

/// The comparison under which the loop goes on, or an empty string.
std::string continuingComparison(const PtxStatement &test, bool isNegated, bool isSwapped)
{
    // Each row has a comparison, its negation, and its form with the operands exchanged.
    static const std::map<std::string, std::array<std::string, 2>> table = {
        {"eq", {"ne", "eq"}}, {"ne", {"eq", "ne"}}, {"lt", {"ge", "gt"}},
        {"le", {"gt", "ge"}}, {"gt", {"le", "lt"}}, {"ge", {"lt", "le"}}};
    std::string comparison = test.opcode.substr(std::string_view("setp.").size(), 2);
    if (!table.contains(comparison))
        return "";
    if (isNegated)
        comparison = table.at(comparison)[0];
    return isSwapped ? table.at(comparison)[1] : comparison;
}

/// The constant that moves lead to from the operand, if `ignored` is its only other definition.
std::optional<std::int64_t> constantBehind(std::string operand, const PtxStatement *ignored,
                                           const CountedLoop::Definitions &definitions)
{
    constexpr int maxMoves = 4;
    for (int move = 0; move < maxMoves && definitions.contains(operand); ++move) {
        const auto writers =
            filtered(definitions.at(operand), [&](auto *each) { return each != ignored; });
        if (writers.size() != 1 || writers[0]->name() != "mov")
            return std::nullopt;
        operand = writers[0]->operands.back();
    }
    return smallConstant(operand);
}

std::optional<std::int64_t> fewTurns(const CountedLoop &loop, std::optional<std::int64_t> start,
                                     std::optional<std::int64_t> bound)
{
    constexpr std::int64_t maxTurns = 32;
    for (std::int64_t turn = 0; start && bound && loop.addend.empty() && turn < maxTurns; ++turn) {
        const std::int64_t value = *start + loop.offset + turn * loop.step;
        const std::int64_t ahead = loop.step > 0 ? *bound - value : value - *bound;
        if (loop.type[0] == 'u' && (value < 0 || *bound < 0))
            break;
        if (loop.comparison == "ne" ? ahead == 0 : ahead < (loop.comparison[1] == 't' ? 1 : 0))
            return turn + 1;
    }
    return std::nullopt;
}

} // namespace

std::optional<CountedLoop> CountedLoop::of(const FlatKernel &kernel, const FlatLoop &loop,
                                           const Definitions &definitions)
{
    CountedLoop counted{*loop.latches.begin()};
    const FlatBlock &latch = kernel.blocks[counted.latch];
    if (loop.latches.size() != 1 || latch.isTable || latch.targets.size() != 2 ||
        loop.blocks.contains(latch.targets[0]) == loop.blocks.contains(latch.targets[1]))
        return std::nullopt;
    TurnValues values(kernel, loop);
    const bool isInverted = latch.operand[0] == '!';
    const PtxStatement *test = values.writerOf(latch.operand.substr(isInverted ? 1 : 0));
    if (!test || test->name() != "setp" || test->operands.size() != 3 || !test->guard.empty() ||
        !isWideInteger(test->type()) || contains(test->operands[0], '|'))
        return std::nullopt;

    const bool isSwapped = values.isInvariant(test->operands[1]);
    counted.tested = test->operands[isSwapped ? 2 : 1];
    counted.bound = test->operands[isSwapped ? 1 : 2];
    counted.comparison =
        continuingComparison(*test, isInverted == (latch.targets[0] == loop.header), isSwapped);
    counted.type = (test->type()[0] == 'u' ? 'u' : 's') + std::string(test->type().substr(1));
    if (counted.latch != loop.header)
        std::ranges::for_each(kernel.blocks[loop.header].code,
                              [&](auto &each) { values.run(each); });
    std::optional<TurnValue> first;
    for (std::size_t i = 0; i < latch.code.size(); ++i) {
        if (&latch.code[i] == test) {
            counted.testIndex = i;
            first = values.valueOf(counted.tested);
        }
        values.run(latch.code[i]);
    }
    const std::optional<TurnValue> next = first ? values.valueOf(first->counter) : std::nullopt;
    if (!next || next->counter != first->counter || !next->addend.empty() || next->offset == 0 ||
        !values.isInvariant(counted.bound) ||
        (counted.comparison != "ne" &&
         !counted.comparison.starts_with(next->offset > 0 ? 'l' : 'g')))
        return std::nullopt;
    counted.step = next->offset;
    counted.counter = first->counter;
    counted.addend = first->addend;
    counted.offset = first->offset;
    counted.turns = fewTurns(
        counted, constantBehind(counted.counter, values.writerOf(counted.counter), definitions),
        constantBehind(counted.bound, nullptr, definitions));
    return counted;
}

} // namespace kwb
