#pragma once

#include "common/model/Point.h"
#include "worker/execution/BufferSet.h"

namespace kwb {

/// The outcome of checking one buffer or one named result against its reference, which is the
/// source of the expected values. A named result is a number taken from a buffer, such as a sum.
struct CheckOutcome {
    std::string buffer;                    ///< empty if a named result was checked
    std::vector<Finding> findings;         ///< one for each way in which the check failed
    std::vector<ExpectedValue> mismatches; ///< the first few wrong values, as they should have been
    std::optional<std::int64_t> wrongCount; ///< how many values of the buffer are wrong
    std::optional<double> worstUlp;
    /// Empty unless the buffer could not be compared. The text follows the buffer's name in a note.
    std::string whyLeftOut;
    bool expectsNoOutput = false; ///< as for a list of the primes in an interval that has none
};

/// A run may try several configurations (variants of the kernel or its launch), and compare the
/// output of each with that of the first. Returns whether `check` belongs to that first
/// configuration, which is compared with nothing but must still write an output.
inline bool isFirstConfiguration(const CheckPlan &check)
{
    return check.reference == Reference::FirstConfiguration && check.launches.empty();
}

/// Returns an outcome without findings for each buffer that the check covers.
std::vector<CheckOutcome> listOutputs(const CheckPlan &check, const BufferSet &buffers);

/// Checks against a reference that the host computes, or that comes from a file.
CheckOutcome runCheck(const CheckPlan &check, const Point &point, BufferSet &buffers);

/// Compares the kernel's buffers with `expected`, which the check's own launches have written: a
/// reference kernel, the first configuration, or the same kernel run as one unsplit launch.
std::vector<CheckOutcome> compareBuffers(const CheckPlan &check, BufferSet &actual,
                                         const BufferSet &expected);

/// The value of a result that comes from a check, such as the count of wrong values.
std::optional<Number> resultFromChecks(const std::vector<CheckOutcome> &outcomes,
                                       const ResultPlan &result);

} // namespace kwb
