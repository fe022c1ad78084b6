// Builds and runs kernels with NVRTC and the CUDA driver API. A failed call ends the program with a
// message. The program is short-lived, so it releases nothing.
#pragma once

#include "guards.h"

#include <cuda.h>
#include <nvrtc.h>

#include <map>

inline void check(CUresult code, const char *call, const char *status = "launch-error")
{
    if (code == CUDA_SUCCESS)
        return;
    if (code == CUDA_ERROR_OUT_OF_MEMORY)
        status = "out-of-memory";
    if (code == CUDA_ERROR_LAUNCH_TIMEOUT)
        status = "timeout";
    const char *name = "an unknown error";
    cuGetErrorName(code, &name);
    finish(status, std::string(call) + " gave " + name);
}

/// Device memory for `count` elements, followed by `spare` elements of padding.
struct Buffer {
    CUdeviceptr address;
    Layout type;
    size_t count;
    size_t spare;

    void write(size_t offset, const Bytes &bytes) const
    {
        check(cuMemcpyHtoD(address + offset, bytes.data(), bytes.size()), "cuMemcpyHtoD");
    }

    void read(size_t offset, size_t size, void *into) const
    {
        check(cuMemcpyDtoH(into, address + offset, size), "cuMemcpyDtoH", "crash");
    }
};

/// A compiled kernel, with the arguments and the size of its launch.
struct Kernel {
    std::string name;
    CUmodule module;
    CUfunction function;
    CUevent start;
    CUevent end;
    std::vector<Bytes> arguments = {};
    Extent groups{};
    Extent local{};
    int sharedBytes = 0;
    bool cooperative = false;
    std::map<std::string, std::string> symbols = {}; ///< of the source's variables, by name
    Extent cluster{};             ///< in blocks; zeros if the launch sets no clusters
    bool takesChunkPlace = false; ///< a last parameter has the first block and the whole grid

    template <class T>
    void add(const T &value)
    {
        arguments.emplace_back(reinterpret_cast<const char *>(&value), sizeof value);
    }
    void add(const Bytes &value) { arguments.push_back(value); }
    void add(const Buffer &buffer) { add(buffer.address); }

    /// Runs `size` blocks, starting at block `origin`. Returns their time on the device in ms.
    double launch(const Extent &origin, const Extent &size)
    {
        if (size[0] * size[1] * size[2] == 0)
            return 0;
        setConstant("chunkFirstBlock", toDim3(origin));
        setConstant("chunkWholeGrid", toDim3(groups));
        std::vector<void *> pointers;
        for (Bytes &argument : arguments)
            pointers.push_back(argument.data());
        std::array place{toDim3(origin), toDim3(groups)};
        if (takesChunkPlace)
            pointers.push_back(&place);
        setConstant("kwb_chunk_constant", place);
        const auto [gx, gy, gz] = toDim3(size);
        const auto [bx, by, bz] = toDim3(local);

        std::array<CUlaunchAttribute, 2> attributes{};
        attributes[0].id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
        attributes[0].value.cooperative = cooperative;
        attributes[1].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
        attributes[1].value.clusterDim = {unsigned(cluster[0]), unsigned(cluster[1]),
                                          unsigned(cluster[2])};
        const CUlaunchConfig config{gx,
                                    gy,
                                    gz,
                                    bx,
                                    by,
                                    bz,
                                    unsigned(sharedBytes),
                                    nullptr,
                                    attributes.data(),
                                    cluster[0] > 0 ? 2U : 1U};
        if (cluster[0] > 0)
            cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);

        const Watchdog watchdog(watchdogMs, "timeout", "a launch of " + name);
        {
            const DriverCall call("launch");
            check(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                     sharedBytes),
                  "cuFuncSetAttribute");
            check(cuEventRecord(start, nullptr), "cuEventRecord");
            check(cuLaunchKernelEx(&config, function, pointers.data(), nullptr),
                  "cuLaunchKernelEx");
            check(cuEventRecord(end, nullptr), "the kernel", "crash");
        }
        check(cuEventSynchronize(end), "the kernel", "crash");
        float ms = 0;
        check(cuEventElapsedTime(&ms, start, end), "cuEventElapsedTime");
        return ms;
    }

    static std::array<unsigned, 3> toDim3(const Extent &extent)
    {
        return {unsigned(extent[0]), unsigned(extent[1]), unsigned(extent[2])};
    }

    /// Sets a __constant__ variable of the prelude, the source that lets a part of a launch see the
    /// indices of the whole launch. Does nothing if the kernel was built without a prelude.
    template <class T>
    void setConstant(const char *symbol, const T &value) const
    {
        CUdeviceptr address = 0;
        size_t size = 0;
        if (cuModuleGetGlobal(&address, &size, module, symbol) == CUDA_SUCCESS)
            check(cuMemcpyHtoD(address, &value, size), "cuMemcpyHtoD");
    }
};

