#include "worker/checks/DeviceState.h"

#include "worker/faults/FaultMessages.h"

#include <fmt/core.h>

#include <cmath>

namespace kwb {
namespace {

// Only 32-bit atomics are used, since every device has those. The functions that log a fault are
// kept out of line, which keeps the checked kernel small and quick to compile.
constexpr std::string_view loggingCode = R"(
#define KWB_COLD static __attribute__((noinline, cold))
#define KWB_UNSET 0x80000000u
#define KWB_GARBAGE 0x40000000u
#define KWB_ORIGIN (KWB_GARBAGE - (1u << KWB_TAINT_BITS))
#define KWB_AT(site) kwb->state, kwb->item, site
#define KWB_SITE __global kwb_state *state, ulong item, uint site

typedef struct { uint key, count, first_item, lowest_index, highest_index, unused; } kwb_record;
typedef struct { ulong item, values[3], record; } kwb_event;
typedef struct { ulong address, bytes, element_bytes; } kwb_extent;
typedef struct {
    ulong first_item;
    uint confirmed, later_events, lost_faults, region_count, has_other_memory, unused;
    kwb_record records[KWB_RECORDS];
    kwb_event events[KWB_EVENTS];
} kwb_state;
#define KWB_EXTENTS(state) ((__global kwb_extent *)((state) + 1))

static inline uint kwb_raise(volatile __global uint *word, uint value) {
    const uint old = *word;
    return old < value ? atomic_max(word, value) : old;
}

// Counts a fault, and returns the number of its record.
KWB_COLD uint kwb_log(KWB_SITE, uint variant, ulong a, ulong b, ulong c) {
    const uint key = 1 + (site << KWB_VARIANT_BITS | variant);
    for (uint i = 0; i < KWB_RECORDS; ++i) {
        volatile __global kwb_record *record = &state->records[i];
        uint found = record->key;
        if (found == 0)
            found = atomic_cmpxchg(&record->key, 0, key);
        if (found != 0 && found != key)
            continue;
        atomic_inc(&record->count);
        const ulong distance = item - state->first_item;
        const uint rank = distance < 0xffffffffu ? ~(uint)distance : 1;
        const uint old = kwb_raise(&record->first_item, rank);
        const uint at = old == 0 ? i : old < rank ? KWB_RECORDS + atomic_inc(&state->later_events) : ~0u;
        if (at < KWB_EVENTS) {
            __global kwb_event *event = &state->events[at];
            event->item = item;
            event->values[0] = a;
            event->values[1] = b;
            event->values[2] = c;
            event->record = i;
        }
        return i;
    }
    state->lost_faults = 1;
    return KWB_RECORDS;
}

static inline uint kwb_taint_of(uint record) {
    return record < KWB_RECORDS ? 1u << record % KWB_TAINT_BITS : 0;
}

KWB_COLD void kwb_confirm(__global kwb_state *state, uint taint) {
    if (taint & ~*(volatile __global uint *)&state->confirmed)
        atomic_or(&state->confirmed, taint);
}

KWB_COLD uint kwb_unset(KWB_SITE, uint region, ulong offset) {
    return KWB_GARBAGE | kwb_taint_of(kwb_log(state, item, site, region, offset, 0, 0));
}

// Logs an access that is outside its region, or misaligned, or both.
KWB_COLD void kwb_stray(KWB_SITE, uint region, ulong bytes, ulong offset, uint size, uint alignment) {
    if (offset < bytes && offset % alignment != 0)
        kwb_log(state, item, site, region | KWB_MISALIGNED, offset, 0, 0);
    if (offset < bytes && size <= bytes - offset)
        return;
    const uint record = kwb_log(state, item, site, region, offset, 0, 0);
    const long element = KWB_EXTENTS(state)[region].element_bytes;
    for (uint end = 0; end < 2 && record < KWB_RECORDS; ++end) {
        const long byte = offset + end * (size - 1);
        const long index = byte / element - (byte % element < 0);
        if (index > INT_MIN && index < INT_MAX) {
            kwb_raise(&state->records[record].lowest_index, ~((uint)index + 0x80000000u));
            kwb_raise(&state->records[record].highest_index, (uint)index + 0x80000000u);
        }
    }
}

// Zero, finite, infinite or NaN.
static inline uint kwb_class_of(ulong bits, uint is_double) {
    const ulong size = is_double ? bits << 1 : bits << 33;
    const ulong infinite = is_double ? 0xffe0000000000000ul : 0xff00000000000000ul;
    return (size != 0) + (size >= infinite) + (size > infinite);
}

// Judges the operation on a, b and c that gave r, and returns the new taint of r.
#define KWB_ALWAYS 0
#define KWB_DIVISION 1
#define KWB_SHIFT 2
#define KWB_FLOAT(kind, takes_doubles, gives_double) (4 | takes_doubles | gives_double << 1 | kind << 8)
KWB_COLD uint kwb_judge(KWB_SITE, uint rule, ulong a, ulong b, ulong c, ulong r, uint taint) {
    if (taint & KWB_GARBAGE)
        return taint;
    uint variant = 0;
    if (rule & 4) {
        variant = kwb_float_faults[(rule & ~255u) | kwb_class_of(a, rule & 1) << 6 |
                                   kwb_class_of(b, rule & 1) << 4 | kwb_class_of(c, rule & 1) << 2 |
                                   kwb_class_of(r, rule & 2)] - '0';
        if (variant == 0)
            return taint;
    } else if (rule == KWB_DIVISION && b == 0) {
        kwb_log(state, item, site, 1, a, b, c);
        return taint | KWB_GARBAGE;
    } else if (rule == KWB_SHIFT) {
        // c is the width, and r says whether the result is widened.
        const long widths = (long)b / (long)c;
        if (widths >= KWB_FAR_WIDTHS || widths <= -KWB_FAR_WIDTHS) {
            kwb_log(state, item, site, 2, a, b, c);
            return taint;
        }
        variant = r && (long)b > 0 && (b & c);
    }
    return taint | kwb_taint_of(kwb_log(state, item, site, variant, a, b, c));
}
)";

constexpr std::string_view memoryCode = R"(
// The memory that a pointer came from. `own` or `word` says where its shadow is.
enum { KWB_GLOBAL, KWB_PRIVATE, KWB_LOCAL, KWB_NO_SHADOW };
typedef struct { ulong bytes; uint id, kind, word; __private uint *own; } kwb_region;
#define KWB_NULL ((kwb_region){0, 1, KWB_NO_SHADOW})
#define KWB_UNKNOWN ((kwb_region){LONG_MAX, 0, KWB_NO_SHADOW})
#define KWB_UNKNOWN_OFFSET (1ul << 62)
#define KWB_INSIDE(region, offset, size) \
    ((offset) < ((region).bytes >= (size) ? (region).bytes - (size) + 1 : 0))

typedef struct { kwb_region region; ulong base; } kwb_origin;
typedef struct {
    __global kwb_state *state;
    KWB_SHARED uint *shared;
    __private kwb_origin *origins;
    ulong item;
    uint used, turns;
} kwb_context;

// A skipped read gives zero, on which a loop might never end. So a work-item that has used such a
// value soon leaves its loops.
#define KWB_GOES_ON (!(kwb->used & KWB_GARBAGE) || ++kwb->turns < 65536)
#define KWB_END if (kwb->used) kwb_confirm(kwb->state, kwb->used)
#define KWB_LOCAL_ID \
    (get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2)))
