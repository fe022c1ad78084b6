#include "worker/cuda/CheckedKernel.h"

#include "common/model/Lists.h"
#include "common/model/StoredPointers.h"
#include "common/model/Text.h"
#include "worker/cuda/CudaImage.h"
#include "worker/diagnosis/BufferRegions.h"

namespace kwb {
namespace {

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

} // namespace

CheckedKernel::CheckedKernel(Context &context, GroupRunner &runner, int launch, CheckedBuild build,
                             FaultLog &log)
    : m_runner(runner), m_launchIndex(launch), m_launch(runner.plan().launches.at(launch)),
      m_build(std::move(build)), m_bounds{0}
{
    takeImagesFrom(runner.signature(launch), m_build.kernel.signature);
    m_module = std::make_shared<LoadedModule>(
        LoadedModule{loadModule(m_build.cubin), {m_build.kernel}, true});
    m_module->chunkConstant = globalAddress(m_module->handle, chunkConstantName);
    m_stateMemory = variable("kwb_state", sizeof(CheckState));
    runner.substitute(launch, std::make_unique<CudaKernel>(context.device(), m_module,
                                                           m_module->kernels[0], m_launch));

    m_records.resize((m_build.code.sites.size() + 1) * recordsPerSite);
    m_recordMemory = context.allocate(std::ssize(bytesOf(std::span(m_records))));
    m_recordMemory->clear();
    m_initialState.records = m_recordMemory->deviceAddress();
    m_initialState.hasOtherMemory =
        m_build.code.hasOtherMemory || variablesMayLeadElsewhere() ? 1 : 0;
    m_initialState.regionCount = static_cast<U32>(std::min<std::size_t>(
        m_launch.arguments.size() + m_build.code.variables.size(), maxRegions));
    m_reader.emplace(m_build.code, m_launch, registerArgumentRegions(), log,
                     registerRegionsBehindPointers());
    registerSurfaces();
    m_boundsMemory = variable(boundsTableName, m_bounds.size() * sizeof(U64));
    setPurpose(CheckPurpose::Faults);
}

std::unique_ptr<DeviceBuffer> CheckedKernel::variable(const char *name, std::size_t bytes) const
{
    return std::make_unique<CudaBuffer>(globalAddress(m_module->handle, name), bytes);
}

void CheckedKernel::setPurpose(CheckPurpose purpose, const DeviceBuffer *trace, U64 traceCapacity)
{
    m_initialState.purpose = purpose;
    m_initialState.trace = trace ? trace->deviceAddress() : 0;
    m_initialState.traceCapacity = traceCapacity;
    m_bounds[0] = purpose == CheckPurpose::Faults ? 0 : 1;
    m_boundsMemory->write(0, bytesOf(std::span(m_bounds)));
}

CheckedKernel::Outcome CheckedKernel::run(const Chunk &chunk, Milliseconds allowed)
{
    Outcome outcome{m_initialState};
    CheckState &state = outcome.state;
    state.firstBlock = chunk.first;
    state.allowedNs = static_cast<U64>(allowed.count() * 1e6);
    m_stateMemory->write(0, bytesOf(std::span(&state, 1)));
    outcome.time = m_runner.runChunk(m_launchIndex, chunk, allowed + std::chrono::seconds(2));
    m_stateMemory->read(0, bytesOf(std::span(&state, 1)));
    if (state.recordsUsed > 0) {
        m_recordMemory->read(0, bytesOf(std::span(m_records)));
        m_recordMemory->clear();
        outcome.records = m_records;
    }
    return outcome;
}

/// Tells the checks where a region lies.
Region CheckedKernel::registerRegion(std::size_t number, const PlacedRegion &placed)
{
    if (number < maxRegions)
        m_initialState.regions[number] = {placed.address, static_cast<U64>(placed.region.bytes),
                                          placed.isWritable ? 1U : 0U};
    return placed.region;
}

/// Registers the region of each argument, and returns their descriptions.
std::vector<Region> CheckedKernel::registerArgumentRegions()
{
    const std::vector<Parameter> &parameters = m_runner.signature(m_launchIndex).parameters;
    std::vector<Region> regions;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const PlacedRegion placed =
            regionOfArgument(parameters[i], m_launch.arguments[i], m_runner.buffers());
        regions.push_back(registerRegion(i, placed));
        append(m_bounds, {placed.address, placed.address + static_cast<U64>(placed.region.bytes)});
    }
    return regions;
}

/// Registers the buffers behind stored pointers, after the arguments and the variables. An
/// empty region at the address 0 comes first, so that the checks recognise a null pointer.
std::vector<Region> CheckedKernel::registerRegionsBehindPointers()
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
bool CheckedKernel::variablesMayLeadElsewhere()
{
    return std::ranges::any_of(m_runner.buffers().all(), [](const BufferSet::Buffer &each) {
        const DataType &type = each.plan.type;
        return each.plan.variable && each.writable &&
               (each.plan.variable->isUnlisted || type.fields.empty() || holdsPointers(type));
    });
}

/// Tells the checks the size of each image that a kernel may use as a surface.
void CheckedKernel::registerSurfaces()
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
                            static_cast<U32>(image->size[1]), static_cast<U32>(image->size[2])});
    }
    if (const std::span<char> bytes = bytesOf(std::span(surfaces)); !bytes.empty())
        variable("kwb_surfaces", bytes.size())->write(0, bytes);
    m_reader->setSurfaces(std::move(images));
}

} // namespace kwb
