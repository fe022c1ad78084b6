#pragma once

#include "common/binary/Cubin.h"

// Reads the DWARF line tables of a CUBIN that was built with -lineinfo or -G.

namespace kwb {

/// A line of a source file, under the path that the compiler recorded.
struct RecordedLine {
    std::string path;
    std::int64_t line = 0;
};

/// The paths of the source files that the line table names.
std::vector<std::string> recordedPaths(const Cubin &cubin);

/// The source line of each line of Cubin::ptx() that became machine code. Library code that was
/// inlined counts as the line that called it. One table gives the PTX line of each machine
/// instruction and another its source line, and this function joins the two.
std::map<std::int64_t, RecordedLine> sourceLinesOfPtx(const Cubin &cubin);

} // namespace kwb
