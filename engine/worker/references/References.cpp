#include "worker/references/References.h"

#include <gmp.h>
#include <primecount.hpp>
#include <primesieve.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace kwb {

std::int64_t primeCount(Interval interval)
{
    const auto [first, last] = interval;
    if (first > last)
        return 0;
    // The time of primecount grows as last^(2/3), and that of primesieve with the interval's
    // length.
    if (last > INT64_MAX ||
        static_cast<double>(last - first) < std::pow(static_cast<double>(last), 2.0 / 3))
        return static_cast<std::int64_t>(primesieve::count_primes(first, last));
    return primecount::pi(static_cast<std::int64_t>(last)) -
           (first > 2 ? primecount::pi(static_cast<std::int64_t>(first - 1)) : 0);
}

std::optional<Number> largestPrime(Interval interval)
{
    // A sieve would first have to find all primes up to the square root. GMP's test, Baillie-PSW,
    // is known to be exact below 2^64.
    for (mp_limb_t number = interval.last; number >= std::max<std::uint64_t>(interval.first, 2);
         --number) {
        mpz_t view;
        if (mpz_probab_prime_p(mpz_roinit_n(view, &number, 1), 1) > 0)
            return toNumber(std::uint64_t{number});
    }
    return std::nullopt;
}

void PrimeLister::writeNext(std::span<char> out)
{
    for (std::size_t at = 0; at < out.size(); at += sizeof(std::uint64_t)) {
        const std::uint64_t prime = m_primes.next_prime();
        std::memcpy(&out[at], &prime, sizeof prime);
    }
}

void squareEach(const DataType &type, std::span<char> elements)
{
    for (const Lane &lane : type.lanes()) {
        withScalarType(lane.scalar, [&]<class T>(T value) {
            using Wide = std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>;
            for (std::int64_t at = lane.offset; at < std::ssize(elements); at += type.size) {
                std::memcpy(&value, &elements[at], sizeof value);
                // NOLINTNEXTLINE(bugprone-signed-char-misuse): the product wraps back into T
                const auto wide = static_cast<Wide>(value);
                value = static_cast<T>(wide * wide);
                std::memcpy(&elements[at], &value, sizeof value);
            }
        });
    }
}

void BigAdder::add(std::span<char> sum, std::span<const char> addend)
{
    static_assert(sizeof(mp_limb_t) == 8);
    auto *out = reinterpret_cast<mp_limb_t *>(sum.data());
    const auto *in = reinterpret_cast<const mp_limb_t *>(addend.data());
    for (auto left = static_cast<std::int64_t>(sum.size() / sizeof(mp_limb_t)); left > 0;) {
        const mp_size_t count = static_cast<int>(std::min(left, m_limbs - m_limbsDone));
        mp_limb_t carry = mpn_add_n(out, out, in, count);
        carry += mpn_add_1(out, out, count, m_carry ? 1 : 0);
        m_limbsDone = (m_limbsDone + count) % m_limbs;
        m_carry = m_limbsDone != 0 && carry != 0;
        out += count, in += count, left -= count;
    }
}

} // namespace kwb
