#include "worker/execution/ScanProgram.h"

#include "common/model/Pixels.h"
#include "common/model/StoredPointers.h"

#include <fmt/core.h>

namespace kwb {
namespace {

/// The kernel works on the bits of the values alone. It therefore needs no half or double support,
/// raises no floating-point trap, and is not misled by a device that flushes denormals. KEY turns
/// the bits into an unsigned number that is ordered as the values are. FOR_VALUES(i, F) calls F
/// with the bits of each value of item i. With SKIPS_INITIAL, a non-finite value is not counted if
/// `initial` has the same bits in its place.
constexpr const char *scanSource = R"(
#ifdef __OPENCL_VERSION__
typedef uchar u8; typedef ushort u16; typedef uint u32; typedef ulong u64;
#define KERNEL __kernel void
#define FUNCTION
#define GLOBAL __global
#define SHARED __local
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define ITEM get_local_id(0)
#define GROUP get_group_id(0)
#define GROUPS get_num_groups(0)
#else
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32;
typedef unsigned long long u64;
#define KERNEL __global__ void
#define FUNCTION __device__
#define GLOBAL
#define SHARED __shared__
#define BARRIER __syncthreads()
#define ITEM threadIdx.x
#define GROUP blockIdx.x
#define GROUPS gridDim.x
#endif

#define SIGN ((Key)1 << (8 * sizeof(Bits) - 1))
#define IS_BAD(bits) (EXPONENT != 0 && ((bits) & EXPONENT) == EXPONENT)
#define KEY(bits) ((bits) ^ (EXPONENT != 0 && ((bits) & SIGN) != 0 ? SIGN | (SIGN - 1) : IS_SIGNED * SIGN))
#define ALIGNED(at, F) F(*(GLOBAL const Bits *)(data + (at)))
#define UNALIGNED(at, F) { Key all = 0; for (int b = sizeof(Bits); b-- > 0;) all = all << 8 | data[(at) + b]; F(all) }
#define X (int)(i % width)
#define Y (int)(i / width % height)
#define Z (int)(i / width / height)

#if SKIPS_INITIAL
#define MATCH(value) { const Key other = value; same |= place-- == 0 && other == bits; }
FUNCTION int holds(SOURCE data, u64 i, u64 width, u64 height, int place, Key bits)
{
    int same = 0;
    FOR_VALUES(i, MATCH)
    return same;
}
#define COUNTS(bits) (++place, IS_BAD(bits) && !(hasInitial && holds(initial, i, width, height, place, bits)))
#else
#define COUNTS(bits) IS_BAD(bits)
#endif

#define MEASURE(value) { const Key bits = value; const Key bad = -(Key)IS_BAD(bits); const Key key = KEY(bits); \
    lowest = min(lowest, key | bad); highest = max(highest, key & ~bad); nonFinite += COUNTS(bits); }
#define LOCATE(value) { const Key bits = value; if (COUNTS(bits)) first = i; }

KERNEL scan(SOURCE data, u64 count, u64 width, u64 height, GLOBAL u64 *results, u64 number,
            SOURCE initial, u64 hasInitial)
{
#if GROUP_SIZE == 1
    const u64 share = (count + GROUPS - 1) / GROUPS;
    const u64 begin = GROUP * share, end = min(count, begin + share), stride = 1;
#else
    const u64 begin = (u64)GROUP * GROUP_SIZE + ITEM, end = count, stride = (u64)GROUPS * GROUP_SIZE;
#endif
    Key lowest = ~(Key)0, highest = 0, nonFinite = 0;
    for (u64 i = begin; i < end; i += stride) { int place = -1; FOR_VALUES(i, MEASURE) }
    u64 first = ~(u64)0;
    for (u64 i = begin; nonFinite > 0 && first == ~(u64)0 && i < end; i += stride) { int place = -1; FOR_VALUES(i, LOCATE) }

    SHARED u64 part[4][GROUP_SIZE];
    part[0][ITEM] = lowest;
    part[1][ITEM] = highest;
    part[2][ITEM] = nonFinite;
    part[3][ITEM] = first;
    for (u32 gap = GROUP_SIZE / 2; gap > 0; gap /= 2) {
        BARRIER;
        if (ITEM < gap) {
            part[0][ITEM] = min(part[0][ITEM], part[0][ITEM + gap]);
            part[1][ITEM] = max(part[1][ITEM], part[1][ITEM + gap]);
            part[2][ITEM] += part[2][ITEM + gap];
            part[3][ITEM] = min(part[3][ITEM], part[3][ITEM + gap]);
        }
    }
    for (int k = 0; k < 4 && ITEM == 0; ++k)
        results[(number * GROUPS + GROUP) * 4 + k] = part[k][0];
}
)";

/// How the two APIs read a kind of image.
struct ImageAccess {
    const char *openClType;
    const char *openClPosition;
    const char *cudaFunction;
    const char *cudaPosition; ///< the coordinates after x
};

