// A normal exit kills the other threads and then unloads the DLLs. If a thread was just ending, it
// dies holding a lock of winpthreads, for which the C++ library's DLL then waits for ever. So the
// linker sends exit() here, which cleans up the program but leaves the DLLs alone.

#include "common/platform/windows/base/Win32.h"

#include <process.h>

extern "C" void __wrap_exit(int status)
{
    _cexit();
    TerminateProcess(GetCurrentProcess(), status);
}
