#pragma once

#include "worker/faults/SyncChecker.h"
#include "worker/oclgrind/CopyChecker.h"
#include "worker/oclgrind/HangFinder.h"
#include "worker/oclgrind/ImageAccess.h"
#include "worker/oclgrind/Observation.h"
#include "worker/oclgrind/ShiftChecker.h"
#include "worker/oclgrind/SumChecker.h"

namespace kwb {

/// The Oclgrind plugin. It receives every instruction and memory access of a simulated launch, and
/// passes each to the checkers that look for faults. It also tracks a taint for each value and each
/// byte of private or local memory: a bit mask that says which faults the value was computed from.
///
/// The plugin is not thread-safe, so Oclgrind runs one work-group at a time, and within a group one
/// work-item at a time up to the next barrier. Memory callbacks come just before the access.
class Observer : public oclgrind::Plugin
{
public:
    using Memory = oclgrind::Memory;
    using WorkGroup = oclgrind::WorkGroup;
    using WorkItem = oclgrind::WorkItem;

    explicit Observer(Observation &observation);

    /// Logs the faults that can be decided only after the whole launch.
    void finish();

    bool isThreadSafe() const override { return false; }
    void kernelBegin(const oclgrind::KernelInvocation *invocation) override;
    void workGroupBegin(const WorkGroup *group) override;
    void workGroupComplete(const WorkGroup *group) override;
    void instructionExecuted(const WorkItem *item, const llvm::Instruction *instruction,
                             const oclgrind::TypedValue &result) override;
    void log(oclgrind::MessageType type, const char *message) override;

    void memoryAllocated(const Memory *memory, size_t address, size_t size, cl_mem_flags /*flags*/,
                         const uint8_t * /*data*/) override
    {
        m_memory.allocate(memory, address, size);
    }
    void memoryLoad(const Memory *memory, const WorkItem *item, size_t address,
                    size_t size) override
    {
        access(*item, m_memory.find(memory, address, size), AccessKind::Load);
    }
    void memoryStore(const Memory *memory, const WorkItem *item, size_t address, size_t size,
                     const uint8_t *data) override
    {
        access(*item, m_memory.find(memory, address, size), AccessKind::Store, data);
    }
    void memoryAtomicLoad(const Memory *memory, const WorkItem *item, oclgrind::AtomicOp /*op*/,
                          size_t address, size_t size) override
    {
        access(*item, m_memory.find(memory, address, size), AccessKind::AtomicLoad);
    }
    void memoryAtomicStore(const Memory *memory, const WorkItem *item, oclgrind::AtomicOp op,
                           size_t address, size_t size) override
    {
        access(*item, m_memory.find(memory, address, size),
               op == oclgrind::AtomicXchg ? AccessKind::Exchange : AccessKind::AtomicStore);
    }
    // Oclgrind attributes the accesses of an asynchronous copy to the whole work-group.
    void memoryLoad(const Memory *memory, const WorkGroup *group, size_t address,
                    size_t size) override;
    void memoryStore(const Memory *memory, const WorkGroup *group, size_t address, size_t size,
                     const uint8_t *data) override;

private:
    enum class AccessKind { Load, Store, AtomicLoad, AtomicStore, Exchange };

    Step makeStep(const WorkItem &item, const llvm::Instruction &instruction);
    const Region *regionOf(const llvm::Value *variable, std::size_t bytes);
    ImageAccess imageAccess(const Step &step);
    /// Handles any access by a work-item. `data` is what a plain store writes.
    void access(const WorkItem &item, const MemoryRange &range, AccessKind kind,
                const std::uint8_t *data = nullptr);
    /// Logs a fault and returns false if the range is out of bounds.
    bool checkBounds(const SourceLocation &place, const MemoryRange &range, bool writes);
    void trackLoad(const Step &step, const MemoryRange &range, bool isAtomic);
    void trackStore(const Step &step, const MemoryRange &range, const std::uint8_t *data);
    /// Passes an access to local or global memory to the checks for races and unwritten output.
    /// Fills in the work-item, the address and the value of `access`.
    void checkLocalOrGlobalAccess(Access access, const MemoryRange &range,
                                  std::string_view written);
    void checkAsyncCopy(const AsyncCopy &copy, bool isStarting);
    /// Handles calls, returns, branches and synchronisation.
    void followControlFlow(const Step &step);
    /// Counts one unit of work, and checks the time and memory budgets at intervals. Throws
    /// oclgrind::FatalError, which ends the simulated kernel, once a budget is spent.
    void enforceBudget();

    Observation &m_observation;
    FaultLog &m_log;
    Sites m_sites;
    MemoryMap m_memory;
    TaintPool m_taintPool;
    SyncChecker m_sync;
    ShiftChecker m_shifts;
    SumChecker m_sums;
    CopyChecker m_copies;
    HangFinder m_hangs;
    std::unordered_map<const llvm::Value *, Region> m_regions;
    const oclgrind::KernelInvocation *m_invocation = nullptr;
    std::int64_t m_stepCount = 0;

    // These three identify the work-item that is running.
    const WorkItem *m_item = nullptr;
    Extent m_globalId{};
    WorkItemId m_workItem;

    std::vector<ValueTaints> m_valueTaints; ///< for each work-item of the running group
    std::vector<Taint> m_loadedTaints;      ///< for each byte that the current instruction has read
};

} // namespace kwb
