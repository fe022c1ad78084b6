// Lets the program run with floating-point traps unmasked, as Delphi and some numerical programs
// do.
#pragma once

#include "guards.h"

/// Chooses the traps that DriverCall (guards.h) unmasks, and installs a handler that reports them.
/// Call this before the first call into the driver, because the driver's threads keep the
/// floating-point mode that they start with.
inline void prepareTraps(int traps)
{
    hostTraps = traps;
    // A cached build would skip the compiler, and so hide a trap in the compiler.
    setEnvironment("POCL_KERNEL_CACHE", "0");
    setEnvironment("MESA_SHADER_CACHE_DISABLE", "true");
    setEnvironment("CUDA_CACHE_DISABLE", "1");

    onTrap([](const std::string &what) {
        finish("host-fp-trap", what + ", in the " + stage + " stage");
    });
}
