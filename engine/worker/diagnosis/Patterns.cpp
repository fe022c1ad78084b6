#include "worker/diagnosis/Patterns.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "worker/diagnosis/Locator.h"
#include "worker/diagnosis/Repeatable.h"
#include "worker/diagnosis/Replay.h"
#include "worker/execution/WorkError.h"
#include "worker/faults/FaultMessages.h"

#include <fmt/core.h>

#include <map>

namespace kwb {
namespace {

/// The two byte patterns. Bytes of all ones read as a NaN in a float, and as -1 in an index. That
/// index lands in a guard zone, which is spare memory on each side of a buffer.
constexpr char allZeros = 0;
constexpr char allOnes = -1;

/// A work-group inherits local memory from the previous group on its compute unit, so each group
/// must be run alone, right after local memory is "poisoned" (filled with a pattern). That is slow,
/// so only this many groups are checked.
constexpr std::int64_t maxPoisonedGroups = 24;

/// On a busy CPU, one of the driver's threads could run all the groups while another sleeps and
/// keeps its old local memory. Each group of this kernel therefore spins until `threads` groups
/// have arrived, or for some tens of milliseconds.
constexpr const char *openClPoison = R"(
__kernel void poison(uint pattern, uint words, __local volatile uint *memory, uint threads,
                     __global volatile uint *arrivals) {
    if (get_local_id(0) == 0) {
        atomic_inc(arrivals);
        for (uint spin = 0; spin < 1u << 26 && *arrivals < threads; ++spin)
            ;
        atomic_max(arrivals, threads);
    }
    for (uint i = get_local_id(0); i < words; i += get_local_size(0))
        memory[i] = pattern;
})";
constexpr const char *cudaPoison = R"(
__global__ void poison(unsigned pattern, unsigned words) {
    extern __shared__ volatile unsigned memory[];
    for (unsigned i = threadIdx.x; i < words; i += blockDim.x)
        memory[i] = pattern;
})";

/// Fills the local memory of every compute unit with a byte pattern.
class LocalMemoryPoisoner
{
public:
    LocalMemoryPoisoner(Context &context, Monitor &monitor)
        : m_isCuda(context.device().api == Api::Cuda), m_arrivals(context.allocate(4))
    {
        const Device &device = context.device();
        m_bytes = std::min<std::int64_t>(device.localBytes - 64, 256 << 10);
        m_threads = device.type == DeviceType::Cpu ? device.computeUnits : 0;
        const std::int64_t groupsPerUnit = device.type == DeviceType::Cpu ? 64 : 4;
        m_launch = {"poison",
                    1,
                    {groupsPerUnit * device.computeUnits, 1, 1},
                    {std::min<std::int64_t>(32, device.maxGroupSize), 1, 1},
                    m_isCuda ? m_bytes : 0};
        monitor.enterBuild(MeasureOptions().buildTimeout);
        m_kernel = std::move(context.build({"poison", m_isCuda ? cudaPoison : openClPoison},
                                           {&m_launch, 1}, false)[0]);
    }

    void fill(char pattern)
    {
        const auto word = [](std::int64_t value) {
            std::string bytes(4, '\0');
            store(Scalar::UInt, value, bytes.data());
            return bytes;
        };
        std::vector<BoundArgument> arguments{std::string(4, pattern), word(m_bytes / 4)};
        if (!m_isCuda) {
            m_arrivals->clear();
            arguments.insert(arguments.end(),
                             {LocalMemory{m_bytes}, word(m_threads), m_arrivals.get()});
        }
        m_kernel->bind(std::move(arguments));
        m_kernel->enqueue({{}, m_launch.groups});
        m_kernel->awaitEnd();
    }

private:
    bool m_isCuda;
    std::unique_ptr<DeviceBuffer> m_arrivals;
    std::int64_t m_bytes = 0;
    std::int64_t m_threads = 0;
    LaunchPlan m_launch;
    std::unique_ptr<Kernel> m_kernel;
};

/// The contents of each writable buffer, by its name.
using Outputs = std::map<std::string, std::string>;

/// Zeroes the bytes that belong to no field, into which a kernel may copy anything.
std::string withoutPadding(std::string elements, const DataType &type)
{
    if (type.isDense())
        return elements;
    std::string mask(type.size, '\0');
    for (const Field &field : type.fields)
        std::fill_n(mask.begin() + field.offset, field.count * sizeOf(field.scalar), allOnes);
    for (std::size_t at = 0; at < elements.size(); ++at)
        elements[at] = static_cast<char>(elements[at] & mask[at % mask.size()]);
    return elements;
}

