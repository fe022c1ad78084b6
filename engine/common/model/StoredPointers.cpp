#include "common/model/StoredPointers.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"

#include <cstring>
#include <set>

namespace kwb {
namespace {

/// Removes qualifiers from the front or the back of a type's name. Returns whether one of them
/// makes the type constant.
bool removeQualifiers(std::string_view &name, bool atFront)
{
    static constexpr std::array<std::string_view, 12> qualifiers = {
        "const",        "constant", "__constant", "volatile",  "restrict",  "__restrict",
        "__restrict__", "global",   "__global",   "__private", "__generic", "mutable"};
    bool isConst = false;
    for (;;) {
        name = trimmed(name);
        const auto length = static_cast<std::size_t>(
            atFront
                ? std::ranges::find_if_not(name, isWordCharacter) - name.begin()
                : std::find_if_not(name.rbegin(), name.rend(), isWordCharacter) - name.rbegin());
        const std::string_view word = name.substr(atFront ? 0 : name.size() - length, length);
        if (!contains(qualifiers, word))
            return isConst;
        isConst = isConst || word.find("const") != word.npos;
        name = name.substr(atFront ? length : 0, name.size() - length);
    }
}

bool isPointerField(const Field &field)
{
    return !field.pointee.empty();
}

/// The targets of the pointers, except where the type says that a pointer leads to constant data.
std::vector<std::string> writableTargets(const DataType &type,
                                         const std::vector<Relocation> &pointers)
{
    std::set<std::string> targets;
    for (const Relocation &each : pointers) {
        const auto isItsConstField = [&](const Field &field) {
            if (!field.pointsToConst || !each.member.empty())
                return field.pointsToConst && field.name == each.member;
            return field.offset == each.at % type.size &&
                   (each.count == 1 || each.stride % type.size == 0);
        };
        if (!each.buffer.empty() && std::ranges::none_of(type.fields, isItsConstField))
            targets.insert(each.buffer);
    }
    return {targets.begin(), targets.end()};
}

} // namespace

DataType pointerTo(const std::string &pointee, bool pointsToConst)
{
    std::string name = pointee;
    if (pointsToConst)
        name = pointee.ends_with('*') ? pointee + " const" : "const " + pointee;
    return {name + '*', pointerBytes, {{"", Scalar::ULong, 0, 1, pointee, pointsToConst}}};
}

std::optional<DataType> pointerTypeNamed(std::string_view name)
{
    constexpr std::ptrdiff_t maxLevels = 8;
    removeQualifiers(name, false);
    if (!name.ends_with('*') || std::ranges::count(name, '*') > maxLevels)
        return std::nullopt;
    name.remove_suffix(1);
    const bool endsInConst = removeQualifiers(name, false);
    if (const std::optional<DataType> inner = pointerTypeNamed(name))
        return pointerTo(inner->name, endsInConst);
    const bool startsWithConst = removeQualifiers(name, true);
    if (name.empty())
        return std::nullopt;
    return pointerTo(std::string(name), startsWithConst || endsInConst);
}

bool isPointer(const DataType &type)
{
    return type.isScalar() && holdsPointers(type);
}

bool holdsPointers(const DataType &type)
{
    return std::ranges::any_of(type.fields, isPointerField);
}

bool holdsPointers(const BufferPlan &buffer)
{
    return !buffer.pointers.empty() || holdsPointers(buffer.type);
}

std::string elementNameOf(const Field &field)
{
    return isPointerField(field) ? pointerTo(field.pointee, field.pointsToConst).name
                                 : std::string(nameOf(field.scalar));
}

void forEachPointer(const Relocation &relocation, std::int64_t begin, std::int64_t end,
                    const std::function<void(std::int64_t, std::int64_t)> &visit)
{
    const std::int64_t first =
        ceilDiv(std::max<std::int64_t>(begin - relocation.at, 0), relocation.stride);
    for (std::int64_t i = first; i < relocation.count; ++i) {
        const std::int64_t position = relocation.at + i * relocation.stride;
        if (position + pointerBytes > end)
            return;
        visit(position, i);
    }
}

std::vector<Relocation> pointerPlacesIn(const BufferPlan &buffer)
{
    std::vector<Relocation> places = buffer.pointers;
    for (const Lane &lane : buffer.type.lanes()) {
        if (lane.isPointer)
            places.push_back({.at = lane.offset,
                              .count = buffer.count + buffer.padding,
                              .stride = buffer.type.size});
    }
    return places;
}

bool isSetInEachElement(const BufferPlan &buffer, const Field &field)
{
    return findNamed(buffer.members, field.name) ||
           (isPointerField(field) && buffer.fill.kind != FillKind::Data);
}

void writeMembersAndPointers(const BufferPlan &buffer, std::int64_t first, std::span<char> block)
{
    if (buffer.isSnapshot || (buffer.members.empty() && !holdsPointers(buffer)))
        return;
    const DataType &type = buffer.type;
    const std::string element = encodeMembers(type, buffer.members);
    for (const Field &field : type.fields) {
        if (!isSetInEachElement(buffer, field))
            continue;
        for (std::int64_t at = field.offset; at < std::ssize(block); at += type.size)
            element.copy(&block[at], field.count * sizeOf(field.scalar), field.offset);
    }

    // A pointer may straddle either end of the block.
    const std::int64_t begin = first * type.size;
    const std::int64_t end = begin + std::ssize(block);
    for (const Relocation &each : buffer.pointers) {
        const auto write = [&](std::int64_t position, std::int64_t index) {
            const std::uint64_t address =
                each.address + static_cast<std::uint64_t>(index * each.step);
            const std::int64_t from = std::max(position, begin);
            std::memcpy(&block[from - begin],
                        reinterpret_cast<const char *>(&address) + (from - position),
                        std::min(position + pointerBytes, end) - from);
        };
        if (!block.empty())
            forEachPointer(each, begin - pointerBytes + 1, end + pointerBytes - 1, write);
    }
}

const Field &memberOf(const DataType &type, const std::string &name, bool asPointer)
{
    if (type.fields.empty())
        throw InputError("the members of {} could not be read", type.name);
    const Field *field =
        isPointer(type) && name == "data" ? type.fields.data() : findNamed(type.fields, name);
    if (!field && !type.isStruct())
        throw InputError("{} has no member '{}'", type.name, name);
    if (!field)
        throw InputError("{} has no member '{}'{}", type.name, name,
                         suggestion(name, namesOf(type.fields)));
    if (asPointer && !isPointerField(*field))
        throw InputError("the member '{}' of {} is not a pointer, so it needs a value", name,
                         type.name);
    if (!asPointer && isPointerField(*field))
        throw InputError("the member '{}' of {} is a pointer, so it needs a buffer or null", name,
                         type.name);
    return *field;
}

std::string encodeMembers(const DataType &type, const std::vector<MemberValue> &members)
{
    std::string bytes(type.size, '\0');
    for (const auto &[name, values] : members) {
        const Field &field = memberOf(type, name, false);
        if (std::ssize(values) > field.count)
            throw InputError("the member '{}' holds {}, but is given {}", name,
                             countText(field.count, "value"), values.size());
        // A single value goes into every scalar of an array or a vector.
        for (std::int64_t i = 0; i < (values.size() == 1 ? field.count : std::ssize(values)); ++i) {
            const Number &value = values[i % values.size()];
            if (!fits(field.scalar, value))
                throw InputError("the member '{}' has type {}, which cannot hold {}", name,
                                 nameOf(field.scalar), digitGrouped(value));
            store(field.scalar, value, &bytes[field.offset + i * sizeOf(field.scalar)]);
        }
    }
    return bytes;
}

std::vector<Relocation> placedPointers(const DataType &type, const Argument &argument)
{
    return mapped(argument.pointers, [&](Relocation pointer) {
        if (!pointer.member.empty())
            pointer.at = memberOf(type, pointer.member, true).offset;
        return pointer;
    });
}

std::vector<std::string> writableThrough(const BufferPlan &buffer)
{
    return writableTargets(buffer.type, buffer.pointers);
}

std::vector<std::string> writableThrough(const DataType &type, const Argument &argument)
{
    return writableTargets(type, argument.pointers);
}

bool mayReach(const LaunchPlan &launch, const BufferPlan &buffer)
{
    // Kernels can store pointers too, so the plan's own pointers do not show all that is reachable.
    return buffer.number > 0 || buffer.variable ||
           contains(launch.arguments, buffer.name, &Argument::buffer);
}

bool swapMovesPointersIn(const BufferPlan &holder, const Swap &swap)
{
    return holder.name != swap.first && holder.name != swap.second &&
           (contains(holder.pointers, swap.first, &Relocation::buffer) ||
            contains(holder.pointers, swap.second, &Relocation::buffer));
}

bool swapsMoveStoredPointers(const Plan &plan)
{
    return std::ranges::any_of(plan.steps.swaps, [&](const Swap &swap) {
        return std::ranges::any_of(
            plan.buffers, [&](const BufferPlan &each) { return swapMovesPointersIn(each, swap); });
    });
}

bool isPartOfBuffer(const Argument &argument)
{
    return argument.kind == ArgumentKind::Buffer && (argument.offset != 0 || argument.partBytes);
}

} // namespace kwb
