#include "worker/cuda/CheckedReplay.h"

#include "common/model/CodeText.h"
#include "common/model/Lists.h"
#include "common/model/StoredPointers.h"
#include "common/model/Text.h"
#include "worker/cuda/CudaImage.h"
#include "worker/cuda/CudaKernel.h"
#include "worker/diagnosis/BufferRegions.h"
#include "worker/diagnosis/Replay.h"
#include "worker/nvrtc/CheckedBuild.h"
#include "worker/ptx/CheckReader.h"
#include "worker/ptx/ValueAnalyses.h"

#include <fmt/core.h>

namespace kwb {
namespace {

constexpr std::int64_t maxTraceBytes = std::int64_t{256} << 20;
/// The time limit of a chunk (a part of a launch) that may hang, or that runs under a driver's
/// watchdog. A second is long enough for the loops that do end, and short enough for the watchdog.
constexpr Milliseconds maxTimeOfRiskyChunk{1000};

template <class T>
std::span<char> bytesOf(std::span<T> items)
{
    return {reinterpret_cast<char *>(items.data()), items.size_bytes()};
}

/// Only optimised code shows that a plain integer is used as a texture or a surface.
void takeImagesFrom(const Signature &optimised, Signature &debug)
{
    for (std::size_t i = 0; i < debug.parameters.size(); ++i) {
        if (optimised.parameters.at(i).kind == ParameterKind::Image)
            debug.parameters[i] = optimised.parameters[i];
    }
    for (Variable &variable : debug.variables) {
        const Variable *known = findNamed(optimised.variables, variable.name);
        // A debug build hands addresses to library functions, and so seems to write more.
        if (known) {
            variable.element = known->element;
            variable.readOnly = known->readOnly;
        }
    }
}

/// Runs one launch again, with a build of its kernel that has fault checks inserted in the PTX.
/// Owns the device memory in which those checks record what they find.
class CheckedReplay
{
public:
    CheckedReplay(Context &context, int architecture, Monitor &monitor, const Diagnose &request)
        : m_context(context), m_monitor(monitor), m_request(request), m_budget(request.budget.time),
          m_runner(context, monitor, request.plan, request.options, GroupRunner::Bounds::Guarded),
          m_launch(m_runner.plan().launches.at(request.launch))
    {
        monitor.enterBuild(request.options.buildTimeout);
        m_build = CheckedBuild::of(
            SourceFiles(request.plan.program), m_launch, request.hangs, architecture,
            contains(request.symptoms, nameOf(Status::NonFiniteOutput), &Finding::kind));
        takeImagesFrom(m_runner.signature(request.launch), m_build.kernel.signature);
        const auto module = std::make_shared<LoadedModule>(
            LoadedModule{loadModule(m_build.cubin), {m_build.kernel}, true});
        module->chunkConstant = globalAddress(module->handle, chunkConstantName);
        m_stateMemory = std::make_unique<CudaBuffer>(globalAddress(module->handle, "kwb_state"),
                                                     sizeof(CheckState));
        m_runner.substitute(
            request.launch,
            std::make_unique<CudaKernel>(context.device(), module, module->kernels[0], m_launch));

        m_records.resize((m_build.code.sites.size() + 1) * recordsPerSite);
        m_recordMemory = context.allocate(std::ssize(bytesOf(std::span(m_records))));
        m_recordMemory->clear();
        m_initialState.records = m_recordMemory->deviceAddress();
        m_initialState.hasOtherMemory =
            m_build.code.hasOtherMemory || variablesMayLeadElsewhere() ? 1 : 0;
        m_initialState.regionCount =
            static_cast<U32>(m_launch.arguments.size() + m_build.code.variables.size());
        m_reader.emplace(m_build.code, m_launch, registerArgumentRegions(), m_log,
                         registerRegionsBehindPointers());
        registerSurfaces(module->handle);
    }

