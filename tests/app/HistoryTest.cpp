#include "support/Kwb.h"

#include <QJsonDocument>
#include <QProcess>
#include <QSqlDatabase>
#include <QSqlQuery>

#include <memory>

using namespace kwb;
using namespace kwb::test;

/// Tests storing, exporting and comparing runs through kwb.
class HistoryTest : public QObject
{
    Q_OBJECT

    static constexpr const char *historyFile = "kernel-workbench/history.sqlite";

    std::unique_ptr<Kwb> kwb(const QStringList &arguments, const QStringList &more = {}) const
    {
        return std::make_unique<Kwb>(arguments,
                                     QStringList{"XDG_DATA_HOME=" + m_box->path()} + more);
    }

    static QStringList square(const QString &range)
    {
        return {"run", "square/basic", "--device", "cpu", "--samples", "2", "--range", range};
    }

    QJsonArray runs() const { return kwb({"history", "--json"})->json()["runs"].toArray(); }

    /// Writes the smallest JSON file that kwb accepts as a run: one point, at n = 1,000.
    QString writeRun(const QString &name, const char *status, double milliseconds) const
    {
        const QJsonObject point{
            {"n", 1000}, {"status", status}, {"kernel_ms", milliseconds}, {"noise_pct", 0.5}};
        const QJsonObject device{{"id", "cuda:0"}, {"api", "cuda"}, {"name", "G"}, {"type", "gpu"}};
        const QJsonObject series{{"device", device}, {"points", QJsonArray{point}}};
        return m_box->write(
            name, QJsonDocument({{"format", 1}, {"series", QJsonArray{series}}}).toJson());
    }

    /// Installs a history file written by the first release, in the write-ahead log mode that the
    /// first release used.
    bool copyReleasedFile() const
    {
        return QDir().mkpath(m_box->path("kernel-workbench")) &&
               QFile::copy(qEnvironmentVariable("KWB_TEST_CASES") + "/../history/schema-1.sqlite",
                           m_box->path(historyFile)) &&
               sql({"PRAGMA journal_mode = WAL"}) == "wal";
    }

    /// Runs SQL statements on the history file, and returns the first value of the last statement's
    /// result.
    QVariant sql(const QStringList &statements) const
    {
        QVariant first;
        {
            QSqlDatabase database = QSqlDatabase::addDatabase("QSQLITE", "test");
            database.setDatabaseName(m_box->path(historyFile));
            database.open();
            for (const QString &statement : statements) {
                QSqlQuery query(database);
                if (!query.exec(statement))
                    qFatal("%s failed", qPrintable(statement));
                first = query.next() ? query.value(0) : QVariant();
            }
        }
        QSqlDatabase::removeDatabase("test");
        return first;
    }

    std::unique_ptr<Sandbox> m_box;

private slots:
    void init() { m_box = std::make_unique<Sandbox>(); }

    void aKilledRunKeepsItsFinishedPoints()
    {
        SKIP_IF_LOOPS_ARE_LIMITED();
        const auto running = kwb({"run", writeStallingScenario(*m_box, Api::OpenCl), "--device",
                                  "cpu", "--range", "[1, 2]", "--watchdog", "off"});
        QVERIFY(running->awaitOutput(" ok "));
        QCONTAINS(kwb({"history"})->out(), "Still running.");
        running->kill();
        running->status();
        QCONTAINS(kwb({"history"})->out(), "Cut short before its end.");
        QCOMPARE(runs().size(), 1);
        const auto exported = kwb({"export", runs()[0].toObject()["id"].toString(), "--json"});
        QCOMPARE(exported->statuses(), "ok");
        QCONTAINS(exported->json()["setup"]["sources"][0].toString(), "stall");
    }

    void anExportEqualsWhatTheRunPrinted()
    {
        const QJsonValue printed = kwb(square("[10, 1000]") << "--json"
                                                            << "--name"
                                                            << "a'; --")
                                       ->json();
        QCOMPARE(printed["name"].toString(), "a'; --");
        const QJsonValue stored = kwb({"export", "a'; --", "--json"})->json();
        QCOMPARE(stored["setup"], printed["setup"]);
        QCOMPARE(stored["series"][0]["points"], printed["series"][0]["points"]);
        QCOMPARE(kwb({"export", "last", "--samples-csv", "-"})->out().count('\n'), 5);
        QCONTAINS(kwb({"export", "last", "--chunks-csv", "-"})->out(), ",1000,ok,1,");
        QCOMPARE(kwb({"export", "nothing"})->status(), 2);
    }

