#include "worker/oclgrind/ShiftChecker.h"

#include "worker/faults/FaultMessages.h"
#include "worker/oclgrind/DataFlow.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace kwb {
namespace {

/// Returns a shift's count before Clang's masking instruction, named "shl.mask" or "shr.mask".
const llvm::Value *unmaskedCount(const llvm::Instruction &shift)
{
    const auto *mask = llvm::dyn_cast<llvm::BinaryOperator>(shift.getOperand(1));
    return mask && mask->getName().contains(".mask") ? mask->getOperand(0) : nullptr;
}

/// Whether `|` or `|=` combines this shift with an opposite shift of the same value.
bool isHalfOfRotation(const llvm::Instruction &shift)
{
    const auto isOpposite = [&](const llvm::Value *value) {
        const auto *other = llvm::dyn_cast<llvm::Instruction>(value);
        return other && other->isShift() && other->getOpcode() != shift.getOpcode() &&
               isSameExpression(other->getOperand(0), shift.getOperand(0));
    };
    return llvm::any_of(llvm::instructions(shift.getFunction()), [&](const auto &each) {
        if (each.getOpcode() != llvm::Instruction::Or)
            return false;
        const auto parts = dependenciesOf(&each, llvm::Instruction::Or);
        return parts.contains(&shift) && llvm::any_of(parts, isOpposite);
    });
}

/// Whether the value's only use converts it to 64 bits, possibly after `- 1` or `~` to form a mask.
bool isWidenedAtOnce(const llvm::Value &value)
{
    if (!value.hasOneUse())
        return false;
    const llvm::User *user = value.user_back();
    if (llvm::isa<llvm::ZExtInst, llvm::SExtInst>(user))
        return user->getType()->isIntegerTy(64) && !user->getName().startswith("idx");
    const auto *operation = llvm::dyn_cast<llvm::BinaryOperator>(user);
    return operation && operation->getOpcode() != llvm::Instruction::And &&
           llvm::isa<llvm::Constant>(user->getOperand(1)) && isWidenedAtOnce(*user);
}

/// Returns the constant of at most 64 by which a division or a right shift divides, or else 0.
std::int64_t constantDivisorOf(const llvm::Instruction &instruction)
{
    const auto *constant = instruction.isBinaryOp()
                               ? llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(1))
                               : nullptr;
    if (!constant || constant->getZExtValue() > 64)
        return 0;
    const std::int64_t value = constant->getSExtValue();
    const unsigned opcode = instruction.getOpcode();
    if (opcode == llvm::Instruction::UDiv || opcode == llvm::Instruction::SDiv)
        return value;
    return instruction.isShift() && opcode != llvm::Instruction::Shl && value <= 6 ? 1 << value : 0;
}

/// Whether the count is a position in an array of bits: the program divides the count by the width
/// to select a word, or computes the count from a word's index.
bool isBitArrayPosition(const llvm::Module &program, const llvm::Value *count, std::int64_t width)
{
    const std::vector<LinearTerm> terms = linearTerms(count);
    const auto selectsWord = [&](const llvm::Instruction &each) {
        const std::int64_t divisor = constantDivisorOf(each);
        return divisor > 1 && llvm::any_of(linearTerms(each.getOperand(0)), [&](const auto &part) {
                   return llvm::any_of(terms, [&](const LinearTerm &term) {
                       return term.source == part.source &&
                              std::abs(term.factor) * divisor == std::abs(part.factor) * width;
                   });
               });
    };
    return (terms.size() > 2 && terms[0].factor % width != 0 &&
            llvm::any_of(terms, [&](const LinearTerm &term) { return term.factor == width; })) ||
           llvm::any_of(program, [&](const llvm::Function &function) {
               return llvm::any_of(llvm::instructions(function), selectsWord);
           });
}

