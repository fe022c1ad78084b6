// The GPU's part of the survey, a run in which the checks see every access and every barrier. It
// screens the launch for races and divergent barriers, notes which elements are read and written,
// and follows running sums. NVRTC compiles this file after CheckRuntime.cu.
//
// The screen only names suspect blocks, whose accesses the host then traces and judges. So it may
// suspect a sound block, but must not clear a block in which the host would find a fault.

__device__ SurveyState kwb_survey;

// The kinds of access. A union of kinds is their bitwise OR: a read and an atomic together conflict
// with every kind, just as a write does.
constexpr U32 readKind = 1, atomicKind = 2, writeKind = 3;

// What is known about the accesses to a few bytes of memory: who made the last one, what kinds of
// access that thread, its warp and its block have made, and what others did at the same time.
union Cell {
    U64 bits;
    struct {
        U64 block : blockNumberBits;
        U64 warpEpoch : 8; // the thread's warp barriers since its last barrier
        U64 thread : 10;
        U64 epoch : 10;     // the thread's barriers
        U64 ofThread : 2;   // in this warp epoch
        U64 ofWarp : 2;     // in this epoch
        U64 ofBlock : 2;    // ever
        U64 otherLanes : 2; // in this warp epoch
        U64 otherWarps : 2; // in this epoch
        U64 otherBlocks : 2;
    } is;
};

static bool conflicts(U32 kind, U32 others)
{
    return others != 0 && (kind | others) == writeKind;
}

static U32 *wordsOf(U32 thread)
{
    return (U32 *)kwb_survey.threads + thread * (FirstElementCount + kwb_survey.outputCount);
}

static void raise(U32 &flag)
{
    if (*(volatile U32 *)&flag == 0)
        flag = 1;
}

static void suspect(U64 block)
{
    ((char *)kwb_survey.suspects)[block] = 1;
    raise(kwb_survey.hasSuspects);
}

// Makes a cell that a thread of the same block has left describe the thread `me`. Returns the kinds
// of access that are not ordered before this thread's.
static U32 takeOver(Cell &cell, const Cell &me)
{
    auto &is = cell.is;
    // A thread may lag if only some threads take part in a barrier. What happened in its own epoch
    // is then forgotten. The counts wrap around, so only a small difference is taken for a lag.
    const U32 lag = (is.epoch - me.is.epoch) & 1023,
              warpLag = (is.warpEpoch - me.is.warpEpoch) & 255;
    const bool isSameWarp = is.thread / 32 == me.is.thread / 32;
    const bool lags = is.ofBlock != 0 && (lag != 0 ? lag <= 32 : isSameWarp && warpLag - 1 < 16);
    if (lag != 0 && !lags) {
        is.ofThread = is.ofWarp = is.otherLanes = is.otherWarps = 0;
    } else if (!isSameWarp) {
        is.otherWarps |= is.ofWarp;
        is.ofThread = is.ofWarp = is.otherLanes = 0;
    } else if (warpLag != 0 && !lags) {
        is.ofThread = is.otherLanes = 0;
    } else if (is.thread != me.is.thread) {
        is.otherLanes |= is.ofThread;
        is.ofThread = 0;
    }
    is.thread = me.is.thread;
    if (lags)
        return is.ofBlock;
    is.epoch = me.is.epoch;
    is.warpEpoch = me.is.warpEpoch;
    return is.otherLanes | is.otherWarps;
}

// Whether the cell already shows that several threads have made this kind of access at the same
// time as `me`. Leaving such a cell alone ends the contention for memory that all threads use.
static bool isKnown(const Cell &cell, const Cell &me, U32 kind)
{
    const auto &is = cell.is;
    const bool isSameEpoch = is.block == me.is.block && is.epoch == me.is.epoch;
    const bool isSameWarpEpoch =
        isSameEpoch && is.thread / 32 == me.is.thread / 32 && is.warpEpoch == me.is.warpEpoch;
    return (kind & ~is.otherBlocks) == 0 || (isSameEpoch && (kind & ~is.otherWarps) == 0) ||
           (isSameWarpEpoch && (kind & ~is.otherLanes) == 0);
}

static void screen(U64 *address, const Cell &me, U32 kind, bool isShared)
{
    for (Cell last{*(volatile U64 *)address};;) {
        Cell next = last;
        if (last.is.block != me.is.block) {
            next = me;
            next.is.otherBlocks = isShared ? 0 : last.is.otherBlocks | last.is.ofBlock;
        } else if (conflicts(kind, takeOver(next, me))) {
            suspect(me.is.block);
        }
        if (conflicts(kind, next.is.otherBlocks)) {
            suspect(me.is.block);
            suspect(last.is.block);
            raise(kwb_survey.crossesBlocks);
        }
        next.is.ofThread |= kind;
        next.is.ofWarp |= kind;
        next.is.ofBlock |= kind;
        if (next.bits == last.bits || isKnown(last, me, kind))
            return;
        const U64 expected = last.bits;
        last.bits = atomicCAS(address, expected, next.bits);
        if (last.bits == expected)
            return;
    }
}