#define KWB_EACH_OF(i, count) \
    for (uint i = KWB_LOCAL_ID; i < (count); i += get_local_size(0) * get_local_size(1) * get_local_size(2))

#define KWB_WORD_FUNCTIONS(name, space) \
    static inline void kwb_fill_##name(space uint *to, uint count, uint taint) { \
        for (uint i = 0; i < count; ++i) to[i] = taint; \
    } \
    static inline void kwb_get_##name(__private uint *to, space uint *from, uint count) { \
        for (uint i = 0; i < count; ++i) to[i] = from[i]; \
    } \
    static inline void kwb_put_##name(space uint *to, __private uint *from, uint count) { \
        for (uint i = 0; i < count; ++i) to[i] = from[i]; \
    }
KWB_WORD_FUNCTIONS(own, __private)
KWB_WORD_FUNCTIONS(shared, KWB_SHARED)

static inline uint kwb_any(__private uint *words, uint count) {
    uint any = 0;
    for (uint i = 0; i < count; ++i) any |= words[i];
    return any;
}

static inline uint kwb_all(__private uint *words, uint count) {
    uint all = ~0u;
    for (uint i = 0; i < count; ++i) all &= words[i];
    return all;
}

// Code that the checks cannot follow may write to the region from now on.
static inline void kwb_escape(__private kwb_context *kwb, kwb_region region) {
    if (region.kind == KWB_PRIVATE)
        kwb_fill_own(region.own, (region.bytes + KWB_PRIVATE_GRANULE - 1) / KWB_PRIVATE_GRANULE, 0);
    if (region.kind == KWB_LOCAL)
        kwb_fill_shared(kwb->shared + region.word, (region.bytes + KWB_LOCAL_GRANULE - 1) / KWB_LOCAL_GRANULE, 0);
}

