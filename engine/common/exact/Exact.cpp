#include "common/exact/Exact.h"

#include <algorithm>
#include <cmath>

namespace kwb {
namespace {

/// If only one of a result and the rounded true value overflows to infinity, they may be this many
/// ULP apart. Beyond that, errorOf() reports a wrong infinity instead of an error in ULP.
constexpr double maxUlpToInfinity = 16384;

/// An IEEE 754 format. Exponents follow MPFR: a number is a fraction in [0.5, 1) times a power of
/// two.
struct FloatFormat {
    long significandBits;
    long smallestNormalExponent;
    long largestExponent;
};

FloatFormat formatOf(Scalar type)
{
    if (type == Scalar::Half)
        return {11, -13, 16};
    if (type == Scalar::BFloat16)
        return {8, -125, 128};
    return type == Scalar::Float ? FloatFormat{24, -125, 128} : FloatFormat{53, -1021, 1024};
}

long ulpExponent(mpfr_srcptr value, Scalar type)
{
    const FloatFormat format = formatOf(type);
    const long exponent =
        mpfr_regular_p(value) ? mpfr_get_exp(value) : format.smallestNormalExponent;
    return std::clamp(exponent, format.smallestNormalExponent, format.largestExponent) -
           format.significandBits;
}

/// Frees, when a thread ends, the constants and scratch numbers that MPFR caches for that thread.
struct ThreadCache {
    ~ThreadCache() { mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE); }
};

} // namespace

Exact::Exact(double value, int bits)
{
    thread_local const ThreadCache cache;
    mpfr_init2(m_value, bits);
    mpfr_set_d(m_value, value, MPFR_RNDN);
}

Exact::Exact(const Exact &other) : Exact(0, static_cast<int>(mpfr_get_prec(other.m_value)))
{
    mpfr_set(m_value, other.m_value, MPFR_RNDN);
}

Exact::~Exact()
{
    mpfr_clear(m_value);
}

double Exact::rounded(Scalar type) const
{
    const long exponent = ulpExponent(m_value, type);
    Exact steps;
    mpfr_mul_2si(steps.get(), m_value, -exponent, MPFR_RNDN);
    mpfr_rint(steps.get(), steps.get(), MPFR_RNDN);
    const double value = std::ldexp(mpfr_get_d(steps.get(), MPFR_RNDN), static_cast<int>(exponent));
    return std::abs(value) > toDouble(largestOf(type)) ? std::copysign(HUGE_VAL, value) : value;
}

double Exact::ulp(Scalar type) const
{
    return std::ldexp(1.0, static_cast<int>(ulpExponent(m_value, type)));
}

std::optional<double> Exact::errorOf(double value, Scalar type) const
{
    const double nearest = rounded(type);
    const bool same = std::isnan(nearest)
                          ? std::isnan(value)
                          : value == nearest && std::signbit(value) == std::signbit(nearest);
    if (!mpfr_regular_p(m_value) || std::isnan(value) || (same && std::isinf(value)))
        return same ? std::optional(0.0) : std::nullopt;

    const auto clampedToRange = [&](Exact number) {
        if (mpfr_inf_p(number.get()) ||
            (mpfr_regular_p(number.get()) &&
             mpfr_get_exp(number.get()) > formatOf(type).largestExponent))
            mpfr_set_si_2exp(number.get(), mpfr_sgn(number.get()), formatOf(type).largestExponent,
                             MPFR_RNDN);
        return number;
    };
    Exact difference;
    mpfr_sub(difference.get(), clampedToRange(*this).get(), clampedToRange(Exact(value)).get(),
             MPFR_RNDN);
    mpfr_mul_2si(difference.get(), difference.get(), -ulpExponent(m_value, type), MPFR_RNDN);
    const double error = std::abs(mpfr_get_d(difference.get(), MPFR_RNDN));
    return (std::isinf(value) || std::isinf(nearest)) && error > maxUlpToInfinity
               ? std::nullopt
               : std::optional(std::min(error, 1e300));
}

int exactPowr(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding)
{
    if (mpfr_nan_p(x) || mpfr_nan_p(y) || mpfr_sgn(x) < 0 ||
        (mpfr_zero_p(y) && !mpfr_regular_p(x)) || (mpfr_inf_p(y) && mpfr_cmp_d(x, 1) == 0)) {
        mpfr_set_nan(result);
        return 0;
    }
    mpfr_abs(result, x, rounding);
    return mpfr_pow(result, result, y, rounding);
}

} // namespace kwb
