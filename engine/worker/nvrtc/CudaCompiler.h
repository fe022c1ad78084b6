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

/// The PTX of a program, and the kernels that were asked for, in that order.
struct CompiledPtx {
    std::string ptx;
    std::vector<CompiledKernel> kernels;
    Program accepted; ///< the source that NVRTC compiled: the program, or its device code alone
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

/// Returns a CUBIN for the architecture that the PTX names. Only the program's options and file
/// name are used.
std::string assemble(const std::string &ptx, const Program &program);

} // namespace kwb
