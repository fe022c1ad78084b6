#include "worker/execution/ComparisonRecord.h"

#include <algorithm>

namespace kwb {

ComparisonRecord *ComparisonRecord::restart(ComparisonRecord *record)
{
    if (!record || record->m_wrong.size() > 0)
        return nullptr;
    *record = {};
    return record;
}

void ComparisonRecord::addBlock(std::int64_t offset, std::span<const char> actual,
                                std::span<const char> expected)
{
    m_wasCompared = true;
    if (std::ranges::equal(actual, expected))
        return;
    m_differingBytes += std::ssize(expected);
    if (hasExpected())
        m_differingBlocks[offset + std::ssize(expected)].assign(expected.data(), expected.size());
    else
        m_differingBlocks.clear();
}

void ComparisonRecord::makeExpected(std::int64_t offset, std::span<char> bytes) const
{
    for (auto at = m_differingBlocks.upper_bound(offset); at != m_differingBlocks.end(); ++at) {
        const auto &[blockEnd, block] = *at;
        const std::int64_t blockStart = blockEnd - std::ssize(block);
        const std::int64_t from = std::max(blockStart, offset);
        const std::int64_t to = std::min(blockEnd, offset + std::ssize(bytes));
        if (from >= to)
            break;
        std::copy_n(block.begin() + (from - blockStart), to - from,
                    bytes.begin() + (from - offset));
    }
}

} // namespace kwb
