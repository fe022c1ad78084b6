#pragma once

#include "common/model/Plan.h"
#include "common/model/Signature.h"

namespace kwb {

/// Where a binary does not state a parameter's type (see Parameter::isInferred), the argument
/// decides. Returns the parameter that takes this argument: a pointer for a buffer, a
/// floating-point number for a decimal, and so on. A size that is known is kept. `buffer` is the
/// buffer that the argument names, if any.
Parameter adaptedTo(const Argument &argument, const BufferPlan *buffer, Parameter parameter);

} // namespace kwb
