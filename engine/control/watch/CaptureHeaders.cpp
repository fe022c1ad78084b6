#include "control/watch/CaptureHeaders.h"

#include "common/model/Text.h"
#include "control/results/OutputFile.h"

#include <map>
#include <set>

namespace kwb {
namespace {

namespace fs = std::filesystem;

/// The capture's folder for headers.
const fs::path headerFolder = "include";

class HeaderCapturer
{
public:
    HeaderCapturer(const CaptureFolder &capture, const MacroIncludes &program)
        : m_capture(capture), m_program(program)
    {}

    bool hasCopied() const { return !m_places.empty(); }

    void add(const FoundInclude &include)
    {
        const fs::path includer = *placeOf(include.includer);
        if (const fs::path file = fs::canonical(m_capture.path() / include.includer);
            m_program.changedFiles().contains(file) && m_rewritten.insert(file).second)
            OutputFile::save(m_capture.path() / includer, m_program.changedFiles().at(file));
        const bool isBeside =
            include.header == (include.includer.parent_path() / include.name).lexically_normal();
        const fs::path expected =
            ((isBeside ? includer.parent_path() : headerFolder) / include.name).lexically_normal();
        std::optional<fs::path> place = placeOf(include.header);
        if (!place) {
            place = freePlace(expected);
            m_capture.copyIn(include.header, *place);
            m_places[fs::canonical(include.header)] = *place;
        }
        if (*place != expected)
            rename(includer, include.name, place->lexically_relative(includer.parent_path()));
    }

private:
    /// Where the capture holds a file, if it does. A relative path is one in the capture.
    std::optional<fs::path> placeOf(const fs::path &file) const
    {
        if (file.is_relative())
            return file;
        const auto found = m_places.find(fs::canonical(file));
        return found == m_places.end() ? std::nullopt : std::optional(found->second);
    }

    fs::path freePlace(const fs::path &wish) const
    {
        fs::path place = *wish.begin() == headerFolder ? wish : headerFolder / wish.filename();
        for (int number = 2; fs::exists(m_capture.path() / place); ++number)
            place = headerFolder / std::to_string(number) / wish.filename();
        return place;
    }

    void rename(const fs::path &includer, const std::string &name, const fs::path &newName) const
    {
        const std::string original = readText(m_capture.path() / includer);
        std::string text;
        for (const std::string_view each : linesOf(original)) {
            std::string line(each);
            const std::size_t at =
                std::min(line.find('"' + name + '"'), line.find('<' + name + '>'));
            if (at != line.npos && trimmed(line).starts_with('#') && line.find("include") < at)
                line.replace(at, name.size() + 2, '"' + newName.generic_string() + '"');
            text += line + '\n';
        }
        OutputFile::save(m_capture.path() / includer, text);
    }

    const CaptureFolder &m_capture;
    const MacroIncludes &m_program;
    std::set<fs::path> m_rewritten; ///< the files whose macros have been replaced by headers' names
    std::map<fs::path, fs::path> m_places; ///< by the header's own path
};

} // namespace

void captureHeaders(const MacroIncludes &program, const CaptureFolder &capture, Scenario &scenario)
{
    HeaderCapturer capturer(capture, program);
    for (const FoundInclude &include : program.includes())
        capturer.add(include);
    if (capturer.hasCopied())
        scenario.includeFolders.push_back(headerFolder.string());
}

} // namespace kwb
