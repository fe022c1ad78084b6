#include "control/scenario/guess/KernelUsage.h"

#include "common/model/Text.h"
#include "control/scenario/guess/KernelWalker.h"

#include <cmath>

namespace kwb {

std::string Magnitude::text(const std::string &unit) const
{
    std::vector<std::string> factors(degree, unit);
    if (const std::int64_t whole = std::llround(factor); whole > 1 || degree == 0)
        factors.insert(factors.begin(), std::to_string(std::max<std::int64_t>(whole, 1)));
    return joined(factors, " * ");
}

Magnitude Magnitude::covering(const Magnitude &other) const
{
    Magnitude larger = std::max(*this, other);
    if (larger.degree > 0)
        larger.offset = std::max(constantPart(), other.constantPart());
    // A lower power with a large factor is the greater term at the first sizes of a range.
    constexpr double largeFactor = 4096;
    constexpr double smallN = 32;
    const Magnitude &smaller = std::min(*this, other);
    if (smaller.degree == 1 && larger.degree == 2 && smaller.factor >= largeFactor)
        larger.factor = std::max(larger.factor, smaller.factor / smallN);
    return larger;
}

void IndexInputs::add(const IndexInputs &other)
{
    addAll(all, other.all);
    addAll(loaded, other.loaded);
    hasCustomLayout = hasCustomLayout || other.hasCustomLayout;
    followsId = followsId || other.followsId;
    varies = varies || other.varies;
}

bool KernelUsage::has(const std::string &parameter, Use use) const
{
    const auto found = uses.find(parameter);
    return found != uses.end() && found->second.contains(use);
}

std::optional<StatementInputs> KernelUsage::inputsBetween(std::size_t begin, std::size_t end) const
{
    std::optional<StatementInputs> all;
    for (const auto &[start, statement] : statements) {
        if (start >= end || statement.end <= begin)
            continue;
        StatementInputs &sum = all ? *all : all.emplace();
        addAll(sum.values, statement.values);
        addAll(sum.conditions, statement.conditions);
        addAll(sum.bounds, statement.bounds);
        for (const auto &[pointer, inputs] : statement.indices)
            sum.indices[pointer].add(inputs);
    }
    return all;
}

KernelUsage usageOf(const Outline &outline, const Signature &signature,
                    const UsageAssumptions &assumptions)
{
    if (!signature.sketch.empty()) {
        const Outline sketch({"", signature.sketch}, outline.api());
        const Declaration *function = sketch.function("sketch");
        return function ? KernelWalker(sketch, signature, assumptions).walk(*function)
                        : KernelUsage();
    }
    const Declaration *kernel = outline.function(signature.kernel);
    return kernel ? KernelWalker(outline, signature, assumptions).walk(*kernel) : KernelUsage();
}

} // namespace kwb
