#pragma once

#include "common/model/Plan.h"
#include "common/model/Signature.h"
#include "worker/opencl/OpenCl.h"

// Loads programs of the forms SpirV and DeviceBinary. The functions throw WorkError.

namespace kwb {

/// The versions of SPIR-V that a device takes, such as "1.0" and "1.2".
std::vector<std::string> spirVVersions(const cl::Device &device);

/// Creates and builds the program.
cl::Program buildBinary(const cl::Context &context, const cl::Device &device,
                        const Program &program);

/// The kernel's parameters as the binary itself states them. Only SPIR-V and NVIDIA's PTX do.
std::optional<Signature> signatureInBinary(const Program &program, const std::string &kernel);

/// Whether the driver tells the name and the type of a parameter. It need not do so for a binary.
bool describesArgument(const cl::Kernel &kernel, cl_uint index);
/// A driver gives only the name of a struct or a typedef, and a binary has no source to probe. Such
/// a pointer is taken to point to bytes, and the argument decides the size of such a value.
Signature withUnknownTypesInferred(Signature signature);

} // namespace kwb
