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

} // namespace

CudaLaunch::CudaLaunch(Reporter &reporter, const LaunchCall &call, KernelFacts &kernel,
                       WatchedContext &context)
    : m_reporter(reporter), m_call(call), m_kernel(kernel), m_context(context)
{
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

const char *CudaLaunch::whyNotAwaitable()
{
    if (m_context.isBehind())
        return behindOverrunText;
    if (record.kernel.starts_with("nccl"))
        return "A launch was timed but not checked, because it waits for other GPUs.";
    if (m_context.idleEpoch == m_epoch)
        return nullptr;
    // Earlier work must neither count against the watchdog, nor have its crash blamed on this
    // launch.
    const Completion earlier = m_context.await(m_call.stream, std::chrono::seconds(10));
    if (earlier.state == Completion::State::Running)
        return "A launch was timed but not checked, because its stream was blocked.";
    if (earlier.state == Completion::State::Failed)
        return "A launch was not checked, because its context had already failed.";
    return nullptr;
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
    if (!mayBeAddress(pointer))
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

bool CudaLaunch::followStoredPointers(std::int64_t limit)
{
    const std::size_t direct = m_sources.size();
    bool hasPointers = false;
    std::string block;
    // The list grows as pointers are found.
    for (std::size_t i = 0; i < m_sources.size(); ++i) { // NOLINT(modernize-loop-convert)
        const SourceRange source = m_sources[i];
        constexpr std::int64_t blockBytes = 4 << 20;
        const std::int64_t end = source.pixels ? 0 : std::min(source.bytes, limit);
        for (std::int64_t at = 0; at < end; at += blockBytes) {
            block.resize(std::min(blockBytes, end - at));
            m_context.read(source.address + at, block);
            forEachWord(block, [&](std::size_t, std::uint64_t word) {
                const bool isPlausible =
                    word >> 40 == 0 ? m_process.hasLowMemory[word >> 32].load()
                                    : word >> 40 >= 0x50 || word >> 40 == source.address >> 40;
                const std::optional<int> region = isPlausible ? regionAt(word) : std::nullopt;
                hasPointers = hasPointers || (region && std::size_t(*region) >= direct);
                if (region && std::size_t(*region) >= direct)
                    uses[*region].suspects = &m_kernel.untypedSuspects;
            });
        }
    }
    return hasPointers;
}

void CudaLaunch::describe(bool thoroughly)
{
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
    // Searching memory for pointers is slow. It is repeated only for a kernel that had some at its
    // first launch, and tables of pointers usually start where their allocation does.
    constexpr std::int64_t quickSearchBytes = 256 << 10;
    if (thoroughly || m_kernel.hasStoredPointers.value_or(true))
        m_kernel.hasStoredPointers = followStoredPointers(
            thoroughly ? m_reporter.control().maxCaptureBytes : quickSearchBytes);
}

void CudaLaunch::enqueuePixelCopy(const SourceRange &source, CUdeviceptr target) const
{
    CUDA_MEMCPY3D copy = *source.pixels;
    copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.dstDevice = target;
    copy.dstPitch = copy.WidthInBytes;
    copy.dstHeight = copy.Height;
    const bool isLinear = copy.srcMemoryType == CU_MEMORYTYPE_DEVICE && copy.srcPitch == 0;
    requireCuda(isLinear ? cuMemcpyDtoDAsync(target, copy.srcDevice, source.bytes, m_call.stream)
                         : cuMemcpy3DAsync(&copy, m_call.stream),
                "copy a texture");
}

void CudaLaunch::keepCopies()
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
    m_before = m_context.arena.placesFor(wanted);
    for (std::size_t i = 0; i < images.size(); ++i)
        m_spares[images[i]] = m_before[m_sources.size() + i]->address;
    m_before.resize(m_sources.size());

    std::vector<WatchedContext::Pair> pairs;
    for (std::size_t i = 0; i < m_sources.size(); ++i) {
        const SourceRange &source = m_sources[i];
        if (source.pixels)
            enqueuePixelCopy(source, m_before[i]->address);
        else if (source.isVolatile || m_before[i]->epoch != m_epoch)
            pairs.push_back({source.address, m_before[i]->address, source.bytes});
    }
    m_context.enqueueCopies(pairs, m_call.stream);
    for (CopyArena::Copy *copy : m_before)
        copy->epoch = m_epoch;
}

CUdeviceptr CudaLaunch::enqueueResult(int region)
{
    if (!m_sources[region].pixels)
        return m_sources[region].address;
    enqueuePixelCopy(m_sources[region], m_spares.at(region));
    return m_spares.at(region);
}

void CudaLaunch::enqueueScans(std::span<const int> regions)
{
    std::vector<WatchedContext::Pair> pairs;
    for (const int region : regions)
        pairs.push_back({enqueueResult(region), m_before[region]->address, m_sources[region].bytes,
                         uses[region].suspects->masks()});
    m_scans = pairs.size();
    m_context.enqueueScans(pairs, m_call.stream);
}

Completion CudaLaunch::await(std::chrono::nanoseconds limit)
{
    Completion completion = m_context.await(m_call.stream, limit);
    m_context.idleEpoch.reset();
    if (completion.state == Completion::State::Finished)
        m_context.idleEpoch = m_epoch;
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
    if (state == Completion::State::Finished)
        requireCuda(cuStreamSynchronize(m_call.stream), "copy its data");
    for (std::size_t i = 0; i < m_sources.size(); ++i)
        record.regions[i].file =
            saveRange(hasFailed ? 0 : m_before[i]->address, m_sources[i].bytes);
    if (hasFailed)
        m_context.arena.rescue(m_reporter, m_before, record.regions);
}

std::string CudaLaunch::saveResult(int region)
{
    const CUdeviceptr address = enqueueResult(region);
    requireCuda(cuStreamSynchronize(m_call.stream), "copy its results");
    return saveRange(address, m_sources[region].bytes);
}

void CudaLaunch::markWritten(bool everything)
{
    if (everything || m_before.size() != uses.size())
        ++m_process.epoch;
    for (std::size_t i = 0; i < m_before.size(); ++i) {
        if (uses[i].suspects)
            m_before[i]->epoch.reset();
    }
}

} // namespace kwb
