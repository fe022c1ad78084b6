#pragma once

#include "watch/channel/LaunchRecord.h"

namespace kwb {

/// The exponent bits that make the scan kernel (scan.h) look closer at a 32-bit word.
struct ScanMasks {
    std::uint32_t high = 0;
    std::uint32_t low = 0;
};

/// What is known about the type of the memory behind one parameter of one kernel, and what has been
/// reported about it. Each parameter raises at most one suspicion of a NaN and one of an infinity
/// for the 16-bit types, and the same for the wider ones. The halves of ordinary floats often look
/// like 16-bit NaNs, and must not use up the suspicion of a real one.
class Suspects
{
public:
    /// Narrows the search by the name of the type that the parameter points to, such as "float4".
    /// A name that is not a built-in type's changes nothing.
    void declare(std::string_view typeName);

    bool isDeclaredLike(const Suspects &other) const
    {
        return m_isDeclared == other.m_isDeclared && (!m_isDeclared || m_mayBe == other.m_mayBe);
    }
    bool isWorthScanning() const;
    ScanMasks masks() const;
    /// Interprets the scan kernel's result for a region. Returns a suspicion that is new.
    std::optional<Suspicion> judge(std::uint32_t result, int region);

private:
    struct Reported {
        bool nan = false;
        bool infinity = false;
    };

    static std::size_t widthOf(FloatType type) { return type < FloatType::Half ? 0 : 1; }
    bool mayBe(FloatType type) const { return m_mayBe[static_cast<int>(type)]; }

    std::array<bool, enumNames<FloatType>.size()> m_mayBe{true, true, true, true};
    bool m_isDeclared = false;
    std::array<Reported, 2> m_reported; ///< by widthOf()
};

} // namespace kwb
