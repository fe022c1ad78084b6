#include "worker/cuda/CheckedReplay.h"

#include "common/model/CodeText.h"
#include "common/model/CoverageRemarks.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "worker/cuda/RecordedTrails.h"
#include "worker/cuda/Survey.h"
#include "worker/diagnosis/Replay.h"
#include "worker/execution/WorkError.h"
#include "worker/ptx/ValueAnalyses.h"

#include <fmt/core.h>

#include <utility>

namespace kwb {
namespace {

constexpr std::int64_t maxTraceBytes = std::int64_t{256} << 20;
/// The time limit of a chunk (a part of a launch) that may hang, or that runs under a driver's
/// watchdog. A second is long enough for the loops that do end, and short enough for the watchdog.
constexpr Milliseconds maxTimeOfRiskyChunk{1000};
/// If the whole launch must be traced, only this many spans of suspects are moved to the front.
constexpr std::size_t maxSuspectsFirst = 256;

void addRemark(Coverage &coverage, const std::string &text)
{
    coverage.remark += (coverage.remark.empty() ? "" : " ") + text;
}

/// Runs one launch again, with a build of its kernel that has fault checks inserted in the PTX. It
/// makes up to three passes, one for each CheckPurpose.
class CheckedReplay
{
public:
    CheckedReplay(Context &context, int architecture, Monitor &monitor, const Diagnose &request)
        : m_context(context), m_architecture(architecture), m_monitor(monitor), m_request(request),
          m_budget(request.budget.time),
          m_runner(context, monitor, request.plan, request.options, GroupRunner::Bounds::Guarded),
          m_launch(m_runner.plan().launches.at(request.launch)),
          m_log(SourceFiles(request.plan.program)),
          m_kernel(context, m_runner, request.launch, build(architecture), m_log)
    {}

    Diagnosis run()
    {
        findFaults();
        // A launch that hangs is only traced, to see whether a barrier is the cause.
        Coverage trace{
            Instrument::PtxTrace, {Fault::BarrierDivergence, Fault::Race}, m_launch.kernel};
        const Survey::Suspects suspects =
            m_request.hangs ? Survey::Suspects{{}, true} : surveyIfItFits(trace);
        if (m_kernel.build().isFromTriton) {
            trace.ran = false;
            trace.remark =
                "Triton lets several threads repeat one access, which would look like a race.";
        } else {
            traceSuspects(suspects, trace);
        }
        addTraceCoverage(std::move(trace));

        for (Coverage &each : m_coverage) {
            if (each.ran && m_kernel.uncheckedBuffers() > 0)
                addRemark(
                    each,
                    fmt::format("Accesses to the last {} behind stored pointers were not checked.",
                                countText(m_kernel.uncheckedBuffers(), "buffer")));
        }
        Diagnosis diagnosis{m_log.findings(), m_coverage};
        diagnosis.hasUncheckedAccesses =
            !m_kernel.build().code.uncheckedAccesses.empty() || m_kernel.uncheckedBuffers() > 0;
        addRecordedTrails(diagnosis, m_request, m_context, m_runner, m_monitor, m_kernel.build(),
                          m_architecture);
        addMisalignedCopies(diagnosis.findings);
        return diagnosis;
    }

private:
    /// Reads what a chunk has recorded. Returns the most groups that the next chunk may have.
    using ChunkReader = std::function<std::int64_t(const Chunk &, const CheckedKernel::Outcome &)>;

    CheckedBuild build(int architecture)
    {
        m_monitor.enterBuild(m_request.options.buildTimeout);
        return CheckedBuild::of(
            SourceFiles(m_request.plan.program), m_launch, m_request.hangs, architecture,
            contains(m_request.symptoms, nameOf(Status::NonFiniteOutput), &Finding::kind));
    }

    void noteNotChecked(Instrument instrument, std::vector<Fault> checks, std::string why)
    {
        m_coverage.push_back({.instrument = instrument,
                              .checks = std::move(checks),
                              .kernel = m_launch.kernel,
                              .ran = false,
                              .remark = std::move(why)});
    }

