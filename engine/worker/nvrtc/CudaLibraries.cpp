#include "worker/nvrtc/CudaLibraries.h"

#include "worker/execution/WorkError.h"

#include <fmt/core.h>
#include <nvJitLink.h>
#include <nvrtc.h>

namespace kwb {
namespace {

constexpr int toolkitMajor = KWB_CUDA_MAJOR;

WorkError missingLibrary(CudaLibrary library, const std::filesystem::path &file)
{
    if (library == CudaLibrary::Driver)
        return {Status::LaunchError,
                fmt::format("No CUDA driver is installed ({} was not found).", file.string()),
                "CUDA needs an NVIDIA GPU and its driver."};
    return {Status::LaunchError,
            fmt::format("CUDA Toolkit {} was not found ({}).", toolkitMajor, file.string()),
            fmt::format("Install it (https://developer.nvidia.com/cuda-downloads), or add the "
                        "folder of that library to {}.",
                        librarySearchVariable)};
}

} // namespace

void *cudaFunction(CudaLibrary library, const char *name)
{
    std::vector<std::filesystem::path> paths = cudaLibraryPaths(library, toolkitMajor);
    if (library != CudaLibrary::Driver) // The toolkit of the build comes before the usual folders.
        paths.insert(paths.begin() + 1, KWB_CUDA_LIBRARY_DIR / paths[0]);
    for (const std::filesystem::path &path : paths) {
        if (!loadLibrary(path))
            continue;
        try {
            return loadFunction(path, name);
        } catch (const std::runtime_error &) {
            throw WorkError(Status::LaunchError,
                            fmt::format("{} is too old: it lacks {}.", path.string(), name),
                            library == CudaLibrary::Driver ? "Update NVIDIA's driver."
                                                           : "Update the CUDA Toolkit.");
        }
    }
    throw missingLibrary(library, paths[0]);
}

} // namespace kwb

// nvJitLink.h has inline functions, which call others with the toolkit's version in their names.
#define KWB_JOINED(name, version) __##name##_##version
#define KWB_VERSIONED(name, version) KWB_JOINED(name, version)
#define KWB_FORWARD_JIT_LINK(name, count)                                                          \
    KWB_FORWARD(JitLink, KWB_VERSIONED(name, KWB_CUDA_VERSION_SUFFIX), count)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
KWB_FORWARD(Nvrtc, nvrtcAddNameExpression, 2)
KWB_FORWARD(Nvrtc, nvrtcCompileProgram, 3)
KWB_FORWARD(Nvrtc, nvrtcCreateProgram, 6)
KWB_FORWARD(Nvrtc, nvrtcDestroyProgram, 1)
KWB_FORWARD(Nvrtc, nvrtcGetErrorString, 1)
KWB_FORWARD(Nvrtc, nvrtcGetLoweredName, 3)
KWB_FORWARD(Nvrtc, nvrtcGetNumSupportedArchs, 1)
KWB_FORWARD(Nvrtc, nvrtcGetPTX, 2)
KWB_FORWARD(Nvrtc, nvrtcGetPTXSize, 2)
KWB_FORWARD(Nvrtc, nvrtcGetProgramLog, 2)
KWB_FORWARD(Nvrtc, nvrtcGetProgramLogSize, 2)
KWB_FORWARD(Nvrtc, nvrtcGetSupportedArchs, 1)
KWB_FORWARD_JIT_LINK(nvJitLinkAddData, 5)
KWB_FORWARD_JIT_LINK(nvJitLinkComplete, 1)
KWB_FORWARD_JIT_LINK(nvJitLinkCreate, 3)
KWB_FORWARD_JIT_LINK(nvJitLinkDestroy, 1)
KWB_FORWARD_JIT_LINK(nvJitLinkGetErrorLog, 2)
KWB_FORWARD_JIT_LINK(nvJitLinkGetErrorLogSize, 2)
KWB_FORWARD_JIT_LINK(nvJitLinkGetLinkedCubin, 2)
KWB_FORWARD_JIT_LINK(nvJitLinkGetLinkedCubinSize, 2)
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
