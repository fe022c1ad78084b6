#include "worker/cuda/RecordedTrails.h"

#include "worker/cuda/CheckedKernel.h"
#include "worker/diagnosis/BufferRegions.h"
#include "worker/diagnosis/Trails.h"
#include "worker/execution/WorkError.h"
#include "worker/ptx/TrailReader.h"

namespace kwb {
namespace {

/// Most threads reach their fault within the first number of events. The recorder is slow, so it
/// gets room for the second only if need be.
constexpr std::size_t usualTrailEvents = 1 << 11;
constexpr std::size_t maxTrailEvents = 1 << 20;

/// Runs chunks of a launch with the build that records one thread, and reads what it recorded.
class ThreadRecorder
{
public:
    ThreadRecorder(Context &context, GroupRunner &runner, int launch, CheckedBuild build)
        : m_context(context), m_runner(runner), m_launch(launch),
          m_kernel(context, runner, launch, std::move(build), m_log),
          m_control(m_kernel.variable(TrailControl::symbol, sizeof(TrailControl)))
    {
        allocate(usualTrailEvents);
    }

    std::int64_t run(TrailSearch *search, const Chunk &chunk, const TimeBudget &budget)
    {
        const LaunchPlan &launch = m_runner.plan().launches.at(m_launch);
        const std::uint64_t start = m_events->deviceAddress();
        TrailControl control{start, start + (search ? m_capacity * sizeof(TrailEvent) : 0)};
        for (std::size_t d = 0; search && d < control.block.size(); ++d) {
            control.block[d] = static_cast<std::uint32_t>(search->workItem()[d] / launch.local[d]);
            control.thread[d] = static_cast<std::uint32_t>(search->workItem()[d] % launch.local[d]);
        }
        m_control->write(0, bytesOf(std::span(&control, 1)));
        // A second is short enough for a driver's watchdog.
        const CheckState state =
            m_kernel.run(chunk, std::clamp(budget.left(), Milliseconds(100), Milliseconds(1000)))
                .state;
        if (!search)
            return state.stopped != 0
                       ? 0
                       : std::numeric_limits<std::int32_t>::max() / volume(launch.local);

        m_control->read(0, bytesOf(std::span(&control, 1)));
        std::vector<TrailEvent> events(
            std::min<std::size_t>((control.next - start) / sizeof(TrailEvent), m_capacity));
        m_wasFull = events.size() == m_capacity;
        if (!events.empty())
            m_events->read(0, bytesOf(std::span(events)));
        const auto interpret = [&](const TrailReader::RecordedFault &fault) {
            return meaningOf(fault, state);
        };
        TrailReader(m_kernel.build().trailPoints, m_runner.signature(m_launch), buffers(),
                    interpret, *search)
            .read(events);
        return 0;
    }

    bool enlarge()
    {
        if (!std::exchange(m_wasFull, false) || m_capacity == maxTrailEvents)
            return false;
        allocate(maxTrailEvents);
        return true;
    }

private:
    void allocate(std::size_t capacity)
    {
        m_capacity = capacity;
        m_events = m_context.allocate(static_cast<std::int64_t>(capacity * sizeof(TrailEvent)));
        m_events->clear();
    }

    std::optional<TrailReader::Meaning> meaningOf(const TrailReader::RecordedFault &recorded,
                                                  const CheckState &state)
    {
        std::optional<TrailReader::Meaning> meaning;
        m_log.setListener([&](Fault fault, const SourceLocation &place, const Extent &,
                              const std::function<FaultMessage()> &describe) {
            meaning = {fault, place, describe()};
        });
        m_kernel.reader().readFault(state, recorded.site, recorded.record, recorded.details);
        m_log.setListener({});
        return meaning;
    }

    /// The buffers that the kernel can reach. One that it is given whole has its parameter's name.
    std::vector<NamedMemory> buffers() const
    {
        std::vector<NamedMemory> all;
        for (const BufferSet::Buffer &buffer : m_runner.buffers().all()) {
            if (!buffer.plan.image && !buffer.plan.variable)
                all.push_back({buffer.name, buffer.memory->deviceAddress(), buffer.plan.bytes(),
                               buffer.plan.type});
        }
        const std::vector<Parameter> &parameters = m_runner.signature(m_launch).parameters;
        const std::vector<Argument> &arguments = m_runner.plan().launches.at(m_launch).arguments;
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            const PlacedRegion placed =
                regionOfArgument(parameters[i], arguments.at(i), m_runner.buffers());
            if (parameters[i].kind == ParameterKind::Buffer &&
                arguments[i].kind == ArgumentKind::Buffer && arguments[i].offset == 0 &&
                !parameters[i].isInferred && parameters[i].type.size > 0)
                all.push_back(
                    {parameters[i].name, placed.address, placed.region.bytes, parameters[i].type});
        }
        return all;
    }

    Context &m_context;
    GroupRunner &m_runner;
    int m_launch;
    FaultLog m_log;
    CheckedKernel m_kernel;
    std::unique_ptr<DeviceBuffer> m_control;
    std::unique_ptr<DeviceBuffer> m_events;
    std::size_t m_capacity = 0;
    bool m_wasFull = false;
};

} // namespace

void addRecordedTrails(Diagnosis &diagnosis, const Diagnose &request, Context &context,
                       GroupRunner &runner, Monitor &monitor, const CheckedBuild &checked,
                       int architecture)
{
    if (!needsTrails(request, diagnosis))
        return;
    try {
        monitor.enterBuild(request.options.buildTimeout);
        ThreadRecorder recorder(context, runner, request.launch,
                                checked.withTrail(SourceFiles(request.plan.program),
                                                  runner.plan().launches.at(request.launch),
                                                  architecture));
        addTrails(diagnosis, request, runner, request.launch, monitor,
                  std::bind_front(&ThreadRecorder::run, &recorder),
                  [&] { return recorder.enlarge(); });
    } catch (const WorkError &) { // NOLINT(bugprone-empty-catch): the findings stand without trails
    }
}

} // namespace kwb
