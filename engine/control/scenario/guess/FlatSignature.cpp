#include "control/scenario/guess/FlatSignature.h"

#include "common/model/Lists.h"
#include "common/model/StoredPointers.h"
#include "common/model/Text.h"

#include <fmt/core.h>

namespace kwb {
namespace {

/// The type that a pointer field leads to. An unknown type, such as void, is taken for bytes.
DataType pointeeOf(const Signature &signature, const Field &field)
{
    if (const DataType *type = findNamed(signature.pointees, field.pointee))
        return *type;
    return pointerTypeNamed(field.pointee).value_or(DataType::fromScalar(Scalar::UChar));
}

/// A struct may have a tag and a typedef, so names are not compared.
bool haveSameLayout(const DataType &one, const DataType &other)
{
    return one.size == other.size && one.fields == other.fields;
}

/// The type of a member that is not a struct. An array is like a vector.
DataType typeOfField(const Field &field)
{
    const std::string name = elementNameOf(field);
    return {field.count > 1 ? fmt::format("{}[{}]", name, field.count) : name,
            field.count * sizeOf(field.scalar),
            {{"", field.scalar, 0, field.count, field.pointee, field.pointsToConst}}};
}

/// Appends the members of the last of the types in `path`, which lead from a parameter to it.
void addMembers(Signature &flat, const std::string &name, std::vector<DataType> path)
{
    // Beyond these limits pointers stay null, since each level multiplies the size of the data.
    constexpr std::size_t maxLevels = 4;
    constexpr std::size_t maxParameters = 500;
    for (const Field &field : path.back().fields) {
        const std::string member = name + '.' + (field.name.empty() ? "data" : field.name);
        const DataType pointee = pointeeOf(flat, field);
        const auto isPointee = [&](const DataType &each) { return haveSameLayout(each, pointee); };
        // A struct that is passed by value has no chain of its own to join.
        const bool isInBuffer = findNamed(flat.parameters, name) != nullptr;
        if (field.pointee.empty() || (isInBuffer && std::ranges::any_of(path, isPointee)) ||
            path.size() > maxLevels || flat.parameters.size() > maxParameters) {
            flat.parameters.push_back({member, ParameterKind::Value, typeOfField(field)});
            continue;
        }
        if (field.pointee == imagePointee) {
            flat.parameters.push_back({member, ParameterKind::Image, {}, field.pointsToConst});
            continue;
        }
        flat.parameters.push_back({member, ParameterKind::Buffer, pointee, field.pointsToConst});
        if (holdsPointers(pointee)) {
            std::vector<DataType> longer = path;
            longer.push_back(pointee);
            addMembers(flat, member, longer);
        }
    }
}

} // namespace

Signature flattened(const Signature &signature)
{
    Signature flat = signature;
    flat.parameters.clear();
    for (const Parameter &parameter : signature.parameters) {
        const bool hasMembers =
            holdsPointers(parameter.type) &&
            (parameter.kind == ParameterKind::Buffer ||
             (parameter.kind == ParameterKind::Value && parameter.type.isStruct()));
        if (!hasMembers || parameter.kind == ParameterKind::Buffer)
            flat.parameters.push_back(parameter);
        if (hasMembers)
            addMembers(flat, parameter.name, {parameter.type});
    }
    return flat;
}

std::vector<Parameter> plainMembersOf(const Parameter &parameter)
{
    return mapped(parameter.type.fields, [&](const Field &field) {
        return Parameter{parameter.name + '.' + field.name, ParameterKind::Value,
                         typeOfField(field)};
    });
}

bool isMember(const Parameter &parameter)
{
    return parameter.name.find('.') != std::string::npos;
}

bool isLink(const Parameter &parameter)
{
    return parameter.kind == ParameterKind::Value && isPointer(parameter.type);
}

const Parameter *holderOf(const Signature &flat, const Parameter &member)
{
    for (std::string_view name = member.name; name.find('.') != name.npos;) {
        name = name.substr(0, name.rfind('.'));
        if (const Parameter *holder = findNamed(flat.parameters, name))
            return holder;
    }
    return nullptr;
}

bool canChain(const Signature &flat, const Parameter &link)
{
    const Parameter *holder = isLink(link) ? holderOf(flat, link) : nullptr;
    return holder && haveSameLayout(holder->type, pointeeOf(flat, link.type.fields[0]));
}

} // namespace kwb
