#include "watch/Host.h"

#include <future>
#include <map>

// Uses OpenCL as libraries do. The first argument names the case.

namespace {

const std::vector<float> twos(64, 2.F);

void printFirst(const Host &host, const cl::Buffer &values)
{
    std::printf("%g\n", host.read<float>(values)[0]);
}

/// Builds the given source with the given options, and launches its kernel `k` once, or as often as
/// a third argument says.
void build(char **arguments)
{
    const Host host(arguments[0], arguments[1]);
    const cl::Buffer values = host.bufferOf(twos);
    for (int left = arguments[2] ? std::atoi(arguments[2]) : 1; left > 0; --left)
        host.launch("k", 64, 16, values);
    printFirst(host, values);
}

/// Links two sources, which are compiled with the given options.
void linkTwo(char **arguments)
{
    Host host("kernel void unused(int i) {}");
    const cl::Program first(host.context, std::string(arguments[0]));
    const cl::Program second(host.context, std::string(arguments[2]));
    first.compile(arguments[1]);
    second.compile(arguments[3]);
    host.program = cl::linkProgram(first, second);
    const cl::Buffer values = host.bufferOf(twos);
    host.launch("k", 64, 16, values);
    printFirst(host, values);
}

/// A kernel writes through a pointer that it declares const. With an argument, a later launch makes
/// NaN of what was written.
void castAwayConst(char **arguments)
{
    const Host host(R"(
kernel void bump(global const float *in) { ((global float *)in)[get_global_id(0)] += 1; }
kernel void k(global float *out, global const float *in) { out[get_global_id(0)] = in[0]; }
kernel void root(global float *out, global const float *in) { out[0] = sqrt(2.5f - in[0]); })");
    const cl::Buffer in = host.bufferOf(twos);
    const cl::Buffer out = host.bufferOf(twos);
    host.launch("bump", 64, 16, in);
    host.launch("k", 64, 16, out, in);
    printFirst(host, out);
    if (arguments[0])
        host.launch("root", 1, 1, out, in);
}

/// Adds 1 to each of COUNT values in place, launch after launch, on a queue with the given
/// properties. The host sets the last value to 100 before launch 4, and launch 7 makes NaN of it.
void stepInPlace(char **arguments)
{
    Host host(R"(kernel void k(global float *x, int count) {
    const int i = get_global_id(0);
    if (i < count) x[i] = x[i] > 102.5f ? sqrt(-x[i]) : x[i] + 1; })");
    host.queue = cl::CommandQueue(host.context, std::atoi(arguments[1]));
    const int count = std::atoi(arguments[0]);
    const cl::Buffer values = host.bufferOf(std::vector<float>(count));
    const float hundred = 100;
    cl::Kernel kernel(host.program, "k");
    kernel.setArg(0, values);
    kernel.setArg(1, count);
    std::vector<cl::Event> after;
    for (int launch = 1; launch <= 9; ++launch) {
        cl::Event done;
        if (launch == 4) {
            host.queue.enqueueWriteBuffer(values, CL_FALSE, (count - 1) * sizeof hundred,
                                          sizeof hundred, &hundred, &after, &done);
            after = {done};
        }
        host.queue.enqueueNDRangeKernel(kernel, cl::NullRange, (count + 15UL) / 16 * 16, 16, &after,
                                        &done);
        after = {done};
    }
    host.queue.finish();
    printFirst(host, values);
}

/// An event's callback enqueues a launch.
void launchInCallback(char **)
{
    static const Host host("kernel void k(global float *x) { x[get_global_id(0)] += 1; }");
    static const cl::Buffer values = host.bufferOf(twos);
    static std::promise<void> enqueued;
    cl::UserEvent start(host.context);
    const std::vector<cl::Event> after{start};
    cl::Event marker;
    host.queue.enqueueMarkerWithWaitList(&after, &marker);
    marker.setCallback(CL_COMPLETE, [](cl_event, cl_int, void *) {
        host.launch("k", 64, 16, values);
        enqueued.set_value();
    });
    start.setStatus(CL_COMPLETE);
    host.queue.flush();
    enqueued.get_future().wait();
    printFirst(host, values);
}

} // namespace

int main(int, char **argv)
{
    const std::map<std::string, void (*)(char **)> cases = {{"build", build},
                                                            {"link", linkTwo},
                                                            {"const", castAwayConst},
                                                            {"steps", stepInPlace},
                                                            {"callback", launchInCallback}};
    cases.at(argv[1])(argv + 2);
    return 0;
}
