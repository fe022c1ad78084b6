// Builds and runs kernels with OpenCL. A failed call ends the program with a message. The program
// is short-lived, so it releases only its events.
#pragma once

#include "guards.h"

#include <algorithm>

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

inline void check(cl_int code, const char *call, const char *status = "launch-error")
{
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_INVALID_BUFFER_SIZE ||
        code == CL_OUT_OF_HOST_MEMORY)
        status = "out-of-memory";
    if (code != CL_SUCCESS)
        finish(status, std::string(call) + " gave error " + std::to_string(code));
}

/// Device memory for `count` elements, followed by `spare` elements of padding.
struct Buffer {
    cl_command_queue queue;
    cl_mem memory;
    Layout type;
    size_t count;
    size_t spare;

    void write(size_t offset, const Bytes &bytes) const
    {
        check(clEnqueueWriteBuffer(queue, memory, CL_TRUE, offset, bytes.size(), bytes.data(), 0,
                                   nullptr, nullptr),
              "clEnqueueWriteBuffer");
    }

    void read(size_t offset, size_t size, void *into) const
    {
        check(clEnqueueReadBuffer(queue, memory, CL_TRUE, offset, size, into, 0, nullptr, nullptr),
              "clEnqueueReadBuffer", "crash");
    }
};

/// An argument for a __local pointer.
struct LocalMemory {
    size_t bytes;
};

/// A compiled kernel, with the size of its launch. add() sets its next argument.
struct Kernel {
    std::string name;
    cl_command_queue queue;
    cl_kernel handle;
    bool compilesAtEnqueue;
    bool deviceHasTimer; ///< Mesa 22 has no timer, and its events report false times
    cl_uint arguments = 0;
    cl_uint dimensions = 1;
    Extent groups{};
    Extent local{};
    Extent firstId{};                              ///< the global offset of the whole launch
    Extent maxItems{SIZE_MAX, SIZE_MAX, SIZE_MAX}; ///< cuts the last groups short, in OpenCL 2
    /// The global offset counts work-groups. The prelude that splits a launch into chunks expects
    /// this beyond 2^31 work-items.
    bool offsetInGroups = false;

    template <class T>
    void add(const T &value)
    {
        set(sizeof value, &value);
    }
    void add(const Bytes &value) { set(value.size(), value.data()); }
    void add(const Buffer &buffer) { set(sizeof buffer.memory, &buffer.memory); }
    void add(const LocalMemory &memory) { set(memory.bytes > 0 ? memory.bytes : 1, nullptr); }
    void set(size_t size, const void *value)
    {
        check(clSetKernelArg(handle, arguments++, size, value), "clSetKernelArg");
    }

    /// Runs `size` work-groups, starting at group `origin`. Returns their time on the device in ms.
    double launch(const Extent &origin, const Extent &size) const
    {
        if (size[0] * size[1] * size[2] == 0)
            return 0;
        const auto enqueuedAt = std::chrono::steady_clock::now();
        cl_event event = enqueue(origin, size);
        cl_int state = CL_COMPLETE;
        {
            stage = "launch";
            const Watchdog watchdog(watchdogMs, "timeout", "a launch of " + name);
            const cl_int waited = clWaitForEvents(1, &event);
            clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr);
            check(state < 0 ? state : waited, "the kernel", "crash");
        }
        cl_ulong start = 0;
        cl_ulong end = 0;
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr);
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr);
        clReleaseEvent(event);
        const std::chrono::nanoseconds onHost = std::chrono::steady_clock::now() - enqueuedAt;
        return (deviceHasTimer ? double(end - start) : double(onHost.count())) / 1e6;
    }

    cl_event enqueue(const Extent &origin, const Extent &size) const
    {
        Extent offset;
        Extent global;
        for (int d = 0; d < 3; ++d) {
            offset[d] = firstId[d] + (offsetInGroups ? origin[d] : origin[d] * local[d]);
            global[d] = std::min(size[d] * local[d], maxItems[d] - origin[d] * local[d]);
        }
        const Watchdog watchdog(buildTimeoutMs, "build-error", "the compiler");
        const DriverCall call(compilesAtEnqueue ? "build or launch" : "launch");
        cl_event event = nullptr;
        check(clEnqueueNDRangeKernel(queue, handle, dimensions, offset.data(), global.data(),
                                     local.data(), 0, nullptr, &event),
              "clEnqueueNDRangeKernel");
        clFlush(queue);
        // PoCL compiles the kernel after the enqueue. Wait until the kernel starts, so that the
        // watchdog does not count the compiler's time.
        for (cl_int state = CL_QUEUED; compilesAtEnqueue && state > CL_RUNNING;) {
            std::this_thread::sleep_for(std::chrono::microseconds(100));
            check(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                                 nullptr),
                  "clGetEventInfo");
        }
        return event;
    }
};

