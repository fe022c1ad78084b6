// Copies between buffers and program-scope variables, with the kernels at the end of kernel.cl.
// Each kernel is built on its own, and so has its own variables. A buffer carries a value from one
// kernel to the next.
#pragma once

#include "opencl_device.h"

inline void copyVariable(const Kernel &kernel, const std::string &name, const Buffer &buffer,
                         cl_int toVariable)
{
    const size_t bytes = buffer.count * buffer.type.size;
    if (bytes == 0)
        return;
    const DriverCall call("build or launch");
    cl_program program = nullptr;
    clGetKernelInfo(kernel.handle, CL_KERNEL_PROGRAM, sizeof program, &program, nullptr);
    cl_int code = CL_SUCCESS;
    cl_kernel copier = clCreateKernel(program, ("kwb_copy_" + name).c_str(), &code);
    check(code, "clCreateKernel");
    check(clSetKernelArg(copier, 0, sizeof buffer.memory, &buffer.memory), "clSetKernelArg");
    check(clSetKernelArg(copier, 1, sizeof toVariable, &toVariable), "clSetKernelArg");
    check(clEnqueueNDRangeKernel(kernel.queue, copier, 1, nullptr, &bytes, nullptr, 0, nullptr,
                                 nullptr),
          "clEnqueueNDRangeKernel");
    check(clFinish(kernel.queue), "clFinish");
    clReleaseKernel(copier);
}

inline void copyToVariable(const Kernel &kernel, const std::string &name, const Buffer &buffer)
{
    copyVariable(kernel, name, buffer, 1);
}

inline void copyFromVariable(const Kernel &kernel, const std::string &name, const Buffer &buffer)
{
    copyVariable(kernel, name, buffer, 0);
}
