#pragma once

#include "control/scenario/Scenario.h"

namespace kwb {

/// Works out a valid scenario for one device and one n. Throws InputError if a value is impossible
/// there, such as a negative count or a number too large for its buffer's type.
Plan resolve(const Scenario &scenario, const Device &device, std::int64_t n);

/// Only what a compiler needs. The scenario need not have launches yet.
Program resolveProgram(const Scenario &scenario, const SourceSpec &source, const Device &device,
                       std::int64_t n);

DataType resolveType(const Scenario &scenario, const std::string &name, Api api);

/// "n" and the device's properties.
std::vector<std::string> builtInNames();

} // namespace kwb
