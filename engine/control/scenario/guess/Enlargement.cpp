#include "control/scenario/guess/Enlargement.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/scenario/guess/Roles.h"

#include <fmt/core.h>

#include <algorithm>

namespace kwb {
namespace {

using Int = std::int64_t;

/// A buffer may be enlarged to this many bytes, or by this factor if that is more. An index beyond
/// both limits is garbage or has wrapped around, and says nothing about the size needed.
constexpr Int maxEnlargedBytes = Int{1} << 28;
constexpr Int maxEnlargementFactor = 64;

/// Whether the index is computed only from the kernel's own size parameters, and exceeds the buffer
/// only slightly. The kernel then knows the buffer's size, so the overrun is a real fault and not
/// the result of a size that was guessed too small.
bool overrunsStatedSize(const GuessReview &review, const Finding &finding,
                        const std::string &parameter, Int count)
{
    const KernelUsage &usage = review.usage();
    const auto statesSize = [&](const Parameter &each) { return review.statesSize(each.name); };
    const bool knowsSize = std::ranges::any_of(review.parameters(), statesSize) ||
                           usage.readsGridSize || usage.globalIdBounds.contains(review.plan().n);
    const StatementInputs inputs = review.inputsOf(finding);
    const auto index = inputs.indices.find(parameter);
    if (!knowsSize || index == inputs.indices.end() || index->second.hasCustomLayout ||
        usage.reach.at(parameter).degree == 0)
        return false;
    // An access such as edges[bins] or starts[n] reads the upper end of the last bin or row on
    // purpose, so the buffer does need one more element.
    const auto isGuard = [&](const std::string &name) { return usage.has(name, Use::Guard); };
    if (!index->second.varies && (holdsIntegers(findNamed(review.parameters(), parameter)->type) ||
                                  std::ranges::none_of(index->second.all, isGuard)))
        return false;
    const auto isStated = [&](const std::string &name) {
        const Argument &argument = review.argumentOf(name);
        return review.statesSize(name) ||
               (argument.kind == ArgumentKind::Value && argument.values == std::vector{Number()});
    };
    // A slight overrun is up to two fifths of the count, or one group. Two fifths cover a kernel
    // that steps by the four elements of a float3 where three were meant.
    const Int slack = std::max({count * 2 / 5, volume(review.plan().launches[0].local), Int{2}});
    return std::ranges::all_of(index->second.all, isStated) &&
           finding.accessedRange->highest < count + std::min(slack, count);
}

/// An expression for at least `needed` elements, such as "n * n + 2 * n". `unit` is the name to
/// use, and `value` is its current value. A remainder is rounded up to whole rows or planes, so
/// that the margin grows with `unit`.
std::string enlargedCount(Int needed, const std::string &unit, Int value)
{
    if (value < 2)
        return std::to_string(needed);
    Int power = value;
    int highest = 1;
    for (; highest < 3 && ceilDiv(needed, power) >= value; power *= value)
        ++highest;
    const auto term = [&](Int factor, int degree) {
        return Magnitude{degree, static_cast<double>(factor)}.text(unit);
    };
    const Int rest = needed % power;
    if (needed < power || rest == 0 || rest > power / 4)
        return term(ceilDiv(needed, power), highest);
    return term(needed / power, highest) + " + " + term(ceilDiv(rest, power / value), highest - 1);
}

/// The change that makes the parameter's memory large enough for the finding, if one is allowed.
std::optional<GuessChange> enlarged(const GuessReview &review, const Finding &finding,
                                    const Parameter &parameter)
{
    const Int needed = finding.accessedRange->highest + 1;
    const std::string &name = parameter.name;
    const Int elementBytes = std::max<Int>(parameter.type.size, 1);
    const BufferSpec *buffer = review.bufferOf(name);
    if (!buffer) {
        if (!review.argumentText(name).guessed || parameter.kind != ParameterKind::LocalMemory ||
            needed > review.device().localBytes / elementBytes ||
            static_cast<double>(needed) <= toDouble(review.argumentOf(name).values.at(0)))
            return std::nullopt;
        const Int groupSize = volume(review.plan().launches[0].local);
        return GuessChange{
            GuessChange::Part::Value, name,
            fmt::format("local({})", enlargedCount(needed, "group_size", groupSize))};
    }
    const Int count = findNamed(review.plan().buffers, buffer->name)->count;
    // A file of expected values fixes the size of its buffer.
    const bool isExpected = contains(review.scenario().checks, buffer->name,
                                     [](const CheckSpec &check) { return check.actual.text; });
    const Int limit =
        std::max(maxEnlargedBytes / elementBytes, saturatingProduct(count, maxEnlargementFactor));
    if (!buffer->count.guessed || isExpected || needed <= count || needed > limit ||
        (buffer->count.text == buffer->guessedCount &&
         overrunsStatedSize(review, finding, name, count)))
        return std::nullopt;
    return GuessChange{GuessChange::Part::Count, name, enlargedCount(needed, "n", review.plan().n)};
}

} // namespace

Revision enlargementFor(const GuessReview &review, const std::vector<Finding> &findings)
{
    // A larger buffer cannot cure a negative index.
    std::vector<Finding> overruns = filtered(findings, [](const Finding &each) {
        return each.accessedRange && each.accessedRange->lowest >= 0 &&
               each.accessedRange->highest < INT64_MAX;
    });
    // The later of two changes to a buffer wins, so the largest index must come last.
    std::ranges::sort(overruns, {}, [](const Finding &f) { return f.accessedRange->highest; });

    Revision revision;
    for (const Finding &finding : overruns) {
        const Parameter *parameter = review.parameterFor(finding);
        if (const auto change = parameter ? enlarged(review, finding, *parameter) : std::nullopt)
            extend(revision, {*change});
    }
    return revision;
}

} // namespace kwb
