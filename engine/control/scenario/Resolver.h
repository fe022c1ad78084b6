#pragma once

#include "control/scenario/Configurations.h"

namespace kwb {

/// Whether a launch has one argument for each parameter, as a worker needs it, or one for each of
/// the scenario's arguments, of which several may be members of one struct.
enum class Members { Joined, Apart };

/// Evaluates a valid scenario for one device and one n. Each tuning axis, a list of values to try
/// such as [8, 16], takes its first value. Throws InputError if a value is impossible, such as a
/// negative count or a number too large for its buffer's type.
Plan resolve(const Scenario &scenario, const Device &device, std::int64_t n,
             Members members = Members::Joined);

/// Whether the configuration meets all of the scenario's `where` constraints. Throws InputError if
/// a constraint cannot be evaluated.
bool satisfiesConstraints(const Scenario &scenario, const Configuration &configuration,
                          const Device &device, std::int64_t n);

/// Resolves only what a compiler needs, so the scenario need not have launches yet. `source` must
/// be an element of `scenario.sources`.
Program resolveProgram(const Scenario &scenario, const SourceSpec &source, const Device &device,
                       std::int64_t n, const Configuration &configuration = {});

/// The programs for the first few values of each tuning axis. The caller can try them in turn to
/// find a program that builds.
std::vector<Program> candidatePrograms(const Scenario &scenario, const SourceSpec &source,
                                       const Device &device, std::int64_t n);

} // namespace kwb
