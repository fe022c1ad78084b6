#include "control/scenario/DeviceChoice.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/scenario/Machines.h"

#include <algorithm>

namespace kwb {
namespace {

std::optional<Api> apiNamedBy(const std::string &selector)
{
    return fromName<Api>(lowered(trimmed(selector.substr(0, selector.find_first_of(":@")))));
}

/// Whether a selector, in lower case, names the device.
bool matches(std::string selector, const Device &device)
{
    const std::string machine =
        '@' + (device.machine.name.empty() ? std::string(localName) : device.machine.name);
    if (selector.ends_with(machine))
        selector.resize(selector.size() - machine.size());
    else if (device.machine.name == localName)
        return false;
    if (selector.empty() || selector == "all")
        return true;
    if (const auto type = fromName<DeviceType>(selector))
        return device.type == *type;
    if (apiNamedBy(selector))
        return selector == device.id().substr(0, device.id().find('@')) ||
               selector == nameOf(device.api);
    return lowered(device.name).find(selector) != std::string::npos;
}

/// Orders devices by preference: GPU before CPU, CUDA before OpenCL, and then by compute units.
auto preference(const Device &device)
{
    return std::tuple(device.type == DeviceType::Gpu, device.api == Api::Cuda, device.computeUnits);
}

[[noreturn]] void throwNoDevice(const std::string &selector, const Inventory &inventory,
                                const Scenario &scenario)
{
    const auto match = std::ranges::find_if(
        inventory.devices, [&](const Device &device) { return matches(selector, device); });
    std::string message = fmt::format("no device matches '{}'.", selector);
    if (selector.empty() || selector == "all")
        message = fmt::format("no device can run {}.", scenario.id);
    else if (match != inventory.devices.end())
        message = fmt::format("{} has no {} source for {} ({}).", scenario.id, titleOf(match->api),
                              match->id(), match->name);
    for (const auto &[title, missing] : unavailableApis(inventory))
        message += '\n' + (missing.unreachable ? missing.reason
                                               : title + " is unavailable: " + missing.reason);
    for (const Device &device : inventory.devices)
        message +=
            fmt::format("\nFound {} ({}): {}", device.id(), nameOf(device.type), device.name);
    throw InputError("{}", message);
}

std::string watchdogText(const Device &device)
{
    if (isUnderTdr(device))
        return fmt::format("Windows resets this device after {} (its TDR delay), and crashes {}.",
                           timeText(device.tdr->delay),
                           device.tdr->limitCount == 0
                               ? "at the first reset"
                               : fmt::format("after more than {} in {}",
                                             countText(device.tdr->limitCount, "reset"),
                                             timeText(device.tdr->limitTime)));
    if (device.tdr)
        return fmt::format("Windows' TDR delay is {}, but does not apply to this device.",
                           timeText(device.tdr->delay));
    if (!device.hasWatchdog)
        return "The driver does not say whether it has a watchdog of its own. Windows resets a GPU "
               "after 2 s; on Linux, amdgpu does after 2 to 60 s, and i915 after about 8 s.";
    return *device.hasWatchdog
               ? "The driver has a watchdog of its own: usually 2 s on Windows, and "
                 "5 to 10 s under a Linux desktop."
               : "The driver has no watchdog of its own.";
}

} // namespace

std::vector<Device> chooseDevices(const std::vector<std::string> &selectors,
                                  const Inventory &inventory, const Scenario &scenario, int jobs)
{
    std::vector<Device> chosen;
    for (const std::string &typed : selectors.empty() ? std::vector<std::string>{""} : selectors) {
        const std::string selector = lowered(trimmed(typed));
        std::vector<Device> fitting = inventory.devices;
        std::erase_if(fitting, [&](const Device &device) {
            return !matches(selector, device) || !scenario.sourceFor(device);
        });
        if (fitting.empty())
            throwNoDevice(selector, inventory, scenario);
        if (jobs > 1 || (selector != "all" && !selector.starts_with("all@"))) {
            std::ranges::stable_sort(fitting, std::greater(), preference);
            std::ranges::stable_partition(fitting, [&](const Device &device) {
                return device.acceptsSpirV ||
                       scenario.sourceFor(device)->form != ProgramForm::SpirV;
            });
            std::erase_if(fitting,
                          [api = fitting[0].api, type = fitting[0].type](const Device &device) {
                              return device.api != api || device.type != type;
                          });
            fitting.resize(std::min<std::size_t>(fitting.size(), jobs));
        }
        for (const Device &device : fitting) {
            if (std::ranges::count(chosen, device) == 0)
                chosen.push_back(device);
        }
    }
    return chosen;
}

std::optional<Device> bestDevice(const Inventory &inventory, const Scenario &scenario)
{
    const auto canRun = [&](const Device &device) { return scenario.sourceFor(device) != nullptr; };
    if (std::ranges::none_of(inventory.devices, canRun))
        return std::nullopt;
    return chooseDevices({}, inventory, scenario).front();
}

std::vector<Api> apisToSearch(const std::vector<std::string> &selectors, const Scenario &scenario)
{
    std::vector<Api> apis = selectors.empty() ? scenario.apis() : std::vector<Api>();
    for (const std::string &selector : selectors) {
        const auto named = apiNamedBy(selector);
        for (const Api api : named ? std::vector{*named} : scenario.apis()) {
            if (std::ranges::count(apis, api) == 0)
                apis.push_back(api);
        }
    }
    return apis;
}

std::vector<std::pair<std::string, UnavailableApi>> unavailableApis(const Inventory &inventory)
{
    std::vector<std::pair<std::string, UnavailableApi>> all;
    for (const UnavailableApi &missing : inventory.unavailable) {
        const std::string &machine = missing.machine.name;
        const bool hasOthers = std::ranges::any_of(inventory.devices, [&](const Device &device) {
            return device.api == missing.api && device.machine == missing.machine;
        });
        const std::string title =
            missing.unreachable
                ? machine
                : fmt::format("{}{}{}{}", hasOthers ? "Part of " : "", titleOf(missing.api),
                              machine.empty() ? "" : " on ", machine);
        if (all.empty() || all.back().first != title)
            all.emplace_back(title, missing);
    }
    return all;
}

std::string deviceDetails(const Device &device)
{
    return fmt::format("{}, {}, {} of memory, {}{}\n{}", nameOf(device.type),
                       countText(device.computeUnits, "compute unit"),
                       bytesText(device.memoryBytes), device.driver,
                       device.host.empty() ? "" : ", on " + device.host, watchdogText(device));
}

} // namespace kwb
