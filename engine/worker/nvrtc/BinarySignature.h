#pragma once

#include "common/binary/Cubin.h"
#include "worker/nvrtc/CudaCompiler.h"

namespace kwb {

/// Puts a kernel's signature together from all that a binary tells: the sizes that `cubin` has
/// recorded, the uses in `module` if that defines the kernel, the types in a mangled symbol, and
/// the names in a source file that was found.
CompiledKernel describeBinaryKernel(const Program &program, const std::string &symbol,
                                    const PtxModule &module, const std::optional<Cubin> &cubin);

} // namespace kwb
