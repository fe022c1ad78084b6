// A taint is a bit mask that says which faults a value was computed from (see FaultLog). Confirming
// a taint tells the log that the kernel has used the bad value, so that the fault is reported.
// Memory is "unset" until it is first written.

#include "worker/oclgrind/Observer.h"

#include "common/model/Text.h"
#include "common/platform/System.h"
#include "worker/oclgrind/ArithmeticChecks.h"

#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kwb {
namespace {

constexpr std::int64_t stepsPerBudgetCheck = 1 << 16;

Fences fencesOf(const Step &step)
{
    const std::uint64_t flags = step.operand(0).getUInt();
    return {(flags & CLK_LOCAL_MEM_FENCE) != 0, (flags & CLK_GLOBAL_MEM_FENCE) != 0};
}

bool isUnset(Taint taint)
{
    return taint == MemoryMap::unset;
}

bool isVolatile(const llvm::Instruction &instruction)
{
    return llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction) && instruction.isVolatile();
}

/// Checks the alignment, the nested array indices and the address space of an access. Does nothing
/// unless the access starts inside its allocation.
void checkAddress(const Step &step, const MemoryRange &range, bool writes)
{
    const Region *region = range.region();
    if (!region || range.offset < 0 || range.offset >= region->bytes)
        return;
    const AddressRules &rules = writes ? step.site.writes : step.site.reads;
    if ((range.offset & (rules.alignment - 1)) != 0)
        step.report(Fault::Misaligned,
                    misaligned(*region, range.offset, range.size, rules.alignment, writes));
    for (const InnerIndex &inner : rules.innerIndices) {
        const std::int64_t index = step.item.getOperand(inner.index).getSInt();
        if (index >= 0 && index < inner.length)
            continue;
        FaultMessage message = outsideInnerArray(*region, index, inner.length, writes);
        message.severity = inner.isInFirstRow ? Severity::Warning : Severity::Error;
        step.report(Fault::OutOfBounds, message);
    }
    if (writes && range.allocation->isConstant)
        step.report(Fault::UndefinedBehaviour,
                    {"Writes " + range.text() + ", which is in constant memory.",
                     "Declare it __global, or write to another buffer."});
}

} // namespace

Observer::Observer(Observation &observation)
    : Plugin(nullptr), m_observation(observation), m_log(observation.log),
      m_sites(observation.sources), m_sync(observation.launch, Api::OpenCl, m_log,
                                           [this](int site) { return m_sites.locationOf(site); }),
      m_shifts(observation.sources), m_sums(m_sites)
{}

const Region *Observer::regionOf(const llvm::Value *variable, std::size_t bytes)
{
    const auto [entry, isNew] = m_regions.try_emplace(variable);
    if (isNew) {
        const llvm::Type *element = variable->getType()->getPointerElementType();
        while (element->isArrayTy())
            element = element->getArrayElementType();
        // Clang names a local array "kernel.name", and the copy of a parameter "name.addr".
        const auto [head, tail] = variable->getName().rsplit('.');
        entry->second = {(tail.empty() || tail == "addr" ? head : tail).str(),
                         static_cast<std::int64_t>(bytes), oclgrind::getTypeSize(element)};
        entry->second.isLocalArgument = llvm::isa<llvm::Argument>(variable);
    }
    return &entry->second;
}

/// Oclgrind calls this at the start of each chunk (part of the launch). It records which buffer or
/// program-scope variable each global allocation is, so that messages can name them.
void Observer::kernelBegin(const oclgrind::KernelInvocation *invocation)
{
    m_invocation = invocation;
    const Memory *global = invocation->getContext()->getGlobalMemory();
    static const Region null;
    m_memory.allocate(global, 0, 0).region = &null;
    for (const PlacedRegion &each : m_observation.behindPointers) {
        Allocation &allocation = m_memory.allocate(global, each.address, 0);
        allocation.region = &each.region;
        allocation.isWritable = each.isWritable;
    }
    std::set<std::size_t> passedAsGlobal;
    const oclgrind::Kernel &kernel = *invocation->getKernel();
    for (auto value = kernel.values_begin(); value != kernel.values_end(); ++value) {
        const llvm::Type *type = value->first->getType();
        const unsigned space = type->isPointerTy() ? type->getPointerAddressSpace() : 0;
        if ((space != oclgrind::AddrSpaceGlobal && space != oclgrind::AddrSpaceConstant) ||
            isSamplerType(type))
            continue;
        const std::size_t address =
            isImageType(type) ? imageAddress(value->second) : value->second.getPointer();
        Allocation &allocation = m_memory.allocate(global, address, 0);
        if (space == oclgrind::AddrSpaceGlobal)
            passedAsGlobal.insert(global->extractBuffer(address));
        allocation.isConstant = !passedAsGlobal.contains(global->extractBuffer(address));
        if (const auto *argument = llvm::dyn_cast<llvm::Argument>(value->first)) {
            allocation.region = &m_observation.arguments.at(argument->getArgNo());
            allocation.argument = static_cast<int>(argument->getArgNo());
            allocation.isWritable = m_observation.isWritable.at(argument->getArgNo());
        } else if (const auto *buffer = global->getBuffer(address)) {
            allocation.region = regionOf(value->first, buffer->size);
        }
    }
}

