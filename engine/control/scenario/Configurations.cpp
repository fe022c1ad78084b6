#include "control/scenario/Configurations.h"

#include "common/model/Expression.h"
#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "control/scenario/Resolver.h"
#include "control/scenario/Syntax.h"
#include "control/scenario/VariableSpecs.h"

#include <random>
#include <set>

namespace kwb {
namespace {

/// Calls `visit(name, entry)` for each value of a launch that may be a tuning axis, which is a list
/// of values to try.
template <class Launch, class Visit>
void forEachTunable(Launch &launch, const Visit &visit)
{
    const auto sizes = [&](const std::string &name, auto &entries) {
        for (std::size_t d = 0; d < std::min<std::size_t>(entries.size(), 3); ++d)
            visit(entries.size() == 1 ? name : name + '_' + "xyz"[d], entries[d]);
    };
    sizes(launch.sizeInGroups ? "groups" : "global", launch.size);
    sizes("local", launch.local);
    sizes("offset", launch.offset);
    sizes("cluster", launch.cluster);
    visit("shared", launch.shared);
    for (std::size_t i = 0; i < launch.arguments.size(); ++i)
        visit(launch.arguments[i].name.empty() ? fmt::format("argument_{}", i + 1)
                                               : launch.arguments[i].name,
              launch.arguments[i].value);
}

/// Calls `visit(name, entry)` for each value of a ScenarioBody that may be a tuning axis: the
/// defines, the named expressions under [let], the variables that are no arrays, and the values of
/// the launches.
template <class AnyBody, class Visit>
void forEachTunableIn(AnyBody &body, const Visit &visit)
{
    for (auto *bindings : {&body.defines, &body.let}) {
        for (auto &binding : *bindings)
            visit(binding.name, binding.value);
    }
    for (auto &buffer : body.buffers) {
        if (isSingleValue(buffer))
            visit(buffer.name, buffer.fill);
    }
    for (auto &launch : body.launches)
        forEachTunable(launch, visit);
}

/// The configuration with the given number. The last axis changes fastest.
Configuration configurationAt(const std::vector<Axis> &axes, std::int64_t index)
{
    Configuration configuration(axes.size());
    for (std::size_t i = axes.size(); i-- > 0; index /= std::ssize(axes[i].values))
        configuration[i] = {axes[i].name, axes[i].values[index % std::ssize(axes[i].values)]};
    return configuration;
}

} // namespace

std::vector<Axis> axesOf(const Scenario &scenario, const SourceSpec *source)
{
    constexpr std::size_t maxAxes = 64;
    std::vector<Axis> axes;
    const auto addAxis = [&](const std::string &name, const UserText &entry) {
        const auto values = inContext("'" + name + "'", [&] { return choicesOf(entry.text); });
        const Axis *known = findNamed(axes, name);
        if (values && !known && axes.size() == maxAxes)
            throw InputError("at most {} values may be given as lists", maxAxes);
        if (values && !known)
            axes.push_back({name, *values});
        else if (values && source && known->values != *values)
            throw InputError(
                "'{}' has two different lists; give each a name of its own under [let]", name);
    };
    const ScenarioBody body = source ? scenario.bodyFor(*source) : scenario.body;
    forEachTunableIn(body, addAxis);
    for (std::size_t i = 0; !source && i < scenario.sources.size(); ++i)
        forEachTunableIn(scenario.sources[i].overrides, addAxis);
    return axes;
}

Scenario configured(Scenario scenario, const Configuration &configuration)
{
    const auto choose = [&](const std::string &name, UserText &entry) {
        const Define *chosen = findNamed(configuration, name);
        if (isChoice(entry.text))
            entry.text = chosen ? chosen->value : choicesOf(entry.text)->front();
    };
    for (ScenarioBody *body : scenario.bodies())
        forEachTunableIn(*body, choose);
    for (CheckSpec &check : scenario.checks) {
        for (LaunchSpec &launch : check.launches)
            forEachTunable(launch, choose);
    }
    return scenario;
}

std::string configurationText(const Configuration &configuration)
{
    return joined(mapped(configuration, [](auto &d) { return d.name + '=' + d.value; }), " ");
}

std::vector<Configuration> configurationsOf(const Scenario &scenario, const Device &device,
                                            const std::vector<std::int64_t> &sizes,
                                            std::optional<std::int64_t> tries, std::uint64_t seed)
{
    const std::vector<Axis> axes = axesOf(scenario, scenario.sourceFor(device));
    std::int64_t total = 1;
    for (const Axis &axis : axes)
        total = saturatingProduct(total, std::ssize(axis.values));
    constexpr std::int64_t limit = 10'000;
    if (std::min(total, tries.value_or(total)) > limit)
        throw InputError("there are {}{} configurations, and the limit is {}; try some at random",
                         total == std::numeric_limits<std::int64_t>::max() ? "more than " : "",
                         digitGrouped(total), digitGrouped(limit))
            .withRemedies({tryOption("tries", "100")});

    // A constraint on n is tested at the first and last size and at a few sizes in between. When
    // the configurations are run, the constraint is tested again at each size.
    std::vector<std::int64_t> probes{sizes.back()};
    const auto mentionsN = [](const UserText &each) { return contains(namesIn(each.text), "n"); };
    const bool dependsOnN = std::ranges::any_of(scenario.where, mentionsN);
    for (std::size_t i = 0; dependsOnN && i + 1 < sizes.size(); i += 1 + sizes.size() / 32)
        probes.push_back(sizes[i]);
    // The scenario is copied for each configuration, and the source text is not needed for that.
    Scenario withoutText = scenario;
    for (SourceSpec &source : withoutText.sources)
        source.text.clear();
    const auto isAllowed = [&](const Configuration &configuration) {
        return scenario.where.empty() || std::ranges::any_of(probes, [&](std::int64_t n) {
                   return satisfiesConstraints(withoutText, configuration, device, n);
               });
    };

    std::vector<Configuration> chosen;
    std::set<std::int64_t> seen;
    std::mt19937_64 random(seed);
    const bool triesAll = tries.value_or(total) >= total;
    while (std::ssize(seen) < std::min(total, 2 * limit) &&
           std::ssize(chosen) < tries.value_or(total)) {
        const std::int64_t index =
            triesAll ? std::ssize(seen) : static_cast<std::int64_t>(random() % total);
        if (seen.insert(index).second && isAllowed(configurationAt(axes, index)))
            chosen.push_back(configurationAt(axes, index));
    }
    if (chosen.empty())
        throw InputError("no configuration satisfies the constraints ({})",
                         joined(textsOf(scenario.where), "; "));
    return chosen;
}

} // namespace kwb
