#include "common/data/Npy.h"
#include "control/scenario/Machines.h"
#include "control/scheduler/Engine.h"
#include "control/studies/Sweep.h"
#include "support/Kwb.h"
#include "support/Server.h"

#include <csignal>

using namespace kwb;
using namespace kwb::test;
using namespace std::chrono_literals;

/// Tests `kwb --via`, with a real sshd.
class RemoteTest : public QObject
{
    Q_OBJECT

private slots:
    void cleanup() { QTRY_COMPARE_WITH_TIMEOUT(remoteProcesses("kwb-").size(), 0, 20'000); }
    void viaCommandGivesTheMachineNameAndRoute();
    void remoteAndLocalDevicesAreListedTogether();
    void remoteRunUsesLocalIncludesAndData();
    void limitDiagnoseAndAccuracyWorkRemotely();
    void crashKeepsTheConnection();
    void shellCharactersInNamesAreNotExecuted();
    void connectionFailuresReportTheirCause();
    void aLostConnectionKeepsTheFinishedPoints();
    void lostConnectionIsNotReportedAsALimit();
    void silentConnectionIsClosed();
    void slowConnectionIsNotATimeout();
    void remoteWorkerExitsWithKwb_data();
    void remoteWorkerExitsWithKwb();

private:
    QStringList viaSsh(const QStringList &arguments) const
    {
        return arguments + QStringList{"--via", m_sshd.ssh(), "--device", "cpu"};
    }
    QList<qint64> remoteProcesses(const char *program) const
    {
        return processesWith(m_sshd.mark(), program);
    }
    QString writeScript(const QString &name, const QString &body) const
    {
        QString file = m_box.write(name, "#!/bin/sh\n" + body.toUtf8() + '\n');
        QFile::setPermissions(file, QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
        return file;
    }
    QStringList stallingCommand(const QString &command, const QString &range) const
    {
        return viaSsh({command, writeStallingScenario(m_box, Api::OpenCl), "--range", range,
                       "--watchdog", "off", "--samples", "1"});
    }

    Server m_sshd{"serve-ssh"};
    Sandbox m_box;
};

void RemoteTest::viaCommandGivesTheMachineNameAndRoute()
{
    for (const auto &[via, name] :
         {std::pair("ssh gpubox", "gpubox"),
          std::pair("/usr/bin/ssh -4 -p 22 -oBatchMode=yes me@Box.lab", "box.lab"),
          std::pair("ssh -Ci 'my key' login srun -G1", "login"),
          std::pair("srun --gres=gpu:1", "slurm"), std::pair("docker exec -i cuda", "docker"),
          std::pair("ssh local", "local-2")})
        QCOMPARE(q(machineVia(via, "").name), name);
    QCOMPARE(q(machineVia("srun", "", {machineVia("srun -p big", "")}).name), "slurm-2");
    const Route route =
        Route::forMachine(machineVia("ssh login 'module load slurm; srun -n1' -C 'a|b'", ""));
    QCOMPARE(route.command,
             (std::vector<std::string>{"ssh", "login", "module load slurm; ", "sh"}));
    QCONTAINS(route.script, "exec srun --unbuffered -n1 -C 'a|b' sh -c ");
    QVERIFY(!Route::forMachine(machineVia("ssh box -o 'ProxyCommand=ssh login srun nc box 22'", ""))
                 .isSlurm);
    QVERIFY(Route::forMachine(machineVia("srun -G 1 docker run -i cuda", "")).isSlurm);
    for (const auto &[via, message] :
         {std::pair(" ", "give a command"), std::pair("ssh -p 22", "needs a host"),
          std::pair("ssh -4tt box", "ssh's -t"),
          std::pair("srun -p x -n 2", "each job is one task"),
          std::pair("srun --output=log", "srun's --output"), std::pair("salloc -G1", "use srun"),
          std::pair("ssh 'box", "quote"), std::pair("ssh $(hostname)", "no shell"),
          std::pair("cd x && ssh box", "no shell")})
        QCONTAINS(errorOf([text = via] { machineVia(text, ""); }), message);
}

void RemoteTest::remoteAndLocalDevicesAreListedTogether()
{
    Kwb devices({"devices", "--json", "--via", m_sshd.ssh()});
    QCOMPARE(devices.status(), 0);
    QStringList ids;
    for (const auto &each : devices.json()["devices"].toArray())
        ids << each.toObject().value("id").toString();
    QVERIFY2(ids.contains("opencl:0@local") && ids.contains("opencl:0@gpubox"),
             qPrintable(ids.join(' ')));

    Kwb both(viaSsh({"run", "square/basic", "--range", "100", "--json", "--device", "cpu@local"}));
    QVERIFY(both.series(0)["device"]["id"].toString().endsWith("@local"));
    QCOMPARE(both.series(1)["device"]["machine"].toString(), "gpubox");
    QCOMPARE(both.series(1)["points"][0]["device"]["host"].toString(), QSysInfo::machineHostName());
    QCOMPARE(Kwb({"export", "last"}).json()["series"], both.json()["series"]);
    QVERIFY(!both.out().contains(m_sshd.ssh()));
}

void RemoteTest::remoteRunUsesLocalIncludesAndData()
{
    const std::array<float, 3> values{1, 2, 3};
    const QString data = m_box.write(
        "in.npy", QByteArray::fromStdString(npyHeader(DataType::fromScalar(Scalar::Float), 3)) +
                      QByteArray(reinterpret_cast<const char *>(values.data()), sizeof values));
    m_box.write("headers/factor.h", "#define FACTOR 2.5f\n");
    const QString file = writeKernel(m_box, Api::OpenCl,
                                     "#include \"factor.h\"\n"
                                     "KERNEL k(GLOBAL float *x, int n) { if (ID < n) x[ID] *= "
                                     "FACTOR; if (ID == 0) printf(\"from afar\\n\"); }");
    Kwb kwb(
        viaSsh({"run", file, "-I", m_box.path("headers"), "--arg", "x=@" + data, "--dump", "x=-"}));
    QVERIFY2(kwb.out().endsWith("x:\n2.5\n5\n7.5\n"), qPrintable(kwb.out() + kwb.err()));
    QCONTAINS(kwb.err(), "from afar");
}

void RemoteTest::limitDiagnoseAndAccuracyWorkRemotely()
{
    const QString file = writeKernel(
        m_box, Api::OpenCl,
        "KERNEL k(GLOBAL float *x, int n) {\n if (ID < n) x[ID] = 1 / (float)(700 - (int)ID); }");
    QCOMPARE(Kwb(viaSsh({"limit", file, "--range", "1:1000", "--json"}))
                 .series()["first_failing_n"]
                 .toInt(),
             701);
    Kwb diagnosis(viaSsh({"diagnose", file, "--range", "701", "--json"}));
    QCOMPARE(diagnosis.point()["findings"][0]["kind"].toString(), "fp-div-by-zero");
    QCOMPARE(diagnosis.point()["findings"][0]["line"].toInt(), 3);
    QCOMPARE(Kwb(viaSsh({"accuracy", "sqrt", "--samples", "1000"})).status(), 0);
}

void RemoteTest::crashKeepsTheConnection()
{
    const QString file = writeKernel(
        m_box, Api::OpenCl, "KERNEL k(GLOBAL int *x, int n) { x[n == 2 ? 1ul << 44 : ID] = n; }");
    const QString counting = writeScript("counting", "echo >> " + m_box.path("logins") + "\nexec " +
                                                         m_sshd.ssh() + " \"$@\"");
    Kwb kwb({"run", file, "--range", "1:3:+1", "--device", "cpu", "--via", counting, "--json"});
    QCOMPARE(kwb.statuses(), "ok crash ok");
    QCONTAINS(kwb.point(1)["findings"][0]["message"].toString(), "SIGSEGV");
    QCOMPARE(m_box.read("logins").count('\n'), 1);
}

void RemoteTest::shellCharactersInNamesAreNotExecuted()
{
    const QString shellCharacters = "it's $(touch ran) `touch ran`; \"x\"\n* é";
    QVERIFY(QFile::link(q(binFolder().string()), m_sshd.path("home/" + shellCharacters)));
    const QString file =
        m_box.write("$(touch ran) a'b.cl", "__kernel void k(__global int *x) { x[0] = 1; }");
    // The second command has two ssh hops, so that one more shell parses the command line.
    for (const QString &via : {m_sshd.ssh(), m_sshd.ssh() + ' ' + m_sshd.ssh()}) {
        for (const QString &folder :
             {m_sshd.path("home/" + shellCharacters), "~/" + shellCharacters, shellCharacters}) {
            QCOMPARE(Kwb({"run", file, "--range", "1", "--samples", "1", "--device", "cpu", "-D",
                          "UNUSED=`ran`;ran", "--via", via, "--worker-dir", folder, "--json"})
                         .statuses(),
                     "ok");
        }
    }
    QVERIFY(!QFile::exists(m_sshd.path("home/ran")) && !QFile::exists("ran"));
}

void RemoteTest::connectionFailuresReportTheirCause()
{
    writeScript("old/kwb-relay", "echo 'kwb-relay 0.9.0, protocol 1'; cat >/dev/null");
    const std::vector<std::pair<QStringList, QString>> cases{
        {{m_sshd.ssh(), "--worker-dir", m_box.path("old")}, "another version: kwb-relay 0.9.0"},
        {{m_sshd.ssh(), "--worker-dir", "/nowhere"}, "was not found on gpubox"},
        {{m_sshd.ssh() + " -o PubkeyAuthentication=no"}, "Permission denied"},
        {{m_sshd.ssh() + " -o UserKnownHostsFile=/dev/null"}, "Host key verification failed"},
        {{"no-such-host"}, "write 'ssh no-such-host'"},
        {{m_sshd.ssh(), "--via", "false"}, "false cannot be reached"},
        {{"no-such-ssh gpubox"}, "'no-such-ssh' cannot be started"}};
    for (const auto &[words, message] : cases) {
        Kwb run(QStringList{"run", "square/basic", "--via"} + words, {"SSH_ASKPASS_REQUIRE=never"});
        QCOMPARE(run.status(), 2);
        QCONTAINS(run.err(), message);
        Kwb devices(QStringList{"devices", "--json", "--via"} + words,
                    {"SSH_ASKPASS_REQUIRE=never"});
        QCOMPARE(devices.status(), 1);
        QCONTAINS(devices.out(), message);
    }
}

void RemoteTest::aLostConnectionKeepsTheFinishedPoints()
{
    SKIP_IF_LOOPS_ARE_LIMITED();
    // In the second round, reconnecting fails too.
    for (const bool comesBack : {true, false}) {
        const QString via =
            writeScript("once", "[ -e " + m_box.path("down") + " ] && exit 255\nexec " +
                                    m_sshd.ssh() + " \"$@\"");
        Kwb kwb({"run", writeStallingScenario(m_box, Api::OpenCl), "--range", "1:4:+1",
                 "--watchdog", "off", "--via", via, "--device", "cpu"});
        QVERIFY(kwb.awaitOutput(" ok "));
        if (!comesBack)
            m_box.write("down", "");
        kill(static_cast<pid_t>(kwb.workers().at(0)), SIGKILL);
        QCOMPARE(kwb.status(), 1);
        QCONTAINS(kwb.out(), "Incomplete: the connection to once failed.");
        Kwb stored({"export", "last"});
        QCOMPARE(stored.statuses(),
                 comesBack ? "ok cancelled ok ok" : "ok cancelled cancelled skipped");
        QCOMPARE(stored.point(1)["findings"][0]["kind"].toString(), "connection-lost");
    }
}

void RemoteTest::lostConnectionIsNotReportedAsALimit()
{
    SKIP_IF_LOOPS_ARE_LIMITED();
    Kwb kwb(stallingCommand("limit", "1:2"));
    QVERIFY(kwb.awaitOutput(" ok "));
    kill(static_cast<pid_t>(kwb.workers().at(0)), SIGKILL);
    QCOMPARE(kwb.status(), 1);
    QCONTAINS(kwb.out(), "error: connection-lost");
    QVERIFY(Kwb({"export", "last"}).series()["first_failing_n"].isNull());
}

void RemoteTest::silentConnectionIsClosed()
{
    Setup setup{builtIns().open("square/basic"),
                {imaginaryDevice(Api::OpenCl, DeviceType::Cpu)},
                Range::parse("1")};
    const QString frozen =
        writeScript("frozen", "read line; " + q(binFolder().string()) +
                                  "/kwb-relay </dev/null | head -1; exec sleep 100");
    setup.devices[0].machine = machineVia(frozen.toStdString(), "");
    Engine engine({.workerFolder = binFolder(), .linkSilenceLimit = 2s});
    std::vector<SeriesPoint> points;
    connect(&engine, &Engine::pointsFinished, &engine,
            [&](int, const auto &more) { points = more; });
    engine.start(std::make_shared<Sweep>(setup));
    QTRY_VERIFY_WITH_TIMEOUT(!points.empty(), 60'000);
    QCOMPARE(points[0].point.status, Status::Cancelled);
    QCONTAINS(points[0].point.findings.at(0).message, "given up after 2 s of silence");
}

void RemoteTest::slowConnectionIsNotATimeout()
{
    // Uploading the source takes seconds, and the kernel prints more than all the pipes on the way
    // back can hold.
    const QString slow =
        writeScript("slow", "pv -qL 50k | " + m_sshd.ssh() + " \"$@\" | pv -qB 4k -L 500k");
    const QString file =
        writeScenario(m_box, Api::OpenCl,
                      "/*" + QByteArray(150'000, '*') + "/ KERNEL k(GLOBAL int *x) { printf(\"" +
                          QByteArray(999, '.') + "\\n\"); }",
                      "buffers.x = { type = 'int', count = 1 }\nlaunch = { kernel = 'k', groups = "
                      "'n', local = 1, args = ['x'] }");
    Kwb kwb({"run", file, "--range", "2000", "--samples", "1", "--watchdog", "1s", "--chunk", "off",
             "--via", slow, "--device", "cpu", "--json"});
    QCOMPARE(kwb.statuses(), "ok");
    QVERIFY(kwb.err().size() >= 2'000'000);
}

void RemoteTest::remoteWorkerExitsWithKwb_data()
{
    QTest::addColumn<int>("signal");
    QTest::newRow("Ctrl+C") << SIGINT;
    QTest::newRow("kill -9") << SIGKILL;
}

void RemoteTest::remoteWorkerExitsWithKwb()
{
    SKIP_IF_LOOPS_ARE_LIMITED();
    QFETCH(int, signal);
    const QString file = writeKernel(
        m_box, Api::OpenCl,
        "KERNEL k(volatile GLOBAL int *x, int n) { while (n == 2 && x[0] >= 0) x[1] = 1; }");
    Kwb kwb(viaSsh({"run", file, "--range", "[1, 2]", "--watchdog", "off"}));
    QVERIFY(kwb.awaitOutput(" ok "));
    QCOMPARE(remoteProcesses("kwb-worker").size(), 1);
    kill(kwb.processId(), signal);
    QCOMPARE(kwb.status(), signal == SIGINT ? 130 : -1);
    QTRY_COMPARE_WITH_TIMEOUT(remoteProcesses("kwb-").size(), 0, 20'000);
}

QTEST_GUILESS_MAIN(RemoteTest)
#include "RemoteTest.moc"
