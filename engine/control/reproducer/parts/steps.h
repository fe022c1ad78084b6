// The functions that an argument may use to compute its value from the time step.
#pragma once

#include "guards.h"

#include <algorithm>

/// The bytes of a struct, with one of its values replaced.
template <class T>
Bytes withValue(Bytes bytes, size_t offset, T value)
{
    return bytes.replace(offset, sizeof value, reinterpret_cast<const char *>(&value),
                         sizeof value);
}

inline int64_t step_power(int64_t base, int64_t exponent)
{
    uint64_t result = 1;
    for (uint64_t factor = base; exponent > 0; exponent /= 2, factor *= factor)
        result *= exponent % 2 == 1 ? factor : 1;
    return int64_t(result);
}

inline int64_t step_ceil_div(int64_t a, int64_t b)
{
    return a / b + (a % b != 0 && (a % b > 0) == (b > 0));
}

inline int64_t step_isqrt(int64_t value)
{
    return int64_t(std::sqrt(static_cast<long double>(value)));
}

inline int64_t step_log2(int64_t value)
{
    return value > 1 ? 1 + step_log2(value / 2) : 0;
}

template <class... Values>
int64_t step_min(Values... values)
{
    return std::min({int64_t(values)...});
}

template <class... Values>
int64_t step_max(Values... values)
{
    return std::max({int64_t(values)...});
}
