#include "worker/oclgrind/Sites.h"

#include "worker/oclgrind/DataFlow.h"
#include "worker/oclgrind/OclgrindHeaders.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <regex>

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

/// Detects `x != x` and `x == INFINITY`. Unoptimised code loads x separately for each operand.
bool comparesWithItselfOrInfinity(const Instruction &compare)
{
    const auto *left = llvm::dyn_cast<llvm::LoadInst>(compare.getOperand(0));
    const auto *right = llvm::dyn_cast<llvm::LoadInst>(compare.getOperand(1));
    const auto *constant = llvm::dyn_cast<llvm::ConstantFP>(compare.getOperand(1));
    return (left && right && left->getPointerOperand() == right->getPointerOperand()) ||
           (constant && constant->isInfinity());
}

/// Returns the indices of nested arrays that an address is computed from. The search goes from the
/// address towards its variable, and stops at any pointer arithmetic such as `p + i`.
std::vector<InnerIndex> innerIndicesOf(const llvm::Value *address)
{
    struct Level {
        const llvm::Value *index;
        const llvm::ArrayType *array; ///< null for a struct, a vector or a pointer
    };
    const auto isZero = [](const Level &level) {
        const auto *constant = llvm::dyn_cast<llvm::Constant>(level.index);
        return constant && constant->isNullValue();
    };
    std::vector<Level> levels; // The innermost level comes first.
    for (bool continuesOutwards = true; continuesOutwards;) {
        while (const auto *cast = llvm::dyn_cast<llvm::BitCastOperator>(address))
            address = cast->getOperand(0);
        const auto *step = llvm::dyn_cast<llvm::GEPOperator>(address);
        // The compiler folds arithmetic on a constant address into the indices.
        if (!step || (levels.empty() && llvm::isa<llvm::Constant>(step)))
            break;
        std::vector<Level> stepLevels;
        const llvm::Type *outer = nullptr;
        for (auto each = llvm::gep_type_begin(step); each != llvm::gep_type_end(step); ++each) {
            stepLevels.push_back(
                {each.getOperand(), llvm::dyn_cast_or_null<llvm::ArrayType>(outer)});
            outer = each.getIndexedType();
        }
        continuesOutwards = isZero(stepLevels[0]);
        levels.insert(levels.end(), stepLevels.rbegin(),
                      stepLevels.rend() - (continuesOutwards ? 1 : 0));
        address = step->getPointerOperand();
    }

    std::vector<InnerIndex> indices;
    for (auto level = levels.begin(); level != levels.end(); ++level) {
        const auto outer = level + 1;
        const bool isWhole =
            outer == levels.end() && llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(address);
        // An array member with one element or none is the C idiom for a variable length.
        if (level->array && level->array->getNumElements() > 1 && !isWhole)
            indices.push_back({level->index,
                               static_cast<std::int64_t>(level->array->getNumElements()),
                               outer != levels.end() && outer->array && isZero(*outer)});
    }
    return indices;
}

AddressRules rulesFor(const llvm::Value *address, std::uint64_t alignment)
{
    return {static_cast<std::int64_t>(alignment), innerIndicesOf(address)};
}

/// For `*(float4 *)&tile[y][x]`, Clang requires only the alignment of the array's elements. OpenCL
/// C requires the alignment of the cast's type, which for a built-in type equals its size.
void requireAlignmentOfCast(const Instruction &access, const std::string &line, Site &site)
{
    static const std::regex castToBuiltIn(
        R"(\b(u?(char|short|int|long)|float|double)\d*\s*\*\s*\))");
    const auto *cast =
        llvm::dyn_cast_or_null<llvm::BitCastOperator>(llvm::getLoadStorePointerOperand(&access));
    if (!cast || !llvm::isa<llvm::GEPOperator>(cast->getOperand(0)) ||
        !std::regex_search(line, castToBuiltIn))
        return;
    const llvm::Type *from = cast->getSrcTy()->getPointerElementType();
    const llvm::Type *to = cast->getDestTy()->getPointerElementType();
    if (!from->isVectorTy() && !from->isStructTy() && !to->isAggregateType() &&
        llvm::isPowerOf2_32(oclgrind::getTypeSize(to)))
        site.reads.alignment = site.writes.alignment = oclgrind::getTypeSize(to);
}