    /// The faults that cannot be told from correct code in a binary. An optimising compiler wraps
    /// sums, relies on what the GPU does with large shift counts, and inlines math functions.
    std::vector<Fault> checksRuledOut() const
    {
        std::vector<Fault> faults;
        if (m_kernel.build().isFromTriton)
            faults = {Fault::Uninitialised, Fault::WarpMask};
        if (m_request.plan.program.isBinary())
            faults.push_back(Fault::IntegerOverflow);
        if (m_kernel.build().isOptimised)
            append(faults, {Fault::ShiftOutOfRange, Fault::FpUnderflow});
        return faults;
    }

    void findFaults()
    {
        const std::vector<Fault> ruledOut = checksRuledOut();
        static constexpr std::array laterChecks = {Fault::BarrierDivergence, Fault::Race,
                                                   Fault::UnwrittenOutput, Fault::FpAbsorption};
        Coverage coverage{Instrument::PtxChecks,
                          filtered(allPtxChecks(m_request.hangs), [&](Fault each) {
                              return !contains(ruledOut, each) && !contains(laterChecks, each);
                          })};
        runPass(m_kernel, coverage, m_budget.left() / 2, wholeLaunch(),
                m_context.device().computeUnits, [&](const Chunk &, const auto &outcome) {
                    m_kernel.reader().readRecords(outcome.state, outcome.records, m_request.hangs);
                    m_log.confirm(outcome.state.confirmed);
                    return std::numeric_limits<std::int64_t>::max();
                });

        const CheckedBuild &build = m_kernel.build();
        if (build.isOptimised)
            addRemark(
                coverage,
                "The PTX is optimised, so a NaN or an infinity is traced only if it reaches "
                "global memory, and not into a matrix instruction. Only shared memory is checked "
                "for unwritten values, and private arrays are checked as one.");
        else if (!m_request.plan.program.isBinary() &&
                 mentionsUnsigned(blankComments(m_request.plan.program.text)))
            addRemark(coverage,
                      "PTX does not say which sums and products are signed, so "
                      "integer-overflow covers only those that are later used as signed.");
        if (build.code.losesOrigins)
            addRemark(coverage, std::string(lostOriginsRemark));
        if (const auto &unchecked = build.code.uncheckedAccesses; !unchecked.empty())
            addRemark(coverage,
                      fmt::format("These were not checked: {}.",
                                  joined(std::vector(unchecked.begin(), unchecked.end()), ", ")));
        m_coverage.push_back(std::move(coverage));
        if (!ruledOut.empty())
            noteNotChecked(Instrument::PtxChecks, ruledOut,
                           "These checks need the kernel's source.");
    }

    /// A debug build may copy a float2 member by member, where the plain build has one access that
    /// needs more alignment. So if that has crashed the kernel, an optimised build is checked too.
    void addMisalignedCopies(std::vector<Finding> &findings)
    {
        const auto isMisalignment = [](const Finding &each) {
            return each.message.find("MISALIGNED_ADDRESS") != std::string::npos;
        };
        if (m_request.plan.program.isBinary() || m_budget.isSpent() ||
            std::ranges::none_of(m_request.symptoms, isMisalignment))
            return;
        m_monitor.enterBuild(m_request.options.buildTimeout);
        FaultLog log;
        CheckedKernel kernel(m_context, m_runner, m_request.launch,
                             m_kernel.build().withOptimisation(SourceFiles(m_request.plan.program),
                                                               m_launch, m_architecture),
                             log);
        // An access that this build leaves unchecked, as to a surface, would crash it too, and the
        // findings so far would be lost.
        if (!findings.empty() && !kernel.build().code.uncheckedAccesses.empty())
            return;
        Coverage unreported;
        runPass(kernel, unreported, m_budget.left(), wholeLaunch(), m_context.device().computeUnits,
                [&](const Chunk &, const auto &outcome) {
                    kernel.reader().readRecords(outcome.state, outcome.records, false);
                    return std::numeric_limits<std::int64_t>::max();
                });
        for (const Finding &each : log.findings()) {
            const auto isSame = [&](const Finding &known) {
                return known.kind == each.kind && known.file == each.file &&
                       known.line == each.line;
            };
            if (each.kind == nameOf(Fault::Misaligned) && std::ranges::none_of(findings, isSame))
                findings.push_back(each);
        }
    }

