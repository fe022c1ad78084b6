#include "worker/opencl/OpenClKernel.h"

#include "common/binary/Binary.h"
#include "common/model/Lists.h"
#include "common/model/LocalArrays.h"
#include "common/platform/CrashDelay.h"
#include "worker/execution/Limits.h"
#include "worker/opencl/AddressableMemory.h"
#include "worker/opencl/ChunkPrelude.h"
#include "worker/opencl/OpenClBuffer.h"
#include "worker/opencl/OpenClImage.h"

#include <QScopeGuard>
#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <thread>

namespace kwb {
namespace {

/// How many work-items and groups a GPU's compute unit usually holds. OpenCL cannot report these.
constexpr std::int64_t residentItems = 2048;
constexpr std::int64_t residentGroups = 32;

/// What to call when the driver reports that a kernel has started. A driver may report late or
/// never, so the action is null while no thread waits for a start.
const std::function<void()> *startAction = nullptr;
std::mutex startActionMutex;

void setStartAction(const std::function<void()> *action)
{
    const std::lock_guard lock(startActionMutex);
    startAction = action;
}

void CL_CALLBACK reportStart(cl_event /*event*/, cl_int /*status*/, void * /*data*/)
{
    const std::lock_guard lock(startActionMutex);
    if (startAction)
        (*startAction)();
}

} // namespace

OpenClKernel::OpenClKernel(const Device &device, DriverProbe &probe, cl::CommandQueue queue,
                           cl::Kernel kernel, Signature signature, LaunchPlan launch,
                           bool chunkable, ProgramForm form)
    : m_device(device), m_driverProbe(probe), m_queue(std::move(queue)),
      m_kernel(std::move(kernel)), m_signature(std::move(signature)), m_launch(std::move(launch)),
      m_chunkable(chunkable), m_pausing(device, m_kernel, m_signature, m_launch, chunkable),
      m_form(form),
      m_deviceHasTimer(
          m_queue.getInfo<CL_QUEUE_DEVICE>().getInfo<CL_DEVICE_PROFILING_TIMER_RESOLUTION>() != 0)
{}

void OpenClKernel::makePausable(OpenClCompiler &compiler, const Program &program)
{
    m_kernel = m_pausing.build(compiler, program).value_or(m_kernel);
}

void OpenClKernel::setPauseState(DeviceBuffer &state)
{
    guarded([&] {
        m_kernel.setArg(static_cast<cl_uint>(m_signature.parameters.size()),
                        static_cast<const OpenClBuffer &>(state).handle());
    });
}

void OpenClKernel::setArgumentsFrom(std::size_t first, const std::vector<BoundArgument> &arguments)
{
    guarded([&] {
        for (auto i = static_cast<cl_uint>(first); i < first + arguments.size(); ++i) {
            const BoundArgument &argument = arguments[i - first];
            if (const auto *bytes = std::get_if<std::string>(&argument)) {
                if (i < m_signature.parameters.size())
                    checkIsNoAddress(m_signature.parameters[i], *bytes);
                m_kernel.setArg(i, bytes->size(), bytes->data());
            } else if (const auto *local = std::get_if<LocalMemory>(&argument)) {
                checkLocalMemory(m_launch, local->bytes, m_device);
                m_kernel.setArg(i, cl::Local(std::max<std::int64_t>(local->bytes, 1)));
            } else if (const auto *image = std::get_if<BoundImage>(&argument)) {
                m_kernel.setArg(i, static_cast<const OpenClImage *>(image->memory)->handle());
            } else if (const auto *sampler = std::get_if<Sampler>(&argument)) {
                if (!m_samplers.contains(i))
                    m_samplers[i] = createSampler(m_queue, *sampler);
                m_kernel.setArg(i, m_samplers[i]);
            } else {
                const auto *buffer = std::get<DeviceBuffer *>(argument);
                m_kernel.setArg(i, static_cast<const OpenClBuffer *>(buffer)->handle());
            }
        }
    });
}

void OpenClKernel::bindLastParameter(const DeviceBuffer &buffer)
{
    m_signature.parameters.pop_back();
    guarded([&] {
        m_kernel.setArg(static_cast<cl_uint>(m_signature.parameters.size()),
                        static_cast<const OpenClBuffer &>(buffer).handle());
    });
}

Kernel::Traits OpenClKernel::bind(std::vector<BoundArgument> arguments)
{
    return guarded([&] {
        m_driverProbe.checkIds(m_launch);
        m_samplers.clear();
        setArguments(arguments);
        m_sharedMemory = declareSharedMemory(m_kernel, m_queue);
        const cl::Device device = m_queue.getInfo<CL_QUEUE_DEVICE>();
        const auto localBytes = m_kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device);
        Device limits = m_device;
        if (!contains(m_launch.arguments, ArgumentKind::LocalMemory, &Argument::kind))
            limits.localBytes = localArrayBytes(m_device);
        checkLocalMemory(m_launch, static_cast<std::int64_t>(localBytes), limits);

        Traits traits{m_device.computeUnits};
        if (m_device.type != DeviceType::Cpu)
            traits.groupsAtOnce *=
                std::clamp<std::int64_t>(residentItems / volume(m_launch.local), 1, residentGroups);
        traits.compilesAtEnqueue = m_device.driver.starts_with("Portable Computing Language");
        traits.compilesInFirstChunk = m_device.name.starts_with("llvmpipe");
        // A driver's watchdog can count queued launches as one long launch, and variables are
        // copied in and out around each chunk.
        if (m_device.driver.starts_with("NVIDIA") && m_device.hasWatchdog == false &&
            m_signature.variables.empty())
            traits.chunksInFlight = 2;
        if (m_form != ProgramForm::Source) {
            traits.whyNotChunkable =
                fmt::format("comes from {}, without its source", titleOf(m_form));
            traits.howToMakeChunkable = "To keep launches short, give the OpenCL C source.";
        } else if (!m_chunkable) {
            traits.whyNotChunkable = "is in a program that redefines or undefines a work-item "
                                     "function, such as get_group_id";
            traits.howToMakeChunkable = "To keep launches short, remove that definition or #undef.";
        }
        traits.resources = {std::nullopt, localBytes};
        // PoCL reports the same size of private memory for every kernel.
        if (!traits.compilesAtEnqueue)
            traits.resources.privateBytes =
                m_kernel.getWorkGroupInfo<CL_KERNEL_PRIVATE_MEM_SIZE>(device);
        return traits;
    });
}

