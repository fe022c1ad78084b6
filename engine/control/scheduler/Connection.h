#pragma once

#include "common/platform/ChildProcess.h"
#include "common/protocol/FrameReader.h"
#include "common/protocol/RelayMessages.h"
#include "control/scenario/Machines.h"
#include "control/scheduler/EngineConfig.h"

#include <QTimer>

#include <functional>

namespace kwb {

/// A connection to kwb-relay, the program that runs jobs on another machine, through a command such
/// as ssh or srun. The first send() starts the command. If the connection fails, the listener gets
/// a finding that explains why. Only the destructor waits for the command.
class Connection : public QObject
{
public:
    /// The connection's callbacks. They are never called from within send() or close().
    struct Listener {
        std::function<void(RelayEvent)> received; ///< may throw ProtocolError
        std::function<void(const Finding &)> failed;
        /// Gets a status text each second, until the relay's greeting (its version line) arrives.
        std::function<void(const std::string &)> waiting;
    };

    Connection(Machine machine, EngineConfig config, Listener listener);
    ~Connection() override;

    void send(const std::string &frame);
    void close();
    bool isStarted() const { return m_silenceTimer.isActive(); }
    /// Whether the relay has sent its greeting.
    bool isOpen() const { return m_isOpen; }

private:
    void start();
    void receive(const QByteArray &bytes);
    /// Skips what a login script printed, and opens the connection at the relay's greeting.
    void findGreeting(const QByteArray &bytes);
    void handleExit();
    /// Fails if the command did not start or has been silent for too long. Otherwise sends a
    /// keep-alive, or tells the listener how long the connection has been waited for.
    void checkSilence();
    /// Closes the connection and tells the listener. `kind` is the kind of the finding.
    void fail(const char *kind, std::string message, std::string advice,
              std::vector<Remedy> remedies = {});
    std::string connectingAdvice() const;

    Machine m_machine;
    EngineConfig m_config;
    Listener m_listener;
    Route m_route;
    ChildProcess *m_process = nullptr;
    bool m_isOpen = false;
    /// Frames wait here until the greeting, because until then the remote shell reads the input.
    std::string m_heldFrames;
    QByteArray m_textBeforeGreeting;
    FrameReader m_frames;
    QByteArray m_stderrTail; ///< quoted if the connection fails
    QTimer m_silenceTimer;
    /// Time since the relay last sent a byte. It is counted in ticks of the timer, so that time for
    /// which this machine was suspended does not count.
    std::chrono::milliseconds m_silence{};
};

} // namespace kwb
