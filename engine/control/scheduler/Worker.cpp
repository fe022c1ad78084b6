#include "control/scheduler/Worker.h"

#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "common/protocol/Codec.h"
#include "control/scheduler/WorkerAdvice.h"

#include <QRegularExpression>
#include <fmt/core.h>

#include <system_error>
#include <utility>

namespace kwb {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds silenceCheckInterval = 250ms;
constexpr std::chrono::milliseconds maxMemoryReleaseTime = 3s;
/// The most stderr that a message quotes, and that is held back while waiting for a line to end.
constexpr qsizetype maxStderrBytes = 600;

constexpr const char *cudaDownloadUrl = "https://developer.nvidia.com/cuda-downloads";

/// Says what the worker was doing, to end a sentence such as "The worker died".
std::string whenText(const Progress &progress)
{
    if (progress.stage == Stage::Launch && !progress.kernel.empty())
        return fmt::format("while '{}' ran", progress.kernel);
    return fmt::format("in the {} stage", nameOf(progress.stage));
}

/// Notes in a failure what the worker's last progress says about its time step.
void recordStep(Failure &failure, const Progress &progress)
{
    if (failure.findings[0].step)
        return;
    if (progress.stepIsExact)
        failure.findings[0].step = progress.step;
    else
        failure.earliestStep = progress.step;
}

} // namespace

Worker::Worker(Api api, EngineConfig config, Printer printer)
    : m_api(api), m_config(std::move(config)), m_printer(std::move(printer))
{
    m_silenceTimer.callOnTimeout(this, &Worker::checkSilence);
    m_memoryReleaseTimer.setSingleShot(true);
    m_memoryReleaseTimer.callOnTimeout(this, &Worker::startNextJob);
}

void Worker::submit(Job job)
{
    m_queue.push_back(std::move(job));
    QMetaObject::invokeMethod(this, &Worker::startNextJob, Qt::QueuedConnection);
}

void Worker::cancel(int ownerId)
{
    std::erase_if(m_queue, [&](const Job &job) { return job.ownerId == ownerId; });
    if (m_currentJob && m_currentJob->ownerId == ownerId) {
        m_currentJob.reset();
        discardProcess();
        startNextJob();
    }
}

void Worker::release()
{
    if (!m_currentJob && m_queue.empty())
        discardProcess();
}

void Worker::startNextJob()
{
    if (m_currentJob || m_queue.empty())
        return;
    const Request &request = m_queue.front().request;
    // ReadSlice and ViewBuffer read buffers that an earlier job left in the process, so the process
    // is never replaced for them.
    if (!std::holds_alternative<ReadSlice>(request) &&
        !std::holds_alternative<ViewBuffer>(request) &&
        (std::exchange(m_isSingleUse, false) || needsOwnProcess(request)))
        discardProcess();
    if (m_memoryReleaseTimer.isActive())
        return;
    m_isSingleUse = m_isSingleUse || needsOwnProcess(request);
    m_currentJob = std::move(m_queue.front());
    m_queue.pop_front();
    m_jobStartTime = Clock::now();
    m_progress = {};
    m_silence = {};
    m_stderrTail.clear();

    if (!m_process)
        startProcess();
    if (m_process)
        m_process->input()->write(toFrame(m_currentJob->request));
}

void Worker::startProcess()
{
    const std::filesystem::path program =
        m_config.workerFolder / fmt::format("kwb-worker-{}", nameOf(m_api));
    try {
        m_process = new ChildProcess({QString::fromStdString(program.string())},
                                     ChildProcess::Stop::Kill, this);
    } catch (const std::system_error &error) {
        if (m_api == Api::Cuda && error.code() == std::errc::no_such_file_or_directory)
            return failJob("This build has no CUDA worker.",
                           fmt::format("Use a package that names a CUDA version, or install CUDA "
                                       "Toolkit 12 or 13 ({}) and build again.",
                                       cudaDownloadUrl));
        return failJob(fmt::format("{} cannot be started: {}.", program.string(), error.what()),
                       "Check the installation.");
    }
    m_helloReceived = m_hasRunKernel = false;
    connect(m_process->output(), &Pipe::received, this, &Worker::receiveReplies);
    connect(m_process->errors(), &Pipe::received, this, &Worker::receiveStderr);
    connect(m_process->input(), &Pipe::written, this, [this] { m_silence = {}; });
    connect(m_process, &ChildProcess::finished, this, &Worker::handleExit);
    m_silenceTimer.start(silenceCheckInterval);
}

void Worker::discardProcess()
{
    m_silenceTimer.stop();
    m_frames = {}; // Replies that have not been handled yet are dropped.
    ChildProcess *process = std::exchange(m_process, nullptr);
    if (!process)
        return;
    process->disconnectFrom(this);
    if (process->result())
        return process->deleteLater();

    m_memoryReleaseTimer.start(maxMemoryReleaseTime);
    connect(process, &ChildProcess::finished, this, [this, process] {
        process->deleteLater();
        m_memoryReleaseTimer.stop();
        startNextJob();
    });
    process->stop(ChildProcess::Stop::Kill);
}

