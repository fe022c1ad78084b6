#include "support/NpyFile.h"
#include "support/Server.h"
#include "support/WindowFixture.h"

#include <QMessageBox>
#include <QPushButton>
#include <QSignalSpy>
#include <QTableView>

#include <fstream>

using namespace kwb;
using namespace kwb::test;

/// Tests how data files reach the workers, here and over ssh, and how the history keeps them.
class LargeDataTest : public QObject
{
    Q_OBJECT

    static constexpr qint64 largeBytes = qint64{96} << 20;

    /// Writes an array of 32-bit zeros that ends in `last`.
    void writeArray(qint64 bytes, std::uint32_t last) const
    {
        const std::string header = npyFile("'<u4'", fmt::format("({},)", bytes / 4), "");
        std::ofstream file(m_box->path("in.npy").toStdString());
        file << header;
        file.seekp(bytes - 4, std::ios::cur) << bytesOf<std::uint32_t>({last});
    }

    /// A scenario whose result is n plus the last value of in.npy.
    QString scenario() const
    {
        return writeScenario(*m_box, Api::OpenCl, R"(
            KERNEL k(GLOBAL const u32 *in, GLOBAL u32 *out, u32 last, u32 n)
            { *out = in[last] + n; })",
                             R"(
            range = "[1, 2]"
            buffers.in = { type = "uint", fill = "@in.npy" }
            buffers.out = { type = "uint", count = 1 }
            launch = [{ kernel = "k", global = [1], args = ["in", "out", "in.count - 1", "n"] }]
            results.sum = { buffer = "out" })");
    }

    std::unique_ptr<Kwb> kwb(const QStringList &arguments) const
    {
        return std::make_unique<Kwb>(arguments, QStringList{"XDG_DATA_HOME=" + m_box->path()});
    }

    std::unique_ptr<Kwb> run(const QStringList &more = {}) const
    {
        return kwb(QStringList{"run", scenario(), "--device", "cpu", "--samples", "1", "--json"} +
                   more);
    }

    /// A --via command that counts the bytes that it passes to ssh, in the file "sent".
    QString countingSsh() const
    {
        return "sh " + m_box->write("counting-ssh", QString("LC_ALL=C dd bs=64k 2>'%1' | %2 \"$@\"")
                                                        .arg(m_box->path("sent"), m_sshd.ssh())
                                                        .toUtf8());
    }

    qint64 sentBytes() const
    {
        return QRegularExpression(R"((\d+) bytes)")
            .match(m_box->read("sent"))
            .captured(1)
            .toLongLong();
    }

    /// Waits for kwb to exit, and returns the most memory that kwb itself had in use.
    static qint64 peakBytes(Kwb &process)
    {
        qint64 peak = 0;
        for (; !process.result(); QTest::qWait(5)) {
            QFile status(QString("/proc/%1/status").arg(process.processId()));
            status.open(QIODevice::ReadOnly);
            const auto match = QRegularExpression(R"(VmHWM:\s+(\d+))").match(status.readAll());
            peak = std::max(peak, match.captured(1).toLongLong() * 1024);
        }
        return peak;
    }

    QStringList keptFiles(const QString &folder = "kernel-workbench/history-inputs") const
    {
        return QDir(m_box->path(folder)).entryList(QDir::Files);
    }

    static Number firstResult(const Run &run)
    {
        return run.series.at(0).points.at(0).results.at(0).value.value();
    }

    Server m_sshd{"serve-ssh"};
    std::unique_ptr<Sandbox> m_box;

