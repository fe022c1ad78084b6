// Copies between buffers and __constant__, __device__ or __managed__ variables. Each kernel is
// built on its own, and so has its own variables. A buffer carries a value from one kernel to the
// next.
#pragma once

#include "cuda_device.h"

inline CUdeviceptr addressOfVariable(const Kernel &kernel, const std::string &name)
{
    const auto symbol = kernel.symbols.find(name);
    CUdeviceptr address = 0;
    check(cuModuleGetGlobal(&address, nullptr, kernel.module,
                            (symbol != kernel.symbols.end() ? symbol->second : name).c_str()),
          "cuModuleGetGlobal");
    return address;
}

inline void copyToVariable(const Kernel &kernel, const std::string &name, const Buffer &buffer)
{
    check(cuMemcpyDtoD(addressOfVariable(kernel, name), buffer.address,
                       buffer.count * buffer.type.size),
          "cuMemcpyDtoD");
}

inline void copyFromVariable(const Kernel &kernel, const std::string &name, const Buffer &buffer)
{
    check(cuMemcpyDtoD(buffer.address, addressOfVariable(kernel, name),
                       buffer.count * buffer.type.size),
          "cuMemcpyDtoD");
}

/// Stores a texture or surface object in a variable.
inline void setVariable(const Kernel &kernel, const std::string &name, unsigned long long object)
{
    check(cuMemcpyHtoD(addressOfVariable(kernel, name), &object, sizeof object), "cuMemcpyHtoD");
}
