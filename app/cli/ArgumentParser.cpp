#include "ArgumentParser.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/results/Exports.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

namespace kwb {
namespace {

/// Adds an argument that passes each value to `take` whole. CLI11's own lists would split a value
/// in brackets, such as [8,16].
CLI::Option *addValue(CLI::App &parser, const std::string &names, const std::string &help,
                      const std::function<void(const std::string &)> &take)
{
    return parser.add_option_function<std::string>(names, take, help);
}

void addOperand(CLI::App &parser, const CommandOperand &operand, UserRequest &request)
{
    CLI::Option *added =
        operand.isRepeatable
            ? parser.add_option(operand.name, request.operands, operand.help)
            : addValue(parser, operand.name, operand.help,
                       [&](const std::string &text) { request.operands.push_back(text); });
    added->type_name("")->required(operand.isRequired);
}

void addOption(CLI::App &parser, const Option &option, UserRequest &request)
{
    const std::string names = joined(option.flags(), ",");
    if (option.valueName.empty()) {
        parser.add_flag_callback(
            names, [&] { request.set(option.name, ""); }, option.fullHelp());
        return;
    }
    // A script may pass an empty variable, as in --range "$RANGE", to leave an option out.
    const bool ignoresEmpty =
        !option.isRepeatable && option.defaultText.empty() && !fromName<Export>(option.name);
    CLI::Option *added =
        addValue(parser, names, option.fullHelp(), [&, ignoresEmpty](const std::string &text) {
            if (!text.empty() || !ignoresEmpty)
                request.options[option.name].push_back(text);
        });
    added->type_name(option.valueName)->required(option.isRequired);
    if (option.isRepeatable)
        added->trigger_on_parse();
    else
        added->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    if (!option.excludes.empty())
        added->excludes("--" + option.excludes);
    if (!option.isListedFor(parser.get_name()))
        added->group("");
}

/// A command takes several operands only if all are source files, which together form one program.
/// Throws if one of them is a scenario file or a stray word.
void checkTargets(const UserRequest &request)
{
    const std::vector<std::string> &targets = request.operands;
    if (targets.size() < 2 || request.command == "watch" ||
        !findNamed(commandTable(), request.command)->operands[0].isRepeatable)
        return;
    for (const std::string &word : targets) {
        std::error_code ignored;
        if (lowered(word).ends_with(".toml") ||
            (!apiOfFile(word) && !std::filesystem::is_regular_file(word, ignored)))
            throw CLI::ExtrasError(std::vector{word == targets[0] ? targets[1] : word});
    }
}

} // namespace

std::variant<UserRequest, ExitStatus> parseArguments(int argc, char **argv)
{
    UserRequest request;
    CLI::App app("Kernel Workbench runs an OpenCL or CUDA kernel over a range of sizes, in chunks "
                 "under a watchdog, and explains where it fails.",
                 "kwb");
    app.allow_windows_style_options(false); // On Windows too, /a/b.cl is a path.
    app.set_version_flag("--version", "kwb " KWB_VERSION "\n" KWB_CUDA_NOTE);
    app.require_subcommand(1);
    app.footer("Exit status: 0 all well, 1 a point failed, 2 bad usage or input, 130 interrupted.");
    for (const Command &command : commandTable()) {
        CLI::App &parser = *app.add_subcommand(command.name, command.help);
        for (const CommandOperand &operand : command.operands)
            addOperand(parser, operand, request);
        for (const Option &option : optionTable()) {
            if (option.isAcceptedBy(command.name))
                addOption(parser, option, request);
        }
    }
    app.get_subcommand("watch")->footer(
        "Exit status: 1 if a launch went wrong, and otherwise the program's own.");

    if (argc > 1 && argv[1][0] != '-' && !findNamed(commandTable(), argv[1])) {
        fmt::print(stderr, "kwb: unknown command '{}'{}\n", argv[1],
                   suggestion(argv[1], namesOf(commandTable())));
        return BadInput;
    }
    try {
        // The words of a watched program are passed on as they are, without any parsing.
        const std::span words(argv, argc);
        const auto program = argc > 1 && std::string_view(argv[1]) == "watch"
                                 ? std::ranges::find(words, std::string_view("--"))
                                 : words.end();
        app.parse(static_cast<int>(program - words.begin()), argv);
        if (program != words.end() && !request.operands.empty())
            throw CLI::ExtrasError(request.operands);
        if (program != words.end())
            request.operands.assign(program + 1, words.end());
        request.command = app.get_subcommands().front()->get_name();
        checkTargets(request);
    } catch (const CLI::Success &helpRequest) {
        app.exit(helpRequest);
        return AllWell;
    } catch (const CLI::ParseError &error) {
        const std::vector<std::string> vias = request.values("via");
        if (argc > 1)
            fmt::print(stderr, "kwb: {}\n{}\n", error.what(),
                       contains(vias, "ssh") || contains(vias, "srun")
                           ? "Put the whole command after --via in quotes."
                       : std::string_view(argv[1]) == "watch"
                           ? "Put -- before the program, or add --help to see the options."
                           : "Add --help to see the options.");
        else
            fmt::print(stderr, "{}", app.help());
        return BadInput;
    }
    return request;
}

} // namespace kwb
