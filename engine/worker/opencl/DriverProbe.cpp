#include "worker/opencl/DriverProbe.h"

#include "common/model/Remedies.h"
#include "common/model/Text.h"

#include <fmt/core.h>

#include <algorithm>

namespace kwb {

std::vector<Finding> DriverProbe::notes(Status status)
{
    if (m_device.name.starts_with("llvmpipe"))
        return loopLimitNotes();
    if (status == Status::WrongResult && m_device.driver.starts_with("Portable Computing Language"))
        return miscompiledLoopNotes();
    return {};
}

/// PoCL 7.1 miscompiles a loop of fixed length inside a loop whose length differs by work-item.
std::vector<Finding> DriverProbe::miscompiledLoopNotes()
{
    // Work-item 0 does one round and work-item 1 does 1000, so their results must differ. The
    // arithmetic is chosen so that a compiler cannot fold the inner loop.
    constexpr const char *statements = R"(
        uint x = 0;
        for (uint round = 0; round < (get_global_id(0) == 1 ? 1000 : 1); ++round)
            for (int step = 0; step < 20; ++step)
                x = (x * 1664525u + 1u) ^ (x >> 3);
        *out = x;)";
    if (!m_miscompilesLoops) {
        const std::vector<cl_uint> answers = run(statements, 0);
        m_miscompilesLoops = answers.size() > 1 && answers[0] == answers[1];
    }
    if (!*m_miscompilesLoops)
        return {};
    return {withRemedies(
        {"faulty-compiler", Severity::Note,
         "This driver gives wrong results for a correct test kernel, which has a loop of fixed "
         "length inside a loop whose length differs between work-items.",
         "Run the kernel on another device or driver version before you change it.", Stage::Check},
        {chooseOption("device", "D")})};
}

/// Mesa's llvmpipe was made for shaders, and breaks out of long loops to keep the desktop alive.
std::vector<Finding> DriverProbe::loopLimitNotes()
{
    constexpr cl_uint iterations = 1U << 20U;
    if (!m_iterationsRun)
        m_iterationsRun =
            run(fmt::format("for (uint i = 1; i <= {}; ++i) *(volatile __global uint *)out = i;",
                            iterations),
                0)[0];
    if (m_iterationsRun == iterations)
        return {};
    return {withRemedies(
        {"loop-limit", Severity::Note,
         fmt::format("This driver ends a work-item's loops without an error once they have "
                     "made {} turns in all. A kernel that needs more gives wrong results and "
                     "too short a time, and an endless loop ends.",
                     digitGrouped(*m_iterationsRun)),
         "If the kernel may loop that often, run it on another device, such as PoCL's.",
         Stage::Launch},
        {chooseOption("device", "D")})};
}

void DriverProbe::checkIds(const LaunchPlan &launch)
{
    constexpr std::int64_t intRange = std::int64_t{1} << 31;
    const std::int64_t items = std::ranges::max(launch.globalEnd());
    if (m_device.type != DeviceType::Cpu || items <= intRange)
        return;
    if (!m_idsWrap)
        m_idsWrap = run("*out = get_global_id(0) >> 31;", intRange)[0] != 1;
    if (!*m_idsWrap)
        return;
    std::string advice = "Give each work-item several elements, or choose another device.";
    if (m_device.driver.starts_with("Intel"))
        advice += " Intel's runtime counts further if the environment has CL_CONFIG_LLVM_OPTIONS="
                  "-sycl-less-than-two-gig-max-global-work-size=false.";
    throw WorkError(Failure::of(Status::LaunchError, Stage::Launch,
                                fmt::format("'{}' needs {} global ids in one dimension, but this "
                                            "driver's get_global_id is wrong from 2^31 on.",
                                            launch.kernel, digitGrouped(items)),
                                advice));
}

std::vector<cl_uint> DriverProbe::run(const std::string &statements, std::size_t firstId)
{
    const std::string kernel = fmt::format(
        "__kernel void kwb_probe(__global uint *out) {{ out += get_local_id(0); {} }}", statements);
    // Intel's runtime gives wrong ids only in its vectorised code, and runs that code only for a
    // group of many work-items.
    const auto items = static_cast<std::size_t>(std::min<std::int64_t>(64, m_device.maxGroupSize));
    return m_compiler.runProbe({"(probe)"}, kernel, items, items, firstId);
}

} // namespace kwb
