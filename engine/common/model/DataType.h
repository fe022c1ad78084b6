#pragma once

#include "common/model/BFloat16.h"
#include "common/model/Device.h"

#include <variant>

namespace kwb {

/// Any value of a kernel's scalar types. The unsigned alternative is used only above 2^63 - 1.
using Number = std::variant<std::int64_t, std::uint64_t, double>;

double toDouble(const Number &number);
/// Formats an integer exactly, and a double with the fewest digits that parse back to its value.
std::string toText(const Number &number);

/// The scalar types of OpenCL C and CUDA, by their OpenCL names. Only CUDA has BFloat16.
enum class Scalar {
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Half,
    Float,
    Double,
    BFloat16
};
template <>
inline constexpr std::array enumNames<Scalar> = {"char", "uchar", "short",  "ushort",
                                                 "int",  "uint",  "long",   "ulong",
                                                 "half", "float", "double", "bfloat16"};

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
    case Scalar::BFloat16:
        return action(BFloat16());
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
/// Whether `number` can be stored in `scalar`: exactly for an integer type, or without overflow for
/// a floating-point type.
bool fits(Scalar scalar, const Number &number);
/// Reads a value of type `scalar` from memory, which need not be aligned.
Number load(Scalar scalar, const char *bytes);
/// Converts `number` to `scalar` and writes it to memory, which need not be aligned.
void store(Scalar scalar, const Number &number, char *bytes);
/// Formats `number` with only as many digits as the type `scalar` has.
std::string toText(Scalar scalar, const Number &number);

/// Consecutive scalars of one type inside a DataType: a struct member, or the whole of a vector.
struct Field {
    std::string name; ///< of the struct member; empty if the DataType is not a struct
    Scalar scalar = Scalar::Float;
    std::int64_t offset = 0;
    std::int64_t count = 1;
    /// If set, the scalars are pointers to the type of this name, and `scalar` is ULong.
    std::string pointee;
    bool pointsToConst = false;

    bool operator==(const Field &) const = default;
};

/// One scalar inside a DataType, such as one component of a vector.
struct Lane {
    std::string name; ///< "x", "position[2]"; empty for a plain scalar
    Scalar scalar = Scalar::Float;
    std::int64_t offset = 0;
    bool isPointer = false;
};

/// The layout of a scalar, a vector or a struct. Bytes that no field covers are padding.
struct DataType {
    std::string name;
    std::int64_t size = 0;
    std::vector<Field> fields;

    /// Looks up a scalar or vector type, such as "float" or "uint4". The API matters because a
    /// 3-vector is padded to four lanes in OpenCL, but not in CUDA.
    static std::optional<DataType> builtIn(std::string_view name, Api api);
    static DataType fromScalar(Scalar scalar);

    std::vector<Lane> lanes() const;
    bool isStruct() const { return fields.size() != 1 || !fields[0].name.empty(); }
    bool isScalar() const { return !isStruct() && fields[0].count == 1; }
    /// Whether the type consists of scalars of one type with no padding.
    bool isDense() const;
    bool operator==(const DataType &) const = default;
};

} // namespace kwb
