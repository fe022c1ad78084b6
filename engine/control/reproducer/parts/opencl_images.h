// Creates OpenCL images and samplers.
#pragma once

#include "opencl_device.h"

#include <cstring>

/// An image that is filled and read like a buffer of its pixels, which are stored row by row.
struct Image {
    cl_command_queue queue;
    cl_mem memory;
    Layout type;
    Extent size;
    size_t count;
    size_t spare = 0;
    Bytes pending{}; ///< the pixels that were written so far

    /// Writes must follow each other from offset 0. The last one sends the pixels to the device.
    void write(size_t offset, const Bytes &bytes)
    {
        pending.resize(offset);
        pending += bytes;
        if (pending.size() < count * type.size)
            return;
        check(clEnqueueWriteImage(queue, memory, CL_TRUE, Extent{}.data(), size.data(), 0, 0,
                                  pending.data(), 0, nullptr, nullptr),
              "clEnqueueWriteImage");
        Bytes().swap(pending);
    }

    void read(size_t offset, size_t bytes, void *into) const
    {
        Bytes all(count * type.size, '\0');
        check(clEnqueueReadImage(queue, memory, CL_TRUE, Extent{}.data(), size.data(), 0, 0,
                                 all.data(), 0, nullptr, nullptr),
              "clEnqueueReadImage", "crash");
        std::memcpy(into, &all[offset], bytes);
    }
};

/// `size` has the number of an array's layers after the array's other dimensions.
inline Image allocateImage(const Device &device, cl_mem_object_type kind, cl_image_format format,
                           const Extent &size, const Layout &pixel)
{
    const bool is1dArray = kind == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    cl_image_desc description{};
    description.image_type = kind;
    description.image_width = size[0];
    description.image_height = is1dArray ? 1 : size[1];
    description.image_depth = kind == CL_MEM_OBJECT_IMAGE3D ? size[2] : 1;
    description.image_array_size = is1dArray ? size[1] : size[2];
    cl_int code = CL_SUCCESS;
    if (kind == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
        description.buffer = clCreateBuffer(device.context(), CL_MEM_READ_WRITE,
                                            size[0] * pixel.size, nullptr, &code);
        check(code, "clCreateBuffer");
    }
    cl_mem memory =
        clCreateImage(device.context(), CL_MEM_READ_WRITE, &format, &description, nullptr, &code);
    check(code, "clCreateImage", code == CL_INVALID_IMAGE_SIZE ? "out-of-memory" : "launch-error");
    return {device.queue(), memory, pixel, size, size[0] * size[1] * size[2]};
}

inline cl_sampler sampler(const Device &device, bool normalisedCoordinates,
                          cl_addressing_mode addressing, cl_filter_mode filter)
{
    cl_int code = CL_SUCCESS;
    cl_sampler handle =
        clCreateSampler(device.context(), normalisedCoordinates, addressing, filter, &code);
    check(code, "clCreateSampler");
    return handle;
}
