#include "control/scenario/guess/Guess.h"
#include "common/model/Text.h"
#include "common/source/SourceType.h"
#include "support/Sandbox.h"

using namespace kwb;
using namespace kwb::test;

namespace {

/// Guesses a launch for the source, and summarises it in one line. Every pointer is taken to point
/// to floats, and any other parameter is taken as an int unless it is declared float.
QString guessFor(const std::string &source, const std::string &kernel = {})
{
    const Api api = source.find("__global__") != source.npos ? Api::Cuda : Api::OpenCl;
    const Outline outline({"k", source}, api);
    Signature signature{chooseKernel(outline, kernel, "k")};
    for (const Tokens each : outline.function(signature.kernel)->parameters) {
        const bool pointer = hasToken(each, "*");
        const ParameterKind pointerKind =
            hasToken(each, "local") ? ParameterKind::LocalMemory : ParameterKind::Buffer;
        signature.parameters.push_back(
            {"", pointer ? pointerKind : ParameterKind::Value,
             DataType::fromScalar(pointer || hasToken(each, "float") ? Scalar::Float
                                                                     : Scalar::Int)});
    }
    completeSignature(signature, outline);
    Scenario scenario = scenarioForKernelFile("/", api == Api::Cuda ? "k.cu" : "k.cl");
    LaunchSpec launch;
    std::vector<std::string> remarks =
        fitLaunch(scenario, scenario.sources[0], launch, signature, outline).remarks;
    remarks.insert(remarks.begin(), joined(launchSummary(scenario.body, launch), "; "));
    return q(joined(remarks, " "))
        .remove(", random")
        .remove("float")
        .replace("work-items in groups of", "by");
}

} // namespace

/// Guessing a launch and its arguments from a kernel's source, without a compiler.
class GuessTest : public QObject
{
    Q_OBJECT

private slots:
    void integersBecomeSizesIfAloneOrByNameOrUse()
    {
        QCOMPARE(
            guessFor("kernel void k(float *a, int z, float f) { a[get_global_id(0)] = z * f; }"),
            "k: n by 64; a = [n]; z = n; f = 1");
        QCOMPARE(
            guessFor(
                "kernel void k(float *a, int numItems, int seed, int numIters) { a[0] = seed; }"),
            "k: n by 64; a = [n]; numItems = n; seed = 1; numIters = 1");
        QCOMPARE(
            guessFor(
                "kernel void k(float *a, int p, int q, int r, int s) { int i = get_global_id(0);"
                "if (i >= p) return; if (i > s) a[i] = 0; for (int t = 0; t < q; ++t) a[i] += a[(i "
                "+ 1) % r]; }"),
            "k: n by 64; a = [n]; p = n; q = 1; r = n; s = 1");
    }

    void buffersFollowTheirIndices()
    {
        QCOMPARE(
            guessFor("#define AT(m, r, c) m[(r) * p + (c)]\n"
                     "kernel void k(float *A, float *x, int p, int q) { int i = get_global_id(0);"
                     "for (int j = 0; j < q; j++) x[i] += AT(A, i, j); }"),
            "k: n by 64; A = [n * n]; x = [n]; p = n; q = n");
        QCOMPARE(guessFor("int at(int x, int y, int w) { return y * w + x; }\n"
                          "kernel void k(float *rgb, float *row, int p, int q) { int x = "
                          "get_global_id(0), y = get_global_id(1);"
                          "rgb[3 * at(x, y, p) + 2] = row[y] * q; }"),
                 "k: n x n by 8 x 8; rgb = [3 * n * n]; row = [n]; p = n; q = 1");
        QCOMPARE(guessFor("__global__ void k(float *v) { v[(blockIdx.z * blockDim.z + threadIdx.z) "
                          "* gridDim.y * blockDim.y"
                          " * gridDim.x * blockDim.x] = threadIdx.y; }"),
                 "k: n x n x n by 4 x 4 x 4; v = [n * n * n]");
        QCOMPARE(guessFor("__global__ void k(float *v, int p, int q) { for (int i = blockIdx.x * "
                          "blockDim.x + threadIdx.x; i < p;"
                          " i += blockDim.x * gridDim.x) v[i] = q; }"),
                 "k: n by 64; v = [n]; p = n; q = 1");
        QCONTAINS(guessFor("kernel void k(float *a) { a[4 * get_global_id(0)] = 0; }"),
                  "a = [4 * n]");
        QCONTAINS(guessFor("kernel void k(float *a, float *table) { int i = get_global_id(0);"
                           "a[i] = table[i * 7 & 511] + vload3(i, a).x; }"),
                  "a = [3 * n]; table = [max(n, 511)]");
    }

