#include "worker/cuda/CudaKernel.h"

#include "worker/cuda/CudaImage.h"
#include "worker/execution/Limits.h"
#include "worker/nvrtc/PausableBuild.h"

#include <algorithm>

namespace kwb {
namespace {

std::array<std::uint32_t, 3> toDim3(const Extent &extent)
{
    return {static_cast<std::uint32_t>(extent[0]), static_cast<std::uint32_t>(extent[1]),
            static_cast<std::uint32_t>(extent[2])};
}

} // namespace

void LoadedModule::keepCodeIfStateful(const std::string &code)
{
    if (std::ranges::all_of(kernels, [](auto &each) { return each.signature.variables.empty(); }))
        return;
    cubin = code;
    handle.reset();
}

std::shared_ptr<const LoadedModule> withOwnVariables(std::shared_ptr<const LoadedModule> cached)
{
    if (cached->handle)
        return cached;
    auto module = std::make_shared<LoadedModule>(
        LoadedModule{loadModule(cached->cubin), cached->kernels, cached->takesChunkParameter});
    module->source = cached->source;
    module->pausables = cached->pausables;
    if (cached->chunkConstant != 0)
        module->chunkConstant = globalAddress(module->handle, chunkConstantName);
    return module;
}

CudaKernel::CudaKernel(const Device &device, std::shared_ptr<const LoadedModule> module,
                       const CompiledKernel &compiled, LaunchPlan launch)
    : m_device(device), m_module(std::move(module)), m_compiled(compiled),
      m_launch(std::move(launch)), m_errorContext("Kernel '" + m_launch.kernel + "'")
{
    for (const auto &[target, pausable] : m_module->pausables) {
        if (target == pauseTargetOf(m_launch, compiled))
            m_pausable = pausable;
    }
    if (m_pausable && m_pausable->pauses()) {
        findFunction(m_pausable->symbol);
        if (attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) >= volume(m_launch.local))
            return;
        m_pausable = {.whyNot = "would need too many registers for blocks of this size"};
    }
    findFunction(compiled.loweredName);
}

void CudaKernel::findFunction(const std::string &symbol)
{
    check(cuModuleGetFunction(&m_function, m_module->handle.get(), symbol.c_str()), m_errorContext);
}

PausableKernel CudaKernel::pausable() const
{
    if (m_pausable || !m_module->source)
        return m_pausable.value_or(PausableKernel());
    return rewriteForPauses(*m_module->source, {pauseTargetOf(m_launch, m_compiled)})[0];
}

int CudaKernel::attribute(CUfunction_attribute which) const
{
    int value = 0;
    check(cuFuncGetAttribute(&value, which, m_function), m_errorContext);
    return value;
}

std::string CudaKernel::objectFor(const BoundImage &bound, std::optional<std::size_t> parameter,
                                  std::string_view variable) const
{
    const auto &image = static_cast<const CudaImage &>(bound.memory->storage());
    for (const TextureUse &use : m_compiled.textureUses) {
        if (!use.isSurface && (parameter ? use.parameter == parameter : use.symbol == variable))
            image.checkReadType(use.readsFloats);
    }
    const std::uint64_t object = image.object(bound.sampler);
    return {reinterpret_cast<const char *>(&object), sizeof object};
}

std::unique_ptr<DeviceBuffer> CudaKernel::memoryOf(const Variable &variable)
{
    return std::make_unique<CudaBuffer>(globalAddress(m_module->handle, variable.symbol.c_str()),
                                        variable.bytes);
}

std::string CudaKernel::initialValueOf(const Variable &variable)
{
    std::string bytes(variable.hasInitialiser ? variable.bytes : 0, '\0');
    if (!bytes.empty())
        memoryOf(variable)->read(0, bytes);
    return bytes;
}

