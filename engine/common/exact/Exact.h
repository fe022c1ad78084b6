#pragma once

#include "common/model/DataType.h"

#include <mpfr.h>

namespace kwb {

/// A real number with far more digits than any kernel's type, for MPFR's functions to work on.
class Exact
{
public:
    explicit Exact(double value = 0);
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
    /// or an infinity on one side only, or anything but the same zero for an exact zero.
    std::optional<double> errorOf(double value, Scalar type) const;

private:
    mpfr_t m_value;
};

} // namespace kwb
