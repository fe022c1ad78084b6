#pragma once

#include "worker/ptx/PtxModule.h"

#include <functional>

namespace kwb {

/// Replaces the calls to small functions by their bodies. A debug build has a call for every helper
/// and math function, and the assembler inlines none of them. Only functions that `mayInline`
/// accepts are inlined. The bodies keep their own names in nested scopes, so no pass that analyses
/// registers may follow this one.
void runInlinePass(PtxModule &module, const std::function<bool(const PtxFunction &)> &mayInline);

} // namespace kwb