// Marks the part of a skipped store that lies in its region as a meaningless value.
static inline void kwb_spoil(__private kwb_context *kwb, kwb_region region, ulong offset, uint size) {
    for (ulong byte = offset; byte < region.bytes && byte - offset < size; ++byte) {
        if (region.kind == KWB_LOCAL)
            kwb->shared[region.word + byte / KWB_LOCAL_GRANULE] = KWB_GARBAGE;
        else if (region.kind == KWB_PRIVATE)
            region.own[byte / KWB_PRIVATE_GRANULE] = KWB_GARBAGE;
    }
}

// The region of global memory that is nearest to an address, within the guard zones around it.
static __attribute__((noinline)) uint kwb_region_at(__global kwb_state *state, ulong address) {
    uint nearest = address < 4096;
    ulong least = 65536;
    for (uint i = 2; i < state->region_count && least > 0; ++i) {
        const ulong begin = KWB_EXTENTS(state)[i].address, end = begin + KWB_EXTENTS(state)[i].bytes;
        const ulong distance = address < begin ? begin - address : address < end ? 0 : address - end + 1;
        if (begin != 0 && distance < least) {
            least = distance;
            nearest = i;
        }
    }
    return nearest;
}

static inline ulong kwb_find(__private kwb_context *kwb, ulong address, __private kwb_region *region) {
    const uint id = kwb_region_at(kwb->state, address);
    *region = (kwb_region){KWB_EXTENTS(kwb->state)[id].bytes, id, KWB_GLOBAL};
    if (id != 0 || !kwb->state->has_other_memory)
        return address - KWB_EXTENTS(kwb->state)[id].address;
    region->bytes = LONG_MAX;
    return KWB_UNKNOWN_OFFSET;
}

// Waiting for a copy need not be a barrier, so each work-item makes sure that the target is marked.
static inline void kwb_mark_copied(KWB_SHARED uint *words, uint count) {
    if (count > 0 && (KWB_LOCAL_ID == 0 || (words[0] | words[count - 1]) != 0))
        kwb_fill_shared(words, count, 0);
}

// Whether an asynchronous copy of `count` elements, `step` bytes apart, stays in its region.
static inline int kwb_copy_fits(__private kwb_context *kwb, uint site, kwb_region region, ulong offset,
                                ulong count, ulong step, uint size) {
    const ulong room = !KWB_INSIDE(region, offset, size) ? 0
                       : step == 0 ? count : (region.bytes - size - offset) / step + 1;
    if (count > room && KWB_LOCAL_ID == 0) {
        kwb_stray(KWB_AT(site), region.id, region.bytes, offset + room * step, size, 1);
        if (count - 1 > room)
            kwb_stray(KWB_AT(site), region.id, region.bytes, offset + (count - 1) * step, size, 1);
    }
    return count <= room;
}
)";

/// faultOf() as a table, for each kind of operation and each class of its operands and its result.
std::string floatFaultTable()
{
    const std::array<double, 4> classes{0, 1, HUGE_VAL, std::nan("")};
    std::string table;
    for (int i = 0; i < 256 * static_cast<int>(OperationKind::ToInteger); ++i) {
        const FloatFault fault =
            faultOf(static_cast<OperationKind>(i / 256), classes.at(i / 64 % 4),
                    classes.at(i / 16 % 4), classes.at(i / 4 % 4), classes.at(i % 4));
        table += static_cast<char>('0' + static_cast<int>(fault));
    }
    return table;
}

} // namespace

std::string deviceRuntime(const CheckedSource &source, bool fitsInLocalMemory)
{
    const std::pair<const char *, std::int64_t> numbers[] = {
        {"TAINT_BITS", taintBits},
        {"VARIANT_BITS", variantBits},
        {"MISALIGNED", misalignedVariant},
        {"RECORDS", DeviceState::maxRecords},
        {"EVENTS", DeviceState::maxEvents},
        {"FAR_WIDTHS", farBeyondWidth},
        {"PRIVATE_GRANULE", source.privateGranule},
        {"LOCAL_GRANULE", source.localGranule},
        {"ORIGINS", source.storesPointers ? 2 * source.regions.size() : 1},
        {"SHADOW_IS_LOCAL", fitsInLocalMemory}};
    std::string text;
    for (const auto &[name, value] : numbers)
        text += fmt::format("#define KWB_{} {}\n", name, value);
    text += fitsInLocalMemory
                ? "#define KWB_SHARED volatile __local\n#define KWB_FENCE CLK_LOCAL_MEM_FENCE\n"
                : "#define KWB_SHARED volatile __global\n#define KWB_FENCE CLK_GLOBAL_MEM_FENCE\n";
    text += fmt::format("__constant char kwb_float_faults[] = \"{}\";\n", floatFaultTable());
    return text.append(loggingCode).append(memoryCode);
}

} // namespace kwb
