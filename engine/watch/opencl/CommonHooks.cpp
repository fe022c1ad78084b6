#include "watch/opencl/Hooks.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace kwb {
namespace {

/// What a call does besides returning a result.
enum class Effect {
    None,
    Retains,
    Releases,
    Waits,  ///< may wait for launches, whose times can then be read
    Writes, ///< may change the memory objects that it is given, and may wait
    WritesAnything
};

template <class Handle>
void addReference(Handle handle, int change)
{
    Objects &all = objects();
    if constexpr (std::is_same_v<Handle, cl_context>)
        all.contexts.addReference(handle, change);
    else if constexpr (std::is_same_v<Handle, cl_command_queue>)
        all.queues.addReference(handle, change);
    else if constexpr (std::is_same_v<Handle, cl_program>)
        all.programs.addReference(handle, change);
    else if constexpr (std::is_same_v<Handle, cl_kernel>)
        all.kernels.addReference(handle, change);
    else
        all.samplers.addReference(handle, change);
}

template <class Argument>
void markIfMemory([[maybe_unused]] Argument argument)
{
    if constexpr (std::is_same_v<Argument, cl_mem>) {
        if (const auto memory = objects().memories.find(argument))
            memory->markWritten();
    }
}

template <class First, class... Rest>
void countIfCommand([[maybe_unused]] First first, Rest...)
{
    if constexpr (std::is_same_v<First, cl_command_queue> && sizeof...(Rest) > 0) {
        if (const auto queue = isCatching() ? objects().queues.find(first) : nullptr)
            ++queue->commands;
    }
}

/// The name of the kernel that an argument is, if any.
template <class Argument>
std::string kernelNamedBy([[maybe_unused]] Argument argument)
{
    if constexpr (std::is_same_v<Argument, cl_kernel>) {
        if (const auto kernel = objects().kernels.find(argument))
            return kernel->watched->name;
    }
    return {};
}

template <auto Entry, Effect CallEffect, class Function>
struct Hook;

template <auto Entry, Effect CallEffect, class Result, class... Arguments>
struct Hook<Entry, CallEffect, Result (*)(Arguments...)> {
    static inline const char *name = nullptr;

    static Result call(Arguments... arguments)
    {
        if constexpr (CallEffect == Effect::Releases) {
            reportEndedLaunches();
            (addReference(arguments, -1), ...);
        }
        cl_int code = CL_SUCCESS;
        Result result = forward(code, arguments...);
        if (code == CL_SUCCESS)
            recordSuccess(result, arguments...);
        else if (Reporter *reporter = openClReporter())
            reporter->send(event::CallFailed{
                .call = name, .code = code, .kernel = (kernelNamedBy(arguments) + ...)});
        if constexpr (CallEffect >= Effect::Waits)
            reportEndedLaunches();
        return result;
    }

    /// A function returns either its status, or an object and the status in its last argument.
    static Result forward(cl_int &code, Arguments... arguments)
    {
        if constexpr (std::is_same_v<Result, cl_int>) {
            return code = (driver->*Entry)(arguments...);
        } else {
            std::tuple<Arguments...> all(arguments...);
            cl_int *wanted = std::exchange(std::get<sizeof...(Arguments) - 1>(all), &code);
            Result result = std::apply(driver->*Entry, all);
            if (wanted)
                *wanted = code;
            return result;
        }
    }

    static void recordSuccess([[maybe_unused]] Result result,
                              [[maybe_unused]] Arguments... arguments)
    {
        countIfCommand(arguments...);
        if constexpr (requires { objects().created(result); })
            objects().created(result);
        if constexpr (std::is_same_v<Result, cl_mem>)
            yieldDeviceMemory();
        if constexpr (CallEffect == Effect::Retains)
            (addReference(arguments, 1), ...);
        if constexpr (CallEffect == Effect::Writes)
            (markIfMemory(arguments), ...);
        if constexpr (CallEffect == Effect::WritesAnything)
            ++objects().epoch;
    }
};

template <auto Entry, Effect CallEffect>
void install(cl_icd_dispatch &table, const char *name)
{
    using Installed = Hook<Entry, CallEffect, std::remove_reference_t<decltype(table.*Entry)>>;
    Installed::name = name;
    table.*Entry = Installed::call;
}

} // namespace

