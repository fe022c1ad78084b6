#include "watch/core/Catcher.h"
#include "watch/opencl/Hooks.h"
#include "watch/opencl/OpenClLaunch.h"

#include <utility>

namespace kwb {
namespace {

using EventCallback = void(CL_CALLBACK *)(cl_event, cl_int, void *);

std::atomic<std::int64_t> pendingLaunches = 0;
/// The driver may run no other command until a callback returns, so nothing there can be waited
/// for.
thread_local bool isInCallback = false;

void reportEnded(Reporter &reporter, QueueState &queue)
{
    const std::unique_lock lock(queue.mutex, std::try_to_lock);
    while (lock && !queue.pending.empty()) {
        const QueueState::Pending &launch = queue.pending.front();
        cl_event event = launch.event.get();
        if (statusOf(event) > CL_COMPLETE)
            return;
        // The device has a clock of its own, so only differences of its times are used.
        if (const std::int64_t start = timeOf(event, CL_PROFILING_COMMAND_START); start != 0)
            reporter.send(
                event::Timed{launch.kernel, queue.number,
                             launch.enqueuedAt + start - timeOf(event, CL_PROFILING_COMMAND_QUEUED),
                             timeOf(event, CL_PROFILING_COMMAND_END) - start});
        queue.pending.pop_front();
        --pendingLaunches;
    }
}

/// Reading a launch's times takes a microsecond on some drivers. Most are therefore read while the
/// last launches still run, and not after the device has fallen idle.
cl_int finishQueue(cl_command_queue handle)
{
    Reporter *reporter = openClReporter();
    const auto queue = reporter ? objects().queues.find(handle) : nullptr;
    constexpr std::size_t share = 16;
    OwnedEvent nearlyLast;
    if (queue) {
        const std::scoped_lock lock(queue->mutex);
        if (const std::size_t count = queue->pending.size(); count >= 2 * share)
            nearlyLast = retained(queue->pending[count - count / share].event.get());
    }
    if (cl_event event = nearlyLast.get();
        event && statusOf(event) > CL_COMPLETE && driver->clWaitForEvents(1, &event) == CL_SUCCESS)
        reportEnded(*reporter, *queue);
    return commonHooks.clFinish(handle);
}

cl_command_queue markProfiling(cl_command_queue queue, bool isHidden)
{
    if (const auto state = objects().queues.find(queue))
        state->hasHiddenProfiling = isHidden;
    return queue;
}

cl_command_queue createQueue(cl_context context, cl_device_id device,
                             cl_command_queue_properties flags, cl_int *code)
{
    return markProfiling(
        commonHooks.clCreateCommandQueue(context, device, flags | CL_QUEUE_PROFILING_ENABLE, code),
        (flags & CL_QUEUE_PROFILING_ENABLE) == 0);
}

cl_command_queue createQueueWithProperties(cl_context context, cl_device_id device,
                                           const cl_queue_properties *given, cl_int *code)
{
    std::vector<cl_queue_properties> properties{CL_QUEUE_PROPERTIES, 0};
    for (; given && *given != 0; given += 2) {
        if (*given == CL_QUEUE_PROPERTIES)
            properties[1] = given[1];
        else
            properties.insert(properties.end(), given, given + 2);
    }
    const bool isHidden = (properties[1] & CL_QUEUE_PROFILING_ENABLE) == 0;
    properties[1] |= CL_QUEUE_PROFILING_ENABLE;
    properties.push_back(0);
    return markProfiling(
        commonHooks.clCreateCommandQueueWithProperties(context, device, properties.data(), code),
        isHidden);
}

cl_int getQueueInfo(cl_command_queue queue, cl_command_queue_info name, std::size_t size,
                    void *value, std::size_t *sizeFound)
{
    const cl_int code = driver->clGetCommandQueueInfo(queue, name, size, value, sizeFound);
    if (code == CL_SUCCESS && name == CL_QUEUE_PROPERTIES && value) {
        if (const auto state = objects().queues.find(queue); state && state->hasHiddenProfiling)
            *static_cast<cl_command_queue_properties *>(value) &= ~CL_QUEUE_PROFILING_ENABLE;
    }
    return code;
}

cl_int createKernels(cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *countWanted)
{
    cl_uint count = 0;
    const cl_int code = commonHooks.clCreateKernelsInProgram(program, room, kernels, &count);
    if (countWanted && code == CL_SUCCESS)
        *countWanted = count;
    for (cl_uint i = 0; code == CL_SUCCESS && kernels && i < count; ++i)
        objects().created(kernels[i]);
    return code;
}

cl_kernel cloneKernel(cl_kernel original, cl_int *code)
{
    cl_kernel clone = commonHooks.clCloneKernel(original, code);
    if (const auto state = objects().kernels.find(original); state && clone)
        objects().kernels.add(clone, std::make_shared<KernelState>(*state));
    return clone;
}

cl_int setArgument(cl_kernel kernel, cl_uint index, std::size_t size, const void *value)
{
    const cl_int code = commonHooks.clSetKernelArg(kernel, index, size, value);
    const auto state =
        code == CL_SUCCESS && isCatching() ? objects().kernels.find(kernel) : nullptr;
    if (state && index < state->arguments.size()) {
        state->arguments[index] = {size, std::nullopt, true};
        if (value)
            state->arguments[index].bytes.emplace(static_cast<const char *>(value), size);
    }
    return code;
}

void markSharedMemory(cl_kernel kernel)
{
    if (const auto state = objects().kernels.find(kernel))
        state->usesSharedMemory = true;
}

cl_int setSharedArgument(cl_kernel kernel, cl_uint index, const void *pointer)
{
    markSharedMemory(kernel);
    return commonHooks.clSetKernelArgSVMPointer(kernel, index, pointer);
}

cl_int setExecutionInfo(cl_kernel kernel, cl_kernel_exec_info name, std::size_t size,
                        const void *value)
{
    markSharedMemory(kernel);
    return commonHooks.clSetKernelExecInfo(kernel, name, size, value);
}

cl_event createUserEvent(cl_context context, cl_int *code)
{
    cl_event event = commonHooks.clCreateUserEvent(context, code);
    objects().openUserEvents += event ? 1 : 0;
    return event;
}

cl_int setUserEventStatus(cl_event event, cl_int status)
{
    const cl_int code = commonHooks.clSetUserEventStatus(event, status);
    objects().openUserEvents -= code == CL_SUCCESS ? 1 : 0;
    return code;
}

cl_int setEventCallback(cl_event event, cl_int status, EventCallback function, void *data)
{
    using Callback = std::pair<EventCallback, void *>;
    if (!function)
        return commonHooks.clSetEventCallback(event, status, function, data);
    const auto run = [](cl_event ended, cl_int reached, void *pointer) {
        const std::unique_ptr<Callback> callback(static_cast<Callback *>(pointer));
        const bool wasInCallback = std::exchange(isInCallback, true);
        callback->first(ended, reached, callback->second);
        isInCallback = wasInCallback;
    };
    auto *callback = new Callback(function, data);
    const cl_int code = commonHooks.clSetEventCallback(event, status, run, callback);
    if (code != CL_SUCCESS)
        delete callback;
    return code;
}

/// Passes the launch to the driver, and queues it for timing. Returns the driver's status.
cl_int submit(Reporter &reporter, const EnqueueCall &call, const KernelState &kernel,
              QueueState &queue, OwnedEvent &event)
{
    cl_event handle = nullptr;
    const std::int64_t now = nanosecondsNow();
    const cl_int code = commonHooks.clEnqueueNDRangeKernel(
        call.place.queue, call.kernel, call.dimensions, call.offset, call.global, call.local,
        call.place.waitCount(), call.place.after.data(), &handle);
    if (code != CL_SUCCESS || !handle)
        return code;
    event.reset(handle);
    reporter.send(event::Launched{kernel.watched->id});
    const std::scoped_lock lock(queue.mutex);
    queue.pending.push_back({retained(handle), kernel.watched->id, now});
    ++pendingLaunches;
    return code;
}

cl_int submitAndCheck(Reporter &reporter, const EnqueueCall &call, KernelState &kernel,
                      QueueState &queue, std::int64_t number, OwnedEvent &event)
{
    std::shared_ptr<ContextState> context = objects().contexts.find(queue.context);
    if (!context) // The program has released the context, which its queue keeps alive.
        context = objects().contexts.add(queue.context);
    const std::scoped_lock lock(context->launchMutex);
    std::shared_ptr<ContextCopies> &copies = context->copies[queue.device];
    if (!copies)
        copies = std::make_shared<ContextCopies>(reporter, queue.context, queue.device);
    OpenClLaunch launch(reporter, call, kernel, queue, *copies);
    Catcher catcher(reporter, *kernel.watched, number, launch);
    const cl_int code = submit(reporter, call, kernel, queue, event);
    launch.setEvent(event.get());
    catcher.finish(event != nullptr);
    return code;
}

cl_int enqueueKernel(cl_command_queue queueHandle, cl_kernel kernelHandle, cl_uint dimensions,
                     const std::size_t *offset, const std::size_t *global, const std::size_t *local,
                     cl_uint waitCount, const cl_event *waitList, cl_event *eventWanted)
{
    Reporter *reporter = openClReporter();
    const auto queue = objects().queues.find(queueHandle);
    const auto kernel = objects().kernels.find(kernelHandle);
    if (!reporter || !queue || !kernel || !global || dimensions < 1 || dimensions > 3 ||
        (!waitList && waitCount > 0)) {
        ++objects().epoch;
        const cl_int code =
            commonHooks.clEnqueueNDRangeKernel(queueHandle, kernelHandle, dimensions, offset,
                                               global, local, waitCount, waitList, eventWanted);
        if (reporter && code == CL_SUCCESS)
            reporter->send(event::Missed{"A launch was not seen, because an extension created its "
                                         "queue or its kernel."});
        return code;
    }

    reporter->checkTraps("clEnqueueNDRangeKernel");
    const EnqueueCall call{
        {queueHandle, {waitList, waitCount}}, kernelHandle, dimensions, offset, global, local};
    const std::int64_t number = ++*kernel->watched->launches;
    const bool isWanted = Catcher::isNeeded(*reporter, *kernel->watched, number);
    const bool isChecked = isWanted && !isInCallback;
    if (isWanted && !isChecked)
        reporter->send(event::Missed{"A launch was timed but not checked, because it was enqueued "
                                     "from an event's callback.",
                                     kernel->watched->name});
    OwnedEvent event;
    const cl_int code = isChecked ? submitAndCheck(*reporter, call, *kernel, *queue, number, event)
                                  : submit(*reporter, call, *kernel, *queue, event);
    if (!isChecked)
        ++objects().epoch;
    // Asking for a status costs microseconds on some drivers, so unchecked launches ask seldom.
    if (constexpr std::int64_t batch = 256; isChecked || number % batch == 0)
        reportEnded(*reporter, *queue);
    if (eventWanted && event)
        *eventWanted = event.release();
    return code;
}

cl_int enqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint waitCount,
                   const cl_event *waitList, cl_event *event)
{
    const std::size_t one = 1;
    return enqueueKernel(queue, kernel, 1, nullptr, &one, &one, waitCount, waitList, event);
}

/// Calls through an extension's function bypass every layer, so the report can only warn of them.
void *extensionFunction(cl_platform_id platform, const char *name)
{
    void *function = driver->clGetExtensionFunctionAddressForPlatform(platform, name);
    Reporter *reporter = openClReporter();
    if (function && reporter && std::string_view(name) == "clEnqueueCommandBufferKHR")
        reporter->send(event::Missed{"The program asked for OpenCL's command buffers. Launches "
                                     "inside a command buffer are not seen."});
    return function;
}

} // namespace

