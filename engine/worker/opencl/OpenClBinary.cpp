#include "worker/opencl/OpenClBinary.h"

#include "common/binary/CodeImages.h"
#include "common/binary/SpirV.h"
#include "common/data/Blobs.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "worker/execution/BinaryErrors.h"
#include "worker/ptx/BinaryPass.h"
#include "worker/ptx/ParameterUses.h"

#include <sstream>

// OpenCL 2.1 added this function, and the headers are set to 1.2. Every current loader exports it.
extern "C" CL_API_ENTRY cl_program CL_API_CALL
clCreateProgramWithIL(cl_context, const void *, // NOLINT(readability-identifier-naming)
                      std::size_t, cl_int *);

namespace kwb {
namespace {

std::string deviceNameOf(const cl::Device &device)
{
    return std::string(trimmed(device.getInfo<CL_DEVICE_NAME>()));
}

cl::Program createFromSpirV(const cl::Context &context, const cl::Device &device,
                            const Program &program, const std::string &bytes)
{
    const SpirVModule module = readingBinary(program, [&] { return readSpirV(bytes); });
    const std::vector<std::string> versions = spirVVersions(device);
    if (versions.empty())
        throw binaryError(
            fmt::format("{} is SPIR-V, which the driver of {} does not take.", program.fileName,
                        deviceNameOf(device)),
            "Choose another device, such as one of Intel's, or give the OpenCL C source.");
    // A driver that lists only its newest version takes the older ones too.
    if (module.version > std::ranges::max(versions))
        throw binaryError(fmt::format("{} is SPIR-V {}, and the driver of {} takes at most {}.",
                                      program.fileName, module.version, deviceNameOf(device),
                                      std::ranges::max(versions)),
                          fmt::format("Translate it with llvm-spirv --spirv-max-version={}.",
                                      std::ranges::max(versions)));
    if (const auto bits = static_cast<int>(device.getInfo<CL_DEVICE_ADDRESS_BITS>());
        bits != module.addressBits)
        throw binaryError(
            fmt::format("{} is SPIR-V for addresses of {} bits, and {} has addresses of {}.",
                        program.fileName, module.addressBits, deviceNameOf(device), bits),
            fmt::format("Compile it with -target {}.", bits == 64 ? "spir64" : "spir"));
    cl_int code = CL_SUCCESS;
    cl::Program created(clCreateProgramWithIL(context(), bytes.data(), bytes.size(), &code));
    if (code != CL_SUCCESS)
        throw binaryError(
            fmt::format("The driver of {} refuses the SPIR-V in {} (OpenCL error {}).",
                        deviceNameOf(device), program.fileName, code),
            "Check the module with spirv-val, or choose another device.");
    return created;
}

WorkError foreignBinary(const Program &program, const cl::Device &device, const std::string &bytes,
                        const std::string &log)
{
    std::string origin = "It is for another device or driver, or it is truncated.";
    if (isPtx(bytes)) {
        const PtxModule module = parsePtx(bytes);
        const std::string target = headerValue(module, ".target");
        origin = fmt::format("It is NVIDIA's PTX {} for {}.", headerValue(module, ".version"),
                             target.substr(0, target.find(',')));
    }
    return binaryError(
        fmt::format("The driver of {} (version {}) refuses the binary {}. {}{}{}",
                    deviceNameOf(device), device.getInfo<CL_DRIVER_VERSION>(), program.fileName,
                    origin, log.empty() ? "" : " Its log says: ", log),
        "A device binary runs only with the driver that made it. Choose that device, "
        "or give the source.");
}

} // namespace

std::vector<std::string> spirVVersions(const cl::Device &device)
{
    constexpr cl_device_info ilVersion = 0x105B; // CL_DEVICE_IL_VERSION, of OpenCL 2.1
    constexpr std::string_view prefix = "SPIR-V_";
    std::array<char, 1024> text{};
    clGetDeviceInfo(device(), ilVersion, text.size() - 1, text.data(), nullptr);
    std::istringstream words(text.data());
    std::vector<std::string> versions;
    for (std::string word; words >> word;) {
        if (word.starts_with(prefix))
            versions.push_back(word.substr(prefix.size()));
    }
    return versions;
}

cl::Program buildBinary(const cl::Context &context, const cl::Device &device,
                        const Program &program)
{
    const std::string bytes = readBlob(program.binary);
    const bool isSpirVForm = program.form == ProgramForm::SpirV;
    cl::Program built;
    if (isSpirVForm) {
        built = createFromSpirV(context, device, program, bytes);
    } else {
        const std::size_t size = bytes.size();
        const auto *data = reinterpret_cast<const unsigned char *>(bytes.data());
        cl_int code = CL_SUCCESS;
        built = clCreateProgramWithBinary(context(), 1, &device(), &size, &data, nullptr, &code);
        if (code != CL_SUCCESS)
            throw foreignBinary(program, device, bytes, "");
    }
    const cl_int code = clBuildProgram(built(), 1, &device(), joined(program.options, " ").c_str(),
                                       nullptr, nullptr);
    if (code == CL_SUCCESS)
        return built;
    if (code != CL_BUILD_PROGRAM_FAILURE && code != CL_INVALID_BINARY)
        throw explain(code, "clBuildProgram", Activity::Building);
    constexpr std::size_t longestLog = 2000;
    const std::string log(
        trimmed(built.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device).substr(0, longestLog)));
    if (!isSpirVForm)
        throw foreignBinary(program, device, bytes, log);
    throw binaryError(
        fmt::format("The driver of {} cannot build the SPIR-V in {}. {}", deviceNameOf(device),
                    program.fileName, log),
        "The module may need an extension that this device lacks. Choose another device.");
}

bool describesArgument(const cl::Kernel &kernel, cl_uint index)
{
    std::size_t size = 0;
    return clGetKernelArgInfo(kernel(), index, CL_KERNEL_ARG_NAME, 0, nullptr, &size) ==
               CL_SUCCESS &&
           size > 1 &&
           clGetKernelArgInfo(kernel(), index, CL_KERNEL_ARG_TYPE_NAME, 0, nullptr, &size) ==
               CL_SUCCESS;
}

Signature withUnknownTypesInferred(Signature signature)
{
    for (Parameter &each : signature.parameters) {
        if (each.type.size == 0 && each.kind == ParameterKind::Value)
            each.isInferred = true;
        else if (each.type.size == 0 && each.kind <= ParameterKind::LocalMemory)
            each.type = DataType::fromScalar(Scalar::UChar);
    }
    return signature;
}

std::optional<Signature> signatureInBinary(const Program &program, const std::string &kernel)
{
    const std::string bytes = readBlob(program.binary);
    if (program.form == ProgramForm::SpirV) {
        const std::vector<Signature> kernels = readSpirV(bytes).kernels;
        return kernels[chooseSymbol(mapped(kernels, &Signature::kernel), kernel, program)];
    }
    const PtxModule module = isPtx(bytes) ? parsePtx(bytes) : PtxModule();
    const PtxFunction *function = module.definition(kernel);
    if (!function)
        return std::nullopt;
    Signature signature = ParameterUses(*function).signature();
    signature.sketch = sketchOf(module, *function, signature);
    return signature;
}

} // namespace kwb
