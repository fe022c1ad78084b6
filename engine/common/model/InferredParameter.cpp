#include "common/model/InferredParameter.h"

#include <algorithm>

namespace kwb {
namespace {

/// The scalar of `bytes` that suits the numbers. `usual` is the one that was inferred.
std::optional<Scalar> scalarForNumbers(const std::vector<Number> &numbers, std::int64_t bytes,
                                       std::optional<Scalar> usual)
{
    const bool hasDecimal = std::ranges::any_of(
        numbers, [](const Number &each) { return std::holds_alternative<double>(each); });
    const auto suits = [&](Scalar scalar) {
        return sizeOf(scalar) == bytes && (isFloating(scalar) || !hasDecimal) &&
               std::ranges::all_of(numbers, [&](const Number &each) { return fits(scalar, each); });
    };
    if (usual && suits(*usual))
        return usual;
    for (std::size_t i = 0; i < enumNames<Scalar>.size(); ++i) {
        if (const auto scalar = static_cast<Scalar>(i);
            isFloating(scalar) == hasDecimal && suits(scalar))
            return scalar;
    }
    return std::nullopt;
}

/// The type of a value or, if several numbers are given, of equal parts that fill `bytes`.
DataType typeForNumbers(const std::vector<Number> &numbers, std::int64_t bytes,
                        const Parameter &parameter)
{
    const std::int64_t count = std::max<std::int64_t>(std::ssize(numbers), 1);
    bytes = bytes > 0 ? bytes : 4 * count;
    const bool wasScalar = parameter.kind == ParameterKind::Value && parameter.type.isScalar();
    const auto scalar =
        bytes % count == 0
            ? scalarForNumbers(numbers, bytes / count,
                               wasScalar ? std::optional(parameter.type.fields[0].scalar)
                                         : std::nullopt)
            : std::nullopt;
    if (!scalar)
        return wasScalar ? parameter.type
                         : DataType{"value of " + std::to_string(bytes) + " bytes", bytes};
    return {std::string(nameOf(*scalar)) + (count > 1 ? std::to_string(count) : ""),
            bytes,
            {{"", *scalar, 0, count}}};
}

} // namespace

Parameter adaptedTo(const Argument &argument, const BufferPlan *buffer, Parameter parameter)
{
    if (!parameter.isInferred)
        return parameter;
    const std::int64_t bytes =
        parameter.kind == ParameterKind::Value ? parameter.type.size : pointerBytes;
    const auto as = [&](ParameterKind kind, DataType type) {
        return Parameter{parameter.name, kind, std::move(type)};
    };
    const DataType byte = DataType::fromScalar(Scalar::UChar);
    switch (argument.kind) {
    case ArgumentKind::Buffer:
    case ArgumentKind::Null:
        if (bytes != 0 && bytes != pointerBytes)
            return parameter;
        if (!buffer || !buffer->image)
            return as(ParameterKind::Buffer, byte);
        parameter = as(ParameterKind::Image, {"image"});
        parameter.readOnly = buffer->sampler.has_value();
        return parameter;
    case ArgumentKind::LocalMemory:
        return bytes == 0 ? as(ParameterKind::LocalMemory, byte) : parameter;
    case ArgumentKind::Sampler:
        return bytes == 0 ? as(ParameterKind::Sampler, {"sampler_t"}) : parameter;
    case ArgumentKind::Bytes:
        return as(ParameterKind::Value, {"value", bytes > 0 ? bytes : std::ssize(argument.bytes)});
    case ArgumentKind::Members:
        return parameter;
    default:
        return as(ParameterKind::Value, typeForNumbers(argument.values, bytes, parameter));
    }
}

} // namespace kwb
