#pragma once

#include "common/protocol/Messages.h"

#include <functional>
#include <memory>
#include <span>

// The interfaces that the OpenCL and CUDA back ends implement. A call that fails throws WorkError.

namespace kwb {

class CountedProgram;
class LaunchQueue;
class Monitor;

/// A buffer in device memory. Each operation has finished by the time its function returns.
class DeviceBuffer
{
public:
    virtual ~DeviceBuffer() = default;

    virtual void write(std::int64_t offset, std::span<const char> bytes) = 0;
    virtual void read(std::int64_t offset, std::span<char> bytes) const = 0;
    virtual void clear() = 0;
    virtual void copyFrom(const DeviceBuffer &sameSize) = 0;
    /// A sub-buffer, which must not outlive this buffer. `offset` must be a multiple of
    /// partAlignment(), as every multiple of 4096 is.
    virtual std::unique_ptr<DeviceBuffer> part(std::int64_t offset, std::int64_t bytes) = 0;
    virtual std::int64_t partAlignment() const { return 1; }
    /// The address that kernels see. It is known only for memory from allocateAddressable().
    virtual std::uint64_t deviceAddress() const { return 0; }
    /// The back end's own object, which differs from this one if this one wraps it.
    virtual DeviceBuffer &storage() const { return const_cast<DeviceBuffer &>(*this); }
};

/// A kernel argument that asks for local memory (shared memory in CUDA).
struct LocalMemory {
    std::int64_t bytes = 0;
};

/// An image as a kernel argument. CUDA passes it as a texture object if it has a sampler, and
/// otherwise as a surface object. OpenCL ignores the sampler.
struct BoundImage {
    DeviceBuffer *memory = nullptr; ///< from Context::allocateImage()
    std::optional<Sampler> sampler;
};

/// A kernel argument: the bytes of a value, a buffer, an amount of local memory, an image or an
/// OpenCL sampler.
using BoundArgument = std::variant<std::string, DeviceBuffer *, LocalMemory, BoundImage, Sampler>;

/// A rectangular part of a launch's grid, measured in work-groups. A long launch is run as several
/// such parts, called chunks, so that none of them takes long enough to time out.
struct Box {
    Extent origin{};
    Extent size{1, 1, 1};
};

/// A compiled kernel, built for one particular launch.
class Kernel
{
public:
    /// How the kernel behaves on this device, which decides how its launch is cut into chunks.
    struct Traits {
        std::int64_t groupsAtOnce = 1; ///< how many work-groups the device can run at a time
        int chunksInFlight = 1;        ///< how many chunks may be enqueued and unfinished
        /// The driver may compile between enqueue() and the kernel's start.
        bool compilesAtEnqueue = false;
        /// The driver compiles during the first chunk, and includes that in the chunk's time.
        bool compilesInFirstChunk = false;
        /// Empty unless the launch cannot be chunked. The text follows the kernel's name in a
        /// sentence, as in "synchronises the whole grid".
        std::string whyNotChunkable;
        std::string howToMakeChunkable;
        Resources resources;
    };

    virtual ~Kernel() = default;

    virtual const Signature &signature() const = 0;
    /// Sets the kernel's arguments, and checks the launch against the kernel's own limits.
    virtual Traits bind(std::vector<BoundArgument> arguments) = 0;
    /// The bytes that one of the signature's variables has before any kernel has run. Zeros at the
    /// end may be left out.
    virtual std::string initialValueOf(const Variable & /*variable*/) { return {}; }
    /// The variable's own memory, or null if the API gives no access to it.
    virtual std::unique_ptr<DeviceBuffer> memoryOf(const Variable & /*variable*/) { return {}; }
    /// Makes the kernel see a buffer's contents, or an image's object, as the variable. A buffer
    /// other than memoryOf() is copied to the variable before each chunk, and back after it.
    virtual void bindVariable(const Variable & /*variable*/, const BoundArgument & /*value*/) {}
    /// Replaces the arguments that bind() set with others of the same kinds and sizes. Launches
    /// that are already enqueued keep theirs.
    virtual void setArguments(const std::vector<BoundArgument> &arguments) = 0;
    /// Enqueues one chunk of the launch, without waiting for the chunk to run.
    virtual void enqueue(const Box &box) = 0;
    /// Use this instead of enqueue() if the driver compiles at enqueue. Returns once the chunk has
    /// begun. If the driver allows, `begins` is called just before the chunk runs, on any thread.
    virtual void enqueueAndAwaitStart(const Box &box, const std::function<void()> & /*begins*/)
    {
        enqueue(box);
    }
    /// Waits for the oldest enqueued chunk, and returns its time on the device. Time during which
    /// two chunks overlap is counted only once.
    virtual Milliseconds awaitEnd() = 0;
    /// What the pause pass makes of the kernel. Unless the kernel comes from buildPausable(), the
    /// pass runs in this call. It calls no driver, so another thread may ask while a launch hangs.
    virtual PausableKernel pausable() const { return {}; }
    /// Gives a kernel from buildPausable() that pauses the buffer for its saved state.
    virtual void setPauseState(DeviceBuffer & /*state*/) {}
};

/// An open device, on which buffers are allocated and kernels are built.
class Context
{
public:
    virtual ~Context() = default;

