#include "worker/nvrtc/CudaCompiler.h"

#include "common/binary/CodeImages.h"
#include "common/model/Lists.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "common/platform/System.h"
#include "worker/execution/BuildLog.h"
#include "worker/execution/WorkError.h"
#include "worker/nvrtc/CudaLibraries.h"
#include "worker/nvrtc/DeviceCode.h"
#include "worker/nvrtc/SignatureProbe.h"
#include "worker/nvrtc/VariableProbe.h"
#include "worker/ptx/PtxModule.h"

#include <fmt/core.h>
#include <nvJitLink.h>
#include <nvrtc.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>

namespace kwb {
namespace {

void checkNvrtc(nvrtcResult result)
{
    if (result != NVRTC_SUCCESS)
        throw WorkError(Status::BuildError,
                        fmt::format("NVRTC gave {}.", nvrtcGetErrorString(result)),
                        "Check the CUDA Toolkit's installation.");
}

std::vector<const char *> pointersTo(const std::vector<std::string> &strings)
{
    std::vector<const char *> pointers(strings.size());
    std::ranges::transform(strings, pointers.begin(), [](auto &each) { return each.c_str(); });
    return pointers;
}

/// Reads data that NVRTC or nvJitLink hands over in two calls: first its size, then its bytes.
/// Text ends with a zero byte.
template <class Handle, class GetSize, class Get>
std::string readOutput(Handle handle, GetSize getSize, Get get)
{
    std::size_t size = 0;
    getSize(handle, &size);
    std::string text(size, '\0');
    if (size > 0)
        get(handle, text.data());
    return text;
}

std::string withoutFinalZero(const std::string &text)
{
    return text.substr(0, text.find('\0'));
}

bool isDebugOption(const std::string &option)
{
    return option == "-G" || option == "--device-debug";
}

std::vector<std::string> compilerOptions(const Program &program, int architecture)
{
    std::vector<std::string> options;
    for (const std::filesystem::path &folder : toolkitIncludes())
        options.push_back("-I" + folder.string());
    for (const Define &define : program.defines)
        options.push_back(fmt::format("-D{}={}", define.name, define.value));

    std::string target = fmt::format("compute_{}", architecture);
    for (const std::string &option : program.options) {
        // NVRTC must produce PTX even if the user names real hardware, as in -arch=sm_90a.
        if (option.starts_with("-arch=") || option.starts_with("--gpu-architecture="))
            target = "compute_" + option.substr(option.rfind('_') + 1);
        else
            options.push_back(option);
    }
    options.push_back("-arch=" + target);
    return options;
}

Failure compileFailure(const std::string &log, const Program &program)
{
    Failure failure = buildFailure(log, program.fileName, program.text);
    // An error in a name expression (a kernel's name, as given to nvrtcAddNameExpression) has no
    // line in the user's file, and often just follows from another error. If there is no other
    // error, the kernel's name is wrong.
    const auto isInNameExpression = [](const Finding &each) {
        return each.file == "__nv_name_map";
    };
    if (!std::ranges::all_of(failure.findings, isInNameExpression)) {
        std::erase_if(failure.findings, isInNameExpression);
        return failure;
    }
    return Failure::of(
        Status::BuildError, Stage::Build,
        fmt::format("{} has no such kernel: {}.", program.fileName, failure.findings[0].message),
        "Give the kernel's full name, with its namespace and template arguments, "
        "as in ns::matmul<16>.");
}

/// One run of NVRTC on a source text.
class NvrtcRun
{
public:
    explicit NvrtcRun(const std::string &source)
    {
        checkNvrtc(
            nvrtcCreateProgram(&m_handle, source.c_str(), "program.cu", 0, nullptr, nullptr));
    }
    NvrtcRun(const NvrtcRun &) = delete;
    NvrtcRun &operator=(const NvrtcRun &) = delete;
    // NOLINTNEXTLINE(bugprone-exception-escape): only loading NVRTC throws, and it is loaded
    ~NvrtcRun() { nvrtcDestroyProgram(&m_handle); }

