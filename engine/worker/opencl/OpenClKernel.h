#pragma once

#include "worker/execution/Backend.h"
#include "worker/opencl/DriverProbe.h"
#include "worker/opencl/OpenCl.h"
#include "worker/opencl/OpenClPausing.h"
#include "worker/opencl/OpenClVariables.h"

#include <deque>
#include <map>

namespace kwb {

/// An OpenCL kernel whose launch runs in parts (chunks), each enqueued with a global offset. OpenCL
/// does not define the result when two queues write to one buffer, so chunks run one at a time,
/// except on NVIDIA's driver, whose queues are CUDA streams in one address space.
class OpenClKernel : public Kernel
{
public:
    OpenClKernel(const Device &device, DriverProbe &probe, cl::CommandQueue queue,
                 cl::Kernel kernel, Signature signature, LaunchPlan launch, bool chunkable,
                 ProgramForm form);

    const Signature &signature() const override { return m_signature; }
    Traits bind(std::vector<BoundArgument> arguments) override;
    void setArguments(const std::vector<BoundArgument> &arguments) override
    {
        setArgumentsFrom(0, arguments);
    }
    /// Sets the parameters from `first` on, which may be ones that a rewriter has added.
    void setArgumentsFrom(std::size_t first, const std::vector<BoundArgument> &arguments);
    void enqueue(const Box &box) override { submit(box, nullptr); }
    void enqueueAndAwaitStart(const Box &box, const std::function<void()> &begins) override;
    Milliseconds awaitEnd() override;
    /// Switches to the pausable form of the kernel, if there is one. Call this before bind().
    void makePausable(OpenClCompiler &compiler, const Program &program);
    PausableKernel pausable() const override { return m_pausing.pausable(); }
    void setPauseState(DeviceBuffer &state) override;
    void setVariables(std::shared_ptr<const OpenClVariables::Analysis> analysis);
    std::string initialValueOf(const Variable &variable) override;
    void bindVariable(const Variable &variable, const BoundArgument &value) override;
    /// Passes a buffer for good as the last parameter, which a rewriter has added, and takes that
    /// parameter out of the signature.
    void bindLastParameter(const DeviceBuffer &buffer);
    /// Enqueues the whole launch for an OpenClLaunchQueue. `event` may be null.
    void enqueueWhole(cl::Event *event);

private:
    /// A chunk that is enqueued and has not been awaited.
    struct PendingChunk {
        cl::Event event;
        Clock::time_point enqueuedAt;
        bool isOnSecondQueue = false;
    };

    void submit(const Box &box, const std::vector<cl::Event> *waitList);
    void copyVariables(VariableCopier::Direction direction);
    void enqueueBox(const cl::CommandQueue &queue, const Box &box,
                    const std::vector<cl::Event> *waitList, cl::Event *event);

    const Device &m_device;
    DriverProbe &m_driverProbe;
    cl::CommandQueue m_queue;
    cl::Kernel m_kernel;
    std::map<cl_uint, cl::Sampler> m_samplers; ///< by parameter; a kernel does not retain them
    Signature m_signature;
    LaunchPlan m_launch;
    bool m_chunkable;
    OpenClPausing m_pausing;
    std::shared_ptr<const OpenClVariables::Analysis> m_variables;
    std::map<std::string, VariableCopier> m_variableCopiers;
    std::vector<std::shared_ptr<void>> m_sharedMemory; ///< the SVM that the kernel may reach
    ProgramForm m_form;
    bool m_deviceHasTimer;
    cl::CommandQueue m_secondQueue; ///< made when two chunks are first in flight
    std::deque<PendingChunk> m_pending;
    cl_ulong m_countedUntil = 0; ///< the device's time at which the awaited chunks had all ended
};

} // namespace kwb
