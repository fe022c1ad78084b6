#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace kwb {

/// A "brain" floating-point number: the upper 16 bits of a float.
struct BFloat16 {
    std::uint16_t bits;

    BFloat16() = default;
    /// Rounds to the nearest value, and a tie to the even one.
    template <class T>
    explicit BFloat16(T number) : bits(roundedBits(static_cast<double>(number)))
    {}

    operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }

    static std::uint16_t roundedBits(double number)
    {
        if (std::isnan(number))
            return 0x7fc0;
        const auto narrow = static_cast<float>(number);
        const auto wide = std::bit_cast<std::uint32_t>(narrow);
        // Rounding to a float may have made a tie of a number that lies just beside one.
        const double excess = std::isinf(narrow) ? 0 : std::abs(number) - std::abs(narrow);
        const bool tieGoesUp = excess == 0 ? (wide & 0x10000U) != 0 : excess > 0;
        return static_cast<std::uint16_t>((wide + (tieGoesUp ? 0x8000U : 0x7fffU)) >> 16U);
    }
};

} // namespace kwb
