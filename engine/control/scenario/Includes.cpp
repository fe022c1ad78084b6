#include "control/scenario/Includes.h"

#include "common/model/CodeText.h"
#include "common/model/InputError.h"
#include "common/model/Text.h"

#include <algorithm>
#include <map>
#include <set>

namespace kwb {
namespace {

namespace fs = std::filesystem;

/// A preprocessor directive, such as "define" with the rest "N 4".
struct Directive {
    std::string_view name;
    std::string_view rest;
};

Directive directiveOf(std::string_view line)
{
    line = trimmed(line);
    if (!line.starts_with('#'))
        return {};
    line = trimmed(line.substr(1));
    const std::size_t length = std::ranges::find_if_not(line, isWordCharacter) - line.begin();
    return {line.substr(0, length), trimmed(line.substr(length))};
}

bool isPragmaOnce(std::string_view line)
{
    const Directive directive = directiveOf(line);
    return directive.name == "pragma" && directive.rest == "once";
}

/// The #ifndef that wraps a whole file, and whose first branch defines the macro that it tests.
struct IncludeGuard {
    std::size_t opening = 0; ///< the index of the line with the #ifndef
    std::size_t closing = 0; ///< the index of the line that ends the first branch
    bool hasElse = false;    ///< the file has text for the times that it is included again
};

std::optional<IncludeGuard> guardOf(const std::vector<std::string_view> &lines)
{
    const auto isCode = [](std::string_view line) { return !trimmed(line).empty(); };
    const auto first = std::ranges::find_if(lines, isCode);
    if (first == lines.end() || directiveOf(*first).name != "ifndef")
        return std::nullopt;
    IncludeGuard guard{static_cast<std::size_t>(first - lines.begin())};
    bool isDefined = false;
    int depth = 0;
    for (auto line = first; line != lines.end(); ++line) {
        const auto [name, rest] = directiveOf(*line);
        depth += name.starts_with("if") ? 1 : name == "endif" ? -1 : 0;
        if (guard.closing == 0 && (depth == 0 || (depth == 1 && name.starts_with("el"))))
            guard = {guard.opening, static_cast<std::size_t>(line - lines.begin()), depth > 0};
        if (depth == 0)
            return isDefined && std::none_of(line + 1, lines.end(), isCode) ? std::optional(guard)
                                                                            : std::nullopt;
        if (depth == 1 && guard.closing == 0 && (name == "define" || name == "undef") &&
            findToken(rest, directiveOf(*first).rest) == 0)
            isDefined = name == "define";
    }
    return std::nullopt;
}

/// Some projects wrap a whole kernel file in a raw string literal, so that C++ can include it. This
/// returns the text without that wrapping, and any other text as it is.
std::string withoutRawStringQuotes(std::string text)
{
    const std::string code = blankComments(text);
    const std::size_t open = code.find_first_not_of(" \t\r\n");
    if (open == code.npos || text.compare(open, 2, "R\"") != 0)
        return text;
    const std::size_t body = text.find('(', open);
    if (body == text.npos)
        return text;
    const std::string closing = ')' + text.substr(open + 2, body - open - 2) + '"';
    const std::size_t close = text.find(closing, body);
    if (close == text.npos)
        return text;
    text.replace(close, closing.size(), closing.size(), ' ');
    return text.replace(open, body + 1 - open, body + 1 - open, ' ');
}

/// Builds the output of spliceIncludes(), one file after another.
class IncludeSplicer
{
public:
    IncludeSplicer(const fs::path &base, const std::vector<fs::path> &folders,
                   const TextReader &read)
        : m_base(base), m_folders(folders), m_read(read)
    {}

    std::string join(const std::vector<SourceText> &texts)
    {
        for (const auto &[name, text] : texts) {
            if (isAlreadyIncluded(canonical(name)))
                continue;
            m_out += texts.size() > 1 ? lineDirective(1, name) : "";
            splice(withoutRawStringQuotes(text), name);
            if (texts.size() > 1)
                checkSize();
        }
        return std::move(m_out);
    }

    const std::vector<FoundInclude> &found() const { return m_found; }

private:
    /// Whether the file has a guard, and was included in the current branch of an #if or outside
    /// it.
    bool isAlreadyIncluded(const fs::path &identity) const
    {
        return std::ranges::any_of(m_branches,
                                   [&](const auto &files) { return files.contains(identity); });
    }

    /// Follows an #if, #elif, #else or #endif. `outer` is the number of branches that were open
    /// before the current file.
    void trackBranches(std::string_view directive, std::size_t outer)
    {
        if (m_branches.size() > outer && (directive == "endif" || directive.starts_with("el")))
            m_branches.pop_back();
        if (directive.starts_with("if") || directive.starts_with("el"))
            m_branches.emplace_back();
    }

    /// The guard that stands for a file's #pragma once. Its #ifndef takes the line of the #include,
    /// and its #define that of the pragma, so that no other line number stands for two texts.
    std::string onceMacroOf(const fs::path &identity)
    {
        return fmt::format("KWB_ONCE_{}",
                           m_onceNumbers.emplace(identity, m_onceNumbers.size()).first->second);
    }

    /// Records that a file is being included, and appends what precedes its first line.
    void beginFile(const fs::path &name, const std::optional<IncludeGuard> &guard,
                   bool hasPragmaOnce)
    {
        const fs::path identity = canonical(name);
        if (guard || hasPragmaOnce)
            m_branches.back().insert(identity);
        if (guard && guard->hasElse && !hasPragmaOnce)
            m_filesWithElse.insert(identity);
        if (hasPragmaOnce)
            m_out += "#ifndef " + onceMacroOf(identity) + '\n';
        if (hasPragmaOnce || !m_includeStack.empty())
            m_out += lineDirective(1, name.generic_string());
        m_includeStack.push_back(identity);
    }