/// One element of a buffer.
struct Element {
    const BufferSet::Buffer *buffer;
    std::int64_t index;
};

/// Runs the checks of comparePatterns(), and collects their findings.
class PatternChecker
{
public:
    PatternChecker(Context &context, Monitor &monitor, const Diagnose &request)
        : m_context(context), m_monitor(monitor), m_request(request), m_budget(request.budget.time),
          m_runner(context, monitor, request.plan, request.options, GroupRunner::Bounds::Guarded),
          m_launchCount(static_cast<int>(request.plan.launches.size()))
    {}

    Diagnosis run()
    {
        checkGuards();
        const std::string &text = m_runner.plan().program.text;
        if (m_runner.plan().program.isBinary() || text.find("local") != text.npos ||
            text.find("__shared__") != text.npos) {
            LocalMemoryPoisoner poisoner(m_context, m_monitor);
            for (int launch = 0; launch < m_launchCount; ++launch) {
                if (m_runner.whole(launch).count > 0)
                    m_diagnosis.coverage.push_back(checkLocalMemory(launch, poisoner));
            }
        }
        return m_diagnosis;
    }

private:
    Outputs readOutputs()
    {
        Outputs all;
        for (const BufferSet::Buffer &buffer : m_runner.buffers().all()) {
            if (buffer.writable && buffer.plan.count > 0)
                all[buffer.name] = withoutPadding(
                    DeviceRange{buffer.memory.get(), 0, buffer.plan.count * buffer.plan.type.size}
                        .read(),
                    buffer.plan.type);
        }
        return all;
    }

    /// Returns the first output element that differs between the two patterns. An output may also
    /// change from run to run by itself, so a difference counts only if further runs with each
    /// pattern give the same output as the first. When an element is returned, the buffers hold
    /// the results of a run with `allOnes`.
    std::optional<Element> findPatternDependence(const std::function<void(char)> &runWith,
                                                 Coverage &coverage)
    {
        const auto after = [&](char pattern) {
            runWith(pattern);
            return readOutputs();
        };
        const Outputs first = after(allZeros);
        const Outputs second = after(allOnes);
        if (first == second)
            return std::nullopt;
        if (!isRepeatable([&](bool isSecond) {
                return isSecond ? after(allOnes) == second : after(allZeros) == first;
            })) {
            coverage.remark =
                "The output changes from run to run, so the patterns' effect cannot be seen.";
            return std::nullopt;
        }
        const auto [one, other] = std::ranges::mismatch(first, second);
        const BufferSet::Buffer &buffer = m_runner.buffers()[one->first];
        return Element{
            &buffer, (std::ranges::mismatch(one->second, other->second).in1 - one->second.begin()) /
                         buffer.plan.type.size};
    }

    void report(Fault kind, const FaultMessage &fault, const std::optional<GroupSpan> &writer)
    {
        m_diagnosis.findings.push_back({.kind = std::string(nameOf(kind)),
                                        .message = fault.message,
                                        .advice = fault.advice,
                                        .stage = Stage::Launch,
                                        .buffer = fault.buffer,
                                        .index = fault.index,
                                        .accessedRange = fault.accessedRange});
        if (writer)
            m_diagnosis.suspects.push_back(*writer);
    }

    /// Returns the offset, from the buffer's start, of the guard byte nearest to the buffer that
    /// differs from `pattern`.
    static std::optional<std::int64_t>
    findOverwrittenGuardByte(const GroupRunner::GuardedBuffer &guarded, char pattern)
    {
        const std::int64_t bytes = guarded.buffer->plan.bytes();
        const std::string after =
            DeviceRange{guarded.allocation.get(), guarded.bytesBefore + bytes, guarded.bytesAfter}
                .read();
        if (const std::size_t at = after.find_first_not_of(pattern); at != after.npos)
            return bytes + static_cast<std::int64_t>(at);
        const std::string before =
            DeviceRange{guarded.allocation.get(), 0, guarded.bytesBefore}.read();
        if (const std::size_t at = before.find_last_not_of(pattern); at != before.npos)
            return static_cast<std::int64_t>(at) - guarded.bytesBefore;
        return std::nullopt;
    }

