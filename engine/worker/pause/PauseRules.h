#pragma once

#include "worker/ptx/PtxModule.h"

// Says which instructions synchronise threads, and which code cannot be paused safely. The reason
// in a PassDeclined follows the kernel's name in a sentence.

namespace kwb {

struct FlatKernel;

/// The number of the barrier, if the instruction makes the whole block wait.
std::optional<std::string> barrierOf(const PtxStatement &statement);
/// The mask of the lanes, if the instruction makes lanes of a warp wait for each other.
std::optional<std::string> warpMaskOf(const PtxStatement &statement);
/// Whether it is a tensor core instruction, which all lanes of a warp must run together.
bool isMatrixOperation(const PtxStatement &statement);
/// Whether other threads must notice when a thread does not reach the instruction.
bool concernsOtherThreads(const PtxStatement &statement);
/// Whether the function has a loop of its own, and is not a short routine of the math library.
bool hasOwnLoop(const PtxFunction &function);
bool isRecursive(const PtxModule &module, const PtxFunction &function);

/// Throws PassDeclined unless pausing is known to keep the meaning of the kernel `symbol`, of which
/// `flat` is the form with its guards.
void requirePausable(const PtxModule &module, std::string_view symbol, const FlatKernel &flat);

} // namespace kwb
