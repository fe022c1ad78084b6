#include "ManPage.h"

#include "Options.h"
#include "common/model/Text.h"

#include <fmt/core.h>

namespace kwb {
namespace {

std::string roff(std::string_view text)
{
    std::string escaped = "\\&";
    for (const char c : text)
        escaped += c == '-' ? "\\-" : c == '^' ? "\\(ha" : std::string(1, c == '\n' ? ' ' : c);
    return escaped;
}

} // namespace

std::string manPageSections()
{
    std::string commands = ".SH COMMANDS\n";
    // An option stands once for all the commands that describe it alike.
    std::vector<std::pair<OptionHelp, std::vector<std::string>>> options;
    for (const CommandHelp &command : commandHelp()) {
        commands += fmt::format(".TP\n\\fBkwb {}\\fR", command.name);
        for (const OptionHelp &operand : command.operands)
            commands += fmt::format(" \\fI{}\\fR", operand.value);
        commands += fmt::format("\n{}.\n", roff(command.help));
        for (const OptionHelp &operand : command.operands)
            commands += fmt::format(".br\n\\fI{}\\fR: {}\n", operand.value, roff(operand.help));
        for (const OptionHelp &option : command.options) {
            const auto same = std::ranges::find_if(
                options, [&](const auto &each) { return each.first == option; });
            (same != options.end() ? same->second : options.emplace_back(option, 0).second)
                .push_back(command.name);
        }
    }
    std::string text = commands + ".SH OPTIONS\nA default stands in square brackets.\n";
    for (const auto &[option, users] : options)
        text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}.\nFor {}.\n",
                            roff(joined(option.names, ", ")), roff(option.value), roff(option.help),
                            joined(users, ", "));
    return text;
}

} // namespace kwb