    nvrtcProgram handle() const { return m_handle; }
    /// Compiles with the program's defines and options, and returns whether that succeeded.
    bool compile(const Program &program, int architecture) const
    {
        const std::vector<std::string> options = compilerOptions(program, architecture);
        return nvrtcCompileProgram(m_handle, static_cast<int>(options.size()),
                                   pointersTo(options).data()) == NVRTC_SUCCESS;
    }
    std::string log() const
    {
        return withoutFinalZero(readOutput(m_handle, nvrtcGetProgramLogSize, nvrtcGetProgramLog));
    }

private:
    nvrtcProgram m_handle = nullptr;
};

/// Runs NVRTC once, on `prelude` and the program, and reads the kernels' parameter types.
CompiledPtx compile(const Program &program, const std::string &prelude,
                    const std::vector<std::string> &kernels, int architecture)
{
    const NvrtcRun run((prelude + markedText(program)).append(probeSource));
    nvrtcProgram handle = run.handle();
    for (const std::string &kernel : kernels) {
        checkNvrtc(nvrtcAddNameExpression(handle, kernel.c_str()));
        checkNvrtc(nvrtcAddNameExpression(handle, probeExpression(kernel).c_str()));
    }
    if (!run.compile(program, architecture))
        throw WorkError(compileFailure(run.log(), program));

    const auto lowered = [&](const std::string &expression) {
        const char *name = nullptr;
        checkNvrtc(nvrtcGetLoweredName(handle, expression.c_str(), &name));
        return std::string(name);
    };
    CompiledPtx compiled{
        withoutFinalZero(readOutput(handle, nvrtcGetPTXSize, nvrtcGetPTX)), {}, program};
    if (!prelude.empty())
        compiled.accepted.text = prelude + markedText(program);
    const PtxModule module = parsePtx(compiled.ptx);
    for (const std::string &kernel : kernels) {
        const std::string name = lowered(kernel);
        compiled.kernels.push_back({{kernel, parametersFromProbe(lowered(probeExpression(kernel)))},
                                    name,
                                    couplingOf(module, name),
                                    textureUsesOf(module, name)});
        compiled.kernels.back().signature.variables = variablesOf(module, name);
    }
    return compiled;
}

/// Compiles only the device code of a file that NVRTC rejects, such as a program with a main().
CompiledPtx compileDeviceCode(const Program &program, const std::vector<std::string> &kernels,
                              int architecture)
{
    DeviceCode code = deviceCodeOf(program, kernels, architecture, toolkitIncludes(),
                                   [&](const std::string &text) {
                                       const NvrtcRun run(text);
                                       run.compile(program, architecture);
                                       return run.log();
                                   });
    Program reduced{program.fileName, std::move(code.text), program.defines, program.options};
    // The functions that remain without __device__, such as constexpr ones, are called by device
    // code.
    reduced.options.emplace_back("-default-device");
    try {
        return compile(reduced, code.prelude, kernels, architecture);
    } catch (const WorkError &error) {
        Failure failure = error.failure();
        if (!code.missingHeaders.empty()) {
            failure.findings[0].advice = fmt::format(
                "These headers were not found, and were left out: {}. If the kernel "
                "needs one, add its folder. {}",
                joined(std::vector(code.missingHeaders.begin(), code.missingHeaders.end()), ", "),
                failure.findings[0].advice);
            failure.findings[0] =
                withRemedies(failure.findings[0], {chooseOption("include", "DIR")});
        }
        for (Finding &finding : failure.findings) {
            for (const std::string &name : code.hostNames) {
                if (finding.message == "identifier \"" + name + "\" is undefined" ||
                    finding.message.ends_with("has no member \"" + name + '"')) {
                    finding.advice = fmt::format(
                        "'{}' is host code, which a kernel cannot use. Mark it __device__.", name);
                    finding.remedies.clear();
                }
            }
        }
        throw WorkError(std::move(failure));
    }
}

/// A debug build contains the code for a grid-wide barrier wherever this_grid() is called. Only an
/// optimised build shows whether a kernel really uses that barrier, so this takes each kernel's
/// `coupling` (how its blocks depend on each other) from such a build.
void correctDebugCouplings(CompiledPtx &compiled, const std::vector<std::string> &kernels,
                           int architecture)
{
    Program optimised = compiled.accepted;
    if (!contains(compiled.kernels, Coupling::GridSync, &CompiledKernel::coupling) ||
        std::erase_if(optimised.options, isDebugOption) == 0)
        return;
    optimised.defines.push_back({"__CUDACC_DEBUG__", "1"});
    const CompiledPtx other = compile(optimised, "", kernels, architecture);
    for (std::size_t i = 0; i < kernels.size(); ++i)
        compiled.kernels[i].coupling = other.kernels[i].coupling;
}

/// The parameters of a kernel that `text` defines after the program.
std::vector<Parameter> probeKernel(Program program, int architecture, const std::string &text,
                                   const std::string &kernel)
{
    program.text += text;
    return compile(program, "", {kernel}, architecture).kernels[0].signature.parameters;
}

/// Asks NVRTC for the offset, size and type of struct members. It compiles an extra kernel, the
/// probe, whose parameter types encode the answers (see memberProbeKernel()).
std::vector<TypeAnswer> probeMembers(Program program, int architecture, const std::string &typedefs,
                                     const std::vector<TypeQuestion> &questions)
{
    // The probe needs C++17, which is NVRTC's default.
    std::erase_if(program.options, [](const std::string &option) {
        return option.ends_with("c++03") || option.ends_with("c++11") || option.ends_with("c++14");
    });
    program.text = withPublicMembers(program.text);
    const std::vector<Parameter> found =
        probeKernel(program, architecture, memberProbeKernel(typedefs, questions), memberProbeName);
    std::vector<TypeAnswer> answers;
    for (std::size_t i = 0; i < found.size(); i += 3)
        answers.push_back({found[i].type.size - 1, found[i + 1].type.size - 1, found[i + 2].type});
    return answers;
}

} // namespace

int architectureFor(int computeCapability)
{
    int count = 0;
    checkNvrtc(nvrtcGetNumSupportedArchs(&count));
    std::vector<int> supported(count);
    checkNvrtc(nvrtcGetSupportedArchs(supported.data()));
    // Machine code also runs on later GPUs of the same major version.
    const auto later = std::ranges::upper_bound(supported, computeCapability);
    if (later != supported.begin() && later[-1] / 10 == computeCapability / 10)
        return later[-1];
    throw WorkError(
        Status::LaunchError,
        fmt::format("The GPU is sm_{}, but this program's NVRTC compiles only for sm_{} to sm_{}.",
                    computeCapability, supported.front(), supported.back()),
        fmt::format("Use the GPU through OpenCL, or build with {} CUDA Toolkit.",
                    later == supported.end() ? "a newer" : "an older"));
}

std::vector<std::filesystem::path> toolkitIncludes()
{
    namespace fs = std::filesystem;
    std::error_code ignored;
    const fs::path folder =
        fs::canonical(libraryAt(cudaFunction(CudaLibrary::Nvrtc, "nvrtcVersion")), ignored)
            .parent_path();
    for (const fs::path &include : {folder / "../include", folder / "../../include"}) {
        if (fs::exists(include / "cuda_fp16.h", ignored))
            return {include, include / "cccl"};
    }
    return {};
}

CompiledPtx compileToPtx(const Program &program, const std::vector<std::string> &kernels,
                         int architecture)
{
    const Outline outline(program, Api::Cuda, architecture);
    CompiledPtx compiled;
    try {
        compiled = compile(program, "", kernels, architecture);
    } catch (const WorkError &) {
        compiled = compileDeviceCode(program, kernels, architecture);
    }
    correctDebugCouplings(compiled, kernels, architecture);
    // Each probe compiles the whole program again, and several parameters often share a struct.
    std::map<std::string, std::vector<TypeAnswer>> answers;
    const TypeProbe probeType = [&](const std::string &typedefs,
                                    const std::vector<TypeQuestion> &questions) {
        const std::string probe = memberProbeKernel(typedefs, questions);
        if (!answers.contains(probe))
            answers.emplace(probe,
                            probeMembers(compiled.accepted, architecture, typedefs, questions));
        return answers.at(probe);
    };
    for (CompiledKernel &kernel : compiled.kernels) {
        completeSignature(kernel.signature, outline);
        resolveTypes(kernel.signature, outline, probeType);
        describeVariables(kernel.signature, outline,
                          std::bind_front(probeKernel, compiled.accepted, architecture), probeType);
        markImages(kernel.signature, kernel.textureUses);
    }
    return compiled;
}

std::string registerLimitFor(std::int64_t groupSize, std::int64_t most)
{
    return fmt::format("-maxrregcount={}",
                       std::min(65'536 / (ceilDiv(groupSize, 128) * 128) / 8 * 8, most));
}

std::string assemble(const std::string &ptx, const Program &program, int architecture)
{
    const CodeImage image = targetOfPtx(ptx);
    std::vector<std::string> options{
        fmt::format("-arch=sm_{}{}", std::max(image.architecture, architecture), image.suffix)};
    for (const std::string &option : program.options) {
        if (const std::size_t at = option.find("-maxrregcount="); at <= 1)
            options.push_back(option.substr(at));
        else if (isDebugOption(option))
            options.emplace_back("-g");
        else if (option == "-lineinfo")
            options.push_back(option);
    }

    nvJitLinkHandle handle = nullptr;
    const auto destroy = [](nvJitLinkHandle *owned) { nvJitLinkDestroy(owned); };
    const std::unique_ptr<nvJitLinkHandle, decltype(destroy)> owner(&handle);
    if (nvJitLinkCreate(&handle, static_cast<std::uint32_t>(options.size()),
                        pointersTo(options).data()) != NVJITLINK_SUCCESS ||
        nvJitLinkAddData(handle, NVJITLINK_INPUT_PTX, ptx.c_str(), ptx.size() + 1, "program") !=
            NVJITLINK_SUCCESS ||
        nvJitLinkComplete(handle) != NVJITLINK_SUCCESS) {
        throw WorkError(buildFailure(
            withoutFinalZero(readOutput(handle, nvJitLinkGetErrorLogSize, nvJitLinkGetErrorLog)),
            program.fileName));
    }
    return readOutput(handle, nvJitLinkGetLinkedCubinSize, nvJitLinkGetLinkedCubin);
}

} // namespace kwb
