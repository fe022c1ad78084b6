#include "support/Processes.h"

#include <windows.h>

#include <tlhelp32.h>

namespace kwb::test {
namespace {

BOOL WINAPI ignoreInterrupt(DWORD /*event*/)
{
    return TRUE;
}

} // namespace

bool isAlive(qint64 process)
{
    HANDLE handle = OpenProcess(SYNCHRONIZE, FALSE, static_cast<DWORD>(process));
    if (!handle)
        return false;
    const bool runs = WaitForSingleObject(handle, 0) == WAIT_TIMEOUT;
    CloseHandle(handle);
    return runs;
}

QList<qint64> childrenOf(qint64 process)
{
    QList<qint64> children;
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
    PROCESSENTRY32W entry{sizeof entry};
    for (BOOL more = Process32FirstW(snapshot, &entry); more;
         more = Process32NextW(snapshot, &entry)) {
        // The system starts conhost.exe for a process's console.
        if (entry.th32ParentProcessID == process && lstrcmpiW(entry.szExeFile, L"conhost.exe") != 0)
            children << entry.th32ProcessID;
    }
    CloseHandle(snapshot);
    return children;
}

void interrupt(qint64 process, Interrupt /*how*/)
{
    // An event goes to every process of the sender's console, and so to the sender too.
    FreeConsole();
    if (!AttachConsole(static_cast<DWORD>(process)))
        qFatal("process %lld has no console", process);
    SetConsoleCtrlHandler(ignoreInterrupt, TRUE);
    GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0);
}

} // namespace kwb::test
