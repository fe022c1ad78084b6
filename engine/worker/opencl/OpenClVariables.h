#pragma once

#include "worker/opencl/OpenClCompiler.h"

#include <map>

// OpenCL gives the host no access to a program-scope variable. The program therefore gets a kernel
// for each variable, which copies the variable to or from a buffer.

namespace kwb {

/// Finds the variables of programs, and their initial values.
class OpenClVariables
{
public:
    OpenClVariables(cl::CommandQueue queue, OpenClCompiler &compiler)
        : m_queue(std::move(queue)), m_compiler(compiler)
    {}

    /// A program with its copying kernels, and what is known about its variables.
    struct Analysis {
        Program program;
        std::vector<Variable> variables;
        std::map<std::string, std::string> initialValues; ///< of those with an initialiser

        /// The variables that the kernel, or a function that it calls, names.
        std::vector<Variable> usedBy(const std::string &kernel) const;
    };

    /// A program without variables comes back unchanged, and is not built.
    std::shared_ptr<const Analysis> analyse(const Program &program);

private:
    Analysis probe(const Program &program);
    bool kernelsShareVariables(const Program &program);

    cl::CommandQueue m_queue;
    OpenClCompiler &m_compiler;
    RecentCache<Program, std::shared_ptr<const Analysis>> m_analyses;
};

/// Copies one variable of a built program to and from a buffer of the same size.
class VariableCopier // NOLINT(bugprone-exception-escape): from the move of OpenCL's wrapper
{
public:
    enum class Direction { ToBuffer, ToVariable };

    VariableCopier(const cl::Program &program, const Variable &variable, const cl::Buffer &buffer);
    void enqueue(const cl::CommandQueue &queue, Direction direction);

private:
    cl::Kernel m_kernel;
    std::size_t m_bytes;
};

} // namespace kwb
