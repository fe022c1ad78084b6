#include "worker/opencl/OpenClCompiler.h"

#include "common/model/CodeText.h"
#include "common/model/Text.h"
#include "common/source/Outline.h"
#include "worker/execution/BuildLog.h"

#include <fmt/core.h>

namespace kwb {
namespace {

/// Drivers split their option string at blanks, each in its own way, so defines go in as text.
std::string defineLines(const Program &program)
{
    std::string lines = lineMark(1, "(defines)");
    for (const Define &define : program.defines)
        lines += fmt::format("#define {} {}\n", define.name, define.value);
    return lines;
}

std::optional<DataType> builtInType(std::string name)
{
    if (name.starts_with("unsigned "))
        name.replace(0, std::string_view("unsigned ").size(), "u");
    return DataType::builtIn(name == "void" ? "uchar" : name, Api::OpenCl);
}

/// Every built-in type that the device's compiler knows.
std::vector<std::string> typeNames(const std::string &extensions)
{
    const auto has = [&](const char *name) { return extensions.find(name) != std::string::npos; };
    std::vector<std::string> names;
    for (const std::string scalar : enumNames<Scalar>) {
        if (scalar == "double" && !has("cl_khr_fp64"))
            continue;
        for (const char *width : {"", "2", "3", "4", "8", "16"}) {
            if (scalar != "half" || *width == '\0')
                names.push_back(scalar + width);
        }
    }
    return names;
}

std::optional<std::string> unsupportedKind(const std::string &typeName)
{
    if (typeName.starts_with("image") && typeName.ends_with("_t"))
        return "an image (" + typeName + ")";
    if (typeName == "sampler_t")
        return "an image sampler";
    if (typeName == "queue_t" || typeName.starts_with("pipe "))
        return "a pipe or device queue";
    return std::nullopt;
}

} // namespace

OpenClCompiler::OpenClCompiler(cl::Context context, cl::Device device, cl::CommandQueue queue)
    : m_context(std::move(context)), m_device(std::move(device)), m_queue(std::move(queue))
{}

cl::Program OpenClCompiler::build(const Program &program, const std::string &before,
                                  const std::string &after)
{
    const std::string source = before + defineLines(program) + markedText(program) + after;
    std::string options = "-cl-kernel-arg-info";
    for (const std::string &option : program.options)
        options += ' ' + option;

    return m_programs.get(options + '\n' + source, [&] {
        cl::Program built(m_context, source);
        try {
            built.build(m_device, options.c_str());
        } catch (const cl::Error &error) {
            if (error.err() != CL_BUILD_PROGRAM_FAILURE)
                throw;
            throw WorkError(buildFailure(built.getBuildInfo<CL_PROGRAM_BUILD_LOG>(m_device),
                                         program.fileName, source));
        }
        return built;
    });
}

cl::Kernel OpenClCompiler::kernel(const Program &program, const std::string &prelude,
                                  const std::string &name)
{
    cl::Program built = build(program, prelude, "");
    std::vector<cl::Kernel> kernels;
    built.createKernels(&kernels);
    std::vector<std::string> names;
    for (const cl::Kernel &each : kernels) {
        if (names.emplace_back(each.getInfo<CL_KERNEL_FUNCTION_NAME>()) == name)
            return each;
    }
    throw WorkError(
        Status::BuildError,
        fmt::format("{} has no kernel '{}'{}", program.fileName, name, suggestion(name, names)),
        "Correct the kernel's name in the launch.");
}

Signature OpenClCompiler::signature(const Program &program, const cl::Kernel &kernel)
{
    Signature signature{kernel.getInfo<CL_KERNEL_FUNCTION_NAME>()};
    const auto required = kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(m_device);
    if (required[0] != 0)
        std::ranges::copy(required, signature.requiredLocal.emplace().begin());

    for (cl_uint i = 0; i < kernel.getInfo<CL_KERNEL_NUM_ARGS>(); ++i) {
        Parameter &parameter = signature.parameters.emplace_back();
        parameter.name = kernel.getArgInfo<CL_KERNEL_ARG_NAME>(i);
        std::string typeName = kernel.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(i);
        const auto space = kernel.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(i);
        if (const auto kind = unsupportedKind(typeName)) {
            parameter.kind = ParameterKind::Unsupported;
            parameter.type.name = *kind;
            continue;
        }
        if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE) {
            parameter.kind = space == CL_KERNEL_ARG_ADDRESS_LOCAL ? ParameterKind::LocalMemory
                                                                  : ParameterKind::Buffer;
            parameter.readOnly = space == CL_KERNEL_ARG_ADDRESS_CONSTANT ||
                                 (kernel.getArgInfo<CL_KERNEL_ARG_TYPE_QUALIFIER>(i) &
                                  CL_KERNEL_ARG_TYPE_CONST) != 0;
        }
        if (typeName.ends_with('*'))
            typeName.pop_back();
        parameter.type = resolveType(program, std::string(trimmed(typeName)));
    }
    if (std::ranges::any_of(signature.parameters, [](auto &each) { return each.type.isStruct(); }))
        completeSignature(signature, Outline(program, Api::OpenCl));
    return signature;
}

/// Drivers give a typedef's name, not what it stands for. The compiler is asked instead.
DataType OpenClCompiler::resolveType(const Program &program, const std::string &name)
{
    if (const auto type = builtInType(name))
        return *type;

    const std::vector<std::string> known = typeNames(m_device.getInfo<CL_DEVICE_EXTENSIONS>());
    std::string which;
    for (std::size_t i = 0; i < known.size(); ++i)
        which += fmt::format("__builtin_types_compatible_p({}, {}) ? {} : ", name, known[i], i);
    const std::vector<cl_ulong> answers =
        evaluate(program, {which + std::to_string(known.size()), "sizeof(" + name + ")"});
    if (answers[0] < known.size())
        return *builtInType(known[answers[0]]);
    return {name, static_cast<std::int64_t>(answers[1]), {}};
}

/// The values of constant expressions, in the scope of the user's program.
std::vector<cl_ulong> OpenClCompiler::evaluate(const Program &program,
                                               const std::vector<std::string> &values)
{
    std::string probe = "__kernel void kwb_probe(__global ulong *kwb_out) {\n";
    for (std::size_t i = 0; i < values.size(); ++i)
        probe += fmt::format("kwb_out[{}] = {};\n", i, values[i]);
    cl::Kernel kernel(build(program, "", probe + "}\n"), "kwb_probe");

    std::vector<cl_ulong> answers(values.size());
    const std::size_t bytes = answers.size() * sizeof(cl_ulong);
    const cl::Buffer out(m_context, CL_MEM_WRITE_ONLY, bytes);
    kernel.setArg(0, out);
    m_queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(1), cl::NDRange(1));
    m_queue.enqueueReadBuffer(out, CL_TRUE, 0, bytes, answers.data());
    return answers;
}

} // namespace kwb