    void offsetsStartAtZeroAndWindowsStaySmall()
    {
        QCOMPARE(guessFor("kernel void k(float *a, int n, int skip, int radius, int bits) {"
                          "int i = get_global_id(0); if (i >= n) return;"
                          "for (int j = 0; j < radius; ++j) a[skip + i] += a[(i >> bits) + j]; }"),
                 "k: n by 64; a = [n]; n = n; skip = 0; radius = 3; bits = 1");
        QCOMPARE(guessFor("kernel void k(float *a, int p, int q, int r) {"
                          "int i = get_global_id(0); if (i >= p) return;"
                          "for (int j = 0; j < q; ++j) for (int l = 0; l < r; ++l)"
                          "  a[(i * q + j) * r + l] = 0; }"),
                 "k: n by 64; a = [4 * n * n]; p = n; q = 4; r = n");
    }

    void aTiledProductGetsItsTile()
    {
        QCOMPARE(
            guessFor(
                "namespace la { template <int T> __global__ void mul(float *C, float *A, float *B, "
                "int p, int q) {"
                "__shared__ float tile[T][T]; int first = p * T * blockIdx.y, last = first + p - 1;"
                "for (int a = first, b = T * blockIdx.x; a <= last; a += T, b += T * q)"
                "  tile[threadIdx.y][threadIdx.x] = A[a + p * threadIdx.y] * B[b + q * "
                "threadIdx.y];"
                "C[q * T * blockIdx.y + T * blockIdx.x] = tile[0][0]; } }",
                "mul<16>"),
            "la::mul<16>: n x n by 16 x 16; C = [n * n]; A = [n * n]; B = [n * n]; p = n; q = n");
        QCONTAINS(guessFor("__global__ void k() { extern __shared__ double s[]; }"),
                  "8 * group_size bytes of shared memory");
    }

    void noWorkItemRepeatsAnothersWork()
    {
        QCOMPARE(guessFor("__global__ void k(float *a, int w) { a[blockIdx.y * w + blockIdx.x * "
                          "blockDim.x + threadIdx.x] = 0; }"),
                 "k: n x n by 64 x 1; a = [n * n]; w = n");
        QCOMPARE(guessFor("__global__ void k(float *a) { a[blockIdx.x * 64 + threadIdx.y * 8 + "
                          "threadIdx.x] = 0; }"),
                 "k: n x 1 by 8 x 8; a = [8 * n]");
        QCOMPARE(guessFor("__global__ void k(float *a) { a[(blockIdx.x + blockIdx.y * gridDim.x) * "
                          "blockDim.x + threadIdx.x] = 0; }"),
                 "k: n by 64; a = [n]");
        // The axis of this id is not known, so it may be the second.
        QCONTAINS(
            guessFor("kernel void k(float *a, int d) { a[get_group_id(1)] = get_local_id(d); }"),
            "k: n x n by 8 x 8");
    }

    void aStatedGroupSizeIsUsed()
    {
        QCONTAINS(guessFor("#define T 128\ntemplate <int N> __global__ void __launch_bounds__(2 * "
                           "N, 4) k(float *a) { a[threadIdx.x] = 0; }",
                           "k<T>"),
                  "n by 256");
        QCONTAINS(guessFor("__global__ void k(float *a) { typedef cub::BlockScan<float, 128> Scan; "
                           "a[threadIdx.x] = 0; }"),
                  "n by 128");
        QCONTAINS(
            guessFor(
                "__global__ void k(float *a) { const int warp = 32; assert(blockDim.x == warp);"
                "a[blockIdx.x * blockDim.y + threadIdx.y] = threadIdx.x; }"),
            "n x 1 by 32 x 4");
        QCONTAINS(guessFor("__global__ void k(float *a, int w) { auto b = cg::this_thread_block();"
                           "a[(b.group_index().y * 16 + b.thread_index().y) * w + "
                           "b.group_index().x * 16] = b.thread_rank(); }"),
                  "k: n x n by 16 x 16; a = [n * n]");
        QCONTAINS(guessFor("__global__ void k(float *a, int n, int block_size) { for (int i = "
                           "threadIdx.x; i < n; i += block_size) a[i] = 0; }"),
                  "block_size = group_size");
    }

    void aFlattenedLocalIdGivesTheRowLength()
    {
        QCONTAINS(
            guessFor("__global__ void k(float *a) { const int tx = threadIdx.x, ty = threadIdx.y;"
                     "a[blockIdx.x] = 32 * ty + tx; }"),
            "n x 1 by 32 x 4");
    }

    void namesKeepLevelsAndDepthsSmall()
    {
        QCONTAINS(guessFor("kernel void k(float *a, int level) { a[0] = level; }"), "level = 1");
        QCONTAINS(
            guessFor("kernel void k(float *a, int width, int depth) { a[0] = f(width, depth); }"),
            "width = n; depth = 1");
    }

