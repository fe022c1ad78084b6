#include "control/results/Summary.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/studies/Study.h"

#include <fmt/core.h>

#include <set>

namespace kwb {

std::string workerText(const Device &device, std::optional<std::int64_t> worker)
{
    if (!worker)
        return device.id();
    const std::string node = device.host.substr(0, device.host.find('.'));
    return fmt::format("#{} {}{}", *worker, device.id(),
                       device.machine.name.starts_with(node) ? "" : " on " + node);
}

std::string withWorkerNotes(std::string summary, std::span<const Series> series,
                            const Device &device)
{
    std::set<std::int64_t> workers;
    std::set<std::string> devices;
    std::set<std::string> models;
    bool disconnected = false;
    for (const Series &each : series) {
        if (each.device != device)
            continue;
        for (const Point &point : each.points) {
            disconnected =
                disconnected || (std::ranges::any_of(point.findings, isDisconnection) &&
                                 !contains(point.findings, dataFailureKind, &Finding::kind));
            if (!point.device)
                continue;
            workers.insert(point.worker.value_or(1));
            models.insert(point.device->name);
            devices.insert(point.device->uuid.empty() ? point.device->host + point.device->id()
                                                      : point.device->uuid);
        }
    }
    if (disconnected)
        summary = fmt::format("Incomplete: the connection to {} failed. {}", device.machine.name,
                              summary);
    if (workers.size() > 1)
        summary +=
            fmt::format(" {} measured on {}{}.", countText(std::ssize(workers), "worker"),
                        countText(std::ssize(devices), "device"),
                        devices.size() < workers.size() ? ", and may have slowed each other" : "");
    const std::vector<std::string> names(models.begin(), models.end());
    if (names.size() > 1)
        summary += fmt::format(" The times come from different models ({}), and do not compare.",
                               joined(names, "; "));
    else if (!names.empty() && names[0] != device.name)
        summary += fmt::format(" The worker was placed on another model: {}.", names[0]);
    return summary;
}

} // namespace kwb