void OpenClKernel::setVariables(std::shared_ptr<const OpenClVariables::Analysis> analysis)
{
    m_variables = std::move(analysis);
    m_signature.variables = m_variables->usedBy(m_signature.kernel);
}

std::string OpenClKernel::initialValueOf(const Variable &variable)
{
    const auto found = m_variables->initialValues.find(variable.name);
    return found != m_variables->initialValues.end() ? found->second : "";
}

void OpenClKernel::bindVariable(const Variable &variable, const BoundArgument &value)
{
    guarded([&] {
        const auto *buffer = static_cast<const OpenClBuffer *>(std::get<DeviceBuffer *>(value));
        VariableCopier copier(m_kernel.getInfo<CL_KERNEL_PROGRAM>(), variable, buffer->handle());
        // This first copy also keeps a driver's compiling out of the timed launches.
        copier.enqueue(m_queue, VariableCopier::Direction::ToVariable);
        m_queue.finish();
        // Oclgrind runs a single launch once, and would examine the copying kernels too.
        if (!m_device.name.starts_with("Oclgrind"))
            m_variableCopiers.insert_or_assign(variable.name, std::move(copier));
    });
}

void OpenClKernel::copyVariables(VariableCopier::Direction direction)
{
    for (auto &[name, copier] : m_variableCopiers)
        copier.enqueue(m_queue, direction);
}

void OpenClKernel::enqueueBox(const cl::CommandQueue &queue, const Box &box,
                              const std::vector<cl::Event> *waitList, cl::Event *event)
{
    const auto range = [&](const Extent &sides) {
        const auto side = [&](int d) { return static_cast<std::size_t>(sides[d]); };
        if (m_launch.dimensions == 3)
            return cl::NDRange(side(0), side(1), side(2));
        return m_launch.dimensions == 2 ? cl::NDRange(side(0), side(1)) : cl::NDRange(side(0));
    };
    const Extent &local = m_launch.local;
    const Extent global = m_launch.global();
    const bool countsGroups = offsetUnit(m_launch, m_device) == OffsetUnit::Groups;
    Extent offset = m_launch.offset;
    Extent size{};
    for (int d = 0; d < 3; ++d) {
        offset[d] += box.origin[d] * (countsGroups ? 1 : local[d]);
        size[d] = std::min(box.size[d] * local[d], global[d] - box.origin[d] * local[d]);
    }
    copyVariables(VariableCopier::Direction::ToVariable);
    queue.enqueueNDRangeKernel(m_kernel, range(offset), range(size), range(local), waitList, event);
    copyVariables(VariableCopier::Direction::ToBuffer);
}

