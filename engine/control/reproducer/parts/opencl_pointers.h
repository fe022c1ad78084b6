// Sub-buffers, and OpenCL buffers that keep their address. On a CPU device such a buffer is the
// host's own memory. On any other device it is shared virtual memory (SVM).
#pragma once

#include "opencl_device.h"
#include "pointers.h"

inline std::vector<void *> sharedMemory;

inline uint64_t addressOf(const Buffer &buffer)
{
    void *storage = nullptr;
    check(clGetMemObjectInfo(buffer.memory, CL_MEM_HOST_PTR, sizeof storage, &storage, nullptr),
          "clGetMemObjectInfo");
    return reinterpret_cast<uint64_t>(storage);
}

/// Gives a buffer that is not filled yet memory with a fixed address.
inline void fixAddress(Buffer &buffer)
{
    if (addressOf(buffer) != 0)
        return;
    cl_context context = nullptr;
    size_t bytes = 0;
    clGetMemObjectInfo(buffer.memory, CL_MEM_CONTEXT, sizeof context, &context, nullptr);
    clGetMemObjectInfo(buffer.memory, CL_MEM_SIZE, sizeof bytes, &bytes, nullptr);
    clReleaseMemObject(buffer.memory);
    void *storage = sharedMemory.emplace_back(clSVMAlloc(context, CL_MEM_READ_WRITE, bytes, 0));
    cl_int code = storage ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE;
    check(code, "clSVMAlloc");
    buffer.memory =
        clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes, storage, &code);
    check(code, "clCreateBuffer");
}

/// Tells the driver that the kernel reaches buffers which are not its arguments.
inline void declareSharedMemory(const Kernel &kernel)
{
    if (!sharedMemory.empty())
        check(clSetKernelExecInfo(kernel.handle, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                  sharedMemory.size() * sizeof(void *), sharedMemory.data()),
              "clSetKernelExecInfo");
}

inline cl_mem subBuffer(const Buffer &buffer, size_t offset, size_t bytes)
{
    const cl_buffer_region region{offset, bytes};
    cl_int code = CL_SUCCESS;
    cl_mem part = clCreateSubBuffer(buffer.memory, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
    check(code, "clCreateSubBuffer");
    return part;
}
