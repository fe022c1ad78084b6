#pragma once

#include "worker/execution/BufferSet.h"

// Each of a program's variables is a buffer of the plan, so that it is filled, restored, scanned
// and compared like any other. These functions connect such buffers to the built kernels, and throw
// WorkError.

namespace kwb {

using Kernels = std::span<const std::unique_ptr<Kernel>>;

/// The plan's buffers, with the count and the fill that each variable's buffer really has. Adds a
/// buffer for each variable that the plan does not list and a kernel may write. Call this function
/// before any of the kernels runs.
std::vector<BufferPlan> buffersWithVariables(const Plan &plan, Kernels kernels, std::uint64_t seed);

/// The variable's own memory, if the buffer stands for a variable that has any. Otherwise null.
std::unique_ptr<DeviceBuffer> variableMemory(const BufferPlan &buffer, Kernels kernels);

/// Marks the buffers that the kernel may write as variables. If the buffers are allocated, also
/// makes the kernel see them as its variables.
void bindVariables(Kernel &kernel, BufferSet &buffers);

} // namespace kwb
