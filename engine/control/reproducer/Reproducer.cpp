#include "control/reproducer/Reproducer.h"

#include "common/model/ChunkTarget.h"
#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "control/reproducer/HostProgram.h"
#include "control/reproducer/VariableCode.h"
#include "control/results/OutputFile.h"
#include "control/results/Summary.h"
#include "control/scenario/Resolver.h"

#include <QFile>

namespace kwb {
namespace {

namespace fs = std::filesystem;

std::string readPart(const std::string &name)
{
    QFile file(":/reproducer/" + QString::fromStdString(name));
    file.open(QIODevice::ReadOnly);
    return file.readAll().toStdString();
}

std::string cmakeLists(Api api)
{
    const bool cuda = api == Api::Cuda;
    return fmt::format(R"(cmake_minimum_required(VERSION 3.17)
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
project(Reproducer CXX)

find_package(Threads REQUIRED)
find_package({} REQUIRED)

add_executable(reproducer main.cpp)
target_compile_features(reproducer PRIVATE cxx_std_17)
target_compile_definitions(reproducer PRIVATE FOLDER="${{CMAKE_CURRENT_SOURCE_DIR}}"{})
target_link_libraries(reproducer PRIVATE Threads::Threads {})
)",
                       cuda ? "CUDAToolkit" : "OpenCL",
                       cuda ? "\n    CUDA_HEADERS=\"${CUDAToolkit_BIN_DIR}/../include\"" : "",
                       cuda ? "CUDA::cuda_driver CUDA::nvrtc" : "OpenCL::OpenCL");
}

std::string findingsText(const Point &point)
{
    std::string text;
    for (const Finding &finding : point.findings) {
        const std::string place = locationOf(finding);
        text +=
            fmt::format("- **{}**{}: {} {}\n", finding.kind, place.empty() ? "" : " at " + place,
                        finding.message, fullAdvice(finding));
    }
    return text.empty() ? "Nothing went wrong.\n" : text;
}

std::string pausingText(Api api, Milliseconds slice)
{
    return fmt::format(R"(
## Pausing

`pausable1.ptx` and its like hold a kernel that pauses after {}, with the number of its launch. To use
one in your own program, load it with {}, and
copy `pause_state.h` and the loop in `pause_loop.h`. The kernel's name ends in `_pausable`, and
your own arguments are followed by {}.
`main.cpp` gives the size of a work-group's state. It holds for this launch's size of a group and of
its shared memory. For other sizes, or after a change to the source, make a new reproducer.
)",
                       timeText(slice),
                       api == Api::Cuda ? "`cuModuleLoadData`" : "`clCreateProgramWithBinary`",
                       api == Api::Cuda ? "the state's buffer, and then by six `unsigned` values:\n"
                                          "the launch's first block, and the size of the whole grid"
                                        : "the state's buffer");
}

} // namespace

Reproducer::Reproducer(Setup setup, Device device, Point point)
    : m_setup(std::move(setup)), m_device(std::move(device)), m_point(std::move(point))
{
    if (m_point.status == Status::LaunchError && m_point.findings.at(0).stage < Stage::Launch)
        throw InputError("there is no launch to reproduce. {}", m_point.findings[0].message);
    m_plan = resolve(m_setup.scenario, m_device, m_point.n);
}

Task Reproducer::question() const
{
    return Task::forDevice(m_device, DescribeBuild{m_device.index, m_plan.program, m_plan.launches,
                                                   m_setup.options.pause});
}

void Reproducer::checkFolder(const fs::path &folder)
{
    std::error_code error;
    if (fs::exists(folder, error) &&
        !(fs::is_directory(folder, error) && fs::is_empty(folder, error)))
        throw InputError("{} is not an empty folder; choose a new or empty one", folder.string());
}

void Reproducer::write(const fs::path &folder, const Reply &answer,
                       const DataWatcher &watcher) const
{
    // If the kernel does not build, the reproducer only has to show the build error, and so needs
    // no parameters.
    BuildRecipe recipe{m_plan.program};
    if (const auto *given = std::get_if<BuildRecipe>(&answer))
        recipe = *given;
    else if (const Finding &why = std::get<Failure>(answer).findings[0]; why.stage != Stage::Build)
        throw InputError("the kernel's parameters cannot be read: {}", why.message);

    checkFolder(folder);
    if (std::error_code error; !fs::create_directories(folder, error) && error)
        throw InputError("cannot create {}: {}", folder.string(), error.message());

    const Plan plan = withVariableBuffers(m_plan, recipe);
    const HostProgram host(plan, recipe, m_setup.options, m_device, m_point);
    OutputFile::save(folder / "main.cpp", host.text());
    if (recipe.program.isBinary())
        OutputFile::save(folder / host.kernelFile(), recipe.program.binary);
    else
        OutputFile::save(folder / host.kernelFile(), recipe.program.text);
    for (const auto &[name, blob] : host.dataFiles())
        OutputFile::save(folder / name, blob, watcher);
    for (const std::string &name : host.headers())
        OutputFile::save(folder / name, readPart(name));
    OutputFile::save(folder / "CMakeLists.txt", cmakeLists(m_device.api));
    OutputFile::save(folder / "README.md",
                     readme(host.kernelFile(), host.hasChunks()) +
                         (contains(host.headers(), "pause_loop.h")
                              ? pausingText(m_device.api, chunkTarget(m_setup.options))
                              : ""));
}

std::string Reproducer::readme(const std::string &kernelFile, bool chunked) const
{
    const MeasureOptions &options = m_setup.options;
    std::string text = fmt::format(
        R"(# {} at n = {}: {}

    cmake -B build && cmake --build build && build/reproducer

Building needs CMake, a C++17 compiler and {}. The last line that the program
prints starts with its status, and the exit code is 0 only for `ok`. {}

| | |
|---|---|
| Device | {} |
| Driver | {} |
| Watchdog | {} |
| Chunks | {} |
| Host traps | {} |
| Seed | {} |

## What was found

{}
## Files

`main.cpp` has the buffers, the arguments and the launches, and `{}` has the kernel{}.
)",
        m_setup.scenario.id, digitGrouped(m_point.n), nameOf(m_point.status),
        m_device.api == Api::Cuda ? "the CUDA Toolkit" : "the OpenCL headers and loader",
        m_device.api == Api::Cuda ? "To use another GPU, pass its number."
                                  : "To use another device, pass part of its name.",
        m_device.name, m_device.driver, options.watchdog ? timeText(*options.watchdog) : "off",
        chunked ? timeText(*options.chunk) : "off", options.traps.text(), options.seed,
        findingsText(m_point), kernelFile, m_plan.program.isBinary() ? "" : " with its includes");
    if (!m_point.mismatches.empty())
        text += "The program checks only the first values that were wrong, not the whole output.\n";
    if (chunked && m_plan.program.isBinary())
        text +=
            "\nThe launches in chunks use `chunked1.ptx` and its like, in which a last parameter "
            "gives the kernel\nthe chunk's place in the whole grid.\n";
    else if (chunked)
        text += fmt::format(
            "\nTo use chunking in your own program, copy the loop in `chunk_loop.h`, and put the "
            "prelude (`prelude1.h`\nfor the first launch) before the kernel's source. {}\n",
            m_device.api == Api::Cuda
                ? "The prelude's macros for `blockIdx` and `gridDim` do not affect inline assembly."
                : "The prelude holds the size of this launch, so another size needs a new "
                  "prelude.");
    return text;
}

} // namespace kwb
