#pragma once

#include "common/model/Device.h"

#include <variant>

namespace kwb {

/// Any value that a kernel's scalar can hold. The unsigned alternative is for values past 2^63 - 1.
using Number = std::variant<std::int64_t, std::uint64_t, double>;

double toDouble(const Number &number);
/// Exact for integers; the shortest text that reads back the same for floating point.
std::string toText(const Number &number);

enum class Scalar { Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double };
template <>
inline constexpr std::array enumNames<Scalar> = {
    "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double"};

/// Calls `action` with a zero of the C++ type that `scalar` stands for.
template <class Action>
auto withScalarType(Scalar scalar, Action &&action)
{
    // NOLINTBEGIN(bugprone-branch-clone): the branches differ in type
    switch (scalar) {
    case Scalar::Char:
        return action(std::int8_t());
    case Scalar::UChar:
        return action(std::uint8_t());
    case Scalar::Short:
        return action(std::int16_t());
    case Scalar::UShort:
        return action(std::uint16_t());
    case Scalar::Int:
        return action(std::int32_t());
    case Scalar::UInt:
        return action(std::uint32_t());
    case Scalar::Long:
        return action(std::int64_t());
    case Scalar::ULong:
        return action(std::uint64_t());
    case Scalar::Half:
        return action(_Float16());
    case Scalar::Float:
        return action(float());
    case Scalar::Double:
        break;
    }
    // NOLINTEND(bugprone-branch-clone)
    return action(double());
}

template <class T>
Number toNumber(T value)
{
    if constexpr (!std::is_integral_v<T>)
        return static_cast<double>(value);
    else if constexpr (std::is_same_v<T, std::uint64_t>)
        return value >> 63 != 0 ? Number(value) : Number(static_cast<std::int64_t>(value));
    else
        return static_cast<std::int64_t>(value);
}

constexpr bool isFloating(Scalar scalar)
{
    return scalar >= Scalar::Half;
}
std::int64_t sizeOf(Scalar scalar);
Number largestOf(Scalar scalar);
/// Whether `scalar` holds `number`: exactly for an integer type, without overflow otherwise.
bool fits(Scalar scalar, const Number &number);
Number load(Scalar scalar, const char *bytes);
void store(Scalar scalar, const Number &number, char *bytes);
/// As toText, but a float or half shows only the digits that it has.
std::string toText(Scalar scalar, const Number &number);

/// A run of scalars inside an element.
struct Field {
    std::string name; ///< empty unless the element is a struct
    Scalar scalar = Scalar::Float;
    std::int64_t offset = 0;
    std::int64_t count = 1;

    bool operator==(const Field &) const = default;
};

/// One scalar inside an element.
struct Lane {
    std::string name; ///< "x", "position[2]"; empty for a plain scalar
    Scalar scalar = Scalar::Float;
    std::int64_t offset = 0;
};

/// The layout of a scalar, a vector or a struct. Bytes that no field covers are padding.
struct DataType {
    std::string name;
    std::int64_t size = 0;
    std::vector<Field> fields;

    /// "float", "uint4". The API matters: a 3-vector has a padding lane in OpenCL, none in CUDA.
    static std::optional<DataType> builtIn(std::string_view name, Api api);
    static DataType of(Scalar scalar);

    std::vector<Lane> lanes() const;
    bool isStruct() const { return fields.size() != 1 || !fields[0].name.empty(); }
    bool isScalar() const { return !isStruct() && fields[0].count == 1; }
    /// Whether an array of these is simply an array of one kind of scalar.
    bool isDense() const;
    bool operator==(const DataType &) const = default;
};

} // namespace kwb