void OpenClKernel::submit(const Box &box, const std::vector<cl::Event> *waitList)
{
    guarded([&] {
        PendingChunk chunk{
            {}, Clock::now(), !m_pending.empty() && !m_pending.back().isOnSecondQueue};
        if (chunk.isOnSecondQueue && !m_secondQueue())
            m_secondQueue =
                cl::CommandQueue(m_queue.getInfo<CL_QUEUE_CONTEXT>(),
                                 m_queue.getInfo<CL_QUEUE_DEVICE>(), CL_QUEUE_PROFILING_ENABLE);
        const cl::CommandQueue &queue = chunk.isOnSecondQueue ? m_secondQueue : m_queue;
        enqueueBox(queue, box, waitList, &chunk.event);
        queue.flush();
        m_pending.push_back(std::move(chunk));
    });
}

void OpenClKernel::enqueueWhole(cl::Event *event)
{
    guarded([&] { enqueueBox(m_queue, {{}, m_launch.groups}, nullptr, event); });
}

/// PoCL compiles between the enqueue call and the kernel's start. A kernel can crash within
/// microseconds of that start, and such a crash must not be blamed on the compiler. So a user event
/// holds the kernel back until a callback is in place to report the start. PoCL 3 runs that
/// callback before the first work-item. PoCL 7 runs it later, so a CrashDelay also postpones a
/// crash until this thread has read the event's status.
void OpenClKernel::enqueueAndAwaitStart(const Box &box, const std::function<void()> &begins)
{
    // PoCL's single-threaded driver runs a kernel inside the enqueue call, and never runs a kernel
    // that had to wait for an event.
    if (m_device.name.starts_with("basic") || m_device.name.starts_with("cpu-minimal"))
        return enqueue(box);

    using std::chrono::microseconds;
    guarded([&] {
        cl::UserEvent gate(m_queue.getInfo<CL_QUEUE_CONTEXT>());
        const std::vector<cl::Event> waitList{gate};
        submit(box, &waitList);
        setStartAction(&begins);
        const auto clearAction = qScopeGuard([] { setStartAction(nullptr); });
        cl::Event &event = m_pending.back().event;
        // Wine refuses callbacks, and then the polling below reports the start.
        clSetEventCallback(event(), CL_RUNNING, reportStart, nullptr);
        CrashDelay delay;
        gate.setStatus(CL_COMPLETE);
        const auto state = [&] { return event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>(); };
        // If the kernel has not started so many polls after a fault, the fault is the compiler's.
        int pollsAfterFault = 50;
        for (microseconds pause(20); state() > CL_RUNNING;
             pause = std::min(2 * pause, microseconds(2000))) {
            if (delay.isHolding() && --pollsAfterFault == 0)
                delay.release();
            std::this_thread::sleep_for(pause);
        }
        // On a CPU, a fault in the kernel ends the process, so an error here comes from the build.
        if (state() < 0 && m_device.type == DeviceType::Cpu)
            throw WorkError(Failure::of(
                Status::BuildError, Stage::Build,
                fmt::format("The driver accepted the source, but could not finish building '{}' "
                            "at its launch (OpenCL error {}).",
                            m_launch.kernel, state()),
                "Set POCL_DEBUG=err in the environment to see why, or choose another device."));
        reportStart(event(), CL_RUNNING, nullptr);
    });
}

Milliseconds OpenClKernel::awaitEnd()
{
    return guarded([&] {
        const PendingChunk chunk = std::move(m_pending.front());
        m_pending.pop_front();
        // The wait may succeed although the kernel was aborted. The event's status has the cause.
        const cl_int waited = clWaitForEvents(1, &chunk.event());
        cl_int state = CL_COMPLETE;
        clGetEventInfo(chunk.event(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                       nullptr);
        if (state < 0 || waited != CL_SUCCESS)
            throw explain(state < 0 ? state : waited, "Kernel '" + m_launch.kernel + "'",
                          Activity::Running);
        // Mesa 22 has no timer, and gives the same made-up times for every event.
        if (!m_deviceHasTimer)
            return Milliseconds(Clock::now() - chunk.enqueuedAt);
        // The time in which two chunks overlap counts once.
        const cl_ulong from =
            std::max(m_countedUntil, chunk.event.getProfilingInfo<CL_PROFILING_COMMAND_START>());
        const cl_ulong until =
            std::max(from, chunk.event.getProfilingInfo<CL_PROFILING_COMMAND_END>());
        m_countedUntil = m_pending.empty() ? 0 : until;
        return Milliseconds(std::chrono::nanoseconds(until - from));
    });
}

} // namespace kwb
