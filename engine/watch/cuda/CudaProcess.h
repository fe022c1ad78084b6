#pragma once

#include "watch/cuda/Modules.h"
#include "watch/cuda/WatchedContext.h"

namespace kwb {

/// All that the library knows about the process's use of CUDA.
class CudaProcess
{
public:
    Modules modules;
    Textures textures;
    Allocations allocations;
    /// Grows with each call that may change memory, or may put unseen work into a stream.
    std::atomic<std::uint64_t> epoch = 0;
    /// Whether unseen work may still be changing memory. A copy that is made meanwhile is out of
    /// date once the program has waited for that work.
    std::atomic<bool> hasPendingWork = false;
    /// The stream of the last checked launch. What was known to be complete there says nothing
    /// about another stream.
    std::atomic<StreamId> lastStream = 0;

    void noteUnseenWork()
    {
        ++epoch;
        hasPendingWork = true;
    }

    /// The state of a context, which is made if `create` is set. The context must be current then.
    std::shared_ptr<WatchedContext> context(CUcontext handle, bool create)
    {
        const std::scoped_lock lock(m_mutex);
        if (const auto found = m_contexts.find(handle); found != m_contexts.end())
            return found->second;
        return create ? m_contexts[handle] = std::make_shared<WatchedContext>() : nullptr;
    }

    /// The contexts, always in the same order, so that threads can take all their turns.
    std::vector<std::shared_ptr<WatchedContext>> contexts()
    {
        const std::scoped_lock lock(m_mutex);
        std::vector<std::shared_ptr<WatchedContext>> all;
        all.reserve(m_contexts.size());
        for (const auto &[handle, state] : m_contexts)
            all.push_back(state);
        return all;
    }

    void forget(CUcontext handle)
    {
        ++epoch;
        modules.unloaded(handle);
        textures.freed(handle, nullptr);
        // The state calls the driver as it is destroyed, which must happen outside the lock.
        const std::shared_ptr<WatchedContext> state = context(handle, false);
        const std::scoped_lock lock(m_mutex);
        m_contexts.erase(handle);
    }

private:
    std::mutex m_mutex;
    std::map<CUcontext, std::shared_ptr<WatchedContext>> m_contexts;
};

} // namespace kwb