void Observer::workGroupBegin(const WorkGroup *group)
{
    m_item = nullptr;
    m_valueTaints.assign(volume(m_observation.launch.local), {});
    const oclgrind::Kernel &kernel = *m_invocation->getKernel();
    for (auto value = kernel.values_begin(); value != kernel.values_end(); ++value) {
        const llvm::Type *type = value->first->getType();
        if (!type->isPointerTy() || type->getPointerAddressSpace() != oclgrind::AddrSpaceLocal)
            continue;
        const std::size_t address = group->getLocalMemoryAddress(value->first);
        if (Allocation *allocation = m_memory.find(group->getLocalMemory(), address).allocation)
            allocation->region = regionOf(value->first, value->second.size);
    }
}

void Observer::workGroupComplete(const WorkGroup *group)
{
    const oclgrind::Size3 size = group->getGroupSize();
    m_sync.endGroup(m_workItem.group);
    m_memory.endGroup();
    m_sums.endGroup();
    m_copies.endGroup(static_cast<std::int64_t>(size.x * size.y * size.z), m_log);
    m_observation.tailChecker.endGroup();
    ++m_observation.groupsDone;
}

Step Observer::makeStep(const WorkItem &item, const llvm::Instruction &instruction)
{
    if (std::exchange(m_item, &item) != &item) {
        for (unsigned d = 0; d < m_globalId.size(); ++d)
            m_globalId[d] = static_cast<std::int64_t>(item.getGlobalID()[d]);
        m_workItem = WorkItemId::fromGlobalId(m_globalId, m_observation.launch);
    }
    return {item,  instruction, m_sites.of(&instruction), m_globalId, m_workItem,
            m_log, m_taintPool};
}

ImageAccess Observer::imageAccess(const Step &step)
{
    const Memory *global = m_invocation->getContext()->getGlobalMemory();
    return {step, *m_memory.find(global, imageAddress(step.operand(0))).region()};
}

bool Observer::checkBounds(const SourceLocation &place, const MemoryRange &range, bool writes)
{
    if (range.isValid())
        return true;
    m_log.add(Fault::OutOfBounds, place, m_globalId,
              outOfBounds(range.region(), range.offset, range.size, writes));
    return false;
}

