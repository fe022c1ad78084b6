#include "support/WindowFixture.h"

#include <QComboBox>
#include <QPlainTextEdit>
#include <QPushButton>

using namespace kwb;
using namespace kwb::test;

/// Tests the window's action that shrinks a finding.
class ShrinkWindowTest : public QObject
{
    Q_OBJECT

private slots:
    void theChosenFindingIsShrunkAndOpened()
    {
        const Sandbox box;
        box.write("k.cl", "kernel void k(global int *out, int zero) {\n"
                          "    out[0] = 1 / zero;\n"
                          "    out[1] = out[-1];\n}\n");
        const QString scenario =
            box.write("k.toml", "format = 1\nrange = '1'\nsource = 'k.cl'\n[buffers]\n"
                                "out = { type = 'int', count = 2 }\n"
                                "[[launch]]\nkernel = 'k'\nargs = ['out', 0]\n");
        WindowFixture gui(box);
        QVERIFY(!gui.get<QAction>("shrink")->isEnabled());
        gui.workspace.openAndStart(scenario.toStdString(), "", StudyKind::Diagnose);
        QVERIFY(gui.waitFor([&] { return gui.workspace.shownRun() && !gui.workspace.isBusy(); }));
        auto *findings = gui.get<QListWidget>("findings");
        QVERIFY(gui.waitFor([&] { return findings->count() > 1; }));
        findings->setCurrentItem(
            findings->findItems("out-of-bounds", Qt::MatchStartsWith).value(0));

        gui.trigger("shrink");
        QCONTAINS(gui.get<QComboBox>("shrinkFinding")->currentText(), "out-of-bounds at k.cl:3");
        gui.get<QPushButton>("startShrinking")->click();
        QVERIFY(gui.waitFor([&] { return gui.label("shrinkStatus").contains("Wrote"); }));
        const QString source = gui.get<QPlainTextEdit>("shrunkSource")->toPlainText();
        QCONTAINS(source, "out[-1]; // out-of-bounds");
        QVERIFY2(!source.contains("zero"), qPrintable(source));
        gui.get<QPushButton>("openShrunk")->click();
        QCOMPARE(q(gui.workspace.scenario().title), "A small case of out-of-bounds");
    }
};

QTEST_MAIN(ShrinkWindowTest)
#include "ShrinkWindowTest.moc"