    /// Looks for stalled sums and unwritten outputs, and screens the launch for the faults of
    /// `trace`, whose groups become those that the screen has cleared.
    Survey::Suspects survey(Coverage &trace)
    {
        Survey survey(m_context, m_runner, m_request.launch, m_kernel,
                      !m_kernel.build().isFromTriton);
        Coverage coverage{Instrument::PtxTrace, {Fault::FpAbsorption}};
        m_kernel.setPurpose(CheckPurpose::Survey);
        runPass(m_kernel, coverage, m_budget.left() * 2 / 3, wholeLaunch(), survey.maxGroups(),
                [&](const Chunk &chunk, const auto &outcome) {
                    if (outcome.state.stopped == 0) {
                        survey.endChunk(chunk);
                        m_kernel.reader().readSums(outcome.state, outcome.records);
                    }
                    return survey.maxGroups();
                });
        m_kernel.reader().reportStalledSums();
        // A group that has not run may write the missing outputs, and so may an access that a fault
        // has diverted.
        if (coverage.isComplete() && survey.followsOutputs()) {
            coverage.checks.insert(coverage.checks.begin(), Fault::UnwrittenOutput);
            if (!m_log.hasError())
                survey.reportTails(m_log);
        } else if (coverage.isComplete()) {
            addRemark(coverage, "It could not follow every access to the buffers, and so did not "
                                "look for unwritten-output.");
        }

        Survey::Suspects suspects = survey.finish();
        if (!suspects.needsWholeLaunch) {
            trace.groups = coverage.groups;
            trace.remark = coverage.isComplete() ? "" : coverage.remark;
            for (const GroupSpan &span : suspects.spans)
                trace.groups = std::max<std::int64_t>(trace.groups - span.count, 0);
        }
        m_coverage.push_back(std::move(coverage));
        return suspects;
    }

    Survey::Suspects surveyIfItFits(Coverage &trace)
    {
        try {
            return survey(trace);
        } catch (const WorkError &error) {
            if (error.failure().status != Status::OutOfMemory)
                throw;
        }
        noteNotChecked(Instrument::PtxChecks, {Fault::UnwrittenOutput, Fault::FpAbsorption},
                       "The GPU has too little free memory for these checks.");
        return {{}, true};
    }

    void traceSuspects(Survey::Suspects suspects, Coverage &coverage)
    {
        coverage.totalGroups = volume(m_launch.groups);
        if (suspects.spans.empty() && !suspects.needsWholeLaunch)
            return;
        if (suspects.needsWholeLaunch) {
            suspects.spans.resize(std::min(suspects.spans.size(), maxSuspectsFirst));
            suspects.spans = wholeLaunch(suspects.spans);
        }
        const std::int64_t bytes = std::min(
            {maxTraceBytes, m_request.budget.memoryBytes / 4, m_context.device().memoryBytes / 16});
        const std::unique_ptr<DeviceBuffer> memory = m_context.allocate(bytes);
        const std::int64_t capacity = bytes / static_cast<std::int64_t>(sizeof(TraceRecord));
        m_kernel.setPurpose(CheckPurpose::Trace, memory.get(), static_cast<U64>(capacity));
        const std::string screenRemark = std::exchange(coverage.remark, "");
        runPass(m_kernel, coverage, m_budget.left(), suspects.spans, 1,
                [&](const Chunk &chunk, const auto &outcome) {
                    readTrace(outcome.state, *memory, coverage);
                    if (outcome.state.stopped == 0 && coverage.remark.empty())
                        m_kernel.reader().endGroups(chunk.first, chunk.groups());
                    // The next chunk is sized to fill only a quarter of the trace buffer, in case
                    // its groups record more than these did.
                    const auto recordsPerGroup =
                        static_cast<std::int64_t>(outcome.state.traceLength) / chunk.groups() + 1;
                    return std::max<std::int64_t>(capacity / 4 / recordsPerGroup, 1);
                });
        coverage.remark = screenRemark.empty() ? coverage.remark : screenRemark;
    }

    /// Lists the trace together with the survey if they have covered the same groups.
    void addTraceCoverage(Coverage trace)
    {
        Coverage &last = m_coverage.back();
        if (last.instrument != Instrument::PtxTrace || !trace.ran || last.groups != trace.groups)
            return m_coverage.push_back(std::move(trace));
        last.checks.insert(last.checks.begin(), trace.checks.begin(), trace.checks.end());
        if (last.kernelTime && trace.kernelTime)
            *last.kernelTime += *trace.kernelTime;
    }

