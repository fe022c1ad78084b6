#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include <cstdio>
#include <string>

// The host programs in this folder stand for users' programs. They know nothing of Kernel
// Workbench, and like most such programs they ignore OpenCL's error codes.

/// A device with a queue and a built program. The device is a CPU, or a GPU if KWB_TEST_GPU is set.
struct Host {
    cl::Context context{findDevice()};
    cl::CommandQueue queue{context};
    cl::Program program;

    explicit Host(const std::string &source, const char *options = "") : program(context, source)
    {
        program.build(options);
    }

    static cl::Device findDevice()
    {
        std::vector<cl::Platform> platforms;
        cl::Platform::get(&platforms);
        for (const cl::Platform &platform : platforms) {
            std::vector<cl::Device> devices;
            platform.getDevices(
                std::getenv("KWB_TEST_GPU") ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU, &devices);
            if (!devices.empty())
                return devices[0];
        }
        return {};
    }

    template <class T>
    cl::Buffer bufferOf(std::vector<T> values) const
    {
        return {context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T), values.data()};
    }

    template <class T>
    std::vector<T> read(const cl::Buffer &buffer) const
    {
        std::vector<T> values(buffer.getInfo<CL_MEM_SIZE>() / sizeof(T));
        queue.enqueueReadBuffer(buffer, CL_TRUE, 0, values.size() * sizeof(T), values.data());
        return values;
    }

    template <class... Arguments>
    void launch(const char *name, std::size_t global, std::size_t local,
                const Arguments &...arguments) const
    {
        cl::Kernel kernel(program, name);
        cl_uint index = 0;
        (kernel.setArg(index++, arguments), ...);
        queue.enqueueNDRangeKernel(kernel, cl::NullRange, (global + local - 1) / local * local,
                                   local);
    }
};
