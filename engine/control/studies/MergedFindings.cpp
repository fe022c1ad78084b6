#include "control/studies/MergedFindings.h"

#include "common/model/Diagnosis.h"
#include "common/model/IndexRanges.h"

#include <functional>

namespace kwb {
namespace {

bool isSameFault(const Finding &one, const Finding &other)
{
    // The two may divide a buffer into sub-buffers, such as "(data + 64)", in different ways.
    const auto isVague = [](const std::string &buffer) {
        return buffer.empty() || buffer.starts_with('(');
    };
    return std::tie(one.kind, one.file, one.line) == std::tie(other.kind, other.file, other.line) &&
           (one.buffer == other.buffer || isVague(one.buffer) || isVague(other.buffer));
}

void addEvidence(Finding &simulated, Finding onDevice)
{
    if (onDevice.severity < simulated.severity) {
        simulated = std::move(onDevice);
        return;
    }
    // A trail is recorded for the device's finding, and fits only that occurrence.
    if (simulated.trail.empty() && !onDevice.trail.empty() &&
        onDevice.severity == simulated.severity) {
        simulated.message = onDevice.message;
        simulated.workItem = onDevice.workItem;
        simulated.index = onDevice.index;
        simulated.trail = onDevice.trail;
        simulated.related = onDevice.related;
    }
    if (onDevice.count > simulated.count && onDevice.buffer == simulated.buffer) {
        simulated.count = onDevice.count;
        extendRange(simulated.accessedRange, onDevice.accessedRange);
    }
}

} // namespace

std::vector<Finding> mergedFindings(std::vector<Finding> onDevice, std::vector<Finding> simulated)
{
    // After a divergent barrier, a CPU device runs code for work-items that never reached it.
    const bool isDeviceReliable = std::ranges::none_of(simulated, [](const Finding &each) {
        return each.kind == nameOf(Fault::BarrierDivergence) && each.severity == Severity::Error;
    });
    std::vector<Finding> onlyOnDevice;
    for (Finding &found : onDevice) {
        auto same = std::ranges::find_if(simulated, [&](const Finding &each) {
            return isSameFault(each, found) && each.buffer == found.buffer;
        });
        if (same == simulated.end())
            same = std::ranges::find_if(simulated, std::bind_front(isSameFault, found));
        if (same != simulated.end())
            addEvidence(*same, std::move(found));
        else if (isDeviceReliable)
            onlyOnDevice.push_back(std::move(found));
    }
    // An error that the simulator did not reach goes before its warnings.
    const auto isError = [](const Finding &each) { return each.severity == Severity::Error; };
    const bool goesFirst =
        std::ranges::none_of(simulated, isError) && std::ranges::any_of(onlyOnDevice, isError);
    simulated.insert(goesFirst ? simulated.begin() : simulated.end(), onlyOnDevice.begin(),
                     onlyOnDevice.end());
    return simulated;
}

} // namespace kwb
