#include "common/platform/System.h"

#include <dlfcn.h>

namespace kwb {

const char *const librarySearchVariable = "LD_LIBRARY_PATH";

bool isWindows()
{
    return false;
}

std::string libraryFileName(const std::string &name)
{
    return "lib" + name + ".so";
}

bool loadLibrary(const std::filesystem::path &library)
{
    return dlopen(library.c_str(), RTLD_NOW) != nullptr;
}

void *loadFunction(const std::filesystem::path &library, const char *name)
{
    void *handle = dlopen(library.c_str(), RTLD_NOW);
    void *function = handle ? dlsym(handle, name) : nullptr;
    if (!function)
        throw std::runtime_error(dlerror());
    return function;
}

std::filesystem::path libraryAt(const void *address)
{
    Dl_info library{};
    return dladdr(address, &library) != 0 ? library.dli_fname : "";
}

std::vector<std::filesystem::path> cudaLibraryPaths(CudaLibrary library, int major)
{
    if (library == CudaLibrary::Driver)
        return {"libcuda.so.1"};
    const std::string version = std::to_string(major);
    const std::string name =
        libraryFileName(library == CudaLibrary::Nvrtc ? "nvrtc" : "nvJitLink") + '.' + version;
    return {name, "/usr/local/cuda-" + version + "/lib64/" + name, "/usr/local/cuda/lib64/" + name};
}

} // namespace kwb
