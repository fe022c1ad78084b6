#include "control/reproducer/PointerCode.h"

#include "common/model/Lists.h"
#include "common/model/StoredPointers.h"
#include "common/model/Text.h"
#include "control/reproducer/CudaImageCode.h"

#include <fmt/core.h>

namespace kwb {
namespace {

std::string hexCode(std::string_view bytes)
{
    constexpr std::size_t bytesPerLine = 32;
    std::string digits;
    for (std::size_t i = 0; i < bytes.size(); ++i)
        digits += fmt::format("{}{:02x}", i > 0 && i % bytesPerLine == 0 ? "\"\n        \"" : "",
                              static_cast<unsigned char>(bytes[i]));
    return "hex(\"" + digits + "\")";
}

std::string addressCode(const Plan &plan, const Relocation &pointer, VariableNamer variableFor)
{
    if (pointer.buffer.empty())
        return "0";
    if (const BufferPlan &target = *findNamed(plan.buffers, pointer.buffer); target.image)
        return cudaObjectCode(target, variableFor(target.name), target.sampler.has_value());
    const std::int64_t offset = byteOffsetIn(pointer.address);
    return fmt::format("addressOf({}){}", variableFor(pointer.buffer),
                       offset > 0 ? fmt::format(" + {}", offset) : "");
}

/// The statements for the members that are set in every element. A pointer is null at first.
std::vector<std::string> memberStatements(const BufferPlan &buffer, const std::string &variable)
{
    const std::string element = encodeMembers(buffer.type, buffer.members);
    std::vector<std::string> lines;
    for (const Field &field : buffer.type.fields) {
        if (isSetInEachElement(buffer, field))
            lines.push_back(fmt::format(
                "setInEach({}, /* at byte */ {}, {});{}", variable, field.offset,
                hexCode(element.substr(field.offset, field.count * sizeOf(field.scalar))),
                isIdentifier(field.name) ? " // " + field.name : ""));
    }
    return lines;
}

} // namespace

bool needsPointerCode(const Plan &plan)
{
    const auto isSpecial = [](const Argument &each) {
        return each.kind == ArgumentKind::Null || each.kind == ArgumentKind::Bytes ||
               each.kind == ArgumentKind::Members || isPartOfBuffer(each);
    };
    return std::ranges::any_of(
               plan.buffers, [](auto &each) { return each.number > 0 || !each.members.empty(); }) ||
           std::ranges::any_of(plan.launches, [&](const LaunchPlan &launch) {
               return std::ranges::any_of(launch.arguments, isSpecial);
           });
}

std::vector<std::string>
pointerStatements(const Plan &plan, const BufferPlan &buffer, VariableNamer variableFor,
                  const std::function<void(const std::string &, const std::string &)> &addFile)
{
    constexpr std::size_t maxStatements = 100;
    const std::string variable = variableFor(buffer.name);
    std::vector<std::string> lines;
    if (!buffer.members.empty() || holdsPointers(buffer.type))
        lines = memberStatements(buffer, variable);
    if (buffer.pointers.size() <= maxStatements) {
        for (const Relocation &each : buffer.pointers)
            lines.push_back(fmt::format(
                "setPointers({}, /* at byte */ {}, {}{});", variable, each.at,
                addressCode(plan, each, variableFor),
                each.count == 1 ? ""
                                : fmt::format(", /* count */ {}, /* stride */ {}, /* step */ {}",
                                              each.count, each.stride, each.step)));
        return lines;
    }
    std::string table;
    for (const Relocation &each : buffer.pointers)
        table += fmt::format("{} {} {} {} {} {}\n", each.at, bufferNumberIn(each.address),
                             byteOffsetIn(each.address), each.count, each.stride, each.step);
    addFile(buffer.name + ".pointers.txt", table);
    const auto addressOf = [&](const BufferPlan &each) {
        return addressCode(plan, {0, each.image ? "" : each.name}, variableFor);
    };
    lines.push_back(fmt::format("loadPointers({}, readFile(\"{}.pointers.txt\"), {{0, {}}});",
                                variable, buffer.name,
                                joined(mapped(plan.buffers, addressOf), ", ")));
    return lines;
}

std::optional<std::string> pointerArgumentCode(const Plan &plan, const Parameter &parameter,
                                               const Argument &argument, VariableNamer variableFor)
{
    const auto partCode = [&](const std::string &name, std::int64_t offset,
                              std::optional<std::int64_t> bytes) {
        return fmt::format("subBuffer({}, /* from byte */ {}, /* bytes */ {})", variableFor(name),
                           offset, bytes.value_or(findNamed(plan.buffers, name)->bytes() - offset));
    };
    if (argument.kind == ArgumentKind::Null)
        return "nullPointer";
    if (isPartOfBuffer(argument))
        return partCode(argument.buffer, argument.offset, argument.partBytes);
    if (argument.kind != ArgumentKind::Bytes && argument.kind != ArgumentKind::Members)
        return std::nullopt;
    if (parameter.kind == ParameterKind::Buffer && !argument.pointers.empty()) {
        const Relocation &pointer = argument.pointers.back();
        return pointer.buffer.empty() ? "nullPointer"
                                      : partCode(pointer.buffer, byteOffsetIn(pointer.address), {});
    }
    const std::string bytes = hexCode(argument.kind == ArgumentKind::Bytes
                                          ? argument.bytes
                                          : encodeMembers(parameter.type, argument.members));
    const auto pointers = mapped(placedPointers(parameter.type, argument), [&](auto &each) {
        return fmt::format("{{{}, {}}}", each.at, addressCode(plan, each, variableFor));
    });
    return pointers.empty()
               ? bytes
               : fmt::format("withPointers({}, {{{}}})", bytes, joined(pointers, ", "));
}

} // namespace kwb
