#include "control/accuracy/Accuracy.h"

#include <algorithm>
#include <bit>

namespace kwb {
namespace {

/// Enough for exp(x) - 1 at the smallest float, or double.
int bitsFor(const Subject &subject)
{
    if (!subject.reference.mayCancel())
        return Exact::usualBits;
    return subject.type == Scalar::Float ? 384 : 1280;
}

/// About a thousand parts, even in the number of values that each has.
std::int64_t partOf(double x, const Subject &subject)
{
    const double largest = toDouble(largestOf(subject.type));
    const auto place = [&](double value) {
        const double size = std::min(std::abs(value), largest);
        const auto bits = subject.type == Scalar::Float
                              ? std::bit_cast<std::uint32_t>(static_cast<float>(size))
                              : std::bit_cast<std::uint64_t>(size);
        return std::copysign(static_cast<double>(bits), value);
    };
    return std::llround(1024 * (place(x) - place(subject.from)) /
                        std::max(1.0, place(subject.to) - place(subject.from)));
}

} // namespace

void Accuracy::add(std::span<const double> values, std::int64_t standsFor)
{
    Case judged{{values.begin(), values.begin() + subject.arity}, values.back()};
    std::vector<Exact> at;
    at.reserve(judged.arguments.size());
    for (const double argument : judged.arguments)
        at.emplace_back(argument, bitsFor(subject));
    const Exact exact = subject.reference.evaluate(at);
    judged.exact = exact.rounded(Scalar::Double);
    judged.nearest = exact.rounded(subject.type);
    judged.ulp = exact.errorOf(judged.result, subject.type);

    const auto isDenormal = [](double value) { return value != 0 && std::abs(value) < 0x1p-126; };
    if (subject.mayFlush && (std::ranges::any_of(judged.arguments, isDenormal) ||
                             (judged.result == 0 && std::abs(judged.exact) < 0x1p-126)))
        return;
    const double x = judged.arguments[0];
    const double allowed = subject.bound ? subject.bound->at(x, exact.ulp(subject.type)) : 1;
    if (!judged.ulp) {
        if (standsFor == 0 || (subject.bound && subject.bound->onlyInDomain && std::isinf(allowed)))
            return;
        wrongSpecials += standsFor;
        if (wrongExamples.size() < mostExamples)
            wrongExamples.push_back(judged);
        return;
    }

    judged.shareOfBound = *judged.ulp > 0 ? *judged.ulp / allowed : 0;
    // Of two that are equally bad, as at x and -x, the positive one is the easier to read.
    if (!worst || judged.ulp >= worst->ulp)
        worst = judged;
    if (!furthestPastBound || judged.shareOfBound > furthestPastBound->shareOfBound)
        furthestPastBound = judged;
    if (!std::isfinite(x))
        return;
    Case &shown = curve.emplace(partOf(x, subject), judged).first->second;
    if (judged.ulp > shown.ulp)
        shown = judged;
}

AccuracyVerdict Accuracy::verdict() const
{
    if (!isComplete)
        return AccuracyVerdict::Failed;
    if (!subject.bound)
        return AccuracyVerdict::NoBound;
    const bool past = furthestPastBound && furthestPastBound->shareOfBound > 1;
    return past || wrongSpecials > 0 ? AccuracyVerdict::Exceeds : AccuracyVerdict::Within;
}

} // namespace kwb
