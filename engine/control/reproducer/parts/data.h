// Makes the contents of buffers and arguments, with the same values as Kernel Workbench.
//
// A fill, such as iota() or randomIn(), returns a function that gives the value of the scalar at
// any position of a buffer. Values are passed as long double, which holds any 64-bit integer
// exactly on x86 and on 64-bit Arm Linux.
#pragma once

#include "guards.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>
#include <type_traits>

/// The upper 16 bits of a float.
struct BFloat16 {
    uint16_t bits;

    BFloat16() = default;
    /// Rounds to 8 significant bits, or to a multiple of the smallest denormal.
    explicit BFloat16(long double value)
    {
        const bool isRegular = std::isfinite(value) && value != 0;
        const int last = isRegular ? std::max(std::ilogb(value), -126) - 7 : 0;
        const auto rounded = float(std::ldexp(std::nearbyint(std::ldexp(value, -last)), last));
        uint32_t wide;
        std::memcpy(&wide, &rounded, sizeof wide);
        bits = uint16_t(wide >> 16);
    }

    operator float() const
    {
        const uint32_t wide = uint32_t(bits) << 16;
        float value;
        std::memcpy(&value, &wide, sizeof value);
        return value;
    }
};

/// Describes `count` consecutive scalars of type T, at `offset` bytes within an element.
template <class T>
std::vector<Lane> lanes(size_t offset, size_t count)
{
    const auto store = [](char *to, long double value) {
        T narrow;
        if constexpr (std::is_integral_v<T>)
            narrow = value < 0 ? T(int64_t(value)) : T(uint64_t(value));
        else
            narrow = T(value);
        std::memcpy(to, &narrow, sizeof narrow);
    };
    const auto load = [](const char *from) {
        T value;
        std::memcpy(&value, from, sizeof value);
        return static_cast<long double>(value);
    };
    const int shortDigits = std::is_same_v<T, BFloat16> ? 8 : 11;
    const int digits = sizeof(T) == 2 ? shortDigits : std::numeric_limits<T>::digits;
    std::vector<Lane> all;
    for (size_t i = 0; i < count; ++i)
        all.push_back({offset + i * sizeof(T), sizeof(T), !std::is_integral_v<T>, digits,
                       static_cast<long double>(std::numeric_limits<T>::max()), store, load});
    return all;
}

/// Describes a vector or struct of `size` bytes.
inline Layout layout(size_t size, const std::vector<std::vector<Lane>> &fields)
{
    Layout whole{size, {}};
    for (const std::vector<Lane> &field : fields)
        whole.lanes.insert(whole.lanes.end(), field.begin(), field.end());
    return whole;
}

template <class T>
Layout scalar()
{
    return {sizeof(T), lanes<T>(0, 1)};
}

inline auto constant(long double value)
{
    return [=](uint64_t, const Lane &) { return value; };
}

inline auto iota(long double first)
{
    return [=](uint64_t position, const Lane &) { return first + position; };
}

/// The given values, followed by zeros.
template <class T>
auto listOf(const std::vector<T> &values)
{
    return [=](uint64_t position, const Lane &) -> long double {
        return position < values.size() ? values[position] : 0;
    };
}

template <class... Values>
auto list(Values... values)
{
    return listOf<long double>({static_cast<long double>(values)...});
}

