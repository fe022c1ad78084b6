#include "worker/oclgrind/TrailRecorder.h"

#include "common/model/Lists.h"
#include "worker/oclgrind/DataFlow.h"
#include "worker/oclgrind/DebugTypes.h"
#include "worker/oclgrind/ImageAccess.h"

#include <fmt/core.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kwb {
namespace {

using Role = ValueHistory::Role;

/// Oclgrind's address spaces overlap. No offset reaches bit 44, so the space's number goes there.
std::uint64_t uniqueAddress(unsigned space, std::uint64_t address)
{
    const unsigned memory =
        space == oclgrind::AddrSpaceConstant ? unsigned{oclgrind::AddrSpaceGlobal} : space;
    return address == 0 ? 0 : address + (std::uint64_t{memory} << 44);
}

RawValue rawValueOf(const llvm::Type &type, const void *data, std::size_t bytes)
{
    std::string contents(static_cast<const char *>(data), bytes);
    if (std::uint64_t address = 0; type.isPointerTy() && bytes == sizeof address) {
        std::memcpy(&address, data, bytes);
        address = uniqueAddress(type.getPointerAddressSpace(), address);
        std::memcpy(contents.data(), &address, bytes);
    }
    return RawValue::of(std::move(contents),
                        type.isPointerTy() ? 8 : type.getScalarSizeInBits() / 8,
                        type.isFPOrFPVectorTy());
}

RawValue rawValueOf(const llvm::Type &type, const oclgrind::TypedValue &value)
{
    return rawValueOf(type, value.data, std::size_t{value.size} * value.num);
}

bool storesFirstOperand(const llvm::Instruction &instruction)
{
    return llvm::isa<llvm::StoreInst>(instruction) ||
           calleeName(&instruction).starts_with("vstore");
}

/// The variable that the debug information says is at this address.
const llvm::DIVariable *debugVariableAt(const llvm::Value &address)
{
    if (const auto *global = llvm::dyn_cast<llvm::GlobalVariable>(&address)) {
        llvm::SmallVector<llvm::DIGlobalVariableExpression *> found;
        global->getDebugInfo(found);
        return found.empty() ? nullptr : found[0]->getVariable();
    }
    const auto found = llvm::FindDbgDeclareUses(const_cast<llvm::Value *>(&address));
    return found.empty() ? nullptr : found[0]->getVariable();
}

} // namespace

TrailRecorder::TrailRecorder(Observation &observation, TrailSearch &search)
    : Plugin(nullptr), m_observation(observation), m_search(search), m_sites(observation.sources)
{
    observation.log.setListener([this](Fault fault, const SourceLocation &place,
                                       const Extent &workItem,
                                       const std::function<FaultMessage()> &describe) {
        if (workItem != m_search.workItem())
            return;
        if (fault == Fault::OutOfBounds || fault == Fault::Uninitialised)
            m_badLoad = fault;
        if (m_search.wants(fault, place))
            m_faults.push_back({fault, place, describe()});
    });
}

bool TrailRecorder::follows(const WorkItem &item)
{
    const oclgrind::Size3 id = item.getGlobalID();
    for (unsigned d = 0; d < 3; ++d) {
        if (std::cmp_not_equal(id[d], m_search.workItem()[d]))
            return false;
    }
    if (!std::exchange(m_hasBegun, true))
        declareKernelValues(item);
    return true;
}

/// Declares the kernel's arguments, and the variables in local, constant and global memory.
void TrailRecorder::declareKernelValues(const WorkItem &item)
{
    for (const PlacedRegion &each : m_observation.behindPointers)
        m_memory.declare({each.region.name,
                          uniqueAddress(oclgrind::AddrSpaceGlobal, each.address),
                          each.region.bytes,
                          {"", each.region.elementBytes}});
    for (auto each = m_kernel->values_begin(); each != m_kernel->values_end(); ++each) {
        const llvm::Value &value = *each->first;
        const auto *parameter = llvm::dyn_cast<llvm::Argument>(&value);
        const oclgrind::TypedValue given = item.getOperand(&value);
        if (value.getType()->isPointerTy())
            declareVariable(item, value, given.getPointer());
        if (!parameter || parameter->hasByValAttr())
            continue;
        NamedMemory variable = variableOfType(debugTypeOf(*parameter));
        variable.name = parameter->getName().str();
        const RawValue raw = rawValueOf(*value.getType(), given);
        m_values[&value] =
            m_history.add({value.getType()->isPointerTy() ? Role::Buffer : Role::Argument,
                           &value,
                           m_memory.factAbout(variable, 0, raw),
                           {},
                           raw.isNonFinite()});
    }
}

