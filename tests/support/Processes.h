#pragma once

#include <QList>

// Finding and signalling other processes. Each system has its own implementation.

namespace kwb::test {

/// Whether the process exists and is not a zombie.
bool isAlive(qint64 process);
QList<qint64> childrenOf(qint64 process);
/// The ids of the processes whose environment contains `mark`, including orphans. If `program` is
/// given, only processes whose name starts with `program` are listed. Only Linux has this function.
QList<qint64> processesWith(const QByteArray &mark, const QByteArray &program = {});

/// SIGINT or SIGTERM. On Windows, both are Ctrl+C in the process's console.
enum class Interrupt { CtrlC, Terminate };
void interrupt(qint64 process, Interrupt how = Interrupt::CtrlC);

} // namespace kwb::test