void Observer::access(const WorkItem &item, const MemoryRange &range, AccessKind kind,
                      const std::uint8_t *data)
{
    const llvm::Instruction &instruction = *item.getCurrentInstruction();
    const Step step = makeStep(item, instruction);
    const ValueTaints &values = m_valueTaints[m_workItem.item];
    const bool writes = kind != AccessKind::Load && kind != AccessKind::AtomicLoad;
    const bool isAtomic = kind > AccessKind::Store;
    const bool isStore = llvm::isa<llvm::StoreInst>(instruction);
    // Using a tainted address confirms its fault. Storing a tainted pointer does not.
    for (unsigned i = isStore ? 1 : 0; i < instruction.getNumOperands() && !values.isEmpty(); ++i) {
        if (instruction.getOperand(i)->getType()->isPointerTy())
            m_log.confirm(values.anyOf(instruction.getOperand(i)));
    }

    // Oclgrind wraps a write past the end of an image's row into the next row.
    if (writes && step.site.kind == Site::Kind::ImageAccess && !imageAccess(step).isInside())
        return;
    // An atomic operation arrives as a load and then a store. Only the load reports a bad address.
    if (isAtomic && writes && !range.isValid())
        return;
    checkAddress(step, range, writes);
    if (!checkBounds(step.site.place, range, writes || isAtomic)) {
        if (!writes)
            m_loadedTaints.resize(m_loadedTaints.size() + range.size, TaintPool::reported);
        return;
    }
    // A write to unset memory always counts as a change, because a device may hold other garbage.
    const bool isFirstWrite = writes && std::ranges::any_of(range.taints(), isUnset);
    if (!writes)
        trackLoad(step, range, isAtomic);
    else if (kind != AccessKind::AtomicStore)
        trackStore(step, range, data);
    else
        m_log.confirm(values.ofOperands(instruction));

    if (range.memory.getAddressSpace() == oclgrind::AddrSpacePrivate)
        return;
    if (m_observation.looksForHang && !writes && (isAtomic || isVolatile(instruction)))
        m_hangs.poll(range);
    checkLocalOrGlobalAccess(
        {.site = step.site.number,
         .writes = writes,
         .isAtomic = isAtomic || step.site.isVerifiedByExchange,
         .isVolatile = isVolatile(instruction),
         .changes = isFirstWrite,
         .isComputed = isStore && !llvm::isa<llvm::Constant>(instruction.getOperand(0))},
        range, std::string_view(reinterpret_cast<const char *>(data), data ? range.size : 0));
}

void Observer::checkLocalOrGlobalAccess(Access access, const MemoryRange &range,
                                        std::string_view written)
{
    access.workItem = m_workItem;
    access.address = range.address;
    access.size = static_cast<int>(range.size);
    access.inLocalMemory = range.isLocal();
    if (const int argument = range.allocation ? range.allocation->argument : -1; argument >= 0) {
        if (access.writes && !access.isAtomic)
            m_observation.tailChecker.write(argument, range.offset, range.size, m_workItem,
                                            m_sites.locationOf(access.site));
        else
            m_observation.tailChecker.read(argument, range.offset, range.size);
    }
    if ((range.allocation && !range.allocation->isWritable) ||
        (m_observation.groupsCheckedForRaces && !access.inLocalMemory))
        return;
    access.value = static_cast<std::uint32_t>(std::hash<std::string_view>()(written));
    access.changes = access.changes || written != range.contents();
    m_sync.access(access, [&] { return range.text(); });
}

/// Collects the taints of the loaded bytes, and reports a read of uninitialised memory.
void Observer::trackLoad(const Step &step, const MemoryRange &range, bool isAtomic)
{
    const std::span<Taint> taints = range.taints();
    const Taint combined = unionOf(taints);
    if (combined == 0 && step.site.kind != Site::Kind::VectorLoad)
        return;
    const std::size_t first = m_loadedTaints.size();
    m_loadedTaints.insert(m_loadedTaints.end(), taints.begin(), taints.end());
    m_loadedTaints.resize(first + range.size);
    // Copying a partly set struct is allowed, since its padding is never set. The unset bytes stay
    // unset in the copy, and are reported if a member that contains them is read later.
    if ((combined & MemoryMap::unset) == 0 ||
        (step.site.kind == Site::Kind::Copy && !std::ranges::all_of(taints, isUnset)))
        return;

    const Taint taint = step.reportIfUsed(
        Fault::Uninitialised, [&] { return uninitialised(range.text(), range.isLocal()); });
    m_taintPool.markAsGarbage(taint);
    std::ranges::replace(m_loadedTaints, MemoryMap::unset, taint);
    if (isAtomic)
        std::ranges::replace(taints, MemoryMap::unset, taint);
}

/// Copies the taints of the stored value to private or local memory. A store to global memory
/// confirms them instead.
void Observer::trackStore(const Step &step, const MemoryRange &range, const std::uint8_t *data)
{
    const ValueTaints &values = m_valueTaints[m_workItem.item];
    const llvm::Value *value = step.instruction.getOperand(0);
    const Site::Kind kind = step.site.kind;
    const std::span<Taint> taints = range.taints();
    const bool storesValue = llvm::isa<llvm::StoreInst>(step.instruction) ||
                             kind == Site::Kind::VectorStore || kind == Site::Kind::HalfStore;
    const Taint halfFault =
        kind == Site::Kind::HalfStore ? checkHalfStore(step, values.of(value), data) : 0;
    m_sums.store(step, range.contents().data());
    if (kind == Site::Kind::Copy) {
        m_loadedTaints.resize(range.size);
        std::copy_n(m_loadedTaints.begin(), taints.size(), taints.begin());
        m_log.confirm(taints.empty() ? unionOf(m_loadedTaints) : 0);
    } else if (taints.empty()) {
        m_log.confirm(values.ofOperands(step.instruction) | halfFault);
    } else if (storesValue && values.anyOf(value) != 0) {
        const LaneTaints lanes = values.of(value);
        for (std::size_t byte = 0; byte < taints.size(); ++byte)
            taints[byte] = lanes[byte * laneCount(value) / taints.size()] | halfFault;
    } else {
        std::ranges::fill(taints, storesValue ? halfFault : values.ofOperands(step.instruction));
    }
}

