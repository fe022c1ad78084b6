#pragma once

#include "common/model/Names.h"
#include "common/model/Tdr.h"
#include "common/model/Units.h"

#include <string>
#include <vector>

namespace kwb {

enum class Api { OpenCl, Cuda };
template <>
inline constexpr std::array enumNames<Api> = {"opencl", "cuda"};

/// The name of the API as it is written in a sentence.
constexpr std::string_view titleOf(Api api)
{
    return api == Api::Cuda ? "CUDA" : "OpenCL";
}

enum class DeviceType { Cpu, Gpu, Accelerator };
template <>
inline constexpr std::array enumNames<DeviceType> = {"cpu", "gpu", "accelerator"};

/// A computer on which worker processes run: the local one, or one reached by a command like ssh.
struct Machine {
    /// The part after '@' in the ids of the machine's devices. Usually empty for the local machine.
    std::string name;
    /// The command that reaches the machine, such as "ssh gpubox". It is never stored with a run,
    /// so that opening a file cannot execute a command.
    std::string via;
    std::string workerFolder; ///< where the worker programs are installed; empty to search for them

    bool isRemote() const { return !via.empty(); }
    auto operator<=>(const Machine &) const = default;
};

/// The identity and the limits of an OpenCL or CUDA device, as its driver reports them.
struct Device {
    Api api = Api::OpenCl;
    int index = 0; ///< among the devices of its API
    std::string name;
    DeviceType type = DeviceType::Cpu;
    std::string driver;
    std::int64_t memoryBytes = 0;
    std::int64_t maxBufferBytes = 0;
    std::int64_t localBytes = 0; ///< local (shared) memory that one work-group may have
    std::int64_t computeUnits = 0;
    std::int64_t maxGroupSize = 0;
    Extent maxLocal{};          ///< the largest work-group size along each dimension
    Extent maxGroups{};         ///< the most work-groups along each dimension
    std::int64_t maxGlobal = 0; ///< the most work-items along one dimension
    /// Whether the driver itself aborts long launches. Unknown for most OpenCL GPUs.
    std::optional<bool> hasWatchdog;
    std::int64_t cacheBytes = 0; ///< the size of the last-level cache, as the driver reports it
    bool hasDouble = true;
    bool hasDenormals = true;       ///< in single precision
    std::int64_t constantBytes = 0; ///< the largest size of a __constant buffer; 0 if unknown
    int computeCapability = 0;      ///< of a CUDA device: 90 stands for 9.0
    std::string uuid;               ///< empty if the driver reports no UUID
    std::string host;               ///< for a remote device, the host on which its worker ran
    Machine machine;
    bool acceptsSpirV = false;
    std::optional<Tdr> tdr; ///< of the device's machine, if that runs Windows with TDR on

    /// The name by which users select the device, such as "cuda:0" or "cuda:0@gpubox".
    std::string id() const
    {
        return std::string(nameOf(api)) + ':' + std::to_string(index) +
               (machine.name.empty() ? "" : '@' + machine.name);
    }
    bool operator==(const Device &) const = default;
};

/// A device's peak bandwidth and arithmetic rates, where they have been measured.
struct Peaks {
    std::optional<double> gigabytesPerSecond; ///< of reading
    std::optional<double> gigaflops;
    std::optional<double> doubleGigaflops; ///< in double precision
    std::optional<double> writeGigabytesPerSecond;
    std::optional<double> copyGigabytesPerSecond; ///< counts the bytes read and the bytes written
};

/// An API that cannot be used on a machine, with the reason.
struct UnavailableApi {
    Api api = Api::OpenCl;
    std::string reason;
    Machine machine;
    bool unreachable = false; ///< the machine could not be reached at all
};

/// The result of searching for devices.
struct Inventory {
    std::vector<Device> devices;
    std::vector<UnavailableApi> unavailable;
};

} // namespace kwb
