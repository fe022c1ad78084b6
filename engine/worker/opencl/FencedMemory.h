#pragma once

#include <cstddef>

namespace kwb {

/// Host memory for a CPU device's buffer. On the heap, a kernel that overruns it would corrupt the
/// worker and crash it at some later time. Here a near miss lands in zeroed slack, as it tends to
/// on a GPU, and a far one faults at once, while the kernel runs.
class FencedMemory
{
public:
    /// Throws std::bad_alloc.
    explicit FencedMemory(std::size_t bytes);
    ~FencedMemory();
    FencedMemory(const FencedMemory &) = delete;
    FencedMemory &operator=(const FencedMemory &) = delete;

    char *data() const;

private:
    std::size_t m_mappedBytes;
    char *m_mapping;
};

} // namespace kwb
