// The addresses of CUDA buffers.
#pragma once

#include "cuda_device.h"
#include "pointers.h"

inline uint64_t addressOf(const Buffer &buffer)
{
    return buffer.address;
}

inline uint64_t subBuffer(const Buffer &buffer, size_t offset, size_t /*bytes*/)
{
    return buffer.address + offset;
}
