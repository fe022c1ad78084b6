#pragma once

#include "worker/faults/FunctionDomain.h"
#include "worker/faults/Operation.h"
#include "worker/faults/SourceFiles.h"

#include <deque>
#include <unordered_map>

namespace llvm {
class Instruction;
class Value;
} // namespace llvm

namespace kwb {

/// An index into an array that is a row of another, or a member of a struct.
struct InnerIndex {
    const llvm::Value *index = nullptr;
    std::int64_t length = 0;
    /// The access has the form `tile[0][i]`, which is often meant to index all rows as one array.
    bool isInFirstRow = false;
};

/// What an instruction requires of an address that it reads or writes.
struct AddressRules {
    std::int64_t alignment = 1;
    std::vector<InnerIndex> innerIndices;
};

/// An instruction of the kernel, with the facts about it that are the same every time that it runs.
/// They decide which faults the plugin looks for there.
struct Site {
    enum class Kind {
        Other,
        Float,         ///< an operation that may have a floating-point fault
        SignedInteger, ///< signed +, - or *, which must not overflow
        IntegerDivision,
        Shift,
        VariableLaneIndex, ///< selects a vector's component by a variable index
        FloatStore,
        FloatTest, ///< tests for NaN or infinity
        Select,    ///< the built-in function select()
        Shuffle,   ///< the built-in functions shuffle() and shuffle2()
        Copy,      ///< copies memory to memory, as the assignment of a struct does
        VectorLoad,
        VectorStore,
        HalfStore,
        AsyncCopy,
        ImageAccess, ///< read_image or write_image
        // Barrier and all later kinds affect the flow of control, and have no result to check.
        Barrier,
        Wait, ///< waits for an asynchronous copy
        Fence,
        UserCall
    };

    int number = 0; ///< counts the instructions in the order in which they first run
    Kind kind = Kind::Other;
    SourceLocation place;
    Operation operation;
    std::array<double, 2> bounds{}; ///< for a cast to an integer: the range of valid values
    bool isConstant = false;        ///< all operands are constant, so an infinity is intended
    bool isUnsigned = false;        ///< a built-in function's first argument is unsigned
    const FunctionDomain *domain = nullptr;
    AddressRules reads;
    AddressRules writes;
    /// The instruction loads the value that an atomic_cmpxchg then expects to find. That call fails
    /// if the value is stale, so the load counts as atomic in the search for races.
    bool isVerifiedByExchange = false;
    /// The bit that marks a bad result of this instruction, and every value computed from that
    /// result. It is 0 until the instruction first has a fault.
    Taint taint = 0;
};

/// Classifies each instruction when it first runs, and caches the resulting Site.
class Sites
{
public:
    explicit Sites(const SourceFiles &sources) : m_sources(sources) {}

    Site &of(const llvm::Instruction *instruction);
    const SourceLocation &locationOf(int number) const { return m_sites.at(number).place; }
    /// Returns the line of the loop that a backward branch belongs to.
    SourceLocation loopOf(const llvm::Instruction *branch);

private:
    const SourceFiles &m_sources;
    std::deque<Site> m_sites;
    std::unordered_map<const llvm::Instruction *, Site *> m_known;
};

} // namespace kwb
