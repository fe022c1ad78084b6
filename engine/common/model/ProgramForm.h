#pragma once

#include "common/model/Names.h"

namespace kwb {

/// What a program's file holds. Every form but Source is called a binary, although PTX is text.
enum class ProgramForm {
    Source,
    Ptx,
    Cubin,
    Fatbin,
    SpirV,
    DeviceBinary ///< what an OpenCL driver gives as CL_PROGRAM_BINARIES
};
template <>
inline constexpr std::array enumNames<ProgramForm> = {"source", "ptx",    "cubin",
                                                      "fatbin", "spir-v", "device-binary"};

} // namespace kwb
