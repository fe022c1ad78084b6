#include "gui/buffers/PictureView.h"
#include "support/WindowFixture.h"

#include <QDoubleSpinBox>
#include <QPushButton>

using namespace kwb;
using namespace kwb::test;

class PictureWindowTest : public QObject
{
    Q_OBJECT

private slots:
    void aCommandIsAllowedAndAPictureIsShownAndSaved()
    {
        const Sandbox box;
        QImage picture(30, 20, QImage::Format_RGBA8888);
        for (int i = 0; i < 600; ++i)
            picture.setPixel(i % 30, i / 30, qRgb(8 * (i % 30), i / 3, 99));
        QVERIFY(picture.save(box.path("in.png")));
        box.write("k.cl", "__kernel void copy(__global const uchar4 *in, __global uchar4 *out)\n"
                          "{ out[get_global_id(0)] = in[get_global_id(0)]; }");
        box.write("reference.sh", "echo >>runs; cp \"$1/in.npy\" \"$1/out.expected.npy\"");
        const QString scenario =
            box.write("k.toml", "format = 1\nsource = 'k.cl'\nrange = '600'\n"
                                "buffers.in = { type = 'uchar4', fill = '@in.png' }\n"
                                "buffers.out = { type = 'uchar4', count = 'n' }\n"
                                "launch = [{ kernel = 'copy', local = 8, args = ['in', 'out'] }]\n"
                                "check = [{ reference = 'command', command = 'sh reference.sh' }]");
        WindowFixture gui(box);
        QString notice;
        connect(&gui.workspace, &Workspace::notice,
                [&](Severity, const QString &text) { notice = text; });
        gui.workspace.open(scenario.toStdString());
        gui.trigger("Arguments");
        QVERIFY(gui.waitFor([&] { return gui.label("argumentsState").contains("Ready"); }));
        gui.trigger("run");
        QVERIFY(gui.waitFor([&] { return notice.contains("sh reference.sh"); }));
        QVERIFY(gui.workspace.runs().empty() && !QFileInfo::exists(box.path("runs")));

        gui.trigger("Arguments");
        QVERIFY(gui.get<QPushButton>("allowCommand")->isVisible());
        gui.get<QPushButton>("allowCommand")->click();
        QVERIFY(gui.start() && gui.finish());
        QCOMPARE(gui.workspace.point({0, 0}).check, Verdict::Passed);

        gui.trigger("Data");
        auto *view = gui.get<PictureView>("bufferPicture");
        QVERIFY(gui.waitFor([&] { return !view->image().isNull(); }));
        QCOMPARE(view->image(), picture);
        QTest::mouseClick(view, Qt::LeftButton);
        QVERIFY(gui.get<QDoubleSpinBox>("firstIndex")->value() > 250);
        gui.get<QPushButton>("saveBuffer")->click();
        gui.chooseFile(box.path("out"));
        QVERIFY(gui.waitFor([&] { return QFileInfo::exists(box.path("out.png")); }));
        QCOMPARE(QImage(box.path("out.png")).convertToFormat(picture.format()), picture);

        gui.workspace.rerun(0);
        QVERIFY(gui.waitFor([&] { return gui.workspace.runs().size() == 2; }) && gui.finish());
        QCOMPARE(box.read("runs"), "\n\n");
    }
};

QTEST_MAIN(PictureWindowTest)
#include "PictureWindowTest.moc"
