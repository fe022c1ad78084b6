#include "control/watch/MacroIncludes.h"

#include "common/model/CodeText.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "common/source/Preprocessor.h"

namespace kwb {
namespace {

namespace fs = std::filesystem;

/// The operand of a directive such as "#include NAME(x)", or nothing for any other directive.
std::string_view macroOperandOf(std::string_view directive)
{
    constexpr std::string_view keyword = "include";
    directive = trimmed(directive.substr(1));
    if (findToken(directive, keyword) != 0)
        return {};
    const std::string_view operand = trimmed(directive.substr(keyword.size()));
    return !operand.empty() && isWordCharacter(operand[0]) ? operand : std::string_view();
}

/// The header that an expanded operand names. Drivers differ in which quotes and backslashes of a
/// build option they keep, so none are required.
std::string headerNamedBy(Tokens operand)
{
    std::string name;
    for (const Token &token : operand)
        name += token.text;
    std::erase_if(name, [](char c) { return c == '"' || c == '\\' || c == '<' || c == '>'; });
    return name;
}

} // namespace

MacroIncludes::MacroIncludes(std::vector<SourceText> texts, fs::path base,
                             std::vector<fs::path> folders, Program defines, Api api)
    : m_texts(std::move(texts)), m_base(std::move(base)), m_folders(std::move(folders)),
      m_defines(std::move(defines)), m_api(api)
{
    // A header may define the macro that names the next one, so they are resolved one at a time.
    while (const std::optional<Site> site = nextSite()) {
        m_visited.emplace_back(site->file, site->line);
        resolve(*site);
    }
}

TextReader MacroIncludes::reader() const
{
    return [this](const fs::path &file) {
        const auto found = m_changed.find(fs::weakly_canonical(file));
        return found == m_changed.end() ? readText(file) : found->second;
    };
}

std::vector<SourceText> MacroIncludes::currentTexts() const
{
    return mapped(m_texts, [this](const SourceText &each) {
        const auto found = m_changed.find(fs::weakly_canonical(m_base / each.name));
        return found == m_changed.end() ? each : SourceText{each.name, found->second};
    });
}

std::string MacroIncludes::spliced() const
{
    return spliceIncludes(currentTexts(), m_base, m_folders, reader());
}

std::vector<FoundInclude> MacroIncludes::includes() const
{
    return findIncludes(currentTexts(), m_base, m_folders, reader());
}

std::optional<MacroIncludes::Site> MacroIncludes::nextSite() const
{
    const std::string code = blankComments(spliced(), Literals::Keep);
    const Preprocessed macros = preprocessWithMacros(m_defines, m_api, 0);
    std::optional<Site> site;
    std::vector<std::string_view> directives = logicalLinesOf(code);
    std::erase_if(directives,
                  [](std::string_view line) { return !trimmed(line).starts_with('#'); });
    for (const std::string_view directive : directives) {
        const std::string_view operand = macroOperandOf(trimmed(directive));
        if (operand.empty()) {
            macros.expand(directive);
            continue;
        }
        auto place = originalLocation(code, std::count(code.data(), directive.data(), '\n') + 1);
        if (place.first.empty())
            place.first = m_texts[0].name;
        if (!site && !contains(m_visited, place))
            site = Site{place.first, place.second, std::string(operand)};
        if (!site || place != std::pair(site->file, site->line))
            continue;
        // An operand in a branch that is not taken gives no tokens.
        if (const std::vector<Token> tokens = macros.expand(operand); !tokens.empty())
            site->names.push_back(headerNamedBy(tokens));
    }
    // The device's own macros are unknown here, so it may take the branch all the same.
    if (site && site->names.empty()) {
        site->names = {headerNamedBy(macros.expand(site->operand))};
        site->isReached = false;
    }
    return site;
}

void MacroIncludes::resolve(const Site &site)
{
    const std::string &name = site.names[0];
    std::vector<fs::path> folders = m_folders;
    folders.push_back(fs::path(site.file).parent_path());
    const bool exists = std::ranges::any_of(folders, [&](const fs::path &folder) {
        std::error_code ignored;
        return fs::is_regular_file(m_base / folder / name, ignored);
    });
    std::error_code ignored;
    const fs::path file = fs::canonical(m_base / site.file, ignored);
    const std::string original = file.empty() ? "" : reader()(file);
    const std::vector<std::string_view> lines = linesOf(original);
    // A #line directive of the program's own may lead to another place.
    const bool isThere = site.line <= std::ssize(lines) && site.line > 0 &&
                         lines[site.line - 1].find(site.operand) != std::string_view::npos;
    if (exists && isThere && std::ranges::count(site.names, name) == std::ssize(site.names)) {
        const std::string_view line = lines[site.line - 1];
        m_changed[file] =
            std::string(original).replace(line.data() - original.data() + line.rfind(site.operand),
                                          site.operand.size(), '"' + name + '"');
    } else if (site.isReached) {
        m_unresolved.push_back(site.operand);
    }
}

} // namespace kwb
