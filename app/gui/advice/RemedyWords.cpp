#include "gui/advice/RemedyWords.h"

#include "common/model/Lists.h"
#include "gui/window/Theme.h"

#include <QStringList>

#include <map>

namespace kwb {
namespace {

struct CommandWords {
    QString label;
    QString verb; ///< stands before a scenario's name
    QString effect;
};

const CommandWords &wordsOfCommand(const std::string &command)
{
    static const std::map<std::string, CommandWords> words = {
        {"", {"Run Again", "Run", "Runs again."}},
        {"run", {"Run", "Run", "Measures the kernel."}},
        {"diagnose", {"Diagnose", "Diagnose", "Looks for the source line of each fault."}},
        {"limit", {"Find the Limit", "Find the Limit of", "Searches for the first n that fails."}},
        {"profile", {"Profile", "Profile", "Counts by source line what makes the kernel slow."}},
        {"shrink", {"Shrink…", "Shrink", "Makes the smallest case that has the same finding."}},
        {"reproduce",
         {"Write Reproducer…", "Reproduce", "Writes a stand-alone program that repeats the run."}}};
    const auto found = words.find(command);
    return found != words.end() ? found->second : words.at("");
}

/// What an option sets, as the window calls it.
QString subjectOf(const OptionValue &given)
{
    static const std::map<std::string, QString> subjects = {
        {"budget", "Diagnosis Time"},   {"memory-budget", "Diagnosis Memory"},
        {"local", "Group Size"},        {"global", "Launch Size"},
        {"groups", "Number of Groups"}, {"shared", "Shared Memory"},
        {"include", "Header Folders"},  {"build-option", "Compiler Options"},
        {"max-size", "Size Limit"},     {"reference", "Reference Kernel"}};
    if (given.option == "arg" || given.option == "define") {
        const QString name = qt(given.value).section('=', 0, 0);
        return name == "NAME" ? "Arguments" : '\'' + name + '\'';
    }
    if (const auto found = subjects.find(given.option); found != subjects.end())
        return found->second;
    QStringList words = qt(given.option).split('-');
    for (QString &word : words)
        word = word.left(1).toUpper() + word.mid(1);
    return words.join(' ');
}

/// The value without the name that "NAME=VALUE" starts with.
QString shownValue(const OptionValue &given)
{
    QString text = qt(given.value);
    if (given.option != "arg" && given.option != "define")
        return text;
    const QString value = text.section('=', 1);
    return value.startsWith(':') ? value.mid(1) : value;
}

QString labelOfChange(const OptionValue &given)
{
    const auto &[option, value, isPlaceholder] = given;
    static const std::map<std::string, QString> flags = {
        {"allow-non-finite", "Allow NaN and Infinity"},
        {"allow-resets", "Allow Resets and Search"}};
    if (const auto flag = flags.find(option); flag != flags.end())
        return flag->second;
    if (option == "chunk")
        return value == "off" ? "Run Without Chunks" : "Run in Chunks";
    if (option == "pause")
        return value == "off" ? "Run Without Pausing" : "Run with Pausing";
    if (option == "host-traps")
        return value.find("masked-in-driver") != std::string::npos ? "Mask Traps in the Driver"
               : value == "none"                                   ? "Mask All Traps"
                                                                   : "Trap " + qt(value);
    if (option == "max-difference")
        return "Allow a Difference of " + qt(value);
    if (option == "tries")
        return "Try " + qt(value) + " at Random";
    if (option == "kernel")
        return "Save a Launch of " + qt(value);
    if (option == "define")
        return "Define " + qt(value);
    if (option == "build-option")
        return "Build with " + qt(value);
    return QString("Use %1 = %2").arg(subjectOf(given), shownValue(given));
}

} // namespace

bool needsUser(const Remedy &remedy)
{
    // A command is allowed only beside its text, on the page of the scenario that names it.
    return std::ranges::any_of(remedy.options, [](const OptionValue &each) {
        return each.isPlaceholder || each.option == "allow-command";
    });
}

QString labelOf(const Remedy &remedy)
{
    const CommandWords &words = wordsOfCommand(remedy.command);
    if (!remedy.target.empty())
        return words.verb + ' ' + qt(remedy.target);
    // The range and the sought status only say where the remedy is tried.
    const std::vector<OptionValue> changes = filtered(remedy.options, [](const OptionValue &each) {
        return each.option != "range" && each.option != "status";
    });
    if (changes.empty() && !remedy.options.empty() && remedy.options[0].option == "range" &&
        (remedy.command.empty() || remedy.command == "run"))
        return "Run at n = " + qt(remedy.options[0].value);
    if (changes.empty())
        return words.label;
    if (changes[0].option == "allow-command")
        return "Review the Command…";
    if (!needsUser(remedy))
        return labelOfChange(changes[0]);
    const bool isChoice = changes[0].option == "device" || changes[0].option == "kernel";
    return (isChoice ? "Choose " : "Set ") +
           (changes.size() == 1 ? subjectOf(changes[0]) : "Arguments") + "…";
}

QString explanationOf(const Remedy &remedy)
{
    if (needsUser(remedy))
        return "Shows where this is set.";
    QStringList sentences;
    if (!remedy.target.empty())
        sentences << QString("Opens %1.").arg(qt(remedy.target));
    for (const OptionValue &given : remedy.options) {
        sentences << (shownValue(given).isEmpty()
                          ? QString("Turns on %1.").arg(subjectOf(given))
                          : QString("Sets %1 to %2.").arg(subjectOf(given), shownValue(given)));
    }
    sentences << wordsOfCommand(remedy.target.empty() || !remedy.command.empty() ? remedy.command
                                                                                 : "run")
                     .effect;
    return sentences.join(' ');
}

} // namespace kwb