void reportEndedLaunches()
{
    Reporter *reporter = pendingLaunches > 0 ? openClReporter() : nullptr;
    if (!reporter)
        return;
    for (const std::shared_ptr<QueueState> &queue : objects().queues.all())
        reportEnded(*reporter, *queue);
}

void yieldDeviceMemory()
{
    for (const std::shared_ptr<ContextState> &context : objects().contexts.all()) {
        const std::unique_lock lock(context->launchMutex, std::try_to_lock);
        if (!lock)
            continue;
        for (const auto &[device, copies] : context->copies) {
            copies->beginLaunch();
            copies->makeRoom(0);
        }
    }
}

void hookLaunches(cl_icd_dispatch &table)
{
    table.clCreateCommandQueue = createQueue;
    table.clCreateCommandQueueWithProperties = createQueueWithProperties;
    table.clGetCommandQueueInfo = getQueueInfo;
    table.clFinish = finishQueue;
    table.clCreateKernelsInProgram = createKernels;
    table.clCloneKernel = cloneKernel;
    table.clSetKernelArg = setArgument;
    table.clSetKernelArgSVMPointer = setSharedArgument;
    table.clSetKernelExecInfo = setExecutionInfo;
    table.clCreateUserEvent = createUserEvent;
    table.clSetUserEventStatus = setUserEventStatus;
    table.clSetEventCallback = setEventCallback;
    table.clEnqueueNDRangeKernel = enqueueKernel;
    table.clEnqueueTask = enqueueTask;
    table.clGetExtensionFunctionAddressForPlatform = extensionFunction;
}

} // namespace kwb
