#pragma once

#include "worker/ptx/ControlFlowGraph.h"

// The form in which the pause pass edits a kernel: one function of basic blocks, without scopes,
// vector registers, or calls of functions that may pause.

namespace kwb {

/// The one array that holds all of a pausable kernel's local memory.
inline constexpr const char *pauseLocalArray = "kwb_local";
/// The array starts with a few bytes for the pass's own use.
inline constexpr std::int64_t pauseLocalHeaderBytes = 16;

struct FlatBlock {
    /// A block with a role other than Plain has no code and one target. A thread may pause there.
    enum class Role {
        Plain,
        DeadlineTest, ///< pauses if the deadline has passed, and resumes at its target
        BarrierGuard, ///< is a barrier, and pauses if a thread of the block has paused
        WarpGuard     ///< pauses if a lane that the next instruction needs has paused
    };

    std::vector<PtxStatement> code; ///< without the branch that ends it
    /// Indices of blocks. Without any, the thread is finished.
    std::vector<std::size_t> targets;
    /// The predicate that selects the first of two targets, the index of a table's target, the
    /// barrier's number, or the warp's mask.
    std::string operand;
    bool isTable = false;
    Role role = Role::Plain;
    std::size_t place =
        0; ///< blocks are printed in the order of their places, then of their indices
};

/// A loop that is entered only at its header.
struct FlatLoop {
    std::size_t header = 0;
    std::set<std::size_t> blocks;  ///< with those of inner loops
    std::set<std::size_t> latches; ///< the blocks that branch back to the header
};

struct FlatLoops {
    std::vector<FlatLoop> loops; ///< an inner loop comes before the loops around it
    /// The branches that close the cycles with several entries, each as its block and its target.
    std::vector<std::pair<std::size_t, std::size_t>> otherCycles;
};

struct FlatKernel {
    std::vector<FlatBlock> blocks; ///< the first is the entry, and no branch leads to it
    PtxFunction function;          ///< has the registers, and no statements
    PtxNames sharedDeclarations;   ///< from the kernel's own body
    std::int64_t localBytes = pauseLocalHeaderBytes;
    std::int64_t localAlignment = 16;
    std::vector<const PtxFunction *> called; ///< all that the remaining calls may reach

    std::string newRegister(const std::string &type);
    /// Returns the index of the block.
    std::size_t add(FlatBlock block);
    /// For each block, the registers that are live on entry.
    std::vector<RegisterSet> liveRegisters() const;
    FlatLoops findLoops() const;
    /// The statements that write each register. Editing the blocks invalidates them.
    std::map<std::string, std::vector<const PtxStatement *>> definitions() const;
};

/// A variable or a parameter in memory.
struct PtxDeclaration {
    std::string name;
    std::int64_t bytes = 0; ///< 0 for an array without a size
    std::int64_t alignment = 1;

    /// Reads text like ".shared .align 4 .b8 tile[256];". Throws PassDeclined.
    static PtxDeclaration parse(std::string_view text);
};

std::vector<PtxStatement> parseStatements(std::string_view code);
/// Whether the assembler may fuse the instruction with another, because it states no rounding.
bool isFusable(const PtxStatement &statement, std::string_view name);

/// Inlines the functions that have loops or that synchronise. Throws PassDeclined.
FlatKernel flattenKernel(const PtxModule &module, const PtxFunction &kernel);
/// Replaces each barrier with a BarrierGuard, and puts a WarpGuard before warp operations.
void addSyncGuards(FlatKernel &kernel);
/// Puts a DeadlineTest in each loop that may be long. Returns whether there was any.
bool addDeadlineTests(FlatKernel &kernel);

} // namespace kwb
