#include "control/scenario/Setup.h"

#include "common/model/InputError.h"
#include "common/model/Text.h"
#include "control/scenario/Configurations.h"

#include <algorithm>

namespace kwb {

void Setup::distributeJobs()
{
    sharingDevices.clear();
    if (jobs == 1 || kind != StudyKind::Sweep)
        return;
    for (const Device &device : devices) {
        if (device.api != devices[0].api || device.type != devices[0].type)
            throw InputError(
                "devices that share a sweep must be of one API and type, and {} and {} are "
                "not; with 1 job, each gets a curve of its own",
                devices[0].id(), device.id());
    }
    if (std::ssize(devices) > jobs)
        throw InputError("{} are chosen, but only {} jobs",
                         countText(std::ssize(devices), "device"), jobs);
    for (int job = 0; job < jobs; ++job)
        sharingDevices.push_back(devices[job % devices.size()]);
    devices.resize(1);
}

void Setup::requireOneConfiguration() const
{
    if (const std::vector<Axis> axes = axesOf(scenario); !axes.empty())
        throw InputError("this command takes one configuration, so give '{}' a single value",
                         axes[0].name);
}

void Setup::setKind(StudyKind wanted, bool userChoseRange)
{
    kind = wanted;
    if (kind == StudyKind::Sweep)
        return distributeJobs();
    requireOneConfiguration();
    jobs = 1;
    options.pause = false;
    if (kind != StudyKind::Profile)
        options.samples = 1;
    if (kind != StudyKind::Limit) {
        range = {{range.lastGiven()}};
        return;
    }
    if (targetStatus == Status::Timeout && !options.watchdog)
        throw InputError("nothing can time out while the watchdog is off");
    options.chunk.reset();
    range.openEnded = range.openEnded || !userChoseRange;
    const auto [low, high] = std::ranges::minmax(range.values);
    constexpr std::int64_t largestN = std::int64_t{1} << 50;
    range.values = {low == high && !range.openEnded ? std::min<std::int64_t>(low, 1) : low,
                    range.openEnded ? std::max(high, largestN) : high};
}

} // namespace kwb
