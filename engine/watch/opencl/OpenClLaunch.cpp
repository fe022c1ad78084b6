#include "watch/opencl/OpenClLaunch.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <future>
#include <thread>
#include <utility>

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
                           QueueState &queue, ContextCopies &copies)
    : m_reporter(reporter), m_call(call), m_kernel(kernel), m_queue(queue), m_copies(copies),
      m_earlierCommands(queue.commands), m_copying(call.place, queue.isInOrder)
{
    copies.beginLaunch();
    record.device = copies.deviceName();
    record.dimensions = static_cast<int>(call.dimensions);
    std::copy_n(call.global, call.dimensions, record.global.begin());
    if (call.offset)
        std::copy_n(call.offset, call.dimensions, record.offset.begin());
    // Some drivers take a group size of 0 to mean that they may choose.
    if (call.local && std::count(call.local, call.local + call.dimensions, 0) == 0)
        std::copy_n(call.local, call.dimensions, record.local.emplace(Extent{1, 1, 1}).begin());
}

void OpenClLaunch::setEvent(cl_event event)
{
    m_event = event;
    m_checking.emplace(QueuePlace{m_call.place.queue, {&m_event, m_queue.isInOrder ? 0U : 1U}},
                       m_queue.isInOrder);
}

const char *OpenClLaunch::whyNotAwaitable()
{
    if (m_copies.overrun && statusOf(m_copies.overrun.get()) > CL_COMPLETE)
        return "A launch was timed but not checked, because an earlier one was still overrunning "
               "the watchdog.";
    // The results that came too late must not count against this launch.
    try {
        if (std::exchange(m_copies.overrun, nullptr))
            m_copies.kernels().takeResults();
    } catch (const CannotSave &) {
        return "A launch was not checked, because the device has failed.";
    }
    if (std::ranges::any_of(m_call.place.after, [](cl_event each) { return statusOf(each) < 0; }))
        return "A launch was not checked, because it waited for a command that had failed.";
    if (objects().openUserEvents > 0)
        return "A launch was timed but not checked, because it may have waited for a user event.";
    // The program may flush the other queues that the launch waits for only later.
    for (cl_event each : m_call.place.after) {
        if (auto *queue =
                queried<cl_command_queue>(driver->clGetEventInfo, each, CL_EVENT_COMMAND_QUEUE))
            driver->clFlush(queue);
    }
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
    // Earlier kernels may have written outside their buffers, or unnoticed through const pointers.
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
    for (std::size_t i = 0; i < m_regions.size(); ++i) {
        Region &region = m_regions[i];
        if (uses[i].suspects)
            region.reader = nullptr;
        // Comparing takes as long as a scan, and few kernels break their word. It is therefore done
        // for launches 1, 2, 4 and so on, with a copy that is certainly fresh.
        region.isCompared = region.reader && !region.reader->isWrittenAnyway &&
                            std::has_single_bit(++region.reader->readOnlyLaunches);
        if (region.isCompared)
            region.source.state->markWritten();
    }
    if (!m_kernel.program->hasBeenLaunched.exchange(true))
        noteVariables();
}

