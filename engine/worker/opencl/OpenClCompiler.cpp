#include "worker/opencl/OpenClCompiler.h"

#include "common/model/CodeText.h"
#include "common/model/Text.h"
#include "worker/execution/BuildLog.h"
#include "worker/opencl/OpenClBinary.h"
#include "worker/opencl/OpenClImage.h"

#include <fmt/core.h>

#include <sstream>

namespace kwb {
namespace {

/// PoCL renames its built-in functions with macros, which also rename a parameter or a kernel that
/// is called `step` or `length`.
std::string nameInSource(const std::string &name)
{
    constexpr std::string_view prefix = "_cl_";
    return name.starts_with(prefix) ? name.substr(prefix.size()) : name;
}

/// The built-in type that a driver calls by this name. A void pointer is taken to point to bytes.
std::optional<DataType> builtInType(std::string name)
{
    if (name.starts_with(nameOf(Scalar::BFloat16))) // In OpenCL, only a program can define this.
        return std::nullopt;
    if (name.starts_with("unsigned ") || name.starts_with("signed "))
        name.replace(0, name.find(' ') + 1, name[0] == 'u' ? "u" : "");
    return DataType::builtIn(name == "void" || name == "bool" ? "uchar" : name, Api::OpenCl);
}

/// Every built-in type that the device's compiler knows.
std::vector<std::string> builtInTypeNames(const cl::Device &device)
{
    const std::string extensions = device.getInfo<CL_DEVICE_EXTENSIONS>();
    const auto has = [&](const char *name) { return extensions.find(name) != std::string::npos; };
    const bool hasLong =
        device.getInfo<CL_DEVICE_PROFILE>() == "FULL_PROFILE" || has("cles_khr_int64");
    std::vector<std::string> names{"bool", "signed char"};
    for (const std::string scalar : enumNames<Scalar>) {
        if (scalar == "bfloat16" || (scalar == "double" && !has("cl_khr_fp64")) ||
            (scalar.ends_with("long") && !hasLong))
            continue;
        for (const char *width : {"", "2", "3", "4", "8", "16"}) {
            if (scalar != "half" || *width == '\0' || has("cl_khr_fp16"))
                names.push_back(scalar + width);
        }
    }
    return names;
}

/// Returns OpenCL C that fails to compile if the struct has more members than our parser found in
/// the source. The code initialises an array of the struct with one value for each known member and
/// one extra value, and asserts that the extra value begins a second element. Empty braces stand
/// for structs and arrays, since older NVIDIA compilers allow no braces to be left out.
std::string memberCountCheck(const TypeQuestion &question)
{
    std::string values;
    for (const SourceType &member : question.source->members)
        values += member.arrayDimensions > 0 || !member.members.empty() ? "{}, " : "0, ";
    return fmt::format("typedef char {0}_check[sizeof(({0}[]){{[0].{1} = {2}{{}}}}) == "
                       "2 * sizeof({0}) ? 1 : -1];\n",
                       question.elementType, question.source->members[0].memberName, values);
}

/// Returns a kernel that reveals how the compiler lays out types. Each question names a type or a
/// struct member, and gets four numbers: the member's offset and size, the size of an element, and
/// the index of the element's type in `known`. All four are constants, so the kernel reads no
/// memory.
///
/// Standard OpenCL C cannot tell float3 from float4, so the kernel compares types with a built-in
/// function of Clang, on which NVIDIA's compiler is also based. With any other compiler, the kernel
/// can only confirm the type that the source names. It does so by subtracting pointers to the two
/// types, which does not compile if they differ.
///
/// Offsets come from Clang's built-in offsetof, since Mesa computes wrong differences of null
/// pointers. From OpenCL C 2.0 on, a member has the generic address space in its type, and a comma
/// expression removes it.
std::string typeProbeKernel(const std::string &typedefs, const std::vector<TypeQuestion> &questions,
                            const std::vector<std::string> &known)
{
    std::string text =
        "\n#ifdef cl_khr_fp16\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#endif\n"
        "#ifdef __clang__\n#define KWB_INDEX(kwb_t, kwb_named, kwb_index) ";
    // The size guards against a macro that redefines a type, as in "#define float double".
    for (std::size_t i = 0; i < known.size(); ++i)
        text += fmt::format(
            "__builtin_types_compatible_p(kwb_t, {}) && sizeof(kwb_t) == {} ? {} : ", known[i],
            builtInType(known[i])->size, i);
    text += std::to_string(known.size()) + R"(
#define KWB_OFFSET __builtin_offsetof
#else
#define KWB_INDEX(kwb_t, kwb_named, kwb_index) kwb_index + 0 * sizeof((kwb_t *)0 - (kwb_named *)0)
#define KWB_OFFSET(kwb_t, kwb_member) (char *)&((kwb_t *)0)->kwb_member - (char *)(kwb_t *)0
#endif
#if __OPENCL_C_VERSION__ >= 200
#define KWB_TYPEOF(kwb_e) __typeof__((0, kwb_e))
#else
#define KWB_TYPEOF __typeof__
#endif
__kernel void kwb_probe(__global uint *kwb_out) {)" +
            typedefs;
    for (const TypeQuestion &question : questions) {
        const auto named = std::ranges::find(known, question.source->typeName);
        text += question.parentType.empty()
                    ? "*kwb_out++ = 0;\n"
                    : fmt::format("*kwb_out++ = KWB_OFFSET({}, {});\n", question.parentType,
                                  question.source->memberName);
        text += fmt::format("*kwb_out++ = sizeof({0});\n*kwb_out++ = sizeof({1});\n"
                            "*kwb_out++ = KWB_INDEX({1}, {2}, {3});\n",
                            question.object, question.elementType,
                            named != known.end() ? *named : question.elementType,
                            named - known.begin());
        if (!question.source->members.empty())
            text += memberCountCheck(question);
    }
    return text + "}\n";
}

/// Describes a parameter that cannot be given a value, such as a pipe. Empty for any other.
std::optional<std::string> unsupportedKind(const std::string &typeName,
                                           cl_kernel_arg_type_qualifier qualifiers)
{
    constexpr cl_kernel_arg_type_qualifier pipe = 1U << 3U; // CL_KERNEL_ARG_TYPE_PIPE, of OpenCL 2
    if ((qualifiers & pipe) != 0)
        return "a pipe";
    if (typeName.starts_with("image2d") && typeName.find("_msaa_") != typeName.npos)
        return "a multi-sample image (" + typeName + ")";
    if (typeName == "queue_t")
        return "a device queue";
    return std::nullopt;
}

} // namespace

cl::Program OpenClCompiler::build(const Program &given, const Wrapping &wrapping)
{
    if (given.isBinary())
        return m_programs.get(joined(given.options, " ") + '\n' + given.binary.name,
                              [&] { return buildBinary(m_context, m_device, given); });
    const Program program = withPreprocessorOptionsAsText(given);
    // Each driver splits its option string at spaces in its own way, so defines go in as source.
    std::string source = wrapping.before + lineDirective(1, "(defines)");
    for (const Define &define : program.defines)
        source += fmt::format("#define {} {}\n", define.name, define.value);
    source += markedText(program) + wrapping.after;
    std::string options = "-cl-kernel-arg-info";
    for (const std::string &option : program.options)
        options += ' ' + option;

    return m_programs.get(options + '\n' + source, [&] {
        cl::Program built(m_context, source);
        try {
            built.build(m_device, options.c_str());
        } catch (const cl::Error &error) {
            if (error.err() != CL_BUILD_PROGRAM_FAILURE)
                throw explain(error.err(), error.what(), Activity::Building);
            throw WorkError(buildFailure(built.getBuildInfo<CL_PROGRAM_BUILD_LOG>(m_device),
                                         program.fileName, source));
        }
        return built;
    });
}

std::vector<std::string> OpenClCompiler::kernelNames(const Program &program,
                                                     const Wrapping &wrapping)
{
    std::istringstream list(build(program, wrapping).getInfo<CL_PROGRAM_KERNEL_NAMES>());
    std::vector<std::string> names;
    for (std::string name; std::getline(list, name, ';');)
        names.push_back(name);
    return names;
}

cl::Kernel OpenClCompiler::kernel(const Program &program, const Wrapping &wrapping,
                                  const std::string &name)
{
    std::vector<std::string> names = kernelNames(program, wrapping);
    std::erase(names, sizeMarker);
    std::erase_if(names, [](const std::string &each) { return each.starts_with("kwb_copy_"); });
    std::erase(names, redefinitionMarker);
    for (std::string &each : names) {
        if (each == name || nameInSource(each) == name)
            return {build(program, wrapping), each.c_str()};
        each = nameInSource(each);
    }
    throw WorkError(
        Status::BuildError,
        fmt::format("{} has no kernel '{}'{}", program.fileName, name, suggestion(name, names)),
        "Correct the kernel's name in the launch.");
}

Signature OpenClCompiler::signature(const Program &program, const cl::Kernel &kernel)
{
    return m_signatures.get({program, kernel.getInfo<CL_KERNEL_FUNCTION_NAME>()},
                            [&] { return readSignature(program, kernel); });
}

Signature OpenClCompiler::readSignature(const Program &program, const cl::Kernel &kernel)
{
    Signature signature{nameInSource(kernel.getInfo<CL_KERNEL_FUNCTION_NAME>())};
    if (auto stated =
            program.isBinary() ? signatureInBinary(program, signature.kernel) : std::nullopt)
        return std::move(*stated);
    const auto required = kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(m_device);
    if (required[0] != 0)
        std::ranges::copy(required, signature.requiredLocal.emplace().begin());

    for (cl_uint i = 0; i < kernel.getInfo<CL_KERNEL_NUM_ARGS>(); ++i) {
        Parameter &parameter = signature.parameters.emplace_back();
        if (program.isBinary() && !describesArgument(kernel, i)) {
            parameter = {.name = fmt::format("arg{}", i + 1), .isInferred = true};
            continue;
        }
        parameter.name = nameInSource(kernel.getArgInfo<CL_KERNEL_ARG_NAME>(i));
        std::string typeName = kernel.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(i);
        const auto space = kernel.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(i);
        const auto qualifiers = kernel.getArgInfo<CL_KERNEL_ARG_TYPE_QUALIFIER>(i);
        if (const auto kind = unsupportedKind(typeName, qualifiers)) {
            parameter = {parameter.name, ParameterKind::Unsupported, {*kind}};
            continue;
        }
        if (describeImageParameter(kernel, i, typeName, parameter))
            continue;
        if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE) {
            parameter.kind = space == CL_KERNEL_ARG_ADDRESS_LOCAL ? ParameterKind::LocalMemory
                                                                  : ParameterKind::Buffer;
            parameter.inConstantMemory = space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
            parameter.readOnly =
                parameter.inConstantMemory || (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0;
        }
        typeName = trimmed(typeName.substr(0, typeName.rfind('*')));
        parameter.type = builtInType(typeName).value_or(DataType{typeName});
    }
    if (program.isBinary())
        return withUnknownTypesInferred(std::move(signature));
    // Drivers report the name of a typedef or a struct, and nothing of its contents.
    if (std::ranges::any_of(signature.parameters, [](auto &each) { return each.type.size == 0; }))
        resolveTypes(signature, Outline(program, Api::OpenCl),
                     std::bind_front(&OpenClCompiler::probeTypes, this, program));
    return signature;
}

DataType OpenClCompiler::typeNamed(const Program &program, const Outline &outline,
                                   const std::string &name)
{
    Signature holder{"", {{"", ParameterKind::Value, builtInType(name).value_or(DataType{name})}}};
    try {
        resolveTypes(holder, outline, std::bind_front(&OpenClCompiler::probeTypes, this, program));
    } catch (const WorkError &) {
        return {name};
    }
    return holder.parameters[0].type;
}

std::vector<TypeAnswer> OpenClCompiler::probeTypes(Program program, const std::string &typedefs,
                                                   const std::vector<TypeQuestion> &questions)
{
    const std::vector<std::string> known = builtInTypeNames(m_device);
    program.options.emplace_back("-w"); // The user's -Werror must not reject the probe.
    const std::vector<cl_uint> numbers =
        runProbe(program, typeProbeKernel(typedefs, questions, known), 4 * questions.size());
    std::vector<TypeAnswer> answers;
    for (std::size_t i = 0; i < numbers.size(); i += 4) {
        const std::string name = numbers[i + 3] < known.size() ? known[numbers[i + 3]] : "";
        answers.push_back(
            {numbers[i], numbers[i + 1], builtInType(name).value_or(DataType{"", numbers[i + 2]})});
    }
    return answers;
}

std::vector<cl_uint> OpenClCompiler::runProbe(const Program &program, const std::string &probe,
                                              std::size_t count, std::size_t workItems,
                                              std::size_t firstId)
{
    cl::Kernel kernel(build(program, {"", probe}), "kwb_probe");
    std::vector<cl_uint> numbers(count);
    const cl::Buffer out(m_context, CL_MEM_READ_WRITE, count * sizeof(cl_uint));
    kernel.setArg(0, out);
    m_queue.enqueueNDRangeKernel(kernel, firstId, workItems, workItems);
    m_queue.enqueueReadBuffer(out, CL_TRUE, 0, count * sizeof(cl_uint), numbers.data());
    return numbers;
}

} // namespace kwb