void Worker::receiveReplies(const QByteArray &bytes)
{
    m_silence = {};
    m_frames.append(bytes.toStdString());
    try {
        while (const std::optional<std::string> payload = m_frames.next())
            handleReply(decode<Reply>(*payload));
    } catch (const ProtocolError &error) {
        failJob(
            fmt::format("The worker's answer is garbled: {}.", error.what()),
            "A kernel may have overwritten the worker's memory. Otherwise check that the worker "
            "belongs to this version.");
    }
}

void Worker::receiveStderr(const QByteArray &text)
{
    m_stderrTail = (m_stderrTail + text).right(maxStderrBytes);
    m_unprintedStderr += text;
    // What a worker prints before its first message (Hello) is the reason that it cannot start,
    // which handleExit() reports. The Hello may be waiting in the other pipe.
    if (!m_helloReceived)
        m_process->output()->readNow();
    if (!m_helloReceived)
        m_unprintedStderr.clear();
    printStderr(m_unprintedStderr.size() > maxStderrBytes
                    ? m_unprintedStderr.size()
                    : m_unprintedStderr.lastIndexOf('\n') + 1);
}

void Worker::printStderr(qsizetype byteCount)
{
    // Clang prints a count of its errors. That would contradict the errors that the user is shown,
    // of which some have been merged.
    static const QRegularExpression clangErrorCount(
        R"((?m)^\d+ (warning|error)s?( and \d+ errors?)? generated\.\n)");
    const QByteArray text =
        QString::fromLatin1(m_unprintedStderr.first(byteCount)).remove(clangErrorCount).toLatin1();
    m_unprintedStderr.remove(0, byteCount);
    if (!text.isEmpty())
        m_printer(text.toStdString());
}

void Worker::handleReply(Reply reply)
{
    if (const auto *hello = std::get_if<Hello>(&reply)) {
        m_helloReceived = true;
        if (hello->protocol != protocolVersion)
            failJob(fmt::format("The worker speaks protocol {}, and this program {}.",
                                hello->protocol, protocolVersion),
                    "Install the same version of both.");
    } else if (!m_helloReceived || !m_currentJob) {
        throw ProtocolError("it sent a message when none was expected");
    } else if (const auto *progress = std::get_if<Progress>(&reply)) {
        m_progress = *progress;
        m_hasRunKernel = m_hasRunKernel || !progress->kernel.empty();
        if (m_currentJob->progressed)
            m_currentJob->progressed(*progress);
    } else if (!isFinalReply(reply, m_currentJob->request)) {
        throw ProtocolError("it does not fit the request");
    } else {
        // Forward the job's remaining stderr first, so that it is shown before the job's result.
        m_process->errors()->readNow();
        printStderr(m_unprintedStderr.size());
        finishJob(std::move(reply));
    }
}

void Worker::finishJob(Reply reply)
{
    if (auto *failure = std::get_if<Failure>(&reply)) {
        failure->running = m_progress.running;
        recordStep(*failure, m_progress);
        if (Finding &first = failure->findings[0]; first.stage == Stage::Build && !first.line)
            first.advice = fullDiskAdvice().value_or(first.advice);
        // After a fault, a driver's context is unusable for the rest of the process's life.
        discardProcess();
    }
    const std::optional<Job> job = std::exchange(m_currentJob, std::nullopt);
    QMetaObject::invokeMethod(this, &Worker::startNextJob, Qt::QueuedConnection);
    if (job)
        job->done(std::move(reply), Clock::now() - m_jobStartTime);
}

void Worker::failJob(std::string message, std::string advice, bool killedFromOutside)
{
    Failure failure =
        Failure::of(Status::Crash, m_progress.stage, std::move(message), std::move(advice));
    failure.workerLost = killedFromOutside;
    finishJob(std::move(failure));
}

void Worker::handleExit()
{
    using enum ProcessExit::Cause;
    printStderr(m_unprintedStderr.size());
    const std::string output(trimmed(m_stderrTail.toStdString()));
    const auto [cause, status, signal] = *m_process->result();
    if (!m_helloReceived && (cause == Exited || cause == LibraryMissing)) {
        auto [message, advice] = whyNotStarted(m_api, cause, output);
        return failJob(std::move(message), std::move(advice));
    }
    failJob(fmt::format("The worker {} {}.{}{}",
                        cause == Exited ? fmt::format("exited with status {}", status)
                                        : "died of " + signal,
                        whenText(m_progress), output.empty() ? "" : " Its last output: ", output),
            crashAdvice(cause, m_hasRunKernel ? Stage::Launch : m_progress.stage, output),
            cause == KilledFromOutside);
}

void Worker::checkSilence()
{
    m_silence += silenceCheckInterval;
    if (!m_currentJob && m_silence >= m_config.idleLimit)
        discardProcess();
    else if (m_currentJob && m_silence >= m_config.silenceLimit)
        failJob(fmt::format("The worker stopped answering {}, and was ended after {}.",
                            whenText(m_progress), timeText(m_silence)),
                "The machine may be short of memory, or the driver frozen. Run the point again.");
}

} // namespace kwb
