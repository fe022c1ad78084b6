#pragma once

#include "worker/ptx/ValueAnalyses.h"
#include "worker/ptx/ValueGraph.h"

namespace kwb {

/// The floating-point variables of a function that are updated as in `x = x + term`, whether they
/// are in registers or in memory.
struct RunningSums {
    struct Addition {
        std::size_t sum = 0;                ///< the variable's number
        std::size_t operand = 0;            ///< which operand of the instruction is x
        const PtxStatement *load = nullptr; ///< of x, if that is in memory
        bool isDouble = false;    ///< x is a double, and is not merely widened for the addition
        bool mayConverge = false; ///< a term depends on x through another running sum
    };

    std::size_t count = 0;
    std::map<const PtxStatement *, Addition> additions;
    /// The statements that give a variable a new start value, each with the variable's number.
    std::map<const PtxStatement *, std::size_t> restarts;
};

/// Leaves out the sums whose terms may be rounded away without harm: a compensated (Kahan) sum, an
/// iteration that corrects x by a function of x, and a sum of exponentials. In optimised code, the
/// exponential of a double cannot be recognised, so only sums of floats are listed.
RunningSums findRunningSums(const ValueGraph &values, const AddressOrigins &origins,
                            bool isOptimised);

} // namespace kwb
