// The GPU functions behind OriginChecks.cpp, which finds where a NaN or an infinity in optimised
// code comes from. NVRTC compiles this file after CheckRuntime.cu.
//
// A value's origin has, in its low 16 bits, 1 plus the site that made an infinity, and in its high
// 16 bits, 1 plus the site that made a NaN. The origin of a finite value is 0.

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
    U32 origin = 0;
    forEachLane(from, to, a, b, c, result, [&](const double(&operands)[3], double value) {
        origin = max(
            origin, originOfLane(site, OperationKind(kind), constants, inherited, operands, value));
    });
    return origin;
}

// Is called when a value that has an origin is stored. Address 0 stands for a function's arguments
// or result. Only a store to global memory confirms the faults, in the first record of their sites.
void kwb_store_origin(U64 address, U32 origin)
{
    if (address == 0 || __isShared((void *)address) || __isLocal((void *)address)) {
        park(address, origin);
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
    return parkedAt(address);
}
}
