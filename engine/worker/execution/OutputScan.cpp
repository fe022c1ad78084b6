#include "worker/execution/OutputScan.h"

#include "common/model/Text.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

namespace kwb {
namespace {

using Buffer = BufferSet::Buffer;

/// Calls `visit(element, value)` for the scalar at byte `offset` of each element of a block.
template <class T, class Visit>
void forEachValue(std::span<const char> block, std::int64_t first, std::int64_t offset,
                  std::int64_t stride, Visit &&visit)
{
    for (std::int64_t at = offset; at < std::ssize(block); at += stride, ++first) {
        T value;
        std::memcpy(&value, &block[at], sizeof value);
        visit(first, value);
    }
}

/// What a block of a buffer held before the launches. It is made only when it is needed.
class InitialBlock
{
public:
    InitialBlock(const Buffer &buffer, std::int64_t first, std::span<const char> present)
        : m_origin(*buffer.origin), m_first(first), m_present(present)
    {}

    /// Whether the buffer may keep its initial values, and this value still has its initial bits.
    bool excuses(std::int64_t element, const Lane &lane)
    {
        if (!m_origin.plan.allowInitialNonFinite)
            return false;
        if (m_initial.empty()) {
            m_initial.resize(m_present.size());
            m_origin.filler->write(m_first, m_initial);
        }
        const std::int64_t at = (element - m_first) * m_origin.plan.type.size + lane.offset;
        return std::memcmp(&m_initial[at], &m_present[at], sizeOf(lane.scalar)) == 0;
    }

private:
    const Buffer &m_origin;
    std::int64_t m_first;
    std::span<const char> m_present;
    std::vector<char> m_initial;
};

std::optional<Finding> findNonFinite(const Buffer &buffer)
{
    std::vector<Lane> lanes = buffer.plan.type.lanes();
    std::erase_if(lanes, [](const Lane &lane) { return !isFloating(lane.scalar); });
    if (lanes.empty())
        return std::nullopt;

    std::int64_t nans = 0;
    std::int64_t infinities = 0;
    std::optional<std::int64_t> firstIndex;
    std::string firstText;
    const auto record = [&](std::int64_t element, const Lane &lane, double value) {
        ++(std::isnan(value) ? nans : infinities);
        if (firstIndex && *firstIndex <= element)
            return;
        firstIndex = element;
        firstText = fmt::format("{} = {}", buffer.elementText(element, lane),
                                std::isnan(value) ? "NaN" : toText(value));
    };
    buffer.forEachBlock([&](std::int64_t first, std::span<char> block) {
        InitialBlock initial(buffer, first, block);
        for (const Lane &lane : lanes) {
            withScalarType(lane.scalar, [&]<class T>(T) {
                forEachValue<T>(block, first, lane.offset, buffer.plan.type.size,
                                [&](std::int64_t element, T value) {
                                    if (!std::isfinite(static_cast<double>(value)) &&
                                        !initial.excuses(element, lane))
                                        record(element, lane, static_cast<double>(value));
                                });
            });
        }
    });
    if (!firstIndex)
        return std::nullopt;

    Finding finding = Finding::forStatus(
        Status::NonFiniteOutput, Stage::ReadBack,
        fmt::format("Buffer '{}' holds {} that {} not finite ({} NaN, {} infinite). The first is "
                    "at index {}: {}.",
                    buffer.name,
                    countText(nans + infinities,
                              buffer.origin->plan.allowInitialNonFinite ? "new value" : "value"),
                    nans + infinities == 1 ? "is" : "are", digitGrouped(nans),
                    digitGrouped(infinities), *firstIndex, firstText),
        "NaN comes from 0/0, inf-inf or the root or logarithm of a negative number; infinity from "
        "an overflow or a division by zero. Diagnose names the line. If these values are intended, "
        "set allow_non_finite for the buffer.");
    finding.count = nans + infinities;
    finding.buffer = buffer.name;
    finding.index = firstIndex;
    return finding;
}

template <class T>
std::optional<Number> reduceBuffer(Reduction reduction, const Buffer &buffer)
{
    using Wide = std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>;
    const auto fold = [&](auto state, auto step) {
        buffer.forEachBlock([&](std::int64_t first, std::span<char> block) {
            auto local = state;
            forEachValue<T>(block, first, 0, sizeof(T),
                            [&](std::int64_t at, T value) { local = step(local, at, value); });
            state = local;
        });
        return state;
    };

    switch (reduction) {
    case Reduction::Sum: {
        const Wide sum = fold(Wide(), [](Wide total, std::int64_t, T value) {
            return total + static_cast<Wide>(value);
        });
        return std::is_integral_v<T> && std::is_signed_v<T> ? Number(static_cast<std::int64_t>(sum))
                                                            : toNumber(sum);
    }
    case Reduction::Min:
    case Reduction::Max: {
        const bool max = reduction == Reduction::Max;
        const T best = fold(T(), [max](T soFar, std::int64_t at, T value) {
            return at == 0 || (max ? value > soFar : value < soFar) ? value : soFar;
        });
        return buffer.plan.count > 0 ? std::optional(toNumber(best)) : std::nullopt;
    }
    case Reduction::LastZero: {
        const std::int64_t last =
            fold(std::int64_t{-1}, [](std::int64_t soFar, std::int64_t at, T value) {
                return value == 0 ? at : soFar;
            });
        return last >= 0 ? std::optional<Number>(last) : std::nullopt;
    }
    default: {
        const std::int64_t zeros =
            fold(std::int64_t{0}, [](std::int64_t count, std::int64_t, T value) {
                return count + static_cast<std::int64_t>(value == 0);
            });
        return reduction == Reduction::CountZero ? zeros : buffer.plan.count - zeros;
    }
    }
}

} // namespace

std::vector<Finding> scanForNonFinite(const BufferSet &buffers)
{
    std::vector<Finding> findings;
    for (const Buffer &buffer : buffers.all()) {
        if (!buffer.writable || buffer.plan.allowNonFinite)
            continue;
        if (auto finding = findNonFinite(buffer))
            findings.push_back(std::move(*finding));
    }
    return findings;
}

std::int64_t countNonFinite(const Buffer &buffer)
{
    return findNonFinite(buffer).value_or(Finding()).count.value_or(0);
}

NamedResult reduce(const ResultPlan &result, const Buffer &buffer)
{
    if (needsCheck(result.reduction))
        return {result.name};
    const Scalar scalar = buffer.plan.type.fields.at(0).scalar;
    std::optional<Number> value;
    if (result.reduction != Reduction::Element) {
        value = withScalarType(
            scalar, [&]<class T>(T) { return reduceBuffer<T>(result.reduction, buffer); });
    } else if (result.index < buffer.plan.count) {
        std::string bytes(sizeOf(scalar), '\0');
        buffer.memory->read(result.index * sizeOf(scalar), bytes);
        value = load(scalar, bytes.data());
    }
    if (value && result.noneIf && toDouble(*value) == toDouble(*result.noneIf))
        value.reset();
    return {result.name, value};
}

} // namespace kwb
