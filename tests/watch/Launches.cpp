#include "watch/Host.h"
#include "watch/TimeLaunches.h"

// launches COUNT SIZE ROUNDS [timed|awaited [GROUP]]: the OpenCL program of watch_cost.py. With one
// round, the kernel only moves memory. The fourth argument shows what the driver charges any
// program for an event that times each launch, or for also waiting for each launch.

int main(int argc, char **argv)
{
    const std::string mode = argc > 4 ? argv[4] : "";
    Host host(
        R"(__kernel void relax(__global const float *in, __global float *out, int rounds)
{
    float value = in[get_global_id(0)] * 0.5f + 1;
    for (int i = 1; i < rounds; ++i)
        value = value * 0.5f + 1;
    out[get_global_id(0)] = value;
})");
    if (!mode.empty())
        host.queue = cl::CommandQueue(host.context, CL_QUEUE_PROFILING_ENABLE);
    const std::size_t size = std::atol(argv[2]);
    const std::size_t group = argc > 5 ? std::atol(argv[5]) : 256;
    std::array buffers = {host.bufferOf(std::vector<float>(size)),
                          host.bufferOf(std::vector<float>(size))};
    cl::Kernel kernel(host.program, "relax");
    kernel.setArg(2, std::atoi(argv[3]));
    const auto launch = [&] {
        kernel.setArg(0, buffers[0]);
        kernel.setArg(1, buffers[1]);
        cl::Event event;
        host.queue.enqueueNDRangeKernel(kernel, cl::NullRange, size, group, nullptr,
                                        mode.empty() ? nullptr : &event);
        if (mode == "awaited")
            event.wait();
        std::swap(buffers[0], buffers[1]);
    };
    timeLaunches(std::atol(argv[1]), launch, [&] { host.queue.finish(); });
    return 0;
}
