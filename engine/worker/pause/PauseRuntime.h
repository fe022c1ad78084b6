#pragma once

#include "worker/pause/FlatKernel.h"

// The code that is the same in every pausable kernel: how a block starts or resumes, how a thread
// decides to pause, and how its state moves between local memory and the block's slot.
//
// The kernel's own code meets this code at three labels. It jumps to $kwb_pause with its live
// registers stored in local memory, and with the number of the place in %kwb_resume. It jumps to
// $kwb_finish when the thread is done. And it is entered at $kwb_start, with %kwb_resume either 0
// or that number. %kwb_eager is true if the kernel is to pause as often as it can.

namespace kwb {

inline constexpr const char *pauseParameter = "kwb_pause";

/// A part of a block's shared memory.
struct SharedRegion {
    std::string address;    ///< code that puts the address in %kwb_a
    std::string size;       ///< a number or a special register
    std::int64_t bytes = 0; ///< in this launch
};

struct PauseRuntime {
    std::int64_t localBytes = 0; ///< a multiple of 4
    std::vector<SharedRegion> shared;
    bool copiesAsynchronously = false;

    /// The size of the slot for a block of that many threads.
    std::int64_t groupBytes(std::int64_t threads) const;
    /// The code that precedes the kernel's own.
    std::string prologue() const;
    /// The code at $kwb_pause and $kwb_finish.
    std::string epilogue() const;
};

/// The code of a block whose role is not Plain. It ends by jumping to one of the two labels.
std::string decisionCode(const FlatBlock &block, const std::string &pause, const std::string &next);

} // namespace kwb
