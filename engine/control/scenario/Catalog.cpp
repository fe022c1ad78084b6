#include "control/scenario/Catalog.h"

#include "common/model/InputError.h"
#include "common/model/Text.h"
#include "control/scenario/ScenarioReader.h"

#include <algorithm>

namespace kwb {

namespace fs = std::filesystem;

Catalog Catalog::installedWith(const fs::path &binFolder)
{
    return Catalog((binFolder / "../share/kernel-workbench/kernels").lexically_normal());
}

std::vector<std::string> Catalog::ids() const
{
    std::vector<std::string> ids;
    std::error_code error;
    for (const fs::directory_entry &entry : fs::recursive_directory_iterator(m_folder, error)) {
        if (entry.path().extension() == ".toml")
            ids.push_back(
                entry.path().lexically_relative(m_folder).replace_extension().generic_string());
    }
    if (ids.empty())
        throw InputError("the built-in scenarios are missing from {}", m_folder.string());
    std::ranges::sort(ids, {}, [](const std::string &id) {
        return std::tuple(id.substr(0, id.find('/')), !id.ends_with("/original"), id);
    });
    return ids;
}

Scenario Catalog::open(const std::string &idOrPath) const
{
    if (lowered(fs::path(idOrPath).extension().string()) == ".toml")
        return readScenario(idOrPath);

    const std::vector<std::string> known = ids();
    if (std::error_code ignored;
        std::ranges::count(known, idOrPath) == 0 && fs::is_directory(idOrPath, ignored))
        throw InputError("the folder {} has no scenario.toml", idOrPath);
    if (std::ranges::count(known, idOrPath) == 0)
        throw InputError("'{}' is not a built-in scenario, nor a file or folder{}", idOrPath,
                         suggestion(idOrPath, known));
    Scenario scenario = readScenario(m_folder / (idOrPath + ".toml"));
    scenario.id = idOrPath;
    return scenario;
}

} // namespace kwb
