#pragma once

#include "worker/ptx/CheckInserter.h"
#include "worker/ptx/PtxCode.h"

// What an instruction means to the checks. A call into a library is taken as one instruction.

namespace kwb {

struct FloatUse {
    Operation operation;
    std::vector<std::string> operands;
    std::string result;
};

struct MemoryUse {
    std::string base; ///< a register
    std::int64_t offset = 0;
    int size = 0;
    std::vector<std::string> loaded;
    std::vector<std::string> stored;
    bool isAtomic = false;
    bool isExchange = false; ///< so that what was there does not matter
    bool isVolatile = false;

    bool writes() const { return isAtomic ? !stored.empty() || loaded.empty() : loaded.empty(); }
};

std::optional<FloatUse> floatUseOf(const PtxStatement &statement, const PtxBody &body,
                                   const PtxModule &module);
/// Only through a generic or global address.
std::optional<MemoryUse> memoryUseOf(const PtxStatement &statement, const PtxBody &body,
                                     const PtxModule &module);
/// A barrier, a fence or a signal.
std::optional<CheckSite::Kind> synchronisationOf(const PtxStatement &statement,
                                                 const PtxModule &module);
/// Whether it only asks if a value is NaN or infinite.
bool testsForSpecial(const PtxStatement &statement, const PtxModule &module);
bool callsLibrary(const PtxStatement &statement, const PtxModule &module);

} // namespace kwb