    /// All groups of the launch, with the likeliest places of a fault first. A trace, which
    /// has `suspects`, is slow for each group. The other passes take a group on each multiprocessor
    /// at once.
    std::vector<GroupSpan>
    wholeLaunch(const std::optional<std::vector<GroupSpan>> &suspects = {}) const
    {
        std::vector<GroupSpan> focus = m_request.focus;
        append(focus, suspects.value_or(std::vector<GroupSpan>()));
        const GroupSpan whole = m_runner.whole(m_request.launch);
        const std::int64_t edge = suspects ? 1 : m_context.device().computeUnits;
        return m_runner.isChunkable(m_request.launch) ? replayOrder(whole, focus, edge)
                                                      : std::vector{whole};
    }

    /// Runs the spans once, as far as `time` allows, and adds them to the coverage. The first
    /// chunk has at most `firstGroups`.
    void runPass(CheckedKernel &kernel, Coverage &coverage, Milliseconds time,
                 const std::vector<GroupSpan> &spans, std::int64_t firstGroups,
                 const ChunkReader &read)
    {
        TimeBudget budget(time);
        coverage.kernel = m_launch.kernel;
        coverage.totalGroups = volume(m_launch.groups);
        m_runner.reset();
        m_runner.runBefore(m_request.launch);
        const bool risky = m_request.hangs || m_context.device().hasWatchdog != false;
        replaySpans(
            m_runner, spans, firstGroups, budget, m_monitor,
            [&](const Chunk &chunk) -> std::int64_t {
                if (m_log.hasError())
                    budget.errorFound();
                const CheckedKernel::Outcome outcome = kernel.run(
                    chunk, std::clamp(budget.left(), Milliseconds(100),
                                      risky ? maxTimeOfRiskyChunk : Milliseconds::max()));
                coverage.kernelTime = coverage.kernelTime.value_or(Milliseconds()) + outcome.time;
                const std::int64_t maxGroups = read(chunk, outcome);
                if (outcome.state.stopped != 0 && !budget.isSpent() && !m_request.hangs)
                    coverage.remark =
                        "With the checks, a chunk could have set off the driver's watchdog.";
                if (outcome.state.stopped != 0 || !coverage.remark.empty())
                    return 0;
                coverage.groups += chunk.groups();
                // The inserted code identifies each thread of a chunk by a 32-bit index, which
                // limits the size of a chunk.
                return m_request.hangs
                           ? 0
                           : std::min(maxGroups, std::numeric_limits<std::int32_t>::max() /
                                                     volume(m_launch.local));
            });
        if (!coverage.isComplete() && coverage.remark.empty())
            coverage.remark = m_request.hangs ? "Only the work-group that timed out was run again."
                                              : budget.whySpent();
    }

    void readTrace(const CheckState &state, const DeviceBuffer &memory, Coverage &coverage)
    {
        constexpr U64 recordsPerRead = 1 << 18;
        const U64 length = std::min(state.traceLength, state.traceCapacity);
        std::vector<TraceRecord> piece;
        for (U64 first = 0; first < length && coverage.remark.empty(); first += recordsPerRead) {
            piece.resize(std::min(recordsPerRead, length - first));
            memory.read(static_cast<std::int64_t>(first * sizeof(TraceRecord)),
                        bytesOf(std::span(piece)));
            m_kernel.reader().readTrace(state, piece);
            if (m_kernel.reader().bytes() > m_request.budget.memoryBytes / 2)
                coverage.remark = "Checking more would have exceeded the memory budget.";
        }
        if (state.traceLength > length)
            coverage.remark = "The trace of a single chunk did not fit in its buffer.";
    }

    Context &m_context;
    int m_architecture;
    Monitor &m_monitor;
    const Diagnose &m_request;
    TimeBudget m_budget;
    GroupRunner m_runner;
    const LaunchPlan &m_launch;
    FaultLog m_log;
    CheckedKernel m_kernel;
    std::vector<Coverage> m_coverage;
};

} // namespace

Diagnosis replayWithChecks(Context &context, int architecture, Monitor &monitor,
                           const Diagnose &request)
{
    return CheckedReplay(context, architecture, monitor, request).run();
}

} // namespace kwb
