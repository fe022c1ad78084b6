#include "common/platform/FencedMemory.h"

#include <new>
#include <sys/mman.h>

namespace kwb {

FencedMemory::FencedMemory(std::size_t bytes)
    : m_mappedBytes(bytes + 2 * (fenceBytes + paddingBytes)),
      m_mapping(static_cast<char *>(
          mmap(nullptr, m_mappedBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)))
{
    if (m_mapping == MAP_FAILED)
        throw std::bad_alloc();
    if (mprotect(m_mapping + fenceBytes, bytes + 2 * paddingBytes, PROT_READ | PROT_WRITE) != 0) {
        munmap(m_mapping, m_mappedBytes);
        throw std::bad_alloc();
    }
}

FencedMemory::~FencedMemory()
{
    munmap(m_mapping, m_mappedBytes);
}

} // namespace kwb
