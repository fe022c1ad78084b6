#pragma once

#include "worker/faults/FaultLog.h"

#include <map>

// What a rewriter found in a program, and where it put its counters. The PTX pass and the OpenCL C
// rewriter both produce a CodeMap, and all later work is the same for the two.

namespace kwb {

inline constexpr int warpLanes = 32;

/// What one work-item does when it runs a piece of code once.
struct Effort {
    // The usual number of machine instructions of operations that a GPU has no instruction for.
    static constexpr int division = 12;
    static constexpr int mathFunction = 20;

    std::int64_t instructions = 0;
    std::int64_t integerOperations = 0;
    std::int64_t flops = 0;
    std::int64_t doubleFlops = 0;
    std::int64_t matrixFlops = 0;
    std::int64_t doubleInstructions = 0;
    std::int64_t doubleConversions = 0; ///< between float and double

    /// Adds an operation of `cost` instructions that does `count` floating-point operations.
    void addFloating(std::int64_t count, std::int64_t cost, bool isDouble)
    {
        instructions += cost;
        flops += count;
        doubleFlops += isDouble ? count : 0;
        doubleInstructions += isDouble ? cost : 0;
    }
};

/// The code of one source line within one block. A block is code that has one counter, because a
/// work-item runs either all of it or none.
struct CodePiece {
    static constexpr int noCopy = -1;

    SourceLocation place;
    int block = 0;
    /// A line's code may exist several times, as in two instances of a template. The line ran as
    /// often as the busiest piece of each copy, added up. A piece of noCopy does not count.
    int copy = noCopy;
    Effort effort;
};

/// OpenCL's names: Local is CUDA's shared memory, and Private is CUDA's local memory. Where a
/// Generic access goes is known only when it runs.
enum class MemorySpace { Global, Local, Private, Image, Generic };
inline constexpr int knownSpaces = static_cast<int>(MemorySpace::Generic);

/// A place in the code that accesses memory.
struct AccessSite {
    enum class Kind { Load, Store, Atomic };

    SourceLocation place;
    int block = 0;
    MemorySpace space = MemorySpace::Global;
    Kind kind = Kind::Load;
    int bytes = 4;     ///< that one instruction moves for one lane; at most 16
    int parts = 1;     ///< the instructions that a larger object takes, at consecutive addresses
    int usedBytes = 4; ///< of all parts; fewer if only some components of a vector are used
    int lanes = warpLanes; ///< only this many of the first lanes give an address
    /// An atomic addition of integers, which is done once for a warp whose lanes share an address.
    bool isSum = false;
    bool addsOne = false; ///< in local memory, lanes that share an address then do not wait
    /// OpenCL: the size of the private array, which the compiler may yet keep in registers.
    std::int64_t arrayBytes = 0;
    bool isFollowed = true; ///< its addresses can be recorded

    bool hasAddresses() const
    {
        return isFollowed && space != MemorySpace::Private && space != MemorySpace::Image;
    }
};

/// OpenCL: a point that a work-item notes in its trace as it passes.
struct TraceMark {
    int block = -1;         ///< the block that begins here, if any
    std::vector<int> sites; ///< the accesses to the address that is noted here
};

/// The blocks, lines and accesses of a rewritten program.
struct CodeMap {
    int blocks = 0;
    std::vector<CodePiece> pieces;
    std::vector<AccessSite> sites;
    /// Whether the code sees the GPU's own warps. If not, work-items leave traces of `marks`, from
    /// which the host forms warps.
    bool hasRealWarps = false;
    /// Ordered so that the lanes of a warp that have the lowest mark ahead of them run first.
    std::vector<TraceMark> marks;
    bool isAsWritten = true; ///< the compiler has not unrolled, merged or removed lines
    /// For each kernel, the private memory that its arrays take. The rest holds spills.
    std::map<std::string, std::int64_t> arrayBytes;
    std::vector<std::string> remarks; ///< sentences on what is not counted
};

} // namespace kwb