/// The random number at a position of the SplitMix64 sequence.
inline uint64_t splitMix64(uint64_t position)
{
    uint64_t bits = (position + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

/// Gives each buffer its own random sequence.
inline uint64_t key(uint64_t seed, const std::string &buffer)
{
    uint64_t bits = splitMix64(seed);
    for (const unsigned char letter : buffer)
        bits = splitMix64(bits ^ letter);
    return bits;
}

/// Random values in [low, high).
inline auto randomIn(uint64_t key, long double low, long double high)
{
    return [=](uint64_t position, const Lane &lane) -> long double {
        const uint64_t bits = splitMix64(key + position);
        if (!lane.isFloating)
            return low + uint64_t(__uint128_t(high - low) * bits >> 64);
        const double step = std::ldexp(double(high) - double(low), -lane.digits);
        char rounded[8];
        lane.store(rounded, double(low) + step * double(bits >> (64 - lane.digits)));
        return lane.load(rounded) < high ? lane.load(rounded) : low;
    };
}

/// Random integers in [0, bound), or random floating-point values in [0, 1).
inline auto randomBelow(uint64_t key, long double bound)
{
    return [=](uint64_t position, const Lane &lane) {
        return randomIn(key, 0, lane.isFloating ? 1 : std::min(bound, lane.largest + 1))(position,
                                                                                         lane);
    };
}

/// Stretches of all ones, all zeros and random bits, each up to `longest` scalars long.
inline auto runs(uint64_t key, uint64_t longest)
{
    return [=](uint64_t position, const Lane &) -> long double {
        const uint64_t block = splitMix64(~key + position / longest);
        const uint64_t length = longest >> (block % (64 - __builtin_clzll(longest)));
        const uint64_t kind = splitMix64(block + position % longest / length) % 3;
        return kind == 2 ? splitMix64(key + position) : 0 - kind;
    };
}

/// The start of each row of a sparse matrix whose rows have `step` entries on average.
inline auto rising(uint64_t key, uint64_t step)
{
    return [=](uint64_t position, const Lane &lane) -> long double {
        return position ? position * step - randomIn(key, 0, step + 1)(position, lane) : 0;
    };
}

/// A permutation of each block of `count` indices.
inline auto shuffled(uint64_t key, uint64_t count)
{
    uint64_t stride = count / 8 * 5 + 1;
    while (std::gcd(stride, count) > 1)
        ++stride;
    return [=](uint64_t position, const Lane &) -> long double {
        return position / count * count + uint64_t((__uint128_t(position) * stride + key) % count);
    };
}

/// Random neighbour lists for `items` items, with `each` neighbours per item. No item is its own
/// neighbour.
inline auto others(uint64_t key, uint64_t items, uint64_t each)
{
    return [=](uint64_t position, const Lane &lane) -> long double {
        const auto skipOwner = [&](uint64_t item) {
            return item == position % items || item == position / each ? (item + 1) % items : item;
        };
        return skipOwner(skipOwner(uint64_t(randomIn(key, 0, items)(position, lane))));
    };
}

inline std::vector<uint32_t> primes(uint64_t upTo)
{
    std::vector<uint32_t> found;
    std::vector<bool> composite(upTo + 1);
    for (uint64_t number = 2; number <= upTo; ++number) {
        if (composite[number])
            continue;
        found.push_back(uint32_t(number));
        for (uint64_t multiple = number * number; multiple <= upTo; multiple += number)
            composite[multiple] = true;
    }
    return found;
}

inline std::vector<uint32_t> coprimes(uint32_t modulus)
{
    std::vector<uint32_t> found;
    for (uint32_t residue = 0; residue < modulus; ++residue) {
        if (std::gcd(residue, modulus) == 1)
            found.push_back(residue);
    }
    return found;
}

/// The bytes of `count` elements, starting at element `first`.
template <class Fill>
Bytes pack(const Layout &type, const Fill &valueAt, size_t count = 1, size_t first = 0)
{
    Bytes bytes(count * type.size, '\0');
    uint64_t position = first * type.lanes.size();
    for (size_t element = 0; element < count; ++element) {
        for (const Lane &lane : type.lanes)
            lane.store(&bytes[element * type.size + lane.offset], valueAt(position++, lane));
    }
    return bytes;
}

/// Writes the buffer a block at a time, so that the host needs little memory.
template <class Buffer, class Fill>
void fill(Buffer &buffer, const Fill &valueAt)
{
    const size_t all = buffer.count + buffer.spare;
    const size_t perBlock = (size_t(4) << 20) / buffer.type.size + 1;
    for (size_t first = 0; first < all; first += perBlock)
        buffer.write(first * buffer.type.size,
                     pack(buffer.type, valueAt, std::min(perBlock, all - first), first));
}

/// Writes the bytes to the buffer, followed by zeros.
template <class Buffer>
void load(Buffer &buffer, Bytes bytes)
{
    bytes.resize((buffer.count + buffer.spare) * buffer.type.size);
    if (!bytes.empty())
        buffer.write(0, bytes);
}
