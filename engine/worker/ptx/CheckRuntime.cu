// The GPU functions behind the run-time checks that CheckPass.cpp inserts into a kernel's PTX. A
// site is the number of one inserted check, a region is a buffer or a variable, and a chunk is the
// part of the launch that is running. NVRTC compiles this file after the headers that
// checkRuntimePtx() lists.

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

static U64 blockInLaunch()
{
    return (blockIdx.z * (U64)gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}

static U32 threadInChunk()
{
    return U32(blockInLaunch() - kwb_state.firstBlock) * blockSize() + threadInBlock();
}

static SiteRecord &recordOf(U32 site, U32 kind)
{
    return ((SiteRecord *)kwb_state.records)[site * recordsPerSite + kind];
}

static void countIn(SiteRecord &record, U64 count)
{
    if (atomicAdd(&record.count, count) == 0)
        record.order = atomicAdd(&kwb_state.recordsUsed, 1) + 1;
}

// Counts a fault, and keeps its details a, b and c if this is the lowest faulting thread so far.
static __noinline__ void record(U32 site, U32 kind, U64 a, U64 b, U64 c)
{
    if (isStopped())
        return;
    SiteRecord &record = recordOf(site, kind);
    countIn(record, 1);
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

// Holds what is known about values that are in no register, such as the origin of a NaN in shared
// memory. An entry has a hash of the value's place in its upper half. Two places may share an
// entry, and then one is forgotten.
constexpr U32 parkedCount = 1 << 18;
__device__ U64 kwb_parked[parkedCount];

static U64 placeHash(U64 address)
{
    const U32 thread = threadInChunk();
    const U64 owner = __isShared((void *)address) ? thread / blockSize() : thread;
    const U64 mixed = (address + (owner + kwb_state.firstBlock * 0x10001) * 0x9e3779b97f4a7c15) *
                      0xff51afd7ed558ccd;
    return (mixed ^ mixed >> 29) * 0xc4ceb9fe1a85ec53;
}

static void park(U64 address, U32 value)
{
    const U64 hash = placeHash(address);
    *(volatile U64 *)&kwb_parked[hash >> 46] = hash << 32 | value;
}

static U32 parkedAt(U64 address)
{
    const U64 hash = placeHash(address);
    const U64 entry = *(volatile U64 *)&kwb_parked[hash >> 46];
    return U32(entry >> 32) == U32(hash) ? U32(entry) : 0;
}

// Reads one lane of a value of the FloatFormat `format`.
static double decode(U32 format, U64 bits, U32 lane)
{
    const auto kind = FloatFormat(format);
    if (kind == FloatFormat::F64)
        return __longlong_as_double(bits);
    if (kind == FloatFormat::F32 || kind == FloatFormat::F32x2)
        return __uint_as_float(U32(bits >> 32 * lane));
    const auto half = (unsigned short)(bits >> 16 * lane);
    if (kind == FloatFormat::Bf16 || kind == FloatFormat::Bf16x2)
        return __uint_as_float(U32(half) << 16);
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half));
    return value;
}

static bool isFinite(double value)
{
    return value == value && !isInfinite(value);
}

// Calls `judge` with the operands and the result of each lane of an operation.
template <class Judge>
static void forEachLane(U32 from, U32 to, U64 a, U64 b, U64 c, U64 result, Judge judge)
{
    const bool isPair = FloatFormat(to) >= FloatFormat::F16x2;
    const bool joinsPair = isPair && FloatFormat(from) < FloatFormat::F16x2;
    for (U32 lane = 0; lane <= U32(isPair); ++lane) {
        const double operands[] = {joinsPair ? decode(from, lane ? a : b, 0)
                                             : decode(from, a, lane),
                                   joinsPair ? 0 : decode(from, b, lane), decode(from, c, lane)};
        judge(operands, decode(to, result, lane));
    }
}

// SurveyRuntime.cu defines these.
static void beginSurvey();
static void surveyAccess(U32 site, U32 region, U64 address, U32 size, U32 use);
static void surveyEvent(U32 site, SyncEvent event);

