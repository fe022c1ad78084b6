// Decides where loops read the time. One reading costs as much as several instructions, and a
// further exit keeps the assembler from unrolling a loop, so a tight loop reads it once for many
// turns.

#include "common/model/Lists.h"
#include "worker/pause/CountedLoop.h"

#include <fmt/core.h>

#include <bit>

namespace kwb {
namespace {

/// The most work between two tests, in the units of weightOf(). It takes a few milliseconds if
/// every thread of a full GPU competes for memory.
constexpr std::int64_t maxUntestedWeight = 8192;
/// The assembler unrolls a loop by up to this many turns.
constexpr std::int64_t unrolledTurns = 16;

/// Roughly what an instruction may cost on a full GPU, in arithmetic instructions.
std::int64_t weightOf(const PtxStatement &statement)
{
    static const std::map<std::string_view, std::int64_t> weights = {
        {"ld", 16},
        {"ldu", 16},
        {"st", 16},
        {"cp", 16},
        {"tex", 16},
        {"tld4", 16},
        {"suld", 16},
        {"sust", 16},
        {"div", 16},
        {"rem", 16},
        {"sqrt", 16},
        {"atom", 256},
        {"red", 256},
        {"sured", 256},
        {"membar", 256},
        {"fence", 256},
        {"call", maxUntestedWeight},
        {"nanosleep", maxUntestedWeight}};
    if (statement.kind != PtxStatement::Kind::Instruction)
        return 0;
    const auto found = weights.find(statement.name());
    return found != weights.end() ? found->second : 1;
}

/// What decides how a loop is tested.
struct LoopTraits {
    std::optional<CountedLoop> counted;
    std::int64_t weight = 0; ///< of one turn
    std::int64_t instructions = 0;
    bool hasLongCycle = false; ///< inside it
    bool hasGuard = false;
    bool isShort = false; ///< the whole loop needs no test
};

std::vector<LoopTraits> traitsOf(const FlatKernel &kernel, const FlatLoops &found)
{
    const CountedLoop::Definitions definitions = kernel.definitions();
    std::vector<LoopTraits> all;
    std::vector<std::int64_t> repeats(kernel.blocks.size(), 1);
    std::vector<bool> isInLongCycle(kernel.blocks.size());
    for (const auto &[block, target] : found.otherCycles)
        isInLongCycle[block] = true;
    for (const FlatLoop &loop : found.loops) {
        LoopTraits &traits =
            all.emplace_back(LoopTraits{CountedLoop::of(kernel, loop, definitions)});
        for (const std::size_t block : loop.blocks) {
            for (const PtxStatement &statement : kernel.blocks[block].code) {
                traits.weight += repeats[block] * weightOf(statement);
                traits.instructions += weightOf(statement) > 0 ? repeats[block] : 0;
            }
            traits.hasLongCycle = traits.hasLongCycle || isInLongCycle[block];
            traits.hasGuard =
                traits.hasGuard || kernel.blocks[block].role != FlatBlock::Role::Plain;
        }
        const std::int64_t turns = traits.counted ? traits.counted->turns.value_or(0) : 0;
        traits.isShort =
            turns > 0 && !traits.hasLongCycle && turns * traits.weight <= maxUntestedWeight;
        for (const std::size_t block : loop.blocks) {
            repeats[block] *= traits.isShort ? turns : 1;
            isInLongCycle[block] = !traits.isShort;
        }
    }
    return all;
}

void redirect(FlatBlock &block, std::size_t from, std::size_t to)
{
    std::ranges::replace(block.targets, from, to);
}

std::size_t addTest(FlatKernel &kernel, std::size_t target, std::size_t place)
{
    return kernel.add({{}, {target}, "", false, FlatBlock::Role::DeadlineTest, place});
}

std::size_t lastPlace(const FlatKernel &kernel, const FlatLoop &loop)
{
    return std::ranges::max(
        mapped(loop.blocks, [&](std::size_t block) { return kernel.blocks[block].place; }));
}

/// The products that one turn hands to the next. The assembler fuses such a product with its
/// addition only where it has unrolled the loop.
std::vector<PtxStatement *> carriedProducts(FlatKernel &kernel, const FlatLoop &loop,
                                            RegisterSet carried)
{
    std::vector<PtxStatement *> products;
    for (const std::size_t block : loop.blocks) {
        for (PtxStatement &statement : kernel.blocks[block].code) {
            if (isFusable(statement, "mul") && !statement.operands.empty())
                products.push_back(&statement);
            else if (statement.name() == "mov" && statement.operands.size() == 2 &&
                     carried.contains(statement.operands[0]))
                carried.insert(statement.operands[1]);
        }
    }
    return filtered(products, [&](auto *each) { return carried.contains(each->operands[0]); });
}

/// Runs the loop in strips of `turns`, or of very few when it is to pause as often as it can. Only
/// the bound changes, so the assembler unrolls the loop as before. If the loop `carriesProducts`,
/// the strips are whole multiples of what it unrolls, which keeps the rounding.
void runInStrips(FlatKernel &kernel, const FlatLoop &loop, const CountedLoop &counted,
                 std::int64_t turns, bool carriesProducts)
{
    const std::string bits = counted.type.substr(1);
    const std::string first = kernel.newRegister('b' + bits);
    const std::string reach = kernel.newRegister('b' + bits);
    const std::string limit = kernel.newRegister('b' + bits);
    const std::string isFar = kernel.newRegister("pred");
    const std::string goesOn = kernel.newRegister("pred");
    const bool rises = counted.step > 0;
    const bool includesBound = counted.comparison != "ne" && counted.comparison[1] == 'e';
    const auto reachOf = [&](std::int64_t count) {
        return std::max<std::int64_t>(count - (includesBound ? 2 : 1), 0) * std::abs(counted.step);
    };
    // The bound is far if the loop's own test would hold in every turn of the strip.
    std::string code = fmt::format(
        "add.s{0} {1}, {4}, {5}; add.s{0} {1}, {1}, {6}; selp.b{0} {2}, {7}, {8}, %kwb_eager;"
        "sub.s{0} {3}, {9}, {10}; setp.gt.u{0} {11}, {3}, {2};"
        "sub.s{0} {3}, {3}, {2}; setp.gt.and.u{0} {11}, {3}, {12}, {11};",
        bits, first, reach, limit, counted.counter, counted.offset,
        counted.addend.empty() ? "0" : counted.addend, reachOf(carriesProducts ? unrolledTurns : 1),
        reachOf(turns), rises ? counted.bound : first, rises ? first : counted.bound, isFar,
        std::abs(counted.step));
    if (counted.comparison != "ne")
        code += fmt::format("setp.{}.and.{} {}, {}, {}, {};", rises ? "lt" : "gt", counted.type,
                            isFar, first, counted.bound, isFar);
    code += fmt::format("{0}.s{1} {2}, {3}, {4}; selp.b{1} {2}, {2}, {5}, {6};",
                        rises ? "add" : "sub", bits, limit, first, reach, counted.bound, isFar);
    std::string test = fmt::format("setp.{}.{} {}, {}, {};", counted.comparison, counted.type,
                                   goesOn, counted.tested, limit);
    // The assembler does not unroll a loop that tests a sum. It does unroll one that counts down,
    // which makes up for the loss of the warp's uniform registers in a loop that may resume.
    if (counted.comparison == "ne" && !counted.addend.empty() && !carriesProducts) {
        code += fmt::format("sub.s{0} {1}, {1}, {2}; add.s{0} {1}, {1}, {3};", bits, limit, first,
                            counted.step);
        test = fmt::format("add.s{0} {1}, {1}, {2}; setp.ne.s{0} {3}, {1}, 0;", bits, limit,
                           -counted.step, goesOn);
    }

    const std::size_t start = kernel.blocks.size();
    for (std::size_t block = 0; block < start; ++block) {
        if (block != counted.latch)
            redirect(kernel.blocks[block], loop.header, start);
    }
    kernel.add({.code = parseStatements(code),
                .targets = {loop.header},
                .place = kernel.blocks[loop.header].place - 1});
    const std::vector<std::size_t> targets = kernel.blocks[counted.latch].targets;
    const std::size_t place = lastPlace(kernel, loop);
    const std::size_t end =
        kernel.add({.targets = {start + 2, targets[targets[0] == loop.header ? 1 : 0]},
                    .operand = isFar,
                    .place = place});
    addTest(kernel, start, place);

    FlatBlock &latch = kernel.blocks[counted.latch];
    const std::vector<PtxStatement> testing = parseStatements(test);
    latch.code.insert(latch.code.begin() + static_cast<std::ptrdiff_t>(counted.testIndex),
                      testing.begin(), testing.end());
    latch.operand = goesOn;
    latch.targets = {loop.header, end};
}

/// Makes the loop a ring of `copies` of its body, each with all of its exits, and one test.
void repeatBody(FlatKernel &kernel, const FlatLoop &loop, std::int64_t copies)
{
    const std::size_t place = lastPlace(kernel, loop);
    std::vector<std::size_t> order(loop.blocks.begin(), loop.blocks.end());
    std::ranges::stable_sort(order, {}, [&](auto block) { return kernel.blocks[block].place; });
    const auto indexIn = [&](std::size_t first, std::size_t block) {
        return first + static_cast<std::size_t>(std::ranges::find(order, block) - order.begin());
    };
    const std::vector<FlatBlock> body =
        mapped(order, [&](auto each) { return kernel.blocks[each]; });
    for (std::int64_t copy = 1; copy <= copies; ++copy) {
        const std::size_t first = kernel.blocks.size();
        const std::size_t entry = copy < copies ? indexIn(first, loop.header) : first;
        for (const std::size_t latch : loop.latches)
            redirect(kernel.blocks[copy == 1 ? latch : indexIn(first - body.size(), latch)],
                     loop.header, entry);
        if (copy == copies)
            break;
        for (FlatBlock block : body) {
            for (std::size_t &target : block.targets) {
                if (target != loop.header && loop.blocks.contains(target))
                    target = indexIn(first, target);
            }
            block.place = place;
            kernel.add(std::move(block));
        }
    }
    addTest(kernel, loop.header, place);
}

void addTestTo(FlatKernel &kernel, const FlatLoop &loop, const LoopTraits &traits,
               const RegisterSet &live)
{
    constexpr std::int64_t maxStripTurns = 512;
    constexpr std::int64_t instructionsPerTest = 192;
    if (traits.hasLongCycle || traits.hasGuard)
        return repeatBody(kernel, loop, 1);
    const std::vector<PtxStatement *> products = carriedProducts(kernel, loop, live);
    const std::int64_t turns =
        std::clamp<std::int64_t>(maxUntestedWeight / (traits.weight + 1), 1, maxStripTurns);
    if (traits.counted && turns >= unrolledTurns)
        return runInStrips(
            kernel, loop, *traits.counted,
            static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(turns))),
            !products.empty());
    // The copies must not be fused with each other.
    for (PtxStatement *product : products)
        product->opcode.insert(std::string_view("mul").size(), ".rn");
    repeatBody(
        kernel, loop,
        std::min({turns, unrolledTurns, instructionsPerTest / (traits.instructions + 1) + 1}));
}

} // namespace

bool addDeadlineTests(FlatKernel &kernel)
{
    const FlatLoops found = kernel.findLoops();
    const std::vector<LoopTraits> traits = traitsOf(kernel, found);
    if (found.otherCycles.empty() && std::ranges::all_of(traits, &LoopTraits::isShort))
        return false;
    const std::vector<RegisterSet> live = kernel.liveRegisters();
    for (const auto &[block, target] : found.otherCycles) {
        const std::size_t test = addTest(kernel, target, kernel.blocks[block].place);
        redirect(kernel.blocks[block], target, test);
    }
    // Outer loops come first, because copying an inner loop may give them more latches.
    for (std::size_t i = found.loops.size(); i-- > 0;) {
        if (!traits[i].isShort)
            addTestTo(kernel, found.loops[i], traits[i], live[found.loops[i].header]);
    }
    return true;
}

} // namespace kwb
