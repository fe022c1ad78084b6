#pragma once

#include "worker/execution/Backend.h"

namespace kwb {

/// A Context that can run Instrument::SourceChecks, with the builds that it has kept.
class SourceChecker
{
public:
    virtual ~SourceChecker() = default;

    virtual Diagnosis checkSource(Monitor &monitor, const Diagnose &request) = 0;
};

} // namespace kwb
