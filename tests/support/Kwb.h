#pragma once

#include "common/platform/ChildProcess.h"
#include "support/Processes.h"
#include "support/Sandbox.h"

#include <QJsonArray>
#include <QJsonObject>

namespace kwb::test {

/// A process of the real kwb program. The constructor starts the process.
class Kwb : public ChildProcess
{
public:
    /// `environment` holds extra variables, each as NAME=VALUE.
    explicit Kwb(const QStringList &arguments, const QStringList &environment = {});

    const QStringList &arguments() const { return m_arguments; }
    void kill() { stop(Stop::Kill); }

    /// Waits for kwb to exit and returns its exit code, or -1 if a signal killed it. The accessors
    /// from here to statuses() also wait for kwb to exit.
    int status();
    QString out();
    QString err();
    QJsonValue json();
    QJsonValue series(int index = 0) { return json()["series"][index]; }
    QJsonValue point(int index = 0) { return series()["points"][index]; }
    /// The statuses of the first series' points, separated by spaces. If there are no points,
    /// returns stderr instead, so that a failed comparison shows the cause.
    QString statuses();

    /// Waits until stdout contains `text`. Returns false if kwb exits or the wait times out first.
    bool awaitOutput(const QString &text);
    /// Like awaitOutput(), for stderr.
    bool awaitError(const QString &text);
    /// The process ids of kwb's children: its workers, or the commands given with --via.
    QList<qint64> workers() const { return childrenOf(processId()); }

private:
    bool awaitText(const QByteArray &received, const QString &text);

    QStringList m_arguments;
    QByteArray m_out;
    QByteArray m_err;
};

/// Whether the CPU's driver ends long loops early, as Mesa does. kwb reports such a driver with the
/// note `loop-limit`.
bool loopsAreLimited();

/// Writes a kernel file for the API and returns its path. `code` may use KERNEL, GLOBAL, ID, GROUP,
/// SPIN, u32 and u64, which an included header defines for both APIs.
QString writeKernel(const Sandbox &sandbox, Api api, const QByteArray &code);
/// Writes a kernel as writeKernel() does, and a scenario that uses the kernel. `body` is the TOML
/// that follows the `format` and `source` keys. Returns the scenario's path.
QString writeScenario(const Sandbox &sandbox, Api api, const QByteArray &code,
                      const QByteArray &body);
/// Writes a scenario that is quick at every n except 2. At n = 2, the second work-group runs for
/// some seconds on a CPU, and for half a minute on a GPU.
QString writeStallingScenario(const Sandbox &sandbox, Api api);

} // namespace kwb::test

#define SKIP_IF_LOOPS_ARE_LIMITED()                                                                \
    if (kwb::test::loopsAreLimited())                                                              \
    QSKIP("This needs long loops, which the driver ends early.")
