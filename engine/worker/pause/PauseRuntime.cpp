#include "worker/pause/PauseRuntime.h"

#include "common/model/Units.h"
#include "worker/pause/pause_state.h"

#include <fmt/core.h>

#include <cstddef>

namespace kwb {
namespace {

// A block's entry in the table has its status, the number of its threads that have stopped, and
// the address of its slot.
enum GroupStatus { NotStarted, RunningOrDone, Paused };

// A slot starts with a word for each warp, whose bits mark the paused lanes. The number of the
// launch that last saved into the slot follows, and then the threads' local memory, with the same
// word of all threads side by side. The shared memory comes last.
constexpr std::int64_t slotStampOffset = 128;
constexpr std::int64_t slotDataOffset = 144;

/// Replaces the names in braces with addresses and constants.
std::string withAddresses(std::string_view code)
{
    const auto header = [](std::size_t offset) { return fmt::format("[%kwb_header+{}]", offset); };
    const auto entry = [](std::size_t offset) {
        return fmt::format("[%kwb_entry+{}]", sizeof(PauseHeader) + offset);
    };
    using fmt::arg;
    return fmt::format(
        fmt::runtime(code), arg("slice", header(offsetof(PauseHeader, sliceNanoseconds))),
        arg("launch", header(offsetof(PauseHeader, launchNumber))),
        arg("mustStart", header(offsetof(PauseHeader, mustStart))),
        arg("slotCount", header(offsetof(PauseHeader, slotCount))),
        arg("slotsOffset", header(offsetof(PauseHeader, slotsOffset))),
        arg("slotBytes", header(offsetof(PauseHeader, slotBytes))),
        arg("startTime", header(offsetof(PauseHeader, startTime))),
        arg("nextSlot", header(offsetof(PauseHeader, nextSlot))),
        arg("pausedGroups", header(offsetof(PauseHeader, pausedGroups))),
        arg("firstUnstarted", header(offsetof(PauseHeader, firstUnstarted))),
        arg("fault", header(offsetof(PauseHeader, fault))), arg("status", entry(0)),
        arg("stopped", entry(4)), arg("slot", entry(8)),
        arg("stamp", fmt::format("[%kwb_slot+{}]", slotStampOffset)),
        arg("entryBytes", PauseSchedule::entryBytes), arg("parameter", pauseParameter),
        arg("local", pauseLocalArray), arg("NotStarted", +NotStarted),
        arg("RunningOrDone", +RunningOrDone), arg("Paused", +Paused),
        arg("NoFreeSlot", +PauseHeader::NoFreeSlot), arg("MemoryMoved", +PauseHeader::MemoryMoved));
}

// The first thread decides whether the block starts (%kwb_u = 0), resumes (1) or leaves (2). The
// first block of a launch also fixes the deadline, from a start time that is never 0.
constexpr std::string_view admissionCode = R"(
.reg .b64 %kwb_header, %kwb_entry, %kwb_slot, %kwb_a, %kwb_b;
.reg .b32 %kwb_thread, %kwb_size, %kwb_present, %kwb_deadline, %kwb_resume;
.reg .b32 %kwb_t, %kwb_u, %kwb_i, %kwb_n;
.reg .b64 %kwb_from, %kwb_to;
.reg .pred %kwb_p, %kwb_q, %kwb_eager;
ld.param.u64 %kwb_header, [{parameter}]; cvta.to.global.u64 %kwb_header, %kwb_header;
mov.u32 %kwb_i, %ctaid.z;
mov.u32 %kwb_n, %nctaid.y; mov.u32 %kwb_t, %ctaid.y; mad.lo.u32 %kwb_i, %kwb_i, %kwb_n, %kwb_t;
mov.u32 %kwb_n, %nctaid.x; mov.u32 %kwb_t, %ctaid.x; mad.lo.u32 %kwb_i, %kwb_i, %kwb_n, %kwb_t;
mad.wide.u32 %kwb_entry, %kwb_i, {entryBytes}, %kwb_header;
mov.u32 %kwb_thread, %tid.z; mov.u32 %kwb_size, %ntid.z;
mov.u32 %kwb_n, %ntid.y; mov.u32 %kwb_t, %tid.y;
mad.lo.u32 %kwb_thread, %kwb_thread, %kwb_n, %kwb_t; mul.lo.u32 %kwb_size, %kwb_size, %kwb_n;
mov.u32 %kwb_n, %ntid.x; mov.u32 %kwb_t, %tid.x;
mad.lo.u32 %kwb_thread, %kwb_thread, %kwb_n, %kwb_t; mul.lo.u32 %kwb_size, %kwb_size, %kwb_n;
mov.u32 %kwb_present, %kwb_size; mov.u32 %kwb_resume, 0; mov.u32 %kwb_u, 0;
ld.global.u32 %kwb_deadline, {slice}; setp.eq.u32 %kwb_eager, %kwb_deadline, 0;
setp.ne.u32 %kwb_p, %kwb_thread, 0; @%kwb_p bra $kwb_decided;

ld.volatile.global.u32 %kwb_n, {startTime}; ld.volatile.global.u32 %kwb_u, {status};
setp.ne.u32 %kwb_p, %kwb_n, 0; @%kwb_p bra $kwb_timed;
mov.u32 %kwb_t, %globaltimer_lo; sub.u32 %kwb_t, %kwb_t, 2; or.b32 %kwb_t, %kwb_t, 1;
atom.global.cas.b32 %kwb_n, {startTime}, 0, %kwb_t;
setp.eq.u32 %kwb_p, %kwb_n, 0; selp.b32 %kwb_n, %kwb_t, %kwb_n, %kwb_p;
$kwb_timed:
setp.eq.u32 %kwb_p, %kwb_u, {Paused}; setp.eq.u32 %kwb_q, %kwb_u, {NotStarted};
selp.b32 %kwb_u, 1, 2, %kwb_p; @%kwb_p bra $kwb_admitted; @!%kwb_q bra $kwb_decided;
mov.u32 %kwb_t, %globaltimer_lo; sub.u32 %kwb_t, %kwb_t, %kwb_n;
setp.ge.s32 %kwb_p, %kwb_t, %kwb_deadline;
ld.global.u32 %kwb_n, {mustStart}; setp.ge.and.u32 %kwb_p, %kwb_i, %kwb_n, %kwb_p;
@%kwb_p red.global.min.u32 {firstUnstarted}, %kwb_i; @%kwb_p bra $kwb_decided;
mov.u32 %kwb_u, 0;
$kwb_admitted:
st.volatile.global.u32 {status}, {RunningOrDone}; st.volatile.global.u32 {stopped}, 0;

$kwb_decided:
setp.ne.u32 %kwb_p, %kwb_u, 0; bar.red.or.pred %kwb_q, 0, %kwb_p;
ld.volatile.global.u32 %kwb_t, {startTime}; add.u32 %kwb_deadline, %kwb_deadline, %kwb_t;
@!%kwb_q bra $kwb_start;
setp.eq.u32 %kwb_p, %kwb_u, 2; bar.red.or.pred %kwb_q, 0, %kwb_p; @%kwb_q ret;
ld.volatile.global.u64 %kwb_slot, {slot};
)";

// Puts the address of the warp's word of paused lanes in %kwb_a.
constexpr std::string_view laneWordCode = R"(
shr.u32 %kwb_i, %kwb_thread, 5; mad.wide.u32 %kwb_a, %kwb_i, 4, %kwb_slot;
)";

