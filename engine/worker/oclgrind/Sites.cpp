#include "worker/oclgrind/Sites.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instructions.h>

namespace kwb {
namespace {

using Kind = Site::Kind;
using llvm::Instruction;

Scalar scalarOf(const llvm::Value *value)
{
    const llvm::Type *type = value->getType()->getScalarType();
    if (type->isFloatingPointTy())
        return type->isDoubleTy() ? Scalar::Double : Scalar::Float;
    return type->isIntegerTy(64) ? Scalar::Long : Scalar::Int;
}

/// Unoptimised code loads a variable anew for each mention.
bool comparesWithItselfOrInfinity(const Instruction &compare)
{
    const auto *left = llvm::dyn_cast<llvm::LoadInst>(compare.getOperand(0));
    const auto *right = llvm::dyn_cast<llvm::LoadInst>(compare.getOperand(1));
    const auto *constant = llvm::dyn_cast<llvm::ConstantFP>(compare.getOperand(1));
    return (left && right && left->getPointerOperand() == right->getPointerOperand()) ||
           (constant && constant->isInfinity());
}

void classifyCall(const llvm::CallInst &call, Site &site)
{
    const llvm::Function *callee = call.getCalledFunction();
    if (!callee)
        return;
    const std::string name = plainName(callee->getName().str());
    if (!callee->isDeclaration()) {
        site.kind = Kind::UserCall;
    } else if (name.starts_with("llvm.fmuladd")) {
        site.kind = Kind::Float;
        site.operation = {"*+", Shape::MultiplyAdd, 3, scalarOf(&call)};
    } else if (const auto function = Operation::ofFunction(name, scalarOf(&call));
               function && call.getType()->isFPOrFPVectorTy()) {
        site.kind = Kind::Float;
        site.operation = *function;
    } else if (isFloatTest(name)) {
        site.kind = Kind::FloatTest;
    } else if (name == "select") {
        site.kind = Kind::Select;
    } else if (name.starts_with("llvm.memcpy") || name.starts_with("llvm.memmove")) {
        site.kind = Kind::Copy;
    } else if (name.starts_with("vload") || name.starts_with("vstore")) {
        site.kind = name.starts_with("vload") ? Kind::VectorLoad : Kind::VectorStore;
    } else if (name == "barrier" || name == "work_group_barrier") {
        site.kind = Kind::Barrier;
    } else if (name == "wait_group_events") {
        site.kind = Kind::Wait;
    } else if (name.ends_with("mem_fence")) {
        site.kind = Kind::Fence;
    }
}

void classify(const Instruction &instruction, Site &site)
{
    const auto set = [&](Kind kind, const char *name, Shape shape = Shape::Sum, int operands = 2) {
        site.kind = kind;
        site.operation = {name, shape, operands, scalarOf(instruction.getOperand(0))};
    };
    // Only signed arithmetic is marked as not wrapping.
    const auto integer = [&](const char *name) {
        set(instruction.hasNoSignedWrap() ? Kind::SignedInteger : Kind::Other, name);
    };
    switch (instruction.getOpcode()) {
    case Instruction::FAdd:
        return set(Kind::Float, "+");
    case Instruction::FSub:
        return set(Kind::Float, "-");
    case Instruction::FMul:
        return set(Kind::Float, "*", Shape::Product);
    case Instruction::FDiv:
        return set(Kind::Float, "/", Shape::Quotient);
    case Instruction::FPTrunc:
        return set(Kind::Float, "(float)", Shape::Power, 1);
    case Instruction::FPToSI:
    case Instruction::FPToUI:
        site.kind = Kind::Float;
        std::tie(site.operation, site.bounds) =
            Operation::toInteger(scalarOf(instruction.getOperand(0)),
                                 static_cast<int>(instruction.getType()->getScalarSizeInBits()),
                                 instruction.getOpcode() == Instruction::FPToSI);
        return;
    case Instruction::Add:
        return integer("+");
    case Instruction::Sub:
        return integer("-");
    case Instruction::Mul:
        return integer("*");
    case Instruction::SDiv:
    case Instruction::UDiv:
        return set(Kind::IntegerDivision, "/");
    case Instruction::SRem:
    case Instruction::URem:
        return set(Kind::IntegerDivision, "%");
    case Instruction::FCmp:
        return set(comparesWithItselfOrInfinity(instruction) ? Kind::FloatTest : Kind::Other, "");
    case Instruction::Call:
        return classifyCall(llvm::cast<llvm::CallInst>(instruction), site);
    default:
        return;
    }
}

Place placeAt(const llvm::DILocation *location, const SourceFiles &sources)
{
    return location ? sources.placeOf(location->getFilename().str(), location->getLine()) : Place();
}

} // namespace

Site &Sites::of(const Instruction *instruction)
{
    Site *&known = m_known[instruction];
    if (known)
        return *known;
    known = &m_sites.emplace_back(Site{static_cast<int>(m_sites.size())});
    known->place = placeAt(instruction->getDebugLoc().get(), m_sources);
    classify(*instruction, *known);
    known->isConstant = llvm::all_of(instruction->operands(), [](const llvm::Use &use) {
        return llvm::isa<llvm::Constant>(use);
    });
    return *known;
}

Place Sites::loopOf(const Instruction *branch)
{
    const llvm::MDNode *loop = branch->getMetadata(llvm::LLVMContext::MD_loop);
    const auto *start = loop && loop->getNumOperands() > 1
                            ? llvm::dyn_cast<llvm::DILocation>(loop->getOperand(1))
                            : nullptr;
    return start ? placeAt(start, m_sources) : of(branch).place;
}

} // namespace kwb
