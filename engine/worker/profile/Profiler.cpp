#include "worker/profile/Profiler.h"

#include "common/model/CodeText.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "worker/execution/PreparedLaunches.h"
#include "worker/execution/WorkError.h"
#include "worker/profile/CountedProgram.h"
#include "worker/profile/Losses.h"

#include <fmt/core.h>

namespace kwb {
namespace {

constexpr std::int64_t maxSampledSteps = 16;
/// A build as written may be many times slower, so it runs only if the first pass was this short.
constexpr Milliseconds longestPassToRepeat{3000};

/// Counting makes a work-group slower, which is no fault of the kernel. So where only our own
/// watchdog limits a chunk, the limit is raised. The time that chunks aim for stays.
MeasureOptions countingOptions(MeasureOptions options, const Device &device)
{
    constexpr int slowdown = 10;
    options.coldCache = false;
    if (options.watchdog && device.hasWatchdog == false) {
        if (options.chunk)
            options.chunk = std::min(*options.chunk, *options.watchdog / 4);
        *options.watchdog *= slowdown;
    }
    return options;
}

/// The text of each line of the user's files that the program holds.
std::map<SourceLocation, std::string> sourceLinesOf(const Program &program)
{
    std::map<SourceLocation, std::string> lines;
    SourceLocation place{program.fileName, 1};
    for (const std::string_view line : linesOf(program.text)) {
        if (line.starts_with("#line ")) {
            std::tie(place.file, place.line) = originalLocation(std::string(line) + '\n', 2);
        } else {
            lines.try_emplace(place, trimmed(line));
            ++place.line;
        }
    }
    return lines;
}

/// The sizes of the buffers that a launch can reach.
struct ReachedBuffers {
    double bytes = 0;
    double writableBytes = 0;
    double largestBytes = 0;
    bool hasDouble = false;

    ReachedBuffers(const LaunchPlan &launch, const BufferSet &buffers)
    {
        for (const BufferSet::Buffer &buffer : buffers.all()) {
            const BufferPlan &plan = buffer.plan;
            if (plan.number == 0 && !plan.variable &&
                !contains(launch.arguments, buffer.name, &Argument::buffer))
                continue;
            const auto size = static_cast<double>(plan.bytes());
            bytes += size;
            writableBytes += buffer.writable ? size : 0;
            largestBytes = std::max(largestBytes, size);
            hasDouble = hasDouble || contains(plan.type.fields, Scalar::Double, &Field::scalar);
        }
    }

    double leastWritten(const LineCounts &counts, double steps) const
    {
        return std::min(counts.storedBytes, writableBytes * steps);
    }

    /// Loads beyond the size of all buffers must be repeats. The buffers that the stores fill are
    /// then taken for outputs, and the others are read once.
    double leastTraffic(const LineCounts &counts, double steps) const
    {
        const double stored = leastWritten(counts, steps) / steps;
        const double loaded = counts.loadedBytes / steps;
        return steps *
               (stored + (loaded <= bytes ? loaded : std::max(bytes - stored, largestBytes)));
    }
};

/// Runs the passes of one profile, and puts their results together.
class Profiler
{
public:
    Profiler(Context &context, Monitor &monitor, const Measure &request)
        : m_context(context), m_monitor(monitor), m_plan(request.plan),
          m_timing(*request.profileFor),
          m_options(countingOptions(request.options, context.device()))
    {}

    Point run()
    {
        m_monitor.enterBuild(m_options.buildTimeout);
        const auto program = m_context.buildCounted(m_plan.program, m_plan.launches, false);
        const CodeMap &code = program->code();
        m_totals.remarks = code.remarks;
        const std::vector<FullCount> counts = countAll(*program);
        takeSamples(*program, counts);

        CountsByLine lines;
        for (const LaunchProfile &launch : m_launches) {
            for (const auto &[place, line] : launch.lines)
                lines[place].add(line);
        }
        if (!code.isAsWritten && !recountAsWritten(lines))
            m_totals.remarks.emplace_back(
                "Executions are those of the compiled code, in which the compiler may have "
                "unrolled, merged or removed lines.");
        return pointFrom(lines, code);
    }

private:
    PreparedLaunches prepare(CountedProgram &program, const std::vector<CounterBuffer> &counters)
    {
        const auto build = [&] {
            return program.kernels(mapped(counters, &CounterBuffer::memory),
                                   m_options.chunk.has_value());
        };
        return {m_context, m_monitor, m_plan, m_plan.launches, m_options, Stage::Launch, build};
    }