// Threads that had finished help to restore the shared memory, and then finish again.
constexpr std::string_view wakingCode = R"(
ld.volatile.global.u32 %kwb_t, [%kwb_a]; bar.sync 0;
st.volatile.global.u32 [%kwb_a], 0; bar.sync 0;
mov.u32 %kwb_u, %lanemask_eq; and.b32 %kwb_t, %kwb_t, %kwb_u;
setp.eq.u32 %kwb_p, %kwb_t, 0; @%kwb_p bra $kwb_finish;
)";

// The first thread of a block to pause finds a slot for all. A slot is free unless this launch or
// the one before it saved into it.
constexpr std::string_view slotTakingCode = R"(
atom.global.exch.b32 %kwb_t, {status}, {Paused};
setp.eq.u32 %kwb_p, %kwb_t, {Paused}; @%kwb_p bra $kwb_await_slot;
red.global.add.u32 {pausedGroups}, 1; ld.global.u32 %kwb_u, {launch};
ld.volatile.global.u64 %kwb_slot, {slot};
setp.ne.u64 %kwb_p, %kwb_slot, 0; @%kwb_p bra $kwb_take_slot;
$kwb_find_slot:
atom.global.add.u32 %kwb_i, {nextSlot}, 1; ld.global.u32 %kwb_n, {slotCount};
setp.ge.u32 %kwb_q, %kwb_i, %kwb_n; selp.b32 %kwb_i, 0, %kwb_i, %kwb_q;
@%kwb_q st.volatile.global.u32 {fault}, {NoFreeSlot};
ld.global.u64 %kwb_a, {slotsOffset}; add.u64 %kwb_slot, %kwb_header, %kwb_a;
ld.global.u64 %kwb_a, {slotBytes}; cvt.u64.u32 %kwb_b, %kwb_i;
mad.lo.u64 %kwb_slot, %kwb_a, %kwb_b, %kwb_slot;
ld.volatile.global.u32 %kwb_t, {stamp}; sub.u32 %kwb_t, %kwb_u, %kwb_t;
setp.lt.and.u32 %kwb_p, %kwb_t, 2, !%kwb_q; @%kwb_p bra $kwb_find_slot;
$kwb_take_slot:
st.volatile.global.u32 {stamp}, %kwb_u; st.volatile.global.u64 {slot}, %kwb_slot;
$kwb_await_slot:
ld.volatile.global.u64 %kwb_slot, {slot};
setp.eq.u64 %kwb_p, %kwb_slot, 0; @%kwb_p bra $kwb_await_slot;
)";

