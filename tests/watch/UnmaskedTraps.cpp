#include "watch/Host.h"

#include <cfenv>

// Runs with the floating-point traps that Delphi unmasks. The compiler then traps on a constant.

int main()
{
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    const Host host(R"(__kernel void flag_negative(__global float *values)
{
    if (values[get_global_id(0)] < 0)
        values[get_global_id(0)] = sqrt(-1.0f);
})");
    const cl::Buffer values = host.bufferOf(std::vector<float>(64, 1));
    host.launch("flag_negative", 64, 64, values);
    std::printf("%g\n", host.read<float>(values)[0]);
    return 0;
}
