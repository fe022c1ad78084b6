#pragma once

#include <string>
#include <vector>

namespace kwb {

/// A kernel's name for the user: demangled, and without its return type and parameters.
std::string readableKernelName(const std::string &symbol);

/// The types of a kernel's parameters, such as "float const*". Empty if the symbol is not mangled.
std::vector<std::string> parameterTypesOf(const std::string &symbol);

/// Whether the user's `text` names the kernel: as its symbol, as its readable name, or as that name
/// without template arguments, with or without its namespaces.
bool namesKernel(std::string_view text, const std::string &symbol);

} // namespace kwb
