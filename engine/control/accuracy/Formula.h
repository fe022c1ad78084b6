#pragma once

#include "common/exact/Exact.h"

#include <span>

namespace kwb {

inline constexpr std::array variableNames = {"x", "y", "z", "w"};

/// A real function of x, y, z and w, written as in C: numbers, + - * /, and math functions. It is
/// what a device's result is measured against.
class Formula
{
public:
    /// Throws InputError.
    static Formula parse(std::string_view text);

    /// In double precision, for OpenCL C or CUDA.
    std::string deviceCode() const;
    /// With as many bits as `at` has.
    Exact evaluate(std::span<const Exact> at) const;
    /// Whether it subtracts, which can take far more bits than its result has.
    bool mayCancel() const;

private:
    class Parser;

    std::string m_name; ///< of an operator or function; empty for a leaf
    std::vector<Formula> m_operands;
    std::string m_literal; ///< "pi", or digits
    int m_variable = -1;
};

/// How many of x, y, z and w a text needs, going by the last that it names.
int variablesIn(std::string_view text);

} // namespace kwb
