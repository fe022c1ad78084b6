#include "worker/opencl/FencedMemory.h"

#include <new>
#include <sys/mman.h>

namespace kwb {
namespace {

constexpr std::size_t slack = std::size_t{64} << 10;
/// Only address space. It is wide, since a wrong stride jumps far.
constexpr std::size_t fence = std::size_t{64} << 20;

} // namespace

FencedMemory::FencedMemory(std::size_t bytes)
    : m_mappedBytes(bytes + 2 * (fence + slack)),
      m_mapping(static_cast<char *>(
          mmap(nullptr, m_mappedBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)))
{
    if (m_mapping == MAP_FAILED)
        throw std::bad_alloc();
    if (mprotect(m_mapping + fence, bytes + 2 * slack, PROT_READ | PROT_WRITE) != 0) {
        munmap(m_mapping, m_mappedBytes);
        throw std::bad_alloc();
    }
}

FencedMemory::~FencedMemory()
{
    munmap(m_mapping, m_mappedBytes);
}

char *FencedMemory::data() const
{
    return m_mapping + fence + slack;
}

} // namespace kwb
