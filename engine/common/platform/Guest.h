#pragma once

#include "common/model/HostTraps.h"

#include <cfenv>
#include <cstdint>

// Services for a library that runs inside someone else's program, and must not disturb it.

namespace kwb {

std::int64_t ownProcessId();
/// The file name of the running program, without its folder.
std::string ownProgramName();
/// Calls `action` in each child that the process forks.
void onForkInChild(void (*action)());

/// The floating-point traps that are unmasked on the calling thread.
std::vector<Trap> unmaskedTraps();

/// Masks all floating-point traps on the calling thread until the object is destroyed, and then
/// restores the mode and the exception flags.
class MaskedTraps
{
public:
    MaskedTraps() { std::feholdexcept(&m_previous); }
    ~MaskedTraps() { std::fesetenv(&m_previous); }
    MaskedTraps(const MaskedTraps &) = delete;
    MaskedTraps &operator=(const MaskedTraps &) = delete;

private:
    std::fenv_t m_previous{};
};

/// An operating system's handle, such as a file descriptor, that a helper program can inherit.
using SystemHandle = int;
void closeHandle(SystemHandle handle);
/// Runs a program without input or output, and waits for it to end. The program inherits `handles`,
/// and the environment without the variable `withoutVariable`.
void runHelper(const std::vector<std::string> &command, const std::vector<SystemHandle> &handles,
               std::string_view withoutVariable);

} // namespace kwb