ImageAccess accessTo(ImageKind kind)
{
    static constexpr std::array<ImageAccess, enumNames<ImageKind>.size()> kinds = {
        {{"image1d_t", "X", "surf1Dread", ""},
         {"image1d_buffer_t", "X", "surf1Dread", ""},
         {"image1d_array_t", "(int2)(X, Y)", "surf1DLayeredread", ", Y"},
         {"image2d_t", "(int2)(X, Y)", "surf2Dread", ", Y"},
         {"image2d_array_t", "(int4)(X, Y, Z, 0)", "surf2DLayeredread", ", Y, Z"},
         {"image3d_t", "(int4)(X, Y, Z, 0)", "surf3Dread", ", Y, Z"}}};
    return kinds.at(static_cast<std::size_t>(kind));
}

std::string openClPixelValues(const ImageLayout &image)
{
    const Scalar scalar = accessType(image.format);
    std::string text = fmt::format("const uint4 pixel = as_uint4(read_image{}(data, {}));",
                                   scalar == Scalar::Float ? "f"
                                   : scalar == Scalar::Int ? "i"
                                                           : "ui",
                                   accessTo(image.kind).openClPosition);
    const ChannelOrder order = image.format.order;
    const std::string_view channels = order == ChannelOrder::A    ? "w"
                                      : order == ChannelOrder::Ra ? "xw"
                                                                  : "xyzw";
    for (const char channel : channels.substr(0, channelCount(order)))
        text += fmt::format(" F(pixel.{})", channel);
    return text;
}

std::string cudaPixelValues(const BufferPlan &plan)
{
    const ImageAccess access = accessTo(plan.image->kind);
    const std::int64_t bytes = plan.type.size;
    const std::string raw =
        bytes > 4 ? fmt::format("uint{}", bytes / 4) : fmt::format("u{}", 8 * bytes);
    return fmt::format("union {{ {0} raw; Bits channel[{1}]; }} pixel; "
                       "pixel.raw = {2}<{0}>(data, X * {3}{4}); "
                       "for (int k = 0; k < {1}; ++k) F(pixel.channel[k])",
                       raw, channelCount(plan.image->format.order), access.cudaFunction, bytes,
                       access.cudaPosition);
}

bool isPlain(const DataType &type)
{
    return type.isDense() && !holdsPointers(type);
}

std::string bufferValues(const DataType &type, Scalar scalar)
{
    const std::int64_t size = sizeOf(scalar);
    if (isPlain(type))
        return fmt::format("ALIGNED(i * {}, F)", size);
    std::string text;
    for (const Field &field : type.fields) {
        const bool isAligned = type.size % size == 0 && field.offset % size == 0;
        if (field.scalar == scalar && field.pointee.empty())
            text += fmt::format("for (int k = 0; k < {}; ++k) {}(i * {} + {} + k * {}, F) ",
                                field.count, isAligned ? "ALIGNED" : "UNALIGNED", type.size,
                                field.offset, size);
    }
    return text;
}

/// The bits that are all set in a NaN or an infinity, or 0 for an integer.
const char *exponentMask(Scalar scalar)
{
    switch (scalar) {
    case Scalar::Half:
        return "0x7c00u";
    case Scalar::BFloat16:
        return "0x7f80u";
    case Scalar::Float:
        return "0x7f800000u";
    case Scalar::Double:
        return "((u64)0x7ff << 52)";
    default:
        return "0";
    }
}

} // namespace

DataType scannedType(const BufferPlan &plan, Api api)
{
    return plan.image && api == Api::OpenCl ? DataType::fromScalar(accessType(plan.image->format))
                                            : plan.type;
}

std::int64_t itemsPerElement(const BufferPlan &plan)
{
    return !plan.image && isPlain(plan.type) ? plan.type.size / sizeOf(plan.type.fields[0].scalar)
                                             : 1;
}

Program scanProgram(const BufferPlan &plan, Scalar scalar, Api api, std::int64_t groupSize,
                    bool skipsInitial)
{
    std::string source = "GLOBAL const u8 *";
    std::string values;
    if (!plan.image) {
        values = bufferValues(plan.type, scalar);
    } else if (api == Api::OpenCl) {
        source = fmt::format("__read_only {}", accessTo(plan.image->kind).openClType);
        values = openClPixelValues(*plan.image);
    } else {
        source = "cudaSurfaceObject_t";
        values = cudaPixelValues(plan);
    }
    const std::int64_t bits = 8 * sizeOf(scalar);
    return {"scan",
            fmt::format("#define Bits u{}\n#define Key u{}\n#define IS_SIGNED {:d}\n"
                        "#define EXPONENT {}\n#define GROUP_SIZE {}\n#define SOURCE {}\n"
                        "#define SKIPS_INITIAL {:d}\n#define FOR_VALUES(i, F) {}\n{}",
                        bits, std::max<std::int64_t>(bits, 32), fits(scalar, std::int64_t{-1}),
                        exponentMask(scalar), groupSize, source, skipsInitial, values, scanSource)};
}

} // namespace kwb
