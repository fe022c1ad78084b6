#include "control/scenario/VariableSpecs.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "common/source/VariableDeclarations.h"
#include "control/scenario/PointerSyntax.h"
#include "control/scenario/Syntax.h"

namespace kwb {
namespace {

std::string pointerPrefix(std::int64_t at)
{
    return std::to_string(at) + ": ";
}

/// If SPEC is an address, points the pointer at byte `at` there, and leaves a SPEC that changes
/// nothing else. Returns the name of the buffer that the remaining SPEC is for.
std::string specForPointer(BufferSpec &variable, std::int64_t at, const ScenarioBody &body,
                           std::string &spec)
{
    if (!AddressSyntax::parse(spec, body)) {
        if (pointerTargetOf(variable, at).empty())
            throw InputError("the pointer has no buffer, so give it a buffer's name or null");
        return pointerTargetOf(variable, at);
    }
    std::erase_if(variable.pointers,
                  [&](const UserText &each) { return each.text.starts_with(pointerPrefix(at)); });
    variable.pointers.push_back({pointerPrefix(at) + spec});
    spec = ':' + variable.fill.text;
    return variable.name;
}

/// Whether the variable is known to have no initialiser.
bool startsAsZero(const ScenarioBody &body, const BufferSpec &buffer)
{
    return std::ranges::any_of(body.launches, [&](const LaunchSpec &launch) {
        const Variable *variable =
            launch.guessedFrom ? findNamed(launch.guessedFrom->variables, buffer.variable.text)
                               : nullptr;
        return variable && !variable->hasInitialiser;
    });
}

std::string specForMember(const Scenario &scenario, const ScenarioBody &body, BufferSpec &variable,
                          const std::string &member, std::string &spec)
{
    const DataType *type = findNamed(scenario.structs, variable.type.text);
    const std::vector<Lane> lanes = type ? type->lanes() : std::vector<Lane>();
    const Lane *lane = findNamed(lanes, member);
    if (!lane || !isSingleValue(variable))
        throw InputError("the variable '{}' has no member '{}'{}", variable.variable.text, member,
                         suggestion(member, namesOf(lanes)));
    if (lane->isPointer)
        return specForPointer(variable, lane->offset, body, spec);
    if (variable.fill.text == initialFill && startsAsZero(body, variable))
        variable.fill = {"0"};
    FillSyntax fill = FillSyntax::parse(variable.fill.text);
    if (variable.fill.text == initialFill ||
        (fill.kind != FillKind::Constant && fill.kind != FillKind::List))
        throw InputError("the other members of '{}' have no stated values, so set all of them "
                         "first, as in {{1, 2}}",
                         variable.variable.text);
    fill.values.resize(lanes.size(), fill.kind == FillKind::Constant ? fill.values[0] : "0");
    fill.values[lane - lanes.data()] = spec;
    spec = ":{" + joined(fill.values, ", ") + '}';
    return variable.name;
}

} // namespace

bool isVariable(const BufferSpec &buffer)
{
    return !buffer.variable.text.empty();
}

bool isSingleValue(const BufferSpec &buffer)
{
    return isVariable(buffer) && buffer.count.text == "1";
}

std::string fillTextOf(const BufferSpec &buffer)
{
    return isVariable(buffer) && buffer.fill.text == initialFill ? "zero" : buffer.fill.text;
}

bool takesVariableSize(const BufferSpec &buffer)
{
    return isVariable(buffer) && !buffer.image && buffer.count.text.empty() && !buffer.file() &&
           !isGenerator(FillSyntax::parse(buffer.fill.text).kind);
}

std::optional<VariableLink> variableLinkOf(const BufferSpec &buffer)
{
    if (!isVariable(buffer))
        return std::nullopt;
    return VariableLink{buffer.variable.text, takesVariableSize(buffer),
                        buffer.fill.text == initialFill};
}

const BufferSpec *findVariable(const std::vector<BufferSpec> &buffers, std::string_view name)
{
    name.remove_prefix(name.starts_with("::") ? 2 : 0);
    std::vector<const BufferSpec *> namesakes;
    for (const BufferSpec &buffer : buffers) {
        if (isVariable(buffer) && buffer.variable.text == name)
            return &buffer;
        if (isVariable(buffer) &&
            (buffer.name == name || unqualifiedName(buffer.variable.text) == name))
            namesakes.push_back(&buffer);
    }
    if (namesakes.size() > 1)
        throw InputError("'{}' may mean the variable '{}' or '{}'; give the full name", name,
                         namesakes[0]->variable.text, namesakes[1]->variable.text);
    return namesakes.empty() ? nullptr : namesakes[0];
}

std::string pointerTargetOf(const BufferSpec &variable, std::int64_t at)
{
    const std::string prefix = pointerPrefix(at);
    for (const UserText &entry : variable.pointers) {
        if (entry.text.starts_with(prefix) && entry.text != prefix + "null")
            return bufferNameIn(entry.text.substr(prefix.size()));
    }
    return {};
}

std::string dataBufferOf(const BufferSpec &variable)
{
    const bool leadsOn = variable.type.text.ends_with('*') && !pointerTargetOf(variable).empty();
    return leadsOn ? pointerTargetOf(variable) : variable.name;
}

std::optional<std::string> specForVariable(Scenario &scenario, std::string_view name,
                                           std::string &spec)
{
    const std::size_t dot = name.find('.');
    for (ScenarioBody *body : scenario.bodies()) {
        const BufferSpec *found = findVariable(body->buffers, name.substr(0, dot));
        if (!found)
            continue;
        BufferSpec *buffer = findNamed(body->buffers, found->name);
        spec = trimmed(spec);
        if (dot != name.npos)
            return specForMember(scenario, *body, *buffer, std::string(name.substr(dot + 1)), spec);
        if (isSingleValue(*buffer) && buffer->type.text.ends_with('*'))
            return specForPointer(*buffer, 0, *body, spec);
        const bool hasFill = spec.starts_with('@') || spec.find(':') != spec.npos;
        const bool isFill = spec.starts_with('{') || spec == initialFill || spec == "zero" ||
                            spec.starts_with("random") || spec.starts_with("iota");
        if (buffer->image || spec.starts_with(':') || spec.starts_with("1:"))
            return buffer->name;
        if (isSingleValue(*buffer) ? !spec.starts_with('@') : isFill)
            spec.insert(0, ":");
        else if (!hasFill)
            throw InputError(
                "the variable '{}' is an array of a fixed size, so give its values, as "
                "in {{1, 2}}, :{} or @FILE.npy",
                buffer->variable.text, spec);
        return buffer->name;
    }
    return std::nullopt;
}

} // namespace kwb
