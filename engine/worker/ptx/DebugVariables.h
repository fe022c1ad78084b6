#pragma once

#include "worker/trail/TracedMemory.h"

namespace kwb {

/// The source's variables in a debug (-G) build of PTX, by the place where each is kept.
struct DebugVariables {
    /// The variables of one function.
    struct Function {
        std::map<std::string, NamedMemory> inRegisters; ///< a variable may have several registers
        std::vector<NamedMemory> inFrame;               ///< their addresses count from %SP
    };

    std::map<std::string, Function> functions;    ///< by symbol
    std::map<std::string, NamedMemory> atSymbols; ///< in shared, constant or global memory

    /// Reads the DWARF sections of a module's text. If they are missing or damaged, there are no
    /// variables.
    static DebugVariables of(std::string_view ptx);
};

} // namespace kwb