void TrailRecorder::declareVariable(const WorkItem &item, const llvm::Value &address,
                                    std::uint64_t pointer)
{
    const unsigned space = address.getType()->getPointerAddressSpace();
    const Memory *memory = space == oclgrind::AddrSpacePrivate ? item.getPrivateMemory()
                           : space == oclgrind::AddrSpaceLocal
                               ? item.getWorkGroup()->getLocalMemory()
                               : m_globalMemory;
    if (isImageType(address.getType()) || isSamplerType(address.getType()) ||
        !memory->isAddressValid(pointer))
        return;
    const auto *parameter = llvm::dyn_cast<llvm::Argument>(&address);
    NamedMemory named;
    if (parameter && !parameter->hasByValAttr()) {
        named = variableOfType(pointeeOf(debugTypeOf(*parameter)));
        named.isArray = true;
        named.name = parameter->getName().str();
        // As in a finding's message, an index counts from the start of the buffer.
        if (const std::size_t offset = memory->extractOffset(pointer); offset != 0) {
            named.name = m_observation.arguments.at(parameter->getArgNo()).name;
            pointer -= offset;
        }
    } else if (const llvm::DIVariable *variable = debugVariableAt(address)) {
        named = variableOfType(variable->getType());
        named.name = variable->getName().str();
    }
    named.address = uniqueAddress(space, pointer);
    named.bytes = static_cast<std::int64_t>(memory->getBuffer(pointer)->size);
    if (llvm::isa<llvm::AllocaInst>(address))
        m_memory.forgetStores(named.address, named.bytes);
    m_memory.declare(std::move(named));
}

ValueId TrailRecorder::valueOf(const llvm::Value *value) const
{
    const auto found = m_values.find(value);
    return found != m_values.end() ? found->second : noValue;
}

ValueIds TrailRecorder::operandsOf(const llvm::Instruction &instruction) const
{
    ValueIds operands;
    for (const llvm::Value *operand : instruction.operand_values())
        operands.push_back(valueOf(operand));
    return operands;
}

/// The operands that decide where the instruction reads or writes.
ValueIds TrailRecorder::addressInputsOf(const llvm::Instruction &instruction, bool writes) const
{
    ValueIds operands = operandsOf(instruction);
    if (storesFirstOperand(instruction))
        operands.erase(operands.begin());
    else if (llvm::isa<llvm::MemTransferInst>(instruction))
        operands = {operands[writes ? 0 : 1]};
    else if (const std::string name = calleeName(&instruction); name.starts_with("atom"))
        operands.resize(1);
    else if (name.starts_with("write_image"))
        operands.resize(2);
    return operands;
}

ValueIds TrailRecorder::culpritsOf(const llvm::Instruction &instruction,
                                   const PendingFault &fault) const
{
    if (fault.fault <= Fault::Misaligned)
        return addressInputsOf(instruction, fault.message.message.starts_with("Writes"));
    const bool dividesByZero =
        fault.fault == Fault::IntegerDivByZero || fault.fault == Fault::FpDivByZero;
    if (instruction.isBinaryOp() && (dividesByZero || fault.fault == Fault::ShiftOutOfRange))
        return {valueOf(instruction.getOperand(1))};
    return operandsOf(instruction);
}

void TrailRecorder::memoryLoad(const Memory *memory, const WorkItem *item, size_t address,
                               size_t size)
{
    const llvm::Instruction &instruction = *item->getCurrentInstruction();
    if (!follows(*item) || m_sites.of(&instruction).kind == Site::Kind::ImageAccess)
        return;
    m_history.enterLine(m_sites.of(&instruction).place);
    const bool isValid = memory->isAddressValid(address, size);
    m_loaded.push_back(m_memory.load(
        &instruction, uniqueAddress(memory->getAddressSpace(), address),
        isValid ? rawValueOf(*instruction.getType(), memory->getPointer(address), size)
                : RawValue(),
        addressInputsOf(instruction, false),
        isValid ? (m_badLoad == Fault::Uninitialised ? m_badLoad : std::nullopt)
                : Fault::OutOfBounds));
}

