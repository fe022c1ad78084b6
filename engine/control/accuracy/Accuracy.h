#pragma once

#include "common/model/Finding.h"
#include "control/accuracy/Screening.h"

#include <map>

namespace kwb {

/// One input, as MPFR judged it.
struct Case {
    std::vector<double> arguments;
    double result = 0;
    double exact = 0;          ///< rounded to a double
    double nearest = 0;        ///< rounded to the type
    std::optional<double> ulp; ///< empty for a wrong special case
    double shareOfBound = 0;
};

enum class AccuracyVerdict { Within, Exceeds, NoBound, Failed };
template <>
inline constexpr std::array enumNames<AccuracyVerdict> = {"within", "exceeds", "no-bound",
                                                          "failed"};

/// How accurate a subject is on one device.
struct Accuracy {
    static constexpr std::size_t mostExamples = 10;

    Device device;
    Subject subject;
    Method method = Method::Exhaustive;
    std::int64_t inputs = 0;
    std::vector<Finding> findings; ///< why it could not be measured
    bool isComplete = false;

    std::optional<Case> worst;
    std::optional<Case> furthestPastBound;
    std::int64_t wrongSpecials = 0;
    std::vector<Case> wrongExamples;
    /// The worst case of each part of the range of x, in order.
    std::map<std::int64_t, Case> curve;

    /// Judges a case, which if it is a wrong special one stands for that many.
    void add(std::span<const double> values, std::int64_t standsFor);
    AccuracyVerdict verdict() const;
};

} // namespace kwb
