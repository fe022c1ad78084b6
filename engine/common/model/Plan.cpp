#include "common/model/Plan.h"

#include <algorithm>

namespace kwb {
namespace {

std::int64_t saturatingSum(std::int64_t a, std::int64_t b)
{
    return a + std::min(b, std::numeric_limits<std::int64_t>::max() - a);
}

} // namespace

std::int64_t BufferPlan::bytes() const
{
    return saturatingProduct(saturatingSum(count, padding), type.size);
}

Extent LaunchPlan::global() const
{
    if (partialGroups)
        return requested;
    return {saturatingProduct(groups[0], local[0]), saturatingProduct(groups[1], local[1]),
            saturatingProduct(groups[2], local[2])};
}

Extent LaunchPlan::globalEnd() const
{
    Extent end = global();
    std::ranges::transform(end, offset, end.begin(), saturatingSum);
    return end;
}

std::int64_t Plan::bytes() const
{
    std::int64_t total = 0;
    for (const BufferPlan &buffer : buffers)
        total = saturatingSum(total, buffer.bytes());
    return total;
}

} // namespace kwb
