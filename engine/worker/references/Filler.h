#pragma once

#include "common/model/Plan.h"

#include <span>

namespace kwb {

/// The initial contents of a buffer. Any part can be made at any time and comes out the same, on
/// every device, so no host copy of a large buffer is ever kept.
class Filler
{
public:
    /// Runs the buffer's generator, if it has one. The plan must outlive the filler.
    Filler(const BufferPlan &plan, std::uint64_t seed);

    /// How many elements the generator made.
    std::int64_t generatedCount() const { return std::ssize(m_generated); }
    bool isAllZero() const;
    /// Writes whole elements, from element `first` on.
    void write(std::int64_t first, std::span<char> out) const;

private:
    template <class T>
    void writeLane(std::int64_t first, std::int64_t lane, std::span<char> out) const;

    const BufferPlan &m_plan;
    std::vector<Lane> m_lanes;
    std::uint64_t m_key;
    std::vector<std::uint32_t> m_generated;
};

} // namespace kwb
