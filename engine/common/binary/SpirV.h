#pragma once

#include "common/model/Signature.h"

namespace kwb {

/// What a SPIR-V module says about itself and its kernels.
struct SpirVModule {
    std::string version; ///< such as "1.2"
    int addressBits = 64;
    std::vector<Signature> kernels;
};

bool isSpirV(std::string_view bytes);
/// Throws InputError if the module is damaged, or is not for OpenCL.
SpirVModule readSpirV(std::string_view bytes);

} // namespace kwb