private slots:
    void init() { m_box = std::make_unique<Sandbox>(); }

    void aLargeInputIsStreamedAndSentOnce()
    {
        writeArray(4, 40);
        [[maybe_unused]] const qint64 usualPeak = peakBytes(*run());
        writeArray(largeBytes, 40);
        for (const QStringList &via : {QStringList(), QStringList{"--via", countingSsh()}}) {
            const auto process = run(via);
            [[maybe_unused]] const qint64 peak = peakBytes(*process);
            QCOMPARE(process->statuses(), "ok ok");
            QCOMPARE(process->point(1)["results"]["sum"], 42);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) // They hold freed memory back.
            QVERIFY2(peak > 0 && peak < usualPeak + largeBytes / 3,
                     qPrintable(QString::number(peak)));
#endif
        }
        QTRY_VERIFY(sentBytes() > largeBytes);
        QVERIFY(sentBytes() < largeBytes + largeBytes / 100);
    }

    void aSnapshotCrossesSsh()
    {
        const QString file = writeScenario(*m_box, Api::OpenCl, R"(
            KERNEL point(GLOBAL u32 *index) { index[ID] = ID == 3 ? 100000 : 0; }
            KERNEL use(GLOBAL u32 *index, GLOBAL u32 *out) { out[ID] = 100 / (100000 - index[ID]); })",
                                           R"(
            buffers.index = { type = "uint", count = 100000 }
            buffers.out = { type = "uint", count = "n" }
            launch = [{ kernel = "point", args = ["index"] }, { kernel = "use", args = ["index", "out"] }])");
        const auto process = kwb({"diagnose", file, "--range", "8", "--device", "cpu", "--via",
                                  countingSsh(), "--json"});
        QCONTAINS(process->out(), "integer-div-by-zero");
        // The relay still has the snapshot that it sent, so the 400,000 bytes do not go back.
        QTRY_VERIFY(sentBytes() > 0);
        QVERIFY(sentBytes() < 100'000);
    }

    void aFileThatChangesDuringARunIsReported()
    {
        writeArray(maxBytesInMemory + 4, 40);
        const auto process =
            kwb({"run", scenario(), "--device", "cpu", "--samples", "1", "--range", "1:300:+1"});
        QVERIFY(process->awaitOutput(" ok "));
        std::fstream(m_box->path("in.npy").toStdString()).seekp(1000) << 'x';
        QCOMPARE(process->status(), 1);
        QCONTAINS(process->out().simplified(), "in.npy was changed while it was in use");
        QCOMPARE(process->out().count(" cancelled"), 1);
    }

    void aRemoteFolderThatCannotBeWrittenIsNoLimit()
    {
        writeArray(maxBytesInMemory + 4, 40);
        const auto process = kwb({"limit", scenario(), "--device", "cpu", "--json", "--via",
                                  m_sshd.ssh() + " env TMPDIR=" + m_box->path("missing")});
        QCOMPARE(process->statuses(), "cancelled");
        QCONTAINS(process->point()["findings"][0]["message"].toString(),
                  "while sending in.npy: cannot write a temporary file of 16 MiB");
        QCOMPARE(process->status(), 1);
    }

    void theHistoryKeepsEachInputOnce()
    {
        writeArray(4000, 1);
        const auto first = run({"--name", "first"});
        QCOMPARE(run({"--name", "twin"})->statuses() + ' ' + first->statuses(), "ok ok ok ok");
        writeArray(4000, 2);
        QCOMPARE(run({"--name", "other"})->status(), 0);
        writeArray(4000, 3);
        QCOMPARE(run({"--no-input-copies"})->status(), 0);
        QCOMPARE(keptFiles().size(), 2);
        const qint64 size = QFileInfo(m_box->path("in.npy")).size();
        const auto states = [&] {
            QStringList all;
            for (const QJsonValue each : kwb({"history", "--json"})->json()["runs"].toArray())
                all << each["inputs"].toString();
            all.sort();
            return all.join(", ");
        };
        QCOMPARE(kwb({"history", "--json"})->json()["input_bytes"], 2 * size);
        QCOMPARE(states(), "kept, kept, kept, not kept");

        QCONTAINS(kwb({"history", "--free-inputs", "first"})->out(), "Freed 0 ");
        QCOMPARE(kwb({"history", "--free-inputs", "twin", "--json"})->json()["input_bytes"], size);
        QCOMPARE(states(), "freed, freed, kept, not kept");
        QCONTAINS(kwb({"history"})->out(), "KiB, freed.");
        QCOMPARE(kwb({"history", "--free-inputs", "nothing"})->status(), 2);
        QCOMPARE(kwb({"history", "--free-inputs", "all"})->status(), 0);
        QCOMPARE(keptFiles(), QStringList());
        QCOMPARE(kwb({"export", "first"})->statuses(), "ok ok");
    }

    void aKilledCopyIsCleanedUp()
    {
        writeArray(10 * largeBytes, 1);
        const auto process = run();
        QVERIFY(WindowFixture::waitFor([&] { return keptFiles().join("").contains(".part"); }));
        process->kill();
        process->status();
        QCONTAINS(kwb({"history"})->out(), "not kept");
        QCOMPARE(keptFiles(), QStringList());
    }

    void runAgainUsesTheKeptInput()
    {
        writeArray(maxBytesInMemory + 4, 40);
        {
            WindowFixture ui(*m_box);
            ui.workspace.open(scenario().toStdString());
            QVERIFY(ui.start() && ui.finish());
            writeArray(maxBytesInMemory + 4, 50);
            ui.workspace.rerun(0);
            QVERIFY(ui.waitFor([&] { return ui.workspace.runs().size() == 2; }) && ui.finish());
            QVERIFY(ui.start() && ui.finish());
            QCOMPARE(toDouble(firstResult(ui.workspace.runs()[1])), 41);
            QCOMPARE(toDouble(firstResult(ui.workspace.runs()[2])), 51);
        }
        QFile::remove(m_box->path("in.npy"));
        WindowFixture ui(*m_box);
        auto *table = ui.get<QTableView>("history");
        const auto press = [&](const char *button, int row) {
            table->clearSelection();
            table->selectRow(row);
            ui.get<QPushButton>(button)->click();
            if (auto *question = ui.window.findChild<QMessageBox *>();
                question && question->isVisible())
                question->button(QMessageBox::Yes)->click();
        };
        QTest::keyClick(&ui.window, Qt::Key_5, Qt::ControlModifier);
        QTRY_COMPARE(table->model()->rowCount(), 3);
        press("deleteRun", 1);
        QTRY_COMPARE(table->model()->rowCount(), 2);
        QCOMPARE(keptFiles("history-inputs").size(), 2);
        press("freeInputs", 0);
        QTRY_COMPARE(table->model()->index(0, 6).data().toString(), "16 MiB, freed");
        QCOMPARE(keptFiles("history-inputs").size(), 1);

        const QSignalSpy notices(&ui.workspace, &Workspace::notice);
        press("rerun", 0);
        QTRY_COMPARE(notices.size(), 1);
        QCONTAINS(notices[0][1].toString(),
                  "has gone since the run, and the history's copy was freed");
        press("rerun", 1);
        QVERIFY(ui.waitFor([&] { return ui.workspace.lastStarted() != nullptr; }) && ui.finish());
        QCOMPARE(toDouble(firstResult(*ui.workspace.lastStarted())), 41);

        // The Data page gets the kept input too, once it has been read in the background.
        ui.workspace.showRun(1);
        QVERIFY(ui.waitFor(
            [&] { return errorOf([&] { ui.workspace.setupOfSelectedPoint(); }) == "no error"; }));
        QVERIFY(ui.workspace.setupOfSelectedPoint().scenario.arrays.contains("in.npy"));
        ui.workspace.writeReproducer(m_box->path("again").toStdString());
        QVERIFY(ui.waitFor([&] { return notices.size() == 2; }));
        QCOMPARE(m_box->read("again/in.bin").right(4), QByteArray("\x28\0\0\0", 4));
    }

    void readingALargeFileCanBeStopped()
    {
        writeArray(1000 * largeBytes, 1);
        WindowFixture ui(*m_box);
        const QSignalSpy notices(&ui.workspace, &Workspace::notice);
        ui.workspace.open(scenario().toStdString());
        ui.workspace.start();
        QVERIFY(ui.waitFor([&] { return ui.label("activity").startsWith("Reading in.npy, "); }));
        ui.trigger("stop");
        QVERIFY(ui.waitFor([&] { return !ui.workspace.isBusy(); }));
        QCONTAINS(notices.last()[1].toString(), "The run was not started");
        QVERIFY(ui.workspace.runs().empty());
    }
};

QTEST_MAIN(LargeDataTest)
#include "LargeDataTest.moc"