    Diagnosis run()
    {
        std::vector<Fault> deviceChecks = allPtxChecks(m_request.hangs);
        std::erase(deviceChecks, Fault::Race);
        std::erase(deviceChecks, Fault::BarrierDivergence);
        const std::vector<Fault> ruledOut = checksRuledOut();
        std::erase_if(deviceChecks, [&](Fault each) { return contains(ruledOut, each); });
        Coverage checks = runPass({Instrument::PtxChecks, deviceChecks}, m_budget.left() / 2);
        const auto addRemark = [&](const char *text) {
            checks.remark += std::string(checks.remark.empty() ? "" : " ") + text;
        };
        if (m_build.isOptimised)
            addRemark(
                "The PTX is optimised, so a NaN or an infinity is traced only if it reaches "
                "global memory, and not into a matrix instruction. Private arrays, surfaces and "
                "asynchronous copies are not checked.");
        else if (!m_request.plan.program.isBinary() &&
                 mentionsUnsigned(blankComments(m_request.plan.program.text)))
            addRemark("PTX does not say which sums and products are signed, so "
                      "integer-overflow covers only those that are later used as signed.");
        if (!m_build.isOptimised && m_build.usesShortFloats)
            addRemark("Arithmetic in half and bfloat16, and conversions to them, are not checked "
                      "in source or in a debug build. To trace a NaN there, diagnose the PTX of "
                      "nvcc -ptx -lineinfo.");
        std::vector<Coverage> coverage{checks};
        if (!ruledOut.empty())
            coverage.push_back({.instrument = Instrument::PtxChecks,
                                .checks = ruledOut,
                                .kernel = m_launch.kernel,
                                .ran = false,
                                .remark = "These checks need the kernel's source."});
        Coverage trace{
            Instrument::PtxTrace, {Fault::BarrierDivergence, Fault::Race}, m_launch.kernel};
        if (m_build.isFromTriton) {
            trace.ran = false;
            trace.remark =
                "Triton lets several threads repeat one access, which would look like a race.";
            coverage.push_back(trace);
            return diagnosisWith(coverage);
        }

        const std::int64_t traceBytes = std::min(
            {maxTraceBytes, m_request.budget.memoryBytes / 4, m_context.device().memoryBytes / 16});
        m_traceMemory = m_context.allocate(traceBytes);
        m_initialState.trace = m_traceMemory->deviceAddress();
        m_initialState.traceCapacity = traceBytes / sizeof(TraceRecord);
        coverage.push_back(runPass(trace, m_budget.left()));
        return diagnosisWith(coverage);
    }

private:
    Diagnosis diagnosisWith(std::vector<Coverage> coverage) const
    {
        for (Coverage &each : coverage) {
            if (each.ran && m_uncheckedBuffers > 0)
                each.remark += fmt::format(
                    "{}Accesses to the last {} behind stored pointers were not checked.",
                    each.remark.empty() ? "" : " ", countText(m_uncheckedBuffers, "buffer"));
        }
        return {m_log.findings(), coverage};
    }

    /// The faults that cannot be told from correct code in a binary. An optimising compiler wraps
    /// sums, and computes with values that it later discards.
    std::vector<Fault> checksRuledOut() const
    {
        if (m_build.isOptimised)
            return {Fault::Uninitialised, Fault::IntegerOverflow, Fault::IntegerDivByZero,
                    Fault::FpUnderflow};
        return m_request.plan.program.isBinary() ? std::vector{Fault::IntegerOverflow}
                                                 : std::vector<Fault>();
    }

    /// Tells the checks where a region lies.
    Region registerRegion(std::size_t number, const PlacedRegion &placed)
    {
        if (number < maxRegions)
            m_initialState.regions[number] = {placed.address, static_cast<U64>(placed.region.bytes),
                                              placed.isWritable ? 1U : 0U};
        return placed.region;
    }

