#pragma once

#include "worker/faults/Operation.h"
#include "worker/faults/SourceFiles.h"

#include <deque>
#include <unordered_map>

namespace llvm {
class Instruction;
}

namespace kwb {

/// What there is to know about an instruction before it runs.
struct Site {
    enum class Kind {
        Other,
        Float,         ///< an operation that may have a floating-point fault
        SignedInteger, ///< one that must not overflow
        IntegerDivision,
        FloatTest, ///< asks whether a value is special
        Select,    ///< the built-in function
        Copy,      ///< of memory to memory
        VectorLoad,
        VectorStore,
        Barrier,
        Wait, ///< for an asynchronous copy
        Fence,
        UserCall
    };

    int number = 0;
    Kind kind = Kind::Other;
    Place place;
    Operation operation;
    std::array<double, 2> bounds{}; ///< of a cast to an integer
    bool isConstant = false;        ///< in all its operands, so that an infinity is meant
    Taint taint = 0;                ///< given out at its first fault
};

class Sites
{
public:
    explicit Sites(const SourceFiles &sources) : m_sources(sources) {}

    Site &of(const llvm::Instruction *instruction);
    const Place &placeOf(int number) const { return m_sites.at(number).place; }
    /// Of the loop that a branch goes back to the start of.
    Place loopOf(const llvm::Instruction *branch);

private:
    const SourceFiles &m_sources;
    std::deque<Site> m_sites;
    std::unordered_map<const llvm::Instruction *, Site *> m_known;
};

} // namespace kwb
