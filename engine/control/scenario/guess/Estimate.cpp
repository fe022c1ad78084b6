#include "control/scenario/guess/Estimate.h"

#include <algorithm>
#include <cmath>

namespace kwb {

Estimate Estimate::with(const Estimate &other, Magnitude newBound) const
{
    constexpr int highestDegree = 4;
    constexpr double largestFactor = 1e12;
    Estimate result = *this;
    result.bound = {std::clamp(newBound.degree, 0, highestDegree),
                    std::clamp(newBound.factor, 0.0, largestFactor)};
    result.constant = constant && other.constant;
    result.varies = varies || other.varies;
    result.fromId = fromId || other.fromId;
    result.groupId = false;
    result.parameters.insert(other.parameters.begin(), other.parameters.end());
    result.sizers.insert(other.sizers.begin(), other.sizers.end());
    result.pointer = pointer.empty() ? other.pointer : pointer;
    return result;
}

Estimate Estimate::apply(std::string_view operation, const Estimate &right) const
{
    const Magnitude &a = bound;
    Magnitude b = right.bound;
    if (operation == "<<" || operation == ">>") {
        b = {0, right.constant ? std::exp2(std::min(b.factor, 40.0)) : 1};
        operation = operation == "<<" ? "*" : "/";
    }

    Magnitude combined = std::max(a, b);
    if (operation == "+" && a.degree == b.degree)
        combined.factor = a.factor + b.factor;
    else if (operation == "-")
        combined = constant && right.constant ? Magnitude{0, a.factor - b.factor} : a;
    else if (operation == "*")
        combined = {a.degree + b.degree, a.factor * b.factor};
    else if (operation == "/")
        combined = {a.degree - b.degree, a.factor / std::max(b.factor, 1e-6)};
    else if (operation == "%" || operation == "&" || operation == "min")
        combined = std::min(a, b);

    Estimate result = with(right, combined);
    // What multiplies or limits something that varies is a stride or a bound.
    if (operation == "*" || operation == "%" || operation == "min") {
        if (varies)
            result.sizers.insert(right.parameters.begin(), right.parameters.end());
        if (right.varies && operation != "%")
            result.sizers.insert(parameters.begin(), parameters.end());
    }
    if (result.varies)
        result.parameters.clear();
    return result;
}

} // namespace kwb