    /// Appends a file with its headers.
    void splice(const std::string &text, const fs::path &name)
    {
        const std::string code = blankComments(text);
        const std::vector<std::string_view> lines = linesOf(text);
        const std::vector<std::string_view> codeLines = linesOf(code);
        const std::optional<IncludeGuard> guard = guardOf(codeLines);
        const bool hasPragmaOnce = std::ranges::any_of(codeLines, isPragmaOnce);
        const bool skipsFirstBranch = guard && isAlreadyIncluded(canonical(name));
        beginFile(name, guard, hasPragmaOnce);

        const std::size_t outerBranches = m_branches.size();
        int depth = 0;
        int shiftedDepth = skipsFirstBranch ? 1 : 0; // the open #ifs whose lines have been shifted
        for (std::size_t i = 0; i < lines.size(); ++i) {
            if (skipsFirstBranch && i == guard->opening + 1)
                i = guard->closing;
            const Directive directive = directiveOf(codeLines[i]);
            if (!guard || i != guard->opening)
                trackBranches(directive.name, outerBranches);
            // A #line in a branch that is not taken has no effect, so another #line follows the end
            // of each branch.
            bool needsLine = depth <= shiftedDepth &&
                             (directive.name.starts_with("el") || directive.name == "endif");
            depth += directive.name.starts_with("if") ? 1 : 0;
            if (directive.name == "endif")
                shiftedDepth = std::min(shiftedDepth, --depth);
            if (directive.name == "include" &&
                include(lines[i].substr(directive.rest.data() - codeLines[i].data()), name)) {
                needsLine = true;
                shiftedDepth = depth;
            } else if (isPragmaOnce(codeLines[i])) {
                m_out += "#define " + onceMacroOf(m_includeStack.back()) + '\n';
            } else {
                m_out.append(lines[i]).append("\n");
            }
            if (needsLine)
                m_out += lineDirective(static_cast<std::int64_t>(i) + 2, name.generic_string());
        }
        m_includeStack.pop_back();
        m_branches.resize(outerBranches);
        m_out += hasPragmaOnce ? "#endif\n" : "";
    }

    void checkSize() const
    {
        if (std::ssize(m_out) > maxTextBytes)
            throw InputError("the source with its includes is over the limit of {}",
                             bytesText(maxTextBytes));
    }

    fs::path canonical(const fs::path &name) const
    {
        std::error_code ignored;
        return fs::weakly_canonical(m_base / name, ignored);
    }

    std::optional<fs::path> findHeader(std::string_view operand, const fs::path &includer) const
    {
        const std::size_t close = operand.find_first_of("\">", 1);
        if (close == operand.npos || (operand[0] != '"' && operand[0] != '<'))
            return std::nullopt;
        std::string file(operand.substr(1, close - 1));
        std::ranges::replace(file, '\\', '/');

        std::vector<fs::path> folders = m_folders;
        folders.insert(operand[0] == '"' ? folders.begin() : folders.end(), includer.parent_path());
        std::error_code ignored;
        for (const fs::path &folder : folders) {
            // The CUDA Toolkit's headers are skipped: they must match the compiler, which has its
            // own.
            if (fs::is_regular_file(m_base / folder / file, ignored) &&
                !fs::exists(m_base / folder / "cuda_runtime.h", ignored))
                return (folder / file).lexically_normal();
        }
        return std::nullopt;
    }

    /// Appends the header that an #include names, or returns false if the header is not found.
    /// `operand` is the rest of the #include line, from the opening quote or angle bracket.
    bool include(std::string_view operand, const fs::path &includer)
    {
        const std::optional<fs::path> name = findHeader(operand, includer);
        if (!name)
            return false;
        m_found.push_back(
            {includer, std::string(operand.substr(1, operand.find_first_of("\">", 1) - 1)), *name});
        const fs::path identity = canonical(*name);
        if ((!isAlreadyIncluded(identity) || m_filesWithElse.contains(identity)) &&
            std::ranges::count(m_includeStack, identity) == 0)
            splice(m_read(m_base / *name), *name);
        checkSize();
        // A comment that begins on the #include line may end on a later line, and the #include line
        // is dropped. The comment is therefore opened again.
        if (const std::size_t comment = operand.rfind("/*");
            comment != operand.npos && operand.find("*/", comment) == operand.npos)
            m_out += "/*\n";
        return true;
    }

    const fs::path &m_base;
    const std::vector<fs::path> &m_folders;
    const TextReader &m_read;
    std::vector<fs::path> m_includeStack;
    /// The guarded files that were included outside any #if, and then in each open branch.
    std::vector<std::set<fs::path>> m_branches{1};
    std::set<fs::path> m_filesWithElse; ///< guarded files that are not empty the second time
    std::map<fs::path, std::size_t> m_onceNumbers; ///< numbers the files with #pragma once
    std::vector<FoundInclude> m_found;
    std::string m_out;
};

} // namespace

std::string spliceIncludes(const std::vector<SourceText> &texts, const fs::path &base,
                           const std::vector<fs::path> &folders, const TextReader &read)
{
    return IncludeSplicer(base, folders, read).join(texts);
}

std::vector<FoundInclude> findIncludes(const std::vector<SourceText> &texts, const fs::path &base,
                                       const std::vector<fs::path> &folders, const TextReader &read)
{
    IncludeSplicer splicer(base, folders, read);
    splicer.join(texts);
    return splicer.found();
}

} // namespace kwb
