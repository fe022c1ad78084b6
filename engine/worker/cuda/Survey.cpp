#include "worker/cuda/Survey.h"

#include "common/model/Lists.h"
#include "worker/execution/WorkError.h"
#include "worker/faults/TailChecker.h"

#include <bit>

namespace kwb {
namespace {

/// A chunk's threads and the shadows of its shared memory take about this much device memory. It is
/// enough for a full wave of blocks on an H200.
constexpr std::int64_t bytesPerChunk = std::int64_t{256} << 20;
/// The host takes about a second to look through the bits of a buffer with this many elements.
constexpr std::int64_t maxFollowedElements = std::int64_t{1} << 29;
constexpr int widestCellShift = 5;

bool mayAccess(const CheckSite &site, std::size_t region)
{
    return site.kind == CheckSite::Kind::Access &&
           (site.region == region || site.region == anyRegion);
}

bool mayBeWritten(const InsertedChecks &code, std::size_t region)
{
    return std::ranges::any_of(code.sites,
                               [&](auto &site) { return site.writes && mayAccess(site, region); });
}

} // namespace

Survey::Survey(Context &context, GroupRunner &runner, int launch, CheckedKernel &kernel,
               bool wantsScreen)
    : m_context(context), m_runner(runner), m_launchIndex(launch),
      m_launch(runner.plan().launches.at(launch)), m_kernel(kernel),
      m_stateMemory(kernel.variable("kwb_survey", sizeof(SurveyState)))
{
    prepareFootprints();
    const std::vector<Shadow> shadows = neededShadows();
    const auto threadBytes =
        static_cast<std::int64_t>(sizeof(U32) * (FirstElementCount + m_state.outputCount)) *
        volume(m_launch.local);
    std::int64_t blockBytes = threadBytes;
    for (const Shadow &shadow : shadows)
        blockBytes += shadow.isShared ? shadow.cells() * 8 : 0;
    const std::int64_t groups = volume(m_launch.groups);
    m_maxGroups = runner.isChunkable(launch)
                      ? std::clamp<std::int64_t>(bytesPerChunk / blockBytes, 1, groups)
                      : groups;
    m_state.threads = allocate(threadBytes * m_maxGroups);

    const auto writesSurface = [](const CheckSite &site) {
        return site.kind == CheckSite::Kind::Surface && site.writes;
    };
    if (wantsScreen && groups <= std::int64_t{1} << blockNumberBits &&
        std::ranges::none_of(kernel.build().code.sites, writesSurface))
        prepareScreen(shadows);
    m_stateMemory->write(0, bytesOf(std::span(&m_state, 1)));
}

U64 Survey::allocate(std::int64_t bytes)
{
    std::unique_ptr<DeviceBuffer> memory = m_context.allocate(bytes);
    memory->clear();
    const U64 address = memory->deviceAddress();
    m_allocations[address] = {std::move(memory), bytes};
    return address;
}

/// A region needs no shadow if nothing can write it. A cell is as large as the smallest access.
std::vector<Survey::Shadow> Survey::neededShadows() const
{
    const InsertedChecks &code = m_kernel.build().code;
    const std::span regions = m_kernel.regions();
    std::vector<Shadow> shadows;
    std::vector<Shadow> buffers;
    Shadow dynamic{{}, 0, static_cast<U64>(m_launch.sharedBytes), true};
    for (std::size_t number = 0; number < regions.size(); ++number) {
        const std::size_t index = number - m_launch.arguments.size();
        const CheckedVariable *variable =
            index < code.variables.size() ? &code.variables[index] : nullptr;
        if (!variable && regions[number].isTraced != 0)
            buffers.push_back({{number},
                               regions[number].address,
                               regions[number].address + regions[number].bytes});
        else if (variable && variable->space == "shared" && variable->bytes == 0)
            dynamic.regions.push_back(number);
        else if (variable && variable->space != "const")
            shadows.push_back(
                {{number}, 0, static_cast<U64>(variable->bytes), variable->space == "shared"});
    }
    shadows.push_back(dynamic);
    std::ranges::stable_sort(buffers, {}, &Shadow::begin);
    const std::size_t firstBuffer = shadows.size();
    for (const Shadow &buffer : buffers) {
        if (shadows.size() == firstBuffer || buffer.begin >= shadows.back().end)
            shadows.push_back({{}, buffer.begin});
        shadows.back().regions.push_back(buffer.regions[0]);
        shadows.back().end = std::max(shadows.back().end, buffer.end);
    }
    std::erase_if(shadows, [&](const Shadow &shadow) {
        return std::ranges::none_of(shadow.regions,
                                    [&](std::size_t each) { return mayBeWritten(code, each); });
    });
    for (Shadow &shadow : shadows) {
        shadow.cellShift = widestCellShift;
        for (const CheckSite &site : code.sites) {
            if (std::ranges::any_of(shadow.regions,
                                    [&](std::size_t each) { return mayAccess(site, each); }))
                shadow.cellShift =
                    std::min(shadow.cellShift, std::countr_zero(static_cast<unsigned>(site.size)));
        }
    }
    return shadows;
}

void Survey::prepareScreen(const std::vector<Shadow> &shadows)
{
    const auto bytesFor = [&](const Shadow &shadow) {
        return 8 * shadow.cells() * (shadow.isShared ? m_maxGroups : 1);
    };
    std::int64_t total = 0;
    for (const Shadow &shadow : shadows)
        total += bytesFor(shadow);
    if (total > m_context.device().memoryBytes / 2)
        return;
    SurveyState screened = m_state;
    try {
        for (const Shadow &shadow : shadows) {
            const U64 cells = allocate(bytesFor(shadow));
            for (const std::size_t number : shadow.regions) {
                SurveyedRegion &region = screened.regions[number];
                const U64 start = m_kernel.regions()[number].address;
                region.cells =
                    cells + 8 * ((start >> shadow.cellShift) - (shadow.begin >> shadow.cellShift));
                region.cellsPerBlock = shadow.isShared ? static_cast<U64>(shadow.cells()) : 0;
                region.cellShift = static_cast<U32>(shadow.cellShift);
            }
        }
        screened.suspects = allocate(volume(m_launch.groups));
    } catch (const WorkError &error) {
        // Without the screen, every block is a suspect.
        if (error.failure().status == Status::OutOfMemory)
            return;
        throw;
    }
    m_state = screened;
}

void Survey::prepareFootprints()
{
    const InsertedChecks &code = m_kernel.build().code;
    std::vector<std::size_t> buffers;
    for (std::size_t number = 0; number < m_launch.arguments.size() && number < maxRegions;
         ++number) {
        if (m_launch.arguments[number].kind == ArgumentKind::Buffer &&
            m_kernel.regions()[number].bytes > 0)
            buffers.push_back(number);
    }
    const auto planOf = [&](std::size_t number) -> const BufferPlan & {
        return m_runner.buffers()[m_launch.arguments[number].buffer].plan;
    };
    const auto isOutput = [&](std::size_t number) {
        return m_kernel.regions()[number].isTraced != 0 && mayBeWritten(code, number);
    };
    m_followsOutputs = code.uncheckedAccesses.empty() &&
                       std::ranges::count_if(buffers, isOutput) <= maxOutputs &&
                       std::ranges::all_of(buffers, [&](std::size_t each) {
                           return planOf(each).count <= maxFollowedElements;
                       });
    if (!m_followsOutputs || std::ranges::none_of(buffers, isOutput))
        return;
    for (const std::size_t number : buffers) {
        SurveyedRegion &region = m_state.regions[number];
        const std::int64_t elementBytes = planOf(number).type.size;
        const std::int64_t bytes =
            4 *
            (static_cast<std::int64_t>(m_kernel.regions()[number].bytes) / elementBytes / 32 + 1);
        region.elementBytes = static_cast<U32>(elementBytes);
        region.readBits = allocate(bytes);
        if (isOutput(number)) {
            region.writtenBits = allocate(bytes);
            region.output = m_state.outputCount++;
        }
    }
}

void Survey::readResults()
{
    m_stateMemory->read(0, bytesOf(std::span(&m_state, 1)).first(offsetof(SurveyState, regions)));
}

void Survey::endChunk(const Chunk &chunk)
{
    m_threadsRun += chunk.groups() * volume(m_launch.local);
}

Survey::Suspects Survey::finish()
{
    readResults();
    m_stateMemory->clear();
    // A thread that ended in library code was not compared with the rest of its block.
    Suspects suspects{{},
                      m_state.suspects == 0 || m_state.crossesBlocks != 0 ||
                          m_state.endedThreads < static_cast<U64>(m_threadsRun)};
    if (m_state.hasSuspects == 0)
        return suspects;
    // A block that communicates with others may behave differently without them.
    const InsertedChecks &code = m_kernel.build().code;
    suspects.needsWholeLaunch |=
        !m_runner.isChunkable(m_launchIndex) ||
        std::ranges::any_of(code.sites, [&](const CheckSite &site) {
            return site.kind == CheckSite::Kind::Access && (site.isAtomic || site.isVolatile) &&
                   (site.region >= maxRegions || m_state.regions[site.region].cellsPerBlock == 0);
        });
    std::string flags(volume(m_launch.groups), '\0');
    m_allocations.at(m_state.suspects).first->read(0, flags);
    for (std::size_t first = flags.find('\1'); first != flags.npos;) {
        const std::size_t end = std::min(flags.find('\0', first), flags.size());
        suspects.spans.push_back({m_launchIndex, static_cast<std::int64_t>(first),
                                  static_cast<std::int64_t>(end - first)});
        first = flags.find('\1', end);
    }
    return suspects;
}

/// The bits at an address, up to the last that is set.
std::vector<bool> Survey::readBits(U64 address) const
{
    if (address == 0)
        return {};
    const auto &[memory, bytes] = m_allocations.at(address);
    std::vector<U32> words(bytes / 4);
    memory->read(0, bytesOf(std::span(words)));
    while (!words.empty() && words.back() == 0)
        words.pop_back();
    std::vector<bool> bits(words.empty() ? 0 : 32 * words.size() - std::countl_zero(words.back()),
                           true);
    for (std::size_t word = 0; word < words.size(); ++word) {
        for (U32 clear = ~words[word]; clear != 0; clear &= clear - 1) {
            if (const std::size_t bit = 32 * word + std::countr_zero(clear); bit < bits.size())
                bits[bit] = false;
        }
    }
    return bits;
}

void Survey::reportTails(FaultLog &log)
{
    if (m_state.outputCount == 0)
        return;
    readResults();
    TailChecker tails(m_runner.plan(), m_launchIndex, m_runner.signature(m_launchIndex));
    for (std::size_t number = 0; number < m_launch.arguments.size() && number < maxRegions;
         ++number) {
        const SurveyedRegion &region = m_state.regions[number];
        TailChecker::Accesses accesses{readBits(region.readBits), readBits(region.writtenBits)};
        if (!accesses.isWritten.empty()) {
            const SurveyedOutput &output = m_state.outputs[region.output];
            accesses.place =
                m_kernel.build().code.sites.at(static_cast<U32>(output.lastStore) >> 10).place;
            accesses.lastWriter = {static_cast<U32>(output.lastBlock),
                                   static_cast<int>(output.lastStore & 1023)};
            accesses.itemCounts = {~output.fewest, static_cast<std::int64_t>(output.most)};
            if (output.hasIdleThread != 0)
                accesses.itemCounts.insert(0);
        }
        tails.setAccesses(static_cast<int>(number), std::move(accesses));
    }
    tails.report(log);
}

} // namespace kwb
