#include "watch/Host.h"

#include <iostream>
#include <sys/wait.h>
#include <unistd.h>

// simulation FAULT [STEPS] [SIZE] [EXTRA]: takes steps that add 1 to each value, and prints the
// first value. Step 41 has the FAULT, which is a number in the
// kernel. EXTRA is "fork", "exec", "wait" (for a line on stdin, after step 10) or "mistakes".

namespace {

constexpr const char *source =
    R"(__kernel void advance(__global const float *in, __global float *out, __global int *best, int fault)
{
    const size_t i = get_global_id(0);
    float value = in[i] + STEP;
    if (fault == 1 && i == 77) value = sqrt(-value);
    if (fault == 2) out[i + (1L << 36)] = value;
    if (fault == 3 && i == 77) for (volatile long k = 0; k < 20000000000L; ++k) value += 0;
    if (fault == 4 && i == 77) value = -INFINITY;
    if (fault == 5 && i == 77) value = exp(value * 100);
    if (i < 64) best[i] = i % 2 ? INT_MAX : 0x7f800000;
    out[i] = value;
})";

void makeMistakes(const Host &host, const cl::Buffer &buffer)
{
    host.launch("advance", 64, 64, buffer, buffer, buffer, 0.0);
    cl::Program(host.context, "__kernel void broken() { undeclared = 1; }").build();
    // This one is no mistake, but NVIDIA's driver fails on it if asked to describe the parameters.
    std::cout << "built " << cl::Program(host.context, "__kernel void idle() {}").build() << '\n';
}

} // namespace

int main(int argc, char **argv)
{
    const int fault = std::atoi(argv[1]);
    const int steps = argc > 2 ? std::atoi(argv[2]) : 50;
    const std::size_t size = argc > 3 ? std::atol(argv[3]) : 4096;
    const std::string extra = argc > 4 ? argv[4] : "";
    const Host host(source, "-D STEP=1");
    std::array buffers = {host.bufferOf(std::vector<float>(size)),
                          host.bufferOf(std::vector<float>(size))};
    const cl::Buffer best = host.bufferOf(std::vector<int>(64));
    cl::Kernel kernel(host.program, "advance");
    kernel.setArg(2, best);
    for (int step = 1; step <= steps; ++step) {
        kernel.setArg(0, buffers[0]);
        kernel.setArg(1, buffers[1]);
        kernel.setArg(3, step == 41 ? fault : 0);
        host.queue.enqueueNDRangeKernel(kernel, cl::NullRange, size, 64);
        std::swap(buffers[0], buffers[1]);
        if (step % 1000 == 0)
            host.queue.finish();
        if (std::string line; step == 10 && extra == "wait" && std::cout << "waiting" << std::endl)
            std::getline(std::cin, line);
        if (step == 10 && extra == "fork" && fork() == 0)
            std::exit(0);
    }
    if (extra == "mistakes")
        makeMistakes(host, best);
    std::cout << "first value " << host.read<float>(buffers[0])[0] << std::endl;
    if (extra == "exec")
        execl(argv[0], argv[0], "1", nullptr);
    wait(nullptr);
    return 3;
}
