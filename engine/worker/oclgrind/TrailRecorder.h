#pragma once

#include "worker/oclgrind/Observation.h"
#include "worker/oclgrind/OclgrindHeaders.h"
#include "worker/oclgrind/Sites.h"
#include "worker/trail/TracedMemory.h"

namespace kwb {

/// An Oclgrind plugin that records the values of one work-item, and offers each of its faults to a
/// TrailSearch. It learns of the faults from the log, so Oclgrind must call it after the Observer.
/// It ends the simulated kernel once the search is done.
class TrailRecorder : public oclgrind::Plugin
{
public:
    using Memory = oclgrind::Memory;
    using WorkItem = oclgrind::WorkItem;

    TrailRecorder(Observation &observation, TrailSearch &search);

    bool isThreadSafe() const override { return false; }
    void kernelBegin(const oclgrind::KernelInvocation *invocation) override
    {
        m_kernel = invocation->getKernel();
        m_globalMemory = invocation->getContext()->getGlobalMemory();
    }
    void instructionExecuted(const WorkItem *item, const llvm::Instruction *instruction,
                             const oclgrind::TypedValue &result) override;
    void memoryLoad(const Memory *memory, const WorkItem *item, size_t address,
                    size_t size) override;
    void memoryStore(const Memory *memory, const WorkItem *item, size_t address, size_t size,
                     const uint8_t *data) override;
    void memoryAtomicLoad(const Memory *memory, const WorkItem *item, oclgrind::AtomicOp /*op*/,
                          size_t address, size_t size) override
    {
        memoryLoad(memory, item, address, size);
    }

private:
    /// A fault of the instruction that is running.
    struct PendingFault {
        Fault fault;
        SourceLocation place;
        FaultMessage message;
    };

    /// Whether this is the work-item to record. The first call for it declares the kernel's values.
    bool follows(const WorkItem &item);
    void declareKernelValues(const WorkItem &item);
    void declareVariable(const WorkItem &item, const llvm::Value &address, std::uint64_t pointer);
    ValueId valueOf(const llvm::Value *value) const;
    ValueIds operandsOf(const llvm::Instruction &instruction) const;
    ValueIds addressInputsOf(const llvm::Instruction &instruction, bool writes) const;
    ValueIds culpritsOf(const llvm::Instruction &instruction, const PendingFault &fault) const;
    ValueId resultOf(const WorkItem &item, const llvm::Instruction &instruction,
                     const oclgrind::TypedValue &result);
    void followCallOrReturn(const WorkItem &item, const llvm::Instruction &instruction);

    const Observation &m_observation;
    TrailSearch &m_search;
    Sites m_sites;
    ValueHistory m_history;
    TracedMemory m_memory{m_history};
    const oclgrind::Kernel *m_kernel = nullptr;
    const Memory *m_globalMemory = nullptr;
    bool m_hasBegun = false;
    std::unordered_map<const llvm::Value *, ValueId> m_values; ///< the latest of each

    // These three are about the instruction that is running.
    std::vector<PendingFault> m_faults;
    std::optional<Fault> m_badLoad;
    ValueIds m_loaded;
};

} // namespace kwb
