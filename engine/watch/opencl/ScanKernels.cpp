#include "watch/opencl/ScanKernels.h"

#include <algorithm>
#include <utility>

namespace kwb {
namespace {

constexpr const char *scanSource =
#include "scan.inc"
    ;

using ScanResults = std::array<std::uint32_t, ScanKernels::maxResults>;

} // namespace

ScanKernels::ScanKernels(cl_context context, cl_device_id device, bool isCpu,
                         cl_command_queue ownQueue)
    : m_context(context), m_device(device), m_isCpu(isCpu), m_ownQueue(ownQueue),
      m_computeUnits(queried<cl_uint>(driver->clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS))
{}

ScanKernels::~ScanKernels()
{
    // A read that waits behind an overrunning launch will still write to the mapped memory.
    if (m_unreadResults > 0)
        std::ignore = m_pinned.release();
    else if (m_hostResults)
        driver->clEnqueueUnmapMemObject(m_ownQueue, m_pinned.get(), m_hostResults, 0, nullptr,
                                        nullptr);
}

void ScanKernels::build()
{
    cl_int code = CL_SUCCESS;
    const char *source = scanSource;
    const OwnedProgram program(
        driver->clCreateProgramWithSource(m_context, 1, &source, nullptr, &code));
    requireCl(code, "load the kernel that scans for NaN");
    requireCl(driver->clBuildProgram(program.get(), 1, &m_device, "-w", nullptr, nullptr),
              "build the kernel that scans for NaN");
    for (const auto &[kernel, name] :
         {std::pair(&m_scan, "kwb_watch_scan"), {&m_compare, "kwb_watch_compare"}}) {
        kernel->reset(driver->clCreateKernel(program.get(), name, &code));
        requireCl(code, "create the kernel that scans for NaN");
    }
    ScanResults zeros{};
    m_results.reset(
        driver->clCreateBuffer(m_context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros.data(), &code));
    requireCl(code, "allocate a buffer");
    m_pinned.reset(
        driver->clCreateBuffer(m_context, CL_MEM_ALLOC_HOST_PTR, sizeof zeros, nullptr, &code));
    requireCl(code, "allocate a buffer");
    m_hostResults = static_cast<std::uint32_t *>(
        driver->clEnqueueMapBuffer(m_ownQueue, m_pinned.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                   0, sizeof zeros, 0, nullptr, nullptr, &code));
    requireCl(code, "map a buffer");
}

bool ScanKernels::isAvailable()
{
    try {
        if (!m_hostResults && m_whyUnavailable.empty())
            build();
    } catch (const CannotSave &error) {
        m_whyUnavailable = error.what();
    }
    return m_whyUnavailable.empty();
}

template <class... More>
void ScanKernels::enqueue(CommandChain &chain, const OwnedKernel &kernel, const Buffers &buffers,
                          std::size_t slot, More... more)
{
    if (!isAvailable())
        throw CannotSave(m_whyUnavailable);
    if (slot >= maxResults)
        throw CannotSave("it writes too many buffers");
    cl_uint index = 0;
    const auto set = [&]<class T>(T value) {
        const std::array<T, 1> bytes{value};
        requireCl(driver->clSetKernelArg(kernel.get(), index++, sizeof bytes, bytes.data()),
                  "set an argument");
    };
    std::apply([&](auto... values) { (set(values), ...); },
               std::tuple(buffers.now, buffers.before, buffers.bytes, cl_uint(m_isCpu),
                          m_results.get(), cl_uint(slot), more...));
    // A group's size never changes, since some drivers compile again for each size. A small buffer
    // gets few groups, because waking another thread of a CPU takes longer than scanning 64 KiB.
    const std::size_t local = m_isCpu ? 1 : 64;
    const std::size_t groups =
        std::min(static_cast<std::size_t>(buffers.bytes) / (m_isCpu ? 64 << 10 : 1 << 10) + 1,
                 m_computeUnits * (m_isCpu ? 1 : 32));
    const std::size_t global = groups * local;
    chain.add("launch the kernel that scans for NaN", CommandChain::Event::IfNeeded,
              driver->clEnqueueNDRangeKernel, kernel.get(), 1, nullptr, &global, &local);
}

void ScanKernels::enqueueScan(CommandChain &chain, const Buffers &buffers, ScanMasks masks,
                              std::size_t slot)
{
    enqueue(chain, m_scan, buffers, slot, buffers.next, masks.high, masks.low);
}

void ScanKernels::enqueueComparison(CommandChain &chain, const Buffers &buffers, std::size_t slot)
{
    enqueue(chain, m_compare, buffers, slot);
}

void ScanKernels::enqueueRead(CommandChain &chain, std::size_t count)
{
    chain.add("read a buffer", CommandChain::Event::Wanted, driver->clEnqueueReadBuffer,
              m_results.get(), CL_FALSE, 0, count * sizeof(std::uint32_t), m_hostResults);
    m_unreadResults = count;
}

std::vector<std::uint32_t> ScanKernels::takeResults()
{
    std::vector results(m_hostResults, m_hostResults + std::exchange(m_unreadResults, 0));
    if (std::ranges::count(results, 0U) != std::ssize(results)) {
        constexpr ScanResults zeros{};
        requireCl(driver->clEnqueueWriteBuffer(m_ownQueue, m_results.get(), CL_TRUE, 0,
                                               sizeof zeros, zeros.data(), 0, nullptr, nullptr),
                  "write a buffer");
    }
    return results;
}

} // namespace kwb