    void checkGuards()
    {
        Coverage coverage{Instrument::Patterns, {Fault::OutOfBounds}};
        for (int launch = 0; launch < m_launchCount; ++launch)
            coverage.groups = coverage.totalGroups += m_runner.whole(launch).count;
        const auto runWith = [this](char pattern) {
            m_runner.reset(pattern);
            m_runner.runBefore(m_launchCount);
        };

        std::optional<std::tuple<const GroupRunner::GuardedBuffer *, std::int64_t, char>> written;
        const auto read = findPatternDependence(
            [&](char pattern) {
                runWith(pattern);
                for (const GroupRunner::GuardedBuffer &guarded : m_runner.guarded()) {
                    if (const auto offset =
                            written ? std::nullopt : findOverwrittenGuardByte(guarded, pattern))
                        written = {&guarded, *offset, pattern};
                }
            },
            coverage);
        if (coverage.remark.empty() &&
            std::ranges::any_of(m_runner.plan().buffers, [](auto &each) { return !!each.image; }))
            coverage.remark = "They cannot show an access outside an image.";
        m_diagnosis.coverage.push_back(coverage);

        if (written) {
            const auto [guarded, offset, pattern] = *written;
            const BufferPlan &plan = guarded->buffer->plan;
            const Region region{plan.name, plan.bytes(), plan.type.size, true};
            runWith(pattern);
            report(Fault::OutOfBounds, outOfBounds(&region, offset, 1, true),
                   findWriter(m_runner,
                              {guarded->allocation.get(), guarded->bytesBefore + offset, 1},
                              m_launchCount - 1, pattern, m_budget));
        } else if (read) {
            report(Fault::OutOfBounds,
                   {read->buffer->elementText(read->index, {}) +
                        " depends on memory just outside a buffer.",
                    "Check the indices of the reads behind that element, especially at the edges."},
                   findWriter(m_runner, DeviceRange::of(*read->buffer, read->index),
                              m_launchCount - 1, allOnes, m_budget));
        }
    }

    /// The groups of a launch to test for reads of uninitialised local memory, each in a span of
    /// its own. A launch that cannot run in parts is a single span.
    std::vector<GroupSpan> groupsToPoison(int launch) const
    {
        if (!m_runner.isChunkable(launch))
            return {m_runner.whole(launch)};
        std::vector<GroupSpan> groups;
        for (GroupSpan span : replayOrder(m_runner.whole(launch), m_request.focus)) {
            span.count = std::min(span.count, maxPoisonedGroups - std::ssize(groups));
            append(groups, m_runner.pieces(span, maxPoisonedGroups));
        }
        return groups;
    }

    Coverage checkLocalMemory(int launch, LocalMemoryPoisoner &poisoner)
    {
        Coverage coverage{
            Instrument::Patterns, {Fault::Uninitialised}, m_runner.plan().launches[launch].kernel};
        coverage.totalGroups = m_runner.whole(launch).count;
        if (m_budget.isSpent()) {
            coverage.ran = false;
            coverage.remark = m_budget.whySpent();
            return coverage;
        }
        const std::vector<GroupSpan> groups = groupsToPoison(launch);
        for (const GroupSpan &span : groups)
            coverage.groups += span.count;
        const auto runWith = [&](char pattern) {
            m_runner.reset();
            m_runner.runBefore(launch);
            for (const GroupSpan &span : groups) {
                poisoner.fill(pattern);
                m_runner.run(span);
            }
        };
        if (const auto read = findPatternDependence(runWith, coverage)) {
            FaultMessage fault = uninitialised("", true);
            fault.message =
                fmt::format("{} depends on what local memory held before '{}' ran.",
                            read->buffer->elementText(read->index, {}), coverage.kernel);
            report(Fault::Uninitialised, fault, std::nullopt);
        }
        const Device &device = m_context.device();
        if (device.type == DeviceType::Cpu && device.driver.starts_with("Intel"))
            coverage.remark = "This driver does not keep the patterns in local memory, so they "
                              "can miss such a read.";
        return coverage;
    }

    Context &m_context;
    Monitor &m_monitor;
    const Diagnose &m_request;
    TimeBudget m_budget;
    GroupRunner m_runner;
    int m_launchCount;
    Diagnosis m_diagnosis;
};

} // namespace

Diagnosis comparePatterns(Context &context, Monitor &monitor, const Diagnose &request)
{
    // The host holds three copies of the outputs to compare, and for a CPU device the buffers too.
    const std::int64_t copies = context.device().type == DeviceType::Cpu ? 4 : 3;
    if (const std::int64_t needed = saturatingProduct(request.plan.bytes(), copies);
        needed > request.budget.memoryBytes)
        throw WorkError(Status::OutOfMemory,
                        "It needs up to " + bytesText(needed) + ", more than the memory budget.",
                        "");
    return PatternChecker(context, monitor, request).run();
}

} // namespace kwb
