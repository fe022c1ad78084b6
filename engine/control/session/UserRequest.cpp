#include "control/session/UserRequest.h"

#include "common/model/InputError.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "control/scenario/Corrections.h"

namespace kwb {
namespace {

/// The row of optionTable() for an option's name, preferring the row that `command` accepts.
const Option &rowFor(const std::string &name, const std::string &command)
{
    const Option *found = nullptr;
    for (const Option &option : optionTable()) {
        if (option.name == name && (!found || option.isAcceptedBy(command)))
            found = &option;
    }
    if (!found)
        throw std::logic_error("the table has no option " + name);
    return *found;
}

/// Calls the callback `step`, such as &Option::setting, of each option that has it, with each of
/// the option's values.
template <class Step, class Target>
void applyStep(const UserRequest &request, Step step, Target &target)
{
    for (const Option &option : optionTable()) {
        if (!(option.*step))
            continue;
        std::vector<std::string> texts = request.values(option.name);
        if (texts.empty() && !option.defaultText.empty())
            texts = {option.defaultText};
        for (const std::string &text : texts)
            inContext(option.flags()[0] + (option.isRepeatable ? ' ' + text : ""),
                      [&] { (option.*step)(target, text); });
    }
}

void setLaunchOptions(const UserRequest &request, const std::string &size, LaunchSpec &launch)
{
    if (!size.empty()) {
        launch.size = parseSizes(size);
        launch.sizeInGroups = request.has("groups");
    }
    if (request.has("local"))
        launch.local = parseSizes(request.value("local"));
    if (request.has("offset"))
        launch.offset = parseSizes(request.value("offset"));
    launch.partialGroups = launch.partialGroups || request.has("partial-groups");
    if (request.has("shared"))
        launch.shared = {request.value("shared")};
    if (request.has("cluster"))
        launch.cluster = parseSizes(request.value("cluster"));
    launch.cooperative = launch.cooperative || request.has("cooperative");
}

/// Applies --global, --local and the other options of a launch to a kernel file's launch. In a
/// scenario, they apply to the launches of --kernel, or else to the only launch.
void setLaunchSizes(const UserRequest &request, Scenario &scenario)
{
    const std::string kernel = request.value("kernel");
    const std::string size = request.value(request.has("groups") ? "groups" : "global");
    constexpr std::array others = {"local",  "offset",  "partial-groups",
                                   "shared", "cluster", "cooperative"};
    if (size.empty() && kernel.empty() &&
        std::ranges::none_of(others, [&](const char *option) { return request.has(option); }))
        return;
    if (request.has("shared") && scenario.apis() == std::vector{Api::OpenCl})
        throw InputError(
            "dynamic shared memory is for CUDA; give an OpenCL local pointer its count")
            .withRemedies({chooseOption("arg", "NAME=COUNT")});
    std::vector<std::string> names;
    bool applied = false;
    for (ScenarioBody *body : scenario.bodies()) {
        for (LaunchSpec &launch : body->launches) {
            names.push_back(launch.kernel.text);
            if (kernel.empty() ? body->launches.size() > 1 : launch.kernel.text != kernel)
                continue;
            applied = true;
            setLaunchOptions(request, size, launch);
        }
    }
    if (!applied)
        throw InputError("name one of the scenario's launches{}", suggestion(kernel, names))
            .withRemedies({chooseOption("kernel", "NAME")});
}

} // namespace

std::vector<std::string> UserRequest::values(const std::string &option) const
{
    const auto given = options.find(rowFor(option, command).name);
    return given != options.end() ? given->second : std::vector<std::string>();
}

std::string UserRequest::value(const std::string &option) const
{
    return has(option) ? values(option).back() : rowFor(option, command).defaultText;
}

std::string UserRequest::commandLine() const
{
    std::string words;
    for (const std::string &operand : operands)
        words += ' ' + shellQuoted(operand);
    std::string line;
    for (const Option &option : optionTable()) {
        for (const std::string &text : values(option.name)) {
            const bool isFlag = option.valueName.empty();
            if (option.isAcceptedBy(command) && (isFlag || text != option.defaultText))
                line += " --" + option.name + (isFlag ? "" : ' ' + shellQuoted(text));
        }
    }
    // The operands of watch are another program's command, with options of its own.
    return "kwb " + command + (command == "watch" ? line + " --" + words : words + line);
}

void UserRequest::applySettings(Setup &setup) const
{
    setup.options.traps = setup.scenario.traps;
    if (!has("range"))
        setup.range = Range::parse(setup.scenario.range.text);
    applyStep(*this, &Option::setting, setup);
}

void UserRequest::applyBeforeGuess(Scenario &scenario) const
{
    applyStep(*this, &Option::beforeGuess, scenario);
    setLaunchSizes(*this, scenario);
}

void UserRequest::applyAfterGuess(Scenario &scenario) const
{
    // The comparison of two devices takes its tolerance from a check, as tuning does.
    if (command == "shrink" && values("device").size() > 1 && scenario.checks.empty())
        scenario.checks.push_back({Reference::FirstConfiguration});
    applyStep(*this, &Option::afterGuess, scenario);
}

} // namespace kwb
