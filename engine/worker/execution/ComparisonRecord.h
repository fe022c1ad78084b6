#pragma once

#include "worker/execution/ElementSet.h"

#include <map>
#include <span>
#include <string>

namespace kwb {

/// What a check found in one buffer, kept for a viewer: the wrong elements, and the expected
/// contents wherever they differ from the buffer's.
class ComparisonRecord
{
public:
    /// Returns `record`, emptied for another check. Returns null if there is no record, or if it
    /// holds a check that failed, since that check is the one worth seeing.
    static ComparisonRecord *restart(ComparisonRecord *record);

    void addWrong(std::int64_t element) { m_wrong.insert(element); }
    /// Notes a block that starts at the byte `offset`.
    void addBlock(std::int64_t offset, std::span<const char> actual,
                  std::span<const char> expected);

    const ElementSet &wrong() const { return m_wrong; }
    /// False if nothing was compared, or if too much differed to be kept.
    bool hasExpected() const { return m_wasCompared && m_differingBytes <= maxKeptBytes; }
    /// Turns the buffer's bytes from `offset` on into the expected ones.
    void makeExpected(std::int64_t offset, std::span<char> bytes) const;

private:
    static constexpr std::int64_t maxKeptBytes = std::int64_t{1} << 30;

    ElementSet m_wrong;
    bool m_wasCompared = false;
    std::int64_t m_differingBytes = 0;
    std::map<std::int64_t, std::string> m_differingBlocks; ///< by the offset of each block's end
};

} // namespace kwb
