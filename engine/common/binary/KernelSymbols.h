#pragma once

#include <string>
#include <vector>

// A binary knows a kernel by its symbol, which in C++ is a mangled name.

namespace kwb {

/// The parts of a demangled kernel name.
struct DemangledKernel {
    std::string name;                        ///< with namespaces and template arguments
    std::vector<std::string> parameterTypes; ///< as in "float const*"
    bool isMangled = false;                  ///< otherwise the types are unknown
};

DemangledKernel demangledKernel(const std::string &symbol);

/// For each symbol, the plainest name that chooses it: the name in the source, with the parameters'
/// types if it is overloaded.
std::vector<std::string> plainKernelNames(const std::vector<std::string> &symbols);

/// The index of the kernel that `wanted` names: by its symbol, by its demangled name with or
/// without the parameters' types, or by that name without namespaces or template arguments. An
/// empty name chooses the only kernel. Throws InputError unless exactly one kernel fits.
std::size_t findKernel(const std::vector<std::string> &symbols, const std::string &wanted,
                       const std::string &fileName);

} // namespace kwb
