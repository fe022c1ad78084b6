#include "watch/opencl/Objects.h"

namespace kwb {

Objects &objects()
{
    return ofThisProcess<Objects>();
}

Reporter *openClReporter()
{
    return Reporter::instance(Api::OpenCl);
}

bool isCatching()
{
    static const bool catching = openClReporter() && openClReporter()->control().wantsAny();
    return catching;
}

void Objects::created(cl_command_queue queue)
{
    const auto state = std::make_shared<QueueState>();
    state->number = ++lastQueueNumber;
    state->context = queried<cl_context>(driver->clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
    state->device = queried<cl_device_id>(driver->clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
    const auto properties = queried<cl_command_queue_properties>(driver->clGetCommandQueueInfo,
                                                                 queue, CL_QUEUE_PROPERTIES);
    state->isInOrder = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
    queues.add(queue, state);
    if (Reporter *reporter = openClReporter(); reporter && (properties & CL_QUEUE_ON_DEVICE) != 0)
        reporter->send(event::Missed{"The program made a queue on the device. Launches that a "
                                     "kernel enqueues count as part of that kernel's."});
}

void Objects::created(cl_kernel kernel)
{
    Reporter *reporter = openClReporter();
    if (!reporter)
        return;
    const auto state = std::make_shared<KernelState>();
    state->watched = &reporter->kernelNamed(
        queriedText(driver->clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME));
    state->program =
        programs.find(queried<cl_program>(driver->clGetKernelInfo, kernel, CL_KERNEL_PROGRAM));
    state->arguments.resize(queried<cl_uint>(driver->clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS));
    kernels.add(kernel, state);
}

void Objects::created(cl_mem memory)
{
    const auto state = std::make_shared<MemoryState>();
    const auto query = driver->clGetMemObjectInfo;
    state->parent = memories.find(queried<cl_mem>(query, memory, CL_MEM_ASSOCIATED_MEMOBJECT));
    if (state->parent && state->parent->parent)
        state->parent = state->parent->parent;
    state->isVolatile = state->parent || (queried<cl_mem_flags>(query, memory, CL_MEM_FLAGS) &
                                          (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR));
    if (!state->parent)
        state->bytes = queried<std::int64_t>(query, memory, CL_MEM_SIZE);
    memoryBytes += state->bytes;
    memories.add(memory, state);
    const auto forget = [](cl_mem destroyed, void *) {
        if (const auto known = objects().memories.find(destroyed))
            objects().memoryBytes -= known->bytes;
        objects().memories.addReference(destroyed, -1);
    };
    driver->clSetMemObjectDestructorCallback(memory, forget, nullptr);
}

} // namespace kwb
