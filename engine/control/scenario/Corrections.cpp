#include "control/scenario/Corrections.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Numbers.h"
#include "common/model/Text.h"
#include "control/scenario/BinarySource.h"
#include "control/scenario/ImageSyntax.h"
#include "control/scenario/PointerCorrections.h"
#include "control/scenario/PointerSyntax.h"
#include "control/scenario/Syntax.h"
#include "control/scenario/VariableSpecs.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

namespace kwb {
namespace {

/// The position of the colon in COUNT:FILL. The colon of a ?: operator in COUNT is skipped.
std::size_t fillSeparator(std::string_view spec)
{
    int openConditions = 0;
    for (std::size_t at = 0; at < spec.size(); ++at) {
        openConditions += spec[at] == '?' ? 1 : 0;
        if (spec[at] == ':' && openConditions-- == 0)
            return at;
    }
    return spec.npos;
}

void setBuffer(BufferSpec &buffer, std::string_view spec)
{
    if (buffer.image)
        return setImage(buffer, spec);
    if (!spec.starts_with(':'))
        buffer.spare = {};
    if (spec.starts_with('@')) {
        buffer.count = {};
        buffer.fill = {std::string(spec)};
        return;
    }
    const std::size_t colon = fillSeparator(spec);
    const std::string_view count = trimmed(spec.substr(0, colon));
    if (count.starts_with('{') || count == "zero" || count.starts_with("iota") ||
        count.starts_with("random") || FillSyntax::parse(count).kind >= FillKind::Runs)
        throw InputError("a buffer is given as COUNT[:FILL], so write n:{}", count);
    if (!count.empty()) {
        buffer.count = {std::string(count)};
        buffer.shape.clear();
    }
    if (colon != spec.npos)
        buffer.fill = {std::string(trimmed(spec.substr(colon + 1)))};
}

/// Sets a name, or an argument that is not a buffer. local() and sampler() may be left out.
void setValue(Binding &binding, const std::string &spec)
{
    const std::string label = labelOf(binding);
    if (binding.value.text.starts_with("local(") && !spec.starts_with("local("))
        binding = {label, {"local(" + spec + ")"}};
    else if (binding.value.text.starts_with("sampler(") && spec.find('(') == spec.npos)
        binding = {label, {"sampler(" + spec + ")"}};
    else if (!binding.name.empty() || label == "n")
        binding = {label, {spec}};
}

} // namespace

Binding parseDefine(std::string_view text)
{
    const std::size_t equals = text.find('=');
    Binding define{std::string(trimmed(text.substr(0, equals))),
                   {equals == text.npos ? "1" : std::string(trimmed(text.substr(equals + 1)))}};
    if (!isIdentifier(define.name.substr(0, define.name.find('('))))
        throw InputError("'{}' is not a define; write NAME or NAME=VALUE", text);
    return define;
}

std::vector<UserText> parseSizes(std::string_view text)
{
    std::vector<UserText> sizes;
    if (trimmed(text).empty())
        return sizes;
    for (std::string &part : splitList(text))
        sizes.push_back({std::move(part)});
    if (sizes.size() > 3)
        throw InputError("a launch has at most 3 dimensions");
    return sizes;
}

std::pair<std::string, std::string> nameAndValue(const std::string &text, std::string_view form)
{
    const std::size_t equals = text.find('=');
    if (equals == text.npos || equals + 1 == text.size())
        throw InputError("write '{}' as {}", text, form);
    return {std::string(trimmed(text.substr(0, equals))), text.substr(equals + 1)};
}

CheckSpec parseExpectation(const std::string &text)
{
    const auto [name, file] = nameAndValue(text, "NAME=FILE");
    return {.reference = Reference::File,
            .actual = {name},
            .file = {file.substr(file[0] == '@' ? 1 : 0)}};
}

std::optional<double> parseTolerance(std::string_view text)
{
    text = trimmed(text);
    if (text.empty())
        return std::nullopt;
    const bool percent = text.ends_with('%');
    const auto value =
        parseDecimal(std::string(trimmed(text.substr(0, text.size() - (percent ? 1 : 0)))) + "f");
    if (!value || !(*value >= 0) || !std::isfinite(*value))
        throw InputError("'{}' is not a tolerance; write it like 1e-4, 0.5% or 0", text);
    return *value / (percent ? 100 : 1);
}

void setTolerance(Scenario &scenario, std::string_view text)
{
    const std::optional<double> tolerance = parseTolerance(text);
    if (tolerance && scenario.checks.empty() && scenario.comparesConfigurations())
        scenario.checks.push_back({Reference::FirstConfiguration});
    if (tolerance && scenario.checks.empty())
        throw InputError(
            "a tolerance needs a check: an expected file, a reference or an unchunked run");
    for (CheckSpec &check : scenario.checks)
        check.tolerance = tolerance;
}

void setDefine(Scenario &scenario, const Binding &define)
{
    for (ScenarioBody *body : scenario.bodies())
        std::erase_if(body->defines, [&](const Binding &each) {
            return body != &scenario.body && each.name == define.name;
        });
    addOrReplace(scenario.body.defines, define);
}

void addBuildOptions(Scenario &scenario, std::string_view text)
{
    std::istringstream words{std::string(text)};
    for (std::string word; words >> std::quoted(word);) {
        if (!word.starts_with("-D") && !word.starts_with("-I")) {
            scenario.body.options.push_back(word);
            continue;
        }
        std::string value = word.substr(2);
        if (value.empty())
            words >> std::quoted(value);
        if (word[1] == 'D')
            setDefine(scenario, parseDefine(value));
        else
            scenario.includeFolders.push_back(value);
    }
}

std::string rebasedPath(const Scenario &scenario, const std::string &typedPath)
{
    // A scenario without a file of its own was guessed from a kernel file, and its paths are
    // already relative to the current folder.
    return scenario.path.empty() ? typedPath : std::filesystem::absolute(typedPath).string();
}

void addIncludeFolder(Scenario &scenario, const std::string &typedPath)
{
    if (!std::filesystem::is_directory(typedPath))
        throw InputError("that path is not a folder");
    scenario.includeFolders.push_back(rebasedPath(scenario, typedPath));
}

void allowNonFinite(Scenario &scenario)
{
    for (ScenarioBody *body : scenario.bodies()) {
        for (BufferSpec &buffer : body->buffers)
            buffer.allowNonFinite = true;
    }
}

std::string bufferBehind(Scenario scenario, const std::string &name)
{
    if (!scenario.buffersNamed(name).empty())
        return name;
    std::string label = withPositionNamed(scenario, name + '=');
    label.pop_back();
    for (const LaunchSpec *launch : scenario.allLaunches()) {
        const Binding *argument = findNamed(launch->arguments, label);
        if (argument && !scenario.buffersNamed(argument->value.text).empty())
            return argument->value.text;
    }
    const BufferSpec *variable = findVariable(scenario.body.buffers, name);
    return variable ? variable->name : name;
}

bool hasArgument(const Scenario &scenario, const std::string &name)
{
    const auto hasName = [&](const Binding &each) {
        return each.name == name || each.value.text == name;
    };
    return std::ranges::any_of(scenario.sources, [&](const SourceSpec &source) {
        const ScenarioBody body = scenario.bodyFor(source);
        return findNamed(body.let, name) ||
               contains(body.buffers, name, [](auto &each) { return each.variable.text; }) ||
               std::ranges::any_of(body.launches, [&](const LaunchSpec &launch) {
                   return std::ranges::any_of(launch.arguments, hasName);
               });
    });
}

void setArgument(Scenario &scenario, const std::string &text)
{
    auto [name, spec] = nameAndValue(withPositionNamed(scenario, text), "NAME=SPEC");
    addArgumentForMember(scenario, name);
    if (setPointerArgument(scenario, name, spec))
        return;
    if (const std::size_t at = spec.find('@'); at != spec.npos)
        spec = spec.substr(0, at + 1) + rebasedPath(scenario, spec.substr(at + 1));
    std::vector<std::string> known;
    std::vector<Binding *> values;
    std::vector<std::string> buffers{name};
    for (ScenarioBody *body : scenario.bodies()) {
        for (Binding &binding : body->let)
            values.push_back(&binding);
    }
    for (LaunchSpec *launch : scenario.allLaunches()) {
        for (Binding &argument : launch->arguments)
            values.push_back(&argument);
    }

    bool found = false;
    for (Binding *binding : values) {
        const std::string label = labelOf(*binding);
        if (isArgumentLabel(label) && std::ranges::count(known, label) == 0)
            known.push_back(label);
        if (label != name)
            continue;
        found = true;
        if (!scenario.buffersNamed(bufferNameIn(binding->value.text)).empty())
            buffers.push_back(bufferNameIn(binding->value.text));
        else
            setValue(*binding, spec);
    }
    if (const auto variable = found ? std::nullopt : specForVariable(scenario, name, spec)) {
        found = true;
        buffers.push_back(*variable);
    }
    for (const BufferSpec &buffer : scenario.body.buffers) {
        if (isVariable(buffer))
            known.push_back(buffer.variable.text);
    }
    if (!found && (scenario.buffersNamed(name).empty() ||
                   !scenario.buffersNamed(bufferNameIn(spec)).empty() || spec == "null"))
        throw InputError("there is no argument '{}'{}", name, suggestion(name, known));
    for (BufferSpec *buffer : scenario.buffersNamed(buffers.back())) {
        setBuffer(*buffer, trimmed(spec));
        if (!buffer->fill.guessed)
            dropGuessedMembers(scenario, name);
    }
}

} // namespace kwb
