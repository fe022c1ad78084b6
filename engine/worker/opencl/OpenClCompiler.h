#pragma once

#include "common/model/Signature.h"
#include "worker/execution/RecentCache.h"
#include "worker/opencl/OpenCl.h"

namespace kwb {

/// Builds programs for one device, and finds out what their kernels take.
class OpenClCompiler
{
public:
    OpenClCompiler(cl::Context context, cl::Device device, cl::CommandQueue queue);

    cl::Kernel kernel(const Program &program, const std::string &prelude, const std::string &name);
    Signature signature(const Program &program, const cl::Kernel &kernel);

private:
    cl::Program build(const Program &program, const std::string &before, const std::string &after);
    DataType resolveType(const Program &program, const std::string &name);
    std::vector<cl_ulong> evaluate(const Program &program, const std::vector<std::string> &values);

    cl::Context m_context;
    cl::Device m_device;
    cl::CommandQueue m_queue;
    RecentCache<std::string, cl::Program> m_programs;
};

} // namespace kwb
