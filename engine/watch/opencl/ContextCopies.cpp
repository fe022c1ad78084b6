#include "watch/opencl/ContextCopies.h"

#include <algorithm>

namespace kwb {
namespace {

constexpr const char *scanSource =
#include "scan.inc"
    ;

} // namespace

ContextCopies::ContextCopies(Reporter &reporter, cl_context context, cl_device_id device)
    : m_reporter(reporter), m_context(context), m_device(device),
      m_deviceName(queriedText(driver->clGetDeviceInfo, device, CL_DEVICE_NAME)),
      m_isCpu((queried<cl_device_type>(driver->clGetDeviceInfo, device, CL_DEVICE_TYPE) &
               CL_DEVICE_TYPE_CPU) != 0),
      m_deviceBytes(
          queried<std::int64_t>(driver->clGetDeviceInfo, device, CL_DEVICE_GLOBAL_MEM_SIZE)),
      m_computeUnits(queried<cl_uint>(driver->clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS))
{}

template <class Predicate>
void ContextCopies::removeCopies(const Predicate &isUnneeded)
{
    std::erase_if(m_copies, [&](const Copy &copy) {
        std::error_code ignored;
        if (isUnneeded(copy) && copy.file)
            std::filesystem::remove(m_reporter.folder() / copy.fileName, ignored);
        return isUnneeded(copy);
    });
}

ContextCopies::~ContextCopies()
{
    removeCopies([](const Copy &) { return true; });
    // The read that waits behind an overrunning launch will still write the results.
    if (overrun)
        std::ignore = m_hostResults.release();
}

void ContextCopies::makeRoom(std::int64_t bytes)
{
    // A CPU device's copies are files, which take none of the memory that the driver hands out.
    const std::int64_t room = m_isCpu ? m_reporter.control().maxCaptureBytes * 2
                                      : m_deviceBytes / 10 * 9 - objects().memoryBytes;
    const auto fits = [&] {
        std::int64_t total = bytes;
        for (const Copy &copy : m_copies)
            total += copy.bytes;
        return total <= room;
    };
    constexpr std::uint64_t launchesToKeepSpares = 16;
    removeCopies([&](const Copy &copy) {
        return copy.source.expired() && copy.lastLaunch + launchesToKeepSpares < m_launch;
    });
    if (!fits())
        removeCopies([&](const Copy &copy) { return copy.lastLaunch != m_launch; });
    if (!fits() && bytes > 0)
        throw CannotSave("the device has no room for a copy of its data");
}

ContextCopies::Copy &ContextCopies::copyFor(const SourceMemory &source, bool isScratch)
{
    auto found = std::ranges::find_if(m_copies, [&](const Copy &copy) {
        return copy.isScratch == isScratch && copy.source.lock() == source.state;
    });
    if (found != m_copies.end())
        return *found;
    found = std::ranges::find_if(m_copies, [&](const Copy &copy) {
        return copy.source.expired() && copy.bytes == source.bytes;
    });
    if (found == m_copies.end()) {
        makeRoom(source.bytes);
        Copy copy{.bytes = source.bytes};
        if (m_isCpu)
            giveFile(copy);
        cl_int code = CL_SUCCESS;
        copy.memory.reset(driver->clCreateBuffer(
            m_context, m_isCpu ? CL_MEM_USE_HOST_PTR : CL_MEM_READ_WRITE, copy.bytes,
            m_isCpu ? copy.file->bytes().data() : nullptr, &code));
        requireCl(code, "allocate a copy of a buffer");
        // The file must stay mapped until the driver has finished with the buffer.
        const auto unmap = [](cl_mem, void *file) {
            delete static_cast<std::shared_ptr<SharedFile> *>(file);
        };
        driver->clSetMemObjectDestructorCallback(copy.memory.get(), unmap,
                                                 new std::shared_ptr<SharedFile>(copy.file));
        found = m_copies.insert(m_copies.end(), std::move(copy));
    }
    found->source = source.state;
    found->isScratch = isScratch;
    found->versionAndEpoch.reset();
    return *found;
}

void ContextCopies::giveFile(Copy &copy)
{
    copy.fileName = m_reporter.newFileName();
    copy.file = std::make_shared<SharedFile>(m_reporter.folder() / copy.fileName, copy.bytes);
}

ContextCopies::Copy &ContextCopies::update(const SourceMemory &source, const QueuePlace &place,
                                           std::vector<OwnedEvent> &commands, bool isScratch)
{
    Copy &copy = copyFor(source, isScratch);
    copy.lastLaunch = m_launch;
    const std::pair now(source.state->version.load(), objects().epoch.load());
    if (copy.versionAndEpoch == now && !source.state->isVolatile && !isScratch)
        return copy;

    cl_event command = nullptr;
    copy.versionAndEpoch.reset();
    if (source.imageSize) {
        const std::array<std::size_t, 3> origin{};
        std::array<std::size_t, 3> size{};
        std::ranges::copy(*source.imageSize, size.begin());
        requireCl(driver->clEnqueueCopyImageToBuffer(place.queue, source.memory, copy.memory.get(),
                                                     origin.data(), size.data(), 0,
                                                     place.waitCount(), place.waitList(), &command),
                  "copy an image");
    } else {
        requireCl(driver->clEnqueueCopyBuffer(place.queue, source.memory, copy.memory.get(), 0, 0,
                                              copy.bytes, place.waitCount(), place.waitList(),
                                              &command),
                  "copy a buffer");
    }
    commands.emplace_back(command);
    copy.versionAndEpoch = now;
    copy.isInFile = m_isCpu;
    return copy;
}

cl_command_queue ContextCopies::ownQueue()
{
    cl_int code = CL_SUCCESS;
    if (!m_queue)
        m_queue.reset(driver->clCreateCommandQueue(m_context, m_device, 0, &code));
    requireCl(code, "create a queue");
    return m_queue.get();
}

void ContextCopies::moveToFile(Copy &copy)
{
    if (copy.isInFile)
        return;
    const Clock::time_point start = Clock::now();
    if (!copy.file)
        giveFile(copy);
    requireCl(driver->clEnqueueReadBuffer(ownQueue(), copy.memory.get(), CL_TRUE, 0, copy.bytes,
                                          copy.file->bytes().data(), 0, nullptr, nullptr),
              "read a copy of a buffer");
    copy.isInFile = true;
    m_fileTime += Clock::now() - start;
}

std::string ContextCopies::save(Copy &copy)
{
    moveToFile(copy);
    return m_reporter.writeFile({copy.file->bytes().data(), copy.file->bytes().size()});
}

bool ContextCopies::canAffordFiles() const
{
    return m_fileTime < std::chrono::milliseconds(100) + (Clock::now() - m_start) / 8;
}

bool ContextCopies::isNewShape(std::size_t hash)
{
    constexpr std::size_t maxShapes = 1000;
    return m_shapes.size() < maxShapes && m_shapes.insert(hash).second;
}

void ContextCopies::buildScanKernel()
{
    cl_int code = CL_SUCCESS;
    const char *source = scanSource;
    const OwnedProgram program(
        driver->clCreateProgramWithSource(m_context, 1, &source, nullptr, &code));
    requireCl(code, "load the kernel that scans for NaN");
    requireCl(driver->clBuildProgram(program.get(), 1, &m_device, "-w", nullptr, nullptr),
              "build the kernel that scans for NaN");
    m_results.reset(driver->clCreateBuffer(m_context, CL_MEM_COPY_HOST_PTR, sizeof(Results),
                                           m_hostResults->data(), &code));
    requireCl(code, "allocate a buffer");
    m_scanKernel.reset(driver->clCreateKernel(program.get(), "kwb_watch_scan", &code));
    requireCl(code, "create the kernel that scans for NaN");
}

OwnedEvent ContextCopies::enqueueScan(cl_mem now, const Copy &before, ScanMasks masks,
                                      unsigned slot, const QueuePlace &place)
{
    if (!m_scanKernel && m_whyNoScanKernel.empty()) {
        try {
            buildScanKernel();
        } catch (const CannotSave &error) {
            m_whyNoScanKernel = error.what();
        }
    }
    if (!m_scanKernel)
        throw CannotSave(m_whyNoScanKernel);
    if (slot >= m_hostResults->size())
        throw CannotSave("it writes too many buffers");

    cl_uint index = 0;
    const auto set = [&]<class T>(T value) {
        const std::array<T, 1> bytes{value};
        requireCl(driver->clSetKernelArg(m_scanKernel.get(), index++, sizeof bytes, bytes.data()),
                  "set an argument");
    };
    std::apply([&](auto... values) { (set(values), ...); },
               std::tuple(now, before.memory.get(), before.bytes, masks.high, masks.low,
                          cl_uint(m_isCpu), m_results.get(), slot));
    // The sizes never change, since some drivers compile again for each size.
    const std::size_t local = m_isCpu ? 1 : 64;
    const std::size_t global = m_computeUnits * (m_isCpu ? 1 : 2048);
    cl_event command = nullptr;
    requireCl(driver->clEnqueueNDRangeKernel(place.queue, m_scanKernel.get(), 1, nullptr, &global,
                                             &local, place.waitCount(), place.waitList(), &command),
              "launch the kernel that scans for NaN");
    return OwnedEvent(command);
}

OwnedEvent ContextCopies::enqueueReadResults(const QueuePlace &place)
{
    cl_event command = nullptr;
    requireCl(driver->clEnqueueReadBuffer(place.queue, m_results.get(), CL_FALSE, 0,
                                          sizeof(Results), m_hostResults->data(), place.waitCount(),
                                          place.waitList(), &command),
              "read a buffer");
    return OwnedEvent(command);
}

std::vector<std::uint32_t> ContextCopies::takeResults(std::size_t count)
{
    std::vector results(m_hostResults->begin(), m_hostResults->begin() + count);
    if (*m_hostResults != Results{}) {
        *m_hostResults = {};
        requireCl(driver->clEnqueueWriteBuffer(ownQueue(), m_results.get(), CL_TRUE, 0,
                                               sizeof(Results), m_hostResults->data(), 0, nullptr,
                                               nullptr),
                  "write a buffer");
    }
    return results;
}

} // namespace kwb
