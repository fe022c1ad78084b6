#include "ShrinkCommand.h"

#include "RunPrinter.h"
#include "Terminal.h"
#include "common/model/InputError.h"
#include "common/model/Numbers.h"
#include "control/shrink/ShrinkReport.h"

namespace kwb {
namespace {

std::optional<int> countOption(const UserRequest &request, const std::string &name, int most)
{
    const std::string text = request.value(name);
    if (text.empty() || text == "auto")
        return std::nullopt;
    const std::optional<std::int64_t> count =
        inContext("--" + name, [&] { return parseWholeNumber(text); });
    if (count < 1 || count > most)
        throw InputError("--{}: '{}' is not a whole number from 1 to {}", name, text, most);
    return static_cast<int>(*count);
}

std::string shrinkText(const ShrinkResult &result, const std::string &folder)
{
    constexpr std::int64_t mostLinesShown = 40;
    std::string text;
    if (result.smallest.hasEditableSource() && result.after.lines <= mostLinesShown)
        text = result.smallest.source().text + '\n';
    for (const std::string &paragraph : shrinkSummary(result))
        text += wrapped(paragraph, 0);
    return text +
           fmt::format("Wrote {}. To see the finding: {}\n", folder, commandToShow(result, folder));
}

} // namespace

ExitStatus shrinkTarget(BlockingSession &session, const std::function<Setup()> &prepare)
{
    const UserRequest &request = session.request();
    const std::string folder = request.value("out");
    const ShrinkOptions options{.kind = request.value("kind"),
                                .line = countOption(request, "line", 100'000'000),
                                .repeats = countOption(request, "repeats", 10'000)};
    inContext("--out", [&] { checkShrinkFolder(folder); });
    const Setup setup = prepare();
    const auto study = std::make_shared<ShrinkStudy>(setup, options, session.buildFailure());

    // Without a terminal there is no progress bar, so each advance gets a line.
    const QObject scope;
    QObject::connect(&session.engine(), &Engine::progressed, &scope,
                     [shown = std::string()](int, const StudyProgress &progress) mutable {
                         if (progressColumns() == 0 &&
                             std::exchange(shown, progress.step) != progress.step)
                             printMessage("kwb: " + progress.step + '\n');
                     });
    const bool completed = session.perform(study);
    if (!study->result()) {
        printMessage(std::string("kwb: ") + study->problem().what() + '\n');
        return completed ? ProblemFound : Interrupted;
    }
    const ShrinkResult &result = *study->result();
    session.waitForDataWork(
        [&](const DataWatcher &watcher) { writeShrinkFolder(result, folder, watcher); });
    printResultOrThrow(request.has("json") ? shrinkJson(result, folder)
                                           : shrinkText(result, folder));
    if (!completed)
        return Interrupted;
    return result.confirmation && result.confirmation->hits > 0 ? AllWell : ProblemFound;
}

} // namespace kwb
