#pragma once

#include <string>

namespace kwb {

/// Whether a line of code calls exp, and only in divisors like (1 + exp(x)). An overflow there is
/// harmless: the infinite divisor gives 0, which is the logistic function's limit.
bool usesExpOnlyInLogistic(const std::string &code);

} // namespace kwb
