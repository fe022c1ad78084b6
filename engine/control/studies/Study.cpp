#include "control/studies/Study.h"

#include "common/model/InputError.h"
#include "common/model/Remedies.h"

#include <fmt/core.h>

#include <algorithm>

namespace kwb {

Task Task::forDevice(const Device &device, Request request)
{
    return {device.api, std::move(request), device.hasWatchdog != false ? device.id() : "",
            device.machine, isUnderTdr(device) ? device.tdr : std::nullopt};
}

Task Task::describingBuild(const Device &device, const Plan &plan)
{
    return forDevice(device, DescribeBuild{device.index, plan.program, plan.launches});
}

void WorkerSlot::recordWorkerIn(Point &point) const
{
    if (!device || point.status == Status::Cancelled)
        return;
    point.device = point.device.value_or(*device);
    point.worker = number + 1;
}

bool isDisconnection(const Finding &finding)
{
    return finding.kind == "connection-lost" || finding.kind == "unreachable" ||
           finding.kind == "version-mismatch" || finding.kind == dataFailureKind;
}

bool isReferenceFailure(const Point &point)
{
    return !point.findings.empty() && point.findings[0].kind == referenceFailureKind;
}

Point unresolvablePoint(std::int64_t n, const std::exception &why)
{
    const InputError error = asInputError(why);
    Point point{n, Status::LaunchError};
    point.findings = {Finding::forStatus(
        point.status, Stage::Start,
        fmt::format("The scenario cannot run at this n: {}.", error.message()),
        "Choose another range, or change the scenario's sizes or types.", error.remedies())};
    return point;
}

bool isTooLargeForOpenRange(const Plan &plan, const Device &device)
{
    return plan.bytes() > device.memoryBytes / 2 ||
           std::ranges::any_of(plan.buffers, [&](const BufferPlan &buffer) {
               return buffer.bytes() > device.maxBufferBytes;
           });
}

} // namespace kwb
