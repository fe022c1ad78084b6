#pragma once

#include "support/Sandbox.h"

#include <QProcess>

namespace kwb::test {

/// A real sshd or Slurm on loopback, from the script of that name, for as long as this lives.
class Server
{
public:
    explicit Server(const QString &script);
    ~Server();

    QString path(const QString &name = {}) const { return m_box.path(name); }
    /// The command that logs in to an sshd.
    QString ssh() const { return "ssh -F " + path("config") + " gpubox"; }
    /// What an sshd's logins have in their environment.
    QByteArray mark() const { return "KWB_TEST_MARK=" + QDir::cleanPath(path()).toUtf8(); }

private:
    Sandbox m_box;
    QProcess m_process;
};

} // namespace kwb::test
