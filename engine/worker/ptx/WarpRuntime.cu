// The GPU functions behind WarpChecks.cpp. NVRTC compiles this file after CheckRuntime.cu. A site's
// records are numbered by WarpFault.

// While a hang is sought, each warp has the lanes that wait in a warp-level function in the lower
// half of its entry, and the lanes that have exited in the upper half.
constexpr U32 watchedWarps = 4096;
__device__ U64 kwb_waiting[watchedWarps];

static U32 lane()
{
    return threadInBlock() % 32;
}

static U64 *waitingLanes()
{
    const U64 warp =
        threadInChunk() / blockSize() * ((blockSize() + 31) / 32) + threadInBlock() / 32;
    return warp < watchedWarps ? &kwb_waiting[warp] : nullptr;
}

extern "C" {

// Returns the mask that the lane must use. The GPU may trap if a lane is missing from its own mask.
U32 kwb_lanes(U32 site, U32 mask)
{
    if (mask >> lane() & 1)
        return mask;
    record(site, U32(WarpFault::OutsideMask), mask, lane(), 0);
    return 1u << lane();
}

// Returns the taint of the value that a shuffle gives this lane, or `ownTaint` if the value comes
// from a lane that takes no part. `source` and `bounds` are the operands b and c of shfl.sync.
U32 kwb_shuffle(U32 site, U32 mode, U32 mask, U32 source, U32 bounds, U32 taint, U32 ownTaint)
{
    const int me = lane(), step = source & 31, segment = bounds >> 8 & 31;
    const int limit = (me & segment) | (bounds & 31 & ~segment);
    const auto kind = ShuffleMode(mode);
    int from = kind == ShuffleMode::Up     ? me - step
               : kind == ShuffleMode::Down ? me + step
               : kind == ShuffleMode::Xor  ? me ^ step
                                           : (me & segment) | (step & ~segment);
    from = (kind == ShuffleMode::Up ? from >= limit : from <= limit) ? from : me;
    const U32 present = __ballot_sync(mask, true) & mask;
    taint = __shfl_sync(mask, taint, from);
    if (present >> from & 1)
        return taint;
    // A lane that is outside its own mask has been reported already.
    if (mask != 1u << me)
        record(site, U32(WarpFault::AbsentSource), mask, me, from);
    return ownTaint;
}

void kwb_width(U32 site, U32 width)
{
    if (width - 1 >= 32 || (width & (width - 1)) != 0)
        record(site, U32(WarpFault::BadWidth), width, 0, 0);
}

// These two pass a taint from a function's return to its caller.
void kwb_return_taint(U32 taint)
{
    park(1, taint);
}

U32 kwb_returned_taint()
{
    const U32 taint = parkedAt(1);
    if (taint != 0)
        park(1, 0);
    return taint;
}

void kwb_join_warp()
{
    if (U64 *entry = waitingLanes(); entry && lane() == 0) {
        const U32 lanes = min(blockSize() - threadInBlock(), 32);
        *entry = U64(~(~0u >> (32 - lanes))) << 32;
    }
}

void kwb_leave_warp()
{
    if (U64 *entry = waitingLanes())
        atomicOr(entry, 1ull << 32 << lane());
}

// Waits for the lanes of the mask, as the GPU would, but not for ever. Returns 1 if the time is up
// and the thread must exit.
U32 kwb_await_lanes(U32 site, U32 mask)
{
    U64 *entry = waitingLanes();
    if (!entry)
        return 0;
    atomicOr(entry, 1ull << lane());
    const U64 start = now();
    for (;;) {
        const U64 lanes = *(volatile U64 *)entry;
        const U32 missing = mask & ~U32(lanes | lanes >> 32);
        if (isStopped())
            return 1;
        if (missing == 0)
            break;
        if (now() - start > kwb_state.allowedNs * 3 / 4) {
            record(site, U32(WarpFault::NeverArrives), mask, lane(), missing);
            kwb_state.stopped = 1;
            return 1;
        }
        __nanosleep(200);
    }
    __syncwarp(mask);
    atomicAnd(entry, ~(1ull << lane()));
    __syncwarp(mask);
    return 0;
}
}
