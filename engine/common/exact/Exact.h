#pragma once

#include "common/model/DataType.h"

#define MPFR_USE_NO_MACRO
#include <mpfr.h>

namespace kwb {

/// A real number with far more digits than any kernel's type, for MPFR's functions to work on.
class Exact
{
public:
    static constexpr int usualBits = 128;

    explicit Exact(double value = 0, int bits = usualBits);
    Exact(const Exact &other);
    Exact &operator=(const Exact &other);
    ~Exact();

    mpfr_ptr get() { return m_value; }
    mpfr_srcptr get() const { return m_value; }

    /// The nearest value of a floating-point type.
    double rounded(Scalar type) const;
    /// The distance between that type's values here.
    double ulp(Scalar type) const;
    /// How far `value` lies from this, in ULP. Empty if it is wrong in a way that has no size: NaN
    /// or an infinity on one side only, or anything but the same zero for an exact zero. At the
    /// very threshold of overflow, infinity counts as the next value after the largest.
    std::optional<double> errorOf(double value, Scalar type) const;

private:
    mpfr_t m_value;
};

/// powr is pow without the cases that pow defines only by convention.
int exactPowr(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding);

} // namespace kwb