    void severalProgramsWriteAtOnce()
    {
        std::array<std::unique_ptr<Kwb>, 4> all;
        for (auto &each : all)
            each = kwb(square("1:50:+1"));
        for (const auto &each : all)
            QCOMPARE(each->err(), "");
        const QJsonArray stored = runs();
        QCOMPARE(stored.size(), 4);
        for (const auto &run : stored)
            QCOMPARE(run.toObject()["points"].toInt(), 50);
    }

    void aFileOfEachSchemaOpensWhole()
    {
        QVERIFY(copyReleasedFile());
        const auto exported = kwb({"export", "first", "--json"});
        QCOMPARE(exported->statuses(), "ok ok");
        QCOMPARE(exported->point(1)["n"].toInt(), 1000);
        QCOMPARE(exported->point(1)["samples_ms"].toArray().size(), 2);
        QCONTAINS(exported->json()["setup"]["sources"][0].toString(), "square");
        QCOMPARE(kwb(square("10"))->status(), 0);
        QCOMPARE(runs().size(), 2);
        // The journal mode must change, because a write-ahead log does not work on a network file
        // system.
        QCOMPARE(sql({"PRAGMA journal_mode"}), "delete");
    }

    void aReadOnlyFolderCanBeExported()
    {
        QVERIFY(copyReleasedFile());
        QFile folder(m_box->path("kernel-workbench"));
        QVERIFY(folder.setPermissions(QFile::ReadOwner | QFile::ExeOwner));
        QStringList command{"env",
                            "XDG_DATA_HOME=" + m_box->path(),
                            q((binFolder() / "kwb").string()),
                            "export",
                            "first",
                            "--csv=-"};
        // Root ignores file permissions, so drop that capability.
        if (QFileInfo(folder).isWritable())
            command = QStringList{"setpriv", "--bounding-set=-dac_override"} + command;
        QProcess exporting;
        exporting.start(command[0], command.mid(1));
        exporting.waitForFinished();
        folder.setPermissions(folder.permissions() | QFile::WriteOwner);
        QCOMPARE(exporting.readAllStandardError(), "");
        QCOMPARE(exporting.readAllStandardOutput().count(",ok,"), 2);
    }

    void errorWhileReadingPointsFailsTheExport()
    {
        QVERIFY(copyReleasedFile());
        // Replace the table with a view in which reading the second point raises an integer
        // overflow.
        sql({"ALTER TABLE points RENAME TO stored",
             "CREATE VIEW points AS SELECT run, series, position, CASE position WHEN 0 THEN json "
             "ELSE abs(-9223372036854775807 - position) END AS json FROM stored"});
        const auto exported = kwb({"export", "first", "--json"});
        QCOMPARE(exported->status(), 2);
        QCONTAINS(exported->err(), "integer overflow");
    }

    void anExportReplacesNeitherItsInputNorTheHistory()
    {
        const QString run = writeRun("a.json", "ok", 10);
        QCONTAINS(kwb({"export", run, "--csv", run})->err(), "is the run that is read");
        QVERIFY(copyReleasedFile());
        QCONTAINS(kwb({"export", run, "--csv", m_box->path(historyFile)})->err(), "is the history");
        QCOMPARE(runs().size(), 1);
    }

    void historyFromANewerReleaseIsNotModified()
    {
        QCOMPARE(kwb(square("10"))->status(), 0);
        sql({"PRAGMA user_version = 1000"});
        const QByteArray before = m_box->read(historyFile);
        const auto run = kwb(square("10"));
        QCOMPARE(run->status(), 0);
        QCONTAINS(run->err(), "newer");
        QCOMPARE(kwb({"history"})->status(), 2);
        QCOMPARE(m_box->read(historyFile), before);
    }

