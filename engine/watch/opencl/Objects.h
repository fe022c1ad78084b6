#pragma once

#include "watch/core/Reporter.h"
#include "watch/opencl/Driver.h"

#include <deque>
#include <unordered_map>

// What the layer remembers about the program's OpenCL objects, because the driver does not tell it
// afterwards.

namespace kwb {

class ContextCopies;

/// A kernel's parameter, as far as the driver describes it.
struct ParameterFacts {
    cl_kernel_arg_address_qualifier space = 0; ///< 0 if the driver gives no description
    bool isReadOnly = false;
    /// The kernel was seen to write here, although the parameter or its buffer is read-only.
    bool isWrittenAnyway = false;
    std::uint64_t readOnlyLaunches = 0;
    Suspects suspects;
    Suspects untypedSuspects; ///< see RegionUse::addWriter()
};

struct ProgramState {
    ProgramRecord record;           ///< has no files until a launch needs them
    std::vector<std::string> texts; ///< the contents of record.files
    std::vector<std::pair<std::string, std::string>> headers; ///< each one's name and text
    std::string givenOptions;                                 ///< as the program last passed them
    std::string linkedBinary; ///< the contents of record.linkedBinary
    std::string whyNotSaveable;
    /// The program was made from the binary of a program that was built from source.
    bool hasInheritedSource = false;
    std::atomic<bool> hasBeenLaunched = false;
    std::mutex mutex; ///< guards `record` and `parameters` once the program has kernels
    std::map<std::string, std::vector<ParameterFacts>> parameters; ///< by kernel
};

struct KernelState {
    /// What the program last passed to clSetKernelArg.
    struct Argument {
        std::size_t size = 0;
        std::optional<std::string> bytes; ///< empty for a null pointer
        bool isSet = false;
    };

    const WatchedKernel *watched = nullptr;
    std::shared_ptr<ProgramState> program;
    std::vector<Argument> arguments;
    bool usesSharedMemory = false; ///< the program has named shared virtual memory for the kernel
};

struct MemoryState {
    std::int64_t bytes = 0;
    std::shared_ptr<MemoryState> parent; ///< of a sub-buffer, or of an image made from a buffer
    /// The memory may change without a call of OpenCL, or through another object.
    bool isVolatile = false;
    std::atomic<std::uint64_t> version = 0; ///< grows whenever the contents may have changed

    void markWritten() { ++(parent ? parent->version : version); }
};

struct QueueState {
    /// A launch whose time has not been reported yet.
    struct Pending {
        OwnedEvent event;
        int kernel = 0;
        std::int64_t enqueuedAt = 0;
    };

    int number = 0;
    cl_context context = nullptr;
    cl_device_id device = nullptr;
    bool hasHiddenProfiling = false; ///< the layer, not the program, asked for profiling
    bool isInOrder = true;
    std::atomic<std::uint64_t> commands = 0; ///< how many the program has enqueued
    std::uint64_t endedCommands = 0;         ///< how many of them a checked launch has outlasted
    std::mutex mutex;
    std::deque<Pending> pending;
};

struct ContextState {
    std::mutex launchMutex; ///< held from before a checked launch until it has ended
    std::map<cl_device_id, std::shared_ptr<ContextCopies>> copies;
};

struct SamplerState {
};

/// The states of the objects of one kind, for as long as the program holds a reference to them.
template <class Handle, class State>
class Registry
{
public:
    std::shared_ptr<State> add(Handle handle, std::shared_ptr<State> state = nullptr)
    {
        Entry entry{state ? std::move(state) : std::make_shared<State>()};
        const std::scoped_lock lock(m_mutex);
        std::swap(m_entries[handle], entry);
        return m_entries[handle].state;
    }

    std::shared_ptr<State> find(Handle handle) const
    {
        const std::scoped_lock lock(m_mutex);
        const auto found = m_entries.find(handle);
        return found == m_entries.end() ? nullptr : found->second.state;
    }

    std::vector<std::shared_ptr<State>> all() const
    {
        const std::scoped_lock lock(m_mutex);
        std::vector<std::shared_ptr<State>> states;
        states.reserve(m_entries.size());
        for (const auto &[handle, entry] : m_entries)
            states.push_back(entry.state);
        return states;
    }

    /// Counts a retain (+1) or a release (-1).
    void addReference(Handle handle, int change)
    {
        std::shared_ptr<State> last; // outlives the lock, since its destructor may call the driver
        const std::scoped_lock lock(m_mutex);
        const auto found = m_entries.find(handle);
        if (found == m_entries.end())
            return;
        found->second.references += change;
        if (found->second.references == 0) {
            last = std::move(found->second.state);
            m_entries.erase(found);
        }
    }

private:
    struct Entry {
        std::shared_ptr<State> state;
        int references = 1;
    };

    mutable std::mutex m_mutex;
    std::unordered_map<Handle, Entry> m_entries;
};

/// All the objects of the process.
struct Objects {
    Registry<cl_context, ContextState> contexts;
    Registry<cl_command_queue, QueueState> queues;
    Registry<cl_program, ProgramState> programs;
    Registry<cl_kernel, KernelState> kernels;
    Registry<cl_sampler, SamplerState> samplers;
    /// An entry lasts until the driver destroys the object, since a kernel may still refer to it.
    Registry<cl_mem, MemoryState> memories;
    /// The programs whose binaries were read, by a hash of the binary.
    Registry<std::size_t, ProgramState> binaries;

    std::atomic<std::int64_t> memoryBytes = 0; ///< the program's buffers and images together
    std::atomic<std::uint64_t> epoch = 0;      ///< grows whenever any memory may have changed
    std::atomic<int> openUserEvents = 0;       ///< user events whose status is not set yet
    std::atomic<int> lastQueueNumber = 0;

    // These functions record a new object.
    void created(cl_context context) { contexts.add(context); }
    void created(cl_command_queue queue);
    void created(cl_kernel kernel);
    void created(cl_mem memory);
    void created(cl_sampler sampler) { samplers.add(sampler); }
};

Objects &objects();
/// The process's reporter for OpenCL, or null.
Reporter *openClReporter();
/// Whether any launch may be saved, so that sources and arguments have to be remembered.
bool isCatching();

} // namespace kwb