FaultMessage describeShift(const Step &step, unsigned lane, std::int64_t count, std::int64_t width,
                           bool needs64Bits)
{
    const unsigned opcode = step.instruction.getOpcode();
    const oclgrind::TypedValue value = step.operand(0);
    return badShift(Api::OpenCl,
                    opcode == llvm::Instruction::AShr ? std::to_string(value.getSInt(lane))
                                                      : std::to_string(value.getUInt(lane)),
                    opcode == llvm::Instruction::Shl ? "<<" : ">>", count, width, needs64Bits);
}

} // namespace

ShiftChecker::Shift &ShiftChecker::shiftAt(const Step &step)
{
    const auto [entry, isNew] = m_shifts.try_emplace(step.site.number);
    Shift &shift = entry->second;
    if (!isNew)
        return shift;
    const llvm::Instruction &instruction = step.instruction;
    const std::int64_t width = instruction.getType()->getScalarSizeInBits();
    shift = {&step.site, unmaskedCount(instruction)};
    if (llvm::isa<llvm::Constant>(instruction.getOperand(1)) && instruction.getDebugLoc())
        shift.literalCount = m_constants.countAt(
            step.site.place, instruction.getDebugLoc().getCol(), step.operand(1).getSInt(), width);
    if (!shift.count && shift.literalCount >= 0 && shift.literalCount < width)
        return shift;
    shift.isRotation = isHalfOfRotation(instruction);
    shift.isWidened = instruction.getType()->isIntegerTy(32) && isWidenedAtOnce(instruction);
    shift.wrapsOnPurpose =
        shift.count && isBitArrayPosition(*instruction.getModule(), shift.count, width);
    return shift;
}

/// When a line runs for the first time, looks for a shift that the compiler folded to a constant.
void ShiftChecker::checkFoldedShift(const Step &step)
{
    if (step.site.number <= m_newestSite)
        return;
    m_newestSite = step.site.number;
    if (!m_checkedLines.insert(step.site.place).second)
        return;
    if (const auto shift = m_constants.findLiteralShift(step.site.place))
        step.report(Fault::ShiftOutOfRange,
                    badShift(Api::OpenCl, shift->value, shift->operation, shift->count, 32, false));
}

void ShiftChecker::check(const Step &step, LaneTaints &taints)
{
    checkFoldedShift(step);
    if (step.site.kind != Site::Kind::Shift)
        return;
    Shift &shift = shiftAt(step);
    const std::int64_t width = step.instruction.getType()->getScalarSizeInBits();
    for (unsigned lane = 0; lane < laneCount(&step.instruction) && !shift.isRotation; ++lane) {
        const std::int64_t count =
            shift.count ? step.item.getOperand(shift.count).getSInt(lane) : shift.literalCount;
        // Shifting zero by a computed count is harmless: loops often run until no bits are left.
        if ((count >= 0 && count < width) || (shift.count && step.operand(0).getUInt(lane) == 0) ||
            step.taintPool.isGarbage(taints[lane]))
            continue;
        const bool isFar = count / width >= farBeyondWidth || count / width <= -farBeyondWidth;
        const bool needs64Bits = shift.isWidened && !shift.wrapsOnPurpose && count > 0 &&
                                 (count & width) != 0 && !isFar &&
                                 step.instruction.getOpcode() == llvm::Instruction::Shl;
        const auto describe = [&] { return describeShift(step, lane, count, width, needs64Bits); };
        if (needs64Bits) {
            step.reportIfUsed(Fault::ShiftOutOfRange, describe);
        } else if (shift.wrapsOnPurpose || isFar) {
            shift.wrapsOnPurpose = true;
            continue;
        } else if (shift.occurrences++ == 0) {
            shift.message = describe();
            shift.workItem = step.globalId;
        }
        step.log.announce(Fault::ShiftOutOfRange, step.site.place, step.globalId, describe);
        taints[lane] |= step.taintPool.taintOf(step.site);
    }
}

void ShiftChecker::finish(FaultLog &log) const
{
    for (const auto &[number, shift] : m_shifts) {
        if (shift.occurrences > 0 && !shift.wrapsOnPurpose)
            log.add(Fault::ShiftOutOfRange, shift.site->place, shift.workItem, shift.message,
                    shift.site->taint, shift.occurrences);
    }
}

} // namespace kwb
