#pragma once

#include "worker/faults/SyncChecker.h"
#include "worker/oclgrind/MemoryMap.h"
#include "worker/oclgrind/Observation.h"
#include "worker/oclgrind/OclgrindHeaders.h"
#include "worker/oclgrind/ValueTaints.h"

namespace kwb {

/// Follows each instruction and access of a simulated launch, and logs its faults. Oclgrind runs
/// one group at a time for it, and one work-item at a time up to each barrier.
class Observer
{
public:
    enum class Kind { Load, Store, AtomicLoad, AtomicStore, Exchange };

    explicit Observer(Observation &observation);

    void beginChunk(const oclgrind::KernelInvocation &invocation);
    void beginGroup(const oclgrind::WorkGroup &group);
    void endGroup();
    void allocated(const oclgrind::Memory *memory, std::size_t address, std::size_t size);
    /// Just before it happens. `data` is what a store writes.
    void access(const oclgrind::WorkItem &item, const oclgrind::Memory &memory, Kind kind,
                std::size_t address, std::size_t size, const std::uint8_t *data = nullptr);
    /// A part of an asynchronous copy.
    void groupAccess(const oclgrind::Memory &memory, bool writes, std::size_t address,
                     std::size_t size);
    /// Throws oclgrind::FatalError, which ends the chunk, once a budget is spent.
    void executed(const oclgrind::WorkItem &item, const llvm::Instruction &instruction,
                  const oclgrind::TypedValue &result);
    void stopped(const std::string &why);

private:
    struct Loop {
        std::int64_t rounds = 0;
        std::int64_t lastStep = 0;
        std::size_t callDepth = 0;
        int length = 0; ///< in basic blocks
        Extent workItem{};
    };

    void select(const oclgrind::WorkItem &item);
    const Region *regionOf(const llvm::Value *variable, std::size_t bytes);
    Taint taintFor(Site &site);
    void load(Site &site, const MemoryMap::Spot &spot, std::size_t size, bool inLocalMemory,
              bool isAtomic);
    void store(const llvm::Instruction &instruction, Site &site, const MemoryMap::Spot &spot,
               std::size_t size);
    void checkFloats(const llvm::Instruction &instruction, Site &site,
                     const oclgrind::TypedValue &result, Lanes &taints);
    void checkIntegers(const llvm::Instruction &instruction, Site &site,
                       const oclgrind::TypedValue &result, Lanes &taints);
    void followControl(const llvm::Instruction &instruction, const Site &site);
    void countRound(const llvm::Instruction &branch);
    void keepToBudget();
    void reportLoop();

    Observation &m_observation;
    FaultLog &m_log;
    Sites m_sites;
    SyncChecker m_sync;
    MemoryMap m_memory;
    std::unordered_map<const llvm::Value *, Region> m_regions;
    const oclgrind::KernelInvocation *m_invocation = nullptr;

    // The work-item that is running.
    const oclgrind::WorkItem *m_item = nullptr;
    Extent m_id{};
    Actor m_actor;
    std::vector<ValueTaints> m_values; ///< of each in the group
    std::vector<Taint> m_loaded;       ///< by byte, what the instruction in hand has read
    Place m_lastWait;

    int m_taintsGiven = 0;
    Taint m_garbage; ///< the taints of values that mean nothing, whose arithmetic is not judged
    std::int64_t m_steps = 0;
    std::unordered_map<const llvm::Instruction *, Loop> m_loops;
    std::unordered_map<const void *, int> m_blockNumbers;
};

} // namespace kwb
