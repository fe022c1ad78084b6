#include "worker/execution/PassRunner.h"

#include "common/model/ChunkTarget.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "worker/execution/DriverCall.h"
#include "worker/execution/PausedLaunch.h"
#include "worker/execution/WorkError.h"

#include <fmt/core.h>

#include <deque>
#include <utility>

namespace kwb {
namespace {

/// OpenCL has no error code for a driver's watchdog. No known watchdog fires before 2 s by default,
/// so a later error on a device that may have a watchdog is attributed to that watchdog.
Milliseconds shortestDriverWatchdog(const Device &device)
{
    return device.tdr.value_or(Tdr()).delay * 0.95;
}

/// A trial run only tests whether chunking avoids a timeout, so it skips groups once it has used up
/// its time. Returns the group at which it continues. It samples each eighth of the launch and then
/// the very end, because the cost per group most often peaks at one end.
std::int64_t nextTrialGroup(const Chunk &done, std::int64_t total)
{
    const std::int64_t step = ceilDiv(total, 8);
    return std::min(ceilDiv(done.first + done.groups(), step) * step, total - done.groups());
}

} // namespace

double PassPosition::fraction(double ofStep) const
{
    return (static_cast<double>(step) + ofStep) / static_cast<double>(stepCount);
}

std::optional<Milliseconds> PassPosition::timeLeft(double ofStep) const
{
    if (!timePerStep)
        return std::nullopt;
    return *timePerStep * (static_cast<double>(stepCount - step) - ofStep);
}

PassRunner::PassRunner(const Device &device, MeasureOptions options, Monitor &monitor, Stage stage)
    : m_device(device), m_options(std::move(options)), m_monitor(monitor), m_stage(stage)
{}

void PassRunner::add(const LaunchPlan &plan, Kernel &kernel, const Kernel::Traits &traits,
                     PausedLaunch *paused)
{
    Launch launch{&plan, &kernel, traits, std::nullopt, paused};
    if (m_options.chunk && traits.whyNotChunkable.empty()) {
        std::vector<ChunkCap> caps = m_options.caps;
        std::erase_if(
            caps, [&](const ChunkCap &cap) { return cap.span.launch != std::ssize(m_launches); });
        ChunkPlanner::Settings settings{plan.groups,         chunkTarget(m_options),
                                        m_options.watchdog,  m_device.computeUnits,
                                        traits.groupsAtOnce, std::move(caps)};
        // A kernel that pauses keeps its own time, so its chunks are as large as they may be.
        if (constexpr std::int64_t most = PauseSchedule::maxGroups; paused) {
            settings.target = Milliseconds::max();
            settings.computeUnits = settings.groupsAtOnce = most;
            settings.caps.push_back({{0, 0, volume(plan.groups)}, most});
        }
        launch.planner.emplace(std::move(settings));
    }
    // Caps on the chunk size are usually set after a chunk has timed out. With caps, and in a trial
    // run, chunks run one at a time, so that a timeout is attributed to the right groups.
    if (!m_options.caps.empty() || m_options.trialDuration || paused)
        launch.traits.chunksInFlight = 1;
    m_launches.push_back(std::move(launch));
}

Pass PassRunner::run(const PassPosition &position)
{
    Pass pass;
    m_position = position;
    m_monitor.advance(position.pass, position.fraction(0), position.timeLeft(0));
    for (int index = 0; index < std::ssize(m_launches); ++index)
        runLaunch(index, pass);
    return pass;
}

void PassRunner::runLaunch(int index, Pass &pass)
{
    Launch &launch = m_launches[index];
    pass.launches.push_back({launch.plan->kernel, {}, launch.traits.resources});
    if (volume(launch.plan->groups) == 0)
        return;

    std::deque<Chunk> inFlight;
    const auto start = [&](const Chunk &chunk) {
        if (launch.paused)
            launch.paused->beginChunk();
        enqueue(launch, inFlight.emplace_back(chunk));
    };
    if (launch.paused)
        launch.paused->beginLaunch();
    if (launch.planner)
        launch.planner->beginPass();
    else
        start({0, {{}, launch.plan->groups}});

    while (true) {
        while (launch.planner && !launch.planner->atEnd() &&
               std::ssize(inFlight) < launch.traits.chunksInFlight)
            start(launch.planner->next());
        if (inFlight.empty())
            break;

        const Chunk chunk = inFlight.front();
        inFlight.pop_front();
        const Milliseconds time = finishChunk(index, chunk, pass);
        if (launch.planner)
            launch.planner->record(chunk, time);
        reportProgress(index, chunk, time);
        if (launch.planner && m_options.trialDuration &&
            pass.launches.back().time > *m_options.trialDuration)
            launch.planner->skipTo(nextTrialGroup(chunk, volume(launch.plan->groups)));
    }
    pass.pauses += launch.paused ? launch.paused->pauses() : 0;
}

Milliseconds PassRunner::finishChunk(int index, const Chunk &chunk, Pass &pass)
{
    Launch &launch = m_launches[index];
    for (Milliseconds total{};; enqueue(launch, chunk)) {
        const Milliseconds time = waitForChunk(index, chunk);
        if (std::exchange(launch.traits.compilesInFirstChunk, false))
            pass.compiling += time;
        pass.chunks.push_back({++pass.chunkCount, index, chunk.groups(), time});
        pass.launches.back().time += time;
        pass.time += time;
        total += time;
        if (!launch.paused || !launch.paused->prepareResume())
            return total;
    }
}

void PassRunner::enqueue(const Launch &launch, const Chunk &chunk)
{
    const auto enterStage = [&] { m_monitor.enter(m_stage, launch.plan->kernel); };
    if (launch.traits.compilesAtEnqueue) {
        m_monitor.enterBuild(m_options.buildTimeout);
        callDriver(m_options.traps,
                   [&] { launch.kernel->enqueueAndAwaitStart(chunk.box, enterStage); });
        enterStage();
    } else {
        enterStage();
        callDriver(m_options.traps, [&] { launch.kernel->enqueue(chunk.box); });
    }
}

Milliseconds PassRunner::waitForChunk(int index, const Chunk &chunk)
{
    std::optional<Milliseconds> watchdog = m_options.watchdog;
    if (watchdog && m_launches[index].traits.compilesInFirstChunk)
        *watchdog += m_options.buildTimeout;
    const auto watchdogFailure = [this, index, chunk] {
        return overrunFailure(
            index, chunk, fmt::format("overran the {} watchdog", timeText(*m_options.watchdog)));
    };
    if (watchdog)
        m_monitor.setDeadline(*watchdog + watchdogGrace, watchdogFailure);

    const Clock::time_point start = Clock::now();
    Milliseconds time;
    try {
        // This call bypasses callDriver(), so floating-point traps stay masked. It only waits and
        // then computes a time, and that arithmetic would raise the "inexact" trap.
        time = m_launches[index].kernel->awaitEnd();
    } catch (const WorkError &error) {
        const Milliseconds waited = Clock::now() - start;
        const bool suspected = m_device.api == Api::OpenCl && m_device.hasWatchdog != false &&
                               waited >= shortestDriverWatchdog(m_device);
        if (error.failure().status != Status::Timeout && !suspected)
            throw;
        Failure failure =
            overrunFailure(index, chunk,
                           fmt::format("was {}ended by the driver's own watchdog after {}",
                                       suspected ? "probably " : "", timeText(waited)));
        failure.findings[0].message += fmt::format(" {}", error.what());
        throw WorkError(std::move(failure));
    }
    m_monitor.clearDeadline();
    if (watchdog && time > *watchdog)
        throw WorkError(watchdogFailure());
    return time;
}

Failure PassRunner::overrunFailure(int index, const Chunk &chunk, const std::string &what) const
{
    const Launch &launch = m_launches[index];
    const std::int64_t total = volume(launch.plan->groups);
    std::string subject =
        fmt::format("One launch of '{}' ({})", launch.plan->kernel, countText(total, "work-group"));
    std::string advice = "Turn chunking on, which runs the same work in short launches.";
    const Remedy moreTime = chooseOption("watchdog", "T");
    Remedy remedy = tryOption("chunk", fmt::format("{:g}ms", MeasureOptions().chunk->count()));
    if (launch.planner) {
        subject = fmt::format("A chunk of '{}' ({} from number {} of {})", launch.plan->kernel,
                              countText(chunk.groups(), "work-group"), digitGrouped(chunk.first),
                              digitGrouped(total));
    }
    if (m_options.chunk || total == 1 || !launch.traits.whyNotChunkable.empty()) {
        advice = "Give each work-item less to do, check that its loops end, or allow more time.";
        remedy = moreTime;
    }
    if (m_stage == Stage::Check)
        return Failure::of(Status::Timeout, m_stage,
                           fmt::format("{}, run as the reference, {}.", subject, what),
                           "Check at a smaller n, or allow more time.", {moreTime});
    Failure failure = Failure::of(Status::Timeout, Stage::Launch,
                                  fmt::format("{} {}.", subject, what), advice, {remedy});
    failure.overrun = {{index, chunk.first, chunk.groups()},
                       total,
                       launch.planner.has_value(),
                       launch.traits.whyNotChunkable.empty()};
    if (m_options.pause) {
        if (const auto note = notPausedNote(launch.plan->kernel, launch.kernel->pausable()))
            failure.findings.push_back(*note);
    } else if (chunk.groups() == 1) {
        failure.overrun->pausable = launch.kernel->pausable().pauses();
    }
    return failure;
}

void PassRunner::reportProgress(int index, const Chunk &chunk, Milliseconds time)
{
    double done = 0;
    double total = 0;
    for (int i = 0; i < std::ssize(m_launches); ++i) {
        if (i == index)
            done = total + static_cast<double>(chunk.first + chunk.groups());
        total += static_cast<double>(volume(m_launches[i].plan->groups));
    }
    // A very short chunk is mostly overhead, and says little about the time that is left.
    constexpr Milliseconds minTimeForEstimate{2};
    std::optional<Milliseconds> left = m_position.timeLeft(done / total);
    if (m_position.stepCount == 1 && time >= minTimeForEstimate) {
        const std::int64_t ahead =
            volume(m_launches[index].plan->groups) - chunk.first - chunk.groups();
        left = time * (static_cast<double>(ahead) / static_cast<double>(chunk.groups()));
    }
    m_monitor.advance(m_position.pass, m_position.fraction(done / total), left);
}

} // namespace kwb
