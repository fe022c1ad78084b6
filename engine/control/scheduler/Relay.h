#pragma once

#include "common/platform/Pipe.h"
#include "common/protocol/FrameReader.h"
#include "common/protocol/RelayMessages.h"
#include "control/scheduler/BlobExchange.h"
#include "control/scheduler/LocalHost.h"

namespace kwb {

/// The body of kwb-relay, which runs on a remote machine. It takes jobs from an engine on stdin,
/// runs them in that machine's workers, and answers on stdout. It reads the workers' output at once
/// and queues it, so that a slow connection never holds up a kernel.
class Relay : public QObject
{
public:
    /// `disconnected` is called when the engine has closed the connection or has long been silent.
    Relay(const EngineConfig &config, std::function<void()> disconnected);

private:
    void receive(const QByteArray &bytes);
    /// Fetches the job's blobs, and then gives the job to a worker.
    void startJob(RelayJob job);
    void cancelJob(int id);
    void sendReply(int id, Reply reply, Milliseconds wallTime);
    void keepBlobs(const std::vector<Blob *> &blobs);
    /// Sends kernel printf to the engine, unless too much output is queued already.
    void forwardOutput(const std::string &text);
    /// Disconnects if the engine has been silent for too long, and otherwise sends a keep-alive.
    void checkSilence();

    std::function<void()> m_disconnected;
    std::chrono::milliseconds m_silenceLimit;
    std::chrono::milliseconds m_silence{}; ///< time since the engine last sent a byte
    Pipe m_stdin{0, Pipe::Direction::Read};
    Pipe m_stdout{1, Pipe::Direction::Write};
    FrameReader m_frames;
    QTimer m_silenceTimer;
    bool m_isDroppingOutput = false;
    BlobExchange m_exchange;
    std::map<std::string, Blob> m_keptBlobs; ///< by name, for later jobs
    std::map<int, Reply> m_unfetchedReplies; ///< by job; their blobs are still to be read
    LocalHost m_workers;
};

} // namespace kwb
