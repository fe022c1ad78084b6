#include "control/scenario/ScenarioValues.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/LocalArrays.h"
#include "common/model/Numbers.h"
#include "common/model/Text.h"
#include "control/scenario/BufferResolver.h"
#include "control/scenario/ImageSyntax.h"
#include "control/scenario/StepSyntax.h"
#include "control/scenario/Syntax.h"
#include "control/scenario/VariableSpecs.h"

#include <algorithm>

namespace kwb {
namespace {

std::map<std::string, WideInteger> builtInValues(const Device &device, std::int64_t n)
{
    return {{"n", n},
            {"device.compute_units", device.computeUnits},
            {"device.local_bytes", device.localBytes},
            {"device.local_array_bytes", localArrayBytes(device)},
            {"device.max_group_size", device.maxGroupSize},
            {"device.memory_bytes", device.memoryBytes}};
}

} // namespace

ScenarioValues::ScenarioValues(const Scenario &scenario, const SourceSpec &source,
                               const Device &device, std::int64_t n)
    : m_scenario(scenario), m_source(source), m_body(scenario.bodyFor(source)),
      m_values(builtInValues(device, n))
{}

NameLookup ScenarioValues::names()
{
    return [this](const std::string &name) { return valueOf(name); };
}

std::int64_t ScenarioValues::integer(const std::string &text)
{
    return evaluate(text, names());
}

std::int64_t ScenarioValues::atLeast(std::int64_t least, const UserText &entry,
                                     std::string_view what)
{
    const std::int64_t value = inContext(what, [&] { return integer(entry.text); });
    if (value < least)
        throw InputError("{} '{}' is {}, but must be at least {}", what, entry.text,
                         digitGrouped(value), least);
    return value;
}

std::vector<Number> ScenarioValues::numbers(const std::vector<std::string> &texts)
{
    return mapped(texts, [this](const std::string &text) {
        const std::optional<Number> literal = parseLiteral(text);
        return literal ? *literal : evaluateNumber(text, names());
    });
}

std::string ScenarioValues::defineText(const Binding &define)
{
    return interpolate(define.value.text, [&](const std::string &text) {
        return toText(evaluateNumber(text, names()));
    });
}

const BufferSpec *ScenarioValues::countedBuffer(std::string_view text) const
{
    constexpr std::string_view suffix = ".count";
    return text.ends_with(suffix)
               ? findNamed(m_body.buffers, text.substr(0, text.size() - suffix.size()))
               : nullptr;
}

const BufferSpec *ScenarioValues::generatedBuffer(std::string_view text) const
{
    const BufferSpec *spec = countedBuffer(text);
    return spec && isGenerator(FillSyntax::parse(spec->fill.text).kind) ? spec : nullptr;
}

WideInteger ScenarioValues::valueOf(const std::string &name)
{
    if (const auto known = m_values.find(name); known != m_values.end())
        return known->second;
    if (std::ranges::count(m_evaluating, name) > 0)
        throw InputError("'{}' depends on itself", name);
    if (std::ssize(m_evaluating) == maxExpressionDepth)
        throw InputError("names may depend on each other at most {} levels deep",
                         maxExpressionDepth);

    m_evaluating.push_back(name);
    std::optional<WideInteger> value;
    try {
        value = evaluateName(name);
    } catch (const InputError &error) {
        // The name that failed stays last in the list. The names that only use it are not at fault.
        throw m_evaluating.back() == name ? error.withPrefix("'" + name + "': ") : error;
    }
    m_evaluating.pop_back();
    if (!value && name == stepName)
        refuseStep();
    if (!value)
        throw InputError("'{}' has no value here", name);
    return m_values[name] = *value;
}

std::optional<WideInteger> ScenarioValues::evaluateName(const std::string &name)
{
    if (const Binding *binding = findNamed(m_body.let, name))
        return evaluateWide(binding->value.text, names());
    if (const Binding *define = findNamed(m_body.defines, name))
        return evaluateWide(defineText(*define), names());
    if (const BufferSpec *spec = countedBuffer(name); spec && takesVariableSize(*spec))
        throw InputError("only the compiler knows the variable's size, so give it a count");
    if (const BufferSpec *spec = countedBuffer(name); spec && !generatedBuffer(name))
        return resolveBuffer(*spec, *this).count;
    return imageSide(name);
}

std::optional<std::int64_t> ScenarioValues::imageSide(const std::string &name)
{
    const BufferSpec *spec = findNamed(m_body.buffers, name.substr(0, name.find('.')));
    const std::vector<std::string> sides = spec ? sideNamesOf(*spec) : std::vector<std::string>();
    const std::size_t d = std::ranges::find(sides, name) - sides.begin();
    if (d == sides.size())
        return std::nullopt;
    return spec->image->size.empty() ? resolveBuffer(*spec, *this).image->size.at(d)
                                     : atLeast(1, spec->image->size.at(d), "size");
}

std::vector<std::string> builtInNames()
{
    return mapped(builtInValues({}, 0), [](const auto &entry) { return entry.first; });
}

} // namespace kwb
