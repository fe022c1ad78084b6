#include "worker/references/Filler.h"

#include "common/data/Blobs.h"
#include "common/model/StoredPointers.h"

#include <primesieve.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>

namespace kwb {
namespace {

/// Returns the random number at a position of the SplitMix64 sequence, without the earlier ones.
std::uint64_t splitMix64(std::uint64_t position)
{
    std::uint64_t bits = (position + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

template <class T>
T as(const Number &number)
{
    return std::visit([](auto value) { return static_cast<T>(value); }, number);
}

/// Returns a function that maps random bits to [low, high). If `bounds` has only one value,
/// integers lie in [0, that value) and floating-point values in [0, 1).
template <class T>
auto uniform(const std::vector<Number> &bounds)
{
    const bool hasRange = bounds.size() == 2;
    if constexpr (std::is_integral_v<T>) {
        const std::int64_t low = hasRange ? as<std::int64_t>(bounds[0]) : 0;
        std::uint64_t last = as<std::uint64_t>(bounds.back()) - 1 - low;
        if (!hasRange)
            last = std::min<std::uint64_t>(last, std::numeric_limits<T>::max());
        return [=](std::uint64_t bits) {
            const __uint128_t scaled = (static_cast<__uint128_t>(last) + 1) * bits;
            return static_cast<T>(low + static_cast<std::uint64_t>(scaled >> 64));
        };
    } else {
        // Using more random bits than the type has digits could round up to the upper bound.
        constexpr int shortDigits = std::is_same_v<T, BFloat16> ? 8 : 11;
        constexpr int digits = sizeof(T) == 2 ? shortDigits : std::numeric_limits<T>::digits;
        const double low = hasRange ? toDouble(bounds[0]) : 0;
        const double high = hasRange ? toDouble(bounds[1]) : 1;
        const double step = std::ldexp(high - low, -digits);
        return [=](std::uint64_t bits) {
            const auto steps = static_cast<std::int64_t>(bits >> (64 - digits));
            const auto value = static_cast<T>(low + step * static_cast<double>(steps));
            return static_cast<double>(value) < high ? value : static_cast<T>(low);
        };
    }
}

/// Makes the contents that a user asks for with the fill runs(): stretches of all ones, all zeros
/// and random bits. Each block of `longest` scalars draws its own length of stretch, so that short
/// and long ones occur. The returned function must be called with rising positions.
auto runs(std::uint64_t key, std::uint64_t longest)
{
    return [=, end = std::uint64_t(), kind = std::uint64_t()](std::uint64_t position) mutable {
        if (position >= end) {
            const std::uint64_t block = splitMix64(~key + position / longest);
            const std::uint64_t length = longest >> (block % std::bit_width(longest));
            const std::uint64_t within = position % longest;
            kind = splitMix64(block + within / length) % 3;
            end = position + std::min(length - within % length, longest - within);
        }
        return kind == 2 ? splitMix64(key + position) : 0 - kind;
    };
}

std::uint64_t randomBelow(std::uint64_t bound, std::uint64_t bits)
{
    return static_cast<std::uint64_t>(static_cast<__uint128_t>(bound) * bits >> 64);
}

/// The fill rising(): the start of each row of a sparse matrix. Row i starts at a random position
/// between (i - 1) * step and i * step, so a row has between 0 and 2 * step entries.
auto rising(std::uint64_t key, std::uint64_t step)
{
    return [=](std::uint64_t position) {
        return position == 0 ? 0
                             : position * step - randomBelow(step + 1, splitMix64(key + position));
    };
}

/// The fill shuffled(): a permutation of each block of `count` indices. A stride that is coprime to
/// `count` visits each index of a block once.
auto shuffled(std::uint64_t key, std::uint64_t count)
{
    std::uint64_t stride = count / 8 * 5 + 1;
    while (std::gcd(stride, count) != 1)
        ++stride;
    return [=](std::uint64_t position) {
        const __uint128_t place = static_cast<__uint128_t>(position) * stride + key;
        return position - position % count + static_cast<std::uint64_t>(place % count);
    };
}

/// The fill others(): `each` random neighbours for every item, never the item itself. The kernel
/// may index the list as [item][neighbour] or as [neighbour][item], so each value differs from the
/// item that its position belongs to in either layout.
auto others(std::uint64_t key, std::uint64_t items, std::uint64_t each)
{
    return [=](std::uint64_t position) {
        std::uint64_t other = randomBelow(items, splitMix64(key + position));
        for (int i = 0; i < 2 && (other == position % items || other == position / each); ++i)
            other = (other + 1) % items;
        return other;
    };
}

} // namespace

Filler::Filler(const BufferPlan &plan, std::uint64_t seed)
    : m_plan(plan), m_lanes(plan.type.lanes()), m_key(splitMix64(seed))
{
    for (const char letter : plan.name)
        m_key = splitMix64(m_key ^ static_cast<unsigned char>(letter));

    if (plan.fill.kind == FillKind::Primes) {
        primesieve::generate_primes(as<std::uint32_t>(plan.fill.values.at(0)), &m_generated);
    } else if (plan.fill.kind == FillKind::Coprimes) {
        const auto modulus = as<std::uint32_t>(plan.fill.values.at(0));
        for (std::uint32_t residue = 0; residue < modulus; ++residue) {
            if (std::gcd(residue, modulus) == 1)
                m_generated.push_back(residue);
        }
    }
}

bool Filler::isAllZero() const
{
    return m_plan.fill.kind == FillKind::Constant && m_plan.pointers.empty() &&
           m_plan.members.empty() &&
           std::bit_cast<std::uint64_t>(toDouble(m_plan.fill.values.at(0))) == 0;
}

void Filler::write(std::int64_t first, std::span<char> out) const
{
    const bool isData = m_plan.fill.kind == FillKind::Data;
    if (isData)
        readBlob(m_plan.fill.data, first * m_plan.type.size, out);
    else if (!m_plan.type.isDense())
        std::ranges::fill(out, 0);
    for (std::int64_t lane = 0; !isData && lane < std::ssize(m_lanes); ++lane)
        withScalarType(m_lanes[lane].scalar, [&]<class T>(T) { writeLane<T>(first, lane, out); });
    writeMembersAndPointers(m_plan, first, out);
}

template <class T>
void Filler::writeLane(std::int64_t first, std::int64_t lane, std::span<char> out) const
{
    const std::int64_t lanes = std::ssize(m_lanes);
    const std::int64_t stride = m_plan.type.size;
    const std::int64_t offset = m_lanes[lane].offset;
    // `valueAt` takes a position among all scalars of the buffer.
    const auto writeEach = [&](auto valueAt) {
        std::int64_t position = first * lanes + lane;
        for (std::int64_t at = offset; at < std::ssize(out); at += stride, position += lanes) {
            const auto value = static_cast<T>(valueAt(position));
            std::memcpy(&out[at], &value, sizeof value);
        }
    };

    const std::vector<Number> &values = m_plan.fill.values;
    const auto argument = [&](std::size_t i) { return as<std::uint64_t>(values.at(i)); };
    switch (m_plan.fill.kind) {
    case FillKind::Constant:
        return writeEach([value = as<T>(values.at(0))](std::int64_t) { return value; });
    case FillKind::Iota:
        return writeEach(std::bind_front(std::plus(), as<std::int64_t>(values.at(0))));
    case FillKind::Random:
        return writeEach([key = m_key, draw = uniform<T>(values)](std::int64_t position) {
            return draw(splitMix64(key + position));
        });
    case FillKind::Runs:
        return writeEach(runs(m_key, argument(0)));
    case FillKind::Rising:
        return writeEach(rising(m_key, argument(0)));
    case FillKind::Shuffled:
        return writeEach(shuffled(m_key, argument(0)));
    case FillKind::Others:
        return writeEach(others(m_key, argument(0), argument(1)));
    case FillKind::List:
        return writeEach([&](std::int64_t position) {
            return position < std::ssize(values) ? as<T>(values[position]) : T();
        });
    default:
        return writeEach([&](std::int64_t position) {
            return position < generatedCount() ? static_cast<T>(m_generated[position]) : T();
        });
    }
}

} // namespace kwb
