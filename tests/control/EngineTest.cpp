#include "control/scheduler/Engine.h"
#include "common/protocol/Codec.h"
#include "control/scheduler/ProcessControl.h"
#include "control/studies/Sweep.h"
#include "support/Sandbox.h"

#include <QProcess>
#include <QScopeGuard>

#include <csignal>
#include <pthread.h>
#include <thread>

using namespace kwb;
using namespace kwb::test;
using namespace std::chrono_literals;

namespace {

QByteArray frame(const Reply &reply)
{
    return QByteArray::fromStdString(toFrame(reply));
}

/// A two-point sweep against a worker that says `bytes` and then runs the shell command `then`.
std::vector<Point> sweepAgainst(const QByteArray &bytes, const QByteArray &then)
{
    const Sandbox box;
    box.write("bytes", bytes);
    QFile::setPermissions(
        box.write("kwb-worker-opencl", "#!/bin/sh\ncat \"${0%/*}/bytes\"\n" + then + "\n"),
        QFile::ReadOwner | QFile::ExeOwner);
    Engine engine({box.path().toStdString(), 1s});
    std::vector<Point> points;
    QEventLoop loop;
    QObject::connect(&engine, &Engine::pointsFinished, &loop,
                     [&](int, const std::vector<SeriesPoint> &more) {
                         for (const SeriesPoint &each : more)
                             points.push_back(each.point);
                     });
    QObject::connect(&engine, &Engine::finished, &loop, &QEventLoop::quit);
    engine.start(std::make_shared<Sweep>(
        Setup{builtIns().open("square/basic"), {imaginaryDevice()}, Range::parse("[1, 2]")}));
    loop.exec();
    return points;
}

} // namespace

class EngineTest : public QObject
{
    Q_OBJECT

private slots:
    void aBadWorkerCostsOnePoint_data()
    {
        QTest::addColumn<QByteArray>("bytes");
        QTest::addColumn<QByteArray>("then");
        QTest::addColumn<QString>("message");
        const QByteArray hello = frame(Hello{});
        const QByteArray building = hello + frame(Progress{Stage::Build});
        const QByteArray wait = "exec sleep 60";
        QTest::newRow("signal") << building << QByteArray("kill -SEGV $$")
                                << "died of SIGSEGV (Segmentation fault) in the build stage";
        QTest::newRow("exit") << building << QByteArray("echo oops >&2; exit 3")
                              << "status 3 in the build stage. Its last output: oops";
        QTest::newRow("silence") << building << wait << "stopped answering in the build stage";
        QTest::newRow("truncated")
            << hello + frame(Point{}).chopped(2) << QByteArray("exit 0") << "exited with status 0";
        QTest::newRow("oversized")
            << hello + "\xff\xff\xff\xff" << wait << "larger than the protocol allows";
        QTest::newRow("garbage") << hello + QByteArray("\3\0\0\0abc", 7) << wait << "garbled";
        QTest::newRow("wrong answer")
            << hello + frame(DeviceList{}) << wait << "does not fit the request";
        QTest::newRow("version") << frame(Hello{999}) << wait << "speaks protocol 999";
        QTest::newRow("no loader")
            << QByteArray() << QByteArray("echo libOpenCL.so.1: not found >&2; exit 127")
            << "No OpenCL loader";
    }

    void aBadWorkerCostsOnePoint()
    {
        QFETCH(QByteArray, bytes);
        QFETCH(QByteArray, then);
        QFETCH(QString, message);
        const std::vector<Point> points = sweepAgainst(bytes, then);
        QCOMPARE(points.size(), 2U);
        for (const Point &point : points) {
            QCOMPARE(point.status, Status::Crash);
            QCONTAINS(point.findings.at(0).message, message);
            QVERIFY(point.findings[0].stage && !point.findings[0].advice.empty());
        }
    }

    /// As when a profiler has wrapped exec.
    void aStartingChildLeavesOurMemoryAlone()
    {
        bool touched = false;
        QProcess process;
        process.setChildProcessModifier([&] {
            std::array<volatile char, 65'536> scratch{};
            for (volatile char &each : scratch)
                each = 1;
            touched = true;
        });
        process.start("sh", {"-c", "exit 7"});
        QVERIFY(process.waitForFinished());
        QCOMPARE(process.exitCode(), 7);
        QVERIFY(!touched);
    }

    /// NVIDIA's tools attach only to a child that they saw forked.
    void aChildComesFromFork()
    {
        static std::atomic<int> forks = 0;
        pthread_atfork([] { ++forks; }, nullptr, nullptr);
        QCOMPARE(QProcess::execute("true"), 0);
        QCOMPARE(forks.load(), 1);
    }

    void aChildThatIsEndedAsItStartsDoesNotRunOn()
    {
        const auto before = std::signal(SIGTERM, [](int) {});
        const QScopeGuard restore([&] { std::signal(SIGTERM, before); });
        for (int pause = 0; pause < 400; pause += 10) {
            QProcess process;
            tieToEngine(process, Ending::Asked);
            process.start("sleep", {"20"});
            std::this_thread::sleep_for(std::chrono::microseconds(pause));
            terminateWithChildren(process);
            process.waitForFinished();
            QCOMPARE(process.exitStatus(), QProcess::CrashExit);
        }
    }
};

QTEST_GUILESS_MAIN(EngineTest)
#include "EngineTest.moc"
