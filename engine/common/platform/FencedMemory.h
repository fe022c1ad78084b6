#pragma once

#include <cstddef>

namespace kwb {

/// Host memory for a CPU device's buffer, with inaccessible pages on both sides. If the buffer were
/// on the heap, a kernel that overran it would corrupt the worker and crash it at some later time.
/// Here a small overrun lands in zeroed padding, as it tends to on a GPU, and a large overrun
/// faults at once, while the kernel runs.
class FencedMemory
{
public:
    /// Throws std::bad_alloc.
    explicit FencedMemory(std::size_t bytes);
    ~FencedMemory();
    FencedMemory(const FencedMemory &) = delete;
    FencedMemory &operator=(const FencedMemory &) = delete;

    char *data() const { return m_mapping + fenceBytes + paddingBytes; }

private:
    static constexpr std::size_t paddingBytes = std::size_t{64} << 10;
    /// The inaccessible range costs only address space. It is wide because a wrong stride jumps
    /// far.
    static constexpr std::size_t fenceBytes = std::size_t{64} << 20;

    std::size_t m_mappedBytes;
    char *m_mapping;
};

} // namespace kwb
