#include "control/watch/WatchEnvironment.h"

#include "common/model/InputError.h"
#include "common/platform/System.h"
#include "common/platform/UserProgram.h"
#include "watch/channel/WatchControl.h"

#include <QDir>
#include <QFile>

namespace kwb {
namespace {

namespace fs = std::filesystem;

void prepend(QProcessEnvironment &environment, const QString &name, const fs::path &path)
{
    const QString rest = environment.value(name);
    environment.insert(name, QString::fromStdString(path.string()) +
                                 (rest.isEmpty() ? "" : QDir::listSeparator() + rest));
}

bool loadsLayers(const fs::path &loader)
{
    QFile file(loader);
    return file.open(QIODevice::ReadOnly) && file.readAll().contains("OPENCL_LAYERS");
}

/// The CUDA Toolkit brings an OpenCL loader that ignores layers, and puts it before the system's.
/// If the program would get such a loader, it is given one that has them.
void ensureLayers(QProcessEnvironment &environment, const fs::path &binFolder,
                  const fs::path &sharedFolder)
{
    const std::string name = libraryFileName("OpenCL") + ".1";
    std::vector<fs::path> loaders = findLibraries(name, environment);
    if (loaders.empty() || loadsLayers(loaders[0]))
        return;
    loaders.push_back(binFolder.parent_path() / "lib" / name);
    const auto capable = std::ranges::find_if(loaders, loadsLayers);
    if (capable == loaders.end())
        return;
    const fs::path folder = sharedFolder / "loader";
    std::error_code ignored;
    fs::create_directory(folder, ignored);
    for (const std::string &link : {name, libraryFileName("OpenCL")})
        fs::create_symlink(*capable, folder / link, ignored);
    prepend(environment, librarySearchVariable, folder);
    // The platforms must stay in the order in which the program's own loader lists them.
    environment.insert("OCL_ICD_PLATFORM_SORT", "none");
}

} // namespace

QProcessEnvironment watchEnvironment(const fs::path &binFolder, const fs::path &sharedFolder)
{
    const fs::path libraries = binFolder.parent_path() / "lib" / "kernel-workbench";
    const fs::path layer = libraries / libraryFileName("kwb-watch-opencl");
    if (!fs::exists(layer))
        throw InputError("the installation is incomplete: {} is missing", layer.string());
    QProcessEnvironment environment = startingEnvironment();
    if (environment.contains(watchFolderVariable))
        throw InputError("this command is itself being watched");
    environment.insert(watchFolderVariable, QString::fromStdString(sharedFolder.string()));
    prepend(environment, "OPENCL_LAYERS", layer);
    ensureLayers(environment, binFolder, sharedFolder);
    if (const fs::path cuda = libraries / libraryFileName("kwb-watch-cuda"); fs::exists(cuda))
        environment.insert(cudaInjectionVariable, QString::fromStdString(cuda.string()));
    // These libraries keep binaries on disk, and would then never show their source. JAX
    // would put all arrays into one allocation, which is too large to copy.
    for (const auto &[name, value] : {std::pair("PYOPENCL_NO_CACHE", "1"),
                                      {"OPENCV_OPENCL_CACHE_ENABLE", "0"},
                                      {"XLA_PYTHON_CLIENT_PREALLOCATE", "false"}}) {
        if (!environment.contains(name))
            environment.insert(name, value);
    }
    return environment;
}

} // namespace kwb
