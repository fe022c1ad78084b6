#include "common/platform/FencedMemory.h"

#include "common/platform/windows/base/Win32.h"

#include <new>

namespace kwb {

FencedMemory::FencedMemory(std::size_t bytes)
    : m_mappedBytes(bytes + 2 * (fenceBytes + paddingBytes)),
      m_mapping(
          static_cast<char *>(VirtualAlloc(nullptr, m_mappedBytes, MEM_RESERVE, PAGE_NOACCESS)))
{
    if (!m_mapping)
        throw std::bad_alloc();
    if (!VirtualAlloc(m_mapping + fenceBytes, m_mappedBytes - 2 * fenceBytes, MEM_COMMIT,
                      PAGE_READWRITE)) {
        VirtualFree(m_mapping, 0, MEM_RELEASE);
        throw std::bad_alloc();
    }
}

FencedMemory::~FencedMemory()
{
    VirtualFree(m_mapping, 0, MEM_RELEASE);
}

} // namespace kwb
