#include "common/exact/Exact.h"

#include <algorithm>
#include <cmath>

namespace kwb {
namespace {

constexpr mpfr_prec_t precision = 128;

/// Exponents are MPFR's: a number is a fraction in [0.5, 1) times a power of two.
struct Format {
    long digits;
    long smallestNormalExponent;
    long largestExponent;
};

Format formatOf(Scalar type)
{
    if (type == Scalar::Half)
        return {11, -13, 16};
    return type == Scalar::Float ? Format{24, -125, 128} : Format{53, -1021, 1024};
}

long ulpExponent(mpfr_srcptr value, Scalar type)
{
    const Format format = formatOf(type);
    const long exponent =
        mpfr_regular_p(value) ? mpfr_get_exp(value) : format.smallestNormalExponent;
    return std::clamp(exponent, format.smallestNormalExponent, format.largestExponent) -
           format.digits;
}

} // namespace

Exact::Exact(double value)
{
    mpfr_init2(m_value, precision);
    mpfr_set_d(m_value, value, MPFR_RNDN);
}

Exact::Exact(const Exact &other) : Exact()
{
    *this = other;
}

Exact &Exact::operator=(const Exact &other)
{
    if (this != &other)
        mpfr_set(m_value, other.m_value, MPFR_RNDN);
    return *this;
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
    if (!std::isfinite(value) || !std::isfinite(nearest) || mpfr_zero_p(m_value)) {
        const bool same = std::isnan(nearest)
                              ? std::isnan(value)
                              : value == nearest && std::signbit(value) == std::signbit(nearest);
        return same ? std::optional(0.0) : std::nullopt;
    }
    Exact difference;
    mpfr_sub_d(difference.get(), m_value, value, MPFR_RNDN);
    mpfr_mul_2si(difference.get(), difference.get(), -ulpExponent(m_value, type), MPFR_RNDN);
    return std::abs(mpfr_get_d(difference.get(), MPFR_RNDN));
}

} // namespace kwb
