#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kwb {

/// What the pause pass made of one launch's kernel. Past a deadline, the threads of a pausable
/// kernel save their state and return, and the next launch resumes them. A kernel without a long
/// loop needs no pausing, and has neither `ptx` nor `whyNot`.
struct PausableKernel {
    std::string ptx;    ///< the whole rewritten module
    std::string symbol; ///< the kernel in `ptx`, with a further parameter for the saved state
    std::int64_t groupBytes = 0; ///< the size of one work-group's saved state
    /// Why the kernel was declined. The text follows the kernel's name, as in "uses clusters".
    std::string whyNot;
    /// The functions whose loops cannot pause, because they recurse or are called by address.
    std::vector<std::string> unpausedFunctions;

    bool pauses() const { return !ptx.empty(); }
};

} // namespace kwb