/// An asynchronous copy may run at any time between its start and the wait for it. Its accesses are
/// therefore checked for races at both moments.
void Observer::checkAsyncCopy(const AsyncCopy &copy, bool isStarting)
{
    const auto elementAt = [&](std::size_t start, std::size_t index, bool isLocal) {
        return m_memory.find(isLocal ? m_item->getWorkGroup()->getLocalMemory()
                                     : m_invocation->getContext()->getGlobalMemory(),
                             start + index * copy.elementBytes * (isLocal ? 1 : copy.globalStride),
                             copy.elementBytes);
    };
    const auto isInBounds = [&](const MemoryRange &range, bool writes) {
        return isStarting ? checkBounds(copy.site->place, range, writes) : range.isValid();
    };
    for (std::size_t index = 0; index < copy.count; ++index) {
        enforceBudget();
        const MemoryRange from = elementAt(copy.from, index, !copy.toLocalMemory);
        const MemoryRange to = elementAt(copy.to, index, copy.toLocalMemory);
        const bool canRead = isInBounds(from, false);
        if (!isInBounds(to, true) || !canRead)
            continue;
        checkLocalOrGlobalAccess({.site = copy.site->number, .isCopy = true}, from, {});
        checkLocalOrGlobalAccess(
            {.site = copy.site->number, .writes = true, .changes = true, .isCopy = true}, to,
            from.contents());
    }
}

void Observer::memoryLoad(const Memory *memory, const WorkGroup * /*group*/, size_t address,
                          size_t size)
{
    enforceBudget();
    const MemoryRange range = m_memory.find(memory, address, size);
    if (!range.isValid() || range.taints().empty())
        return;
    m_log.confirm(unionOf(range.taints()));
    if (const Site *copy =
            std::ranges::all_of(range.taints(), isUnset) ? m_copies.readerOf(address) : nullptr)
        m_log.add(Fault::Uninitialised, copy->place, m_globalId, uninitialised(range.text(), true));
}

void Observer::memoryStore(const Memory *memory, const WorkGroup * /*group*/, size_t address,
                           size_t size, const uint8_t * /*data*/)
{
    enforceBudget();
    if (const MemoryRange range = m_memory.find(memory, address, size); range.isValid())
        std::ranges::fill(range.taints(), 0);
}

void Observer::instructionExecuted(const WorkItem *item, const llvm::Instruction *instruction,
                                   const oclgrind::TypedValue &result)
{
    if (llvm::isa<llvm::DbgInfoIntrinsic>(instruction))
        return;
    const Step step = makeStep(*item, *instruction);
    enforceBudget();
    if (instruction->isTerminator() || step.site.kind >= Site::Kind::Barrier) {
        m_loadedTaints.clear();
        return followControlFlow(step);
    }
    if (llvm::isa<llvm::AllocaInst>(instruction)) {
        Allocation &variable =
            *m_memory.find(item->getPrivateMemory(), result.getPointer()).allocation;
        variable.region = regionOf(instruction, variable.taints.size());
        return void(std::ranges::fill(variable.taints, MemoryMap::unset));
    }
    if (step.site.kind == Site::Kind::AsyncCopy) {
        if (const auto copy = m_copies.start(step, result.getUInt()))
            checkAsyncCopy(*copy, true);
    }
    ValueTaints &values = m_valueTaints[m_workItem.item];
    LaneTaints taints =
        values.isEmpty() ? LaneTaints() : values.propagate(*instruction, step.site, *item);
    for (std::size_t byte = 0; byte < m_loadedTaints.size() && result.size > 0; ++byte)
        taints[byte * laneCount(instruction) / m_loadedTaints.size()] |= m_loadedTaints[byte];
    m_loadedTaints.clear();
    if (step.site.kind == Site::Kind::ImageAccess) {
        const ImageAccess image = imageAccess(step);
        m_observation.hasUnreliableImageReads |= image.isSimulatedWrongly();
        const Taint faults = image.check();
        for (Taint &lane : taints)
            lane |= faults;
    }
    m_shifts.check(step, taints);
    checkArithmetic(step, result, taints);
    if (result.size > 0)
        values.set(instruction, taints);
}

