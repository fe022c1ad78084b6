#pragma once

#include "watch/opencl/Objects.h"

#include <list>

namespace kwb {

/// A buffer or an image of the program's.
struct SourceMemory {
    cl_mem memory = nullptr;
    std::shared_ptr<MemoryState> state;
    std::int64_t bytes = 0;
    std::optional<Extent> imageSize;
};

/// The commands that the layer enqueues for one device of one context: it copies buffers before a
/// launch, and scans them afterwards. A copy is kept, and made again only after its source may have
/// changed.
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
        std::uint64_t lastLaunch = 0;
    };

    ContextCopies(Reporter &reporter, cl_context context, cl_device_id device);
    ~ContextCopies();
    ContextCopies(const ContextCopies &) = delete;
    ContextCopies &operator=(const ContextCopies &) = delete;

    const std::string &deviceName() const { return m_deviceName; }
    bool isCpu() const { return m_isCpu; }
    /// Starts a launch, whose copies are then safe from being freed.
    void beginLaunch() { ++m_launch; }
    /// Frees the copies of earlier launches if `bytes` more would leave the program short.
    void makeRoom(std::int64_t bytes);

    /// Brings a source's copy up to date. Adds the command that this takes, if any, to `commands`.
    Copy &update(const SourceMemory &source, const QueuePlace &place,
                 std::vector<OwnedEvent> &commands, bool isScratch = false);
    /// Reads a copy into its file, unless it is there already.
    void moveToFile(Copy &copy);
    /// Writes a copy to a new file that nothing else will change, and returns the file's name.
    std::string save(Copy &copy);
    /// Whether the time spent in moveToFile() leaves room for more.
    bool canAffordFiles() const;
    /// Whether no launch with this hash of its kernel and sizes has been seen.
    bool isNewShape(std::size_t hash);

    /// Enqueues the comparison of a buffer with its copy. `slot` counts the scans of a launch.
    OwnedEvent enqueueScan(cl_mem now, const Copy &before, ScanMasks masks, unsigned slot,
                           const QueuePlace &place);
    /// Enqueues the reading of the scans' results, which takeResults() returns afterwards.
    OwnedEvent enqueueReadResults(const QueuePlace &place);
    std::vector<std::uint32_t> takeResults(std::size_t count);

    /// A launch that overran the watchdog, and may still be running.
    OwnedEvent overrun;

private:
    using Results = std::array<std::uint32_t, 256>;

    Copy &copyFor(const SourceMemory &source, bool isScratch);
    void giveFile(Copy &copy);
    template <class Predicate>
    void removeCopies(const Predicate &isUnneeded);
    cl_command_queue ownQueue();
    void buildScanKernel();

    Reporter &m_reporter;
    cl_context m_context;
    cl_device_id m_device;
    std::string m_deviceName;
    bool m_isCpu;
    std::int64_t m_deviceBytes;
    std::size_t m_computeUnits;
    std::uint64_t m_launch = 0;
    std::list<Copy> m_copies;
    std::set<std::size_t> m_shapes;
    Clock::time_point m_start = Clock::now();
    Clock::duration m_fileTime{};

    OwnedQueue m_queue; ///< reads copies while the program's queue is stuck
    OwnedKernel m_scanKernel;
    std::string m_whyNoScanKernel;
    OwnedMemory m_results;
    std::unique_ptr<Results> m_hostResults = std::make_unique<Results>();
};

} // namespace kwb
