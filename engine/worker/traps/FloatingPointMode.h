#pragma once

#include "common/model/HostTraps.h"

#include <cfenv>
#include <functional>

// All that host traps need of glibc and Linux.

namespace kwb {

/// Unmasks just these traps on this thread while it exists. Threads that start meanwhile inherit
/// them.
class FloatingPointMode
{
public:
    explicit FloatingPointMode(const std::vector<Trap> &unmasked);
    ~FloatingPointMode();
    FloatingPointMode(const FloatingPointMode &) = delete;
    FloatingPointMode &operator=(const FloatingPointMode &) = delete;

    /// Some processors, most Arm cores among them, cannot trap.
    static bool canTrap();

private:
    std::fenv_t m_before{};
};

struct CaughtTrap {
    std::optional<Trap> trap; ///< empty for an integer division
    /// The file names of the libraries on the stack, from the one that trapped outwards.
    std::vector<std::string> libraries;
};

/// On a SIGFPE, `handler` is called on the thread that trapped. It must not return.
void catchTraps(std::function<void(const CaughtTrap &)> handler);

} // namespace kwb
