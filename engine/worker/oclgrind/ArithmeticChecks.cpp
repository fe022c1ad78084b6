#include "worker/oclgrind/ArithmeticChecks.h"

#include "worker/faults/FaultMessages.h"

#include <llvm/IR/Instructions.h>

#include <cmath>

namespace kwb {
namespace {

/// Reads one lane of an operand. If the operation reduces a vector to a scalar, as dot and length
/// do, this returns a NaN lane or else the largest lane, since that lane decides the fault.
double floatAt(const oclgrind::TypedValue &value, unsigned lane, unsigned resultLanes)
{
    if (value.num == resultLanes || value.num == 1)
        return value.getFloat(std::min(lane, value.num - 1));
    double largest = 0;
    for (unsigned each = 0; each < value.num && !std::isnan(largest); ++each)
        largest =
            std::abs(value.getFloat(each)) <= std::abs(largest) ? largest : value.getFloat(each);
    return largest;
}

/// Reads one lane of each operand. A scalar operand has the same value in every lane.
std::array<double, 3> operandsAt(const Step &step, unsigned lane)
{
    std::array<double, 3> operands{0, step.site.bounds[0], step.site.bounds[1]};
    for (int i = 0; i < step.site.operation.operands; ++i) {
        const oclgrind::TypedValue operand = step.operand(i);
        const unsigned at = std::min(lane, operand.num - 1);
        if (step.instruction.getOperand(i)->getType()->isFPOrFPVectorTy())
            operands[i] = floatAt(operand, lane, laneCount(&step.instruction));
        else
            operands[i] = step.site.isUnsigned ? static_cast<double>(operand.getUInt(at))
                                               : static_cast<double>(operand.getSInt(at));
    }
    return operands;
}

/// Applies the rounding mode in a conversion's name. The default mode rounds towards zero, and
/// needs no rounding here because the bounds of the valid values already allow for it.
double roundedFor(const std::string &conversion, double value)
{
    if (conversion.ends_with("_rte"))
        return std::nearbyint(value);
    if (conversion.ends_with("_rtp"))
        return std::ceil(value);
    return conversion.ends_with("_rtn") ? std::floor(value) : value;
}

void checkFloats(const Step &step, const oclgrind::TypedValue &result, LaneTaints &taints)
{
    const Operation &operation = step.site.operation;
    const bool toInteger = operation.kind == OperationKind::ToInteger;
    for (unsigned lane = 0; lane < laneCount(&step.instruction); ++lane) {
        const double value = toInteger ? 0 : result.getFloat(lane);
        if ((std::isfinite(value) && value != 0) || step.taintPool.isGarbage(taints[lane]))
            continue;
        const std::array<double, 3> operands = operandsAt(step, lane);
        const FloatFault fault = faultOf(
            operation.kind, toInteger ? roundedFor(operation.name, operands[0]) : operands[0],
            operands[1], operands[2], value);
        if (fault != FloatFault::None && !(step.site.isConstant && std::isinf(value)))
            taints[lane] |= step.reportIfUsed(toFault(fault),
                                              [&] { return operation.describe(fault, operands); });
    }
}

void checkIntegers(const Step &step, const oclgrind::TypedValue &result, LaneTaints &taints)
{
    const unsigned opcode = step.instruction.getOpcode();
    const bool divides = step.site.kind == Site::Kind::IntegerDivision;
    const bool isSigned = opcode != llvm::Instruction::UDiv && opcode != llvm::Instruction::URem;
    for (unsigned lane = 0;
         lane < laneCount(&step.instruction) && !step.taintPool.isGarbage(taints[lane]); ++lane) {
        const oclgrind::TypedValue left = step.operand(0);
        const std::int64_t a =
            isSigned ? left.getSInt(lane) : static_cast<std::int64_t>(left.getUInt(lane));
        const std::int64_t b = step.operand(1).getSInt(lane);
        const auto describe = [&] { return step.site.operation.describe(a, b); };
        if (divides && b == 0) {
            step.report(Fault::IntegerDivByZero, describe());
            taints[lane] |= TaintPool::reported;
            continue;
        }
        __int128_t exact = result.getSInt(lane);
        if (opcode == llvm::Instruction::Mul || (opcode == llvm::Instruction::SDiv && b == -1))
            exact = __int128_t{a} * b;
        else if (!divides)
            exact = opcode == llvm::Instruction::Add ? __int128_t{a} + b : __int128_t{a} - b;
        // INT_MIN % -1 is undefined because the quotient overflows, and a CPU traps on it.
        const bool quotientOverflows = opcode == llvm::Instruction::SRem && b == -1 &&
                                       a == -(__int128_t{1} << (8 * result.size - 1));
        if (exact != result.getSInt(lane) || quotientOverflows)
            taints[lane] |= step.reportIfUsed(Fault::IntegerOverflow, describe);
    }
}

/// Reports a call to a built-in function whose result is undefined for its arguments.
void checkDomain(const Step &step, LaneTaints &taints)
{
    const FunctionDomain &domain = *step.site.domain;
    for (unsigned lane = 0; lane < laneCount(&step.instruction); ++lane) {
        const std::array<double, 3> operands = operandsAt(step, lane);
        if (domain.excludes(operands, step.site.isUnsigned) &&
            !step.taintPool.isGarbage(taints[lane]))
            taints[lane] |= step.reportIfUsed(
                domain.fault, [&] { return domain.describe(step.site.operation.text(operands)); });
    }
}

void checkLaneIndex(const Step &step, LaneTaints &taints)
{
    const bool writes = llvm::isa<llvm::InsertElementInst>(step.instruction);
    const std::int64_t index = step.operand(writes ? 2 : 1).getSInt();
    const std::int64_t lanes = laneCount(step.instruction.getOperand(0));
    if (index >= 0 && index < lanes)
        return;
    step.report(Fault::OutOfBounds, outsideVector(index, lanes, writes));
    taints[0] |= TaintPool::reported;
}

} // namespace

void checkArithmetic(const Step &step, const oclgrind::TypedValue &result, LaneTaints &taints)
{
    const Site::Kind kind = step.site.kind;
    if (step.site.domain)
        checkDomain(step, taints);
    if (kind == Site::Kind::Float && !step.site.place.file.empty())
        checkFloats(step, result, taints);
    else if (kind == Site::Kind::SignedInteger || kind == Site::Kind::IntegerDivision)
        checkIntegers(step, result, taints);
    else if (kind == Site::Kind::VariableLaneIndex)
        checkLaneIndex(step, taints);
}

Taint checkHalfStore(const Step &step, const LaneTaints &taints, const std::uint8_t *halves)
{
    const oclgrind::TypedValue operand = step.operand(0);
    Taint found = 0;
    for (unsigned lane = 0; lane < operand.num; ++lane) {
        const double value = operand.getFloat(lane);
        const Number half =
            load(Scalar::Half, reinterpret_cast<const char *>(halves) + 2 * std::size_t{lane});
        const FloatFault fault = faultOf(OperationKind::Power, value, 0, 0, toDouble(half));
        if (fault != FloatFault::None && !step.taintPool.isGarbage(taints[lane]))
            found |= step.reportIfUsed(
                toFault(fault), [&] { return step.site.operation.describe(fault, {value}); });
    }
    return found;
}

} // namespace kwb