void TrailRecorder::memoryStore(const Memory *memory, const WorkItem *item, size_t address,
                                size_t size, const uint8_t *data)
{
    if (!follows(*item) || !memory->isAddressValid(address, size))
        return;
    const llvm::Instruction &instruction = *item->getCurrentInstruction();
    m_history.enterLine(m_sites.of(&instruction).place);
    const llvm::Value *first = instruction.getOperand(0);
    const bool isPlain = storesFirstOperand(instruction);
    m_memory.store(&instruction, uniqueAddress(memory->getAddressSpace(), address),
                   rawValueOf(isPlain ? *first->getType() : *instruction.getType(), data, size),
                   isPlain            ? ValueIds{valueOf(first)}
                   : m_loaded.empty() ? operandsOf(instruction)
                                      : m_loaded);
}

ValueId TrailRecorder::resultOf(const WorkItem &item, const llvm::Instruction &instruction,
                                const oclgrind::TypedValue &result)
{
    if (!m_loaded.empty())
        return m_history.join(m_loaded);
    if (const auto *phi = llvm::dyn_cast<llvm::PHINode>(&instruction))
        return valueOf(phi->getIncomingValueForBlock(item.getPreviousBlock()));
    if (const auto *select = llvm::dyn_cast<llvm::SelectInst>(&instruction);
        select && !select->getCondition()->getType()->isVectorTy())
        return valueOf(
            select->getOperand(item.getOperand(select->getCondition()).getUInt() != 0 ? 1 : 2));

    const RawValue raw = rawValueOf(*instruction.getType(), result);
    ValueHistory::Value value{
        .site = &instruction, .inputs = operandsOf(instruction), .isNonFinite = raw.isNonFinite()};
    const std::string name = calleeName(&instruction);
    if (name.starts_with("get_") && !name.starts_with("get_image")) {
        const bool hasAxis = llvm::cast<llvm::CallInst>(instruction).arg_size() > 0;
        value.role = Role::Origin;
        value.text = fmt::format(
            "{}({}) = {}", name,
            hasAxis ? std::to_string(item.getOperand(instruction.getOperand(0)).getUInt()) : "",
            result.getUInt());
    } else if (!name.empty() && !name.starts_with("llvm.") && !name.starts_with("__")) {
        value.role = name.starts_with("read_image") ? Role::Origin : Role::Result;
        value.text = name + "(...) = " + m_memory.textOf(raw);
    }
    return m_history.add(std::move(value));
}

void TrailRecorder::followCallOrReturn(const WorkItem &item, const llvm::Instruction &instruction)
{
    if (const auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
        for (const llvm::Argument &parameter : call->getCalledFunction()->args()) {
            m_values[&parameter] = valueOf(call->getArgOperand(parameter.getArgNo()));
            if (parameter.hasByValAttr())
                declareVariable(item, parameter, item.getOperand(&parameter).getPointer());
        }
        return;
    }
    // After a return, the work-item's current instruction is the call.
    const llvm::Value *returned = instruction.getOperand(0);
    const RawValue raw = rawValueOf(*returned->getType(), item.getOperand(returned));
    const llvm::Instruction *call = item.getCurrentInstruction();
    m_values[call] = m_history.add({Role::Result,
                                    &instruction,
                                    "returns " + m_memory.textOf(raw),
                                    {valueOf(returned)},
                                    raw.isNonFinite()});
}

void TrailRecorder::instructionExecuted(const WorkItem *item, const llvm::Instruction *instruction,
                                        const oclgrind::TypedValue &result)
{
    if (!follows(*item) || llvm::isa<llvm::DbgInfoIntrinsic>(instruction))
        return;
    const Site &site = m_sites.of(instruction);
    const bool returnsValue =
        llvm::isa<llvm::ReturnInst>(instruction) && instruction->getNumOperands() > 0;
    if (!instruction->isTerminator() || returnsValue)
        m_history.enterLine(site.place);
    for (const PendingFault &fault : std::exchange(m_faults, {})) {
        if (fault.place == site.place)
            m_search.offer(fault.fault, fault.place, fault.message, m_history,
                           culpritsOf(*instruction, fault));
    }
    if (site.kind == Site::Kind::UserCall || returnsValue)
        followCallOrReturn(*item, *instruction);
    else if (llvm::isa<llvm::AllocaInst>(instruction))
        declareVariable(*item, *instruction, result.getPointer());
    else if (result.size > 0)
        m_values[instruction] = resultOf(*item, *instruction, result);
    m_loaded.clear();
    m_badLoad.reset();
    if (m_search.isDone() || m_history.isFull())
        throw oclgrind::FatalError("the trail is complete", "TrailRecorder.cpp", __LINE__);
}

} // namespace kwb
