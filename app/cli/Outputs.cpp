#include "Outputs.h"

#include "Terminal.h"
#include "common/model/InputError.h"
#include "common/model/Text.h"
#include "common/platform/ChildProcess.h"
#include "control/history/History.h"
#include "control/results/ChartKind.h"
#include "control/results/OutputFile.h"
#include "control/scenario/Corrections.h"

#include <QTemporaryDir>

namespace kwb {
namespace {

std::string flagOf(Export format)
{
    return "--" + std::string(nameOf(format));
}

/// Each file that the request writes, as a pair of the option's flag and the path.
std::vector<std::pair<std::string, std::string>> outputFiles(const UserRequest &request)
{
    std::vector<std::pair<std::string, std::string>> files;
    for (const auto &[format, file] : exportFiles(request)) {
        if (file != "-")
            files.emplace_back(flagOf(format), file);
    }
    for (const std::string &dump : request.values("dump")) {
        const std::size_t equals = dump.find('=');
        if (equals < dump.size() - 1 && dump.substr(equals) != "=-")
            files.emplace_back("--dump", dump.substr(equals + 1));
    }
    for (const std::string option : {"plot", "ptx"}) {
        if (request.has(option))
            files.emplace_back("--" + option, request.value(option));
    }
    if (request.command == "init" && request.has("out"))
        files.emplace_back("--out", request.value("out"));
    return files;
}

} // namespace

std::map<Export, std::string> exportFiles(const UserRequest &request)
{
    std::map<Export, std::string> files;
    for (const char *name : enumNames<Export>) {
        if (fromName<Export>(name) != Export::Json && request.has(name))
            files[*fromName<Export>(name)] = request.value(name);
    }
    return files;
}

std::optional<Export> stdoutExport(const UserRequest &request)
{
    std::optional<Export> taken = request.has("json") ? std::optional(Export::Json) : std::nullopt;
    for (const auto &[format, file] : exportFiles(request)) {
        if (file == "-" && taken)
            throw InputError("{} and {} - both want stdout; give {} a file", flagOf(*taken),
                             flagOf(format), flagOf(format));
        taken = file == "-" ? format : taken;
    }
    return taken;
}

void checkOutputs(const UserRequest &request)
{
    stdoutExport(request);
    if (request.has("chart") && !fromName<ChartKind>(request.value("chart")))
        throw InputError("--chart: unknown chart '{}'{}", request.value("chart"),
                         suggestion(request.value("chart"), allNames<ChartKind>()));
    if (request.has("plot"))
        inContext("--plot", [&] { isPdfChart(request.value("plot")); });
    for (const auto &output : outputFiles(request))
        inContext(output.first, [&] { OutputFile::checkWritable(output.second); });
}

void checkNothingIsReplaced(const UserRequest &request, FilesInUse files)
{
    for (const std::string &text : request.values("arg")) {
        if (const std::size_t at = text.find('@'); at != text.npos)
            files.add(trimmed(text.substr(at + 1)),
                      "the data of --arg " + text.substr(0, text.find('=')));
    }
    for (const std::string &text : request.values("expect"))
        files.add(inContext("--expect", [&] { return parseExpectation(text); }).file.text,
                  "the data of --expect");
    files.addHistory(History::defaultFile());
    if (const auto file = stdoutFile())
        files.add(*file, "where stdout goes");
    const bool reproducing = request.command == "reproduce";
    if (reproducing)
        files.add(request.value("out"), "the reproducer's folder");
    for (const auto &output : outputFiles(request)) {
        const auto &[flag, file] = output;
        inContext(flag, [&] { files.checkOutput(output.second); });
        if (reproducing &&
            resolvedPath(file).parent_path() / "" == resolvedPath(request.value("out")) / "")
            throw InputError("{}: {} is in the reproducer's folder, which must stay empty", flag,
                             file);
        files.add(file, "also written by " + flag);
    }
}

void saveOutputs(const UserRequest &request, const Run &run, const std::filesystem::path &binFolder)
{
    std::vector<std::string> errors;
    const auto attempt = [&](const std::string &flag, const std::function<void()> &action) {
        try {
            action();
        } catch (const InputError &error) {
            errors.push_back(flag + ": " + error.what());
        }
    };
    for (const auto &each : exportFiles(request)) {
        if (each.second != "-")
            attempt(flagOf(each.first),
                    [&] { OutputFile::save(each.second, exported(run, each.first)); });
    }
    if (request.has("plot"))
        attempt("--plot", [&] { plot(request, run, nullptr, binFolder); });
    if (!errors.empty())
        throw InputError("{}", joined(errors, "; "));
}

void plot(const UserRequest &request, const Run &run, const Run *baseline,
          const std::filesystem::path &binFolder)
{
    const QTemporaryDir folder;
    const auto saved = [&](const char *name, const Run &each) {
        OutputFile::save(folder.filePath(name).toStdString(), exported(each, Export::Json));
        return folder.filePath(name);
    };
    QStringList arguments{
        "--plot", QString::fromStdString(std::filesystem::absolute(request.value("plot")).string()),
        saved("run.json", run)};
    if (baseline)
        arguments << "--baseline" << saved("baseline.json", *baseline);
    const std::string usual(nameOf(baseline ? ChartKind::Time : usualChartOf(run)));
    arguments << "--chart"
              << QString::fromStdString(request.has("chart") ? request.value("chart") : usual);

    arguments.prepend(QString::fromStdString((binFolder / "kernel-workbench").string()));
    try {
        QByteArray errors;
        ChildProcess plotter(arguments, ChildProcess::Stop::Kill);
        QObject::connect(plotter.errors(), &Pipe::received,
                         [&](const QByteArray &text) { errors += text; });
        if (!plotter.waitForFinished(std::chrono::minutes(2)))
            throw std::system_error(make_error_code(std::errc::timed_out));
        if (plotter.result()->status != 0 || !plotter.result()->signal.empty())
            throw InputError("{}", errors.trimmed().split('\n').last().toStdString());
    } catch (const std::system_error &error) {
        throw InputError("kernel-workbench, which draws the chart, did not run: {}", error.what());
    }
}

} // namespace kwb
