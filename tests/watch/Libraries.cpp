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

/// Builds the given source with the given options, and launches its kernel `k`.
void build(char **arguments)
{
    const Host host(arguments[0], arguments[1]);
    const cl::Buffer values = host.bufferOf(twos);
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

/// A kernel writes through a pointer that it declares const.
void castAwayConst(char **)
{
    const Host host(R"(
kernel void bump(global const float *in) { ((global float *)in)[get_global_id(0)] += 1; }
kernel void k(global float *out, global const float *in) { out[get_global_id(0)] = in[0]; })");
    const cl::Buffer in = host.bufferOf(twos);
    const cl::Buffer out = host.bufferOf(twos);
    host.launch("bump", 64, 16, in);
    host.launch("k", 64, 16, out, in);
    printFirst(host, out);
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
                                                            {"callback", launchInCallback}};
    cases.at(argv[1])(argv + 2);
    return 0;
}
