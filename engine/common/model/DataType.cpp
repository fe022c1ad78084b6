#include "common/model/DataType.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <utility>

namespace kwb {

double toDouble(const Number &number)
{
    return std::visit([](auto value) { return static_cast<double>(value); }, number);
}

std::string toText(const Number &number)
{
    if (std::isnan(toDouble(number))) // The sign of a NaN means nothing, so it is not printed.
        return "nan";
    return std::visit([](auto value) { return fmt::format("{}", value); }, number);
}

std::string toText(Scalar scalar, const Number &number)
{
    if (std::isnan(toDouble(number)))
        return toText(number);
    if (scalar == Scalar::Half)
        return fmt::format("{:.5g}", toDouble(number));
    if (scalar == Scalar::BFloat16)
        return fmt::format("{:.4g}", toDouble(number));
    if (scalar == Scalar::Float)
        return fmt::format("{}", static_cast<float>(toDouble(number)));
    return toText(number);
}

std::int64_t sizeOf(Scalar scalar)
{
    return withScalarType(scalar, [](auto zero) { return std::int64_t{sizeof zero}; });
}

Number largestOf(Scalar scalar)
{
    if (scalar == Scalar::Half)
        return 65504.0;
    if (scalar == Scalar::BFloat16)
        return 0x1.fep127;
    return withScalarType(scalar,
                          []<class T>(T) { return toNumber(std::numeric_limits<T>::max()); });
}

bool fits(Scalar scalar, const Number &number)
{
    const double real = toDouble(number);
    if (isFloating(scalar))
        return !std::isfinite(real) || std::abs(real) <= toDouble(largestOf(scalar));

    const auto inRange = [&]<class T, class V>(T, V value) {
        if constexpr (!std::is_integral_v<T>)
            return false;
        else if constexpr (std::is_integral_v<V>)
            return std::in_range<T>(value);
        else
            return value == std::trunc(value) && std::abs(value) < 0x1p63 &&
                   std::in_range<T>(static_cast<std::int64_t>(value));
    };
    return withScalarType(scalar, [&](auto zero) {
        return std::visit([&](auto value) { return inRange(zero, value); }, number);
    });
}

Number load(Scalar scalar, const char *bytes)
{
    return withScalarType(scalar, [&](auto value) {
        std::memcpy(&value, bytes, sizeof value);
        return toNumber(value);
    });
}

void store(Scalar scalar, const Number &number, char *bytes)
{
    withScalarType(scalar, [&]<class T>(T) {
        const T value = std::visit([](auto held) { return static_cast<T>(held); }, number);
        std::memcpy(bytes, &value, sizeof value);
    });
}

std::optional<DataType> DataType::builtIn(std::string_view name, Api api)
{
    // The name of one scalar ends in digits itself. A pair of them is a "bfloat162", as in CUDA.
    const std::string_view brain = nameOf(Scalar::BFloat16);
    const std::size_t digits =
        name.starts_with(brain) ? brain.size() : name.find_last_not_of("0123456789") + 1;
    const auto scalar = fromName<Scalar>(name.substr(0, digits));
    if (!scalar)
        return std::nullopt;
    if (digits == name.size())
        return fromScalar(*scalar);
    for (const std::int64_t width : {1, 2, 3, 4, 8, 16}) {
        if (name.substr(digits) != std::to_string(width))
            continue;
        const std::int64_t stored = width == 3 && api == Api::OpenCl ? 4 : width;
        return DataType{std::string(name), stored * sizeOf(*scalar), {{"", *scalar, 0, width}}};
    }
    return std::nullopt;
}

DataType DataType::fromScalar(Scalar scalar)
{
    return {std::string(nameOf(scalar)), sizeOf(scalar), {{"", scalar, 0, 1}}};
}

std::vector<Lane> DataType::lanes() const
{
    std::vector<Lane> result;
    for (const Field &field : fields) {
        for (std::int64_t i = 0; i < field.count; ++i) {
            std::string label = field.name;
            if (field.count > 1 && !label.empty())
                label += fmt::format("[{}]", i);
            else if (field.count > 1)
                label = field.count <= 4 ? std::string(1, "xyzw"[i]) : fmt::format("s{:x}", i);
            result.push_back({label, field.scalar, field.offset + i * sizeOf(field.scalar),
                              !field.pointee.empty()});
        }
    }
    return result;
}

bool DataType::isDense() const
{
    return fields.size() == 1 && fields[0].count * sizeOf(fields[0].scalar) == size;
}

} // namespace kwb