/// vloadN and vstoreN need the alignment of one element. vloada_halfN and vstorea_halfN need the
/// alignment of the whole vector.
void classifyVectorAccess(const llvm::CallInst &call, const std::string &name, Site &site)
{
    const bool loads = name.starts_with("vload");
    const llvm::Type *value = loads ? call.getType() : call.getArgOperand(0)->getType();
    const bool isHalf = name.find("_half") != name.npos;
    std::int64_t alignment = isHalf ? 2 : value->getScalarSizeInBits() / 8;
    if (name.find("a_half") != name.npos)
        alignment *= oclgrind::getTypeSize(value) * 8 / value->getScalarSizeInBits();
    site.reads.alignment = site.writes.alignment = alignment;
    site.kind = loads ? Kind::VectorLoad : isHalf ? Kind::HalfStore : Kind::VectorStore;
    site.operation = {"(half)", OperationKind::Power, 1};
}

void classifyCastToInteger(const Instruction &cast, bool isSigned, Site &site)
{
    site.kind = Kind::Float;
    std::tie(site.operation, site.bounds) =
        Operation::toInteger(scalarOf(cast.getOperand(0)),
                             static_cast<int>(cast.getType()->getScalarSizeInBits()), isSigned);
}

/// Classifies a convert_ function. Conversions from integers and saturating ones cannot fail.
void classifyConversion(const llvm::CallInst &call, const std::string &name, Site &site)
{
    const llvm::Value *from = call.getArgOperand(0);
    if (!from->getType()->isFPOrFPVectorTy() || name.find("_sat") != name.npos)
        return;
    site.kind = Kind::Float;
    site.operation = {name, OperationKind::Power, 1, scalarOf(from)};
    if (call.getType()->isIntOrIntVectorTy())
        classifyCastToInteger(call, !name.starts_with("convert_u"), site);
    site.operation.name = name;
}

void classifyMemoryCall(const llvm::CallInst &call, const std::string &name, Site &site)
{
    if (const auto *copy = llvm::dyn_cast<llvm::MemTransferInst>(&call)) {
        site.kind = Kind::Copy;
        site.reads = rulesFor(copy->getRawSource(), copy->getSourceAlign().valueOrOne().value());
        site.writes = rulesFor(copy->getRawDest(), copy->getDestAlign().valueOrOne().value());
    } else if (name.starts_with("vload") || name.starts_with("vstore")) {
        classifyVectorAccess(call, name, site);
    } else if (name.starts_with("atom") && call.arg_size() > 0) {
        site.reads = rulesFor(call.getArgOperand(0), call.getType()->getScalarSizeInBits() / 8);
    } else if (name.starts_with("async_work_group")) {
        site.kind = Kind::AsyncCopy;
    } else if (name.starts_with("read_image") || name.starts_with("write_image")) {
        site.kind = Kind::ImageAccess;
        site.operation.name = name;
    } else if (name == "barrier" || name == "work_group_barrier") {
        site.kind = Kind::Barrier;
    } else if (name == "wait_group_events") {
        site.kind = Kind::Wait;
    } else if (name.ends_with("mem_fence")) {
        site.kind = Kind::Fence;
    }
}

void classifyCall(const llvm::CallInst &call, Site &site)
{
    const llvm::Function *callee = call.getCalledFunction();
    if (!callee)
        return;
    if (!callee->isDeclaration()) {
        site.kind = Kind::UserCall;
        return;
    }
    const std::string name = calleeName(&call);
    site.domain = FunctionDomain::find(name);
    if (site.domain) {
        // In a mangled name, these letters stand for the unsigned types.
        static const std::regex unsignedFirst(R"(_Z\d+(clamp|m..24)(Dv\d+_)?[htjm].*)");
        site.isUnsigned = std::regex_match(callee->getName().str(), unsignedFirst);
        site.operation = {name, OperationKind::Sum, std::min(static_cast<int>(call.arg_size()), 3),
                          scalarOf(&call)};
    }
    if (name.starts_with("llvm.fmuladd")) {
        site.kind = Kind::Float;
        site.operation = {"*+", OperationKind::MultiplyAdd, 3, scalarOf(&call)};
    } else if (const auto function = Operation::forFunction(name, scalarOf(&call));
               function && call.getType()->isFPOrFPVectorTy()) {
        site.kind = Kind::Float;
        site.operation = *function;
    } else if (isFloatTest(name)) {
        site.kind = Kind::FloatTest;
    } else if (name == "select") {
        site.kind = Kind::Select;
    } else if (name == "shuffle" || name == "shuffle2") {
        site.kind = Kind::Shuffle;
    } else if (name.starts_with("convert_")) {
        classifyConversion(call, name, site);
    } else {
        classifyMemoryCall(call, name, site);
    }
}

