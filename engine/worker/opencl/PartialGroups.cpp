#include "worker/opencl/PartialGroups.h"

#include "common/model/Remedies.h"
#include "common/model/Text.h"

#include <fmt/core.h>

namespace kwb {
namespace {

/// OpenCL 2 requires non-uniform work-groups, and OpenCL 3 made them optional.
bool hasPartialGroups(const cl::Device &device)
{
    constexpr cl_device_info support = 0x1065; // CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT
    cl_bool answer = CL_FALSE;
    clGetDeviceInfo(device(), support, sizeof answer, &answer, nullptr);
    return answer != CL_FALSE || device.getInfo<CL_DEVICE_VERSION>().starts_with("OpenCL 2") ||
           device.getInfo<CL_DEVICE_NAME>().starts_with("Oclgrind");
}

} // namespace

void checkPartialGroups(const LaunchPlan &launch, const Program &program, const cl::Device &device)
{
    if (!launch.partialGroups)
        return;
    const auto refuse = [&](std::string_view cause, const std::string &advice,
                            const Remedy &remedy) {
        throw WorkError(
            Status::LaunchError,
            fmt::format("'{}' has {} work-items in groups of {}, which leaves a partial "
                        "group, but {}.",
                        launch.kernel, extentText(launch.requested, launch.dimensions),
                        extentText(launch.local, launch.dimensions), cause),
            advice + ", or make the size a multiple of the group size.", {remedy});
    };
    if (!hasPartialGroups(device))
        refuse("the device does not support non-uniform work-groups", "Choose another device",
               chooseOption("device", "D"));
    if (program.isBinary())
        return;
    const std::string options = joined(program.options, " ");
    if (options.find("-cl-std=") == options.npos || options.find("-cl-std=CL1") != options.npos)
        refuse("OpenCL C 1 has only whole groups", "Add the build option -cl-std=CL2.0",
               tryOption("build-option", "-cl-std=CL2.0"));
    if (options.find("-cl-uniform-work-group-size") != options.npos)
        refuse("the option -cl-uniform-work-group-size forbids that", "Remove that option",
               chooseOption("build-option", "OPT"));
}

} // namespace kwb
