#pragma once

#include "worker/ptx/CheckPass.h"
#include "worker/ptx/RunningSums.h"
#include "worker/ptx/ValueAnalyses.h"

#include <fmt/core.h>

// What the source files of the check pass share. That pass inserts run-time checks for faults into
// a kernel's PTX. Other code includes CheckPass.h.
//
// A site is one inserted check. Each register has a shadow register that holds its taint: a bit
// mask that says which faults the register's value was computed from.

namespace kwb {

/// The taint bits of values that a shuffle has taken from an absent lane. Sound reductions compute
/// with such values in the lanes whose results they drop, so only a use in an access to global or
/// shared memory counts.
constexpr Taint warpTaints = 0x7f000000;

/// The state of the check pass that is common to all functions of a module.
struct CheckContext {
    const PtxModule module; ///< before any check is inserted
    const CheckRequest &request;
    const SourceFiles &sources;
    PtxNames regions; ///< the symbols of the kernel's parameters, and then of its variables
    std::set<std::string> pointerParameters;
    InsertedChecks checks;
    int taintingSites = 0; ///< how many sites have been given a taint bit
    int warpSites = 0;     ///< the same for the bits of `warpTaints`
    std::size_t runningSums = 0;
    bool checksShifts = false; ///< a Shift site has been added

    /// The library functions that have a copy with checks. See LibraryChecks.cpp.
    std::set<std::string> copiedFunctions;
    std::size_t librarySites = 0; ///< the copies' sites, which are the first ones
    /// For each line that calls a copy, the first of the line's own copies of those sites.
    std::map<SourceLocation, std::size_t> sitesOfCallers;
};

// OptimisedPreparation.cpp

/// Rewrites optimised code so that only branches are predicated, and no access names the shared or
/// the local space.
void reshapeOptimised(PtxFunction &function);
/// Those of addressOrigins() that can be trusted in optimised code.
AddressOrigins optimisedAddressOrigins(const PtxFunction &function, const CheckContext &context);

/// Holds one function and its analyses, and builds the function's instrumented copy.
///
/// Checks may use these scratch registers: the predicate %kwb_p, the 32-bit %kwb_w and %kwb_t, the
/// 64-bit %kwb_x0 to %kwb_x3, and the doubles %kwb_f0 to %kwb_f3. %kwb_at holds the address of the
/// latest checked access. The predicate %kwb_watching holds unless the CheckPurpose is Faults.
struct CheckWriter {
    CheckContext &context;
    /// The function without checks. Its `registers` has only the compiler's numbered sets, such as
    /// %r<9>, because only those get shadow registers. In optimised code, all registers do.
    const PtxFunction function;
    PtxFunction output; ///< declares all registers, so also %SP and those of inline assembly
    int callOrder = 0;  ///< callers have lower numbers than their callees
    /// The function is a library function's copy, in which only accesses and short floats are
    /// checked.
    bool isLibraryCopy = false;
    std::size_t index = 0; ///< of the statement that is being checked
    int labelCount = 0;
    std::size_t firstSum = 0; ///< the number, in the module, of the function's first running sum

    const ControlFlowGraph graph = controlFlowOf(function);
    const std::map<std::size_t, std::size_t> loops = backwardBranches(graph);
    const std::vector<PtxNames> undefinedReads = context.request.isOptimised || isLibraryCopy
                                                     ? std::vector<PtxNames>()
                                                     : possiblyUndefinedReads(function, graph);
    const AddressOrigins origins =
        context.request.isOptimised
            ? optimisedAddressOrigins(function, context)
            : addressOrigins(function, context.module, context.pointerParameters);
    const std::set<const PtxStatement *> signedOperations =
        isLibraryCopy ? std::set<const PtxStatement *>()
                      : signedArithmetic(function, context.sources);
    const ValueGraph values{function};
    const RunningSums sums = isLibraryCopy
                                 ? RunningSums()
                                 : findRunningSums(values, origins, context.request.isOptimised);
    const std::map<std::string, std::string> constants = constantRegisters(function);