// Queries are left out, because programs make them fail on purpose to probe for a feature.
void hookCommonCalls(cl_icd_dispatch &table)
{
#define HOOK(effect, name) install<&cl_icd_dispatch::name, Effect::effect>(table, #name)
    // clang-format off
    HOOK(None, clCreateContext); HOOK(None, clCreateContextFromType);
    HOOK(None, clCreateCommandQueue); HOOK(None, clCreateCommandQueueWithProperties);
    HOOK(None, clCreateBuffer); HOOK(None, clCreateBufferWithProperties);
    HOOK(None, clCreateSubBuffer); HOOK(None, clCreatePipe);
    HOOK(None, clCreateImage); HOOK(None, clCreateImageWithProperties);
    HOOK(None, clCreateImage2D); HOOK(None, clCreateImage3D);
    HOOK(None, clCreateFromGLBuffer); HOOK(None, clCreateFromGLTexture);
    HOOK(None, clCreateSampler); HOOK(None, clCreateSamplerWithProperties);
    HOOK(None, clCreateProgramWithSource); HOOK(None, clCreateProgramWithBinary);
    HOOK(None, clCreateProgramWithIL); HOOK(None, clBuildProgram);
    HOOK(None, clCompileProgram); HOOK(None, clLinkProgram);
    HOOK(None, clCreateKernel); HOOK(None, clCreateKernelsInProgram); HOOK(None, clCloneKernel);
    HOOK(None, clSetKernelArg); HOOK(None, clSetKernelArgSVMPointer);
    HOOK(None, clSetKernelExecInfo); HOOK(None, clEnqueueNDRangeKernel);
    HOOK(None, clCreateUserEvent); HOOK(None, clSetUserEventStatus); HOOK(None, clFlush);
    HOOK(None, clRetainMemObject); HOOK(None, clReleaseMemObject);
    HOOK(None, clRetainEvent); HOOK(None, clReleaseEvent); HOOK(None, clSetEventCallback);
    HOOK(None, clEnqueueMarker); HOOK(None, clEnqueueMarkerWithWaitList);
    HOOK(None, clEnqueueWaitForEvents); HOOK(None, clEnqueueBarrierWithWaitList);
    HOOK(None, clEnqueueReleaseGLObjects); HOOK(None, clEnqueueSVMUnmap);
    HOOK(None, clEnqueueSVMFree); HOOK(None, clCreateProgramWithBuiltInKernels);
    HOOK(None, clSetProgramSpecializationConstant);

    HOOK(Retains, clRetainContext); HOOK(Releases, clReleaseContext);
    HOOK(Retains, clRetainCommandQueue); HOOK(Releases, clReleaseCommandQueue);
    HOOK(Retains, clRetainProgram); HOOK(Releases, clReleaseProgram);
    HOOK(Retains, clRetainKernel); HOOK(Releases, clReleaseKernel);
    HOOK(Retains, clRetainSampler); HOOK(Releases, clReleaseSampler);

    HOOK(Waits, clFinish); HOOK(Waits, clWaitForEvents); HOOK(Waits, clEnqueueReadBuffer);
    HOOK(Waits, clEnqueueReadBufferRect); HOOK(Waits, clEnqueueReadImage);
    HOOK(Waits, clEnqueueMapBuffer); HOOK(Waits, clEnqueueMapImage); HOOK(Waits, clEnqueueSVMMap);

    HOOK(Writes, clEnqueueWriteBuffer); HOOK(Writes, clEnqueueWriteBufferRect);
    HOOK(Writes, clEnqueueWriteImage); HOOK(Writes, clEnqueueUnmapMemObject);
    HOOK(Writes, clEnqueueFillBuffer); HOOK(Writes, clEnqueueFillImage);
    HOOK(Writes, clEnqueueCopyBuffer); HOOK(Writes, clEnqueueCopyBufferRect);
    HOOK(Writes, clEnqueueCopyImage); HOOK(Writes, clEnqueueCopyImageToBuffer);
    HOOK(Writes, clEnqueueCopyBufferToImage);

    HOOK(WritesAnything, clEnqueueNativeKernel); HOOK(WritesAnything, clEnqueueAcquireGLObjects);
    HOOK(WritesAnything, clEnqueueMigrateMemObjects); HOOK(WritesAnything, clEnqueueSVMMemcpy);
    HOOK(WritesAnything, clEnqueueSVMMemFill); HOOK(WritesAnything, clEnqueueAcquireEGLObjectsKHR);
    // clang-format on
#undef HOOK
}

} // namespace kwb
