#pragma once

#include "control/scenario/ScenarioValues.h"

namespace kwb {

/// Evaluates a buffer's type, size and fill. Throws InputError.
BufferPlan resolveBuffer(const BufferSpec &spec, ScenarioValues &values);

/// Looks up one of the scenario's structs or a built-in type. Throws InputError.
DataType resolveType(const Scenario &scenario, const std::string &name, Api api);

} // namespace kwb
