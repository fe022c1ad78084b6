#include "common/model/Remedies.h"

#include "common/model/Text.h"

#include <fmt/core.h>

#include <algorithm>

namespace kwb {

Remedy tryOption(std::string option, std::string value)
{
    return {.options = {{std::move(option), std::move(value)}}};
}

Remedy chooseOption(std::string option, std::string form)
{
    return {.options = {{std::move(option), std::move(form), true}}};
}

Remedy tryCommand(std::string command, std::vector<OptionValue> options)
{
    return {std::move(command), std::move(options)};
}

InputError asInputError(const std::exception &error)
{
    const auto *known = dynamic_cast<const InputError *>(&error);
    return known ? *known : InputError("{}", error.what());
}

Finding withRemedies(Finding finding, const std::vector<Remedy> &remedies)
{
    for (const Remedy &remedy : remedies) {
        if (std::ranges::count(finding.remedies, remedy) == 0)
            finding.remedies.push_back(remedy);
    }
    return finding;
}

std::string commandLineText(const Remedy &remedy)
{
    std::vector<std::string> words;
    if (!remedy.command.empty())
        words.push_back("kwb " + remedy.command);
    if (!remedy.target.empty())
        words.push_back(shellQuoted(remedy.target));
    for (const auto &[option, value, isPlaceholder] : remedy.options) {
        // A value that starts with a dash would be taken for another option.
        const char *separator = value.empty() ? "" : value.starts_with('-') ? "=" : " ";
        words.push_back("--" + option + separator + (value.empty() ? "" : shellQuoted(value)));
    }
    return joined(words, " ");
}

std::string withCommandLineText(const std::string &prose, const std::vector<Remedy> &remedies)
{
    if (remedies.empty())
        return prose;
    std::vector<std::string> texts(remedies.size());
    std::ranges::transform(remedies, texts.begin(), commandLineText);
    const std::string choices = joined(texts, ", or ");
    if (prose.empty())
        return fmt::format("Try {}.", choices);
    return prose.ends_with('.') ? fmt::format("{} Try {}.", prose, choices)
                                : fmt::format("{} ({})", prose, choices);
}

std::string fullAdvice(const Finding &finding)
{
    return withCommandLineText(finding.advice, finding.remedies);
}

} // namespace kwb
