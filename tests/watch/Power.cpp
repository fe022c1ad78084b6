#include "watch/Host.h"

#include <cfenv>

// Computes pow(0.00001, 1000) with the trap for underflow unmasked, which a CPU device inherits.

int main()
{
    feenableexcept(FE_UNDERFLOW);
    const Host host(R"(__kernel void power(__global float *values, float exponent)
{
    values[get_global_id(0)] = pow(values[get_global_id(0)], exponent);
})");
    const cl::Buffer values = host.bufferOf(std::vector<float>(64, 0.00001F));
    host.launch("power", 64, 64, values, 1000.F);
    std::printf("%g\n", host.read<float>(values)[0]);
    return 0;
}
