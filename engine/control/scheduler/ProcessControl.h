#pragma once

#include <string>

class QProcess;

// What the engine needs of Linux to start and end processes.

namespace kwb {

enum class Ending { Killed, Asked };

/// Before the start: keeps the terminal, with its Ctrl+C and its prompts, from the process, and has
/// it ended if we die.
void tieToEngine(QProcess &process, Ending ending = Ending::Killed);
/// Lets it tidy up first.
void terminateWithChildren(QProcess &process);
/// Also ends what the process started, such as a driver's linker.
void killWithChildren(QProcess &process);
/// "SIGSEGV (Segmentation fault)"
std::string signalText(int signal);
/// Whether the signal came from outside, and not from a fault in the process.
bool isExternalKill(int signal);

} // namespace kwb