extern "C" {

// Records when the chunk started.
void kwb_begin()
{
    if (threadInBlock() == 0 && *(volatile U64 *)&kwb_state.startNs == 0)
        atomicCAS(&kwb_state.startNs, 0, now());
}

void kwb_begin_watching()
{
    if (kwb_state.purpose == CheckPurpose::Survey)
        beginSurvey();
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

// kwb_access and kwb_frame_access judge an access that has failed the quick test, and return the
// address that it must use. `use` has the flags such as accessWrites.
U64 kwb_access(U32 site, U64 address, U32 size, U32 region, U32 use, U64 value)
{
    const bool writes = use & accessWrites, isLocal = __isLocal((void *)address);
    bool isInRegion = true;
    if (region == anyRegion) {
        region = isLocal ? anyRegion : nearestRegion(address);
        // No memory has an address below 4 GiB, so such an address comes from a null pointer.
        const bool mayBeElsewhere = (kwb_state.hasOtherMemory || use & accessByLibrary);
        isInRegion = region != anyRegion || !(isLocal || (mayBeElsewhere && address >> 32 != 0));
    }
    const CheckedRegion bounds = region == anyRegion ? CheckedRegion() : kwb_state.regions[region];
    const U64 offset = address - bounds.address;
    AccessFault fault;
    if (isInRegion && (offset >= bounds.bytes || offset + size > bounds.bytes))
        fault = AccessFault::OutOfBounds;
    else if (writes && __isConstant((void *)address))
        fault = AccessFault::WritesConstant;
    else if (isLocal && use & accessIsAtomic)
        fault = AccessFault::AtomicOnLocal;
    else if ((address & (size - 1)) != 0)
        fault = AccessFault::Misaligned;
    else {
        if (kwb_state.purpose == CheckPurpose::Survey && isInRegion)
            surveyAccess(site, region, address, size, use);
        if (kwb_state.purpose == CheckPurpose::Trace && bounds.isTraced)
            trace(site, address, region, value, writes && !alreadyHolds(address, size, value));
        return address;
    }
    record(site, U32(fault), offset, region, bounds.bytes);
    // The aligned address below has plausible contents, which cause no further faults.
    return fault == AccessFault::Misaligned ? address & ~U64(size - 1)
                                            : U64(writes ? kwb_sink : kwb_source);
}

U64 kwb_frame_access(U32 site, U64 address, U32 size, U64 start, U64 bytes, U32 use)
{
    const bool isInside = address - start < bytes && address - start + size <= bytes;
    const AccessFault fault = !isInside              ? AccessFault::OutOfBounds
                              : use & accessIsAtomic ? AccessFault::AtomicOnLocal
                                                     : AccessFault::Misaligned;
    record(site, U32(fault), address - start, anyRegion, bytes);
    return fault == AccessFault::Misaligned ? address & ~U64(size - 1)
                                            : U64(use & accessWrites ? kwb_sink : kwb_source);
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
    if (kwb_state.purpose == CheckPurpose::Trace && !isOutside)
        trace(site, U64(index + 1) << surfaceAddressShift | offset, index, value, true);
    return 0;
}

// Passes a barrier or a fence to the survey, or adds it to the trace. `event` is a SyncEvent.
void kwb_event(U32 site, U32 event)
{
    if (kwb_state.purpose == CheckPurpose::Survey)
        surveyEvent(site, SyncEvent(event));
    else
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

// Judges an operation that gives a half or a bfloat16, or a pair of them.
void kwb_short_float(U32 site, U32 kind, U32 from, U32 to, U64 a, U64 b, U64 c, U64 result)
{
    forEachLane(from, to, a, b, c, result, [&](const double(&x)[3], double value) {
        if (const FloatFault fault = faultOf(OperationKind(kind), x[0], x[1], x[2], value);
            fault != FloatFault::None && (fault != FloatFault::Underflow || from != to))
            record(site, U32(fault) - 1, __double_as_longlong(x[0]), __double_as_longlong(x[1]),
                   __double_as_longlong(x[2]));
    });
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
    if (*(volatile U32 *)&recordOf(site, 0).lowestThread < ~threadInChunk())
        record(site, 0, iterations, 0, 0);
    if (elapsed < (long long)kwb_state.allowedNs)
        return 0;
    kwb_state.stopped = 1;
    __threadfence();
    return 1;
}
}
