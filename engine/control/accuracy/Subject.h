#pragma once

#include "control/accuracy/Formula.h"

#include <cmath>

namespace kwb {

/// What the user asks of `kwb accuracy`, as it is typed.
struct AccuracyRequest {
    std::string function;
    std::string expression; ///< or this, in the device's language
    std::string against;
    std::string type = "float";
    std::string from; ///< of x; empty for no end
    std::string to;
    std::string samples = "auto";
    std::string seed = "1";
    std::vector<std::string> options;
};

/// The error that an API's documentation allows, measured from the exact value.
struct Bound {
    double ulp = 0;
    double ulpPerX = 0;  ///< rounded down, and added
    double absolute = 0; ///< if set, holds in place of these where x is within the domain
    double from = -HUGE_VAL;
    double to = HUGE_VAL;
    bool onlyInDomain = false;

    /// In ULP; infinite where nothing is promised.
    double at(double x, double sizeOfUlp) const;
    std::string text() const;
};

/// A request worked out for one device.
struct Subject {
    std::string name;
    std::string code; ///< an expression in x, y, z and w
    Formula reference;
    Scalar type = Scalar::Float;
    int arity = 1;
    bool wholeY = false;   ///< as for pown
    bool isPower = false;  ///< so that most exponents give zero or infinity
    bool mayFlush = false; ///< denormal arguments and results to zero
    std::optional<Bound> bound;
    double from = -HUGE_VAL;
    double to = HUGE_VAL;
    std::optional<std::int64_t> samples;
    std::uint64_t seed = 1;
    std::vector<std::string> options;

    /// Throws InputError.
    static Subject of(const AccuracyRequest &request, const Device &device);
};

/// The functions that can be asked for by name, with their native and fast forms.
std::vector<std::string> accuracyFunctions(Api api);

} // namespace kwb