// Sets the bits of the elements that an access touches, and counts those that it writes first.
static void markElements(const SurveyedRegion &region, U32 site, U64 offset, U32 size, bool writes)
{
    U32 *words = (U32 *)(writes ? region.writtenBits : region.readBits);
    if (!words)
        return;
    const U32 last = U32((offset + size - 1) / region.elementBytes);
    for (U32 first = U32(offset / region.elementBytes); first <= last; first = (first | 31) + 1) {
        U32 bits = ~0u << first % 32 & ~0u >> (31 - min(last, first | 31) % 32);
        if ((bits & ~words[first / 32]) == 0)
            continue;
        bits &= ~atomicOr(&words[first / 32], bits);
        if (!writes || bits == 0)
            continue;
        wordsOf(threadInChunk())[FirstElementCount + region.output] += __popc(bits);
        SurveyedOutput &output = kwb_survey.outputs[region.output];
        const U64 key = U64((first | 31) - __clz(bits) + 1) << 32;
        if (key > *(volatile U64 *)&output.lastStore) {
            atomicMax(&output.lastStore, key | site << 10 | threadInBlock());
            atomicMax(&output.lastBlock, key | U32(blockInLaunch()));
        }
    }
}

static void surveyAccess(U32 site, U32 number, U64 address, U32 size, U32 use)
{
    const SurveyedRegion &region = kwb_survey.regions[number];
    const U64 start = kwb_state.regions[number].address;
    markElements(region, site, address - start, size, use & accessWrites);
    if (region.cells == 0)
        return;
    const U32 *words = wordsOf(threadInChunk());
    Cell me{0};
    me.is.block = blockInLaunch();
    me.is.thread = threadInBlock();
    me.is.epoch = words[BarrierCount];
    me.is.warpEpoch = words[WarpBarrierCount];
    U64 *cells =
        (U64 *)region.cells + region.cellsPerBlock * (blockInLaunch() - kwb_state.firstBlock);
    const U32 kind = use & accessIsAtomic ? atomicKind : use & accessWrites ? writeKind : readKind;
    const U32 shift = region.cellShift;
    for (U64 cell = address >> shift; cell <= (address + size - 1) >> shift; ++cell)
        screen(cells + (cell - (start >> shift)), me, kind, region.cellsPerBlock != 0);
}

static void surveyEvent(U32 site, SyncEvent event)
{
    U32 *words = wordsOf(threadInChunk());
    if (event == SyncEvent::Barrier)
        words[BarrierHash] =
            ((words[BarrierHash] ^ words[BarrierHash] >> 15) + site + 1) * 0x9e3779b1;
    if (event == SyncEvent::WarpBarrier) {
        ++words[WarpBarrierCount];
    } else if (event != SyncEvent::Other) {
        ++words[BarrierCount];
        words[WarpBarrierCount] = 0;
    }
}

static void beginSurvey()
{
    U32 *words = wordsOf(threadInChunk());
    for (U32 word = 0; word < FirstElementCount + kwb_survey.outputCount; ++word)
        words[word] = 0;
}

// The state of one running sum of one thread. The inserted code restarts it by making `last` a NaN.
struct RunningSum {
    double last;
    U64 additions;
    U64 address;
    SumHistory history;
};
static_assert(sizeof(RunningSum) == runningSumBytes);

extern "C" {

// Is called as a thread ends. All threads of a block must have passed the same barriers.
void kwb_end()
{
    if (kwb_state.purpose != CheckPurpose::Survey)
        return;
    const U32 *words = wordsOf(threadInChunk());
    const U32 hash = words[BarrierHash] | 1;
    U32 *ofBlock = wordsOf(threadInChunk() - threadInBlock()) + HashOfBlock;
    U32 first = *(volatile U32 *)ofBlock;
    first = first != 0 ? first : atomicCAS(ofBlock, 0, hash);
    if (first != 0 && first != hash && kwb_survey.suspects != 0)
        suspect(blockInLaunch());
    for (U32 each = 0; each < kwb_survey.outputCount; ++each) {
        SurveyedOutput &output = kwb_survey.outputs[each];
        const U32 count = words[FirstElementCount + each];
        if (count == 0)
            raise(output.hasIdleThread);
        if (count != 0 && ~count > *(volatile U32 *)&output.fewest)
            atomicMax(&output.fewest, ~count);
        if (count > *(volatile U64 *)&output.most)
            atomicMax(&output.most, count);
    }
    atomicAdd(&kwb_survey.endedThreads, 1);
}

// Follows an addition to a running sum, which lies at `address` if it is in memory. The site's
// first record counts the stalls. Its second counts the additions of sums that are long enough to
// stall, rounded up to a power of two for each thread.
void kwb_sum(U32 site, RunningSum *sum, U64 address, double before, double term, double after,
             U32 isDouble, U32 mayConverge)
{
    if (kwb_state.purpose != CheckPurpose::Survey)
        return;
    if (before != sum->last || address != sum->address)
        sum->history = {};
    sum->last = after;
    sum->address = address;
    if (term == 0 || !isFinite(after))
        return;
    const U64 count = ++sum->additions;
    if (count >= SumHistory::minLostTerms && (count & (count - 1)) == 0)
        countIn(recordOf(site, 1), count == SumHistory::minLostTerms ? 2 * count : count);
    const double unit = __longlong_as_double(__double_as_longlong(after) & 0x7ff0000000000000) *
                        (isDouble ? 0x1p-52 : 0x1p-23);
    if (sum->history.add(term, after == before && after != 0, unit, mayConverge))
        record(site, 0, __double_as_longlong(after), __double_as_longlong(term), isDouble);
}
}
