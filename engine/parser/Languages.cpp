#include "parser/Languages.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "parser/ClangParser.h"

namespace kwb {
namespace {

// CUDA is parsed as C++, which needs none of the Toolkit's headers. An unknown function costs only
// its call, but an unknown type would cost whole declarations.
constexpr std::string_view cudaDeclarations = R"(
#define __CUDACC__ 1
#ifndef __CUDA_ARCH__
#define __CUDA_ARCH__ 900
#endif
#define __global__ __attribute__((annotate("kernel")))
#define __device__
#define __host__
#define __shared__
#define __constant__
#define __managed__
#define __grid_constant__
#define __noinline__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(n) __attribute__((aligned(n)))
#define NULL 0
typedef unsigned long size_t, uint64_t, uintptr_t, cudaTextureObject_t, cudaSurfaceObject_t;
typedef long ptrdiff_t, int64_t;
typedef unsigned uint32_t, uint;
typedef int int32_t;
typedef unsigned short uint16_t;
typedef short int16_t;
typedef unsigned char uint8_t;
typedef signed char int8_t;
typedef __fp16 __half, half;
#define KWB_VECTORS(name, T) \
    struct name##1 { T x; }; struct name##2 { T x, y; }; struct name##3 { T x, y, z; }; \
    struct name##4 { T x, y, z, w; }; name##2 make_##name##2(T, T); \
    name##3 make_##name##3(T, T, T); name##4 make_##name##4(T, T, T, T);
KWB_VECTORS(char, signed char) KWB_VECTORS(uchar, unsigned char) KWB_VECTORS(short, short)
KWB_VECTORS(ushort, unsigned short) KWB_VECTORS(int, int) KWB_VECTORS(uint, unsigned)
KWB_VECTORS(long, long) KWB_VECTORS(ulong, unsigned long) KWB_VECTORS(longlong, long long)
KWB_VECTORS(ulonglong, unsigned long long) KWB_VECTORS(float, float) KWB_VECTORS(double, double)
struct dim3 { unsigned x, y, z; dim3(unsigned = 1, unsigned = 1, unsigned = 1); };
extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
extern const int warpSize;
void __syncthreads(), __syncwarp(unsigned = ~0u), __threadfence(), __threadfence_block();
extern "C" int printf(const char *, ...);
#define KWB_MATH(name) double name(double); float name##f(float);
KWB_MATH(sqrt) KWB_MATH(rsqrt) KWB_MATH(exp) KWB_MATH(exp2) KWB_MATH(log) KWB_MATH(log2)
KWB_MATH(sin) KWB_MATH(cos) KWB_MATH(tan) KWB_MATH(tanh) KWB_MATH(fabs) KWB_MATH(floor)
KWB_MATH(ceil)
float powf(float, float), fminf(float, float), fmaxf(float, float), fmaf(float, float, float);
double pow(double, double), fmin(double, double), fmax(double, double);
template <class A, class B> auto min(A a, B b) -> decltype(a + b);
template <class A, class B> auto max(A a, B b) -> decltype(a + b);
#define KWB_ATOMIC(name) template <class T, class... V> T atomic##name(T *, V...);
KWB_ATOMIC(Add) KWB_ATOMIC(Sub) KWB_ATOMIC(Min) KWB_ATOMIC(Max) KWB_ATOMIC(And) KWB_ATOMIC(Or)
KWB_ATOMIC(Xor) KWB_ATOMIC(Exch) KWB_ATOMIC(CAS) KWB_ATOMIC(Inc) KWB_ATOMIC(Dec)
#define KWB_SHUFFLE(name) template <class T> T name(unsigned, T, int, int = 32);
KWB_SHUFFLE(__shfl_sync) KWB_SHUFFLE(__shfl_up_sync) KWB_SHUFFLE(__shfl_down_sync)
KWB_SHUFFLE(__shfl_xor_sync)
)";

/// The options that Clang's front end knows and that affect how a text is read.
std::vector<std::string> heededOptions(const std::vector<std::string> &options, bool forMacros)
{
    std::vector<std::string> heeded;
    for (std::size_t i = 0; i < options.size(); ++i) {
        std::string word = options[i];
        if ((word == "-D" || word == "-U" || word == "-I") && i + 1 < options.size())
            word += options[++i];
        const bool isForMacros =
            word.starts_with("-D") || word.starts_with("-U") || word.starts_with("-I");
        if (isForMacros
                ? forMacros
                : word.starts_with("-cl-std=") || word == "-cl-fast-relaxed-math" ||
                      word == "-cl-single-precision-constant" || word.starts_with("-cl-ext=") ||
                      (word.starts_with("-W") && word != "-Werror"))
            heeded.push_back(word);
    }
    return heeded;
}

std::vector<std::string> argumentsFor(const SyntaxRequest &request, bool forMacros)
{
    std::vector<std::string> arguments{"-x", "cl", "-triple", "spir64", "-cl-std=CL1.2"};
    if (request.isCuda)
        arguments = {"-x",
                     "c++",
                     "-triple",
                     "nvptx64",
                     "-std=c++17",
                     "-fnative-half-type",
                     "-fallow-half-arguments-and-returns"};
    append(arguments, {"-fgnuc-version=4.2.1", "-fno-spell-checking", "-fno-caret-diagnostics"});
    append(arguments, heededOptions(request.options, forMacros));
    return arguments;
}

/// Blanks the pragmas that tune loops. Their counts may be macros, which the preprocessor leaves.
void blankLoopPragmas(std::string &text)
{
    for (const std::string_view line : linesOf(text)) {
        if (line.starts_with("#pragma") &&
            (line.find("unroll") != line.npos || line.find("clang loop") != line.npos))
            std::fill_n(text.begin() + (line.data() - text.data()), line.size(), ' ');
    }
}

} // namespace

SyntaxTree treeFor(SyntaxRequest request, const std::filesystem::path &headers)
{
    SyntaxTree tree{request.text};
    if (request.expandsMacros) {
        preprocess(tree, request, argumentsFor(request, true));
        blankLoopPragmas(tree.text);
        request.prelude.clear();
    }
    std::vector<std::string> arguments = argumentsFor(request, !request.expandsMacros);
    if (request.isCuda)
        request.prelude.insert(0, cudaDeclarations);
    else
        append(arguments,
               {"-fdeclare-opencl-builtins", "-finclude-default-header", "-isystem", headers});
    parse(tree, request, arguments);
    if (tree.nodes.empty()) {
        tree.nodes = {{NodeKind::Program}};
        tree.types.resize(1);
    }
    return tree;
}

} // namespace kwb
