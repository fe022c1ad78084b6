#include "control/scenario/guess/VariableGuess.h"

#include "common/model/Lists.h"
#include "common/model/StoredPointers.h"
#include "common/model/Text.h"
#include "common/source/SourceType.h"
#include "common/source/VariableDeclarations.h"
#include "control/scenario/ImageSyntax.h"
#include "control/scenario/PointerSyntax.h"
#include "control/scenario/VariableSpecs.h"
#include "control/scenario/guess/Guess.h"

#include <fmt/core.h>

namespace kwb {
namespace {

/// A static variable inside a function has the function's parameter list in its name.
bool isOutsideFunctions(const Variable &variable)
{
    return variable.name.find('(') == std::string::npos;
}

bool isSetByHost(const Variable &variable)
{
    return variable.whyUnreachable.empty() && isOutsideFunctions(variable) &&
           (variable.element.kind == ParameterKind::Image ||
            (variable.readOnly && !variable.hasInitialiser));
}

bool canBeParameter(const Variable &variable)
{
    const Parameter &element = variable.element;
    if (element.kind == ParameterKind::Buffer)
        return !variable.isArray && !holdsPointers(element.type);
    return element.kind == ParameterKind::Image ||
           (element.kind == ParameterKind::Value && !element.isInferred &&
            !(variable.isArray && holdsPointers(element.type)));
}

bool isListed(const Scenario &scenario, const Variable &variable)
{
    const auto lists = [&](const ScenarioBody &body) {
        return std::ranges::any_of(body.buffers, [&](const BufferSpec &each) {
            return each.variable.text == variable.name || each.variable.text == variable.symbol;
        });
    };
    return lists(scenario.body) ||
           std::ranges::any_of(scenario.sources, lists, &SourceSpec::overrides);
}

BufferSpec &addInitialBuffer(Scenario &scenario, const Variable &variable)
{
    std::string name = unqualifiedName(variable.name);
    std::ranges::replace_if(name, std::not_fn(isWordCharacter), '_');
    while (name == "n" || name == "group_size" || !scenario.buffersNamed(name).empty() ||
           findNamed(scenario.body.let, name))
        name += '_';
    const Parameter &element = variable.element;
    std::string type =
        element.kind < ParameterKind::Unsupported ? typeNameFor(scenario, element.type) : "ulong";
    if (element.kind == ParameterKind::Buffer)
        type = pointerTo(type, element.readOnly).name;
    BufferSpec buffer{name, {type}, {variable.isArray ? "" : "1"}};
    buffer.fill = {std::string(initialFill)};
    buffer.variable = {variable.name};
    return scenario.body.buffers.emplace_back(std::move(buffer));
}

/// A fill cannot refer to the launch, as a guessed argument may.
std::string asFill(const std::string &argument)
{
    return argument == "group_size" ? std::to_string(usualGroupSide(1)) : argument;
}

/// The variable that a parameter of withVariablesAsParameters(), or a member of one, stands for.
/// Null if the parameter is the kernel's own.
const Variable *variableBehind(const Signature &signature, std::string_view parameter)
{
    parameter = parameter.substr(0, parameter.find('.'));
    const auto found = std::ranges::find_if(signature.variables, [&](const Variable &each) {
        return unqualifiedName(each.name) == parameter && isSetByHost(each) && canBeParameter(each);
    });
    return found != signature.variables.end() && !findNamed(signature.parameters, parameter)
               ? &*found
               : nullptr;
}

/// An old texture reference states the format of its pixels, as in
/// texture<uchar4, 2, cudaReadModeNormalizedFloat>.
void takeFormatFromReference(BufferSpec &image, const Variable &variable, const Outline &outline)
{
    for (const VariableDeclaration &each : variableDeclarations(outline)) {
        const std::size_t open = indexOf(each.type, "texture") + 1;
        if (each.scope + each.name != variable.name || open >= each.type.size())
            continue;
        const auto pixel = guessType(splitTokens(inside(each.type, open), ",").at(0), outline);
        if (!pixel || pixel->isStruct() || sizeOf(pixel->fields[0].scalar) > 4)
            return;
        const Field &channels = pixel->fields[0];
        const ChannelOrder order = channels.count == 1   ? ChannelOrder::R
                                   : channels.count == 2 ? ChannelOrder::Rg
                                                         : ChannelOrder::Rgba;
        const bool normalised =
            hasToken(each.type, "cudaReadModeNormalizedFloat") && !isFloating(channels.scalar);
        image.setImageFormat({order, channels.scalar, normalised}, true);
        if (!normalised && !isFloating(channels.scalar) && image.image->sampler)
            image.image->sampler->linear = false;
    }
}

/// Gives a struct variable that holds pointers the arguments that were guessed for its members.
void adoptMembers(Scenario &scenario, const Variable &variable,
                  const std::vector<Binding> &arguments)
{
    BufferSpec &buffer = addInitialBuffer(scenario, variable);
    std::vector<std::string> values;
    for (const Field &field : variable.element.type.fields) {
        const Binding *guessed =
            findNamed(arguments, unqualifiedName(variable.name) + '.' + field.name);
        const bool isValue = guessed && field.pointee.empty();
        values.insert(values.end(), field.count, isValue ? asFill(guessed->value.text) : "0");
        if (guessed && !isValue && findNamed(scenario.body.buffers, guessed->value.text))
            buffer.pointers.push_back({fmt::format("{}: {}", field.offset, guessed->value.text)});
    }
    buffer.fill = {'{' + joined(values, ", ") + '}', 0, true};
}

/// `guessed` is the argument that a parameter of the variable's type was given.
void adoptGuess(Scenario &scenario, const Variable &variable, const UserText &guessed,
                const Outline &outline)
{
    if (variable.element.kind == ParameterKind::Value) {
        std::erase_if(scenario.body.buffers,
                      [&](auto &each) { return variable.isArray && each.name == guessed.text; });
        return;
    }
    if (variable.element.kind == ParameterKind::Buffer) {
        BufferSpec &pointer = addInitialBuffer(scenario, variable);
        pointer.fill = {"zero"};
        pointer.pointers = {{"0: " + guessed.text}};
        return;
    }
    BufferSpec *buffer = findNamed(scenario.body.buffers, guessed.text);
    buffer->variable = {variable.name};
    buffer->count = {};
    buffer->guessedCount.clear();
    buffer->pad = false;
    if (buffer->image)
        takeFormatFromReference(*buffer, variable, outline);
}

} // namespace

Signature withVariablesAsParameters(Signature signature)
{
    for (const Variable &variable : signature.variables) {
        Parameter parameter = variable.element;
        parameter.name = unqualifiedName(variable.name);
        if (!isSetByHost(variable) || !canBeParameter(variable) ||
            findNamed(signature.parameters, parameter.name))
            continue;
        if (variable.isArray) {
            parameter.kind = ParameterKind::Buffer;
            parameter.readOnly = parameter.inConstantMemory = true;
        }
        signature.parameters.push_back(std::move(parameter));
    }
    return signature;
}

std::vector<std::string> adoptGuessedVariables(Scenario &scenario, LaunchSpec &launch,
                                               const Signature &signature, const Outline &outline,
                                               const std::vector<BufferSpec> &before)
{
    for (const Binding &argument : launch.arguments) {
        const Variable *variable = variableBehind(signature, argument.name);
        if (!variable || isListed(scenario, *variable))
            continue;
        if (holdsPointers(variable->element.type))
            adoptMembers(scenario, *variable, launch.arguments);
        else if (!findNamed(before, argument.value.text)) // else it is an earlier launch's argument
            adoptGuess(scenario, *variable, argument.value, outline);
    }
    const auto isForVariable = [&](const auto &each) {
        return variableBehind(signature, each.name);
    };
    std::erase_if(launch.arguments, isForVariable);
    std::erase_if(launch.guessedFrom->parameters, isForVariable);

    std::vector<std::string> remarks;
    for (const Variable &variable : signature.variables) {
        if (!variable.whyUnreachable.empty()) {
            remarks.push_back(fmt::format("The variable '{}' is not restored between samples. {}",
                                          variable.name, variable.whyUnreachable));
        } else if (isOutsideFunctions(variable) && !isListed(scenario, variable)) {
            addInitialBuffer(scenario, variable);
        }
    }
    return remarks;
}

std::vector<Variable> unsetVariables(const ScenarioBody &body)
{
    if (body.launches.empty() || !body.launches[0].guessedFrom)
        return {};
    return filtered(body.launches[0].guessedFrom->variables, [&](const Variable &variable) {
        return isSetByHost(variable) && std::ranges::any_of(body.buffers, [&](auto &each) {
                   return each.variable.text == variable.name && each.fill.text == initialFill &&
                          each.pointers.empty();
               });
    });
}

Finding unsetVariablesNote(const std::vector<Variable> &variables)
{
    const auto optionFor = [](const Variable &each) {
        const bool isList = each.isArray || each.element.type.isStruct();
        return OptionValue{"arg", each.name + (isList ? "={A, B, ...}" : "=VALUE"), true};
    };
    const bool isOne = variables.size() == 1;
    return {.kind = "unset-variable",
            .severity = Severity::Note,
            .message = fmt::format(
                isOne ? fmt::runtime("The variable '{}' is zero, because it has no "
                                     "initialiser and nothing sets it.")
                      : fmt::runtime("The variables '{}' are zero, because they have no "
                                     "initialisers and nothing sets them."),
                joined(namesOf(variables), "', '")),
            .advice = fmt::format("If your program sets {}, do so here.", isOne ? "it" : "them"),
            .remedies = {{.options = mapped(variables, optionFor)}}};
}

void listVariables(Scenario &scenario, const Signature &signature,
                   const std::vector<std::string> &names)
{
    for (const Variable &variable : signature.variables) {
        const std::array spellings = {variable.name, "::" + variable.name, variable.symbol,
                                      unqualifiedName(variable.name)};
        if (std::ranges::find_first_of(names, spellings) != names.end() &&
            !isListed(scenario, variable))
            addInitialBuffer(scenario, variable);
    }
}

ScenarioBody withAllVariables(const ScenarioBody &body, const Signature &signature)
{
    Scenario scenario{.body = body};
    const auto canBeSet = [](const Variable &each) {
        return each.whyUnreachable.empty() && isOutsideFunctions(each);
    };
    listVariables(scenario, signature, namesOf(filtered(signature.variables, canBeSet)));
    return scenario.body;
}

bool isVariableInUse(Scenario &scenario, const BufferSpec &buffer)
{
    const auto mayUseIt = [&](const LaunchSpec *launch) {
        return !launch->guessedFrom ||
               findNamed(launch->guessedFrom->variables, buffer.variable.text);
    };
    return isVariable(buffer) &&
           (std::ranges::any_of(scenario.allLaunches(), mayUseIt) ||
            contains(scenario.checks, Reference::Kernel, &CheckSpec::reference));
}

std::vector<Binding> variableBindings(const ScenarioBody &body)
{
    std::vector<Binding> bindings;
    for (const BufferSpec &buffer : filtered(body.buffers, isVariable)) {
        bindings.push_back({buffer.variable.text, {dataBufferOf(buffer)}});
        for (const UserText &entry : buffer.pointers) {
            const std::string target =
                bufferNameIn(trimmed(entry.text.substr(entry.text.find(':') + 1)));
            if (findNamed(body.buffers, target) && target != dataBufferOf(buffer))
                bindings.push_back({target, {target}});
        }
    }
    return bindings;
}

std::vector<std::string> variableSummaries(const ScenarioBody &body, const Signature *signature)
{
    return mapped(variableBindings(body), [&](const Binding &binding) {
        const BufferSpec &buffer = *findNamed(body.buffers, binding.value.text);
        const Variable *variable =
            signature ? findNamed(signature->variables, binding.name) : nullptr;
        const std::string count = variable && takesVariableSize(buffer)
                                      ? std::to_string(variable->count)
                                      : buffer.count.text;
        const std::string value =
            buffer.image ? imageSummary(buffer)
            : isSingleValue(buffer)
                ? buffer.fill.text
                : fmt::format("{}[{}], {}", buffer.type.text, count, buffer.fill.text);
        return fmt::format("{} = {} ({})", binding.name, value,
                           isVariable(buffer) ? "variable" : "behind a variable");
    });
}

} // namespace kwb
