#pragma once

#include <string>

class QProcess;

// All that the engine needs of Linux.

namespace kwb {

/// Before the start: keeps the terminal's Ctrl+C from the process, and has it killed if we die.
void tieToEngine(QProcess &process);
/// Also ends what the process started, such as a driver's linker.
void killWithChildren(QProcess &process);
/// "SIGSEGV (Segmentation fault)"
std::string signalText(int signal);
/// Whether the signal came from outside, and not from a fault in the process.
bool isExternalKill(int signal);

} // namespace kwb
