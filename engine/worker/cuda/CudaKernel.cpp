#include "worker/cuda/CudaKernel.h"

#include "worker/execution/Limits.h"

#include <algorithm>

namespace kwb {
namespace {

std::array<std::uint32_t, 3> toDim3(const Extent &extent)
{
    return {static_cast<std::uint32_t>(extent[0]), static_cast<std::uint32_t>(extent[1]),
            static_cast<std::uint32_t>(extent[2])};
}

} // namespace

CudaKernel::CudaKernel(const Device &device, std::shared_ptr<const LoadedModule> module,
                       const CompiledKernel &compiled, LaunchPlan launch)
    : m_device(device), m_module(std::move(module)), m_compiled(compiled),
      m_launch(std::move(launch)), m_errorContext("Kernel '" + m_launch.kernel + "'")
{
    check(cuModuleGetFunction(&m_function, m_module->handle.get(), compiled.loweredName.c_str()),
          m_errorContext);
}

int CudaKernel::attribute(CUfunction_attribute which) const
{
    int value = 0;
    check(cuFuncGetAttribute(&value, which, m_function), m_errorContext);
    return value;
}

void CudaKernel::setArguments(const std::vector<BoundArgument> &arguments)
{
    m_arguments = arguments;
    m_argumentPointers.clear();
    for (BoundArgument &argument : m_arguments) {
        if (auto *bytes = std::get_if<std::string>(&argument))
            m_argumentPointers.push_back(bytes->data());
        else
            m_argumentPointers.push_back(
                static_cast<CudaBuffer *>(std::get<DeviceBuffer *>(argument))->address());
    }
    if (m_module->takesChunkParameter)
        m_argumentPointers.push_back(&m_chunk);
}

Kernel::Traits CudaKernel::bind(std::vector<BoundArgument> arguments)
{
    setArguments(arguments);
    checkGroupSize(m_launch, attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                   "its register use or launch bounds");
    // The dynamic size is checked alone first, since it could be so large that the sum overflows.
    checkLocalMemory(m_launch, m_launch.sharedBytes, m_device);
    checkLocalMemory(
        m_launch, m_launch.sharedBytes + attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES), m_device);
    const auto shared = static_cast<int>(m_launch.sharedBytes);
    if (shared > attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES))
        check(
            cuFuncSetAttribute(m_function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared),
            m_errorContext);

    int resident = 0;
    check(cuOccupancyMaxActiveBlocksPerMultiprocessor(
              &resident, m_function, static_cast<int>(volume(m_launch.local)), shared),
          m_errorContext);
    Traits traits{m_device.computeUnits * std::max(resident, 1)};
    // Chunks (the parts of a launch) may overlap, except in two cases. A driver's watchdog can
    // count queued launches as one long launch. And if the code reads the chunk's position from a
    // __constant__ variable, two chunks would have to share that variable.
    if (m_device.hasWatchdog == false && m_module->chunkConstant == 0)
        traits.chunksInFlight = static_cast<int>(m_streams.size());
    if (m_compiled.coupling == Coupling::GridSync) {
        traits.whyNotChunkable = "synchronises the whole grid";
        traits.howToMakeChunkable =
            "To keep launches short, split the kernel at each grid-wide barrier.";
    } else if (m_compiled.coupling != Coupling::None) {
        traits.whyNotChunkable = m_compiled.coupling == Coupling::Clusters
                                     ? "uses thread block clusters"
                                     : "takes over other blocks' work with clusterlaunchcontrol";
        traits.howToMakeChunkable = "To keep launches short, give each launch a part of the data.";
    }
    traits.resources = {attribute(CU_FUNC_ATTRIBUTE_NUM_REGS),
                        shared + attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
                        attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)};
    return traits;
}

void CudaKernel::setChunk(const Box &box, CUstream stream)
{
    m_chunk = {toDim3(box.origin), toDim3(m_launch.groups)};
    if (m_module->chunkConstant != 0)
        check(cuMemcpyHtoDAsync(m_module->chunkConstant, &m_chunk, sizeof m_chunk, stream),
              m_errorContext);
}

void CudaKernel::launch(const Extent &groups, CUstream stream)
{
    const auto [gx, gy, gz] = toDim3(groups);
    const auto [bx, by, bz] = toDim3(m_launch.local);
    const auto shared = static_cast<unsigned>(m_launch.sharedBytes);
    check(m_compiled.coupling == Coupling::GridSync
              ? cuLaunchCooperativeKernel(m_function, gx, gy, gz, bx, by, bz, shared, stream,
                                          m_argumentPointers.data())
              : cuLaunchKernel(m_function, gx, gy, gz, bx, by, bz, shared, stream,
                               m_argumentPointers.data(), nullptr),
          m_errorContext);
}

void CudaKernel::enqueueWhole(CUstream stream)
{
    setChunk({}, stream);
    launch(m_launch.groups, stream);
}

void CudaKernel::enqueue(const Box &box)
{
    TimedStream &timed = m_streams[m_chunksEnqueued % m_streams.size()];
    CUstream stream = timed.stream.get();
    setChunk(box, stream);

    timed.foundDeviceIdle = m_chunksEnqueued++ == m_chunksEnded;
    check(cuEventRecord((timed.foundDeviceIdle ? m_timeOrigin : timed.start).get(), stream),
          m_errorContext);
    launch(box.size, stream);
    check(cuEventRecord(timed.end.get(), stream), m_errorContext);
}

Milliseconds CudaKernel::timeSinceOrigin(const CudaEvent &event) const
{
    float elapsed = 0;
    check(cuEventElapsedTime(&elapsed, m_timeOrigin.get(), event.get()), m_errorContext);
    return Milliseconds(elapsed);
}

Milliseconds CudaKernel::awaitEnd()
{
    const TimedStream &timed = m_streams[m_chunksEnded++ % m_streams.size()];
    check(cuEventSynchronize(timed.end.get()), m_errorContext);
    const Milliseconds from = timed.foundDeviceIdle
                                  ? Milliseconds::zero()
                                  : std::max(m_countedUntil, timeSinceOrigin(timed.start));
    m_countedUntil = std::max(from, timeSinceOrigin(timed.end));
    return m_countedUntil - from;
}

} // namespace kwb