void Observer::followControlFlow(const Step &step)
{
    const llvm::Instruction &instruction = step.instruction;
    ValueTaints &values = m_valueTaints[m_workItem.item];
    if (step.site.kind == Site::Kind::UserCall) {
        for (const llvm::Argument &parameter :
             llvm::cast<llvm::CallInst>(instruction).getCalledFunction()->args())
            values.set(&parameter, values.of(instruction.getOperand(parameter.getArgNo())));
    } else if (step.site.kind == Site::Kind::Barrier) {
        m_sync.barrier(m_workItem, step.site.number, fencesOf(step));
    } else if (step.site.kind == Site::Kind::Wait) {
        for (const AsyncCopy &copy : m_copies.wait(step))
            checkAsyncCopy(copy, false);
        m_sync.barrier(m_workItem, step.site.number);
    } else if (step.site.kind == Site::Kind::Fence) {
        m_sync.raceDetector().fence(m_workItem, fencesOf(step));
    } else if (!llvm::isa<llvm::ReturnInst>(instruction)) {
        m_log.confirm(values.ofOperands(instruction));
        if (m_observation.looksForHang && llvm::isa<llvm::BranchInst>(instruction))
            m_hangs.branch(step, m_stepCount);
    } else if (instruction.getNumOperands() > 0) {
        // After a return, the work-item's current instruction is the call.
        values.set(m_item->getCurrentInstruction(), values.of(instruction.getOperand(0)));
    }
}

void Observer::finish()
{
    m_shifts.finish(m_log);
    m_sums.finish(m_log);
    // After an error, unwritten output is more likely a consequence than a fault of its own.
    if (m_observation.groupsDone == volume(m_observation.launch.groups) && !m_log.hasError())
        m_observation.tailChecker.report(m_log);
}

void Observer::enforceBudget()
{
    if (++m_stepCount % stepsPerBudgetCheck != 0)
        return;
    if (m_log.hasError() && !m_observation.looksForHang && !m_observation.trailSearch)
        m_observation.timeBudget.errorFound();
    if (!m_observation.groupsCheckedForRaces &&
        m_sync.raceDetector().bytes() > m_observation.memoryBytes / 4)
        m_observation.groupsCheckedForRaces = m_observation.groupsDone;
    // Memory grows in a long loop, because Oclgrind keeps every value that a work-item computes.
    const bool isMemorySpent = peakMemoryBytes() > m_observation.memoryBytes * 9 / 10;
    if (!isMemorySpent && !m_observation.timeBudget.isSpent())
        return;
    m_hangs.report(m_sites, m_log, m_stepCount);
    if (m_observation.whyStopped.empty())
        m_observation.whyStopped =
            isMemorySpent ? "The memory budget was spent." : m_observation.timeBudget.whySpent();
    throw oclgrind::FatalError("the budget is spent", "Observer.cpp", __LINE__);
}

/// Keeps the reason when Oclgrind aborts a chunk. Oclgrind's other messages are dropped, because
/// this plugin reports the same faults.
void Observer::log(oclgrind::MessageType /*type*/, const char *message)
{
    const std::vector<std::string_view> lines = linesOf(message);
    if (!m_observation.whyStopped.empty() || lines.size() < 2 ||
        !lines[0].starts_with("OCLGRIND FATAL ERROR"))
        return;
    m_observation.whyStopped = "Oclgrind cannot continue: " + std::string(lines[1]) + '.';
    // An image function of the wrong type aborts the chunk before its instruction is reported.
    if (m_item && lines[1].starts_with("Unsupported image channel data type")) {
        imageAccess(makeStep(*m_item, *m_item->getCurrentInstruction())).checkChannelType();
        m_observation.whyStopped = "It stops at an image function of the wrong type.";
    }
}

} // namespace kwb
