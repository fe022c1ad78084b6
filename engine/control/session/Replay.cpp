#include "control/session/Replay.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"

namespace kwb {
namespace {

void requireSources(const Run &run)
{
    if (run.setup.scenario.sources.empty())
        throw InputError("This run came without its sources.");
}

/// A present device of the same API and name, preferably on the same machine and at the same index.
std::optional<Device> matchingDevice(const Device &device, const Inventory &inventory)
{
    std::vector<Device> alike = inventory.devices;
    std::erase_if(alike, [&](const Device &each) {
        return each.api != device.api || each.name != device.name;
    });
    if (alike.empty())
        return std::nullopt;
    return std::ranges::max(alike, {}, [&](const Device &each) {
        return std::pair(each.machine.name == device.machine.name, each.index == device.index);
    });
}

/// Every device of the run. If several devices shared the work on one curve, they are recorded only
/// in the individual measurements (its points).
std::vector<Device> devicesOf(const Run &run)
{
    std::vector<Device> devices = run.setup.devices;
    for (const Series &series : run.series) {
        for (const Point &point : series.points) {
            if (point.worker && !contains(devices, series.deviceOf(point).id(), &Device::id))
                devices.push_back(series.deviceOf(point));
        }
    }
    return devices;
}

} // namespace

Setup setupOfPoint(const Run &run, int series, const Point &point, const Inventory &inventory)
{
    requireSources(run);
    Setup setup = run.setupOf(series);
    auto device = matchingDevice(point.device.value_or(setup.devices[0]), inventory);
    device = device ? device : matchingDevice(setup.devices[0], inventory);
    if (!device)
        throw InputError("The point was measured on {}, which is not here.", setup.devices[0].name);
    setup.devices = {*device};
    return setup;
}

Setup setupOfRun(const Run &run, const Inventory &inventory, const std::vector<Device> &fallback)
{
    requireSources(run);
    Setup setup = run.setup;
    setup.devices.clear();
    for (const Device &device : devicesOf(run)) {
        const auto match = matchingDevice(device, inventory);
        if (match && !contains(setup.devices, *match))
            setup.devices.push_back(*match);
    }
    if (setup.devices.empty())
        setup.devices = fallback;
    std::erase_if(setup.devices,
                  [&](const Device &device) { return !setup.scenario.sourceFor(device); });
    if (setup.devices.empty())
        throw InputError("The run's devices are not here. Tick a device that can run its source.");
    setup.distributeJobs();
    return setup;
}

} // namespace kwb