// Only the last thread of a paused block to stop goes past this.
constexpr std::string_view lastThreadCode = R"(
membar.cta; atom.global.add.u32 %kwb_t, {stopped}, 1; add.u32 %kwb_t, %kwb_t, 1;
setp.ne.u32 %kwb_p, %kwb_t, %kwb_size; @%kwb_p ret;
membar.cta; ld.volatile.global.u32 %kwb_t, {status};
setp.ne.u32 %kwb_p, %kwb_t, {Paused}; @%kwb_p ret;
ld.volatile.global.u64 %kwb_slot, {slot};
)";

enum class CopyDirection { Save, Restore };

/// Copies one element between the space at %kwb_from and the slot at %kwb_to.
std::string elementCopy(CopyDirection direction, std::string_view space, std::string_view type)
{
    return fmt::format(
        fmt::runtime(direction == CopyDirection::Save
                         ? "ld.{0}.{1} %kwb_t, [%kwb_from]; st.global.{1} [%kwb_to], %kwb_t;"
                         : "ld.global.{1} %kwb_t, [%kwb_to]; st.{0}.{1} [%kwb_from], %kwb_t;"),
        space, type);
}

std::string localCopy(CopyDirection direction, std::int64_t bytes)
{
    return fmt::format(R"(
mov.u64 %kwb_from, {0}; add.u64 %kwb_a, %kwb_from, {1};
mad.wide.u32 %kwb_to, %kwb_thread, 4, %kwb_slot; add.u64 %kwb_to, %kwb_to, {2};
$kwb_local{3}: .pragma "nounroll"; {4}
add.u64 %kwb_from, %kwb_from, 4; mad.wide.u32 %kwb_to, %kwb_size, 4, %kwb_to;
setp.ne.u64 %kwb_p, %kwb_from, %kwb_a; @%kwb_p bra $kwb_local{3};)",
                       pauseLocalArray, bytes, slotDataOffset, static_cast<int>(direction),
                       elementCopy(direction, "local", "u32"));
}

/// One thread saves the shared memory, and all threads restore it. A region goes by words if its
/// address and size allow that, and otherwise by bytes.
std::string sharedCopy(CopyDirection direction, const PauseRuntime &runtime)
{
    const bool isAlone = direction == CopyDirection::Save;
    std::string code =
        fmt::format("mad.wide.u32 %kwb_b, %kwb_size, {}, %kwb_slot; add.u64 %kwb_b, %kwb_b, {};",
                    runtime.localBytes, slotDataOffset);
    for (std::size_t i = 0; i < runtime.shared.size(); ++i) {
        const std::string label = fmt::format("$kwb_shared{}_{}", static_cast<int>(direction), i);
        code += runtime.shared[i].address +
                fmt::format("mov.u32 %kwb_n, {1}; cvt.u32.u64 %kwb_t, %kwb_a;"
                            "or.b32 %kwb_t, %kwb_t, %kwb_n; and.b32 %kwb_t, %kwb_t, 3;"
                            "setp.ne.u32 %kwb_p, %kwb_t, 0; @%kwb_p bra {0}_by1;",
                            label, runtime.shared[i].size);
        for (const int width : {4, 1})
            code += fmt::format(R"(
{0}_by{1}: mul.lo.u32 %kwb_i, {2}, {1};
{0}_loop{1}: .pragma "nounroll"; setp.ge.u32 %kwb_p, %kwb_i, %kwb_n; @%kwb_p bra {0}_end;
cvt.u64.u32 %kwb_to, %kwb_i; add.u64 %kwb_from, %kwb_a, %kwb_to; add.u64 %kwb_to, %kwb_b, %kwb_to;
{4} mad.lo.u32 %kwb_i, {3}, {1}, %kwb_i; bra {0}_loop{1};)",
                                label, width, isAlone ? "0" : "%kwb_thread",
                                isAlone ? "1" : "%kwb_size",
                                elementCopy(direction, "shared", width == 4 ? "u32" : "u8"));
        code += label + "_end: add.u32 %kwb_n, %kwb_n, 3; shr.u32 %kwb_n, %kwb_n, 2;"
                        "mad.wide.u32 %kwb_b, %kwb_n, 4, %kwb_b;";
    }
    return code;
}

