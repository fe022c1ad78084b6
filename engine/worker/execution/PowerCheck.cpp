#include "worker/execution/PowerCheck.h"

#include "common/exact/Exact.h"
#include "common/model/Text.h"
#include "worker/execution/ComparisonRecord.h"
#include "worker/references/Comparison.h"

#include <fmt/core.h>

#include <cmath>

namespace kwb {
namespace {

using Buffer = BufferSet::Buffer;

/// The largest error, in ULP, that OpenCL allows for pow, powr and pown.
constexpr double defaultUlpBound = 16;
constexpr std::size_t maxSpecialExamples = 8;

Scalar scalarOf(const Buffer &buffer)
{
    return buffer.plan.type.fields[0].scalar;
}

double initialValue(const Buffer &buffer, std::int64_t index)
{
    std::array<char, sizeof(double)> bytes{};
    buffer.filler->write(index, std::span(bytes).first(buffer.plan.type.size));
    return toDouble(load(scalarOf(buffer), bytes.data()));
}

/// Counts the wrong values of one buffer of powers, and words the findings about them.
class PowerCheck
{
public:
    PowerCheck(const CheckPlan &check, const Buffer &actual, const Buffer &bases,
               const Buffer &exponents)
        : m_reference(check.reference), m_ulpBound(check.tolerance.value_or(defaultUlpBound)),
          m_actual(actual), m_bases(bases), m_exponents(exponents), m_type(scalarOf(actual)),
          m_record(ComparisonRecord::restart(actual.record))
    {}

    CheckOutcome run()
    {
        m_actual.forEachBlock([&](std::int64_t first, std::span<char> block) {
            const std::int64_t size = sizeOf(m_type);
            std::vector<char> expected(block.size());
            for (std::int64_t at = 0; at < std::ssize(block); at += size)
                store(m_type, checkValue(first + at / size, toDouble(load(m_type, &block[at]))),
                      &expected[at]);
            if (m_record)
                m_record->addBlock(first * size, block, expected);
        });
        m_outcome.buffer = m_actual.name;
        m_outcome.wrongCount = m_inexact.count + m_special.count;
        if (m_worstUlp >= 0)
            m_outcome.worstUlp = std::ceil(m_worstUlp * 100) / 100;
        report(
            m_inexact,
            fmt::format("off by more than {:g} ULP, and by up to {:.3g}", m_ulpBound, m_worstUlp),
            "Use the built-in power function. The error of a formula such as exp(y * log(x)) "
            "grows with the exponent.");
        report(m_special, "wrong about a NaN, an infinity or a zero",
               "Negative bases, zeros, infinities and NaN have rules of their own, which the "
               "built-in power functions follow.");
        return m_outcome;
    }

private:
    /// The values that are wrong in one particular way.
    struct WrongValues {
        std::int64_t count = 0;
        std::int64_t first = 0;
        std::vector<std::string> examples;
    };

    /// Returns the correctly rounded value.
    double checkValue(std::int64_t index, double value)
    {
        const double x = initialValue(m_bases, index);
        const double y = initialValue(m_exponents, index);
        Exact power(x);
        (m_reference == Reference::Pow ? mpfr_pow : exactPowr)(power.get(), power.get(),
                                                               Exact(y).get(), MPFR_RNDN);
        const std::optional<double> error = power.errorOf(value, m_type);
        m_worstUlp = std::max(m_worstUlp, error.value_or(-1));
        const double wanted = power.rounded(m_type);
        if (error && *error <= m_ulpBound)
            return wanted;

        if (m_record)
            m_record->addWrong(index);
        if (m_outcome.mismatches.size() < Comparison::mostKept)
            m_outcome.mismatches.push_back({m_actual.name, index * sizeOf(m_type), m_type, wanted,
                                            m_ulpBound * power.ulp(m_type)});
        WrongValues &wrong = error ? m_inexact : m_special;
        if (wrong.count++ == 0)
            wrong.first = index;
        if (wrong.examples.size() < (error ? 2 : maxSpecialExamples))
            wrong.examples.push_back(fmt::format(
                "{}({}, {}) gave {}, not {}", nameOf(m_reference), toText(scalarOf(m_bases), x),
                toText(scalarOf(m_exponents), y), toText(m_type, value), toText(m_type, wanted)));
        return wanted;
    }

    void report(const WrongValues &wrong, const std::string &how, const char *advice)
    {
        if (wrong.count == 0)
            return;
        Finding &finding = m_outcome.findings.emplace_back(Finding::forStatus(
            Status::WrongResult, Stage::Check,
            fmt::format("By MPFR, {} of {} in buffer '{}' {} {}: {}{}.", digitGrouped(wrong.count),
                        countText(m_actual.plan.count, "value"), m_actual.name,
                        wrong.count == 1 ? "is" : "are", how, joined(wrong.examples, "; "),
                        wrong.count > std::ssize(wrong.examples) ? "; and more" : ""),
            advice));
        finding.count = wrong.count;
        finding.buffer = m_actual.name;
        finding.index = wrong.first;
    }

    Reference m_reference;
    double m_ulpBound;
    const Buffer &m_actual;
    const Buffer &m_bases;
    const Buffer &m_exponents;
    Scalar m_type;
    ComparisonRecord *m_record; ///< may be null
    double m_worstUlp = -1;     ///< negative until an error has been measured
    WrongValues m_inexact;      ///< off by more than the bound
    WrongValues m_special;      ///< wrong about a NaN, an infinity or a zero
    CheckOutcome m_outcome;
};

} // namespace

CheckOutcome checkPowers(const CheckPlan &check, const Buffer &actual, const Buffer &bases,
                         const Buffer &exponents)
{
    return PowerCheck(check, actual, bases, exponents).run();
}

} // namespace kwb
