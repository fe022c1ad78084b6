#include "worker/oclgrind/ValueTaints.h"
#include "worker/oclgrind/OclgrindHeaders.h"

#include <llvm/IR/Instructions.h>

#include <bit>
#include <numeric>

namespace kwb {

Taint unionOf(std::span<const Taint> taints)
{
    return std::accumulate(taints.begin(), taints.end(), Taint(), std::bit_or());
}

unsigned laneCount(const llvm::Value *value)
{
    const auto *vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
    return vector ? std::min<unsigned>(vector->getNumElements(), std::tuple_size_v<LaneTaints>) : 1;
}

Taint TaintPool::taintOf(Site &site)
{
    if (site.taint == 0)
        site.taint = Taint{1} << (m_assignedCount++ % std::countr_zero(reported));
    return site.taint;
}

LaneTaints ValueTaints::of(const llvm::Value *value) const
{
    const auto found = m_tainted.find(value);
    return found != m_tainted.end() ? found->second : LaneTaints();
}

Taint ValueTaints::anyOf(const llvm::Value *value) const
{
    return isEmpty() ? 0 : unionOf(of(value));
}

Taint ValueTaints::ofOperands(const llvm::Instruction &instruction) const
{
    Taint all = 0;
    for (const llvm::Use &operand : instruction.operands())
        all |= anyOf(operand);
    return all;
}

void ValueTaints::set(const llvm::Value *value, const LaneTaints &lanes)
{
    if (unionOf(lanes) != 0)
        m_tainted[value] = lanes;
    else if (!isEmpty())
        m_tainted.erase(value);
}

LaneTaints ValueTaints::propagateSelect(const llvm::Value *condition, const llvm::Value *ifSet,
                                        const llvm::Value *ifClear,
                                        const oclgrind::WorkItem &item) const
{
    const oclgrind::TypedValue test = item.getOperand(condition);
    LaneTaints lanes{};
    for (unsigned lane = 0; lane < laneCount(ifSet); ++lane) {
        const unsigned at = std::min(lane, test.num - 1);
        lanes[lane] = of(condition)[at] | of(test.getUInt(at) != 0 ? ifSet : ifClear)[lane];
    }
    return lanes;
}

LaneTaints ValueTaints::propagateShuffle(const llvm::Instruction &instruction) const
{
    const unsigned count = laneCount(instruction.getOperand(0));
    LaneTaints lanes{};
    for (unsigned lane = 0; lane < laneCount(&instruction); ++lane) {
        if (const int from = llvm::cast<llvm::ShuffleVectorInst>(instruction).getMaskValue(lane);
            from >= 0)
            lanes[lane] = of(instruction.getOperand(from / count))[from % count];
    }
    return lanes;
}

LaneTaints ValueTaints::propagateShuffleCall(const llvm::Instruction &call,
                                             const oclgrind::WorkItem &item) const
{
    const unsigned sources = llvm::cast<llvm::CallInst>(call).arg_size() - 1;
    const unsigned count = laneCount(call.getOperand(0));
    const llvm::Value *mask = call.getOperand(sources);
    LaneTaints lanes = of(mask);
    for (unsigned lane = 0; lane < laneCount(&call); ++lane) {
        const auto from = static_cast<unsigned>(item.getOperand(mask).getUInt(lane));
        lanes[lane] |= of(call.getOperand(from / count % sources))[from % count];
    }
    return lanes;
}

LaneTaints ValueTaints::propagateByLane(const llvm::Instruction &instruction,
                                        const oclgrind::WorkItem &item) const
{
    const unsigned count = laneCount(&instruction);
    LaneTaints lanes{};
    for (const llvm::Use &operand : instruction.operands()) {
        const LaneTaints given = of(operand);
        for (unsigned lane = 0; lane < count; ++lane)
            lanes[lane] |= laneCount(operand) == count ? given[lane] : unionOf(given);
    }
    // With & and *, a zero that does not itself come from a fault makes the other operand
    // irrelevant, so the result inherits no fault from that operand. Clang also compiles ?: on
    // vectors to such masks.
    const bool canMask = instruction.getOpcode() == llvm::Instruction::And ||
                         instruction.getOpcode() == llvm::Instruction::Mul;
    for (unsigned side = 0; side < 2 && canMask; ++side) {
        const llvm::Value *mask = instruction.getOperand(side);
        for (unsigned lane = 0; lane < count; ++lane) {
            if (of(mask)[lane] == 0 && item.getOperand(mask).getUInt(lane) == 0)
                lanes[lane] = 0;
        }
    }
    return lanes;
}

LaneTaints ValueTaints::propagate(const llvm::Instruction &instruction, const Site &site,
                                  const oclgrind::WorkItem &item) const
{
    if (ofOperands(instruction) == 0 || site.kind == Site::Kind::FloatTest)
        return {};
    const auto operand = [&](unsigned index) { return instruction.getOperand(index); };
    const auto laneAt = [&](unsigned index) {
        return item.getOperand(operand(index)).getUInt() % std::tuple_size_v<LaneTaints>;
    };
    if (site.kind == Site::Kind::Select)
        return propagateSelect(operand(2), operand(1), operand(0), item);
    if (site.kind == Site::Kind::Shuffle)
        return propagateShuffleCall(instruction, item);

    switch (instruction.getOpcode()) {
    case llvm::Instruction::Select:
        return propagateSelect(operand(0), operand(1), operand(2), item);
    case llvm::Instruction::PHI:
        return of(llvm::cast<llvm::PHINode>(instruction)
                      .getIncomingValueForBlock(item.getPreviousBlock()));
    case llvm::Instruction::ExtractElement:
        return {of(operand(0))[laneAt(1)] | anyOf(operand(1))};
    case llvm::Instruction::InsertElement: {
        LaneTaints lanes = of(operand(0));
        lanes[laneAt(2)] = anyOf(operand(1)) | anyOf(operand(2));
        return lanes;
    }
    case llvm::Instruction::ShuffleVector:
        return propagateShuffle(instruction);
    default:
        return propagateByLane(instruction, item);
    }
}

} // namespace kwb