    void aLoopNeverStepsByZero()
    {
        QCONTAINS(guessFor("kernel void k(float *a, int r, int skip) { int i = get_global_id(0);"
                           "for (int j = -r; j <= r; j += skip) a[i + j + skip] = 0; }"),
                  "skip = 1");
    }

    void localMemoryFitsItsIndices()
    {
        QCONTAINS(guessFor("kernel void k(local float *counts, int n, int bins) { if "
                           "(get_global_id(0) >= n) return;"
                           "for (int b = 0; b < bins; ++b) counts[b] = 0; }"),
                  "n = n; bins = 4");
        QCONTAINS(
            guessFor(
                "void upper(local float *s) { int i = get_local_id(0); i += get_local_size(0); "
                "s[i] = 0; }"
                "kernel void k(local float *s, int n) { for (int j = 0; j < n; ++j) upper(s); }"),
            "s = local(2 * group_size)");
    }

    void aByteIndexesAWholeTable()
    {
        QCONTAINS(
            guessFor(
                "kernel void k(float *a, float *bins) { uchar level = a[get_global_id(0)] * f();"
                "bins[level] = 1; }"),
            "bins = [max(n, 256)]");
    }

    void constantStridesAddToACount()
    {
        QCOMPARE(guessFor("kernel void k(float *a, float *b) { int i = get_global_id(0);"
                          "a[3 * 5000 + i] = a[i] + b[i + 1]; }"),
                 "k: n by 64; a = [n + 15001]; b = [n]");
        QCONTAINS(
            guessFor(
                "kernel void k(float *a, int banks) { for (int i = get_global_id(0); i < 64; ++i)"
                "for (int b = 0; b < banks; ++b) a[b * 32768 + i] = 0; }"),
            "banks = 4");
        QCONTAINS(guessFor("kernel void k(float *a, int n) { int i = get_global_id(0); if (i < n) "
                           "a[i * 65536] = a[i * n]; }"),
                  "a = [2048 * n * n]");
        QCONTAINS(guessFor("kernel void k(float *a) { a[get_global_id(0) * 65536] = 0; }"),
                  "a = [65536 * n]");
    }

    void sharedMemoryFollowsItsIndices()
    {
        QCONTAINS(guessFor("__global__ void k(int n) { extern __shared__ int row[];"
                           "for (int i = threadIdx.x; i < n; i += 64) row[i] = 0; }"),
                  "4 * n + 4 * group_size");
        QCONTAINS(guessFor("__global__ void k() { extern __shared__ int s[]; int *last = s + 960; "
                           "last[threadIdx.x] = 0; }"),
                  "max(4 * group_size, 4096) bytes");
    }

    void aRangeIsNotEmpty()
    {
        QCONTAINS(guessFor("kernel void k(float *a, float minValue, float maxValue) { a[0] /= "
                           "maxValue - minValue; }"),
                  "minValue = 0; maxValue = 1");
    }

    void findsKernelsThroughMacrosAndConditions()
    {
        const std::string source =
            "// __global__ void old() {}\n#define MAKE(t) __global__ void add_##t(t *p) "
            "{}\nconst int size = 1'000;\nMAKE(int)\n"
            "#if 0\n__global__ void off() {}\n#elif defined(__CUDACC__)\n"
            "extern \"C\" { static __global__ void __launch_bounds__(64) on() {} }\n#endif\n"
            "template <class T, int N> __global__ void many(T) {}\nint main() { on<<<1, 1>>>(); }";
        QCONTAINS(errorOf([&] { guessFor(source); }),
                  "3 kernels; choose one: add_int, on, many<class T, int N>");
        QCONTAINS(errorOf([&] { guessFor(source, "many"); }),
                  "--kernel " + shellQuoted("many<float, 16>"));
        QCONTAINS(errorOf([&] { guessFor(source, "add_in"); }), "did you mean 'add_int'");
        QCONTAINS(errorOf([] { guessFor("int x;"); }), "has no OpenCL kernel");
    }

    void guessesTheSizesOfTypes()
    {
        const Outline outline(
            {"k", "#define fp double\ntypedef unsigned char byte;\ntypedef struct { fp x; byte y; "
                  "} Pair;\n"
                  "struct Body { Pair at[2]; float3 v; };\nstruct Odd { T unknown; };"},
            Api::OpenCl);
        const auto guessed = [&](const char *type) {
            return guessType(preprocess({"", type}, Api::OpenCl), outline);
        };
        QVERIFY(guessed("const byte") == DataType::fromScalar(Scalar::UChar));
        QCOMPARE(guessed("Pair").value().size, 16);
        QCOMPARE(guessed("struct Body").value().size, 48);
        QVERIFY(!guessed("struct Odd"));
    }
};

QTEST_GUILESS_MAIN(GuessTest)
#include "GuessTest.moc"
