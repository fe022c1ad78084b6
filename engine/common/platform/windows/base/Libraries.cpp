#include "common/platform/System.h"

#include "common/platform/windows/base/Win32.h"

#include <cstdlib>

namespace kwb {
namespace {

HMODULE loadedModule(std::filesystem::path library)
{
    // NVRTC later loads a library from its own folder, by name alone.
    if (library.make_preferred().is_absolute() &&
        GetFileAttributesW(library.c_str()) != INVALID_FILE_ATTRIBUTES)
        SetDllDirectoryW(library.parent_path().c_str());
    return LoadLibraryW(library.c_str());
}

} // namespace

const char *const librarySearchVariable = "PATH";

bool isWindows()
{
    return true;
}

std::string libraryFileName(const std::string &name)
{
    return name + ".dll";
}

bool loadLibrary(const std::filesystem::path &library)
{
    return loadedModule(library) != nullptr;
}

void *loadFunction(const std::filesystem::path &library, const char *name)
{
    const HMODULE module = loadedModule(library);
    const FARPROC function = module ? GetProcAddress(module, name) : nullptr;
    requireSuccess(function != nullptr);
    return reinterpret_cast<void *>(function);
}

std::filesystem::path libraryAt(const void *address)
{
    HMODULE module = nullptr;
    if (!GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                                GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                            static_cast<const wchar_t *>(address), &module))
        return {};
    std::wstring path(UNICODE_STRING_MAX_CHARS, L'\0');
    path.resize(GetModuleFileNameW(module, path.data(), UNICODE_STRING_MAX_CHARS));
    return path;
}

std::vector<std::filesystem::path> cudaLibraryPaths(CudaLibrary library, int major)
{
    if (library == CudaLibrary::Driver)
        return {"nvcuda.dll"};
    const std::string name =
        libraryFileName((library == CudaLibrary::Nvrtc ? "nvrtc64_" : "nvJitLink_") +
                        std::to_string(major) + "0_0");
    std::vector<std::filesystem::path> paths{name};
    // The toolkit's installer sets this variable. Version 13 has moved the libraries to bin\x64.
    if (const wchar_t *toolkit = _wgetenv(L"CUDA_PATH")) {
        for (const char *folder : {"bin/x64", "bin"})
            paths.push_back(std::filesystem::path(toolkit) / folder / name);
    }
    return paths;
}

} // namespace kwb
