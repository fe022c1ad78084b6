#pragma once

#include "worker/profile/CodeMap.h"

namespace kwb {

/// The OpenCL C that goes before a counting program. Each work-item has a `kwb_tally`, which it
/// sets up with kwb_begin() and adds to the launch's counters with kwb_end(). In between:
/// - kwb_block(tally, block, mark) counts a block;
/// - kwb_mark(tally, mark, address) adds to the trace, if the work-item leaves one;
/// - kwb_global(), kwb_local() and kwb_generic(tally, mark, pointer) do that for a pointer, and
///   return the pointer.
///
/// `marksOfBlocks` has the number of marks that a work-item passes in each block.
std::string countingRuntime(const CodeMap &code, const std::vector<std::int64_t> &marksOfBlocks);

} // namespace kwb
