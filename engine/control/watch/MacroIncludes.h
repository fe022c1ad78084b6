#pragma once

#include "common/model/Plan.h"
#include "control/scenario/Includes.h"

#include <map>

namespace kwb {

/// A program's files, with each `#include MACRO` replaced by an #include of the header that the
/// macro names. No file on disk is changed.
class MacroIncludes
{
public:
    /// `defines` is a program without text. The other arguments are those of spliceIncludes().
    MacroIncludes(std::vector<SourceText> texts, std::filesystem::path base,
                  std::vector<std::filesystem::path> folders, Program defines, Api api);

    /// The texts that differ from their files, by each file's canonical path.
    const std::map<std::filesystem::path, std::string> &changedFiles() const { return m_changed; }
    /// The operands that name no header, or another one each time that their line is read.
    const std::vector<std::string> &unresolved() const { return m_unresolved; }

    std::string spliced() const;
    std::vector<FoundInclude> includes() const;

private:
    /// An #include with a macro, and the headers that it names each time that it is reached.
    struct Site {
        std::string file;
        std::int64_t line = 0;
        std::string operand;
        std::vector<std::string> names;
        bool isReached = true;
    };

    std::vector<SourceText> currentTexts() const;
    TextReader reader() const;
    std::optional<Site> nextSite() const;
    void resolve(const Site &site);

    std::vector<SourceText> m_texts;
    std::filesystem::path m_base;
    std::vector<std::filesystem::path> m_folders;
    Program m_defines;
    Api m_api;
    std::map<std::filesystem::path, std::string> m_changed;
    std::vector<std::pair<std::string, std::int64_t>> m_visited; ///< files and lines of sites
    std::vector<std::string> m_unresolved;
};

} // namespace kwb