void CudaKernel::bindVariable(const Variable &variable, const BoundArgument &value)
{
    std::unique_ptr<DeviceBuffer> own = memoryOf(variable);
    if (const auto *image = std::get_if<BoundImage>(&value))
        return own->write(0, objectFor(*image, std::nullopt, variable.symbol));
    auto *buffer = static_cast<CudaBuffer *>(std::get<DeviceBuffer *>(value));
    if (*buffer->address() != *static_cast<CudaBuffer &>(*own).address())
        m_copiedVariables[variable.symbol] = {std::move(own), buffer};
}

void CudaKernel::setArguments(const std::vector<BoundArgument> &arguments)
{
    m_arguments = arguments;
    m_argumentPointers.clear();
    for (BoundArgument &argument : m_arguments) {
        if (const auto *image = std::get_if<BoundImage>(&argument))
            argument = objectFor(*image, m_argumentPointers.size(), "");
        if (auto *bytes = std::get_if<std::string>(&argument))
            m_argumentPointers.push_back(bytes->data());
        else
            m_argumentPointers.push_back(
                static_cast<CudaBuffer *>(std::get<DeviceBuffer *>(argument))->address());
    }
    if (m_pausable && m_pausable->pauses())
        m_argumentPointers.push_back(&m_pauseState);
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
    if (m_compiled.coupling == Coupling::GridSync || m_launch.cooperative) {
        traits.whyNotChunkable = "synchronises the whole grid";
        traits.howToMakeChunkable =
            "To keep launches short, split the kernel at each grid-wide barrier.";
    } else if (m_compiled.coupling != Coupling::None || m_launch.cluster) {
        traits.whyNotChunkable = m_compiled.coupling != Coupling::WorkStealing
                                     ? "uses thread block clusters"
                                     : "takes over other blocks' work with clusterlaunchcontrol";
        traits.howToMakeChunkable = "To keep launches short, give each launch a part of the data.";
    } else if (!m_module->whyWhole.empty()) {
        traits.whyNotChunkable = m_module->whyWhole;
        traits.howToMakeChunkable = "To keep launches short, give the source, or compile it with "
                                    "-lineinfo, which keeps the PTX.";
    }
    if (constexpr std::int64_t portableSize = 8;
        m_launch.cluster && volume(*m_launch.cluster) > portableSize)
        check(
            cuFuncSetAttribute(m_function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1),
            m_errorContext);
    traits.resources = {attribute(CU_FUNC_ATTRIBUTE_NUM_REGS),
                        shared + attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
                        attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES), resident};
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
    const bool cooperative = m_compiled.coupling == Coupling::GridSync || m_launch.cooperative;
    if (m_launch.cluster) {
        const auto [cx, cy, cz] = toDim3(*m_launch.cluster);
        std::array<CUlaunchAttribute, 2> attributes{};
        attributes[0].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
        attributes[0].value.clusterDim = {cx, cy, cz};
        attributes[1].id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
        attributes[1].value.cooperative = 1;
        const CUlaunchConfig config{
            gx, gy, gz, bx, by, bz, shared, stream, attributes.data(), cooperative ? 2U : 1U};
        return check(cuLaunchKernelEx(&config, m_function, m_argumentPointers.data(), nullptr),
                     m_errorContext);
    }
    check(cooperative ? cuLaunchCooperativeKernel(m_function, gx, gy, gz, bx, by, bz, shared,
                                                  stream, m_argumentPointers.data())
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
    for (const auto &[symbol, memories] : m_copiedVariables)
        memories.first->copyFrom(*memories.second);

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
    for (const auto &[symbol, memories] : m_copiedVariables)
        memories.second->copyFrom(*memories.first);
    const Milliseconds from = timed.foundDeviceIdle
                                  ? Milliseconds::zero()
                                  : std::max(m_countedUntil, timeSinceOrigin(timed.start));
    m_countedUntil = std::max(from, timeSinceOrigin(timed.end));
    return m_countedUntil - from;
}

} // namespace kwb
