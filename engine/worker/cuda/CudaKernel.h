#pragma once

#include "worker/cuda/CudaDriver.h"
#include "worker/nvrtc/CudaCompiler.h"
#include "worker/pause/PausePass.h"

#include <map>

namespace kwb {

/// A program's machine code on the GPU, shared by the program's kernels.
struct LoadedModule {
    CudaModule handle;
    std::vector<CompiledKernel> kernels;
    /// The kernels have an extra last parameter, which says where they are in the whole grid.
    bool takesChunkParameter = false;
    /// The address of the __constant__ variable from which the code reads where the running part of
    /// a launch lies in the whole grid, or 0 if the code has no such variable.
    CUdeviceptr chunkConstant = 0;
    std::string cubin;
    std::string whyWhole; ///< see MachineCode
    std::shared_ptr<const CompiledPtx> source;
    /// What the pause pass made of each launch, if the module was built to pause.
    std::vector<std::pair<PauseTarget, PausableKernel>> pausables;

    /// If the kernels use variables, keeps the code for withOwnVariables(), and unloads it.
    void keepCodeIfStateful(const std::string &code);
};

/// The module itself if its kernels use no variables, and otherwise a newly loaded copy, whose
/// variables have their initial values.
std::shared_ptr<const LoadedModule> withOwnVariables(std::shared_ptr<const LoadedModule> cached);

/// A CUDA kernel, set up for one launch. Each chunk (a part of the launch) runs as a smaller grid,
/// and is told its position in the whole grid. Chunks alternate between two streams, so that a
/// chunk fills the multiprocessors that the end of the previous chunk leaves idle.
class CudaKernel : public Kernel
{
public:
    CudaKernel(const Device &device, std::shared_ptr<const LoadedModule> module,
               const CompiledKernel &compiled, LaunchPlan launch);

    const Signature &signature() const override { return m_compiled.signature; }
    Traits bind(std::vector<BoundArgument> arguments) override;
    void setArguments(const std::vector<BoundArgument> &arguments) override;
    void enqueue(const Box &box) override;
    Milliseconds awaitEnd() override;
    PausableKernel pausable() const override;
    void setPauseState(DeviceBuffer &state) override { m_pauseState = state.deviceAddress(); }
    std::string initialValueOf(const Variable &variable) override;
    std::unique_ptr<DeviceBuffer> memoryOf(const Variable &variable) override;
    void bindVariable(const Variable &variable, const BoundArgument &value) override;
    /// Enqueues the whole launch for a CudaLaunchQueue.
    void enqueueWhole(CUstream stream);

private:
    /// A stream, and the events that time its current chunk.
    struct TimedStream {
        CudaStream stream = createStream();
        CudaEvent start = createEvent();
        CudaEvent end = createEvent();
        bool foundDeviceIdle = false; ///< no other chunk was unfinished when this one was enqueued
    };

    /// The bytes of the texture or surface object for a parameter or a variable.
    std::string objectFor(const BoundImage &bound, std::optional<std::size_t> parameter,
                          std::string_view variable) const;
    void findFunction(const std::string &symbol);
    int attribute(CUfunction_attribute which) const;
    /// Tells the next launch where its grid lies in the whole grid.
    void setChunk(const Box &box, CUstream stream);
    void launch(const Extent &groups, CUstream stream);
    Milliseconds timeSinceOrigin(const CudaEvent &event) const;

    const Device &m_device;
    std::shared_ptr<const LoadedModule> m_module;
    const CompiledKernel &m_compiled;
    LaunchPlan m_launch;
    std::string m_errorContext;
    CUfunction m_function = nullptr;
    std::optional<PausableKernel> m_pausable; ///< set if the module was built to pause
    CUdeviceptr m_pauseState = 0;

    std::vector<BoundArgument> m_arguments;
    ChunkParameter m_chunk{};
    std::vector<void *> m_argumentPointers;
    /// Each variable whose contents live in a buffer of another build, by its symbol: the
    /// variable's own memory, and that buffer.
    std::map<std::string, std::pair<std::unique_ptr<DeviceBuffer>, DeviceBuffer *>>
        m_copiedVariables;

    std::array<TimedStream, 2> m_streams;
    std::size_t m_chunksEnqueued = 0;
    std::size_t m_chunksEnded = 0;
    /// The start of the last chunk that was enqueued while no other chunk was unfinished.
    CudaEvent m_timeOrigin = createEvent();
    /// How far after m_timeOrigin the time that awaitEnd() has already reported extends. Chunks
    /// overlap, and the time that two of them share counts only for the first.
    Milliseconds m_countedUntil{};
};

} // namespace kwb