bool isVerifiedByExchange(const llvm::LoadInst &load)
{
    return load.getPointerAddressSpace() != oclgrind::AddrSpacePrivate &&
           llvm::any_of(llvm::instructions(load.getFunction()), [&](const Instruction &each) {
               return calleeName(&each).ends_with("_cmpxchg") &&
                      variableOf(each.getOperand(0)) == variableOf(load.getPointerOperand()) &&
                      dependenciesOf(each.getOperand(1)).contains(&load);
           });
}

void classifyOperator(const Instruction &instruction, Site &site)
{
    static const std::map<unsigned, std::pair<Kind, Operation>> operators = {
        {Instruction::FAdd, {Kind::Float, {"+"}}},
        {Instruction::FSub, {Kind::Float, {"-"}}},
        {Instruction::FMul, {Kind::Float, {"*", OperationKind::Product}}},
        {Instruction::FDiv, {Kind::Float, {"/", OperationKind::Quotient}}},
        {Instruction::FPTrunc, {Kind::Float, {"(float)", OperationKind::Power, 1}}},
        {Instruction::Add, {Kind::SignedInteger, {"+"}}},
        {Instruction::Sub, {Kind::SignedInteger, {"-"}}},
        {Instruction::Mul, {Kind::SignedInteger, {"*"}}},
        {Instruction::SDiv, {Kind::IntegerDivision, {"/"}}},
        {Instruction::UDiv, {Kind::IntegerDivision, {"/"}}},
        {Instruction::SRem, {Kind::IntegerDivision, {"%"}}},
        {Instruction::URem, {Kind::IntegerDivision, {"%"}}}};
    const auto found = operators.find(instruction.getOpcode());
    // Clang marks signed arithmetic as not wrapping. Unsigned arithmetic may wrap.
    if (found == operators.end() ||
        (found->second.first == Kind::SignedInteger && !instruction.hasNoSignedWrap()))
        return;
    std::tie(site.kind, site.operation) = found->second;
    site.operation.type = scalarOf(instruction.getOperand(0));
}

void classify(const Instruction &instruction, Site &site)
{
    if (const auto *load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
        site.reads = rulesFor(load->getPointerOperand(), load->getAlign().value());
        site.isVerifiedByExchange = isVerifiedByExchange(*load);
    } else if (const auto *store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
        site.writes = rulesFor(store->getPointerOperand(), store->getAlign().value());
        if (store->getValueOperand()->getType()->isFPOrFPVectorTy())
            site.kind = Kind::FloatStore;
    } else if (const auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
        classifyCall(*call, site);
    } else if (llvm::isa<llvm::FPToSIInst, llvm::FPToUIInst>(instruction)) {
        classifyCastToInteger(instruction, llvm::isa<llvm::FPToSIInst>(instruction), site);
    } else if (llvm::isa<llvm::ExtractElementInst, llvm::InsertElementInst>(instruction)) {
        if (!llvm::isa<llvm::Constant>(instruction.getOperand(instruction.getNumOperands() - 1)))
            site.kind = Kind::VariableLaneIndex;
    } else if (llvm::isa<llvm::FCmpInst>(instruction)) {
        site.kind = comparesWithItselfOrInfinity(instruction) ? Kind::FloatTest : Kind::Other;
    } else if (instruction.isShift()) {
        site.kind = Kind::Shift;
    } else {
        classifyOperator(instruction, site);
    }
}

SourceLocation toSourceLocation(const llvm::DILocation *location, const SourceFiles &sources)
{
    return location ? sources.locationOf(location->getFilename().str(), location->getLine())
                    : SourceLocation();
}

} // namespace

Site &Sites::of(const Instruction *instruction)
{
    Site *&known = m_known[instruction];
    if (known)
        return *known;
    known = &m_sites.emplace_back(Site{static_cast<int>(m_sites.size())});
    known->place = toSourceLocation(instruction->getDebugLoc().get(), m_sources);
    classify(*instruction, *known);
    requireAlignmentOfCast(*instruction, m_sources.codeAt(known->place), *known);
    known->isConstant = llvm::all_of(instruction->operands(), [](const llvm::Use &use) {
        return llvm::isa<llvm::Constant>(use);
    });
    return *known;
}

SourceLocation Sites::loopOf(const Instruction *branch)
{
    const llvm::MDNode *loop = branch->getMetadata(llvm::LLVMContext::MD_loop);
    const auto *start = loop && loop->getNumOperands() > 1
                            ? llvm::dyn_cast<llvm::DILocation>(loop->getOperand(1))
                            : nullptr;
    return start ? toSourceLocation(start, m_sources) : of(branch).place;
}

} // namespace kwb
