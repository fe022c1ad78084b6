#include "common/platform/System.h"

#include <cstdlib>
#include <cxxabi.h>
#include <memory>

namespace kwb {

std::optional<std::string> demangled(const std::string &symbol)
{
    const std::unique_ptr<char, decltype(&std::free)> name(
        abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
    return name && symbol.starts_with("_Z") ? std::optional<std::string>(name.get()) : std::nullopt;
}

} // namespace kwb
