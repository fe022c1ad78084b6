// The GPU functions behind the run-time checks that CheckPass.cpp inserts into a kernel's PTX. A
// site is the number of one inserted check, a region is a buffer or a variable, and a chunk is the
// part of the launch that is running. NVRTC compiles this file with FloatRules.h and CheckState.h
// in front.

using namespace kwb;

__device__ CheckState kwb_state;
__device__ CheckedSurface kwb_surfaces[maxSurfaces];
// An out-of-bounds store is sent to kwb_sink. An out-of-bounds load reads NaNs from kwb_source.
__device__ __align__(32) U64 kwb_sink[4];
__device__ __align__(32) U64 kwb_source[4] = {~0ull, ~0ull, ~0ull, ~0ull};

static bool isStopped()
{
    return *(volatile U32 *)&kwb_state.stopped != 0;
}

static U64 now()
{
    U64 ns;
    asm volatile("mov.u64 %0, %globaltimer;" : "=l"(ns));
    return ns;
}

static U32 threadInBlock()
{
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

static U32 blockSize()
{
    return blockDim.x * blockDim.y * blockDim.z;
}

static U32 threadInChunk()
{
    const U64 block = (blockIdx.z * (U64)gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    return U32(block - kwb_state.firstBlock) * blockSize() + threadInBlock();
}

// Counts a fault, and keeps its details a, b and c if this is the lowest faulting thread so far.
static __noinline__ void record(U32 site, U32 kind, U64 a, U64 b, U64 c)
{
    if (isStopped())
        return;
    SiteRecord &record = ((SiteRecord *)kwb_state.records)[site * recordsPerSite + kind];
    if (atomicAdd(&record.count, 1) == 0)
        record.order = atomicAdd(&kwb_state.recordsUsed, 1) + 1;
    const U32 key = ~threadInChunk();
    if (*(volatile U32 *)&record.lowestThread >= key || atomicMax(&record.lowestThread, key) >= key)
        return;
    const U64 values[] = {a, b, c};
    for (int half = 0; half < 6; ++half)
        atomicMax(&record.halves[half], U64(key) << 32 | U32(values[half / 2] >> half % 2 * 32));
}

static __noinline__ void trace(U32 site, U64 address, U32 region, U64 value, bool changes)
{
    if (isStopped())
        return;
    const U64 index = atomicAdd(&kwb_state.traceLength, 1);
    if (index < kwb_state.traceCapacity)
        ((TraceRecord *)kwb_state.trace)[index] = {address, threadInChunk(),
                                                   site,    U32(value ^ (value >> 32) * 0x9e3779b1),
                                                   changes, __isShared((void *)address) != 0,
                                                   region};
}

static U64 distanceTo(const CheckedRegion &region, U64 address)
{
    if (address < region.address)
        return region.address - address;
    return address - region.address < region.bytes ? 0
                                                   : address - region.address - region.bytes + 1;
}

// The region that holds the address or is less than 64 KiB away, or else anyRegion.
static U32 nearestRegion(U64 address)
{
    U32 nearest = anyRegion;
    U64 shortestDistance = 1 << 16;
    for (U32 each = 0; each < kwb_state.regionCount && shortestDistance > 0; ++each) {
        const U64 distance = distanceTo(kwb_state.regions[each], address);
        nearest = distance < shortestDistance ? each : nearest;
        shortestDistance = min(shortestDistance, distance);
    }
    return nearest;
}

// Whether memory already has the value that is about to be stored there.
static bool alreadyHolds(U64 address, U32 size, U64 value)
{
    if (size == 8)
        return *(volatile U64 *)address == value;
    if (size == 4)
        return *(volatile U32 *)address == U32(value);
    if (size == 2)
        return *(volatile unsigned short *)address == (unsigned short)value;
    return size == 1 && *(volatile unsigned char *)address == (unsigned char)value;
}

// Fills memory with poisonWord, which marks it as unwritten. A call fills every step-th word or
// byte from `first` on, so that threads can share the work.
static void poison(U64 address, U64 bytes, U32 first, U32 step)
{
    const bool inWords = (address | bytes) % 4 == 0;
    for (U64 at = 4 * first; inWords && at < bytes; at += 4 * step)
        *(U32 *)(address + at) = poisonWord;
    for (U64 at = first; !inWords && at < bytes; at += step)
        *(char *)(address + at) = char(poisonWord >> (address + at) % 4 * 8);
}

extern "C" {

// Records when the chunk started.
void kwb_begin()
{
    if (threadInBlock() == 0 && *(volatile U64 *)&kwb_state.startNs == 0)
        atomicCAS(&kwb_state.startNs, 0, now());
}

// Records a variable's bounds, which are the same in every block, and poisons shared memory.
void kwb_variable(U32 region, U64 address, U64 bytes)
{
    if (threadInBlock() == 0)
        kwb_state.regions[region] = {address, bytes, !__isConstant((void *)address)};
    if (__isShared((void *)address))
        poison(address, bytes, threadInBlock(), blockSize());
}

void kwb_frame(U64 address, U64 bytes)
{
    poison(address, bytes, 0, 1);
}

// kwb_access and kwb_frame_access check bounds, and return the address that the access must use.
U64 kwb_access(U32 site, U64 address, U32 size, U32 region, U32 writes, U64 value)
{
    if (region == anyRegion) {
        if (__isLocal((void *)address))
            return address;
        region = nearestRegion(address);
        // No memory has an address below 4 GiB, so such an address comes from a null pointer.
        if (region == anyRegion && kwb_state.hasOtherMemory && address >> 32 != 0)
            return address;
    }
    const CheckedRegion bounds = region == anyRegion ? CheckedRegion() : kwb_state.regions[region];
    const U64 offset = address - bounds.address;
    if (offset >= bounds.bytes || offset + size > bounds.bytes) {
        record(site, 0, offset, region, bounds.bytes);
        return U64(writes ? kwb_sink : kwb_source);
    }
    if (kwb_state.traceCapacity > 0 && bounds.isTraced)
        trace(site, address, region, value, writes && !alreadyHolds(address, size, value));
    return address;
}

U64 kwb_frame_access(U32 site, U64 address, U32 size, U64 start, U64 bytes, U32 writes)
{
    if (address - start < bytes && address - start + size <= bytes)
        return address;
    record(site, 0, address - start, anyRegion, bytes);
    return U64(writes ? kwb_sink : kwb_source);
}

// Returns 1 if the access to a surface is at fault. x counts bytes. Record 0 is for an access out
// of bounds, and record 1 for a misaligned one. A surface's pixels get made-up addresses in the
// trace.
U32 kwb_surface(U32 site, U64 object, U32 x, U32 y, U32 z, U32 size, U32 mode, U64 value)
{
    U32 index = 0;
    while (index < maxSurfaces &&
           (kwb_surfaces[index].object != object || kwb_surfaces[index].rowBytes == 0))
        ++index;
    if (index == maxSurfaces)
        return 0;
    const CheckedSurface surface = kwb_surfaces[index];
    const bool isOutside =
        U64(x) + size > surface.rowBytes || y >= surface.height || z >= surface.depth;
    if (x % size != 0 || (isOutside && mode == cudaBoundaryModeTrap)) {
        record(site, x % size != 0, x, index, U64(z) << 32 | y);
        return 1;
    }
    const U64 offset = (U64(z) * surface.height + y) * surface.rowBytes + x;
    if (kwb_state.traceCapacity > 0 && !isOutside)
        trace(site, U64(index + 1) << surfaceAddressShift | offset, index, value, true);
    return 0;
}

// Adds a barrier or a fence to the trace, which is the list in which the host looks for races.
void kwb_event(U32 site)
{
    if (kwb_state.traceCapacity > 0)
        trace(site, 0, anyRegion, 0, false);
}

// kwb_poison, kwb_float and kwb_fault return 1 if they have found a fault, or else 0.
U32 kwb_poison(U32 site, U64 address)
{
    if (!__isShared((void *)address) && !__isLocal((void *)address))
        return 0;
    const U32 region = __isShared((void *)address) ? nearestRegion(address) : anyRegion;
    record(site, 0, region == anyRegion ? 0 : address - kwb_state.regions[region].address, region,
           0);
    return 1;
}

U32 kwb_float(U32 site, U32 kind, U32 isConstant, double a, double b, double c, double result)
{
    const FloatFault fault = faultOf(OperationKind(kind), a, b, c, result);
    if (fault == FloatFault::None || (isConstant && isInfinite(result)))
        return 0;
    record(site, U32(fault) - 1, __double_as_longlong(a), __double_as_longlong(b),
           __double_as_longlong(c));
    return 1;
}

U32 kwb_fault(U32 site, U64 a, U64 b)
{
    record(site, 0, a, b, 0);
    return 1;
}

// Records that the kernel has used a bad value. The bits of `taint` say which faults it came from.
void kwb_confirm(U32 taint)
{
    if ((taint & ~*(volatile U32 *)&kwb_state.confirmed) != 0 && !isStopped())
        atomicOr(&kwb_state.confirmed, taint);
}

// Records a loop that still runs in the second half of the time allowed. Returns 1 when the time is
// up and the thread must exit.
U32 kwb_loop(U32 site, U64 iterations)
{
    const long long elapsed = now() - *(volatile U64 *)&kwb_state.startNs;
    if (elapsed < (long long)kwb_state.allowedNs / 2)
        return 0;
    SiteRecord &loopRecord = ((SiteRecord *)kwb_state.records)[site * recordsPerSite];
    if (*(volatile U32 *)&loopRecord.lowestThread < ~threadInChunk())
        record(site, 0, iterations, 0, 0);
    if (elapsed < (long long)kwb_state.allowedNs)
        return 0;
    kwb_state.stopped = 1;
    __threadfence();
    return 1;
}
}
