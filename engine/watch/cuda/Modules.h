#pragma once

#include "watch/cuda/CudaCalls.h"

#include <unordered_map>

namespace kwb {

/// The PTX, CUBIN or fatbin from which the program loaded a module or a library.
class CodeImage
{
public:
    /// `data` is what cuModuleLoadData takes.
    static std::shared_ptr<CodeImage> fromMemory(const void *data);
    static std::shared_ptr<CodeImage> fromFile(const char *path);

    /// Writes the image into the reporter's folder, once, and returns the file's name.
    std::string save(Reporter &reporter);

private:
    std::string_view m_bytes; ///< in m_copy, or in the program's own read-only data
    std::string m_copy;
    std::mutex m_mutex;
    std::string m_savedFile;
};

/// A __device__ or __constant__ variable in a loaded module.
struct DeviceVariable {
    std::string symbol;
    bool isConstant = false;
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    Suspects suspects;
};

/// What is known about a kernel in one context. The context's turn guards all but `watched`.
struct KernelFacts {
    struct Parameter {
        std::size_t offset = 0;
        std::size_t bytes = 0;
        bool isPointer = false;
        bool pointsToConst = false;
        /// For each pointer in the parameter, by its byte offset.
        std::map<std::size_t, Suspects> suspects;
    };

    const WatchedKernel *watched = nullptr;
    bool isDescribed = false; ///< the members below have been filled in
    std::shared_ptr<CodeImage> image;
    std::vector<Parameter> parameters;
    std::vector<DeviceVariable> variables;
    Suspects untypedSuspects; ///< for memory that no typed parameter leads to
    /// How many long launches in a row have ended as soon as the program was allowed to go on.
    int promptEnds = 0;
};

/// Keeps track of the program's modules, libraries and kernels. The driver tells afterwards neither
/// the code that they came from nor their variables.
class Modules
{
public:
    /// `handle` is a CUmodule of `context`, or a CUlibrary, which has no context.
    void loaded(const void *handle, CUcontext context, std::shared_ptr<CodeImage> image);
    /// Records that a CUmodule or a CUfunction came from a library.
    void derived(const void *handle, CUcontext context, CUlibrary library);
    /// Forgets a module, a library or a context, with all that came from it.
    void unloaded(const void *handle);
    /// Notes the variables of a CUBIN that the driver has loaded.
    void readVariables(std::string_view cubin);

    std::shared_ptr<KernelFacts> factsOf(Reporter &reporter, CUcontext context, CUfunction function,
                                         const char *symbol);
    /// Fills in the kernel's code, parameters and variables. Throws CannotSave.
    void describe(CUfunction function, KernelFacts &facts);

private:
    using VariableList = std::shared_ptr<const std::vector<DeviceVariable>>;
    struct Origin {
        std::shared_ptr<CodeImage> image;
        CUcontext context = nullptr;
        CUlibrary library = nullptr;
    };

    std::mutex m_mutex;
    std::unordered_map<const void *, Origin> m_origins;
    std::multimap<std::string, VariableList> m_variablesByKernel;
    std::map<std::pair<CUcontext, CUfunction>, std::shared_ptr<KernelFacts>> m_kernels;
};

} // namespace kwb
