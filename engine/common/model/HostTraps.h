#pragma once

#include "common/model/Names.h"

#include <array>
#include <string>
#include <vector>

namespace kwb {

enum class Trap { Invalid, DivByZero, Overflow, Underflow, Inexact };
template <>
inline constexpr std::array enumNames<Trap> = {"invalid", "div-by-zero", "overflow", "underflow",
                                               "inexact"};

/// The floating-point mode of the program that calls the driver.
struct HostTraps {
    std::vector<Trap> unmasked; ///< in the enumerators' order
    bool maskedInDriver = false;

    /// "invalid, overflow", "delphi, masked-in-driver", "none". Throws InputError.
    static HostTraps parse(std::string_view text);

    bool any() const { return !unmasked.empty(); }
    void set(Trap trap, bool on);
    /// "invalid, overflow"
    std::string names() const;
    /// As parse() reads it.
    std::string text() const;
    bool operator==(const HostTraps &) const = default;
};

} // namespace kwb
