#include "control/scenario/guess/Estimate.h"

#include <algorithm>
#include <cmath>

namespace kwb {
namespace {

Magnitude sumOf(const Magnitude &a, const Magnitude &b)
{
    if (a.degree == b.degree || a.factor == 0 || b.factor == 0)
        return {(a.factor > b.factor ? a : b).degree, a.factor + b.factor, a.offset + b.offset};
    return {std::max(a, b).degree, std::max(a, b).factor, a.constantPart() + b.constantPart()};
}

Magnitude combinedBound(std::string_view operation, const Estimate &left, const Estimate &right)
{
    Magnitude a = left.bound;
    Magnitude b = right.bound;
    if (operation == "<<" || operation == ">>") {
        b = {0, right.constant ? std::exp2(std::min(b.factor, 40.0)) : 1};
        operation = operation == "<<" ? "*" : "/";
    }
    if (operation == "+") {
        Magnitude &index = left.pointer.empty() ? a : b;
        index = index.times((left.pointer.empty() ? right : left).unit);
        return sumOf(a, b);
    }
    if (operation == "-")
        return left.constant && right.constant ? Magnitude{0, a.factor - b.factor} : a;
    if (operation == "*")
        return a.degree == 0   ? b.times(a.factor)
               : b.degree == 0 ? a.times(b.factor)
                               : Magnitude{a.degree + b.degree, a.factor * b.factor};
    if (operation == "/")
        return {a.degree - b.degree, a.factor / std::max(b.factor, 1e-6),
                b.degree == 0 ? a.offset / std::max(b.factor, 1e-6) : 0};
    if (operation == "%" || operation == "&" || operation == "min")
        return std::min(a, b);
    return std::max(a, b);
}

} // namespace

void addAll(NameSet &names, const NameSet &more)
{
    names.insert(more.begin(), more.end());
}

Estimate Estimate::merged(const Estimate &other, Magnitude newBound) const
{
    constexpr int highestDegree = 6;
    constexpr double largestFactor = 1e12;
    Estimate result = *this;
    result.bound = {newBound.factor > 0 ? std::clamp(newBound.degree, 0, highestDegree) : 0,
                    std::clamp(newBound.factor, 0.0, largestFactor),
                    newBound.factor > 0 ? std::min(newBound.offset, largestFactor) : 0};
    result.constant = constant && other.constant;
    result.varies = varies || other.varies;
    result.fromId = fromId || other.fromId;
    result.isDividedBySize = isDividedBySize || other.isDividedBySize;
    result.isGroupId = false;
    result.localAxis = -1;
    result.rowLength = 0;
    result.isPaddedSize = false;
    addAll(result.parameters, other.parameters);
    addAll(result.sizeCandidates, other.sizeCandidates);
    addAll(result.offsetCandidates, other.offsetCandidates);
    result.inputs.add(other.inputs);
    if (object.empty() && members.empty()) {
        result.object = other.object;
        result.members = other.members;
    }
    if (pointer.empty()) {
        result.pointer = other.pointer;
        result.unit = other.unit;
    }
    return result;
}

Estimate Estimate::apply(std::string_view operation, const Estimate &right) const
{
    Estimate result = merged(right, combinedBound(operation, *this, right));
    // A parameter that multiplies a varying value is a stride, and one that limits it is a bound.
    if (operation == "*" || operation == "%" || operation == "min") {
        if (varies)
            addAll(result.sizeCandidates, right.parameters);
        if (right.varies && operation != "%")
            addAll(result.sizeCandidates, parameters);
    }
    if (operation == "+") {
        addAll(result.offsetCandidates, result.parameters);
        result.isPaddedSize = !result.varies && result.bound.degree > 0;
    }
    if (operation == "/" && fromId && right.bound.degree > 0)
        result.isDividedBySize = true;
    if (operation == "-" && right.constant)
        result.isPaddedSize = isPaddedSize;
    // Multiplying by a padded size implies padded rows, and dividing an id by a large constant
    // implies blocks.
    constexpr double smallestBlock = 8;
    if ((operation == "*" && (isPaddedSize || right.isPaddedSize)) ||
        (operation == "/" && fromId && right.constant && right.bound.factor >= smallestBlock))
        result.inputs.hasCustomLayout = true;
    if (operation == "%" || operation == "&")
        result.inputs.loaded =
            operation == "&" && bound < right.bound ? inputs.loaded : right.inputs.loaded;
    if ((operation == "-" || operation == "/" || operation == ">>") && !parameters.empty())
        result.parameters = parameters;
    if (result.varies || !result.pointer.empty())
        result.parameters.clear();
    return result;
}

} // namespace kwb
