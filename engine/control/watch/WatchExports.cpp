#include "control/watch/WatchExports.h"

#include "common/model/Lists.h"
#include "control/results/CsvReport.h"
#include "control/results/JsonValues.h"
#include "control/results/OutputFile.h"

#include <QJsonDocument>

#include <set>

namespace kwb {
namespace {

QJsonObject kernelJson(const KernelTally &kernel)
{
    return {{"name", json(kernel.name)},         {"api", json(kernel.api)},
            {"launches", json(kernel.launches)}, {"timed_launches", json(kernel.timed)},
            {"total_ms", json(kernel.total)},    {"longest_ms", json(kernel.longest)}};
}

QJsonObject catchJson(const Catch &each)
{
    return {{"path", json(each.path.string())}, {"kernel", json(each.kernel)},
            {"launch", json(each.launch)},      {"reason", json(each.reason)},
            {"message", json(each.message)},    {"remarks", json(each.fullRemarks())}};
}

std::string quotedForJson(const std::string &text)
{
    const QByteArray array =
        QJsonDocument(QJsonArray{QString::fromStdString(text)}).toJson(QJsonDocument::Compact);
    return array.sliced(1, array.size() - 2).toStdString();
}

} // namespace

std::string toJson(const WatchReport &report)
{
    QJsonArray captures;
    QJsonArray unsaved;
    for (const Catch &each : report.catches)
        (each.path.empty() ? unsaved : captures).append(catchJson(each));
    return jsonText({{"format", jsonFormat},
                     {"id", json(report.id)},
                     {"exit_status", json(report.exitStatus)},
                     {"kernels", arrayOf(report.kernels, kernelJson)},
                     {"captures", captures},
                     {"unsaved", unsaved},
                     {"findings", json(report.findings)}});
}

void saveLaunchesCsv(const std::filesystem::path &path, const WatchReport &report, LaunchLog &log)
{
    const std::vector<std::string> prefixes = mapped(report.kernels, [](const KernelTally &kernel) {
        return fmt::format("{},{}", csvField(kernel.name), nameOf(kernel.api));
    });
    OutputFile file(path);
    file.write("kernel,api,process,queue,start_ms,duration_ms\r\n");
    log.forEach([&](const LoggedLaunch &launch) {
        file.write(fmt::format("{},{},{},{:.6f},{:.6f}\r\n", prefixes[launch.kernel],
                               launch.processId, launch.queue, double(launch.start) / 1e6,
                               double(launch.duration) / 1e6));
    });
    file.commit();
}

void saveLaunchTrace(const std::filesystem::path &path, const WatchReport &report, LaunchLog &log)
{
    const std::vector<std::string> names = mapped(
        report.kernels, [](const KernelTally &kernel) { return quotedForJson(kernel.name); });
    OutputFile file(path);
    file.write(R"({"displayTimeUnit": "ns", "traceEvents": [)");
    std::set<std::pair<std::int64_t, int>> tracks;
    log.forEach([&](const LoggedLaunch &launch) {
        // A trace has threads, so each queue becomes one. The two APIs number theirs separately.
        const Api api = report.kernels[launch.kernel].api;
        const int thread = launch.queue * 2 + static_cast<int>(api);
        const std::string place = fmt::format(R"("pid": {}, "tid": {})", launch.processId, thread);
        file.write(tracks.empty() ? "\n" : ",\n");
        if (tracks.emplace(launch.processId, thread).second)
            file.write(fmt::format(
                R"({{"ph": "M", "name": "thread_name", {}, "args": {{"name": "{} {}"}}}},{})",
                place, api == Api::Cuda ? "CUDA stream" : "OpenCL queue", launch.queue, '\n'));
        file.write(fmt::format(
            R"({{"ph": "X", "name": {}, "cat": "{}", {}, "ts": {:.3f}, "dur": {:.3f}}})",
            names[launch.kernel], nameOf(api), place, double(launch.start) / 1e3,
            double(launch.duration) / 1e3));
    });
    file.write("\n]}\n");
    file.commit();
}

} // namespace kwb
