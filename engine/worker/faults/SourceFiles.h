#pragma once

#include "common/model/Plan.h"
#include "worker/faults/FaultLog.h"

#include <map>

namespace kwb {

/// Maps locations in debug information back to the user's files. Compilers rewrite the paths that
/// they are given, so the program is built with a numbered name in place of each file's name. A
/// binary keeps the paths that it recorded.
class SourceFiles
{
public:
    explicit SourceFiles(const Program &program);

    /// The program to build, with numbered names in its #line directives.
    const Program &program() const { return m_program; }
    /// Translates a compiler's path and line. The result is empty outside the user's files.
    SourceLocation locationOf(std::string_view path, std::int64_t line) const;
    /// The text of a source line, with its comments blanked.
    std::string codeAt(const SourceLocation &place) const;
    /// The lines whose code, with its comments blanked, passes a test.
    std::set<SourceLocation> linesWhere(bool (*test)(const std::string &code)) const;
    /// The offset at which a source line begins in the text of program().
    std::size_t offsetOf(const SourceLocation &place) const;

private:
    Program m_program;
    std::vector<std::string> m_names;
    /// The offset and the code of each line.
    std::map<SourceLocation, std::pair<std::size_t, std::string>> m_lines;
};

} // namespace kwb
