#include "common/platform/System.h"

#include <cstdlib>
#include <cxxabi.h>
#include <dlfcn.h>
#include <memory>

namespace kwb {

std::string libraryFileName(const std::string &name)
{
    return "lib" + name + ".so";
}

void *loadFunction(const std::filesystem::path &library, const char *name)
{
    void *handle = dlopen(library.c_str(), RTLD_NOW);
    void *function = handle ? dlsym(handle, name) : nullptr;
    if (!function)
        throw std::runtime_error(dlerror());
    return function;
}

std::filesystem::path libraryWith(const char *function)
{
    Dl_info library{};
    return dladdr(dlsym(RTLD_DEFAULT, function), &library) != 0 ? library.dli_fname : "";
}

std::optional<std::string> demangled(const std::string &symbol)
{
    const std::unique_ptr<char, decltype(&std::free)> name(
        abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
    return name && symbol.starts_with("_Z") ? std::optional<std::string>(name.get()) : std::nullopt;
}

} // namespace kwb
