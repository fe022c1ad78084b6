// The parts of a reproducer's main.cpp that run a launch with pauses.

#include "common/data/Blobs.h"
#include "common/model/ChunkTarget.h"
#include "common/model/Text.h"
#include "control/reproducer/HostProgram.h"
#include "control/reproducer/VariableCode.h"

#include <fmt/core.h>

namespace kwb {

bool HostProgram::isPaused(std::size_t launch) const
{
    return launch < m_recipe.launches.size() && m_recipe.launches[launch].pausable.pauses();
}

bool HostProgram::hasChunks() const
{
    for (std::size_t launch = 0; launch < m_plan.launches.size(); ++launch) {
        if (isChunked(launch) && !isPaused(launch))
            return true;
    }
    return false;
}

void HostProgram::writePausableLoad(std::size_t index)
{
    const LaunchPlan &launch = m_plan.launches[index];
    const PausableKernel &pausable = m_recipe.launches[index].pausable;
    const std::size_t number = index + 1;
    const std::string file = fmt::format("pausable{}.ptx", number);
    m_files[file] = blobOf(pausable.ptx);
    writeLine(fmt::format(
        R"(Kernel kernel{} = device.load("{}", "{}", {});)", number, file, pausable.symbol,
        m_device.api == Api::Cuda ? "/* chunked */ true" : R"("", /* SPIR-V */ false)"));
    for (const LinkedVariable &each : linkedVariables(m_plan, m_recipe.launches[index])) {
        if (m_device.api == Api::Cuda && each.key() != each.variable->symbol)
            writeLine(fmt::format(R"(kernel{}.symbols["{}"] = "{}";)", number, each.key(),
                                  each.variable->symbol));
    }
    // No multiprocessor holds more than 2048 threads or 32 blocks.
    const std::int64_t groupsAtOnce =
        m_device.computeUnits * std::clamp<std::int64_t>(2048 / volume(launch.local), 1, 32);
    writeLine(fmt::format("kwb::PauseSchedule schedule{}(/* groups */ {}, /* at once */ {}, "
                          "/* bytes each */ {}, /* ms each launch */ {});",
                          number, std::max<std::int64_t>(volume(launch.groups), 1), groupsAtOnce,
                          pausable.groupBytes, chunkTarget(m_options).count()));
    writeLine(
        fmt::format("const Buffer state{0} = allocatePauseState(device, schedule{0});", number));
}

void HostProgram::writePausedRun(std::size_t launch)
{
    writeLine(fmt::format(
        "runWithPauses(kernel{0}, schedule{0}, state{0}, /* ms in all */ {1});", launch + 1,
        m_options.pauseLimit ? toText(m_options.pauseLimit->count()) : "INFINITY"));
}

} // namespace kwb
