#include "worker/nvrtc/DeviceCode.h"

#include "common/model/CodeText.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "worker/nvrtc/HostHeaders.h"
#include "worker/nvrtc/TextureReferences.h"

#include <fmt/core.h>

#include <algorithm>

namespace kwb {
namespace {

/// Macros that nvcc's host compiler and cuda.h would have supplied.
constexpr const char *hostCompilerMacros = "#define __linux__ 1\n#define __extension__\n"
                                           "#define CUDA_VERSION CUDART_VERSION\n";

/// A preprocessor directive in a source text.
struct DirectiveLine {
    std::size_t at = 0;    ///< the offset of the line
    std::string_view text; ///< the whole line, with any continuation lines
    std::string_view rest; ///< the text after the '#'

    bool is(std::string_view prefix) const { return rest.starts_with(prefix); }
    bool opensBranch() const { return is("if") || is("el"); }
    /// The header of an #include, after its opening quote or angle bracket. Otherwise empty.
    std::string_view header() const
    {
        const std::size_t open = rest.find_first_of("<\"");
        if (!is("include") || open == rest.npos)
            return {};
        return rest.substr(open, rest.find_first_of(">\"", open + 1) - open);
    }
    bool includesHostHeader() const
    {
        return !header().empty() && !isDeviceHeader(header().substr(1));
    }
};

std::vector<DirectiveLine> directivesIn(const std::string &uncommented)
{
    std::vector<DirectiveLine> directives;
    for (const std::string_view line : logicalLinesOf(uncommented)) {
        if (trimmed(line).starts_with('#'))
            directives.push_back({static_cast<std::size_t>(line.data() - uncommented.data()), line,
                                  trimmed(trimmed(line).substr(1))});
    }
    return directives;
}

/// Overwrites a range with spaces, and keeps its line breaks.
void blank(std::string &text, std::size_t begin, std::size_t end)
{
    for (std::size_t i = begin; i < end; ++i)
        text[i] = text[i] == '\n' ? '\n' : ' ';
}

/// Gives an #if or #elif a constant condition. Offsets and line numbers stay the same.
void setCondition(std::string &text, const DirectiveLine &directive, bool value)
{
    const std::string replacement =
        fmt::format("#{} {:d}", directive.is("if") ? "if" : "elif", value);
    if (directive.is("else") ||
        directive.text.substr(0, directive.text.find('\n')).size() < replacement.size())
        return;
    blank(text, directive.at, directive.at + directive.text.size());
    text.replace(directive.at, replacement.size(), replacement);
}

/// What the compiler makes of the conditional directives, each known by its offset.
struct BranchChoices {
    std::set<std::size_t> taken;
    /// Conditions that call a macro from a header that is left out. They count as false, like
    /// conditions on any other macro from such a header.
    std::set<std::size_t> undecidable;
};

/// Has the compiler run the directives alone. Only the compiler knows its own macros, and a branch
/// that the outline wrongly skips would keep its host code.
BranchChoices chooseBranches(const std::vector<DirectiveLine> &directives, const CompilerLog &logOf)
{
    std::string probe = hostCompilerMacros;
    for (const DirectiveLine &each : directives) {
        if (each.includesHostHeader() || each.is("error") || each.is("warning") ||
            each.is("pragma") || each.is("line"))
            continue;
        probe += fmt::format("#line 1 \"kwb-{}\"\n{}\n", each.at, each.text);
        if (each.opensBranch())
            probe += fmt::format("#pragma message(\"kwb-taken-{}\")\n", each.at);
    }
    // The #error ends the compilation, since no code is wanted.
    const std::string log = logOf(probe + "#error\n");
    BranchChoices choices;
    for (const std::string_view line : linesOf(log)) {
        constexpr std::string_view marker = "kwb-taken-";
        if (const std::size_t at = line.find(marker); at != line.npos)
            choices.taken.insert(std::strtoull(&line[at + marker.size()], nullptr, 10));
        else if (line.starts_with("kwb-") && line.find("function call is not allowed") != line.npos)
            choices.undecidable.insert(std::strtoull(&line[4], nullptr, 10));
    }
    return choices;
}

/// Blanks all declarations, and puts back the pieces that are used.
std::string withoutUnusedCode(const std::string &whole, const Outline &outline,
                              const UsedCode &used)
{
    std::string text = whole;
    for (const Declaration &each : outline.declarations())
        blank(text, each.tokens.front().begin, each.tokens.back().end);
    for (const Tokens tokens : used.pieces) {
        const std::size_t begin = tokens.front().begin;
        std::copy(&whole[begin], &whole[tokens.back().end], &text[begin]);
    }
    return text;
}

/// Declares the namespaces that are named by using directives and come from host headers.
std::string missingNamespaces(const Outline &outline, const UsedCode &used)
{
    std::string text;
    for (const Tokens piece : used.pieces) {
        if (piece.size() != 4 || piece[0] != "using" || piece[1] != "namespace")
            continue;
        const std::string &name = piece[2].text;
        const auto declaresIt = [&](const Declaration &each) {
            return findToken(each.scope, name) != each.scope.npos ||
                   (each.tokens[0] == "namespace" && contains(each.names, name));
        };
        if (std::ranges::none_of(outline.declarations(), declaresIt))
            text += fmt::format("namespace {} {{}}\n", name);
    }
    return text;
}

} // namespace

DeviceCode deviceCodeOf(const Program &program, const std::vector<std::string> &kernels,
                        int architecture, const std::vector<std::filesystem::path> &toolkitIncludes,
                        const CompilerLog &logOf)
{
    // Comments are blanked first, so that blanking a declaration cannot cut a comment in half.
    const std::string whole = blankComments(program.text, Literals::Keep);
    const std::vector<DirectiveLine> directives = directivesIn(whole);
    const BranchChoices choices = chooseBranches(directives, logOf);
    Program decided = program;
    decided.text = whole;
    for (const DirectiveLine &each : directives) {
        if (each.opensBranch())
            setCondition(decided.text, each, choices.taken.contains(each.at));
    }
    const Outline outline(decided, Api::Cuda, architecture);
    const UsedCode used =
        usedCodeOf(outline, outline.expanded(joined(kernels, " ")),
                   contains(program.options, "-default-device") ||
                       contains(program.options, "--device-as-default-execution-space"));

    DeviceCode code{hostCompilerMacros + standInsFor(used, toolkitIncludes) +
                        missingNamespaces(outline, used) + textureReferencePrelude(outline),
                    withoutUnusedCode(whole, outline, used),
                    {},
                    used.hostNames};
    // Directives are put back even inside blanked declarations. A pragma is not, since it may
    // belong to a blanked loop, unless it sets the packing of structs.
    for (const DirectiveLine &each : directives) {
        if (each.includesHostHeader())
            blank(code.text, each.at, each.at + each.text.size());
        else if (!each.is("pragma") || findToken(each.rest, "pack") != each.rest.npos)
            code.text.replace(each.at, each.text.size(), each.text);
        if (choices.undecidable.contains(each.at))
            setCondition(code.text, each, false);
        if (each.includesHostHeader() && each.header()[0] == '"')
            code.missingHeaders.emplace(each.header().substr(1));
    }
    return code;
}

} // namespace kwb
