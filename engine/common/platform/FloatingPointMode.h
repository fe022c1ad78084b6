#pragma once

#include "common/model/HostTraps.h"

#include <cfenv>
#include <functional>

namespace kwb {

/// Unmasks the given floating-point traps on the calling thread and masks all others, until the
/// object is destroyed. On Linux, threads that start in the meantime inherit the mode.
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
    std::fenv_t m_previous{};
    unsigned m_previousRegister = 0; ///< on Windows, in place of m_previous
};

/// Which arithmetic trap fired, and where.
struct CaughtTrap {
    std::optional<Trap> trap; ///< empty for an integer division
    std::string library;      ///< the binary that trapped; empty for code generated at run time
    /// If `library` is part of the C or C++ runtime: the nearest other library on the call stack.
    std::string caller;
};

/// Calls `handler` on any thread that traps. The handler must not return.
void catchTraps(std::function<void(const CaughtTrap &)> handler);

} // namespace kwb