    virtual const Device &device() const = 0;
    virtual std::unique_ptr<DeviceBuffer> allocate(std::int64_t bytes) = 0;
    /// Allocates memory that keeps its address, so that kernels may reach it by stored pointers.
    virtual std::unique_ptr<DeviceBuffer> allocateAddressable(std::int64_t bytes)
    {
        return allocate(bytes);
    }
    /// Allocates `plan.image`, or says which of the device's limits it breaks. Offsets into the
    /// result count the bytes of pixels that are stored without gaps, and must be multiples of a
    /// pixel's size. An image has no padding, and no part().
    virtual std::unique_ptr<DeviceBuffer> allocateImage(const BufferPlan &plan) = 0;
    /// Allocates the plan's image if it has one, and otherwise a buffer of that many bytes.
    std::unique_ptr<DeviceBuffer> allocateFor(const BufferPlan &plan, std::int64_t bytes)
    {
        if (plan.image)
            return allocateImage(plan);
        return plan.number > 0 ? allocateAddressable(bytes) : allocate(bytes);
    }
    /// Compiles the program and returns the kernel's parameters.
    virtual Signature describe(const Program &program, const std::string &kernel) = 0;
    /// Builds a kernel for each launch. If `chunked` is set, the user's code is rewritten so that
    /// each chunk sees the ids and sizes of the whole launch.
    virtual std::vector<std::unique_ptr<Kernel>>
    build(const Program &program, std::span<const LaunchPlan> launches, bool chunked) = 0;
    /// Rewrites the program so that its kernels count what they do, for a profile. With
    /// `asWritten`, the compiler must keep every line, and the result is null if it cannot be told
    /// to. Throws WorkError if the program cannot be rewritten.
    virtual std::shared_ptr<CountedProgram> buildCounted(const Program & /*program*/,
                                                         std::span<const LaunchPlan> /*launches*/,
                                                         bool /*asWritten*/)
    {
        return {};
    }
    /// Like build() for chunks, but each kernel that the pause pass accepts is built to pause.
    virtual std::vector<std::unique_ptr<Kernel>> buildPausable(const Program &program,
                                                               std::span<const LaunchPlan> launches)
    {
        return build(program, launches, true);
    }
    /// Returns a queue for the kernels that build() returns.
    virtual std::unique_ptr<LaunchQueue> createLaunchQueue() = 0;
    /// Returns what a stand-alone program needs in order to build these launches.
    virtual BuildRecipe describeBuild(const Program &program,
                                      std::span<const LaunchPlan> launches) = 0;
    /// Returns notes on known driver bugs that may be the real reason why a measurement ended with
    /// this status.
    virtual std::vector<Finding> driverFaults(Status /*status*/) { return {}; }
};

/// The entry point to one API, OpenCL or CUDA.
class Backend
{
public:
    virtual ~Backend() = default;

    /// Lists the devices. If the API itself is not available, throws a WorkError that says why.
    virtual DeviceList devices() = 0;
    virtual std::unique_ptr<Context> open(const Device &device) = 0;
    /// Makes the driver compile even what it has cached. Must be called before any other function.
    virtual void bypassCompilerCache() = 0;
    /// Looks for faults in a kernel with a tool that only this API has, such as Oclgrind.
    virtual Diagnosis examine(Monitor &monitor, const Diagnose &request) = 0;
};

} // namespace kwb
