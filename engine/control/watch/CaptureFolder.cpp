#include "control/watch/CaptureFolder.h"

#include "common/model/InputError.h"
#include "control/results/OutputFile.h"
#include "control/scenario/ScenarioReader.h"
#include "control/scenario/ScenarioWriter.h"

namespace kwb {
namespace {

namespace fs = std::filesystem;

constexpr const char *scenarioName = "scenario.toml";

template <class Action>
auto withFileErrors(const fs::path &place, const Action &action)
{
    try {
        return action();
    } catch (const fs::filesystem_error &error) {
        throw InputError("cannot write to {}: {}", place.string(), error.code().message());
    }
}

/// A capture holds the program's data, so nobody but its user may read it.
void makePrivate(const fs::path &path)
{
    fs::permissions(path, fs::is_directory(path) ? fs::perms::owner_all
                                                 : fs::perms::owner_read | fs::perms::owner_write);
}

} // namespace

void CaptureFolder::checkDestination(const fs::path &destination)
{
    if (destination.empty())
        throw InputError("the folder's name is empty");
    withFileErrors(destination, [&] {
        if (fs::exists(destination) &&
            !(fs::is_directory(destination) && fs::is_empty(destination)))
            throw InputError("{} exists and is not an empty folder; remove it, or name another",
                             destination.string());
    });
    const CaptureFolder trial(destination);
}

CaptureFolder::CaptureFolder(fs::path destination)
    : m_destination(std::move(destination)), m_path(m_destination / ".unfinished")
{
    withFileErrors(m_destination, [&] {
        for (fs::path each = m_destination; !each.empty() && !fs::exists(each);
             each = each.parent_path())
            m_madeFolders.push_back(each);
        fs::create_directories(m_destination);
        fs::create_directory(m_path);
        makePrivate(m_path);
        fs::create_directory(m_path / scratch);
    });
}

CaptureFolder::~CaptureFolder()
{
    std::error_code ignored;
    fs::remove_all(m_path, ignored);
    for (const fs::path &folder : m_madeFolders)
        fs::remove(folder, ignored); // fails if it holds a capture
}

void CaptureFolder::copyIn(const fs::path &file, const fs::path &name) const
{
    withFileErrors(m_destination, [&] {
        // copy_file() reports a full disk as an error of input or output.
        if (fs::space(m_path).available < fs::file_size(file))
            throw fs::filesystem_error("", make_error_code(std::errc::no_space_on_device));
        fs::create_directories((m_path / name).parent_path());
        fs::copy_file(file, m_path / name, fs::copy_options::skip_existing);
    });
}

void CaptureFolder::takeIn(const fs::path &file, const fs::path &name) const
{
    // An earlier capture may share this file already, and an edit of one must not change the other.
    std::error_code error;
    const bool isFirst = !fs::exists(m_destination / scenarioName, error);
    if (isFirst)
        fs::create_hard_link(file, m_path / name, error);
    if (!isFirst || error)
        copyIn(file, name);
}

Scenario CaptureFolder::loaded(const Scenario &draft) const
{
    const fs::path file = m_path / "draft";
    OutputFile::save(file, toToml(draft, std::nullopt));
    Scenario scenario = readScenario(file);
    withFileErrors(m_destination, [&] { fs::remove(file); });
    return scenario;
}

fs::path CaptureFolder::commit(const Scenario &scenario)
{
    return withFileErrors(m_destination, [&] {
        fs::remove_all(m_path / scratch);
        const fs::path draft = m_path / "draft";
        OutputFile::save(draft, toToml(scenario, std::nullopt));
        for (const fs::path &each : fs::recursive_directory_iterator(m_path))
            makePrivate(each);

        fs::path target = m_destination;
        for (int number = 2; fs::exists(target / scenarioName); ++number)
            target = m_destination / std::to_string(number);
        fs::create_directory(target);
        makePrivate(target);
        for (const fs::path &each : std::vector<fs::path>(fs::directory_iterator(m_path), {})) {
            if (each != draft)
                fs::rename(each, target / each.filename());
        }
        fs::rename(draft, target / scenarioName);
        return target;
    });
}

} // namespace kwb
