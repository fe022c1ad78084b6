#include "worker/opencl/CheckedLaunch.h"

#include "common/model/SourceChecks.h"
#include "common/model/StoredPointers.h"
#include "common/model/Text.h"
#include "worker/diagnosis/BufferRegions.h"
#include "worker/diagnosis/Replay.h"
#include "worker/execution/WorkError.h"
#include "worker/faults/SourceFiles.h"
#include "worker/faults/WorkItemId.h"
#include "worker/opencl/ExpandedSource.h"
#include "worker/opencl/OpenClBackend.h"

#include <QByteArray>
#include <QScopeGuard>
#include <QtGlobal>
#include <fmt/core.h>

namespace kwb {
namespace {

constexpr std::int64_t maxGlobalShadowBytes = std::int64_t{128} << 20;
constexpr std::int64_t shadowWordBytes = sizeof(Taint);
constexpr std::int64_t eventsOffset = sizeof(DeviceState);
constexpr std::int64_t extentsOffset = eventsOffset + DeviceState::maxEvents * sizeof(DeviceEvent);

template <class T>
std::span<char> bytesIn(T *items, std::size_t count = 1)
{
    return {reinterpret_cast<char *>(items), count * sizeof(T)};
}

template <class T>
std::string valueBytes(T value)
{
    return {bytesIn(&value).data(), sizeof value};
}

CheckedSource checkedSourceFor(Context &context, Monitor &monitor, const Diagnose &request)
{
    monitor.enterBuild(request.options.buildTimeout);
    return withChecks(expandedTree(context, request.plan.program),
                      request.plan.launches.at(request.launch).kernel);
}

std::vector<std::string> optionsForChecks(std::vector<std::string> options, const Device &device,
                                          const LaunchPlan &launch)
{
    // A compiler that assumes finite numbers would remove the tests for others.
    std::erase(options, "-cl-finite-math-only");
    std::ranges::replace(options, std::string("-cl-fast-relaxed-math"),
                         "-cl-unsafe-math-optimizations");
    std::erase_if(options, [](const std::string &each) {
        return each == "-cl-std=CL1.1" || each == "-cl-std=CL1.0" ||
               each.starts_with("-cl-nv-maxrregcount");
    });
    // The checks need registers, and a whole group must still fit in a multiprocessor's 65,536.
    if (const std::int64_t items = ceilDiv(volume(launch.local), 128) * 128;
        device.driver.starts_with("NVIDIA") && items > 256)
        options.push_back(fmt::format("-cl-nv-maxrregcount={}", 65536 / items / 8 * 8));
    return options;
}

} // namespace

CheckedLaunch::CheckedLaunch(Context &context, Monitor &monitor, const Diagnose &request)
    : m_context(context), m_monitor(monitor), m_request(request),
      m_source(checkedSourceFor(context, monitor, request)),
      m_runner(context, monitor, request.plan, request.options, GroupRunner::Bounds::Guarded),
      m_launch(m_runner.plan().launches.at(request.launch))
{
    for (int d = 0; d < 2; ++d) {
        m_shape.items.at(d) = m_launch.globalEnd()[d];
        m_shape.groups.at(d) = m_launch.groups[d];
    }
    m_shape.shadowWords = m_source.localWords;
    const std::vector<SourceRegion> regions = placeRegions();
    const std::size_t shapeArgument = m_furtherArguments.size();
    m_furtherArguments.emplace_back();
    allocateState(regions);
    const bool shadowIsLocal = allocateShadow();
    m_furtherArguments[shapeArgument] = valueBytes(m_shape);
    m_reader.emplace(m_source, regions, m_shape, FaultLog(SourceFiles(request.plan.program)));

    m_runner.runBefore(request.launch);
    monitor.enterBuild(request.options.buildTimeout);
    Program program = withExpandedText(request.plan.program,
                                       deviceRuntime(m_source, shadowIsLocal) + m_source.code);
    program.options = optionsForChecks(program.options, context.device(), m_launch);
    m_runner.substitute(request.launch,
                        buildRewritten(context, program, m_launch,
                                       m_runner.signature(request.launch),
                                       m_runner.isChunkable(request.launch), m_furtherArguments));
}

std::vector<SourceRegion> CheckedLaunch::placeRegions()
{
    std::vector<SourceRegion> regions = m_source.regions;
    m_extents.resize(regions.size());
    for (SourceRegion &each : regions) {
        if (each.parameter < 0)
            continue;
        const Parameter &parameter =
            m_runner.signature(m_request.launch).parameters.at(each.parameter);
        Argument argument = m_launch.arguments.at(each.parameter);
        std::uint64_t start = 0;
        if (each.isLocal) {
            each.region.bytes = argument.partBytes ? *argument.partBytes
                                                   : std::get<std::int64_t>(argument.values.at(0)) *
                                                         parameter.type.size;
            each.region.isLocalArgument = true;
            start = std::exchange(m_shape.shadowWords,
                                  m_shape.shadowWords +
                                      ceilDiv(each.region.bytes, m_source.localGranule));
        } else if (parameter.kind == ParameterKind::Image) {
            const BufferPlan &image = buffers()[argument.buffer].plan;
            each.region = {image.name, image.bytes(), image.type.size, true, false, image.image};
        } else {
            // OpenCL passes a pointer to an offset as a sub-buffer, which begins there.
            if (argument.kind == ArgumentKind::Buffer && argument.offset != 0 &&
                !argument.partBytes)
                argument.partBytes = buffers()[argument.buffer].plan.bytes() - argument.offset;
            each.region = regionOfArgument(parameter, argument, buffers()).region;
            if (argument.kind != ArgumentKind::Buffer && !each.region.name.empty())
                start = byteOffsetIn(argument.pointers.back().address);
        }
        m_furtherArguments.emplace_back(
            valueBytes(std::array{static_cast<std::uint64_t>(each.region.bytes), start}));
    }
    for (const PlacedRegion &placed : regionsBehindPointers(buffers())) {
        if (regions.size() == misalignedVariant) {
            m_state.hasOtherMemory = 1;
            m_source.remarks.insert(
                "Accesses to some of the buffers behind stored pointers were not checked.");
            break;
        }
        regions.push_back({placed.region});
        m_extents.push_back({placed.address});
    }
    return regions;
}

void CheckedLaunch::allocateState(const std::vector<SourceRegion> &regions)
{
    for (std::size_t i = 0; i < regions.size(); ++i) {
        m_extents[i].bytes = regions[i].region.bytes;
        m_extents[i].elementBytes = std::max<std::int64_t>(regions[i].region.elementBytes, 1);
    }
    m_state.regionCount = static_cast<std::uint32_t>(regions.size());
    if (m_source.hasGlobalVariables)
        m_state.hasOtherMemory = 1;
    const std::span<char> extents = bytesIn(m_extents.data(), m_extents.size());
    m_stateMemory = m_context.allocate(extentsOffset + std::ssize(extents));
    m_stateMemory->write(extentsOffset, extents);
    m_furtherArguments.emplace_back(m_stateMemory.get());
}

bool CheckedLaunch::allocateShadow()
{
    const Device &device = m_context.device();
    const auto words = static_cast<std::int64_t>(m_shape.shadowWords);
    const std::int64_t bytes = std::max<std::int64_t>(words, 1) * shadowWordBytes;
    constexpr std::int64_t driversOwnBytes = 1024;
    const bool fits = words * m_source.localGranule + bytes + driversOwnBytes <= device.localBytes;
    m_shape.shadowCount = volume(m_launch.groups);
    if (!m_source.usesLocalMemory)
        return true;
    if (fits) {
        m_furtherArguments.emplace_back(LocalMemory{bytes});
        return true;
    }
    const std::int64_t room =
        std::max<std::int64_t>(std::min(maxGlobalShadowBytes, device.maxBufferBytes) / bytes, 1);
    if (room < volume(m_launch.groups) && !m_runner.isChunkable(m_request.launch))
        throw SourceDeclined("A launch that cannot be chunked has too much local memory for them.");
    const std::int64_t count = std::min(room, volume(m_launch.groups));
    m_shape.shadowCount = count;
    m_shadowMemory = m_context.allocate(count * bytes);
    m_furtherArguments.emplace_back(m_shadowMemory.get());
    return false;
}

Milliseconds CheckedLaunch::runChunk(const Chunk &chunk, Milliseconds limit)
{
    const Extent first = WorkItemId{chunk.first}.globalId(m_launch);
    m_state.firstItem = first[0] + m_shape.items[0] * (first[1] + m_shape.items[1] * first[2]);
    m_state.laterEvents = 0;
    for (DeviceRecord &record : m_state.records)
        record = {record.key};
    m_stateMemory->write(0, bytesIn(&m_state));
    const Milliseconds time = m_runner.runChunk(m_request.launch, chunk, limit);
    m_stateMemory->read(0, bytesIn(&m_state));
    if (m_state.records[0].key != 0) {
        std::vector<DeviceEvent> events(
            std::min(DeviceState::maxRecords + m_state.laterEvents, DeviceState::maxEvents));
        m_stateMemory->read(eventsOffset, bytesIn(events.data(), events.size()));
        m_reader->read(m_state, events);
    }
    return time;
}

Diagnosis CheckedLaunch::run()
{
    // PoCL would compile the kernel again for each shape of chunk.
    constexpr const char *specialisation = "POCL_WORK_GROUP_SPECIALIZATION";
    const QByteArray usersChoice = qgetenv(specialisation);
    qputenv(specialisation, "0");
    const auto restore = qScopeGuard([&] {
        usersChoice.isNull() ? qunsetenv(specialisation) : qputenv(specialisation, usersChoice);
    });

    TimeBudget budget(m_request.budget.time);
    Coverage coverage{Instrument::SourceChecks, allSourceChecks(), m_launch.kernel};
    coverage.totalGroups = volume(m_launch.groups);
    coverage.kernelTime = Milliseconds();
    // After the suspects, the groups run in their usual order, in case one waits for an earlier
    // one.
    std::vector<GroupSpan> order = m_request.focus;
    order.push_back(m_runner.whole(m_request.launch));
    const Milliseconds watchdog = m_request.options.watchdog.value_or(std::chrono::seconds(2));
    replay(m_runner, m_request.launch, order, budget, m_monitor, [&](const Chunk &chunk) {
        *coverage.kernelTime += runChunk(chunk, std::max(budget.left(), Milliseconds()) + watchdog);
        if (coverage.groups == 0) // The driver may have compiled during this chunk.
            budget = TimeBudget(m_request.budget.time - *coverage.kernelTime);
        coverage.groups += chunk.groups();
        if (m_reader->log().hasError())
            budget.errorFound();
        return static_cast<std::int64_t>(m_shape.shadowCount);
    });

    std::vector<std::string> remarks(m_source.remarks.begin(), m_source.remarks.end());
    if (!coverage.isComplete())
        remarks.insert(remarks.begin(), budget.whySpent());
    if (m_state.lostFaults != 0)
        remarks.push_back(fmt::format("Only the first {} faulty operations were recorded.",
                                      DeviceState::maxRecords));
    coverage.remark = joined(remarks, " ");
    Diagnosis diagnosis{m_reader->log().findings(), {coverage}};
    for (const Finding &finding : diagnosis.findings)
        diagnosis.suspects.push_back(
            {m_request.launch, WorkItemId::fromGlobalId(*finding.workItem, m_launch).group, 1});
    return diagnosis;
}

Diagnosis checkOnDevice(Context &context, Monitor &monitor, const Diagnose &request)
{
    try {
        return CheckedLaunch(context, monitor, request).run();
    } catch (const SourceDeclined &reason) {
        return {{},
                {{.instrument = Instrument::SourceChecks,
                  .checks = allSourceChecks(),
                  .kernel = request.plan.launches.at(request.launch).kernel,
                  .ran = false,
                  .remark = reason.what()}}};
    }
}

} // namespace kwb
