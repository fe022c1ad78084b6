#include "worker/trail/DeclaredType.h"

namespace kwb {
namespace {

using DeclaredKind = DeclaredType::Kind;

std::optional<Scalar> scalarFor(const DeclaredType &type)
{
    if (type.kind == DeclaredKind::Other || type.kind > DeclaredKind::Pointer)
        return std::nullopt;
    if (type.kind == DeclaredKind::BrainFloat)
        return type.bytes == 2 ? std::optional(Scalar::BFloat16) : std::nullopt;
    const Scalar scalar =
        RawValue::of(std::string(16, '\0'), type.bytes, type.kind == DeclaredKind::Float).lane;
    if (sizeOf(scalar) != type.bytes)
        return std::nullopt;
    // Each unsigned type follows its signed one.
    const bool isUnsigned =
        type.kind == DeclaredKind::Unsigned || type.kind == DeclaredKind::Pointer;
    return static_cast<Scalar>(static_cast<int>(scalar) + (isUnsigned ? 1 : 0));
}

const DeclaredType &innermostOf(const DeclaredType &type, bool entersVectors)
{
    const bool hasElements =
        type.kind == DeclaredKind::Array || (entersVectors && type.kind == DeclaredKind::Vector);
    return hasElements ? innermostOf(type.parts.at(0), entersVectors) : type;
}

/// Lists the scalars of a type. Unions, and arrays of structs inside a struct, are left out.
void addFields(const DeclaredType &type, const std::string &name, std::int64_t offset,
               std::vector<Field> &fields)
{
    const DeclaredType &element = innermostOf(type, true);
    if (const std::optional<Scalar> scalar = scalarFor(element))
        fields.push_back({name, *scalar, offset, type.bytes / element.bytes,
                          element.kind == DeclaredKind::Pointer ? "void" : ""});
    if (type.kind != DeclaredKind::Struct)
        return;
    for (const DeclaredType &member : type.parts) {
        const char *dot = name.empty() || member.memberName.empty() ? "" : ".";
        addFields(member, name + dot + member.memberName, offset + member.memberOffset, fields);
    }
}

} // namespace

DeclaredType::Kind DeclaredType::kindOfEncoding(std::uint64_t encoding)
{
    static const std::map<std::uint64_t, Kind> kinds = {{2, Kind::Unsigned}, {4, Kind::Float},
                                                        {5, Kind::Signed},   {6, Kind::Signed},
                                                        {7, Kind::Unsigned}, {8, Kind::Unsigned}};
    return kinds.contains(encoding) ? kinds.at(encoding) : Kind::Other;
}

NamedMemory DeclaredType::variable() const
{
    const DeclaredType &element = innermostOf(*this, false);
    NamedMemory memory{"", 0, bytes, {"", element.bytes}, kind == Kind::Array};
    addFields(element, "", 0, memory.element.fields);
    return memory;
}

} // namespace kwb
