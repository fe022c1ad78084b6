#pragma once

#include "common/model/Plan.h"
#include "common/model/Signature.h"
#include "worker/ptx/ChunkPass.h"
#include "worker/ptx/Coupling.h"
#include "worker/ptx/SymbolUses.h"

#include <filesystem>

// Compiles CUDA C++ to PTX with NVRTC, and PTX to machine code (a CUBIN) with nvJitLink. Neither
// needs a driver. A CUBIN, unlike PTX, also loads on a driver that is older than the toolkit.

namespace kwb {

/// What the compiler found out about one kernel.
struct CompiledKernel {
    Signature signature;
    std::string loweredName;            ///< the mangled name, which the PTX uses
    Coupling coupling = Coupling::None; ///< how the kernel's blocks depend on each other
    std::vector<TextureUse> textureUses;
};

/// What a binary has besides the PTX that runBinaryPass() has prepared.
struct BinaryCode {
    std::string cubin;       ///< its own machine code for the GPU, if it has any
    std::string originalPtx; ///< empty if it has no PTX for the GPU
    std::string ptxVersion;
    int architecture = 0;  ///< to assemble for, since the PTX may name an older one
    bool isTooNew = false; ///< the version of the PTX is newer than the toolkit
    bool isDebugBuild = false;
};

/// The PTX of a program, and the kernels that were asked for, in that order.
struct CompiledPtx {
    std::string ptx;
    std::vector<CompiledKernel> kernels;
    Program accepted; ///< the source that NVRTC compiled: the program, or its device code alone
    std::optional<BinaryCode> binary;
};

/// `kernels` are C++ names, such as "ns::matmul<16>". `architecture` is 90 for sm_90. If the
/// program does not compile as it is, its host code is removed and the rest is compiled. Throws
/// WorkError.
CompiledPtx compileToPtx(const Program &program, const std::vector<std::string> &kernels,
                         int architecture);

/// The newest architecture that NVRTC supports and whose machine code runs on a GPU with this
/// compute capability. Throws WorkError if there is none.
int architectureFor(int computeCapability);

/// The include folders of the CUDA Toolkit that NVRTC was loaded from.
std::vector<std::filesystem::path> toolkitIncludes();

/// The option that lets a block of this size fit in a multiprocessor's 65,536 registers, however
/// many a pass adds, and that allows a thread at most `most`.
std::string registerLimitFor(std::int64_t groupSize, std::int64_t most);

/// Returns a CUBIN for the architecture that the PTX names, or for `architecture` if that is newer.
/// Only the program's options and file name are used.
std::string assemble(const std::string &ptx, const Program &program, int architecture = 0);

} // namespace kwb
