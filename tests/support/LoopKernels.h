#pragma once

#include "common/model/Device.h"

#include <fmt/core.h>

#include <random>

namespace kwb::test {

/// Writes random kernels with loops, calls, barriers, shared and local memory, shuffles, atomics
/// and early exits. They are free of races, so each has one right result. A kernel is called
/// `k<seed>(u32 *out, u32 *totals, u32 n)`. It needs a group size that is a multiple of 16, and a
/// byte of dynamic shared memory for each work-item, which is a fourth argument in OpenCL. Its
/// innermost loops make up to n turns.
class LoopKernels
{
public:
    static std::string program(Api api, unsigned firstSeed, unsigned count)
    {
        std::string code = api == Api::Cuda ? cudaDialect : openClDialect;
        for (unsigned seed = firstSeed; seed < firstSeed + count; ++seed)
            code += LoopKernels(api, seed).kernel();
        return code;
    }

private:
    /// Which work-items are sure to reach a statement together.
    enum class Together { Nobody, HalfWarp, Group };

    static constexpr const char *cudaDialect = R"(
typedef unsigned u32; typedef unsigned long long u64;
#define KERNEL extern "C" __global__ void
#define FUNCTION __device__ __noinline__
#define GLOBAL
#define LOCAL
#define STATIC_SHARED __shared__
#define DYNAMIC_PARAMETER
#define SYNC __syncthreads()
#define ADD atomicAdd
#define T (threadIdx.y * blockDim.x + threadIdx.x)
#define SIZE (blockDim.x * blockDim.y)
#define GROUP (blockIdx.y * gridDim.x + blockIdx.x)
#define SHUFFLE(mask, value, lanes) __shfl_xor_sync(mask, value, lanes)
extern __shared__ unsigned char dynamic[];
)";
    static constexpr const char *openClDialect = R"(
typedef uint u32; typedef ulong u64;
#define KERNEL __kernel void
#define FUNCTION __attribute__((noinline))
#define GLOBAL __global
#define LOCAL __local
#define STATIC_SHARED __local
#define DYNAMIC_PARAMETER , __local unsigned char *dynamic
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define ADD atomic_add
#define T (u32)(get_local_id(1) * get_local_size(0) + get_local_id(0))
#define SIZE (u32)(get_local_size(0) * get_local_size(1))
#define GROUP (u32)(get_group_id(1) * get_num_groups(0) + get_group_id(0))
u32 SHUFFLE(u32 mask, u32 value, u32 lanes) {
    asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, %2;" : "+r"(value) : "r"(lanes), "r"(mask));
    return value;
}
)";
    static constexpr const char *variables =
        "u32 b = a * 7 + 1, own[8]; u64 wide = a; float x = a & 255; bool flag = a & 4;\n"
        "unsigned short small = a; for (int i = 0; i < 8; ++i) own[i] = a + i;\n";
    static constexpr const char *digest =
        "a ^ b ^ own[b & 7] ^ (u32)(wide >> 17) ^ (u32)(x * 65536) ^ flag ^ small ^ *held";

    LoopKernels(Api api, unsigned seed) : m_api(api), m_seed(seed), m_random(seed) {}

    unsigned below(unsigned end) { return static_cast<unsigned>(m_random() % end); }
    std::string oneOf(std::initializer_list<const char *> choices)
    {
        return choices.begin()[below(static_cast<unsigned>(choices.size()))];
    }

    std::string simple(Together together)
    {
        if (together == Together::Group && below(3) == 0)
            return oneOf({"SYNC; a += cells[(T + b) % SIZE]; SYNC;",
                          "SYNC; b += dynamic[(T + 5) % SIZE] + *sum; SYNC;",
                          "SYNC; x += cells[(T + 1) % SIZE] & 3; SYNC; cells[T] ^= a;"});
        if (together != Together::Nobody && below(3) == 0)
            return together == Together::Group && below(2) == 0
                       ? "a += SHUFFLE(~0u, b, 1); b ^= SHUFFLE(~0u, a, 8);"
                       : "b += SHUFFLE(0xffffu << (T & 16), a, 4);";
        return oneOf({"a = a * 1664525 + b;", "b ^= a >> 7;", "wide = wide * 3 + a;",
                      "x = x * 0.75f + (b & 15);", "x = (x + 1.5f) * 0.625f;",
                      "flag = flag != (a < b);", "small += small * a;", "own[a & 7] += b;",
                      "a += own[b & 7] + flag;", "*held += a; b += *held;", "cells[T] += a;",
                      "dynamic[T] += b;", "ADD(totals + (a & 7), b);", "ADD(sum, a);"});
    }

    /// A number that is the same for the work-items that are to stay together.
    static std::string common(Together together)
    {
        if (together == Together::Nobody)
            return "(a >> 3)";
        return together == Together::Group ? "(GROUP * 5 + n * 2 / 3)" : "(T / 16 * 7 + GROUP)";
    }

    std::string loop(Together together, int depth)
    {
        const std::string turns = fmt::format("({} % {} + 1)", common(together), depth ? "3" : "n");
        const std::string name = fmt::format("i{}", m_names++);
        std::string form = oneOf(
            {"for (int {0} = 0, end = {1}; {0} < end; ++{0}) {{ a += {0}; {2} }}",
             "for (u32 {0} = {1}; {0} != 0; --{0}) {{ {2} }}",
             "for (int {0} = {1} * 2; {0} >= 0; {0} -= 3) {{ {2} b += {0}; }}",
             "for (u64 {0} = 0xfffffffe, end = {0} + {1}; {0} <= end; ++{0}) {{ wide ^= {0}; {2} "
             "}}",
             "for (u32 {0} = 0, end = {1} * SIZE; {0} < end; {0} += SIZE) {{ {2} }}",
             "for (u32 {0} = {1}; ; ) {{ {2} if (--{0} == 0) break; if ({0} & 1) continue; ++b; }}",
             "{{ int {0} = {1}; if ({0} & 1) goto {0}_in; do {{ a += 3; {0}_in: {{ {2} }} }} "
             "while (--{0} > 0); }}",
             "\n#pragma unroll 1\nfor (int {0} = 0; {0} < 3; ++{0}) {{ {2} }}"});
        return fmt::format(fmt::runtime(form), name, turns, statements(together, depth - 1));
    }

    std::string call(Together together, int depth)
    {
        const std::string body = loop(together, depth);
        const std::string name = fmt::format("f{}_{}", m_seed, m_names++);
        m_functions += fmt::format(
            "FUNCTION u64 {}(u32 a, u32 n, u32 *held, LOCAL u32 *cells, LOCAL u32 *sum, "
            "LOCAL unsigned char *dynamic, GLOBAL u32 *totals) {{\n{}{}\nreturn {}; }}\n",
            name, variables, body, digest);
        return fmt::format("wide += {}(b, n, held, cells, sum, dynamic, totals);", name);
    }

    std::string statement(Together together, int depth)
    {
        const unsigned kind = below(8);
        if (depth < 0 || kind < 2)
            return simple(together);
        if (below(3) == 0 && together != Together::Nobody)
            together = below(2) == 0 ? Together::Nobody : Together::HalfWarp;
        if (kind == 2) {
            const std::string first = statements(together, depth - 1);
            return fmt::format("if ({} & 1) {{ {} }} else {{ {} }}", common(together), first,
                               statements(together, depth - 1));
        }
        return kind == 3 ? call(together, depth) : loop(together, depth);
    }

    std::string statements(Together together, int depth)
    {
        std::string code;
        for (unsigned count = 1 + below(depth < 0 ? 3 : 2); count > 0; --count)
            code += statement(together, depth) + '\n';
        return code;
    }

    std::string kernel()
    {
        const std::string result = fmt::format("out[GROUP * SIZE + T] = {};", digest);
        // OpenCL has no pointer that may lead to either memory, and allows no exit before a
        // barrier.
        const bool isCuda = m_api == Api::Cuda;
        std::string body = fmt::format("u32 *held = {}own + (a >> 9 & 7);\n",
                                       isCuda ? "a & 64 ? mine + T : " : "");
        body += loop(Together::Nobody, 0);
        body += statements(Together::Group, static_cast<int>(below(3)));
        if (isCuda && below(2) == 0)
            body += fmt::format("if (T / 16 % 3 == 1) {{ {} return; }}\n", result);
        body += statements(Together::Group, static_cast<int>(below(2)));
        return m_functions +
               fmt::format("KERNEL k{}(GLOBAL u32 *out, GLOBAL u32 *totals, u32 n "
                           "DYNAMIC_PARAMETER) {{\n"
                           "STATIC_SHARED u32 cells[1024], mine[1024], sum[1];\n"
                           "u32 a = (GROUP * SIZE + T) * 2654435761u;\n{}"
                           "cells[T] = mine[T] = dynamic[T] = a; if (T == 0) *sum = 0; SYNC;\n"
                           "{}{} }}\n",
                           m_seed, variables, body, result);
    }

    Api m_api;
    unsigned m_seed;
    std::mt19937 m_random;
    std::string m_functions;
    int m_names = 0;
};

} // namespace kwb::test
