#include "common/model/OpenClCodes.h"
#include "worker/opencl/OpenCl.h"

#include <fmt/core.h>

#include <algorithm>

namespace kwb {
namespace {

/// How to report an OpenCL error code.
struct KnownError {
    cl_int code;
    Status status;
    const char *advice;
    const char *meaning;               ///< null if the code's general meaning is exact enough
    std::optional<Activity> onlyWhile; ///< empty if the code means the same in every activity
};

constexpr const char *useLessMemory =
    "Use a smaller n, or close other programs that use the device.";
constexpr const char *checkIndices = "Check each index in the kernel against its buffer's size.";
constexpr const char *checkDriver = "Check the driver's installation, for example with clinfo.";
constexpr const char *checkSizes = "Change the launch's group size or global size.";
constexpr const char *checkArguments = "Make the launch's arguments match the kernel.";

constexpr std::array knownErrors = std::to_array<KnownError>({
    {CL_DEVICE_NOT_AVAILABLE, Status::LaunchError, checkDriver},
    {CL_INVALID_DEVICE, Status::LaunchError, checkDriver, "the device cannot be opened"},
    {CL_COMPILER_NOT_AVAILABLE, Status::BuildError, checkDriver},
    {CL_MEM_OBJECT_ALLOCATION_FAILURE, Status::OutOfMemory, useLessMemory},
    {CL_OUT_OF_HOST_MEMORY, Status::OutOfMemory, useLessMemory},
    {CL_INVALID_BUFFER_SIZE, Status::OutOfMemory, useLessMemory,
     "a buffer is larger than the device allows"},
    {CL_OUT_OF_RESOURCES, Status::OutOfMemory, useLessMemory, "the device has no room for a buffer",
     Activity::Allocating},
    {CL_OUT_OF_RESOURCES, Status::BuildError,
     "Use less private, local or constant memory in the kernel.",
     "the compiler ran out of the device's resources", Activity::Building},
    {CL_OUT_OF_RESOURCES, Status::LaunchError,
     "Try smaller groups, less local memory or fewer __constant arguments, and close other "
     "programs that use the device.",
     "the device lacks the resources for this", Activity::Preparing},
    {CL_OUT_OF_RESOURCES, Status::Crash,
     "Check each index in the kernel against its buffer's size, and try smaller groups.",
     "the kernel faulted, or needs more registers or local memory than a group can have",
     Activity::Running},
    {CL_INVALID_COMMAND_QUEUE, Status::Crash, checkIndices,
     "the driver gave up the queue after a fault"},
    {CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, Status::Crash, checkIndices,
     "the kernel was aborted"},
    {-9999, Status::Crash, checkIndices},
    {CL_INVALID_BUILD_OPTIONS, Status::BuildError, "Correct the compiler options and defines."},
    {CL_INVALID_KERNEL_ARGS, Status::LaunchError, checkArguments},
    {CL_INVALID_ARG_SIZE, Status::LaunchError, checkArguments},
    {CL_INVALID_ARG_VALUE, Status::LaunchError, checkArguments},
    {CL_INVALID_WORK_GROUP_SIZE, Status::LaunchError, checkSizes,
     "the kernel cannot run in groups of this size"},
    {CL_INVALID_WORK_ITEM_SIZE, Status::LaunchError, checkSizes},
    {CL_INVALID_GLOBAL_WORK_SIZE, Status::LaunchError, checkSizes, "the launch is too large"},
    {CL_INVALID_GLOBAL_OFFSET, Status::LaunchError, checkSizes, "the launch is too large"},
    {CL_INVALID_VALUE, Status::LaunchError, checkSizes, "the driver refuses a value"},
    {CL_INVALID_OPERATION, Status::LaunchError, checkDriver, "the device cannot do this"},
});

} // namespace

WorkError explain(cl_int code, std::string_view call, Activity activity)
{
    const auto *known = std::ranges::find_if(knownErrors, [&](const KnownError &each) {
        return each.code == code && each.onlyWhile.value_or(activity) == activity;
    });
    const bool isKnown = known != knownErrors.end();
    const std::string message =
        fmt::format("{} gave {}.", call, openClErrorText(code, isKnown ? known->meaning : nullptr));
    if (isKnown)
        return {known->status, message, known->advice};
    if (activity == Activity::Running)
        return {Status::Crash, message + " The driver does not say whether the kernel is at fault.",
                fmt::format("{} {}", checkIndices, checkDriver)};
    return {activity == Activity::Building ? Status::BuildError : Status::LaunchError,
            message + " No kernel was running.", checkDriver};
}

} // namespace kwb
