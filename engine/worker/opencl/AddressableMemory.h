#pragma once

#include "worker/execution/Backend.h"
#include "worker/opencl/OpenCl.h"

// An OpenCL driver may move a buffer between launches, so a pointer that is stored in memory needs
// a buffer that is known to stay in place: the host's own memory on a CPU device, shared virtual
// memory (SVM), or the simulator's memory.

namespace kwb {

class OpenClCompiler;

/// Allocates a buffer that stays in place, and has a kernel confirm its address. Throws a WorkError
/// with the reason if the device has no such memory.
std::unique_ptr<DeviceBuffer> allocateInPlace(const Device &device, const cl::CommandQueue &queue,
                                              OpenClCompiler &compiler, std::int64_t bytes);

/// Tells the driver that the kernel may reach any SVM allocation of the queue's context. The
/// result keeps those allocations, and must last as long as the kernel is launched.
std::vector<std::shared_ptr<void>> declareSharedMemory(const cl::Kernel &kernel,
                                                       const cl::CommandQueue &queue);

/// Throws a WorkError if bytes other than zeros are given for a pointer parameter, since the driver
/// would take them for the handle of a buffer.
void checkIsNoAddress(const Parameter &parameter, std::string_view bytes);

} // namespace kwb