void OpenClLaunch::noteVariables()
{
    const ProgramRecord &program = m_kernel.program->record;
    if (program.form == ProgramRecord::Form::Source) {
        if (program.options.find("-cl-std=") == std::string::npos ||
            program.options.find("-cl-std=CL1") != std::string::npos)
            return;
        saveProgram();
        m_reporter.send(event::MayHaveVariables{record.kernel, record.program});
    } else if (auto *handle =
                   queried<cl_program>(driver->clGetKernelInfo, m_call.kernel, CL_KERNEL_PROGRAM);
               queried<std::size_t>(driver->clGetProgramBuildInfo, handle, m_queue.device,
                                    CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE) > 0) {
        m_reporter.send(event::Missed{"Its program has program-scope variables. Their values are "
                                      "neither checked for NaN nor saved.",
                                      record.kernel});
    }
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
    // Programs such as hashcat do write to buffers that they created read-only.
    const bool isWritable =
        !facts.isReadOnly &&
        (facts.isWrittenAnyway ||
         (queried<cl_mem_flags>(query, memory, CL_MEM_FLAGS) & CL_MEM_READ_ONLY) == 0);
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

    const auto handleOf = [](const Region &each) { return each.source.memory; };
    const auto index = std::ranges::find(m_regions, memory, handleOf) - m_regions.begin();
    if (index == std::ssize(m_regions)) {
        const SourceMemory source{memory, objects().memories.find(memory), region.bytes,
                                  region.image ? std::optional(region.image->size) : std::nullopt,
                                  argument.size > 0 && objects().lastQueueNumber > 1};
        if (!source.state)
            throw CannotSave("it uses memory that an extension created");
        m_regions.push_back({source, record.arguments.size()});
        record.regions.push_back(region);
        uses.emplace_back();
    }
    if (isWritable)
        uses[index].addWriter(facts.suspects, facts.untypedSuspects);
    else if (!region.image && facts.space != CL_KERNEL_ARG_ADDRESS_CONSTANT)
        m_regions[index].reader = &facts;
    argument.region = static_cast<int>(index);
    return argument;
}

void OpenClLaunch::keepCopies()
{
    for (Region &region : m_regions)
        region.before = &m_copies.update(region.source, m_copying);
    // The watchdog's time must not include the commands that the launch waits for.
    if (!m_copying.isEmpty() || !m_call.place.after.empty() ||
        m_queue.endedCommands != m_earlierCommands)
        m_ready = m_copying.end();
    if (m_ready && !m_queue.isInOrder)
        m_copying.wait();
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
        if (m_ready && !m_copies.isCpu())
            m_copying.wait();
        for (std::size_t i = 0; i < m_regions.size(); ++i) {
            m_copies.moveToFile(*m_regions[i].before);
            record.regions[i].file = m_regions[i].before->fileName;
        }
        saveProgram();
    }
    return m_copies.isCpu();
}

void OpenClLaunch::enqueueScans(std::span<const int> regions)
{
    for (const int index : regions) {
        Region &region = m_regions[index];
        const SourceMemory &source = region.source;
        ScanKernels::Buffers buffers{source.memory, region.before->memory.get(), source.bytes};
        ContextCopies::Copy *after = nullptr;
        if (source.imageSize) {
            after = &m_copies.update(source, *m_checking, true);
            buffers.now = after->memory.get();
        } else if (record.number > 1 && !source.state->isVolatile && !source.isShared) {
            // A kernel's first launch is often its only one, and would pay for a needless copy.
            after = m_copies.spareFor(source);
            buffers.next = after ? after->memory.get() : nullptr;
        }
        m_copies.kernels().enqueueScan(*m_checking, buffers, uses[index].suspects->masks(),
                                       m_slots);
        region.after = after;
        ++m_slots;
    }
}

void OpenClLaunch::enqueueComparisons()
{
    for (Region &region : m_regions) {
        region.isCompared = region.isCompared && record.whyNotSaved.empty() &&
                            m_slots < ScanKernels::maxResults && m_copies.kernels().isAvailable();
        if (region.isCompared)
            m_copies.kernels().enqueueComparison(
                *m_checking,
                {region.source.memory, region.before->memory.get(), region.source.bytes},
                m_slots++);
    }
}

Completion OpenClLaunch::await(std::chrono::nanoseconds limit)
{
    try {
        enqueueComparisons();
        if (m_slots > 0)
            m_copies.kernels().enqueueRead(*m_checking, m_slots);
    } catch (const CannotSave &) {
        // A driver refuses all commands once the launch has crashed.
        if (Completion completion = poll(m_event, limit);
            completion.state != Completion::State::Finished)
            return completion;
        throw;
    }
    Completion completion = poll(m_slots > 0 ? m_checking->end() : m_event, limit);
    m_hasFinished = completion.state == Completion::State::Finished;
    if (m_hasFinished) {
        m_queue.endedCommands = m_earlierCommands + 1;
        m_copies.lastDurations[m_kernel.watched->id] =
            std::chrono::nanoseconds(timeOf(m_event, CL_PROFILING_COMMAND_END) -
                                     timeOf(m_event, CL_PROFILING_COMMAND_START));
        takeResults();
    }
    return completion;
}

