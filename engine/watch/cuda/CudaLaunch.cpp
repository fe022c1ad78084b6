#include "watch/cuda/CudaLaunch.h"

#include <algorithm>
#include <cstring>

namespace kwb {
namespace {

/// Calls `visit(offset, value)` for each aligned 64-bit word.
template <class Visit>
void forEachWord(std::string_view bytes, const Visit &visit)
{
    std::uint64_t word = 0;
    for (std::size_t at = 0; at + sizeof word <= bytes.size(); at += sizeof word) {
        std::memcpy(&word, bytes.data() + at, sizeof word);
        visit(at, word);
    }
}

/// Copies a texture's pixels into linear memory.
void enqueuePixelCopy(const SourceRange &source, CUdeviceptr target, CUstream stream)
{
    CUDA_MEMCPY3D copy = *source.pixels;
    copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.dstDevice = target;
    copy.dstPitch = copy.WidthInBytes;
    copy.dstHeight = copy.Height;
    const bool isLinear = copy.srcMemoryType == CU_MEMORYTYPE_DEVICE && copy.srcPitch == 0;
    requireCuda(isLinear ? cuMemcpyDtoDAsync(target, copy.srcDevice, source.bytes, stream)
                         : cuMemcpy3DAsync(&copy, stream),
                "copy a texture");
}

/// After so many prompt ends (see KernelFacts), a kernel is taken to wait for the program. The
/// program is let go at another time for each, so a kernel that is merely long does not get there.
constexpr int promptEndsOfWaitingKernel = 2;

} // namespace

CudaLaunch::CudaLaunch(Reporter &reporter, const LaunchCall &call, KernelFacts &kernel,
                       WatchedContext &context)
    : m_reporter(reporter), m_call(call), m_kernel(kernel), m_context(context),
      m_hasTurn(context.turns.take(call.streamId))
{
    if (m_process.lastStream.exchange(call.streamId) != call.streamId)
        ++m_process.epoch;
    m_epoch = m_process.epoch;
    record.api = Api::Cuda;
    record.device = context.deviceName;
    record.local = call.block;
    for (int d = 0; d < 3; ++d) {
        record.global[d] = call.grid[d] * call.block[d];
        record.dimensions = record.global[d] > 1 ? d + 1 : record.dimensions;
    }
    record.sharedBytes = call.sharedBytes;
    record.cooperative = call.cooperative;
    record.cluster = call.cluster;
}

CudaLaunch::~CudaLaunch()
{
    if (m_hasTurn)
        m_context.turns.end();
}

bool CudaLaunch::isKnownToWait() const
{
    // XLA's kernel gives up by itself, with a warning, sooner than outlastsPatience() does.
    return m_kernel.promptEnds >= promptEndsOfWaitingKernel ||
           (record.kernel.starts_with("stream_executor::") &&
            record.kernel.ends_with("DelayKernel"));
}

const char *CudaLaunch::whyNotAwaitable()
{
    if (m_hasTurn && isKnownToWait())
        return "A launch was timed but not checked, because the kernel waits for something that "
               "the program does after launching it. The watch may have held up its first "
               "launches.";
    if (!m_hasTurn || m_context.isBehind())
        return "A launch was timed but not checked, because earlier work was still running, and "
               "might have been waiting for it.";
    if (record.kernel.starts_with("nccl"))
        return "A launch was timed but not checked, because it waits for other GPUs.";
    if (m_context.idleEpoch == m_epoch)
        return nullptr;
    try {
        // Earlier work must neither count against the watchdog, nor have its crash blamed on this
        // launch.
        const Completion::State earlier = m_context.drain(m_call.stream).state;
        if (earlier == Completion::State::Running)
            return "A launch was timed but not checked, because its stream was blocked.";
        if (earlier == Completion::State::Failed)
            return "A launch was not checked, because its context had already failed.";
        return nullptr;
    } catch (const CannotSave &) {
        return "A launch was timed but not checked, because its stream is not of the current "
               "context.";
    }
}

std::string CudaLaunch::argumentBytes(std::size_t index) const
{
    const KernelFacts::Parameter &parameter = m_kernel.parameters[index];
    if (m_call.arguments && m_call.arguments[index])
        return {static_cast<const char *>(m_call.arguments[index]), parameter.bytes};
    for (void **each = m_call.extra; each && *each != CU_LAUNCH_PARAM_END; each += 2) {
        if (reinterpret_cast<std::uintptr_t>(*each) == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
            return {static_cast<const char *>(each[1]) + parameter.offset, parameter.bytes};
    }
    throw CannotSave("it was given no arguments");
}

int CudaLaunch::addRegion(const SourceRange &source)
{
    const auto known = std::ranges::find(m_sources, source.key(), &SourceRange::key);
    if (known != m_sources.end() && !source.pixels)
        return static_cast<int>(known - m_sources.begin());
    if (m_sources.size() == maxRegions)
        throw CannotSave("it can reach too many allocations");
    m_sources.push_back(source);
    record.regions.push_back({source.bytes, source.address});
    uses.emplace_back();
    return static_cast<int>(m_sources.size()) - 1;
}

std::optional<int> CudaLaunch::regionAt(std::uint64_t pointer)
{
    if (!mayBeAddress(pointer) || m_context.arena.contains(pointer))
        return std::nullopt;
    const auto known = std::ranges::find_if(
        m_sources, [&](const SourceRange &source) { return source.contains(pointer); });
    if (known != m_sources.end())
        return static_cast<int>(known - m_sources.begin());
    const std::optional<SourceRange> allocation = allocationAt(pointer, m_context.device);
    return allocation ? std::optional(addRegion(*allocation)) : std::nullopt;
}

void CudaLaunch::describeArgument(std::size_t index)
{
    KernelFacts::Parameter &parameter = m_kernel.parameters[index];
    ArgumentRecord argument{ArgumentRecord::Kind::Value, argumentBytes(index)};
    forEachWord(argument.bytes, [&](std::size_t offset, std::uint64_t word) {
        const auto texture = word != 0 && !mayBeAddress(word)
                                 ? m_process.textures.find(m_call.context, word)
                                 : std::nullopt;
        if (texture && !texture->whyNotSaveable.empty())
            throw CannotSave(texture->whyNotSaveable);
        const std::optional<int> region = texture ? addRegion(texture->source) : regionAt(word);
        // The end of a range may lie just past its allocation.
        if (!region && parameter.isPointer && !parameter.pointsToConst && mayBeAddress(word) &&
            !allocationAt(word - 1, m_context.device))
            reportMissed("The memory behind argument " + std::to_string(index + 1) +
                             " was not checked, because it is not an allocation of this CUDA "
                             "context.",
                         record.kernel);
        if (!region)
            return;
        if (texture) {
            record.regions[*region].image = texture->image;
            argument.handles.push_back({static_cast<std::int64_t>(offset), *region});
            const unsigned format = texture->image.channelType;
            parameter.suspects[offset].declare(format == CU_AD_FORMAT_FLOAT  ? "float"
                                               : format == CU_AD_FORMAT_HALF ? "half"
                                                                             : "int");
        }
        if (texture ? !texture->image.sampler : !parameter.pointsToConst)
            uses[*region].addWriter(parameter.suspects[offset], m_kernel.untypedSuspects);
    });
    record.arguments.push_back(std::move(argument));
}

std::vector<CUdeviceptr> CudaLaunch::takeNewTargets()
{
    std::vector<CUdeviceptr> targets = m_context.takePointerTargets();
    m_holdsPointers = m_holdsPointers || !targets.empty();
    std::erase_if(targets, [&](CUdeviceptr target) {
        return std::ranges::any_of(m_sources, [&](auto &each) { return each.contains(target); });
    });
    return targets;
}

bool CudaLaunch::followStoredPointers()
{
    if (m_context.drain(m_call.stream).state != Completion::State::Finished)
        throw CannotSave("the driver could not copy its data");
    const std::size_t known = m_sources.size();
    std::int64_t room = m_reporter.control().maxCaptureBytes;
    for (const CUdeviceptr target : takeNewTargets()) {
        if (const std::optional<int> region = regionAt(target))
            uses[*region].suspects = &m_kernel.untypedSuspects;
    }
    for (const SourceRange &source : m_sources)
        room -= source.bytes;
    if (room < 0)
        throw CannotSave(std::string("its stored pointers lead to more data ") + sizeLimitText);
    return m_sources.size() > known;
}

void CudaLaunch::describe(bool thoroughly)
{
    // Waiting for the search takes as long as a short launch. It is left out while a program
    // repeats its launches and has shown no stored pointer.
    m_searchesFirst = thoroughly || m_context.hasStoredPointers || !m_kernel.isDescribed ||
                      m_context.idleEpoch != m_epoch;
    m_process.modules.describe(m_call.function, m_kernel);
    if (!m_kernel.image)
        throw CannotSave("its code was loaded in a way that is not seen");
    for (DeviceVariable &variable : m_kernel.variables) {
        const int region = addRegion({variable.address, std::int64_t(variable.bytes)});
        record.regions[region].variable = variable.symbol;
        uses[region].suspects = variable.isConstant ? nullptr : &variable.suspects;
    }
    for (std::size_t i = 0; i < m_kernel.parameters.size(); ++i)
        describeArgument(i);
}

void CudaLaunch::keepCopies()
{
    enqueueCopies();
    while (m_searchesFirst && followStoredPointers())
        enqueueCopies();
}

void CudaLaunch::enqueueCopies()
{
    // A spare place for writable pixels is made like the copy of a source at an impossible address.
    std::vector<SourceRange> wanted = m_sources;
    std::vector<int> images;
    for (int i = 0; i < std::ssize(m_sources); ++i) {
        if (m_sources[i].pixels && uses[i].suspects) {
            images.push_back(i);
            wanted.push_back({CUdeviceptr(i), m_sources[i].bytes});
        }
    }
    m_before.clear(); // The arena may drop them and then throw.
    m_before = m_context.arena.placesFor(wanted);
    for (std::size_t i = 0; i < images.size(); ++i)
        m_spares[images[i]] = m_before[m_sources.size() + i]->address;
    m_before.resize(m_sources.size());

    std::vector<WatchedContext::Pair> pairs;
    for (std::size_t i = 0; i < m_sources.size(); ++i) {
        const SourceRange &source = m_sources[i];
        if (source.pixels)
            enqueuePixelCopy(source, m_before[i]->address, m_call.stream);
        else if (source.isVolatile || m_before[i]->epoch != m_epoch)
            pairs.push_back({source.address, m_before[i]->address, source.bytes});
    }
    m_context.enqueueCopies(pairs, m_process.allocations, m_call.stream);
    for (CopyArena::Copy *copy : m_before)
        copy->epoch = m_epoch;
}

CUdeviceptr CudaLaunch::enqueueResult(int region, CUstream stream)
{
    if (!m_sources[region].pixels)
        return m_sources[region].address;
    enqueuePixelCopy(m_sources[region], m_spares.at(region), stream);
    return m_spares.at(region);
}

void CudaLaunch::enqueueScans(std::span<const int> regions)
{
    std::vector<WatchedContext::Pair> pairs;
    for (const int region : regions)
        pairs.push_back({enqueueResult(region, m_call.stream), m_before[region]->address,
                         m_sources[region].bytes, uses[region].suspects->masks()});
    m_scans = pairs.size();
    m_context.enqueueScans(pairs, m_call.stream);
}

bool CudaLaunch::outlastsPatience(bool isChosen)
{
    using namespace std::chrono_literals;
    const std::int64_t stated = m_reporter.control().watchdogNanoseconds;
    const Clock::duration watchdog = stated > 0 ? std::chrono::nanoseconds(stated) : 80s;
    const int divisor = 1 << m_kernel.promptEnds;
    // Work behind the launch in its stream is held back for longer, since it can then be checked.
    // It too goes on early enough for a waiting kernel to end within the watchdog's time.
    const Clock::duration longWait = watchdog * 3 / 4 / divisor;
    const Clock::duration shortWait = std::min<Clock::duration>(watchdog / 4, 500ms) / divisor;
    m_start = Clock::now();
    m_context.mark(m_call.stream);
    // The results of a chosen launch must be read before the program can change them.
    m_isLate = m_context.awaitMark(m_start + (isChosen ? longWait : shortWait)).state ==
               Completion::State::Running;
    if (m_isLate)
        m_context.turns.letPass(m_call.streamId, m_start + longWait,
                                [&context = m_context] { return context.hasReachedMark(); });
    return m_isLate;
}

Completion CudaLaunch::await(std::chrono::nanoseconds limit)
{
    m_context.idleEpoch.reset();
    Completion completion = m_context.awaitMark(
        limit == std::chrono::nanoseconds::max() ? Clock::time_point::max() : m_start + limit);
    const bool hasFinished = completion.state == Completion::State::Finished;
    bool isPrompt = false;
    if (m_isLate) {
        const Clock::time_point release = m_context.turns.stopPassing();
        isPrompt = hasFinished && Clock::now() - release < (release - m_start) / 8;
    }
    m_kernel.promptEnds = isPrompt ? m_kernel.promptEnds + 1 : 0;
    if (hasFinished)
        m_context.idleEpoch = m_epoch;
    if (!m_searchesFirst && !takeNewTargets().empty())
        reportMissed("A kernel had stored the program's first pointers in a launch's memory, and "
                     "what they lead to was not checked or saved for that one launch.",
                     record.kernel);
    return completion;
}

std::string CudaLaunch::saveRange(CUdeviceptr address, std::int64_t bytes)
{
    std::string name = m_reporter.newFileName();
    const SharedFile file(m_reporter.folder() / name, bytes);
    if (address != 0)
        m_context.read(address, file.bytes());
    return name;
}

void CudaLaunch::saveInputs(Completion::State state)
{
    record.program = {ProgramRecord::Form::CudaImage, {m_kernel.image->save(m_reporter)}};
    const bool hasFailed = state == Completion::State::Failed;
    for (std::size_t i = 0; i < m_sources.size(); ++i)
        record.regions[i].file =
            saveRange(hasFailed ? 0 : m_before[i]->address, m_sources[i].bytes);
    if (hasFailed)
        m_context.arena.rescue(m_reporter, m_before, record.regions);
}

std::string CudaLaunch::saveResult(int region)
{
    if (m_isLate)
        throw CannotSave("the program may have changed its results");
    return saveRange(enqueueResult(region, m_context.ownStream()), m_sources[region].bytes);
}

void CudaLaunch::markWritten(bool everything)
{
    if (everything || m_before.size() != uses.size())
        m_process.noteUnseenWork();
    // Pointers are found only while memory is copied, so memory that holds any is copied each time.
    for (std::size_t i = 0; i < m_before.size(); ++i) {
        if (m_holdsPointers || uses[i].suspects)
            m_before[i]->epoch.reset();
    }
    // The launches behind a waiting kernel must not be waited for either.
    if (everything && m_hasTurn && isKnownToWait() && !m_context.isBehind())
        m_context.leaveBehind(m_call.stream);
}

} // namespace kwb
