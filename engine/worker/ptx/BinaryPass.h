#pragma once

#include "common/binary/LineTables.h"
#include "worker/ptx/PtxModule.h"

// Brings the PTX of a binary, which any compiler may have written, into the form that the other
// passes expect.

namespace kwb {

/// Where the source lines of a module come from if it has no .loc directives.
struct FallbackLines {
    /// The source lines of some PTX lines, as the line tables of a CUBIN give them.
    std::map<std::int64_t, RecordedLine> recorded;
    /// The name under which findings give lines of the PTX itself, as the last resort.
    std::string ptxName;
};

/// Removes the kernels other than `kernels`, since a library's module may take minutes to assemble.
/// Replaces all debug information by one plain .loc directive for each change of line, in which
/// library code that was inlined counts as the line that called it. Returns whether the module was
/// a debug (-G) build with source lines.
bool runBinaryPass(PtxModule &module, const PtxNames &kernels, const FallbackLines &fallback);

/// The operand of a directive in the module's header: "9.0" for ".version".
std::string headerValue(const PtxModule &module, std::string_view directive);
void setHeaderValue(PtxModule &module, std::string_view directive, const std::string &value);

} // namespace kwb
