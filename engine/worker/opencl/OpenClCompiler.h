#pragma once

#include "common/source/TypeProbe.h"
#include "worker/execution/RecentCache.h"
#include "worker/opencl/ChunkPrelude.h"
#include "worker/opencl/OpenCl.h"

namespace kwb {

/// Builds programs for one device, keeps the recent builds, and reports the kernels' parameters.
class OpenClCompiler
{
public:
    explicit OpenClCompiler(cl::CommandQueue queue) : m_queue(std::move(queue)) {}

    cl::Program build(const Program &given, const Wrapping &wrapping);
    cl::Kernel kernel(const Program &program, const Wrapping &wrapping, const std::string &name);
    std::vector<std::string> kernelNames(const Program &program, const Wrapping &wrapping);
    Signature signature(const Program &program, const cl::Kernel &kernel);
    /// Measures one of the program's types. The size is 0 if the compiler does not know the name.
    DataType typeNamed(const Program &program, const Outline &outline, const std::string &name);
    /// Appends the source `probe` to the program, and runs one work-group of the kernel
    /// `kwb_probe(__global uint *)`, which `probe` must define. Returns the `count` values in the
    /// kernel's buffer.
    std::vector<cl_uint> runProbe(const Program &program, const std::string &probe,
                                  std::size_t count, std::size_t workItems = 1,
                                  std::size_t firstId = 0);

private:
    Signature readSignature(const Program &program, const cl::Kernel &kernel);
    std::vector<TypeAnswer> probeTypes(Program program, const std::string &typedefs,
                                       const std::vector<TypeQuestion> &questions);

    cl::CommandQueue m_queue;
    cl::Context m_context = m_queue.getInfo<CL_QUEUE_CONTEXT>();
    cl::Device m_device = m_queue.getInfo<CL_QUEUE_DEVICE>();
    RecentCache<std::string, cl::Program> m_programs;
    /// Reading a signature with structs parses the source and runs probes, at each point of a
    /// sweep.
    RecentCache<std::pair<Program, std::string>, Signature> m_signatures;
};

} // namespace kwb
