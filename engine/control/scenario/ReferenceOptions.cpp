#include "control/scenario/ReferenceOptions.h"

#include "common/model/InputError.h"
#include "common/model/Numbers.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "common/platform/System.h"

#include <cmath>

namespace kwb {
namespace {

template <class AnyScenario>
auto *commandIn(AnyScenario &scenario)
{
    const auto found =
        std::ranges::find(scenario.checks, Reference::Command, &CheckSpec::reference);
    return found != scenario.checks.end() ? &found->command : nullptr;
}

/// The text with its control characters spelled out, so that they cannot hide a part of it.
std::string withVisibleControls(const std::string &text)
{
    std::string shown;
    for (const unsigned char letter : text)
        shown += letter < ' ' || letter == 0x7f ? fmt::format("\\x{:02x}", letter)
                                                : std::string(1, static_cast<char>(letter));
    return shown;
}

} // namespace

const ReferenceCommand *referenceCommandOf(const Scenario &scenario)
{
    return commandIn(scenario);
}

void setReferenceCommand(Scenario &scenario, const std::string &text)
{
    if (trimmed(text).empty()) {
        std::erase_if(scenario.checks,
                      [](const CheckSpec &check) { return check.reference == Reference::Command; });
        return;
    }
    commandWords(text); // throws if the text would need a shell
    if (!commandIn(scenario))
        scenario.checks.push_back({Reference::Command});
    commandIn(scenario)->text = text;
    allowReferenceCommand(scenario);
}

void allowReferenceCommand(Scenario &scenario)
{
    if (ReferenceCommand *command = commandIn(scenario))
        command->isAllowed = true;
}

void requireConsent(const Scenario &scenario)
{
    if (const ReferenceCommand *command = commandIn(scenario); command && !command->isAllowed)
        throw InputError("{} has a reference command, which would run on this machine with your "
                         "rights: {}\nIf you trust it, allow it for this scenario.",
                         scenario.id, withVisibleControls(command->text))
            .withRemedies({tryOption("allow-command")});
}

Milliseconds parseCommandTimeLimit(std::string_view text)
{
    const std::optional<Milliseconds> limit = parseDuration(text);
    if (!limit || *limit > std::chrono::hours(24))
        throw InputError("a reference command needs a time limit of at most 24 hours, like 10min");
    return *limit;
}

void setCommandTimeLimit(Scenario &scenario, std::string_view text)
{
    if (!commandIn(scenario))
        throw InputError("a time limit needs a reference command");
    commandIn(scenario)->timeLimit =
        text.empty() ? ReferenceCommand().timeLimit : parseCommandTimeLimit(text);
}

std::optional<double> parseMaxDifference(std::string_view text)
{
    if (trimmed(text).empty())
        return std::nullopt;
    const std::optional<double> value = parseDecimal(std::string(trimmed(text)) + "f");
    if (!value || !std::isfinite(*value) || *value < 0)
        throw InputError("'{}' is not a difference; write it like 1 or 0.004", text);
    return value;
}

void setMaxDifference(Scenario &scenario, std::string_view text)
{
    const std::optional<double> difference = parseMaxDifference(text);
    if (difference && scenario.checks.empty() && scenario.comparesConfigurations())
        scenario.checks.push_back({Reference::FirstConfiguration});
    // An unchunked run computes the same values, so it gets no allowance for rounding.
    const auto takesIt = [](const CheckSpec &check) {
        return check.reference >= Reference::File && check.reference != Reference::Unchunked;
    };
    if (difference && std::ranges::none_of(scenario.checks, takesIt))
        throw InputError("a largest difference needs an expected file or a reference");
    for (CheckSpec &check : scenario.checks)
        check.maxDifference = takesIt(check) ? difference : std::nullopt;
}

} // namespace kwb
