#include "worker/diagnosis/StepSnapshot.h"

#include "common/model/Text.h"
#include "worker/execution/OutputScan.h"
#include "worker/execution/PreparedLaunches.h"
#include "worker/execution/StepWatcher.h"
#include "worker/faults/TimeBudget.h"

#include <fmt/core.h>

namespace kwb {
namespace {

bool isState(const BufferSet::Buffer &buffer)
{
    return buffer.writable || buffer.isSwapped;
}

std::vector<BufferContents> stateOf(Monitor &monitor, const BufferSet &buffers)
{
    monitor.enter(Stage::ReadBack);
    std::vector<BufferContents> state;
    for (const BufferSet::Buffer &buffer : buffers.all()) {
        if (isState(buffer))
            state.push_back({buffer.name, buffer.toBlob()});
    }
    return state;
}

/// Runs the steps from the start, one at a time, and copies the state on the device before each.
/// Returns the first bad step, with the buffers put back as they were before it.
std::optional<std::int64_t> stopBeforeBadStep(Context &context, Monitor &monitor,
                                              PreparedLaunches &launches, const Diagnose &request)
{
    const TimeBudget budget(request.budget.time);
    launches.rewind();
    StepWatcher watcher(context, monitor, request.plan.steps, launches.buffers());
    std::vector<std::pair<const BufferSet::Buffer *, std::unique_ptr<DeviceBuffer>>> copies;
    for (const BufferSet::Buffer &buffer : launches.buffers().all()) {
        if (isState(buffer) && buffer.plan.bytes() > 0)
            copies.emplace_back(&buffer, context.allocateFor(buffer.plan, buffer.plan.bytes()));
    }
    for (std::int64_t step = 0; step < request.plan.steps.count && !budget.isSpent(); ++step) {
        launches.steps().prepareNextStep();
        for (const auto &[buffer, copy] : copies)
            copy->copyFrom(buffer->memory->storage());
        launches.steps().runUntil(step + 1, &watcher);
        if (!watcher.firstBadStep())
            continue;
        for (const auto &[buffer, copy] : copies)
            buffer->memory->storage().copyFrom(*copy);
        return step;
    }
    return std::nullopt;
}

Finding variationNote(std::int64_t firstRun, std::optional<std::int64_t> secondRun)
{
    return {"step-varies", Severity::Note,
            fmt::format("The results vary from run to run. Step {} was the first bad step at "
                        "first, but {}.",
                        digitGrouped(firstRun),
                        secondRun ? fmt::format("in another run it was step {}, which was examined",
                                                digitGrouped(*secondRun))
                                  : "other runs did not go bad there, so the examined state may "
                                    "not show the fault"),
            "Atomics on floating-point values round differently in each run. Otherwise look for a "
            "race, or for a read of memory that was never set.",
            Stage::Launch};
}

} // namespace

Diagnosis takeStepSnapshot(Context &context, Monitor &monitor, const Diagnose &request)
{
    const std::int64_t step = *request.step;
    PreparedLaunches launches(context, monitor, request.plan, request.plan.launches,
                              request.options, Stage::Launch);
    launches.steps().runUntil(step);
    launches.steps().prepareNextStep();
    Diagnosis diagnosis{.snapshot = stateOf(monitor, launches.buffers()), .step = step};
    if (request.symptoms.empty() || request.symptoms[0].step != step ||
        request.symptoms[0].kind != nameOf(Status::NonFiniteOutput))
        return diagnosis;

    const Finding &symptom = request.symptoms[0];
    launches.steps().runUntil(step + 1);
    monitor.enter(Stage::ReadBack);
    if (countNonFinite(launches.buffers()[symptom.buffer]) == symptom.count)
        return diagnosis;
    const std::optional<std::int64_t> bad = stopBeforeBadStep(context, monitor, launches, request);
    if (bad)
        diagnosis = {.snapshot = stateOf(monitor, launches.buffers()), .step = bad};
    if (bad != step)
        diagnosis.findings = {variationNote(step, bad)};
    return diagnosis;
}

} // namespace kwb
