#include "support/Server.h"

#include <QDeadlineTimer>

#include <netinet/in.h>
#include <unistd.h>

namespace kwb::test {
namespace {

QStringList twoFreePorts()
{
    QStringList ports;
    const std::array sockets{socket(AF_INET, SOCK_STREAM, 0), socket(AF_INET, SOCK_STREAM, 0)};
    for (const int each : sockets) {
        sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
        socklen_t size = sizeof address;
        if (bind(each, reinterpret_cast<sockaddr *>(&address), size) != 0 ||
            getsockname(each, reinterpret_cast<sockaddr *>(&address), &size) != 0)
            qFatal("no port is free");
        ports << QString::number(ntohs(address.sin_port));
    }
    for (const int each : sockets)
        close(each);
    return ports;
}

} // namespace

Server::Server(const QString &script)
    : m_process(QStringList{qEnvironmentVariable("KWB_TEST_SUPPORT") + '/' + script,
                            QDir::cleanPath(path())} +
                    twoFreePorts(),
                ChildProcess::Stop::Ask)
{
    for (const Pipe *pipe : {m_process.output(), m_process.errors()})
        QObject::connect(pipe, &Pipe::received,
                         [this](const QByteArray &text) { m_output += text; });
    const QDeadlineTimer deadline(std::chrono::minutes(2));
    while (!m_output.endsWith("ready\n")) {
        if (m_process.waitForFinished(std::chrono::milliseconds(10)) || deadline.hasExpired())
            qFatal("%s did not start: %s", qPrintable(script), m_output.constData());
    }
}

Server::~Server()
{
    m_process.input()->close();
    m_process.waitForFinished(std::chrono::seconds(30));
}

} // namespace kwb::test