    /// Registers the region of each argument, and returns their descriptions.
    std::vector<Region> registerArgumentRegions()
    {
        const std::vector<Parameter> &parameters = m_runner.signature(m_request.launch).parameters;
        std::vector<Region> regions;
        for (std::size_t i = 0; i < parameters.size(); ++i)
            regions.push_back(registerRegion(
                i, regionOfArgument(parameters[i], m_launch.arguments[i], m_runner.buffers())));
        return regions;
    }

    /// Registers the buffers behind stored pointers, after the arguments and the variables. An
    /// empty region at the address 0 comes first, so that the checks recognise a null pointer.
    std::vector<Region> registerRegionsBehindPointers()
    {
        std::vector<PlacedRegion> all = regionsBehindPointers(m_runner.buffers());
        if (!all.empty())
            all.insert(all.begin(), PlacedRegion());
        std::vector<Region> regions;
        for (const PlacedRegion &placed : all) {
            if (m_initialState.regionCount < maxRegions)
                regions.push_back(registerRegion(m_initialState.regionCount++, placed));
        }
        m_uncheckedBuffers = std::ssize(all) - std::ssize(regions);
        if (m_uncheckedBuffers > 0)
            m_initialState.hasOtherMemory = 1;
        return regions;
    }

    /// Whether a kernel may have stored a pointer in a variable. It could lead to the device's
    /// heap, or to an argument of another launch.
    bool variablesMayLeadElsewhere()
    {
        return std::ranges::any_of(m_runner.buffers().all(), [](const BufferSet::Buffer &each) {
            const DataType &type = each.plan.type;
            return each.plan.variable && each.writable &&
                   (each.plan.variable->isUnlisted || type.fields.empty() || holdsPointers(type));
        });
    }

    /// Tells the checks the size of each image that a kernel may use as a surface.
    void registerSurfaces(const CudaModule &module)
    {
        std::vector<BufferPlan> images;
        std::vector<CheckedSurface> surfaces;
        for (const BufferSet::Buffer &buffer : m_runner.buffers().all()) {
            const std::optional<ImageLayout> &image = buffer.plan.image;
            if (!image || image->kind == ImageKind::Image1dBuffer || !buffer.writable ||
                images.size() == maxSurfaces)
                continue;
            images.push_back(buffer.plan);
            surfaces.push_back({static_cast<CudaImage &>(buffer.memory->storage()).object({}),
                                static_cast<U32>(image->size[0] * buffer.plan.type.size),
                                static_cast<U32>(image->size[1]),
                                static_cast<U32>(image->size[2])});
        }
        if (const std::span<char> bytes = bytesOf(std::span(surfaces)); !bytes.empty())
            CudaBuffer(globalAddress(module, "kwb_surfaces"), bytes.size()).write(0, bytes);
        m_reader->setSurfaces(std::move(images));
    }

    /// Runs the launch once, as far as `time` allows, and fills in how much of it was covered.
    Coverage runPass(Coverage coverage, Milliseconds time)
    {
        TimeBudget budget(time);
        coverage.kernel = m_launch.kernel;
        coverage.totalGroups = volume(m_launch.groups);
        m_runner.reset();
        m_runner.runBefore(m_request.launch);
        replay(m_runner, m_request.launch, m_request.focus, budget, m_monitor,
               [&](const Chunk &chunk) {
                   if (m_log.hasError())
                       budget.errorFound();
                   const std::int64_t maxGroups = checkChunk(chunk, budget, coverage);
                   return m_request.hangs ? 0 : maxGroups;
               });
        if (!coverage.isComplete() && coverage.remark.empty())
            coverage.remark = m_request.hangs ? "Only the work-group that timed out was run again."
                                              : budget.whySpent();
        return coverage;
    }

