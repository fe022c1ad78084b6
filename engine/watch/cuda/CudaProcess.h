#pragma once

#include "watch/cuda/Modules.h"
#include "watch/cuda/WatchedContext.h"

#include <shared_mutex>

namespace kwb {

/// All that the library knows about the process's use of CUDA.
class CudaProcess
{
public:
    Modules modules;
    Textures textures;
    /// Grows with each call that may change memory, or may put unseen work into a stream.
    std::atomic<std::uint64_t> epoch = 0;
    /// Marks each 4 GiB of addresses below 2^40 in which memory has been allocated. Pools lie that
    /// low, and a pair of small integers looks like such an address.
    std::array<std::atomic<bool>, 256> hasLowMemory{};
    /// A checked launch holds this shared, and a call that frees memory holds it alone. Without it,
    /// another thread could free memory that a stale pointer has led the copy kernel to.
    std::shared_mutex freeing;

    /// The state of a context, which is made if `create` is set. The context must be current then.
    std::shared_ptr<WatchedContext> context(CUcontext handle, bool create)
    {
        const std::scoped_lock lock(m_mutex);
        std::shared_ptr<WatchedContext> &state = m_contexts[handle];
        if (!state && create)
            state = std::make_shared<WatchedContext>();
        return state;
    }

    void noteMemory(CUdeviceptr address, std::size_t bytes)
    {
        for (std::size_t i = address >> 32; i <= (address + bytes) >> 32 && i < hasLowMemory.size();
             ++i)
            hasLowMemory[i] = true;
    }

    void forget(CUcontext handle)
    {
        modules.unloaded(nullptr);
        textures.freed(handle, nullptr);
        const std::scoped_lock lock(m_mutex);
        m_contexts.erase(handle);
    }

private:
    std::mutex m_mutex;
    std::map<CUcontext, std::shared_ptr<WatchedContext>> m_contexts;
};

} // namespace kwb
