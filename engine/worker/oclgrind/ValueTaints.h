#pragma once

#include "worker/oclgrind/Sites.h"

#include <span>

namespace oclgrind {
class WorkItem;
}

namespace kwb {

/// A taint for each lane of a vector. A taint is a bit mask that says which faults a value was
/// computed from. A value that is not a vector uses only the first lane.
using LaneTaints = std::array<Taint, 16>;

/// Assigns a taint bit to each instruction (Site) that has a fault. The bits are reused when they
/// run out.
class TaintPool
{
public:
    /// The taint of a meaningless value, such as the result of an out-of-bounds read, whose fault
    /// has been reported already, whether or not the kernel uses the value.
    static constexpr Taint reported = Taint{1} << 30;

    Taint taintOf(Site &site);
    /// Turns off the arithmetic checks for values with this taint, which are meaningless.
    void markAsGarbage(Taint taint) { m_garbage |= taint; }
    bool isGarbage(Taint taint) const { return (taint & m_garbage) != 0; }

private:
    int m_assignedCount = 0;
    Taint m_garbage = reported;
};

/// Tracks which of one work-item's LLVM values were computed from a fault.
class ValueTaints
{
public:
    bool isEmpty() const { return m_tainted.empty(); }
    LaneTaints of(const llvm::Value *value) const;
    /// The union of the taints of all lanes.
    Taint anyOf(const llvm::Value *value) const;
    Taint ofOperands(const llvm::Instruction &instruction) const;
    void set(const llvm::Value *value, const LaneTaints &lanes);

    /// Returns the taints that the result of an instruction that has just run inherits from its
    /// operands. A lane that the instruction does not select, or masks to zero, passes on nothing.
    LaneTaints propagate(const llvm::Instruction &instruction, const Site &site,
                         const oclgrind::WorkItem &item) const;

private:
    LaneTaints propagateSelect(const llvm::Value *condition, const llvm::Value *ifSet,
                               const llvm::Value *ifClear, const oclgrind::WorkItem &item) const;
    LaneTaints propagateShuffle(const llvm::Instruction &instruction) const;
    LaneTaints propagateShuffleCall(const llvm::Instruction &call,
                                    const oclgrind::WorkItem &item) const;
    LaneTaints propagateByLane(const llvm::Instruction &instruction,
                               const oclgrind::WorkItem &item) const;

    std::unordered_map<const llvm::Value *, LaneTaints> m_tainted;
};

Taint unionOf(std::span<const Taint> taints);
unsigned laneCount(const llvm::Value *value);

} // namespace kwb