/// An open OpenCL device, with a context and a queue.
class Device
{
public:
    /// Opens the first device whose name contains `wanted`, or the first device if none does.
    explicit Device(const std::string &wanted)
    {
        const DriverCall call("start");
        std::array<cl_platform_id, 32> platforms{};
        check(clGetPlatformIDs(platforms.size(), platforms.data(), nullptr), "clGetPlatformIDs");
        bool found = false;
        for (cl_platform_id platform : platforms) {
            std::array<cl_device_id, 32> devices{};
            if (platform)
                clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(),
                               nullptr);
            for (cl_device_id device : devices) {
                if (!device || found)
                    continue;
                found = infoText(clGetDeviceInfo, device, CL_DEVICE_NAME).find(wanted) !=
                        std::string::npos;
                if (found || !m_device) {
                    m_device = device;
                    m_isPocl = infoText(clGetPlatformInfo, platform, CL_PLATFORM_NAME) ==
                               "Portable Computing Language";
                }
            }
        }
        cl_int code = m_device ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
        check(code, "clGetDeviceIDs");
        std::printf("Device: %s, driver %s\n",
                    infoText(clGetDeviceInfo, m_device, CL_DEVICE_NAME).c_str(),
                    infoText(clGetDeviceInfo, m_device, CL_DRIVER_VERSION).c_str());
        m_context = clCreateContext(nullptr, 1, &m_device, nullptr, nullptr, &code);
        check(code, "clCreateContext");
        m_queue = clCreateCommandQueue(m_context, m_device, CL_QUEUE_PROFILING_ENABLE, &code);
        check(code, "clCreateCommandQueue");
    }

    cl_context context() const { return m_context; }
    cl_command_queue queue() const { return m_queue; }

    /// Compiles the source, with `prelude` in front, and returns the kernel called `name`.
    Kernel build(const Source &source, const std::string &name,
                 const std::string &prelude = "") const
    {
        const Watchdog watchdog(buildTimeoutMs, "build-error", "the compiler");
        const DriverCall call("build");
        const std::string text = source.withPrelude(prelude);
        const char *pointer = text.c_str();
        std::string options;
        for (const std::string &option : source.options)
            options += " " + option;
        cl_int code = CL_SUCCESS;
        cl_program program = clCreateProgramWithSource(m_context, 1, &pointer, nullptr, &code);
        check(code, "clCreateProgramWithSource");
        return kernelIn(program, options, name);
    }

    /// Returns the kernel called `name` from a file of SPIR-V, or from a binary of this driver.
    Kernel load(const std::string &file, const std::string &name, const std::string &options,
                bool isSpirV) const
    {
        const Watchdog watchdog(buildTimeoutMs, "build-error", "the compiler");
        const DriverCall call("build");
        const Bytes bytes = readFile(file);
        const size_t size = bytes.size();
        const auto *data = reinterpret_cast<const unsigned char *>(bytes.data());
        cl_int code = CL_SUCCESS;
        cl_program program = isSpirV ? clCreateProgramWithIL(m_context, data, size, &code)
                                     : clCreateProgramWithBinary(m_context, 1, &m_device, &size,
                                                                 &data, nullptr, &code);
        check(code, isSpirV ? "clCreateProgramWithIL" : "clCreateProgramWithBinary", "build-error");
        return kernelIn(program, options, name);
    }

    Buffer allocate(const Layout &type, size_t count, size_t spare = 0) const
    {
        const size_t bytes = std::max<size_t>(count + spare, 1) * type.size;
        cl_device_type kind = 0;
        clGetDeviceInfo(m_device, CL_DEVICE_TYPE, sizeof kind, &kind, nullptr);
        void *host = (kind & CL_DEVICE_TYPE_CPU) != 0 ? allocateFenced(bytes) : nullptr;
        cl_int code = CL_SUCCESS;
        cl_mem memory = clCreateBuffer(
            m_context, CL_MEM_READ_WRITE | (host ? CL_MEM_USE_HOST_PTR : 0), bytes, host, &code);
        check(code, "clCreateBuffer");
        return {m_queue, memory, type, count, spare};
    }

private:
    Kernel kernelIn(cl_program program, const std::string &options, const std::string &name) const
    {
        cl_int code = clBuildProgram(program, 1, &m_device, options.c_str(), nullptr, nullptr);
        if (code != CL_SUCCESS) {
            std::string log(1 << 20, '\0');
            clGetProgramBuildInfo(program, m_device, CL_PROGRAM_BUILD_LOG, log.size() - 1,
                                  log.data(), nullptr);
            std::puts(log.c_str());
        }
        check(code, "clBuildProgram", "build-error");
        cl_kernel handle = clCreateKernel(program, name.c_str(), &code);
        check(code, "clCreateKernel", "build-error");
        size_t resolution = 0;
        clGetDeviceInfo(m_device, CL_DEVICE_PROFILING_TIMER_RESOLUTION, sizeof resolution,
                        &resolution, nullptr);
        return {name, m_queue, handle, m_isPocl, resolution != 0};
    }

    template <class Get, class Handle>
    static std::string infoText(Get get, Handle handle, cl_uint what)
    {
        std::array<char, 1024> text{};
        get(handle, what, text.size() - 1, text.data(), nullptr);
        return text.data();
    }

    /// Allocates a CPU device's buffer between inaccessible pages. A kernel that overruns the
    /// buffer by more than 64 KiB then crashes at once, instead of damaging other memory.
    static void *allocateFenced(size_t bytes)
    {
        constexpr size_t slack = size_t(64) << 10;
        char *memory = allocateBetweenFences(bytes + 2 * slack, size_t(64) << 20);
        if (!memory)
            finish("out-of-memory", "the host has no room for a buffer");
        return memory + slack;
    }

    cl_device_id m_device = nullptr;
    cl_context m_context = nullptr;
    cl_command_queue m_queue = nullptr;
    bool m_isPocl = false;
};
