#pragma once

#include "common/binary/CodeImages.h"
#include "worker/nvrtc/CudaCompiler.h"

#include <map>

namespace kwb {

/// A program of the form Ptx, Cubin or Fatbin, read for one GPU. Needs no driver. Throws WorkError.
class CudaBinary
{
public:
    CudaBinary(const Program &program, int computeCapability);
    CudaBinary(const CudaBinary &) = delete;
    CudaBinary &operator=(const CudaBinary &) = delete;

    /// Those of `kernels` that lie in the same module as `kernel`, and so share its variables.
    std::vector<std::string> sameModule(const std::string &kernel,
                                        const std::vector<std::string> &kernels);
    /// Does for a binary what compileToPtx() does for source. The kernels must lie in one module.
    CompiledPtx read(const std::vector<std::string> &kernels);

private:
    /// The images that hold one kernel for this GPU. At least one of the two is set.
    struct Location {
        std::string symbol;
        const CodeImage *cubin = nullptr;
        const CodeImage *ptx = nullptr;
    };

    Location locate(const std::string &kernel);
    const std::vector<std::string> &symbolsIn(const CodeImage &image);
    const CodeImage *findImage(const std::string &symbol,
                               const std::function<bool(const CodeImage &)> &suits);
    [[noreturn]] void throwOtherGpu(const std::string &symbol);

    Program m_program;
    int m_computeCapability;
    std::vector<CodeImage> m_images; ///< the newest architecture comes first
    std::map<const CodeImage *, std::vector<std::string>> m_symbols;
};

/// Machine code that is ready to load.
struct MachineCode {
    std::string cubin;
    bool isChunked = false;    ///< it was made by the chunk pass
    bool usesConstant = false; ///< see runChunkPass()
    /// If chunks were asked for and cannot be had, the reason, which follows the kernel's name.
    std::string whyWhole;
};

/// Assembles a program's PTX, with the chunk pass if `chunked` is set. A binary that is not to be
/// chunked, or cannot be, keeps its own machine code if it has any.
MachineCode machineCodeOf(const CompiledPtx &compiled, bool chunked);

} // namespace kwb
