#include "WatchCommand.h"

#include "ExitStatus.h"
#include "RunPrinter.h"
#include "Terminal.h"
#include "common/model/InputError.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "control/history/History.h"
#include "control/results/FilesInUse.h"
#include "control/results/OutputFile.h"
#include "control/watch/WatchExports.h"
#include "control/watch/Watcher.h"

#include <QEventLoop>

namespace kwb {
namespace {

constexpr std::array watchFileOptions = {"report", "csv", "trace"};

std::string kernelTable(std::vector<KernelTally> kernels)
{
    if (kernels.empty())
        return "No kernel was launched.\n";
    constexpr std::size_t maxRows = 40;
    const std::size_t more = kernels.size() - std::min(kernels.size(), maxRows);
    std::ranges::stable_sort(kernels, std::greater(), &KernelTally::total);
    kernels.resize(kernels.size() - more);
    std::size_t width = std::string_view("kernel").size();
    for (KernelTally &kernel : kernels) {
        kernel.name = shortKernelName(kernel.name, 58);
        width = std::max(width, kernel.name.size());
    }
    constexpr std::string_view row = "{:<{}}  {:<6}  {:>10}  {:>10}  {:>10}\n";
    std::string text = fmt::format(row, "kernel", width, "api", "launches", "total", "longest");
    std::int64_t untimed = 0;
    for (const KernelTally &kernel : kernels) {
        const auto time = [&](Milliseconds value) {
            return kernel.timed > 0 ? timeText(value) : "-";
        };
        text +=
            fmt::format(row, kernel.name, width, nameOf(kernel.api), digitGrouped(kernel.launches),
                        time(kernel.total), time(kernel.longest));
        untimed += std::max<std::int64_t>(kernel.launches - kernel.timed, 0);
    }
    if (more > 0)
        text += fmt::format("--report also lists {} with less time.\n",
                            countText(std::int64_t(more), "kernel"));
    if (untimed > 0)
        text += fmt::format("The times leave out {} whose end was not seen.\n",
                            untimed == 1 ? "1 launch" : digitGrouped(untimed) + " launches");
    return text;
}

std::string watchFindingsText(std::vector<Finding> findings)
{
    constexpr int maxPerKind = 8;
    std::ranges::stable_sort(findings, {}, &Finding::severity);
    std::map<std::string, int> counts;
    std::string text;
    for (const Finding &finding : findings) {
        if (++counts[finding.kind] > maxPerKind)
            continue;
        text += fmt::format("\n{}: {}{}\n", nameOf(finding.severity), finding.kind,
                            finding.count ? ", " + countText(*finding.count, "time") : "");
        for (const std::string_view line : linesOf(finding.message))
            text += wrapped(line, 2);
        if (!fullAdvice(finding).empty() && counts[finding.kind] == 1)
            text += wrapped("Next: " + fullAdvice(finding), 2);
    }
    for (const auto &[kind, count] : counts) {
        if (count > maxPerKind)
            text +=
                fmt::format("\n--report lists {} more of the kind {}.\n", count - maxPerKind, kind);
    }
    return text;
}

std::string catchText(const Catch &each)
{
    const bool isFault = each.reason != CatchReason::Chosen;
    std::string text =
        fmt::format("\n{}: {}\n", isFault ? "caught" : "saved", nameOf(each.reason)) +
        wrapped(each.message, 2);
    for (const std::string &remark : each.fullRemarks())
        text += wrapped(remark, 2);
    if (!each.path.empty())
        text += fmt::format("  Next: kwb {} {}{}\n", isFault ? "diagnose" : "run",
                            shellQuoted(each.path.string()),
                            each.device.empty() ? "" : " --device " + each.device);
    return text;
}

void checkWatchFiles(const UserRequest &request)
{
    FilesInUse files;
    files.addHistory(History::defaultFile());
    for (const std::string &word : request.operands) {
        if (std::error_code ignored; std::filesystem::exists(word, ignored))
            files.add(word, "named in the program's command");
    }
    for (const std::string option : watchFileOptions) {
        if (!request.has(option))
            continue;
        inContext("--" + option, [&] {
            if (request.value(option) == "-")
                throw InputError("stdout is the program's, so name a file");
            OutputFile::checkWritable(request.value(option));
            files.checkOutput(request.value(option));
            files.add(request.value(option), "the file of --" + option);
        });
    }
}

/// Returns whether all files were written. A failure does not keep the others from being written.
bool saveWatchFiles(const UserRequest &request, Watcher &watcher)
{
    bool isComplete = true;
    for (const std::string option : watchFileOptions) {
        try {
            if (option == "report" && request.has(option))
                OutputFile::save(request.value(option), toJson(watcher.report()));
            else if (request.has(option))
                (option == "csv" ? saveLaunchesCsv : saveLaunchTrace)(
                    request.value(option), watcher.report(), watcher.log());
        } catch (const InputError &error) {
            printMessage(fmt::format("kwb: --{}: {}\n", option, error.what()));
            isComplete = false;
        }
    }
    return isComplete;
}

} // namespace

int watchProgram(const UserRequest &request, const std::filesystem::path &binFolder)
{
    if (request.operands.empty())
        throw InputError("name the program after --, as in: kwb watch -- ./simulate --steps 5000");
    const WatchSettings settings = WatchSettings::of(request);
    checkWatchFiles(request);
    Watcher watcher(settings, {binFolder});

    QEventLoop loop;
    QObject::connect(&watcher, &Watcher::finished, &loop, &QEventLoop::quit);
    QObject::connect(&watcher, &Watcher::suspected, &loop, [](const QString &text) {
        printMessage("kwb: " + text.toStdString() + '\n');
    });
    QObject::connect(&watcher, &Watcher::caught, &loop, [&](const Catch &added) {
        if (!watcher.report().exitStatus && !added.path.empty())
            printMessage(fmt::format("kwb: Launch {} of '{}' ({}) is saved in {}. The program goes "
                                     "on; Ctrl+C ends it.\n",
                                     digitGrouped(added.launch), shortKernelName(added.kernel),
                                     nameOf(added.reason), added.path.string()));
    });
    QTimer signalCheck;
    signalCheck.callOnTimeout(&watcher, [&] {
        if (UserProgram::wasSignalledSinceEnd())
            watcher.abandon();
    });
    signalCheck.start(std::chrono::milliseconds(50));
    loop.exec();

    const WatchReport &report = watcher.report();
    const ProcessExit &exit = *watcher.program().poll();
    std::string text =
        fmt::format("\nkwb: {} {}.\n", settings.command[0],
                    exit.signal.empty() ? fmt::format("exited with status {}", exit.status)
                                        : "was ended by " + exit.signal);
    text += kernelTable(report.kernels) + watchFindingsText(report.findings);
    for (const Catch &each : report.catches)
        text += catchText(each);
    printMessage(text);
    const bool isSaved = saveWatchFiles(request, watcher);
    if (report.hasFaults())
        return ProblemFound;
    return isSaved || *report.exitStatus != 0 ? *report.exitStatus : BadInput;
}

} // namespace kwb
