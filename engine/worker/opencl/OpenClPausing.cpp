#include "worker/opencl/OpenClPausing.h"

#include "common/data/Blobs.h"
#include "common/model/Text.h"
#include "worker/execution/Arguments.h"
#include "worker/pause/pause_state.h"

#include <fmt/core.h>

namespace kwb {

bool givesPtx(const Device &device)
{
    return device.driver.starts_with("NVIDIA");
}

std::string ptxOf(const cl::Program &program)
{
    const auto binary = program.getInfo<CL_PROGRAM_BINARIES>().at(0);
    return {binary.begin(), std::ranges::find(binary, 0)};
}

OpenClPausing::OpenClPausing(const Device &device, const cl::Kernel &kernel,
                             const Signature &signature, const LaunchPlan &launch, bool isChunkable)
    : m_ptx(givesPtx(device) ? ptxOf(kernel.getInfo<CL_KERNEL_PROGRAM>()) : ""),
      m_target{kernel.getInfo<CL_KERNEL_FUNCTION_NAME>(), volume(launch.local)}
{
    for (std::size_t i = 0; i < std::min(launch.arguments.size(), signature.parameters.size());
         ++i) {
        if (launch.arguments[i].kind == ArgumentKind::LocalMemory)
            m_target.sharedArguments[i] =
                localBytesOf(launch.arguments[i], signature.parameters[i]);
    }
    if (constexpr auto most = static_cast<std::int64_t>(PauseSchedule::maxGroups);
        !isChunkable && volume(launch.groups) > most)
        m_target.whyNot =
            fmt::format("has more than {} work-groups and cannot be chunked", digitGrouped(most));
}

PausableKernel OpenClPausing::pausable() const
{
    if (m_built)
        return *m_built;
    if (m_ptx.empty())
        return {.whyNot = "is built by a driver that gives no PTX, as only NVIDIA's do"};
    PtxModule module = parsePtx(m_ptx);
    return runPausePass(module, {m_target})[0];
}

std::optional<cl::Kernel> OpenClPausing::build(OpenClCompiler &compiler, const Program &program)
{
    m_built = pausable();
    if (!m_built->pauses())
        return std::nullopt;
    try {
        const Program rewritten{.fileName = program.fileName,
                                .options = program.options,
                                .form = ProgramForm::DeviceBinary,
                                .binary = blobOf(m_built->ptx)};
        return cl::Kernel(compiler.build(rewritten, {}), m_built->symbol.c_str());
    } catch (const WorkError &error) {
        m_built = {.whyNot = notAssembledReason(error.what())};
        return std::nullopt;
    }
}

} // namespace kwb
