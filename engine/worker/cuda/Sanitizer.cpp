#include "worker/cuda/Sanitizer.h"

#include "common/model/Lists.h"
#include "common/platform/System.h"
#include "common/protocol/Codec.h"
#include "common/protocol/FrameReader.h"
#include "worker/diagnosis/Replay.h"
#include "worker/execution/WorkError.h"
#include "worker/nvrtc/CudaCompiler.h"
#include "worker/ptx/SanitizerLog.h"

#include <QDeadlineTimer>
#include <QDir>
#include <QProcess>
#include <QStandardPaths>
#include <QTemporaryFile>

namespace kwb {
namespace {

constexpr const char *underSanitizerVariable = "KWB_UNDER_SANITIZER";

QString sanitizerProgram()
{
    QStringList folders;
    for (const std::filesystem::path &include : toolkitIncludes())
        folders << QString::fromStdString((include / "../bin").string())
                << QString::fromStdString((include / "../../../bin").string());
    QString program = QStandardPaths::findExecutable(
        "compute-sanitizer", folders + qEnvironmentVariable("PATH").split(QDir::listSeparator()));
    if (program.isEmpty())
        throw WorkError(
            Status::LaunchError, "It is not installed.",
            "It comes with the CUDA Toolkit, as the package cuda-sanitizer; put it on PATH.");
    return program;
}

/// A second worker process, which handles a request under one of compute-sanitizer's tools.
class SanitizerRun
{
public:
    SanitizerRun(const char *name, Fault check, const Diagnose &request) : m_check(check)
    {
        m_log.open();
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        environment.insert(underSanitizerVariable, "1");
        m_process.setProcessEnvironment(environment);
        m_process.setStandardErrorFile(QProcess::nullDevice());
        m_process.start(sanitizerProgram(), {"--tool", name, "--log-file", m_log.fileName(),
                                             "--show-backtrace", "device", "--report-api-errors",
                                             "no", QString::fromStdString(ownProgram().string())});
        m_process.write(QByteArray::fromStdString(toFrame(Request(request))));
        while (m_process.bytesToWrite() > 0 && m_process.waitForBytesWritten()) {
        }
    }

    /// Waits for the process, and adds the tool's findings and coverage to `diagnosis`.
    void finish(QDeadlineTimer deadline, const SourceFiles &sources, Diagnosis &diagnosis)
    {
        const std::optional<Reply> reply = awaitReply(deadline);
        m_process.closeWriteChannel();
        m_process.waitForFinished(3000);
        QFile log(m_log.fileName());
        log.open(QIODevice::ReadOnly);
        const std::vector<Finding> findings =
            readSanitizerLog(log.read(1 << 20).toStdString(), sources);
        append(diagnosis.findings, findings);

        Coverage coverage{.instrument = Instrument::Sanitizer, .ran = !findings.empty()};
        if (const auto *done = reply ? std::get_if<Diagnosis>(&*reply) : nullptr)
            coverage = done->coverage.at(0);
        else if (!findings.empty())
            coverage.remark = "It stopped at its first error.";
        else if (reply)
            coverage.remark = std::get<Failure>(*reply).findings.at(0).message;
        else if (deadline.hasExpired())
            coverage.remark = "It did not finish within the time budget.";
        else
            coverage.remark = "It ended without an answer; it may not support this GPU or driver.";
        coverage.checks = {m_check};
        if (m_check == Fault::Race && coverage.ran)
            coverage.remark +=
                std::string(coverage.remark.empty() ? "" : " ") + "It sees shared memory only.";
        diagnosis.coverage.push_back(coverage);
    }

private:
    std::optional<Reply> awaitReply(QDeadlineTimer deadline)
    {
        FrameReader frames;
        do {
            frames.append(m_process.readAllStandardOutput().toStdString());
            while (const auto payload = frames.next()) {
                if (Reply reply = decode<Reply>(*payload);
                    std::holds_alternative<Diagnosis>(reply) ||
                    std::holds_alternative<Failure>(reply))
                    return reply;
            }
        } while (!deadline.hasExpired() &&
                 m_process.waitForReadyRead(static_cast<int>(deadline.remainingTime())));
        return std::nullopt;
    }

    Fault m_check;
    QTemporaryFile m_log;
    QProcess m_process;
};

} // namespace

Diagnosis runSanitizer(Monitor &monitor, const Diagnose &request)
{
    monitor.enter(Stage::Launch);
    const QDeadlineTimer deadline(std::llround(1.5 * request.budget.time.count()));
    const SourceFiles sources(request.plan.program);
    Diagnose childRequest = request;
    childRequest.plan.program = sources.program();
    childRequest.plan.program.options.emplace_back("-lineinfo");

    SanitizerRun memcheck("memcheck", Fault::OutOfBounds, childRequest);
    SanitizerRun racecheck("racecheck", Fault::Race, childRequest);
    Diagnosis diagnosis;
    memcheck.finish(deadline, sources, diagnosis);
    racecheck.finish(deadline, sources, diagnosis);
    for (Coverage &coverage : diagnosis.coverage) {
        for (const LaunchPlan &launch : request.plan.launches)
            coverage.totalGroups += volume(launch.groups);
    }
    return diagnosis;
}

bool isUnderSanitizer()
{
    return qEnvironmentVariableIsSet(underSanitizerVariable);
}

Diagnosis replayUnderSanitizer(Context &context, Monitor &monitor, const Diagnose &request)
{
    const TimeBudget budget(request.budget.time / 2);
    GroupRunner runner(context, monitor, request.plan, request.options,
                       GroupRunner::Bounds::AsPlanned);
    Coverage coverage{Instrument::Sanitizer};
    for (int launch = 0; launch < std::ssize(runner.plan().launches) && !budget.isSpent();
         ++launch) {
        replay(runner, launch, request.focus, budget, monitor, [&](const Chunk &chunk) {
            runner.runChunk(launch, chunk, request.budget.time);
            coverage.groups += chunk.groups();
            return std::numeric_limits<std::int64_t>::max();
        });
    }
    coverage.remark = budget.isSpent() ? budget.whySpent() : "";
    return {{}, {coverage}};
}

} // namespace kwb