    const PtxStatement &statement() const { return function.statements[index]; }
    CheckSite &site(std::size_t number) { return context.checks.sites[number]; }
    /// Whether the statement is a direct call to a function that is not the user's. The checks
    /// treat such a call as a single instruction.
    bool callsLibrary() const;
    /// Adds a site at the statement's line, and returns the site's number. With
    /// `reportsOnlyIfUsed`, the site gets a taint bit, and its faults are reported only if the
    /// kernel uses the bad value.
    std::size_t addSite(CheckSite::Kind kind, bool reportsOnlyIfUsed = false);
    /// The site's number as an operand. In a library's copy, it depends on the calling line.
    std::string siteOperand(std::size_t number);
    /// The code that `putBody` appends runs only if `predicate` ("%p" or "!%p") holds.
    void putIf(const std::string &predicate, const std::function<void()> &putBody);
    /// Appends an instruction or a declaration, which is given without its semicolon.
    template <class... Args>
    void put(fmt::format_string<Args...> format, Args &&...args)
    {
        appendPtx(output, fmt::format(format, std::forward<Args>(args)...) + ';');
    }
};

// CheckPass.cpp

/// The function with all its checks.
PtxFunction withChecks(CheckContext &context, const PtxFunction &function, int callOrder,
                       bool isLibraryCopy);

// CheckPreparation.cpp

/// Sets `userLine`, `isUserCode` and `isLibraryCode` from the line information, and then removes
/// all debug information so that the assembler optimises the code. Also removes register limits.
void prepareForChecks(PtxModule &module, const SourceFiles &sources);
/// Lists the memory regions that the kernel may access: its parameters and the variables it names.
void findRegions(CheckContext &context);
/// Notes it if the statement accesses memory in a way that memoryAccessOf() does not cover.
void noteUncheckedAccess(CheckWriter &out);

// TaintChecks.cpp

struct MemoryAccess;

/// The shadow register of a register, or "0" for any other operand.
std::string taintOf(const CheckWriter &out, const std::string &operand);
/// Leaves the union of the registers' taints in %kwb_t.
void mergeTaints(CheckWriter &out, const PtxNames &registers);
/// Declares and clears a shadow for each register of optimised code, whatever its name and scope.
/// `nameFor` gives the shadow's name, or "0" for none.
void declareShadows(CheckWriter &out,
                    const std::function<std::string(const std::string &)> &nameFor);
/// Declares the shadow registers, and marks as undefined the registers that may be read before they
/// are written.
void putTaintPrologue(CheckWriter &out);
/// Reports each register that the statement is about to use although nothing has written it.
void checkDefined(CheckWriter &out);
/// Tells the host that the kernel has used the statement's inputs, so that any faults that they
/// were computed from are reported.
void confirmTaints(CheckWriter &out, const std::optional<MemoryAccess> &access);
/// Gives the statement's results the taints of its inputs, or no taint if `dropsTaints` is set.
void propagateTaints(CheckWriter &out, bool dropsTaints);
/// Gives the register the site's taint if the preceding runtime call has set %kwb_w to 1.
void taintIfFaulty(CheckWriter &out, std::size_t site, const std::string &name);

// MemoryChecks.cpp

/// A load, a store or an atomic at the address `base` + `offset`.
struct MemoryAccess {
    std::string base; ///< a register
    std::int64_t offset = 0;
    int size = 0;    ///< in bytes, of all lanes together
    PtxNames loaded; ///< a register for each lane
    PtxNames stored; ///< a register for each lane of a store that is not atomic
    bool writes = false;
    bool isAtomic = false;
    bool isExchange = false; ///< the new value does not depend on the old, which may be unwritten
};

/// Empty unless the statement accesses memory through a generic or a global address.
std::optional<MemoryAccess> memoryAccessOf(const CheckWriter &out);
/// Whether the function is __ldg() or an atomic intrinsic, whose call counts as one access.
bool isAccessIntrinsic(const std::string &symbol);
/// Checks whether the statement, which has just been appended, has loaded poisonWord, the value
/// that fills unwritten memory.
void checkForPoison(CheckWriter &out, const MemoryAccess &access);

/// The size of all lanes of a load, a store or an atomic.
int accessBytes(const PtxStatement &statement);
/// Leaves a hash of the registers in %kwb_x0, by which the race detector recognises writes of equal
/// values.
void hashStoredValue(CheckWriter &out, const PtxNames &lanes);

// BoundsChecks.cpp

/// Checks the bounds and the alignment of the access. Returns the statement changed to use the
/// address that the check gives, which is a harmless address if the access is at fault.
PtxStatement checkBounds(CheckWriter &out, const MemoryAccess &access);
/// If the statement copies from global to shared memory asynchronously, appends it with a check of
/// its source, and returns true. A copy that reads only some of its bytes is not checked.
bool putCheckedCopy(CheckWriter &out);
/// The function that tests an address against all regions, for accesses whose region is not known.
PtxFunction regionTestFunction(const CheckContext &context);

// LibraryChecks.cpp

/// Copies, with checks, of the library functions that access memory for the kernel.
std::vector<PtxFunction> checkedLibraryCopies(CheckContext &context);
/// If the statement calls a function that has such a copy, a statement that calls the copy.
std::optional<PtxStatement> callOfLibraryCopy(CheckWriter &out);

// WarpChecks.cpp

/// If the statement is a warp-level function or instruction, checks its mask and returns the
/// statement changed to use a valid mask. A shuffle's results get their taints here.
std::optional<PtxStatement> checkWarpFunction(CheckWriter &out);
bool isShuffle(const PtxStatement &statement);
/// Lets `warpTaints` pass through the statement, which has just been appended, if it is a call to a
/// user's function or stores a function's result.
void passOnWarpTaints(CheckWriter &out);

// ShiftChecks.cpp

/// Checks the count if the statement, which has just been appended, is a shift.
void checkShift(CheckWriter &out);

// SumChecks.cpp

/// Declares the state of the function's running sums.
void putSumPrologue(CheckWriter &out);
/// Tells the survey if the statement is about to add to a running sum, or to restart one.
void followRunningSum(CheckWriter &out);

// SurfaceChecks.cpp

/// A call that reads or writes a surface. The texts are the call's operands.
struct SurfaceAccess {
    std::string object;
    PtxNames coordinates; ///< always three; the first counts bytes
    std::string boundaryMode;
    int size = 0;
    bool writes = false;
    PtxNames stored;
};

std::optional<SurfaceAccess> surfaceAccessOf(const CheckWriter &out);
/// Appends the statement, so that it runs only if its coordinates are valid.
void putCheckedSurfaceAccess(CheckWriter &out, const SurfaceAccess &access);

// ArithmeticChecks.cpp

/// Checks the operands and the result of the statement, which has just been appended.
void checkArithmetic(CheckWriter &out);
/// Checks the divisor if the statement divides integers.
void checkDivisor(CheckWriter &out);

// OriginChecks.cpp

/// Declares the shadow registers for optimised code.
void putOriginPrologue(CheckWriter &out);
/// Appends an instruction of optimised code with all its checks.
void putOptimisedStatement(CheckWriter &out);

// ControlChecks.cpp

/// The synchronisation that an instruction causes, if any.
std::optional<CheckSite::Kind> synchronisationByInstruction(const PtxStatement &statement);
/// If the statement is a barrier, a fence, an acquire or a release, reports it to the survey and
/// to the trace, which is the list of events in which the host looks for races.
void traceSynchronisation(CheckWriter &out);
/// Calls traceSynchronisation(). Also counts the iterations of a loop and ends the thread when time
/// is up, and reports the end of a thread.
void checkControl(CheckWriter &out);

} // namespace kwb