    std::vector<FullCount> countAll(CountedProgram &program)
    {
        m_monitor.enter(Stage::Allocate);
        std::vector<CounterBuffer> counters;
        counters.reserve(m_plan.launches.size());
        for (const LaunchPlan &launch : m_plan.launches)
            counters.emplace_back(m_context, program.code(), launch);
        PreparedLaunches prepared = prepare(program, counters);
        m_lastPass = prepared.steps().runUntil(m_plan.steps.count);
        m_monitor.enter(Stage::ReadBack);
        m_buffers = mapped(m_plan.launches, [&](const LaunchPlan &launch) {
            return ReachedBuffers(launch, prepared.buffers());
        });
        return mapped(counters, &CounterBuffer::fullCount);
    }

    void takeSamples(CountedProgram &program, const std::vector<FullCount> &counts)
    {
        const CodeMap &code = program.code();
        const std::int64_t steps = m_plan.steps.count;
        const std::int64_t rounds = std::min(steps, maxSampledSteps);
        m_monitor.enter(Stage::Allocate);
        std::vector<CounterBuffer> counters;
        counters.reserve(counts.size());
        for (std::size_t i = 0; i < counts.size(); ++i)
            counters.emplace_back(m_context, code, m_plan.launches[i], counts[i], rounds, steps);
        std::vector samples(counts.size(), Sample(code));
        PreparedLaunches prepared = prepare(program, counters);
        for (std::int64_t round = 0; round < rounds; ++round) {
            // Each round has its own part of the steps, and takes another place within its part,
            // since a solver may alternate between kinds of step.
            const std::int64_t step = round * steps / rounds + round % (steps / rounds);
            prepared.steps().runUntil(step);
            for (CounterBuffer &buffer : counters)
                buffer.startSample(round);
            prepared.steps().runUntil(step + 1);
            m_monitor.enter(Stage::ReadBack);
            for (std::size_t i = 0; i < counters.size(); ++i)
                counters[i].finishSample(samples[i]);
        }
        for (std::size_t i = 0; i < counts.size(); ++i) {
            m_launches.push_back(launchProfile(i, code, counts[i], samples[i]));
            m_launches.back().busiestWarp = countsByLine(code, counters[i].blocks(), Sample(code));
            m_tracedWarps += samples[i].tracedWarps;
            m_isCutShort = m_isCutShort || samples[i].isCutShort;
        }
    }

    LaunchProfile launchProfile(std::size_t index, const CodeMap &code, const FullCount &counts,
                                const Sample &sample) const
    {
        LaunchProfile launch{&m_plan.launches[index], m_timing.launches.at(index)};
        // Only a GPU's compiler can tell which private arrays it has kept in registers.
        const std::optional<std::int64_t> inMemory = m_context.device().type == DeviceType::Gpu
                                                         ? launch.timing.resources.privateBytes
                                                         : std::nullopt;
        launch.lines = countsByLine(code, counts.blocks, sample, inMemory.value_or(0));
        launch.work = counts.work;
        launch.steps = static_cast<double>(m_plan.steps.count);
        launch.memoryBytes = m_buffers[index].leastTraffic(launch.total(), launch.steps);
        launch.writtenShare = m_buffers[index].leastWritten(launch.total(), launch.steps) /
                              std::max(launch.memoryBytes, 1.0);
        launch.usesAllBytes = launch.memoryBytes >= 0.9 * m_buffers[index].bytes * launch.steps;
        // A captured buffer may be an allocator's whole pool. A random sample shows how much is
        // used, unless its addresses of 32 bits wrap around.
        if (code.hasRealWarps && m_buffers[index].bytes < 0x1p32 &&
            !contains(code.sites, MemorySpace::Image, &AccessSite::space)) {
            const double spanned =
                launch.steps * (sample.spannedBytes(code, false) + sample.spannedBytes(code, true));
            if (spanned > 0 && spanned < 0.9 * launch.memoryBytes)
                launch.memoryBytes = spanned;
        }
        launch.hasDoubleData = m_buffers[index].hasDouble;
        if (const auto arrays = code.arrayBytes.find(launch.plan->kernel);
            arrays != code.arrayBytes.end())
            launch.spilledBytes = std::max<std::int64_t>(inMemory.value_or(0) - arrays->second, 0);
        return launch;
    }

    /// Replaces the executions by those of a build that keeps every line. Returns whether it could.
    bool recountAsWritten(CountsByLine &lines)
    {
        const auto isLong = [&](const ChunkTime &chunk) {
            return chunk.time > m_options.watchdog.value_or(Milliseconds::max()) / 20;
        };
        if (m_lastPass.time > longestPassToRepeat || std::ranges::any_of(m_lastPass.chunks, isLong))
            return false;
        CountsByLine written;
        try {
            m_monitor.enterBuild(m_options.buildTimeout);
            const auto program = m_context.buildCounted(m_plan.program, m_plan.launches, true);
            if (!program)
                return false;
            const CodeMap &code = program->code();
            for (const FullCount &counts : countAll(*program)) {
                for (const auto &[place, line] : countsByLine(code, counts.blocks, Sample(code)))
                    written[place].add(line);
            }
        } catch (const WorkError &) {
            return false;
        }
        for (const auto &[place, line] : written) {
            // A line that the compiler has merged into others takes no instructions.
            const LineCounts merged{.knownIssues = line.knownIssues,
                                    .activeLanes = line.activeLanes};
            lines.try_emplace(place, merged).first->second.executions = line.executions;
        }
        return true;
    }

