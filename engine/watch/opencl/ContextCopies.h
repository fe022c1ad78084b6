#pragma once

#include "watch/opencl/Objects.h"
#include "watch/opencl/ScanKernels.h"

#include <list>

namespace kwb {

/// A buffer or an image of the program's.
struct SourceMemory {
    cl_mem memory = nullptr;
    std::shared_ptr<MemoryState> state;
    std::int64_t bytes = 0;
    std::optional<Extent> imageSize;
    /// A command on another queue may change parts of the buffer that the launch does not use.
    bool isShared = false;

    std::pair<std::uint64_t, std::uint64_t> versionAndEpoch() const
    {
        return {state->version, objects().epoch};
    }
};

/// The layer's copies of the program's memory, on one device of one context. A copy is kept, and
/// made again only after its source may have changed.
class ContextCopies
{
public:
    /// A copy of one buffer or image. On a CPU device `memory` lies in `file`, so the copy outlives
    /// a crash of the process.
    struct Copy {
        std::weak_ptr<MemoryState> source;
        bool isScratch = false; ///< holds the contents after a launch
        std::int64_t bytes = 0;
        std::shared_ptr<SharedFile> file;
        std::string fileName;
        OwnedMemory memory;
        std::optional<std::pair<std::uint64_t, std::uint64_t>> versionAndEpoch;
        bool isInFile = false;
        bool isSaved = false; ///< the engine has the file, so it must not change
        std::uint64_t lastLaunch = 0;
    };

    ContextCopies(Reporter &reporter, cl_context context, cl_device_id device);
    ~ContextCopies();
    ContextCopies(const ContextCopies &) = delete;
    ContextCopies &operator=(const ContextCopies &) = delete;

    const std::string &deviceName() const { return m_deviceName; }
    bool isCpu() const { return m_isCpu; }
    /// Starts a launch, whose copies are then safe from being freed.
    void beginLaunch();
    /// Frees the copies of earlier launches if `bytes` more would leave the program short.
    void makeRoom(std::int64_t bytes);

    /// Brings a source's copy up to date.
    Copy &update(const SourceMemory &source, CommandChain &chain, bool isScratch = false);
    /// A scratch copy for the caller to fill, or null if there is no room to spare.
    Copy *spareFor(const SourceMemory &source);
    /// Lets a scratch copy, which was filled after a launch, replace the copy from before it. The
    /// launch must have been the only change of the source, and must count as one.
    static void promote(Copy &after, Copy &before);
    /// Reads a copy into its file, unless it is there already.
    void moveToFile(Copy &copy);
    /// Gives a copy's file away under a new name, which it returns. Nothing will change the file.
    std::string save(Copy &copy);
    /// Whether the time spent in moveToFile() leaves room for more.
    bool canAffordFiles() const;
    /// Whether no launch with this hash of its kernel and sizes has been seen.
    bool isNewShape(std::size_t hash);

    ScanKernels &kernels() { return m_kernels; }

    /// The last command of a launch that overran the watchdog, and may still be running.
    OwnedEvent overrun;
    /// How long each kernel's last launch took, by WatchedKernel::id.
    std::map<int, std::chrono::nanoseconds> lastDurations;

private:
    std::int64_t freeBytes() const;
    Copy &copyFor(const SourceMemory &source, bool isScratch);
    void giveFile(Copy &copy);
    template <class Predicate>
    void removeCopies(const Predicate &isUnneeded);

    Reporter &m_reporter;
    cl_context m_context;
    std::string m_deviceName;
    bool m_isCpu;
    std::int64_t m_deviceBytes;
    std::uint64_t m_launch = 0;
    std::list<Copy> m_copies;
    bool m_hasSavedCopies = false;
    std::set<std::size_t> m_shapes;
    Clock::time_point m_start = Clock::now();
    Clock::duration m_fileTime{};

    OwnedQueue m_queue; ///< reads copies while the program's queue is stuck
    ScanKernels m_kernels;
};

} // namespace kwb
