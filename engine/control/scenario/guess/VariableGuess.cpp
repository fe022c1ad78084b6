#include "control/scenario/guess/VariableGuess.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "common/source/SourceType.h"
#include "common/source/VariableDeclarations.h"
#include "control/scenario/ImageSyntax.h"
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

bool canBeGuessed(const Variable &variable)
{
    const Parameter &element = variable.element;
    return element.kind == ParameterKind::Image ||
           (element.kind == ParameterKind::Value && !element.isInferred);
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
    const bool isPlain = variable.element.kind == ParameterKind::Value;
    BufferSpec buffer{name, {isPlain ? typeNameFor(scenario, variable.element.type) : "uchar"}};
    buffer.count = {isPlain && !variable.isArray ? "1" : ""};
    buffer.fill = {std::string(initialFill)};
    buffer.variable = {variable.name};
    return scenario.body.buffers.emplace_back(std::move(buffer));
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

/// `guessed` is the argument that a parameter of the variable's type was given.
void adoptGuess(Scenario &scenario, const Variable &variable, const UserText &guessed,
                const Outline &outline)
{
    BufferSpec *buffer = findNamed(scenario.body.buffers, guessed.text);
    if (!variable.isArray && variable.element.kind == ParameterKind::Value) {
        // A fill cannot refer to the launch.
        const bool isGroupSize = guessed.text == "group_size";
        addInitialBuffer(scenario, variable).fill = {
            isGroupSize ? std::to_string(usualGroupSide(1)) : guessed.text, 0, true};
        return;
    }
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
        if (!isSetByHost(variable) || !canBeGuessed(variable) ||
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

const Variable *variableBehind(const Signature &signature, std::string_view parameter)
{
    const auto found = std::ranges::find_if(signature.variables, [&](const Variable &each) {
        return unqualifiedName(each.name) == parameter && isSetByHost(each) && canBeGuessed(each);
    });
    return found != signature.variables.end() && !findNamed(signature.parameters, parameter)
               ? &*found
               : nullptr;
}

std::vector<std::string> adoptGuessedVariables(Scenario &scenario, LaunchSpec &launch,
                                               const Signature &signature, const Outline &outline,
                                               const std::vector<BufferSpec> &before)
{
    for (const Binding &argument : launch.arguments) {
        const Variable *variable = variableBehind(signature, argument.name);
        // A buffer of that name from an earlier launch belongs to a parameter.
        if (variable && !isListed(scenario, *variable) && !findNamed(before, argument.value.text))
            adoptGuess(scenario, *variable, argument.value, outline);
    }
    std::erase_if(launch.arguments,
                  [&](const Binding &each) { return variableBehind(signature, each.name); });
    launch.guessedFrom = signature;

    std::vector<std::string> remarks;
    for (const Variable &variable : signature.variables) {
        if (!variable.whyUnreachable.empty()) {
            remarks.push_back(fmt::format("The variable '{}' is not restored between samples. {}",
                                          variable.name, variable.whyUnreachable));
        } else if (isOutsideFunctions(variable) && !isListed(scenario, variable)) {
            addInitialBuffer(scenario, variable);
            if (isSetByHost(variable))
                remarks.push_back(
                    fmt::format("The variable '{0}' is all zero bytes. If your program "
                                "sets it, do so too (--arg {0}=...).",
                                variable.name));
        }
    }
    return remarks;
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

std::string variableCountText(const BufferSpec &buffer, const Signature *signature)
{
    const Variable *variable =
        signature ? findNamed(signature->variables, buffer.variable.text) : nullptr;
    if (!buffer.count.text.empty() || !variable || buffer.file())
        return buffer.count.text;
    return std::to_string(buffer.type.text == "uchar" ? variable->bytes : variable->count);
}

std::string variableSummary(const BufferSpec &buffer, const Signature *signature)
{
    std::string value = buffer.image ? imageSummary(buffer) : buffer.fill.text;
    if (!buffer.image && !isSingleValue(buffer))
        value = fmt::format("{}[{}], {}", buffer.type.text, variableCountText(buffer, signature),
                            value);
    return fmt::format("{} = {} (variable)", buffer.variable.text, value);
}

} // namespace kwb
