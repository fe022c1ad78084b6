#include "control/scenario/guess/Revision.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/scenario/Corrections.h"
#include "control/scenario/PointerSyntax.h"
#include "control/scenario/VariableSpecs.h"

#include <fmt/core.h>

namespace kwb {
namespace {

using Part = GuessChange::Part;

bool changesSizes(const GuessChange &change)
{
    return change.part == Part::Local || change.part == Part::Global;
}

std::vector<UserText> &sizesFor(Scenario &scenario, const GuessChange &change)
{
    LaunchSpec &launch = scenario.body.launches.at(0);
    return change.part == Part::Local ? launch.local : launch.size;
}

UserText &textFor(Scenario &scenario, const GuessChange &change)
{
    LaunchSpec &launch = scenario.body.launches.at(0);
    if (change.part == Part::Shared)
        return launch.shared;
    if (!findNamed(launch.arguments, change.name)) {
        std::vector<BufferSpec> &buffers = scenario.body.buffers;
        BufferSpec &data = *findNamed(buffers, dataBufferOf(*findVariable(buffers, change.name)));
        return change.part == Part::Count ? data.count : data.fill;
    }
    UserText &value = findNamed(launch.arguments, change.name)->value;
    if (change.part == Part::Value)
        return value;
    BufferSpec &buffer = *findNamed(scenario.body.buffers, bufferNameIn(value.text));
    return change.part == Part::Count ? buffer.count : buffer.fill;
}

} // namespace

Scenario revised(Scenario scenario, const Revision &revision)
{
    for (const GuessChange &change : revision) {
        if (changesSizes(change)) {
            for (UserText &side : sizesFor(scenario, change) = parseSizes(change.text))
                side.guessed = true;
        } else {
            textFor(scenario, change) = {.text = change.text, .guessed = true};
        }
    }
    return scenario;
}

void extend(Revision &revision, const Revision &more)
{
    for (const GuessChange &change : more) {
        std::erase_if(revision, [&](const GuessChange &each) {
            return each.part == change.part && each.name == change.name;
        });
        revision.push_back(change);
    }
}

Revision inverseOf(const Revision &revision, Scenario scenario)
{
    const std::size_t dimensions = scenario.body.launches.at(0).size.size();
    Revision inverse = revision;
    for (GuessChange &change : inverse) {
        if (!changesSizes(change)) {
            change.text = textFor(scenario, change).text;
            continue;
        }
        std::vector<std::string> sides = textsOf(sizesFor(scenario, change));
        if (sides.empty())
            sides.assign(dimensions, std::to_string(usualGroupSide(static_cast<int>(dimensions))));
        change.text = joined(sides, ",");
    }
    return inverse;
}

std::string revisionText(const Revision &revision)
{
    const auto textOfChange = [](const GuessChange &change) {
        static constexpr std::array formats = {
            "{0} = {1}",           "a count of {1} for '{0}'", "the fill {1} for '{0}'",
            "a group size of {1}", "a launch size of {1}",     "{1} bytes of shared memory"};
        return fmt::format(fmt::runtime(formats.at(static_cast<std::size_t>(change.part))),
                           change.name, change.text);
    };
    return joined(mapped(revision, textOfChange), " and ");
}

Remedy remedyFor(const Revision &revision)
{
    const auto optionFor = [](const GuessChange &change) {
        static constexpr std::array options = {"arg", "arg", "arg", "local", "global", "shared"};
        const auto &[part, name, text] = change;
        const std::string prefix =
            part > Part::Fill ? "" : name + (part == Part::Fill ? "=:" : "=");
        return OptionValue{options.at(static_cast<std::size_t>(part)), prefix + text};
    };
    return {.options = mapped(revision, optionFor)};
}

} // namespace kwb
