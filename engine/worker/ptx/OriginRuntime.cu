// The GPU functions behind OriginChecks.cpp, which finds where a NaN or an infinity in optimised
// code comes from. NVRTC compiles this file after CheckRuntime.cu.
//
// A value's origin has, in its low 16 bits, 1 plus the site that made an infinity, and in its high
// 16 bits, 1 plus the site that made a NaN. The origin of a finite value is 0.

// Holds the origins of the values that wait in shared or local memory. An entry has a hash of the
// value's place in its upper half. Two places may share an entry, and then one origin is lost.
constexpr U32 parkedCount = 1 << 18;
__device__ U64 kwb_parked[parkedCount];

static U64 placeHash(U64 address)
{
    const U32 thread = threadInChunk();
    const U64 owner = __isShared((void *)address) ? thread / blockSize() : thread;
    const U64 mixed =
        (address / 2 + (owner + kwb_state.firstBlock * 0x10001) * 0x9e3779b97f4a7c15) *
        0xff51afd7ed558ccd;
    return (mixed ^ mixed >> 29) * 0xc4ceb9fe1a85ec53;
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

// Judges one lane of an operation. The sites `site` and `site + 1` are for its infinities and its
// NaNs. A bit of `constants` is set for each operand that is a constant.
static U32 originOfLane(U32 site, OperationKind kind, U32 constants, U32 inherited,
                        const double (&operands)[3], double result)
{
    const auto [a, b, c] = operands;
    FloatFault fault = faultOf(kind, a, b, c, result);
    if (isFinite(result))
        return 0;
    if (fault == FloatFault::None) {
        for (int i = 0; i < 3; ++i) {
            if (!isFinite(operands[i]) && (constants >> i & 1) == 0)
                return inherited;
        }
        if ((constants & reportsConstants) == 0)
            return 0;
        fault = result != result ? FloatFault::Invalid : FloatFault::Overflow;
    }
    const U32 isNan = fault == FloatFault::Invalid;
    record(site + isNan, U32(fault) - 1, __double_as_longlong(a), __double_as_longlong(b),
           __double_as_longlong(c));
    return isNan ? (site + 2) << 16 | (inherited & 0xffff) : site + 1;
}

extern "C" {

// Returns the origin of an operation's result, of which some lane is not finite.
U32 kwb_origin(U32 site, U32 kind, U32 from, U32 to, U32 constants, U32 inherited, U64 a, U64 b,
               U64 c, U64 result)
{
    const bool isPair = FloatFormat(to) >= FloatFormat::F16x2;
    const bool joinsPair = isPair && FloatFormat(from) < FloatFormat::F16x2;
    U32 origin = 0;
    for (U32 lane = 0; lane <= U32(isPair); ++lane) {
        const double operands[] = {joinsPair ? decode(from, lane ? a : b, 0)
                                             : decode(from, a, lane),
                                   joinsPair ? 0 : decode(from, b, lane), decode(from, c, lane)};
        origin = max(origin, originOfLane(site, OperationKind(kind), constants, inherited, operands,
                                          decode(to, result, lane)));
    }
    return origin;
}

// Is called when a value that has an origin is stored. Address 0 stands for a function's arguments
// or result. Only a store to global memory confirms the faults, in the first record of their sites.
void kwb_store_origin(U64 address, U32 origin)
{
    if (address == 0 || __isShared((void *)address) || __isLocal((void *)address)) {
        const U64 hash = placeHash(address);
        *(volatile U64 *)&kwb_parked[hash >> 46] = hash << 32 | origin;
        return;
    }
    if ((origin & 0xffff) != 0)
        record((origin & 0xffff) - 1, 0, origin >> 16, 0, 0);
    if (origin >> 16 != 0)
        record((origin >> 16) - 1, 0, 0, 0, 0);
}

// Returns the origin of a loaded value that is not finite.
U32 kwb_load_origin(U64 address)
{
    const U64 hash = placeHash(address);
    const U64 entry = *(volatile U64 *)&kwb_parked[hash >> 46];
    return U32(entry >> 32) == U32(hash) ? U32(entry) : 0;
}
}
