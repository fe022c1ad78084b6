#include "worker/faults/SourceFiles.h"

#include "common/model/CodeText.h"
#include "common/model/Lists.h"
#include "common/model/RecordedPaths.h"
#include "common/model/Text.h"

#include <algorithm>
#include <charconv>

namespace kwb {
namespace {

constexpr std::string_view numberedNamePrefix = "kwb-source-";

/// The name under which a source file of a binary was found, or else the recorded path.
std::string foundNameOf(const std::vector<std::string> &found, std::string_view path)
{
    if (contains(found, path))
        return std::string(path);
    const auto moved = std::ranges::find(found, baseNameOf(path), baseNameOf);
    return moved != found.end() ? *moved : std::string(path);
}

} // namespace

SourceFiles::SourceFiles(const Program &program) : m_program(program)
{
    const auto numberedName = [this](const std::string &name) {
        auto known = std::ranges::find(m_names, name);
        if (known == m_names.end())
            known = m_names.insert(known, name);
        return std::string(numberedNamePrefix) + std::to_string(known - m_names.begin());
    };
    if (program.isBinary()) {
        for (const std::string_view line : linesOf(program.text)) {
            if (line.starts_with("#line "))
                m_names.push_back(originalLocation(line, 2).first);
        }
        return;
    }
    m_program.fileName = numberedName(program.fileName);
    m_program.text.clear();

    SourceLocation place{program.fileName, 1};
    const std::string code = blankComments(program.text);
    for (const std::string_view line : linesOf(program.text)) {
        if (line.starts_with("#line ")) {
            const auto [file, number] = originalLocation(line, 2);
            place = {file.empty() ? place.file : file, number};
            m_program.text += lineDirective(place.line, numberedName(place.file));
        } else {
            m_lines.try_emplace(place, m_program.text.size(),
                                code.substr(line.data() - program.text.data(), line.size()));
            m_program.text.append(line) += '\n';
            ++place.line;
        }
    }
}

SourceLocation SourceFiles::locationOf(std::string_view path, std::int64_t line) const
{
    if (m_program.isBinary())
        return isLibraryPath(path) ? SourceLocation()
                                   : SourceLocation{foundNameOf(m_names, path), line};
    const std::size_t at = path.rfind(numberedNamePrefix);
    std::size_t number = m_names.size();
    if (at != path.npos)
        std::from_chars(path.begin() + at + numberedNamePrefix.size(), path.end(), number);
    return number < m_names.size() && line > 0 ? SourceLocation{m_names[number], line}
                                               : SourceLocation();
}

std::string SourceFiles::codeAt(const SourceLocation &place) const
{
    return m_lines.contains(place) ? m_lines.at(place).second : "";
}

std::set<SourceLocation> SourceFiles::linesWhere(bool (*test)(const std::string &code)) const
{
    std::set<SourceLocation> places;
    for (const auto &[place, line] : m_lines) {
        if (test(line.second))
            places.insert(place);
    }
    return places;
}

std::size_t SourceFiles::offsetOf(const SourceLocation &place) const
{
    return m_lines.contains(place) ? m_lines.at(place).first : m_program.text.size();
}

} // namespace kwb
