#include "control/scenario/PointerCorrections.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/scenario/PointerSyntax.h"
#include "control/scenario/Syntax.h"
#include "control/scenario/guess/FlatSignature.h"
#include "control/scenario/guess/Guess.h"

namespace kwb {
namespace {

/// The argument of that label in the launch, or null.
Binding *argumentLabelled(LaunchSpec &launch, std::string_view label)
{
    const auto found = std::ranges::find(launch.arguments, label, labelOf);
    return found != launch.arguments.end() ? &*found : nullptr;
}

/// All buffers, names and defines of the scenario, whichever source they belong to.
ScenarioBody mergedNamesOf(Scenario &scenario)
{
    ScenarioBody all;
    for (const ScenarioBody *body : scenario.bodies()) {
        append(all.let, body->let);
        append(all.defines, body->defines);
        append(all.buffers, body->buffers);
    }
    return all;
}

/// Replaces a label in the place of an address's buffer by the buffer of that argument.
std::string withBufferForLabel(Scenario &scenario, std::string spec)
{
    const std::string name = bufferNameIn(spec);
    if (name.empty() || !scenario.buffersNamed(name).empty())
        return spec;
    for (LaunchSpec *launch : scenario.allLaunches()) {
        const Binding *other = argumentLabelled(*launch, name);
        if (!other || scenario.buffersNamed(bufferNameIn(other->value.text)).empty())
            continue;
        if (spec != name && scenario.buffersNamed(other->value.text).empty())
            throw InputError("'{}' is itself a part of '{}', so give the offset in that buffer",
                             name, bufferNameIn(other->value.text));
        return spec.replace(spec.find(name, spec.starts_with("sub(") ? 4 : 0), name.size(),
                            other->value.text);
    }
    return spec;
}

/// The expression, in parentheses if it has an operator that binds less tightly than +.
std::string asSummand(const std::string &expression)
{
    return expression.find_first_of("<>=&|?") == expression.npos ? expression
                                                                 : '(' + expression + ')';
}

/// A buffer whose size is guessed grows, so that it also holds what the argument `before` needed.
void makeRoom(Scenario &scenario, const AddressSyntax &address, const std::string &before)
{
    const std::vector<BufferSpec *> replaced = scenario.buffersNamed(before);
    const AmountSyntax offset = address.offset.value_or(AmountSyntax());
    for (BufferSpec *buffer : scenario.buffersNamed(address.buffer)) {
        if (!buffer->count.guessed || replaced.empty() || replaced[0]->count.text.empty() ||
            offset.inBytes || (address.size && address.size->inBytes) ||
            replaced[0]->type.text != buffer->type.text)
            continue;
        const std::string size = address.size ? address.size->expression : replaced[0]->count.text;
        const std::string needed = offset.expression == "0"
                                       ? size
                                       : asSummand(offset.expression) + " + " + asSummand(size);
        std::string &count = buffer->count.text;
        count = size == count ? needed : fmt::format("max({}, {})", count, needed);
        buffer->guessedCount = count;
    }
}

/// Replaces an argument and its members by one argument. Returns the text that it had.
std::optional<std::string> replaceWithMembers(LaunchSpec &launch, const std::string &label,
                                              const std::string &text)
{
    const auto isInside = [&](const auto &each) { return each.name.starts_with(label + '.'); };
    const auto first = std::ranges::find_if(launch.arguments, [&](const Binding &each) {
        return labelOf(each) == label || isInside(each);
    });
    if (first == launch.arguments.end())
        return std::nullopt;
    const std::string before = isInside(*first) ? "" : first->value.text;
    const std::string firstLabel = labelOf(*first);
    *first = {label, {text}};
    if (bufferNameIn(text) == bufferNameIn(before))
        return before;
    std::erase_if(launch.arguments, isInside);
    if (launch.guessedFrom) {
        if (Parameter *member = findNamed(launch.guessedFrom->parameters, firstLabel))
            member->name = label;
        std::erase_if(launch.guessedFrom->parameters, isInside);
    }
    return before;
}

/// The arguments for the members of a struct whose value is `whole`.
std::vector<Binding> splitIntoMembers(const UserText &whole, const std::vector<Parameter> &members)
{
    const std::vector<std::string> values = ArgumentSyntax::parse(whole.text).values;
    std::size_t next = 0;
    return mapped(members, [&](const Parameter &member) {
        std::vector<std::string> own;
        for (std::int64_t i = 0; i < member.type.fields[0].count; ++i, ++next)
            own.push_back(values.size() == 1     ? values[0]
                          : next < values.size() ? values[next]
                                                 : "0");
        return Binding{
            member.name,
            {own.size() == 1 ? own[0] : "{" + joined(own, ", ") + "}", 0, whole.guessed}};
    });
}

/// Adds arguments for members of the parameter at that position of a guessed launch.
void addMemberArguments(LaunchSpec &launch, std::ptrdiff_t position, const std::string &label)
{
    std::vector<Parameter> &parameters = launch.guessedFrom->parameters;
    const Parameter whole = parameters[position];
    std::vector<Parameter> members = plainMembersOf(whole);
    const UserText value = launch.arguments[position].value;
    if (!whole.type.isStruct() || !findNamed(members, label) || value.text.starts_with("hex("))
        return;
    std::vector<Binding> arguments{{label, {"0"}}};
    if (whole.kind == ParameterKind::Value) {
        arguments = splitIntoMembers(value, members);
        parameters.erase(parameters.begin() + position);
        launch.arguments.erase(launch.arguments.begin() + position);
    } else {
        members = {*findNamed(members, label)};
        ++position;
    }
    parameters.insert(parameters.begin() + position, members.begin(), members.end());
    launch.arguments.insert(launch.arguments.begin() + position, arguments.begin(),
                            arguments.end());
}

} // namespace

bool setPointerArgument(Scenario &scenario, const std::string &label, std::string_view spec,
                        LaunchSpec *only)
{
    const std::string text = withBufferForLabel(scenario, std::string(trimmed(spec)));
    const ScenarioBody names = mergedNamesOf(scenario);
    const std::optional<AddressSyntax> address = AddressSyntax::parse(text, names);
    if (!address && !chainLengthIn(text) && !RawValueSyntax::parse(text, names))
        return false;
    bool found = false;
    for (LaunchSpec *launch : only ? std::vector{only} : scenario.allLaunches()) {
        const std::optional<std::string> before = replaceWithMembers(*launch, label, text);
        found = found || before;
        if (before && address)
            makeRoom(scenario, *address, *before);
    }
    if (found && scenario.path.empty())
        dropUnusedBuffers(scenario);
    return found;
}

void addArgumentForMember(Scenario &scenario, const std::string &label)
{
    for (LaunchSpec *launch : scenario.allLaunches()) {
        if (!launch->guessedFrom || argumentLabelled(*launch, label) ||
            namesOf(launch->guessedFrom->parameters) != namesOf(launch->arguments))
            continue;
        if (const Parameter *whole = holderOf(*launch->guessedFrom, {label}))
            addMemberArguments(*launch, whole - launch->guessedFrom->parameters.data(), label);
    }
}

void dropGuessedMembers(Scenario &scenario, const std::string &label)
{
    for (LaunchSpec *launch : scenario.allLaunches()) {
        const Signature flat = launch->guessedFrom.value_or(Signature());
        for (const Parameter &member : flat.parameters) {
            const Binding *argument = findNamed(launch->arguments, member.name);
            const Parameter *holder = holderOf(flat, member);
            if (!holder || holder->name != label || !argument || !argument->value.guessed ||
                member.kind != ParameterKind::Value || isLink(member))
                continue;
            const auto isThisMember = [&](const auto &each) { return each.name == member.name; };
            std::erase_if(launch->arguments, isThisMember);
            std::erase_if(launch->guessedFrom->parameters, isThisMember);
        }
    }
}

} // namespace kwb