    void damagedHistoryIsRenamedAndReplaced()
    {
        const QByteArray rubbish(5000, 'x');
        m_box->write(historyFile, rubbish);
        QCONTAINS(kwb(square("10"))->err(), "damaged");
        QCOMPARE(runs().size(), 1);
        const QStringList aside = QDir(m_box->path("kernel-workbench")).entryList({"*.damaged-*"});
        QCOMPARE(m_box->read("kernel-workbench/" + aside.value(0)), rubbish);
    }

    void aHistoryThatCannotBeWrittenDoesNotStopARun()
    {
        m_box->write("kernel-workbench", "a file in the folder's place");
        const auto run = kwb(square("[10, 20]") << "--json");
        QCOMPARE(run->statuses(), "ok ok");
        QCOMPARE(run->err().count("not kept in the history"), 1);
    }

    void aThresholdGuardsAgainstRegressions_data()
    {
        QTest::addColumn<QByteArray>("status");
        QTest::addColumn<double>("time");
        QTest::addColumn<QString>("verdict");
        QTest::addColumn<int>("exitStatus");
        QTest::newRow("noise") << QByteArray("ok") << 10.2 << "same" << 0;
        QTest::newRow("faster") << QByteArray("ok") << 5.0 << "faster" << 0;
        QTest::newRow("allowed") << QByteArray("ok") << 10.8 << "slower" << 0;
        QTest::newRow("too slow") << QByteArray("ok") << 12.0 << "slower" << 1;
        QTest::newRow("wrong") << QByteArray("wrong-result") << 1.0 << "now-fails" << 1;
    }

    void aThresholdGuardsAgainstRegressions()
    {
        QFETCH(QByteArray, status);
        QFETCH(double, time);
        const auto compared =
            kwb({"compare", writeRun("a.json", "ok", 10), writeRun("b.json", status, time),
                 "--threshold", "10%", "--json"});
        QTEST(compared->json()["points"][0]["verdict"].toString(), "verdict");
        QTEST(compared->status(), "exitStatus");
    }

    void csvIgnoresTheLocaleAndEscapesFormulas()
    {
        const QString scenario =
            writeScenario(*m_box, Api::OpenCl, "KERNEL k(GLOBAL float *x) { x[0] = 1234.5f; }", R"(
            title = '=1+1'
            buffers.x = { type = 'float', count = 1 }
            launch = { kernel = 'k', groups = 1, local = 1, args = ['x'] }
            results.x = { buffer = 'x' })");
        const QStringList lines =
            kwb({"run", scenario, "--device", "cpu", "--range", "12345", "--csv", "-"},
                {"LC_ALL=de_DE.UTF-8"})
                ->out()
                .split("\r\n");
        const QStringList header = lines[0].split(',');
        // A device's name may have a comma, and is then quoted.
        const QStringList row = lines.value(1).remove(QRegularExpression("\"[^\"]*\"")).split(',');
        QCOMPARE(row.size(), header.size());
        QCOMPARE(row[header.indexOf("n")], "12345");
        QCOMPARE(row[header.indexOf("x")], "1234.5");
        QCOMPARE(row[header.indexOf("title")], "'=1+1");
        QVERIFY(row[header.indexOf("kernel_ms")].toDouble() > 0);
    }

    void chartsAreSavedWithNoDisplay()
    {
        const QStringList noDisplay{"DISPLAY=", "QT_QPA_PLATFORM=xcb"};
        QCOMPARE(
            kwb(square("[10, 1000]") << "--plot" << m_box->path("time.png"), noDisplay)->status(),
            0);
        QVERIFY(m_box->read("time.png").startsWith("\x89PNG"));
        QCOMPARE(
            kwb({"export", "last", "--chart", "split", "--plot", m_box->path("a.pdf")}, noDisplay)
                ->status(),
            0);
        QVERIFY(m_box->read("a.pdf").startsWith("%PDF"));
        QCONTAINS(kwb(square("10") << "--plot" << m_box->path("a.gif"))->err(), ".png or .pdf");
        QCONTAINS(
            kwb({"export", "last", "--chart", "roofline", "--plot", m_box->path("r.png")})->err(),
            "bytes and operations");
    }
};

QTEST_GUILESS_MAIN(HistoryTest)
#include "HistoryTest.moc"
