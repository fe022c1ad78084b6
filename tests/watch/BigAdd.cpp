#include "watch/Host.h"

// Adds 1 and 0 as numbers of 32 limbs. The lowest limb gets a carry that nothing has written.

int main()
{
    const Host host(
        R"(__kernel void add(__global const ulong *a, __global const ulong *b, __global ulong *sum)
{
    __local ulong carry[33];
    const int id = get_local_id(0);
    ulong limb = a[id] + b[id];
    carry[id + 1] = limb < a[id];
    for (int round = 0; round < 32; ++round) {
        barrier(CLK_LOCAL_MEM_FENCE);
        const ulong incoming = carry[id];
        limb += incoming;
        carry[id + 1] = limb < incoming;
    }
    sum[id] = limb;
})");
    const std::vector<cl_ulong> zero(32);
    std::vector<cl_ulong> one = zero;
    one[0] = 1;
    const cl::Buffer sum = host.bufferOf(zero);
    host.launch("add", 32, 32, host.bufferOf(one), host.bufferOf(zero), sum);
    std::printf("1 + 0 = %s\n", std::to_string(host.read<cl_ulong>(sum)[0]).c_str());
    return 0;
}