/// Puts a number in %kwb_b that changes if local or shared memory has another address. Saved
/// pointers would then be wrong. No driver is known to move them, but none promises not to.
std::string addressDigest(const PauseRuntime &runtime)
{
    std::string code = fmt::format("cvta.local.u64 %kwb_b, {};", pauseLocalArray);
    if (!runtime.shared.empty())
        code += runtime.shared[0].address +
                "cvta.shared.u64 %kwb_a, %kwb_a; mad.lo.u64 %kwb_b, %kwb_b, 3, %kwb_a;";
    return code;
}

} // namespace

std::int64_t PauseRuntime::groupBytes(std::int64_t threads) const
{
    std::int64_t bytes = slotDataOffset + threads * localBytes;
    for (const SharedRegion &region : shared)
        bytes += ceilDiv(region.bytes, 4) * 4;
    return ceilDiv(bytes, 16) * 16;
}

std::string PauseRuntime::prologue() const
{
    return withAddresses(std::string(admissionCode) + sharedCopy(CopyDirection::Restore, *this) +
                         std::string(laneWordCode) + std::string(wakingCode) +
                         localCopy(CopyDirection::Restore, localBytes) + addressDigest(*this) + R"(
ld.local.u32 %kwb_resume, [{local}]; ld.local.u64 %kwb_a, [{local}+8];
setp.ne.u64 %kwb_p, %kwb_a, %kwb_b;
@%kwb_p st.volatile.global.u32 {fault}, {MemoryMoved}; @%kwb_p ret;
$kwb_start:)");
}

std::string PauseRuntime::epilogue() const
{
    // The fence makes the lane's bit visible before other threads notice that the lane has exited.
    std::string code = "$kwb_pause:" + addressDigest(*this) +
                       "st.local.u32 [{local}], %kwb_resume; st.local.u64 [{local}+8], %kwb_b;" +
                       std::string(slotTakingCode) + std::string(laneWordCode) +
                       "mov.u32 %kwb_t, %lanemask_eq; red.global.or.b32 [%kwb_a], %kwb_t;"
                       "membar.gl;" +
                       localCopy(CopyDirection::Save, localBytes) + "$kwb_finish:";
    if (copiesAsynchronously)
        code += "cp.async.wait_all;";
    if (!shared.empty())
        code += std::string(lastThreadCode) + sharedCopy(CopyDirection::Save, *this);
    return withAddresses(code + "ret;");
}

std::string decisionCode(const FlatBlock &block, const std::string &pause, const std::string &next)
{
    std::string code;
    if (block.role == FlatBlock::Role::DeadlineTest) {
        code = "mov.u32 %kwb_t, %globaltimer_lo; sub.u32 %kwb_t, %kwb_t, %kwb_deadline;"
               "setp.ge.s32 %kwb_p, %kwb_t, 0;";
    } else if (block.role == FlatBlock::Role::BarrierGuard) {
        // If fewer threads arrive than last time, the others have finished or paused. The second
        // barrier keeps a fast thread from pausing before a slow one has read the status.
        code = fmt::format(R"(
mov.pred %kwb_q, 1; barrier.red.popc.u32 %kwb_t, {0}, %kwb_q;
setp.eq.u32 %kwb_p, %kwb_t, %kwb_present; @%kwb_p bra {1};
mov.u32 %kwb_present, %kwb_t; ld.volatile.global.u32 %kwb_t, {{status}};
setp.eq.u32 %kwb_q, %kwb_t, {{Paused}}; barrier.red.or.pred %kwb_p, {0}, %kwb_q;)",
                           block.operand, next);
    } else {
        // Only the bits of missing lanes are read, and those were set before the vote ended.
        code = fmt::format(R"(
mov.pred %kwb_q, 1; vote.sync.ballot.b32 %kwb_u, %kwb_q, {0};
not.b32 %kwb_u, %kwb_u; and.b32 %kwb_u, %kwb_u, {0};
setp.eq.u32 %kwb_p, %kwb_u, 0; @%kwb_p bra {1};
ld.volatile.global.u64 %kwb_slot, {{slot}}; setp.eq.u64 %kwb_p, %kwb_slot, 0; @%kwb_p bra {1}; {2}
ld.volatile.global.u32 %kwb_t, [%kwb_a]; and.b32 %kwb_t, %kwb_t, %kwb_u;
setp.ne.u32 %kwb_p, %kwb_t, 0;)",
                           block.operand, next, laneWordCode);
    }
    return withAddresses(code) + fmt::format("@%kwb_p bra {}; bra {};", pause, next);
}

} // namespace kwb
