#include "control/scheduler/Relay.h"

#include "common/model/Lists.h"
#include "common/protocol/Codec.h"

#include <QSysInfo>

namespace kwb {
namespace {

constexpr std::chrono::milliseconds relayKeepAliveInterval{250};
constexpr std::chrono::milliseconds relayProgressInterval{100};
/// Kernel printf is dropped while more than this many bytes are queued for the engine.
constexpr qsizetype maxBacklogBytes = qsizetype{16} << 20;

} // namespace

Relay::Relay(const EngineConfig &config, std::function<void()> disconnected)
    : m_disconnected(std::move(disconnected)), m_silenceLimit(4 * config.linkSilenceLimit),
      m_exchange(
          "sending",
          [this](BlobMessage message) { m_stdout.write(toFrame(RelayEvent(std::move(message)))); }),
      m_workers(config, [this](const std::string &text) { forwardOutput(text); })
{
    connect(&m_stdin, &Pipe::received, this, &Relay::receive);
    for (const Pipe *pipe : {&m_stdin, &m_stdout})
        connect(pipe, &Pipe::closed, this, m_disconnected);
    m_stdout.write(relayGreeting() + '\n');
    m_silenceTimer.callOnTimeout(this, &Relay::checkSilence);
    m_silenceTimer.start(relayKeepAliveInterval);
}

void Relay::receive(const QByteArray &bytes)
{
    m_silence = {};
    m_frames.append(bytes.toStdString());
    try {
        while (const std::optional<std::string> payload = m_frames.next()) {
            RelayRequest request = decode<RelayRequest>(*payload);
            if (auto *job = std::get_if<RelayJob>(&request))
                startJob(std::move(*job));
            else if (const auto *cancel = std::get_if<RelayCancel>(&request))
                cancelJob(cancel->job);
            else if (const auto *message = std::get_if<BlobMessage>(&request))
                m_exchange.receive(*message);
        }
    } catch (const ProtocolError &error) {
        qWarning("This program is started by kwb --via: %s.", error.what());
        m_disconnected();
    }
}

void Relay::startJob(RelayJob job)
{
    std::erase_if(m_keptBlobs,
                  [&](const auto &entry) { return !contains(job.blobsToKeep, entry.first); });
    const auto done = std::bind_front(&Relay::sendReply, this, job.job);
    const auto progressed = [this, id = job.job,
                             lastReport = Clock::time_point()](const Progress &progress) mutable {
        if (m_stdout.backlog() > 0 || Clock::now() - lastReport < relayProgressInterval)
            return;
        lastReport = Clock::now();
        m_stdout.write(toFrame(RelayReply{id, progress}));
    };
    const auto waiting = std::make_shared<Job>(
        Job{job.job, job.api, job.pool, std::move(job.request), done, progressed});
    const auto fetched = [this, waiting](const std::optional<std::string> &error) {
        keepBlobs(blobsIn(waiting->request));
        if (error)
            waiting->done(Failure::ofData(*error), {});
        else
            m_workers.submit(std::move(*waiting));
    };
    m_exchange.fetch(job.job, blobsIn(waiting->request), fetched,
                     [waiting](const DataProgress &data) { waiting->progressed({.data = data}); });
}

void Relay::cancelJob(int id)
{
    m_exchange.cancel(id);
    m_workers.cancel(id);
    m_unfetchedReplies.erase(id);
}

void Relay::sendReply(int id, Reply reply, Milliseconds wallTime)
{
    if (auto *list = std::get_if<DeviceList>(&reply)) {
        for (Device &device : list->devices)
            device.host = QSysInfo::machineHostName().toStdString();
    }
    if (const std::vector<Blob *> blobs = blobsIn(reply); !blobs.empty()) {
        m_exchange.offer(blobs);
        keepBlobs(blobs);
        m_unfetchedReplies[id] = reply;
    }
    m_stdout.write(toFrame(RelayReply{id, std::move(reply), wallTime}));
}

void Relay::keepBlobs(const std::vector<Blob *> &blobs)
{
    for (const Blob *blob : blobs) {
        if (blob->content)
            m_keptBlobs.try_emplace(blob->name, *blob);
    }
}

void Relay::forwardOutput(const std::string &text)
{
    const bool wasDropping =
        std::exchange(m_isDroppingOutput, m_stdout.backlog() > maxBacklogBytes);
    if (!m_isDroppingOutput)
        m_stdout.write(toFrame(RelayOutput{text}));
    else if (!wasDropping)
        m_stdout.write(toFrame(RelayOutput{"\n[output left out: the connection is too slow]\n"}));
}

void Relay::checkSilence()
{
    m_silence += relayKeepAliveInterval;
    if (m_silence >= m_silenceLimit)
        m_disconnected();
    else if (m_stdout.backlog() == 0)
        m_stdout.write(toFrame(RelayEvent(KeepAlive{})));
}

} // namespace kwb
