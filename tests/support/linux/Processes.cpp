#include "support/Processes.h"

#include <QDir>
#include <QFile>

#include <csignal>

namespace kwb::test {
namespace {

QByteArray contentsOf(const QString &path)
{
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

} // namespace

bool isAlive(qint64 process)
{
    const QByteArray status = contentsOf(QString("/proc/%1/status").arg(process));
    return !status.isEmpty() && !status.contains("\nState:\tZ");
}

QList<qint64> childrenOf(qint64 process)
{
    QList<qint64> children;
    for (const QString &entry : QDir("/proc").entryList({"[0-9]*"})) {
        const QByteArray status = contentsOf("/proc/" + entry + "/status");
        if (status.contains("\nPPid:\t" + QByteArray::number(process) + '\n'))
            children << entry.toLongLong();
    }
    return children;
}

QList<qint64> processesWith(const QByteArray &mark, const QByteArray &program)
{
    QList<qint64> found;
    for (const QString &id : QDir("/proc").entryList({"[0-9]*"})) {
        if (contentsOf("/proc/" + id + "/environ").contains(mark) &&
            contentsOf("/proc/" + id + "/comm").startsWith(program))
            found << id.toLongLong();
    }
    return found;
}

void interrupt(qint64 process, Interrupt how)
{
    kill(static_cast<pid_t>(process), how == Interrupt::CtrlC ? SIGINT : SIGTERM);
}

} // namespace kwb::test
