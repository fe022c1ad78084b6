#pragma once

#include "common/model/HostTraps.h"
#include "common/model/Image.h"

// A launch of a watched program, as the driver saw it. The library in the program writes the record
// and the files that it names. The engine turns them into a scenario.

namespace kwb {

/// The floating-point types that memory is searched for, in the order of preference when several
/// would explain the same bytes.
enum class FloatType { Float, Double, Half, BFloat16 };
template <>
inline constexpr std::array enumNames<FloatType> = {"float", "double", "half", "bfloat16"};

/// An image's shape and format.
struct ImageRecord {
    ImageKind kind = ImageKind::Image2d;
    Extent size{1, 1, 1};
    unsigned channels = 0;          ///< OpenCL's cl_channel_order, or CUDA's number of channels
    unsigned channelType = 0;       ///< OpenCL's cl_channel_type, or CUDA's CUarray_format
    bool readsAsFloat = false;      ///< CUDA: a texture returns its integers as floats
    std::optional<Sampler> sampler; ///< CUDA: the settings of a texture object
};

/// An allocation, an image or a variable that a launch can reach.
struct RegionRecord {
    std::int64_t bytes = 0;
    std::uint64_t address = 0; ///< in device memory; 0 if kernels do not store this address
    std::string variable;      ///< the symbol, if the region is a variable of the program
    std::optional<ImageRecord> image;
    std::string file;       ///< the contents before the launch
    std::string resultFile; ///< the contents after a chosen launch
};

/// A place in a CUDA value that equals a texture or surface object. Such handles are small
/// integers, so the value may also be an ordinary number.
struct HandleRecord {
    std::int64_t offset = 0;
    int region = 0;
};

/// One argument of a launch.
struct ArgumentRecord {
    enum class Kind { Value, Memory, LocalMemory, Sampler };

    Kind kind = Kind::Value;
    std::string bytes;         ///< of a value, which may hold the addresses of regions
    std::optional<int> region; ///< of a memory argument; empty for null
    std::int64_t offset = 0;   ///< where a sub-buffer starts
    std::int64_t size = 0;     ///< of a sub-buffer or of local memory
    Sampler sampler;
    std::vector<HandleRecord> handles;
};

/// A file that an OpenCL program includes by a name that clCompileProgram was given.
struct HeaderRecord {
    std::string name;
    std::string file;
};

/// The code that holds a launch's kernel.
struct ProgramRecord {
    enum class Form { Source, SpirV, DeviceBinary, CudaImage };

    Form form = Form::Source;
    std::vector<std::string> files; ///< several if the program was linked from several sources
    std::vector<HeaderRecord> headers;
    std::string options;
    std::string workingFolder; ///< where relative include paths start
    std::string linkedBinary;  ///< for the case that several sources do not build as one text
};

/// New NaNs or infinities in a region, which the engine has yet to confirm.
struct Suspicion {
    int region = 0;
    FloatType type = FloatType::Float;
    bool isNaN = false;
    bool hasPayload = false; ///< some NaNs have bits that no operation makes, as packed data has
};

/// A reason why a launch was not saved, which choosing that launch avoids.
inline constexpr const char *inputsLostText =
    "its inputs were only on the device, and the crash took them with it";
/// The end of each reason why a launch was not saved that a higher size limit avoids.
inline constexpr const char *sizeLimitText = "than the size limit allows";

struct LaunchRecord {
    Api api = Api::OpenCl;
    std::string device;
    std::string symbol;      ///< the kernel's name in its program
    std::string kernel;      ///< the kernel's name for the user
    std::int64_t number = 0; ///< among the launches of this kernel, from 1
    ProgramRecord program;
    int dimensions = 1;
    Extent global{1, 1, 1};
    std::optional<Extent> local; ///< empty if the driver chose
    Extent offset{};
    std::int64_t sharedBytes = 0;
    bool cooperative = false;
    std::optional<Extent> cluster;
    std::vector<ArgumentRecord> arguments;
    std::vector<RegionRecord> regions;
    std::vector<Trap> traps; ///< unmasked on the thread that launched
    /// Why the launch could not be saved, as the end of a sentence; empty if the files are
    /// complete.
    std::string whyNotSaved;
};

} // namespace kwb