    /// Runs a chunk and reads what the checks recorded. Returns the most groups that the next chunk
    /// may have, or 0 to stop.
    std::int64_t checkChunk(const Chunk &chunk, const TimeBudget &budget, Coverage &coverage)
    {
        const bool risky = m_request.hangs || m_context.device().hasWatchdog != false;
        const Milliseconds allowed = std::clamp(budget.left(), Milliseconds(100),
                                                risky ? maxTimeOfRiskyChunk : Milliseconds::max());
        CheckState state = m_initialState;
        state.firstBlock = chunk.first;
        state.allowedNs = static_cast<U64>(allowed.count() * 1e6);
        m_stateMemory->write(0, bytesOf(std::span(&state, 1)));
        m_runner.runChunk(m_request.launch, chunk, allowed + std::chrono::seconds(2));
        m_stateMemory->read(0, bytesOf(std::span(&state, 1)));

        const bool tracing = state.traceCapacity > 0;
        if (state.recordsUsed > 0) {
            m_recordMemory->read(0, bytesOf(std::span(m_records)));
            m_recordMemory->clear();
            if (!tracing)
                m_reader->readRecords(state, m_records, m_request.hangs);
        }
        if (tracing)
            readTrace(state, coverage);
        else
            m_log.confirm(state.confirmed);
        if (state.stopped != 0 && !budget.isSpent() && !m_request.hangs)
            coverage.remark = "With the checks, a chunk could have set off the driver's watchdog.";
        if (state.stopped != 0 || !coverage.remark.empty())
            return 0;

        coverage.groups += chunk.groups();
        // The inserted code identifies each thread of a chunk by a 32-bit index, which limits the
        // size of a chunk.
        const std::int64_t maxGroups =
            std::numeric_limits<std::int32_t>::max() / volume(m_launch.local);
        if (!tracing)
            return maxGroups;
        m_reader->endGroups(chunk.first, chunk.groups());
        // The next chunk is sized to fill only a quarter of the trace buffer, in case its groups
        // record more than these did.
        const auto recordsPerGroup =
            static_cast<std::int64_t>(state.traceLength) / chunk.groups() + 1;
        return std::clamp<std::int64_t>(
            static_cast<std::int64_t>(state.traceCapacity) / 4 / recordsPerGroup, 1, maxGroups);
    }

    void readTrace(const CheckState &state, Coverage &coverage)
    {
        constexpr U64 recordsPerRead = 1 << 18;
        const U64 length = std::min(state.traceLength, state.traceCapacity);
        std::vector<TraceRecord> piece;
        for (U64 first = 0; first < length && coverage.remark.empty(); first += recordsPerRead) {
            piece.resize(std::min(recordsPerRead, length - first));
            m_traceMemory->read(static_cast<std::int64_t>(first * sizeof(TraceRecord)),
                                bytesOf(std::span(piece)));
            m_reader->readTrace(state, piece);
            if (m_reader->bytes() > m_request.budget.memoryBytes / 2)
                coverage.remark = "Checking more would have exceeded the memory budget.";
        }
        if (state.traceLength > length)
            coverage.remark = "The trace of a single chunk did not fit in its buffer.";
    }

    Context &m_context;
    Monitor &m_monitor;
    const Diagnose &m_request;
    TimeBudget m_budget;
    GroupRunner m_runner;
    const LaunchPlan &m_launch;
    CheckedBuild m_build;
    CheckState m_initialState{};
    std::vector<SiteRecord> m_records;
    std::unique_ptr<DeviceBuffer> m_stateMemory;
    std::unique_ptr<DeviceBuffer> m_recordMemory;
    std::unique_ptr<DeviceBuffer> m_traceMemory;
    std::int64_t m_uncheckedBuffers = 0; ///< for which CheckState has no room
    FaultLog m_log;
    std::optional<CheckReader> m_reader;
};

} // namespace

Diagnosis replayWithChecks(Context &context, int architecture, Monitor &monitor,
                           const Diagnose &request)
{
    return CheckedReplay(context, architecture, monitor, request).run();
}

} // namespace kwb
