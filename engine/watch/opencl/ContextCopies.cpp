#include "watch/opencl/ContextCopies.h"

#include <algorithm>
#include <utility>

namespace kwb {

ContextCopies::ContextCopies(Reporter &reporter, cl_context context, cl_device_id device)
    : m_reporter(reporter), m_context(context),
      m_deviceName(queriedText(driver->clGetDeviceInfo, device, CL_DEVICE_NAME)),
      m_isCpu((queried<cl_device_type>(driver->clGetDeviceInfo, device, CL_DEVICE_TYPE) &
               CL_DEVICE_TYPE_CPU) != 0),
      m_deviceBytes(
          queried<std::int64_t>(driver->clGetDeviceInfo, device, CL_DEVICE_GLOBAL_MEM_SIZE)),
      m_queue(driver->clCreateCommandQueue(context, device, 0, nullptr)),
      m_kernels(context, device, m_isCpu, m_queue.get())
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
}

void ContextCopies::beginLaunch()
{
    ++m_launch;
    if (std::exchange(m_hasSavedCopies, false))
        removeCopies([](const Copy &copy) { return copy.isSaved; });
}

/// How many bytes of further copies would still leave the program enough.
std::int64_t ContextCopies::freeBytes() const
{
    // A CPU device's copies are files, which take none of the memory that the driver hands out.
    std::int64_t room = m_isCpu ? m_reporter.control().maxCaptureBytes * 2
                                : m_deviceBytes / 10 * 9 - objects().memoryBytes;
    for (const Copy &copy : m_copies)
        room -= copy.bytes;
    return room;
}

void ContextCopies::makeRoom(std::int64_t bytes)
{
    constexpr std::uint64_t launchesToKeepSpares = 16;
    removeCopies([&](const Copy &copy) {
        return copy.source.expired() && copy.lastLaunch + launchesToKeepSpares < m_launch;
    });
    if (bytes > freeBytes())
        removeCopies([&](const Copy &copy) { return copy.lastLaunch != m_launch; });
    if (bytes > 0 && bytes > freeBytes())
        throw CannotSave("the device has no room for a copy of its data");
}

ContextCopies::Copy &ContextCopies::copyFor(const SourceMemory &source, bool isScratch)
{
    auto found = std::ranges::find_if(m_copies, [&](const Copy &copy) {
        return copy.bytes == source.bytes && copy.isScratch == isScratch &&
               copy.source.lock() == source.state;
    });
    if (found != m_copies.end())
        return *found;
    found = std::ranges::find_if(m_copies, [&](const Copy &copy) {
        return copy.bytes == source.bytes && copy.source.expired();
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

ContextCopies::Copy &ContextCopies::update(const SourceMemory &source, CommandChain &chain,
                                           bool isScratch)
{
    Copy &copy = copyFor(source, isScratch);
    copy.lastLaunch = m_launch;
    const auto now = source.versionAndEpoch();
    if (copy.versionAndEpoch == now && !source.state->isVolatile && !isScratch)
        return copy;

    constexpr auto event = CommandChain::Event::IfNeeded;
    // PoCL copies a buffer on one thread, while a kernel uses them all.
    constexpr std::int64_t parallelBytes = 1 << 20;
    copy.versionAndEpoch.reset();
    if (source.imageSize) {
        const std::array<std::size_t, 3> origin{};
        std::array<std::size_t, 3> size{};
        std::ranges::copy(*source.imageSize, size.begin());
        chain.add("copy an image", event, driver->clEnqueueCopyImageToBuffer, source.memory,
                  copy.memory.get(), origin.data(), size.data(), 0);
    } else if (m_isCpu && copy.bytes >= parallelBytes && m_kernels.isAvailable()) {
        m_kernels.enqueueScan(chain, {source.memory, nullptr, copy.bytes, copy.memory.get()}, {},
                              0);
    } else {
        chain.add("copy a buffer", event, driver->clEnqueueCopyBuffer, source.memory,
                  copy.memory.get(), 0, 0, copy.bytes);
    }
    copy.versionAndEpoch = now;
    copy.isInFile = m_isCpu;
    return copy;
}

ContextCopies::Copy *ContextCopies::spareFor(const SourceMemory &source)
{
    if (freeBytes() < 2 * source.bytes)
        return nullptr;
    try {
        Copy &copy = copyFor(source, true);
        copy.lastLaunch = m_launch;
        copy.isInFile = m_isCpu;
        return &copy;
    } catch (const std::runtime_error &) {
        return nullptr; // The next launch copies the buffer itself.
    }
}

void ContextCopies::promote(Copy &after, Copy &before)
{
    after.isScratch = false;
    after.versionAndEpoch = {before.versionAndEpoch->first + 1, before.versionAndEpoch->second};
    before.source.reset();
}

void ContextCopies::moveToFile(Copy &copy)
{
    if (copy.isInFile)
        return;
    const Clock::time_point start = Clock::now();
    if (!copy.file)
        giveFile(copy);
    requireCl(driver->clEnqueueReadBuffer(m_queue.get(), copy.memory.get(), CL_TRUE, 0, copy.bytes,
                                          copy.file->bytes().data(), 0, nullptr, nullptr),
              "read a copy of a buffer");
    copy.isInFile = true;
    m_fileTime += Clock::now() - start;
}

std::string ContextCopies::save(Copy &copy)
{
    moveToFile(copy);
    std::string name = m_reporter.newFileName();
    std::filesystem::create_hard_link(m_reporter.folder() / copy.fileName,
                                      m_reporter.folder() / name);
    copy.isSaved = m_hasSavedCopies = true;
    return name;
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

} // namespace kwb
