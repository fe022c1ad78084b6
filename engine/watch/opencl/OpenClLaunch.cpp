#include "watch/opencl/OpenClLaunch.h"

#include <algorithm>
#include <cstring>
#include <future>
#include <thread>

namespace kwb {
namespace {

ImageRecord describeImage(cl_mem image, cl_mem_object_type type)
{
    const auto size = [&](cl_image_info name) {
        return std::max<std::int64_t>(queried<std::int64_t>(driver->clGetImageInfo, image, name),
                                      1);
    };
    const auto format = queried<cl_image_format>(driver->clGetImageInfo, image, CL_IMAGE_FORMAT);
    const std::map<cl_mem_object_type, ImageKind> kinds = {
        {CL_MEM_OBJECT_IMAGE1D, ImageKind::Image1d},
        {CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageKind::Image1dBuffer},
        {CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageKind::Image1dArray},
        {CL_MEM_OBJECT_IMAGE2D, ImageKind::Image2d},
        {CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageKind::Image2dArray},
        {CL_MEM_OBJECT_IMAGE3D, ImageKind::Image3d}};
    if (!kinds.contains(type))
        throw CannotSave("it uses a pipe");
    const ImageKind kind = kinds.at(type);
    return {kind,
            {size(CL_IMAGE_WIDTH),
             size(kind == ImageKind::Image1dArray ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_HEIGHT),
             size(kind == ImageKind::Image2dArray ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_DEPTH)},
            format.image_channel_order,
            format.image_channel_data_type};
}

Sampler describeSampler(cl_sampler sampler)
{
    const auto setting = [&](cl_sampler_info name) {
        return queried<cl_uint>(driver->clGetSamplerInfo, sampler, name);
    };
    // Addressing is in the order of OpenCL's constants.
    return {static_cast<Addressing>(setting(CL_SAMPLER_ADDRESSING_MODE) - CL_ADDRESS_NONE),
            setting(CL_SAMPLER_FILTER_MODE) == CL_FILTER_LINEAR,
            setting(CL_SAMPLER_NORMALIZED_COORDS) != 0};
}

ParameterFacts describeParameter(cl_kernel kernel, cl_uint index)
{
    const auto query = driver->clGetKernelArgInfo;
    const std::string type = queriedText(query, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
    ParameterFacts facts{queried<cl_uint>(query, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER)};
    const auto qualifiers =
        queried<cl_bitfield>(query, kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
    facts.isReadOnly = (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0 ||
                       queried<cl_uint>(query, kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER) ==
                           CL_KERNEL_ARG_ACCESS_READ_ONLY;
    facts.suspects.declare(type);
    return facts;
}

template <class Handle>
Handle handleIn(const std::string &bytes)
{
    Handle handle = nullptr;
    if (bytes.size() == sizeof(void *))
        std::memcpy(&handle, bytes.data(), bytes.size());
    return handle;
}

std::vector<cl_event> handlesOf(const std::vector<OwnedEvent> &events)
{
    std::vector<cl_event> handles(events.size());
    std::ranges::transform(events, handles.begin(), &OwnedEvent::get);
    return handles;
}

void waitFor(const std::vector<OwnedEvent> &events)
{
    requireCl(driver->clWaitForEvents(cl_uint(events.size()), handlesOf(events).data()),
              "finish the commands before the launch");
}

/// A future that becomes ready when the event ends.
std::future<void> endOf(cl_event event)
{
    auto *promise = new std::promise<void>;
    std::future<void> future = promise->get_future();
    const auto fulfil = [](cl_event, cl_int, void *data) {
        std::unique_ptr<std::promise<void>>(static_cast<std::promise<void> *>(data))->set_value();
    };
    driver->clSetEventCallback(event, CL_COMPLETE, fulfil, promise);
    return future;
}

} // namespace

OpenClLaunch::OpenClLaunch(Reporter &reporter, const EnqueueCall &call, KernelState &kernel,
                           ContextCopies &copies)
    : m_reporter(reporter), m_call(call), m_kernel(kernel), m_copies(copies)
{
    copies.beginLaunch();
    record.device = copies.deviceName();
    record.dimensions = static_cast<int>(call.dimensions);
    std::copy_n(call.global, call.dimensions, record.global.begin());
    if (call.offset)
        std::copy_n(call.offset, call.dimensions, record.offset.begin());
    if (call.local)
        std::copy_n(call.local, call.dimensions, record.local.emplace(Extent{1, 1, 1}).begin());
}

const char *OpenClLaunch::whyNotAwaitable()
{
    if (m_copies.overrun && statusOf(m_copies.overrun.get()) > CL_COMPLETE)
        return behindOverrunText;
    m_copies.overrun.reset();
    if (objects().openUserEvents > 0)
        return "A launch was timed but not checked, because it may have waited for a user event.";
    return nullptr;
}

std::vector<ParameterFacts> &OpenClLaunch::parameterFacts()
{
    const std::scoped_lock lock(m_kernel.program->mutex);
    std::vector<ParameterFacts> &facts = m_kernel.program->parameters[record.symbol];
    while (facts.size() < m_kernel.arguments.size())
        facts.push_back(describeParameter(m_call.kernel, static_cast<cl_uint>(facts.size())));
    return facts;
}

void OpenClLaunch::describe(bool thoroughly)
{
    // Earlier kernels may have written through pointers that they declare const.
    if (thoroughly)
        ++objects().epoch;
    if (!m_kernel.program)
        throw CannotSave("its program was not made from source, SPIR-V or a binary");
    if (!m_kernel.program->whyNotSaveable.empty())
        throw CannotSave(m_kernel.program->whyNotSaveable);
    if (m_kernel.usesSharedMemory)
        throw CannotSave("it uses shared virtual memory");
    std::vector<ParameterFacts> &facts = parameterFacts();
    for (std::size_t i = 0; i < m_kernel.arguments.size(); ++i)
        record.arguments.push_back(describeArgument(m_kernel.arguments[i], facts[i]));
}

ArgumentRecord OpenClLaunch::describeArgument(const KernelState::Argument &given,
                                              ParameterFacts &facts)
{
    using Kind = ArgumentRecord::Kind;
    if (!given.isSet)
        throw CannotSave("one of its arguments was not set with clSetKernelArg");
    if (!given.bytes) {
        const bool isLocal =
            facts.space == CL_KERNEL_ARG_ADDRESS_LOCAL || given.size != sizeof(void *);
        return {.kind = isLocal ? Kind::LocalMemory : Kind::Memory,
                .size = isLocal ? static_cast<std::int64_t>(given.size) : 0};
    }
    if (auto *sampler = handleIn<cl_sampler>(*given.bytes); objects().samplers.find(sampler))
        return {.kind = Kind::Sampler, .sampler = describeSampler(sampler)};
    auto *memory = handleIn<cl_mem>(*given.bytes);
    if (objects().memories.find(memory))
        return describeMemory(memory, facts);
    if (facts.space == 0 || facts.space == CL_KERNEL_ARG_ADDRESS_PRIVATE)
        return {Kind::Value, *given.bytes};
    if (memory)
        throw CannotSave("it uses memory that an extension created");
    return {Kind::Memory};
}

ArgumentRecord OpenClLaunch::describeMemory(cl_mem memory, ParameterFacts &facts)
{
    const auto query = driver->clGetMemObjectInfo;
    ArgumentRecord argument{ArgumentRecord::Kind::Memory};
    RegionRecord region;
    const auto type = queried<cl_mem_object_type>(query, memory, CL_MEM_TYPE);
    const bool isWritable =
        !facts.isReadOnly &&
        (queried<cl_mem_flags>(query, memory, CL_MEM_FLAGS) & CL_MEM_READ_ONLY) == 0;
    if (type != CL_MEM_OBJECT_BUFFER) {
        region.image = describeImage(memory, type);
        region.bytes = volume(region.image->size) *
                       queried<std::int64_t>(driver->clGetImageInfo, memory, CL_IMAGE_ELEMENT_SIZE);
        const unsigned channel = region.image->channelType;
        facts.suspects.declare(channel == CL_FLOAT        ? "float"
                               : channel == CL_HALF_FLOAT ? "half"
                                                          : "int");
    } else {
        if (auto *parent = queried<cl_mem>(query, memory, CL_MEM_ASSOCIATED_MEMOBJECT)) {
            argument.offset = queried<std::int64_t>(query, memory, CL_MEM_OFFSET);
            argument.size = queried<std::int64_t>(query, memory, CL_MEM_SIZE);
            memory = parent;
        }
        region.bytes = queried<std::int64_t>(query, memory, CL_MEM_SIZE);
    }

    const auto index =
        std::ranges::find(m_sources, memory, &SourceMemory::memory) - m_sources.begin();
    if (index == std::ssize(m_sources)) {
        m_sources.push_back({memory, objects().memories.find(memory), region.bytes,
                             region.image ? std::optional(region.image->size) : std::nullopt});
        if (!m_sources.back().state)
            throw CannotSave("it uses memory that an extension created");
        record.regions.push_back(region);
        uses.emplace_back();
    }
    if (isWritable)
        uses[index].addWriter(facts.suspects, facts.untypedSuspects);
    argument.region = static_cast<int>(index);
    return argument;
}

void OpenClLaunch::keepCopies()
{
    const QueuePlace &place = m_call.place;
    std::vector<OwnedEvent> commands;
    for (const SourceMemory &source : m_sources)
        m_before.push_back(&m_copies.update(source, place, commands));
    // The watchdog's time must not include the commands that the launch waits for.
    if (commands.empty()) {
        cl_event marker = nullptr;
        requireCl(driver->clEnqueueMarkerWithWaitList(place.queue, place.waitCount(),
                                                      place.waitList(), &marker),
                  "enqueue a marker");
        commands.emplace_back(marker);
    }
    waitFor(commands);
}

bool OpenClLaunch::prepareForCrash()
{
    if (!record.whyNotSaved.empty())
        return m_copies.isCpu();
    // A GPU's copies are lost with its context, and reading them for each launch would be too slow.
    // Most crashes come with a kernel's first launch at a new size, so those are always read.
    std::string shape = record.symbol;
    shape.append(reinterpret_cast<const char *>(&record.global), sizeof record.global);
    if (m_copies.isCpu() || m_copies.isNewShape(std::hash<std::string>()(shape)) ||
        m_copies.canAffordFiles()) {
        for (std::size_t i = 0; i < m_before.size(); ++i) {
            m_copies.moveToFile(*m_before[i]);
            record.regions[i].file = m_before[i]->fileName;
        }
        saveProgram();
    }
    return m_copies.isCpu();
}

void OpenClLaunch::enqueueScans(std::span<const int> regions)
{
    cl_command_queue queue = m_call.place.queue;
    std::vector<OwnedEvent> scans;
    for (const int region : regions) {
        std::vector<OwnedEvent> commands;
        commands.push_back(retained(m_event));
        const SourceMemory &source = m_sources[region];
        cl_mem now = source.memory;
        if (source.imageSize)
            now = m_copies.update(source, {queue, {&m_event, 1}}, commands, true).memory.get();
        scans.push_back(m_copies.enqueueScan(now, *m_before[region], uses[region].suspects->masks(),
                                             static_cast<unsigned>(scans.size()),
                                             {queue, handlesOf(commands)}));
    }
    m_scans = scans.size();
    if (!scans.empty())
        m_resultsEvent = m_copies.enqueueReadResults({queue, handlesOf(scans)});
}

Completion OpenClLaunch::await(std::chrono::nanoseconds limit)
{
    using namespace std::chrono_literals;
    cl_event last = m_resultsEvent ? m_resultsEvent.get() : m_event;
    driver->clFlush(m_call.place.queue);
    // Polling would take a core from a CPU device, and a GPU's callbacks come late.
    const std::future<void> end = m_copies.isCpu() ? endOf(last) : std::future<void>();
    const Clock::time_point enqueued = Clock::now();
    Clock::time_point started = enqueued;
    for (;;) {
        const cl_int status = statusOf(m_event);
        const cl_int lastStatus = status == CL_COMPLETE ? statusOf(last) : status;
        if (lastStatus < CL_COMPLETE)
            return {Completion::State::Failed, std::to_string(lastStatus)};
        if (lastStatus == CL_COMPLETE)
            return {};
        const Clock::time_point now = Clock::now();
        // A CPU's driver may compile for some seconds before the kernel runs.
        if (m_copies.isCpu() && status > CL_RUNNING && now - enqueued < 60s)
            started = now;
        if (status != CL_COMPLETE && now - started > limit) {
            m_copies.overrun = retained(m_event);
            return {Completion::State::Running};
        }
        if (end.valid())
            end.wait_for(5ms);
        else
            pauseAfter(now - enqueued);
    }
}

std::vector<std::uint32_t> OpenClLaunch::scanResults()
{
    return m_copies.takeResults(m_scans);
}

void OpenClLaunch::saveProgram()
{
    ProgramState &program = *m_kernel.program;
    const std::scoped_lock lock(program.mutex);
    ProgramRecord &saved = program.record;
    while (saved.files.size() < program.texts.size())
        saved.files.push_back(m_reporter.writeFile(program.texts[saved.files.size()]));
    while (saved.headers.size() < program.headers.size()) {
        const auto &[name, text] = program.headers[saved.headers.size()];
        saved.headers.push_back({name, m_reporter.writeFile(text)});
    }
    if (saved.linkedBinary.empty() && !program.linkedBinary.empty())
        saved.linkedBinary = m_reporter.writeFile(program.linkedBinary);
    record.program = saved;
}

void OpenClLaunch::saveInputs(Completion::State state)
{
    if (state == Completion::State::Failed &&
        !std::ranges::all_of(m_before, &ContextCopies::Copy::isInFile))
        throw CannotSave(inputsLostText);
    saveProgram();
    for (std::size_t i = 0; i < m_before.size(); ++i)
        record.regions[i].file = m_copies.save(*m_before[i]);
}

std::string OpenClLaunch::saveResult(int region)
{
    std::vector<OwnedEvent> commands;
    ContextCopies::Copy &after =
        m_copies.update(m_sources[region], {m_call.place.queue}, commands, true);
    waitFor(commands);
    return m_copies.save(after);
}

void OpenClLaunch::markWritten(bool everything)
{
    if (everything)
        ++objects().epoch;
    for (std::size_t i = 0; i < uses.size(); ++i) {
        if (uses[i].suspects)
            m_sources[i].state->markWritten();
    }
}

} // namespace kwb
