#pragma once

#include "common/model/Names.h"
#include "common/model/Units.h"

#include <string>
#include <vector>

namespace kwb {

/// The kinds of bug that a diagnosis, a run under checking tools, looks for. A Fault's name is the
/// `kind` of each Finding that reports it. Keep the Fp faults together, just before Hang, and keep
/// Hang last.
enum class Fault {
    Uninitialised,
    OutOfBounds,
    Misaligned,
    BarrierDivergence,
    WarpMask, ///< CUDA: a warp-level function whose mask does not fit the lanes that use it
    Race,
    UnwrittenOutput,
    IntegerOverflow,
    IntegerDivByZero,
    ShiftOutOfRange,
    UndefinedBehaviour, ///< anything else that the language forbids, like clamp() with min > max
    FpUnderflow,
    FpAbsorption,
    FpOverflow,
    FpDivByZero,
    FpInvalid,
    Hang
};
template <>
inline constexpr std::array enumNames<Fault> = {"uninitialised",
                                                "out-of-bounds",
                                                "misaligned",
                                                "barrier-divergence",
                                                "warp-mask",
                                                "race",
                                                "unwritten-output",
                                                "integer-overflow",
                                                "integer-div-by-zero",
                                                "shift-out-of-range",
                                                "undefined-behaviour",
                                                "fp-underflow",
                                                "fp-absorption",
                                                "fp-overflow",
                                                "fp-div-by-zero",
                                                "fp-invalid",
                                                "timeout"};

/// Lists every kind of fault that OpenCL has. Fault::Hang is optional, because a diagnosis looks
/// for hangs only after a run without checking tools has timed out.
std::vector<Fault> allChecks(bool withHang);
/// The kinds of fault that the checks inserted into a CUDA kernel's PTX look for.
std::vector<Fault> allPtxChecks(bool withHang);

/// The tools that a diagnosis uses. The kernel is run separately for each tool.
enum class Instrument {
    Locator,     ///< finds the work-groups that cause a failure
    Snapshot,    ///< captures the contents of the buffers just before a launch
    Patterns,    ///< puts known bytes in local memory and around buffers, on the real device
    Oclgrind,    ///< simulates an OpenCL launch
    PtxChecks,   ///< CUDA: checks arithmetic and bounds on the GPU
    PtxTrace,    ///< CUDA: records accesses and barriers, which the host then checks
    Sanitizer,   ///< NVIDIA's compute-sanitizer
    SourceChecks ///< OpenCL: checks that are written into the source run on the real device
};
template <>
inline constexpr std::array enumNames<Instrument> = {
    "locator",    "snapshot",  "patterns",          "oclgrind",
    "ptx-checks", "ptx-trace", "compute-sanitizer", "source-checks"};

/// How much of a kernel's work one instrument examined, and for which kinds of fault.
struct Coverage {
    Instrument instrument = Instrument::Patterns;
    std::vector<Fault> checks;
    std::string kernel; ///< empty for all launches
    bool ran = true;
    std::int64_t groups = 0; ///< the work-groups that were examined to their end
    std::int64_t totalGroups = 0;
    std::string remark; ///< why the instrument did not run, stopped early, or misses some cases
    std::optional<std::int64_t> step; ///< the time step that was examined, if there are several
    /// How long the device ran the kernel with the instrument's checks in it.
    std::optional<Milliseconds> kernelTime;

    bool isComplete() const { return ran && groups == totalGroups; }
    bool operator==(const Coverage &) const = default;
};

/// The time and the host memory that a diagnosis may use.
struct Budget {
    Milliseconds time{30'000};
    std::int64_t memoryBytes = std::int64_t{4} << 30;
};

} // namespace kwb
