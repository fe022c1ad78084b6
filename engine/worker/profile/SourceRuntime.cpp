#include "worker/profile/SourceRuntime.h"

#include "common/model/Lists.h"
#include "worker/profile/CounterLayout.h"

#include <fmt/core.h>

namespace kwb {
namespace {

// Only the 32-bit atomics that every device has are used. The runs stay in private memory until the
// work-item ends, where the compiler can keep them in registers. PoCL 3 crashes on the constant
// address of a __local variable within a vector, so a zero that it cannot know is added to those.
constexpr std::string_view tallyFunctions = R"(
typedef struct {
    __global uint2 *next, *end;
    uint zero;
    uint runs[KWB_BLOCKS];
} kwb_tally;

void kwb_mark(__private kwb_tally *tally, uint mark, uint address)
{
    if (tally->next != tally->end)
        *tally->next++ = (uint2)(mark + 1, address);
}

void kwb_block(__private kwb_tally *tally, uint block, uint mark)
{
    ++tally->runs[block];
    kwb_mark(tally, mark, 0);
}

__global void *kwb_global(__private kwb_tally *tally, uint mark, const volatile __global void *at)
{
    kwb_mark(tally, mark, (uint)(size_t)at);
    return (__global void *)at;
}

__local void *kwb_local(__private kwb_tally *tally, uint mark, const volatile __local void *at)
{
    kwb_mark(tally, mark, (uint)(size_t)((const volatile __local char *)at + tally->zero));
    return (__local void *)at;
}

#if KWB_HAS_GENERIC
void *kwb_generic(__private kwb_tally *tally, uint mark, const volatile void *at)
{
    const uint space = to_global((void *)at) ? 0 : to_local((void *)at) ? KWB_LOCAL : KWB_PRIVATE;
    kwb_mark(tally, mark | space, (uint)(size_t)at);
    return (void *)at;
}
#endif

ulong kwb_group(__global const ulong *counters)
{
    return (get_group_id(2) * counters[KWB_GROUPS_Y] + get_group_id(1)) * counters[KWB_GROUPS_X]
           + get_group_id(0);
}

uint kwb_item(void)
{
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0)
           + get_local_id(0);
}

void kwb_begin(__private kwb_tally *tally, __global ulong *counters)
{
    tally->next = tally->end = (__global uint2 *)(counters + KWB_TAIL);
    tally->zero = counters[KWB_SEED];
    const ulong stride = counters[KWB_TRACE_STRIDE];
    const ulong warp = kwb_group(counters) * counters[KWB_WARPS_PER_GROUP] + kwb_item() / 32;
    if (stride != 0 && warp % stride == counters[KWB_TRACE_PHASE]) {
        tally->next += (warp / stride * 32 + kwb_item() % 32) * counters[KWB_CAPACITY];
        tally->end = tally->next + counters[KWB_CAPACITY];
    }
}

void kwb_add(__global ulong *counter, uint runs)
{
    if (runs != 0 && atomic_add((__global uint *)counter, runs) > ~runs)
        atomic_inc((__global uint *)counter + 1);
}

void kwb_raise(__global ulong *counter, ulong value)
{
    const uint low = convert_uint_sat(value);
    if (*(volatile __global uint *)counter < low)
        atomic_max((__global uint *)counter, low);
}

void kwb_end(__private kwb_tally *tally, __global ulong *counters)
{
    const ulong group = kwb_group(counters), warps = counters[KWB_WARPS_PER_GROUP];
    const bool allCount = counters[KWB_COUNTED_WARP] == (ulong)KWB_ALL_WARPS;
    if (!allCount && counters[KWB_COUNTED_WARP] != group * warps + kwb_item() / 32)
        return;
    __global ulong *stripe = counters + KWB_COUNTERS + group % KWB_STRIPES * KWB_STRIPE_WORDS;
    ulong work = 0, marks = 0;
    KWB_ADD_RUNS
    const ulong shift = counters[KWB_GROUP_SHIFT];
    if (allCount)
        kwb_raise(counters + KWB_FILLED, marks);
    if (allCount && group >> shift << shift == group)
        kwb_raise(counters + KWB_TAIL + (group >> shift) * warps + kwb_item() / 32, work);
}
)";

} // namespace

std::string countingRuntime(const CodeMap &code, const std::vector<std::int64_t> &marksOfBlocks)
{
    using L = CounterLayout;
    const L layout(code);
    const auto tagOf = [](MemorySpace space) { return static_cast<int>(space) << L::spaceShift; };
    const std::map<std::string_view, std::int64_t> constants = {
        {"BLOCKS", code.blocks},
        {"HAS_GENERIC", contains(code.sites, MemorySpace::Generic, &AccessSite::space) ? 1 : 0},
        {"LOCAL", tagOf(MemorySpace::Local)},
        {"PRIVATE", tagOf(MemorySpace::Private)},
        {"COUNTED_WARP", L::CountedWarp},
        {"GROUP_SHIFT", L::GroupShift},
        {"GROUPS_X", L::GroupsX},
        {"GROUPS_Y", L::GroupsY},
        {"WARPS_PER_GROUP", L::WarpsPerGroup},
        {"TRACE_STRIDE", L::TraceStride},
        {"TRACE_PHASE", L::TracePhase},
        {"CAPACITY", L::Capacity},
        {"FILLED", L::Filled},
        {"SEED", L::Seed},
        {"ALL_WARPS", L::allWarps},
        {"STRIPES", L::stripes},
        {"COUNTERS", layout.countersOffset / 8},
        {"STRIPE_WORDS", layout.stripeBytes / 8},
        {"TAIL", layout.tailOffset / 8}};
    std::string text;
    for (const auto &[name, value] : constants)
        text += fmt::format("#define KWB_{} {}\n", name, value);

    std::vector<std::int64_t> instructions(code.blocks);
    for (const CodePiece &piece : code.pieces)
        instructions[piece.block] += piece.effort.instructions;
    text += "#define KWB_ADD_RUNS";
    for (int block = 0; block < code.blocks; ++block)
        text += fmt::format(" \\\n    kwb_add(stripe + {1}, tally->runs[{0}]); "
                            "work += {2}UL * tally->runs[{0}]; marks += {3}UL * tally->runs[{0}];",
                            block, L::offsetOf(block, L::Lanes) / 8, instructions[block],
                            marksOfBlocks[block]);
    return text.append(tallyFunctions);
}

} // namespace kwb
