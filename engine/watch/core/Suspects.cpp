#include "watch/core/Suspects.h"

#include <algorithm>
#include <utility>

namespace kwb {

void Suspects::declare(std::string_view typeName)
{
    // Bytes and shorts prove nothing: OpenCV passes each buffer as bytes, and casts it in the
    // kernel.
    constexpr std::array integers = {"int",  "uint",  "unsigned int",
                                     "long", "ulong", "unsigned long"};
    const std::string_view scalar =
        typeName.substr(0, typeName.find_last_not_of("0123456789*") + 1);
    const std::optional<FloatType> type =
        fromName<FloatType>(typeName == "bfloat16" ? typeName : scalar);
    if (!type && std::ranges::count(integers, scalar) == 0)
        return;
    m_isDeclared = true;
    m_mayBe = {};
    if (type)
        m_mayBe[static_cast<int>(*type)] = true;
}

bool Suspects::isWorthScanning() const
{
    for (std::size_t i = 0; i < m_mayBe.size(); ++i) {
        const Reported &reported = m_reported[widthOf(static_cast<FloatType>(i))];
        if (m_mayBe[i] && !(reported.nan && reported.infinity))
            return true;
    }
    return false;
}

ScanMasks Suspects::masks() const
{
    if (mayBe(FloatType::Half))
        return {0x7c000000, 0x7c00};
    const std::uint32_t high = m_isDeclared && mayBe(FloatType::Double) ? 0x7ff00000 : 0x7f800000;
    return {high, mayBe(FloatType::BFloat16) ? 0x7f80 : high};
}

std::optional<Suspicion> Suspects::judge(std::uint32_t result, int region)
{
    constexpr std::uint32_t infinity = 1;
    constexpr std::uint32_t usualNaN = 2;
    constexpr std::uint32_t otherNaN = 4;
    for (std::size_t i = 0; i < m_mayBe.size(); ++i) {
        const auto type = static_cast<FloatType>(i);
        const std::uint32_t found = result >> (3 * i) & 7;
        if (!mayBe(type) || found == 0)
            continue;
        if (!m_isDeclared && (found & otherNaN) != 0) {
            // Ruling out a 16-bit type makes later scans much quicker. The wider types stay, since
            // one launch may merely have copied uninitialised floats.
            m_mayBe[i] = type < FloatType::Half;
            continue;
        }
        Reported &reported = m_reported[widthOf(type)];
        if ((found & (usualNaN | otherNaN)) != 0 && !std::exchange(reported.nan, true))
            return Suspicion{region, type, true, (found & otherNaN) != 0};
        if ((found & infinity) != 0 && !std::exchange(reported.infinity, true))
            return Suspicion{region, type, false};
        break; // The narrower types would only see the same values again.
    }
    return std::nullopt;
}

} // namespace kwb
