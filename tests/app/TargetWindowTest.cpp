#include "gui/project/SourceEditor.h"
#include "support/WindowFixture.h"

#include <QTabWidget>

using namespace kwb;
using namespace kwb::test;

/// Tests how the window opens binaries, folders, and sources of several files.
class TargetWindowTest : public QObject
{
    Q_OBJECT

private slots:
    void ptxIsShownWithItsSourceAndReadAgainWhenItChanges()
    {
        const Sandbox box;
        const QByteArray ptx = ".version 8.0\n.target sm_80\n.entry first() { .loc 1 1 0\nret; "
                               "}\n.file 1 \"/gone/k.py\"\n";
        box.write("capture/k.ptx", ptx);
        box.write("capture/k.py", "def first(): pass\n");
        box.write("capture/scenario.toml",
                  "format = 1\nsource = 'k.ptx'\n[[launch]]\nkernel = 'first'\n");
        WindowFixture gui(box);
        gui.workspace.open(box.path("capture").toStdString());
        const auto *files = gui.get<QTabWidget>("files");
        const auto editor = [&](int tab) {
            return static_cast<SourceEditor *>(files->widget(tab));
        };
        QCOMPARE(files->tabText(0) + ' ' + files->tabText(1), "k.py k.ptx");
        QCOMPARE(q(gui.workspace.project().scenario().id), "capture/scenario.toml");
        QCOMPARE(q(editor(0)->contents()), "def first(): pass\n");
        QCOMPARE(q(editor(1)->contents()), QString(ptx));
        QVERIFY(editor(0)->isReadOnly() && editor(1)->isReadOnly());

        box.write("capture/k.ptx", ptx + ".entry second() { ret; }\n");
        QVERIFY(gui.waitFor(
            [&] { return gui.workspace.project().preparation().kernels().size() == 2; }));
        QCONTAINS(editor(1)->contents(), "second");
        QVERIFY(!gui.workspace.project().hasUnsavedWork());
    }

    void filesOfAnyNameMakeOneSource()
    {
        const Sandbox box;
        const QStringList files{
            box.write("include/first.h", "#define VALUE 7\n"),
            box.write("kernel.txt",
                      "kernel void k(global int *out) { out[get_global_id(0)] = VALUE; }")};
        WindowFixture gui(box);
        gui.workspace.open(files.join('\n').toStdString());
        QCOMPARE(gui.get<QTabWidget>("files")->count(), 2);
        gui.workspace.setOption("range", "64");
        QVERIFY(gui.start() && gui.finish());
        QCOMPARE(gui.workspace.shownRun()->series.at(0).points.at(0).status, Status::Ok);
        const std::string command = gui.workspace.session().commandLine();
        QCONTAINS(command, files.join(' '));
        QCONTAINS(command, "--api opencl");
    }
};

QTEST_MAIN(TargetWindowTest)
#include "TargetWindowTest.moc"
