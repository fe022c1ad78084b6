#include "worker/ptx/BinaryPass.h"

#include "common/model/Lists.h"
#include "common/model/RecordedPaths.h"
#include "common/model/Text.h"

#include <fmt/core.h>

#include <iomanip>
#include <sstream>
#include <utility>

namespace kwb {
namespace {

/// Writes the new .loc directives of a module, and numbers the files that they name.
class LineRewriter
{
public:
    LineRewriter(const PtxModule &module, const FallbackLines &fallback, bool isDebugBuild)
        : m_oldFiles(module.files), m_fallback(fallback), m_isDebugBuild(isDebugBuild)
    {}

    void rewrite(PtxFunction &function)
    {
        m_current = {};
        // The compiler's own helpers, such as __internal_accurate_pow, have no lines of the user's.
        const bool isHelper = !function.isKernel && function.name.starts_with("__");
        const std::vector<PtxStatement> old = std::exchange(function.statements, {});
        for (const PtxStatement &statement : old) {
            if (statement.isDirective(".loc")) {
                follow(statement.text);
                continue;
            }
            if (m_oldFiles.empty() && !isHelper &&
                statement.kind == PtxStatement::Kind::Instruction)
                m_current = lineWithoutLoc(statement.ptxLine, old);
            PtxStatement copy = statement;
            for (const PtxStatement &part : copy.callSequence) {
                if (part.isDirective(".loc"))
                    follow(part.text);
            }
            std::erase_if(copy.callSequence, [](auto &part) { return part.isDirective(".loc"); });
            if (copy.kind == PtxStatement::Kind::Instruction)
                markLine(function);
            function.statements.push_back(std::move(copy));
        }
        m_marked = {};
    }

    PtxNames fileDirectives() const
    {
        PtxNames directives;
        for (const std::string &path : m_paths) {
            std::ostringstream text;
            text << ".file " << directives.size() + 1 << ' ' << std::quoted(path);
            directives.push_back(text.str());
        }
        return directives;
    }

private:
    using Position = std::array<std::int64_t, 3>; ///< a file's number, a line and a column

    /// Reads ".loc 2 139 70, function_name $L__info_string1, inlined_at 1 3 47".
    void follow(const std::string &directive)
    {
        const auto positionAt = [&](std::size_t at) {
            Position position{};
            std::istringstream(directive.substr(at)) >> position[0] >> position[1] >> position[2];
            return position;
        };
        constexpr std::string_view callerWord = "inlined_at";
        const Position position = positionAt(4);
        const std::string &path = m_oldFiles[static_cast<int>(position[0])];
        const std::size_t caller = directive.find(callerWord);
        if (position[1] > 0 && (!isLibraryPath(path) || m_isDebugBuild))
            m_current = {path, position[1]};
        else if (position[1] > 0 && caller != directive.npos)
            m_current = m_resolved.try_emplace(positionAt(caller + callerWord.size()), m_current)
                            .first->second;
        m_resolved[position] = m_current;
    }

    /// An instruction that became no machine code of its own takes the line of a neighbour. Blank
    /// lines stand where the .loc directives were, so a neighbour with none between is right.
    RecordedLine lineWithoutLoc(std::int64_t ptxLine, const std::vector<PtxStatement> &all) const
    {
        const auto &recorded = m_fallback.recorded;
        if (recorded.empty())
            return {m_fallback.ptxName, ptxLine};
        const auto isTaken = [&](std::int64_t line) {
            return std::ranges::binary_search(all, line, {}, &PtxStatement::ptxLine);
        };
        for (const int step : {1, -1}) {
            for (std::int64_t line = ptxLine; isTaken(line); line += step) {
                if (recorded.contains(line))
                    return recorded.at(line);
            }
        }
        const auto next = recorded.lower_bound(ptxLine);
        return next != recorded.end() && next->first <= all.back().ptxLine ? next->second
                                                                           : m_current;
    }

    void markLine(PtxFunction &function)
    {
        if (m_current.line == 0 ||
            (m_current.line == m_marked.line && m_current.path == m_marked.path))
            return;
        m_marked = m_current;
        if (!contains(m_paths, m_current.path))
            m_paths.push_back(m_current.path);
        appendPtx(function,
                  fmt::format(".loc {} {} 0",
                              std::ranges::find(m_paths, m_current.path) - m_paths.begin() + 1,
                              m_current.line));
    }

    std::map<int, std::string> m_oldFiles;
    const FallbackLines &m_fallback;
    bool m_isDebugBuild;
    std::map<Position, RecordedLine> m_resolved;
    RecordedLine m_current;
    RecordedLine m_marked; ///< the line of the latest new directive
    PtxNames m_paths;
};

bool isDebugDirective(const std::string &directive)
{
    return directive.starts_with(".file") || directive.starts_with(".section");
}

/// Removes the other kernels, unless a remaining function names them in order to launch them.
void keepKernels(PtxModule &module, const PtxNames &kernels)
{
    std::string operands;
    for (const std::string &kernel : kernels) {
        for (const PtxStatement *statement : module.statementsReachedFrom(kernel))
            operands += statement->name() == "mov" ? joined(statement->operands, " ") + ' ' : "";
    }
    const std::vector<std::string_view> named = identifiersIn(operands);
    PtxNames directives;
    for (PtxFunction &function : std::exchange(module.functions, {})) {
        append(directives, function.precedingDirectives);
        if (function.isKernel && !contains(kernels, function.name) &&
            !contains(named, function.name))
            continue;
        std::erase_if(directives, isDebugDirective);
        function.precedingDirectives = std::exchange(directives, {});
        module.functions.push_back(std::move(function));
    }
    append(directives, module.trailingDirectives);
    std::erase_if(directives, isDebugDirective);
    module.trailingDirectives = std::move(directives);
}

} // namespace

bool runBinaryPass(PtxModule &module, const PtxNames &kernels, const FallbackLines &fallback)
{
    const std::string target = headerValue(module, ".target");
    const bool isDebugBuild = target.find("debug") != target.npos && !module.files.empty();
    std::string plainTarget;
    for (const std::string_view word : identifiersIn(target))
        plainTarget += word == "debug" ? "" : (plainTarget.empty() ? "" : ", ") + std::string(word);
    setHeaderValue(module, ".target", plainTarget);

    keepKernels(module, kernels);
    LineRewriter rewriter(module, fallback, isDebugBuild);
    for (PtxFunction &function : module.functions)
        rewriter.rewrite(function);
    append(module.trailingDirectives, rewriter.fileDirectives());
    // Parsing again gives each statement its new line, and the module its new files.
    module = parsePtx(printPtx(module));
    return isDebugBuild;
}

std::string headerValue(const PtxModule &module, std::string_view directive)
{
    for (const std::string &each : module.header) {
        if (each.starts_with(directive))
            return std::string(trimmed(std::string_view(each).substr(directive.size())));
    }
    return "";
}

void setHeaderValue(PtxModule &module, std::string_view directive, const std::string &value)
{
    for (std::string &each : module.header) {
        if (each.starts_with(directive))
            each = fmt::format("{} {}", directive, value);
    }
}

} // namespace kwb
