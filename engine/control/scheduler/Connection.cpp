#include "control/scheduler/Connection.h"

#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "common/protocol/Codec.h"

#include <fmt/core.h>

#include <system_error>
#include <utility>

namespace kwb {
namespace {

using Stop = ChildProcess::Stop;

constexpr std::chrono::milliseconds keepAliveInterval{1000};
/// How long the command gets to exit by itself, and again after it has been asked to exit.
constexpr std::chrono::milliseconds exitGrace{2000};
constexpr qsizetype maxQuotedBytes = 600;
constexpr qsizetype maxGreetingBytes = 200;

} // namespace

Connection::Connection(Machine machine, EngineConfig config, Listener listener)
    : m_machine(std::move(machine)), m_config(std::move(config)), m_listener(std::move(listener)),
      m_route(Route::forMachine(m_machine, m_config.workerFolder.string()))
{
    m_silenceTimer.callOnTimeout(this, &Connection::checkSilence);
}

Connection::~Connection()
{
    close();
    for (ChildProcess *process : findChildren<ChildProcess *>()) {
        if (!process->waitForFinished(exitGrace))
            process->stop(Stop::Ask);
        process->waitForFinished(exitGrace); // The process's destructor then kills what is left.
    }
}

void Connection::send(const std::string &frame)
{
    if (!isStarted())
        start();
    if (m_isOpen)
        m_process->input()->write(frame);
    else
        m_heldFrames += frame;
}

void Connection::start()
{
    m_textBeforeGreeting.clear();
    m_stderrTail.clear();
    m_silence = {};
    m_silenceTimer.start(keepAliveInterval);
    // The user's command may be a script that calls srun, so --unbuffered cannot be added to srun's
    // options. The variable below has the same effect.
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert("SLURM_UNBUFFEREDIO", "1");
    QStringList command;
    for (const std::string &word : m_route.command)
        command << QString::fromStdString(word);
    try {
        m_process = new ChildProcess(command, Stop::Ask, this, environment);
    } catch (const std::system_error &) {
        // The listener must not be called from within send(), so checkSilence() reports this.
        return m_silenceTimer.start(0);
    }
    connect(m_process->output(), &Pipe::received, this, &Connection::receive);
    connect(m_process->errors(), &Pipe::received, this, [this](QByteArray text) {
        m_stderrTail = (m_stderrTail + text.replace('\0', "")).right(maxQuotedBytes);
    });
    connect(m_process, &ChildProcess::finished, this, &Connection::handleExit);
    m_process->input()->write(m_route.script);
}

/// The relay (the program at the other end) exits when its stdin closes, and Slurm then counts its
/// job as completed. If no relay is reading, the command is asked to exit: srun then takes its job
/// out of the queue, which it cannot do if it is killed.
void Connection::close()
{
    m_silenceTimer.stop();
    m_heldFrames.clear();
    m_frames = {};
    const bool relayIsReading =
        std::exchange(m_isOpen, false) && m_process->input()->backlog() == 0;
    ChildProcess *process = std::exchange(m_process, nullptr);
    if (!process)
        return;
    process->disconnectFrom(this);
    if (process->result())
        return process->deleteLater();
    connect(process, &ChildProcess::finished, process, &QObject::deleteLater);
    process->input()->close();
    QTimer::singleShot(2 * exitGrace, process, [process] { process->stop(Stop::Kill); });
    QTimer::singleShot(exitGrace, process, [process] { process->stop(Stop::Ask); });
    if (!relayIsReading)
        process->stop(Stop::Ask);
}

void Connection::receive(const QByteArray &bytes)
{
    if (m_isOpen) {
        m_silence = {};
        m_frames.append(bytes.toStdString());
    } else {
        findGreeting(bytes);
    }
    try {
        while (const std::optional<std::string> payload = m_frames.next())
            m_listener.received(decode<RelayEvent>(*payload));
    } catch (const ProtocolError &error) {
        fail("connection-lost",
             fmt::format("The data from {} is garbled: {}.", m_machine.name, error.what()),
             "The command must pass bytes on unchanged, with no terminal in between.");
    }
}

void Connection::findGreeting(const QByteArray &bytes)
{
    m_textBeforeGreeting += bytes;
    const qsizetype middle = m_textBeforeGreeting.indexOf(", protocol ");
    const qsizetype start =
        middle < 0 ? -1 : m_textBeforeGreeting.lastIndexOf(relayProgram.data(), middle);
    const qsizetype end = start < 0 ? -1 : m_textBeforeGreeting.indexOf('\n', middle);
    if (end < 0) {
        m_textBeforeGreeting = m_textBeforeGreeting.right(maxGreetingBytes);
        return;
    }
    const std::string greeting =
        m_textBeforeGreeting.mid(start, end - start).trimmed().toStdString();
    if (greeting != relayGreeting())
        return fail("version-mismatch",
                    fmt::format("{} has another version: {}, where this program needs {}.",
                                m_machine.name, greeting, relayGreeting()),
                    "Install the same version on both machines, or unpack its tarball there and "
                    "name its bin folder.",
                    {chooseOption("worker-dir", "DIR")});
    m_isOpen = true;
    m_silence = {};
    m_stderrTail.clear();
    m_frames.append(m_textBeforeGreeting.mid(end + 1).toStdString());
    send(std::exchange(m_heldFrames, {}));
}

void Connection::handleExit()
{
    if (m_isOpen)
        return fail(
            "connection-lost", fmt::format("The connection to {} was lost.", m_machine.name),
            m_route.isSlurm ? "The job may have been cancelled, or passed its time or "
                              "memory limit (srun's --time and --mem). Finished points are kept."
                            : "Finished points are kept. Check the network and that "
                              "machine, and run the missing points again.");
    constexpr int shellStatusForNotFound = 127;
    const bool notFound = m_process->result()->status == shellStatusForNotFound;
    if (notFound && m_stderrTail.contains(relayProgram.data()))
        return fail("unreachable",
                    fmt::format("Kernel Workbench was not found on {}.", m_machine.name),
                    "Install version " KWB_VERSION " there. If it is not on that machine's PATH, "
                    "name its bin folder.",
                    {chooseOption("worker-dir", "DIR")});
    if (m_route.isSlurm && notFound)
        return fail("unreachable", "srun was not found.",
                    "For a cluster whose srun is on its login node, use 'ssh LOGIN srun ...'.");
    if (m_route.isSlurm && m_stderrTail.contains("srun: "))
        return fail("unreachable", "Slurm did not start the job.",
                    "Check srun's options; sinfo shows what the cluster has.");
    fail("unreachable", fmt::format("{} cannot be reached.", m_machine.name), connectingAdvice());
}

void Connection::checkSilence()
{
    if (!m_process)
        return fail("unreachable",
                    fmt::format("'{}' cannot be started on this machine.", m_route.command[0]),
                    m_route.command.size() == 2
                        ? fmt::format("If that is a host, write 'ssh {}'.", m_machine.via)
                        : "Install it, or give its full path.");
    m_silence += keepAliveInterval;
    // Any command but plain ssh may be waiting in a queue, so it gets unlimited time to connect.
    const bool hasDeadline = m_isOpen || (!m_route.sshHost.empty() && !m_route.isSlurm);
    if (hasDeadline && m_silence >= m_config.linkSilenceLimit) {
        return fail(m_isOpen ? "connection-lost" : "unreachable",
                    fmt::format("The connection to {} was given up after {} of silence.",
                                m_machine.name, timeText(m_silence)),
                    m_isOpen ? "Finished points are kept. Check the network and that machine."
                             : connectingAdvice());
    }
    if (!m_isOpen) {
        const QByteArray lastLine = m_stderrTail.trimmed().split('\n').last();
        m_listener.waiting(fmt::format("waiting for {}, {}{}{}", m_machine.name,
                                       timeText(m_silence), lastLine.isEmpty() ? "" : ": ",
                                       lastLine.toStdString()));
    } else if (m_process->input()->backlog() == 0) {
        send(toFrame(RelayRequest(KeepAlive{})));
    }
}

void Connection::fail(const char *kind, std::string message, std::string advice,
                      std::vector<Remedy> remedies)
{
    if (const QByteArray printed = m_stderrTail.simplified(); !printed.isEmpty())
        message += fmt::format(" The command printed: \"{}\".", printed.toStdString());
    m_isOpen = false;
    close();
    m_listener.failed({.kind = kind,
                       .message = std::move(message),
                       .advice = std::move(advice),
                       .remedies = std::move(remedies)});
}

std::string Connection::connectingAdvice() const
{
    return fmt::format(
        "Check that '{} true' works in a terminal without a prompt.{}", m_machine.via,
        !m_route.sshHost.empty() ? " For that, ssh needs a known host, and a key in ssh-agent "
                                   "or a ControlMaster connection."
                                 : "");
}

} // namespace kwb
