#include "control/scheduler/WorkerAdvice.h"

#include <QDir>
#include <QStandardPaths>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace kwb {
namespace {

bool mentionsAny(const std::string &text, std::initializer_list<std::string_view> phrases)
{
    return std::ranges::any_of(phrases,
                               [&](std::string_view each) { return text.find(each) != text.npos; });
}

} // namespace

std::pair<std::string, std::string> whyNotStarted(Api api, ProcessExit::Cause cause,
                                                  const std::string &output)
{
    if (api == Api::OpenCl && cause == ProcessExit::Cause::LibraryMissing)
        return {"No OpenCL loader is installed (OpenCL.dll was not found).",
                "Install the driver from your GPU's maker, or Intel's OpenCL runtime for CPUs."};
    if (output.find("libOpenCL") != std::string::npos)
        return {"No OpenCL loader is installed (libOpenCL.so.1 was not found).",
                "On Debian and Ubuntu: apt install ocl-icd-libopencl1 pocl-opencl-icd."};
    return {"The worker ended before it was ready. " + output, "Check the installation."};
}

std::string crashAdvice(ProcessExit::Cause cause, Stage stage, const std::string &output)
{
    if (cause == ProcessExit::Cause::KilledFromOutside)
        return "It was killed from outside. If nobody did that, the system ran out of memory: "
               "use a smaller n.";
    if (mentionsAny(output, {"bad_alloc", "out of memory", "Cannot allocate memory"}))
        return "The system refused it memory. Close other programs, raise any limit on a "
               "process's memory, or use a smaller n.";
    if (mentionsAny(output, {"No space left on device", "Disk quota exceeded"}))
        return "A disk is full. Free some space, and run again.";
    // A worker usually reports an arithmetic trap (SIGFPE) itself, but cannot if the driver's
    // thread blocks signals.
    if (cause == ProcessExit::Cause::ArithmeticTrap)
        return "If host traps are unmasked, one of them fired: mask them around each call into "
               "the driver. Otherwise, check each integer divisor for zero.";
    switch (stage) {
    case Stage::Start:
        return "Check the driver's installation, with clinfo or nvidia-smi.";
    case Stage::Build:
        return "The compiler crashed. Try it with a build option that turns optimisation off, and "
               "cut the kernel down until it builds. A device binary may be truncated, or for "
               "another driver.";
    default:
        return "On a CPU, a kernel that reaches outside its buffers or local memory brings down "
               "the process. Check each index against its buffer's size, which may be too small if "
               "it was guessed, and look for an int that overflows at this n. Diagnose names the "
               "line.";
    }
}

std::optional<std::string> fullDiskAdvice()
{
    constexpr std::uintmax_t compilersRoom = 1 << 20;
    for (const QString &folder :
         {QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation),
          QDir::tempPath()}) {
        if (std::error_code ignored;
            std::filesystem::space(folder.toStdString(), ignored).available < compilersRoom)
            return fmt::format("The disk that holds {} is full, and the driver's compiler needs "
                               "room there. Free some space, and run again.",
                               folder.toStdString());
    }
    return std::nullopt;
}

} // namespace kwb
