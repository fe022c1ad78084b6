#pragma once

#include "common/model/Plan.h"
#include "control/accuracy/Subject.h"

namespace kwb {

enum class Method {
    Exhaustive, ///< every float, screened on the device in double precision
    Sampled,    ///< edge cases and seeded samples, screened in the same way
    Host        ///< fewer of those, each judged by MPFR
};
template <>
inline constexpr std::array enumNames<Method> = {"exhaustive", "sampled", "host"};

/// The device's part of measuring accuracy (screen.h). It leaves the buffer `cases`, with the
/// arguments and the result of each case for MPFR to judge. If it screens, those are three for each
/// stretch of inputs: the worst, the furthest past the bound, and the first wrong special case; and
/// the buffer `counts` has how many of the stretch's special cases are wrong.
struct Screening {
    static constexpr int casesPerStretch = 3;
    static constexpr int valuesPerCase = 5;

    Method method = Method::Exhaustive;
    std::int64_t inputs = 0;
    std::int64_t cases = 0;
    Plan plan;

    static Screening of(const Subject &subject, const Device &device);
};

} // namespace kwb
