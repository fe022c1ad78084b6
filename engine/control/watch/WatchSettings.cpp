#include "control/watch/WatchSettings.h"

#include "common/model/InputError.h"
#include "common/model/Numbers.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "common/platform/System.h"
#include "control/scenario/SettingParsers.h"
#include "control/scenario/Syntax.h"
#include "watch/channel/WatchControl.h"

namespace kwb {
namespace {

std::vector<CatchReason> parseReasons(const std::string &text)
{
    std::vector<CatchReason> reasons;
    if (lowered(trimmed(text)) == "none")
        return reasons;
    for (const std::string &word : splitList(lowered(text))) {
        const std::optional<CatchReason> reason = fromName<CatchReason>(word);
        if (!reason || reason == CatchReason::Chosen)
            throw InputError("'{}' is nothing to catch; list any of non-finite, crash and timeout, "
                             "or write none alone",
                             word);
        reasons.push_back(*reason);
    }
    if (reasons.empty())
        throw InputError("list any of non-finite, crash and timeout, or write none");
    return reasons;
}

} // namespace

WatchSettings WatchSettings::of(const UserRequest &request)
{
    if (isWindows())
        throw InputError("watching a program is not ported to Windows");
    if (request.operands.empty() || request.operands[0].empty())
        throw InputError("name the program and its arguments");
    const auto read = [&](const std::string &option, const auto &parse) {
        return inContext("--" + option, [&] { return parse(request.value(option)); });
    };
    WatchSettings settings{request.operands,
                           {},
                           request.value("out"),
                           read("on", parseReasons),
                           request.value("kernel")};
    if (settings.chosenKernel.size() >= sizeof WatchControl::chosenKernel)
        throw InputError("the name is too long").withPrefix("--kernel: ");
    if (request.has("launch") && settings.chosenKernel.empty())
        throw InputError("launches are counted for one kernel, so name that too")
            .withPrefix("--launch: ")
            .withRemedies({chooseOption("kernel", "NAME")});
    settings.chosenLaunch = read("launch", [](const std::string &text) {
        const std::optional<std::int64_t> number = parseWholeNumber(trimmed(text));
        if (number < 1)
            throw InputError("'{}' is not the number of a launch; they count from 1", text);
        return *number;
    });
    settings.watchdog =
        read("watchdog", [](const std::string &text) { return parseWatchdog(text); });
    settings.maxCaptureBytes = read("max-size", parseMemoryBudget);
    return settings;
}

} // namespace kwb
