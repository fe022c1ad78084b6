// Reads buffers back from the device, reduces them to results, and checks those results. A
// reduction gives -1 if it has no value, for example the minimum of an empty buffer.
#pragma once

#include "guards.h"

#include <algorithm>
#include <cstring>
#include <iomanip>
#include <numeric>
#include <type_traits>

template <class T, class Buffer>
std::vector<T> read(const Buffer &buffer)
{
    std::vector<T> values(buffer.count * buffer.type.size / sizeof(T));
    if (!values.empty())
        buffer.read(0, values.size() * sizeof(T), values.data());
    return values;
}

/// Reads one scalar, at offset `byte` within an element.
template <class T, class Buffer>
T at(const Buffer &buffer, size_t element, size_t byte = 0)
{
    T value;
    buffer.read(element * buffer.type.size + byte, sizeof value, &value);
    return value;
}

template <class T>
long double element(const std::vector<T> &values, size_t index)
{
    return index < values.size() ? static_cast<long double>(values[index]) : -1.0L;
}

template <class T>
long double sum(const std::vector<T> &values)
{
    using Wide = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;
    const Wide total = std::accumulate(values.begin(), values.end(), Wide());
    return std::is_integral_v<T> && std::is_signed_v<T> ? int64_t(total) + 0.0L : total;
}

template <class T>
long double minimum(const std::vector<T> &values)
{
    return values.empty() ? -1.0L : *std::min_element(values.begin(), values.end());
}

template <class T>
long double maximum(const std::vector<T> &values)
{
    return values.empty() ? -1.0L : *std::max_element(values.begin(), values.end());
}

template <class T>
long double countZeros(const std::vector<T> &values)
{
    return std::count(values.begin(), values.end(), T());
}

template <class T>
long double countNonZeros(const std::vector<T> &values)
{
    return values.size() - countZeros(values);
}

/// The index of the last zero.
template <class T>
long double lastZero(const std::vector<T> &values)
{
    return values.rend() - std::find(values.rbegin(), values.rend(), T()) - 1;
}

inline std::string text(long double value)
{
    std::ostringstream out;
    out << std::setprecision(value == std::floor(value) ? 20 : 9) << value;
    return out.str();
}

inline void show(const std::string &name, long double value)
{
    std::printf("%s = %s\n", name.c_str(), text(value).c_str());
}

/// Ends the program unless the value is the wanted one, or within `margin` of it.
inline void expect(const std::string &name, long double value, long double wanted,
                   long double margin = 0)
{
    const bool same = value == wanted && std::signbit(value) == std::signbit(wanted);
    const bool near = margin > 0 && std::abs(value - wanted) <= margin;
    if (!same && !near && !(std::isnan(value) && std::isnan(wanted)))
        finish("wrong-result", name + " is " + text(value) + ", but should be " + text(wanted));
}

/// Ends the program if the buffer holds a NaN or an infinity, unless `initial` has the same bits in
/// that place.
template <class Buffer>
void expectFinite(const std::string &name, const Buffer &buffer,
                  const std::vector<char> &initial = {})
{
    const std::vector<char> bytes = read<char>(buffer);
    for (size_t index = 0; index < buffer.count; ++index) {
        for (const Lane &lane : buffer.type.lanes) {
            const size_t place = index * buffer.type.size + lane.offset;
            const long double value = lane.load(&bytes[place]);
            if (!std::isfinite(value) &&
                (initial.empty() || std::memcmp(&bytes[place], &initial[place], lane.size) != 0))
                finish("non-finite-output",
                       name + "[" + std::to_string(index) + "] is " + text(value));
        }
    }
}