Completion OpenClLaunch::poll(cl_event last, std::chrono::nanoseconds limit)
{
    using namespace std::chrono_literals;
    driver->clFlush(m_call.place.queue);
    const Clock::time_point enqueued = Clock::now();
    Clock::time_point started = enqueued;
    // A short launch ends sooner than a sleeping thread wakes up. A longer one needs this core.
    const bool isShort = !m_copies.isCpu() || m_copies.lastDurations[m_kernel.watched->id] < 20us;
    while (isShort && statusOf(last) > CL_COMPLETE && Clock::now() - enqueued < 50us)
        std::this_thread::yield();
    std::future<void> end;
    for (;;) {
        const cl_int status = statusOf(m_event);
        const cl_int lastStatus = status == CL_COMPLETE ? statusOf(last) : status;
        if (lastStatus < CL_COMPLETE)
            return {Completion::State::Failed, std::to_string(lastStatus)};
        if (lastStatus == CL_COMPLETE)
            return {};
        const Clock::time_point now = Clock::now();
        // A CPU's driver may compile for some seconds before the kernel runs.
        if ((m_copies.isCpu() && status > CL_RUNNING && now - enqueued < 60s) ||
            (m_ready && statusOf(m_ready) > CL_COMPLETE))
            started = now;
        if (status != CL_COMPLETE && now - started > limit) {
            m_copies.overrun = retained(last);
            return {Completion::State::Running};
        }
        // Polling would take a core from a CPU device, and a GPU's callbacks come late.
        if (m_copies.isCpu() && !end.valid())
            end = endOf(last);
        if (end.valid())
            end.wait_for(5ms);
        else
            pauseAfter(now - enqueued);
    }
}

/// Reads the comparisons' results, and leaves those of the scans in m_results.
void OpenClLaunch::takeResults()
{
    m_results = m_copies.kernels().takeResults();
    for (std::size_t i = m_regions.size(); i-- > 0;) {
        const Region &region = m_regions[i];
        if (!region.isCompared)
            continue;
        // Another thread's command may have changed the buffer meanwhile.
        if (m_results.back() != 0 &&
            region.before->versionAndEpoch == region.source.versionAndEpoch())
            region.reader->isWrittenAnyway = true;
        m_results.pop_back();
    }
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
    const auto isInFile = [](const Region &region) { return region.before->isInFile; };
    if (state == Completion::State::Failed && !std::ranges::all_of(m_regions, isInFile))
        throw CannotSave(inputsLostText);
    if (m_ready && !m_event)
        m_copying.wait();
    saveProgram();
    for (std::size_t i = 0; i < m_regions.size(); ++i)
        record.regions[i].file = m_copies.save(*m_regions[i].before);
}

std::string OpenClLaunch::saveResult(int region)
{
    ContextCopies::Copy &after = m_copies.update(m_regions[region].source, *m_checking, true);
    m_checking->wait();
    return m_copies.save(after);
}

void OpenClLaunch::markWritten(bool everything)
{
    if (everything)
        ++objects().epoch;
    for (std::size_t i = 0; i < m_regions.size(); ++i) {
        const Region &region = m_regions[i];
        const bool isWrittenAnyway = region.reader && region.reader->isWrittenAnyway;
        if (uses[i].suspects || isWrittenAnyway)
            region.source.state->markWritten();
        if (region.after && m_hasFinished)
            ContextCopies::promote(*region.after, *region.before);
        if (isWrittenAnyway)
            m_reporter.send(event::Missed{"A launch wrote to argument " +
                                              std::to_string(region.argument + 1) +
                                              ", which is a pointer to const or a read-only "
                                              "buffer. That write was not checked for NaN.",
                                          record.kernel});
    }
}

} // namespace kwb
