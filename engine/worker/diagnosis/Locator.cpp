#include "worker/diagnosis/Locator.h"

#include "common/model/Lists.h"
#include "common/model/StoredPointers.h"
#include "common/model/Text.h"
#include "worker/execution/OutputScan.h"
#include "worker/execution/WorkError.h"

#include <fmt/core.h>

namespace kwb {
namespace {

/// Each round of a search runs the plan once more, and narrows the search by this factor.
constexpr std::int64_t piecesPerRound = 128;

/// Runs the launches from the start, and returns the first piece for which `runAndTest` is true.
/// The pieces are those of `within` if that is given, and otherwise those of every launch.
std::optional<GroupSpan> findFirstPiece(GroupRunner &runner, const std::optional<GroupSpan> &within,
                                        int lastLaunch, const TimeBudget &budget,
                                        const std::function<bool(const GroupSpan &)> &runAndTest)
{
    if (within) {
        runner.runBefore(within->launch);
        runner.run({within->launch, 0, within->first});
    }
    for (int launch = within ? within->launch : 0; launch <= (within ? within->launch : lastLaunch);
         ++launch) {
        for (const GroupSpan &piece :
             runner.pieces(within.value_or(runner.whole(launch)), piecesPerRound)) {
            if (runAndTest(piece))
                return piece;
            if (budget.isSpent())
                return std::nullopt;
        }
    }
    return std::nullopt;
}

Finding firstWriterNote(const Plan &plan, int launch, const Finding &symptom)
{
    return {.kind = "first-writer",
            .severity = Severity::Note,
            .message = fmt::format(
                "Launch {} of {}, '{}', is the first to write a NaN or an infinity: to {}[{}].",
                launch + 1, plan.launches.size(), plan.launches[launch].kernel, symptom.buffer,
                *symptom.index),
            .stage = Stage::Launch,
            .buffer = symptom.buffer,
            .index = symptom.index};
}

/// A NaN spreads to later launches, so the launch that matters is the first to write a NaN.
Diagnosis locateNonFinite(GroupRunner &runner, const TimeBudget &budget)
{
    for (int launch = 0; launch < std::ssize(runner.plan().launches) && !budget.isSpent();
         ++launch) {
        runner.run(runner.whole(launch));
        const std::vector<Finding> found = scanForNonFinite(runner.buffers());
        if (found.empty())
            continue;
        const auto writer =
            findWriter(runner, DeviceRange::of(runner.buffers()[found[0].buffer], *found[0].index),
                       launch, 0, budget);
        if (!writer)
            break;
        // The checks of a binary may find no line, and then this is all that is known.
        return {runner.plan().program.isBinary()
                    ? std::vector{firstWriterNote(runner.plan(), writer->launch, found[0])}
                    : std::vector<Finding>(),
                {},
                {*writer}};
    }
    return {};
}

} // namespace

DeviceRange DeviceRange::of(const BufferSet::Buffer &buffer, std::int64_t element)
{
    return {buffer.memory.get(), element * buffer.plan.type.size, buffer.plan.type.size};
}

std::string DeviceRange::read() const
{
    std::string bytes(size, '\0');
    memory->read(offset, bytes);
    return bytes;
}

std::optional<GroupSpan> findWriter(GroupRunner &runner, const DeviceRange &watched, int lastLaunch,
                                    char guard, const TimeBudget &budget)
{
    const std::string wanted = watched.read();
    std::optional<GroupSpan> best;
    while (!budget.isSpent() && (!best || (best->count > 1 && runner.isChunkable(best->launch)))) {
        runner.reset(guard);
        if (watched.read() == wanted)
            break;
        const auto piece =
            findFirstPiece(runner, best, lastLaunch, budget, [&](const GroupSpan &span) {
                runner.run(span);
                return watched.read() == wanted;
            });
        if (!piece)
            break;
        best = piece;
    }
    return best;
}

Diagnosis locate(Context &context, Monitor &monitor, const Diagnose &request)
{
    const TimeBudget budget(request.budget.time);
    GroupRunner runner(context, monitor, request.plan, request.options,
                       GroupRunner::Bounds::AsPlanned);
    const int lastLaunch = static_cast<int>(runner.plan().launches.size()) - 1;
    const Finding &symptom = request.symptoms.at(0);
    std::optional<GroupSpan> writer;
    if (symptom.kind == nameOf(Status::Crash)) {
        findFirstPiece(runner,
                       request.focus.empty() ? std::nullopt : std::optional(request.focus[0]),
                       lastLaunch, budget, [&](const GroupSpan &span) {
                           monitor.announce(span);
                           runner.run(span);
                           return false;
                       });
    } else if (symptom.kind == nameOf(Status::NonFiniteOutput)) {
        return locateNonFinite(runner, budget);
    } else {
        runner.runBefore(lastLaunch + 1);
        const DeviceRange watched =
            DeviceRange::of(runner.buffers()[symptom.buffer], symptom.index.value_or(0));
        writer = findWriter(runner, watched, lastLaunch, 0, budget);
    }
    return writer ? Diagnosis{.suspects = {*writer}} : Diagnosis();
}

Diagnosis takeSnapshot(Context &context, Monitor &monitor, const Diagnose &request)
{
    Plan earlier = request.plan;
    earlier.launches.resize(request.launch);
    GroupRunner runner(context, monitor, earlier, request.options, GroupRunner::Bounds::AsPlanned);

    std::vector<const BufferSet::Buffer *> sharedBuffers;
    std::int64_t bytes = 0;
    for (const BufferSet::Buffer &buffer : runner.buffers().all()) {
        if (buffer.writable && mayReach(request.plan.launches.at(request.launch), buffer.plan)) {
            sharedBuffers.push_back(&buffer);
            bytes += buffer.plan.bytes();
        }
    }
    if (bytes > request.budget.memoryBytes)
        throw WorkError(Status::OutOfMemory,
                        "The " + bytesText(bytes) +
                            " that earlier launches write would exceed the memory budget.",
                        "");

    Diagnosis diagnosis;
    if (!sharedBuffers.empty())
        runner.runBefore(request.launch);
    for (const BufferSet::Buffer *buffer : sharedBuffers)
        diagnosis.snapshot.push_back({buffer->name, buffer->toBlob()});
    return diagnosis;
}

} // namespace kwb