/// An open GPU.
class Device
{
public:
    explicit Device(int number)
    {
        const DriverCall call("start");
        check(cuInit(0), "cuInit");
        check(cuDeviceGet(&m_device, number), "cuDeviceGet");
        std::array<char, 256> name{};
        int version = 0;
        cuDeviceGetName(name.data(), name.size(), m_device);
        cuDriverGetVersion(&version);
        std::printf("Device: %s, CUDA %d.%d\n", name.data(), version / 1000, version % 1000 / 10);
        CUcontext context = nullptr;
        check(cuDevicePrimaryCtxRetain(&context, m_device), "cuDevicePrimaryCtxRetain");
        check(cuCtxSetCurrent(context), "cuCtxSetCurrent");
    }

    /// Compiles the source, with `prelude` in front, and returns the kernel called `name`.
    Kernel build(const Source &source, const std::string &name,
                 const std::string &prelude = "") const
    {
        const Watchdog watchdog(buildTimeoutMs, "build-error", "the compiler");
        const DriverCall call("build");
        std::vector<const char *> options{"-I" CUDA_HEADERS, "-I" CUDA_HEADERS "/cccl"};
        std::string target = "-arch=sm_" + attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                             attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
        for (const std::string &option : source.options) {
            if (option.find("-arch") <= 5)
                target = "-arch=sm_" + option.substr(option.rfind('_') + 1);
            else
                options.push_back(option.c_str());
        }
        options.push_back(target.c_str());

        nvrtcProgram program = nullptr;
        nvrtcCreateProgram(&program, source.withPrelude(prelude).c_str(), "program.cu", 0, nullptr,
                           nullptr);
        nvrtcAddNameExpression(program, name.c_str());
        for (const std::string &variable : source.variables)
            nvrtcAddNameExpression(program, ("&" + variable).c_str());
        const nvrtcResult result =
            nvrtcCompileProgram(program, int(options.size()), options.data());
        if (result != NVRTC_SUCCESS) {
            std::puts(readNvrtcOutput(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog).c_str());
            finish("build-error", nvrtcGetErrorString(result));
        }
        const char *lowered = nullptr;
        nvrtcGetLoweredName(program, name.c_str(), &lowered);

        Kernel kernel = kernelIn(
            loadModule(readNvrtcOutput(program, nvrtcGetCUBINSize, nvrtcGetCUBIN)), name, lowered);
        for (const std::string &variable : source.variables) {
            nvrtcGetLoweredName(program, ("&" + variable).c_str(), &lowered);
            kernel.symbols[variable] = lowered;
        }
        return kernel;
    }

    /// Returns the kernel `symbol` from a file of PTX, a CUBIN or a fatbin.
    Kernel load(const std::string &file, const std::string &symbol, bool chunked = false)
    {
        const Watchdog watchdog(buildTimeoutMs, "build-error", "the compiler");
        const DriverCall call("build");
        if (!m_modules[file])
            m_modules[file] = loadModule(readFile(file));
        Kernel kernel = kernelIn(m_modules[file], symbol, symbol.c_str());
        kernel.takesChunkPlace = chunked;
        return kernel;
    }

    Buffer allocate(const Layout &type, size_t count, size_t spare = 0) const
    {
        Buffer buffer{0, type, count, spare};
        check(cuMemAlloc(&buffer.address, std::max<size_t>(count + spare, 1) * type.size),
              "cuMemAlloc");
        return buffer;
    }

private:
    static CUmodule loadModule(const Bytes &code)
    {
        CUmodule module = nullptr;
        check(cuModuleLoadData(&module, code.data()), "cuModuleLoadData", "build-error");
        return module;
    }

    static Kernel kernelIn(CUmodule module, const std::string &name, const char *symbol)
    {
        Kernel kernel{name, module, nullptr, nullptr, nullptr};
        check(cuModuleGetFunction(&kernel.function, module, symbol), "cuModuleGetFunction",
              "build-error");
        check(cuEventCreate(&kernel.start, 0), "cuEventCreate");
        check(cuEventCreate(&kernel.end, 0), "cuEventCreate");
        return kernel;
    }

    std::string attribute(CUdevice_attribute which) const
    {
        int value = 0;
        check(cuDeviceGetAttribute(&value, which, m_device), "cuDeviceGetAttribute");
        return std::to_string(value);
    }

    template <class GetSize, class Get>
    static Bytes readNvrtcOutput(nvrtcProgram program, GetSize getSize, Get get)
    {
        size_t size = 0;
        getSize(program, &size);
        Bytes bytes(size, '\0');
        get(program, bytes.data());
        return bytes;
    }

    CUdevice m_device = 0;
    std::map<std::string, CUmodule> m_modules; ///< by file
};