    Point pointFrom(const CountsByLine &lines, const CodeMap &code)
    {
        LineCounts all;
        double memoryBytes = 0;
        double writtenBytes = 0;
        for (const LaunchProfile &launch : m_launches) {
            all.add(launch.total());
            memoryBytes += launch.memoryBytes;
            writtenBytes += launch.memoryBytes * launch.writtenShare;
        }
        Point point{.n = m_plan.n, .findings = notesOn(m_launches, m_context.device())};
        std::map<SourceLocation, std::string> texts = sourceLinesOf(m_plan.program);
        for (const auto &[place, counts] : lines) {
            const std::string &text = texts[place];
            if (!text.empty() && text.find_first_not_of("{} \t") == text.npos)
                continue;
            point.lines.push_back(profileOf(place, counts, all.issues));
            point.lines.back().code = text;
        }
        m_totals.loadedBytes = std::llround(all.loadedBytes);
        m_totals.storedBytes = std::llround(all.storedBytes);
        m_totals.memoryBytes = std::llround(memoryBytes);
        m_totals.memoryBytesWritten = std::llround(writtenBytes);
        m_totals.localBytes = std::llround(all.localBytes);
        m_totals.flops = std::llround(all.flops);
        m_totals.doubleFlops = std::llround(all.doubleFlops);
        m_totals.matrixFlops = std::llround(all.matrixFlops);
        m_totals.integerOperations = std::llround(all.integerOperations);
        m_totals.warpInstructions = std::llround(all.issues);
        m_totals.isSampled = all.isEstimate;
        describeMethod(code);
        point.profile = m_totals;
        return point;
    }

    void describeMethod(const CodeMap &code)
    {
        const Device &device = m_context.device();
        std::vector<std::string> remarks;
        m_totals.assumedGpu = GpuModel::of(device).assumedName;
        if (!m_totals.assumedGpu.empty())
            remarks.push_back(fmt::format(
                "This device is {}. Lanes, coalescing, bank conflicts and the notes assume an {}: "
                "warps of 32 lanes, sectors of 32 bytes, and 32 banks of 4 bytes.",
                device.type == DeviceType::Cpu ? "a CPU" : "not an NVIDIA GPU",
                m_totals.assumedGpu));
        std::int64_t warps = 0;
        for (const LaunchProfile &launch : m_launches) {
            warps += volume(launch.plan->groups) * launch.work.warpsPerGroup * m_plan.steps.count;
            if (isMadeForCpu(launch, device))
                remarks.push_back(fmt::format("'{}' gets no notes, since its long work-items in "
                                              "groups of one are made for a CPU.",
                                              launch.plan->kernel));
        }
        const std::string steps = m_plan.steps.count > maxSampledSteps
                                      ? fmt::format(" in {} of the {} time steps", maxSampledSteps,
                                                    digitGrouped(m_plan.steps.count))
                                      : "";
        if (m_totals.isSampled && code.hasRealWarps)
            remarks.push_back(fmt::format(
                "Executions and lanes cover all work-items. Coalescing and bank conflicts come "
                "from a random sample of each line's accesses, drawn from all work-groups{}.",
                steps));
        else if (m_totals.isSampled)
            remarks.push_back(fmt::format(
                "Executions cover all work-items. Shares, lanes, coalescing and bank conflicts "
                "come "
                "from a sample: {} of the {} warps, spread evenly over the work-groups{}.",
                digitGrouped(m_tracedWarps), digitGrouped(warps), steps));
        if (m_isCutShort)
            remarks.emplace_back("The work-items run so long that the sample follows only their "
                                 "first part. A smaller n gives better figures.");
        append(remarks, m_totals.remarks);
        m_totals.remarks = std::move(remarks);
    }

    Context &m_context;
    Monitor &m_monitor;
    const Plan &m_plan;
    const Timing &m_timing;
    MeasureOptions m_options;
    Pass m_lastPass;
    std::vector<ReachedBuffers> m_buffers; ///< for each launch
    std::vector<LaunchProfile> m_launches;
    std::int64_t m_tracedWarps = 0;
    bool m_isCutShort = false;
    ProfileTotals m_totals;
};

} // namespace

Point profileLines(Context &context, Monitor &monitor, const Measure &request)
{
    return Profiler(context, monitor, request).run();
}

} // namespace kwb
