#include "control/results/Exports.h"
#include "support/WindowFixture.h"

#include <QCheckBox>
#include <QClipboard>
#include <QGuiApplication>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QRegularExpression>

using namespace kwb;
using namespace kwb::test;

namespace {

constexpr const char *kernel = "kernel void first(global int *x) { x[get_global_id(0)] = 1; }\n"
                               "kernel void second(global int *x, int k) { x[0] = k; }\n";

/// The part of a run's JSON that says what was run. Paths are left out, since the window and kwb
/// spell them differently.
QByteArray whatWasRun(const QByteArray &json)
{
    QJsonObject run = QJsonDocument::fromJson(json).object();
    QJsonObject setup = run["setup"].toObject();
    setup["scenario"] = setup["scenario"].toString().remove(QRegularExpression("file = .*"));
    setup["sources"] = run["series"][0]["device"]["id"];
    setup.remove("folder");
    run["setup"] = setup;
    for (const char *key : {"id", "created", "scenario", "series"})
        run.remove(key);
    return QJsonDocument(run).toJson();
}

/// Runs the window's set-up in the window, and its copied command in a shell, and compares the two.
void compareWithCopiedCommand(WindowFixture &gui, const Sandbox &box)
{
    QVERIFY(gui.start() && gui.finish());
    QGuiApplication::clipboard()->clear();
    gui.trigger("copyCommand");
    QProcess shell;
    shell.start("sh", {"-c",
                       "PATH=\"$0:$PATH\" XDG_DATA_HOME=\"$1\" " +
                           QGuiApplication::clipboard()->text() + " --json",
                       q(binFolder().string()), box.path()});
    QVERIFY(shell.waitForFinished(WindowFixture::timeoutMs));
    QVERIFY2(shell.exitCode() == 0, shell.readAllStandardError());
    const std::string inWindow = exported(*gui.workspace.shownRun(), Export::Json);
    QCOMPARE(whatWasRun(shell.readAllStandardOutput()),
             whatWasRun(QByteArray::fromStdString(inWindow)));
}

} // namespace

/// Copy kwb Command must give a command that runs exactly what the window runs.
class CopyCommandTest : public QObject
{
    Q_OBJECT

private slots:
    void everyFieldAndTheChosenKernelReachTheCommand()
    {
        const Sandbox box;
        WindowFixture gui(box);
        gui.workspace.open(box.write("it's $(mine).cl", kernel).toStdString());
        QVERIFY(gui.waitFor([&] { return !gui.workspace.project().isBusy(); }));
        gui.workspace.project().pickKernel(0, "second");
        for (const auto &[field, text] :
             {std::pair("range", "[64, 128]"), std::pair("chunk", "20 ms"),
              std::pair("watchdog", "1min"), std::pair("samples", "3"), std::pair("seed", "7"),
              std::pair("tries", "5")})
            gui.type(field, text);
        gui.get<QCheckBox>("cache")->click();
        gui.get<QCheckBox>("pause")->click();
        compareWithCopiedCommand(gui, box);
        QCONTAINS(QGuiApplication::clipboard()->text(),
                  "--range '[64, 128]' --chunk '20 ms' --watchdog 1min --pause on --samples 3 "
                  "--seed 7 --cache cold --tries 5 --kernel second");
    }

    void aScenariosMaskedTrapsAgreeInBothPrograms()
    {
        const Sandbox box;
        WindowFixture gui(box);
        gui.workspace.open("host-traps/fixed");
        gui.type("samples", "1");
        gui.type("watchdog", "1min");
        gui.trigger("As Delphi Does");
        compareWithCopiedCommand(gui, box);
        QVERIFY(gui.workspace.shownRun()->setup.options.traps.maskedInDriver);
        QVERIFY(!gui.get<QAction>("Mask Them Around Driver Calls")->isEnabled());
    }

    void untickingEveryDeviceTicksNoOther()
    {
        const Sandbox box;
        WindowFixture gui(box);
        gui.workspace.open(box.write("k.cl", kernel).toStdString());
        QVERIFY(gui.waitFor([&] { return !gui.workspace.project().isBusy(); }));
        gui.type("jobs", "x");
        QVERIFY(!gui.workspace.project().isBusy());
        QCONTAINS(gui.workspace.whyNotRunnable(), "jobs: 'x'");
        gui.workspace.setTickedIds({});
        QVERIFY(!gui.workspace.project().isBusy());
        QCOMPARE(gui.workspace.whyNotRunnable(), "Tick a device");
    }

    void aScenarioThatTheWindowHadToCompleteIsNotCopied()
    {
        const Sandbox box;
        WindowFixture gui(box);
        box.write("k.cl", kernel);
        gui.workspace.open(box.write("s.toml", "format = 1\nsource = 'k.cl'\n"
                                               "[buffers]\nx = { type = 'int', count = 'n' }\n"
                                               "[[launch]]\nkernel = 'second'\nargs = ['x']\n")
                               .toStdString());
        QVERIFY(gui.waitFor([&] { return !gui.workspace.project().isBusy(); }));
        gui.trigger("copyCommand");
        QCONTAINS(gui.label("notice"), "save your changes first");
    }
};

QTEST_MAIN(CopyCommandTest)
#include "CopyCommandTest.moc"
