#include "gui/project/SourceEditor.h"
#include "support/WindowFixture.h"

#include <QPushButton>
#include <QTabWidget>
#include <QTreeWidget>

using namespace kwb;
using namespace kwb::test;

namespace {

using Start = WindowFixture::Start;

/// Clicks a button that the user can see, and waits until the run that it starts has ended.
bool clickAndWait(WindowFixture &gui, QAbstractButton *button)
{
    if (!button || !button->isVisible() || !button->isEnabled())
        return false;
    const std::size_t before = gui.workspace.runs().size();
    QTest::mouseClick(button, Qt::LeftButton);
    return gui.waitFor([&] { return gui.workspace.runs().size() > before; }) && gui.finish();
}

bool chooseStory(WindowFixture &gui, const char *card)
{
    return clickAndWait(gui, gui.get<QAbstractButton>(card));
}

/// Clicks the first of the verdict's buttons, which must have this text.
bool takeNextStep(WindowFixture &gui, const QString &text)
{
    QTest::qWait(1);
    for (QPushButton *button : gui.get<QWidget>("advice")->findChildren<QPushButton *>()) {
        if (button->isVisible())
            return button->text() == text && clickAndWait(gui, button);
    }
    return false;
}

const Point &selectedPoint(const WindowFixture &gui)
{
    return gui.workspace.point(gui.workspace.selection().value());
}

/// The selected point's errors and warnings, each as "race:18" with its line if it has one.
QStringList faultsOf(const WindowFixture &gui)
{
    QStringList faults;
    for (const Finding &finding : selectedPoint(gui).findings) {
        if (finding.severity != Severity::Note)
            faults << q(finding.kind + (finding.line ? ':' + std::to_string(*finding.line) : ""));
    }
    return faults;
}

} // namespace

/// Tests the ways into the window: stories, recent work, binaries, folders, and sources of several
/// files.
class TargetWindowTest : public QObject
{
    Q_OBJECT

private slots:
    void chunkingCuresTheWatchdogStory()
    {
        SKIP_IF_LOOPS_ARE_LIMITED();
        const Sandbox box;
        WindowFixture gui(box, Start::AsAUserWould);
        QVERIFY(chooseStory(gui, "story-watchdog"));
        QCOMPARE(selectedPoint(gui).status, Status::Timeout);
        QCONTAINS(gui.label("description"), "step 1 of 2");
        const std::int64_t failedN = selectedPoint(gui).n;

        QVERIFY(takeNextStep(gui, "Run in Chunks"));
        QCONTAINS(gui.label("description"), "step 2 of 2");
        QCOMPARE(selectedPoint(gui).status, Status::Ok);
        QVERIFY(selectedPoint(gui).n >= failedN);
        QCOMPARE(gui.workspace.shownRun()->setup.options.watchdog,
                 gui.workspace.runs()[0].setup.options.watchdog);
    }

    void theCorrectedSieveCuresItsStory()
    {
        SKIP_IF_LOOPS_ARE_LIMITED();
        const Sandbox box;
        WindowFixture gui(box, Start::AsAUserWould);
        QVERIFY(chooseStory(gui, "story-sieve"));
        QVERIFY2(faultsOf(gui).contains("unsplittable"), qPrintable(gui.label("summary")));
        QVERIFY(takeNextStep(gui, "Run sieve/fixed"));
        QCOMPARE(selectedPoint(gui).status, Status::Ok);
        QCONTAINS(exported(*gui.workspace.shownRun(), Export::Csv), ",26355867,499999993");
    }

    void theCarriesStoryNamesBothLinesAndItsCureIsClean()
    {
        const Sandbox box;
        WindowFixture gui(box, Start::AsAUserWould);
        QVERIFY(chooseStory(gui, "story-carries"));
        QCOMPARE(selectedPoint(gui).status, Status::WrongResult);
        QVERIFY(takeNextStep(gui, "Diagnose"));
        QVERIFY(faultsOf(gui).contains("uninitialised:16") && faultsOf(gui).contains("race:18"));
        QVERIFY(gui.get<QWidget>("files")->isVisible() &&
                gui.get<QWidget>("findings")->isVisible());
        QVERIFY(takeNextStep(gui, "Diagnose bigint-add/fixed"));
        QCOMPARE(selectedPoint(gui).status, Status::Ok);
        QCOMPARE(faultsOf(gui), QStringList());
    }

    void maskingCuresTheTrapsStory()
    {
        const Sandbox box;
        WindowFixture gui(box, Start::AsAUserWould);
        QVERIFY(chooseStory(gui, "story-traps"));
        QCOMPARE(selectedPoint(gui).status, Status::HostFpTrap);
        QVERIFY(takeNextStep(gui, "Run host-traps/fixed"));
        QCOMPARE(selectedPoint(gui).status, Status::Ok);
        QVERIFY(gui.workspace.shownRun()->setup.options.traps.any());
    }

    void thePowStoryIsExplainedAndCured()
    {
        const Sandbox box;
        WindowFixture gui(box, Start::AsAUserWould);
        QVERIFY(chooseStory(gui, "story-pow"));
        QCOMPARE(selectedPoint(gui).status, Status::HostFpTrap);
        QVERIFY(takeNextStep(gui, "Diagnose"));
        QVERIFY2(faultsOf(gui).contains("fp-underflow:8"), qPrintable(faultsOf(gui).join(' ')));
        QVERIFY(takeNextStep(gui, "Mask Traps in the Driver"));
        QCOMPARE(selectedPoint(gui).status, Status::Ok);
        QCONTAINS(gui.label("description"), "step 3 of 3");
    }

    void everyStoryIsShortAndValidOnEachKindOfDevice()
    {
        for (const Story &story : storyTable()) {
            for (const DeviceType type : {DeviceType::Cpu, DeviceType::Gpu}) {
                const std::vector<StoryStep> steps = story.stepsOn(type);
                QVERIFY(!steps.empty() && steps.size() <= 4);
                Setup setup{builtIns().open(steps[0].remedy.target)};
                for (const StoryStep &step : steps) {
                    if (!step.remedy.target.empty())
                        setup.scenario = builtIns().open(step.remedy.target);
                    UserRequest request;
                    for (const OptionValue &each : step.remedy.options)
                        request.set(each.option, each.value);
                    QVERIFY_THROWS_NO_EXCEPTION(request.applySettings(setup));
                }
            }
        }
    }

    void recentWorkIsTakenUpFromTheStartPage()
    {
        const Sandbox box;
        const QString file = QDir::toNativeSeparators(
            box.write("k.cl", "kernel void k(global int *out) { out[get_global_id(0)] = 1; }"));
        {
            WindowFixture gui(box);
            gui.workspace.open(file.toStdString());
            gui.type("range", "64");
            QVERIFY(gui.start() && gui.finish());
            gui.settings.setValue("watch/command", "./simulate --fast");
            gui.workspace.open("square/basic");
            QTest::keyClick(&gui.window, Qt::Key_0, Qt::ControlModifier);
            QVERIFY(gui.window.close());
        }
        WindowFixture gui(box, Start::AsAUserWould);
        auto *recent = gui.get<QTreeWidget>("recentWork");
        QVERIFY(recent->isVisible());
        QTRY_COMPARE(recent->topLevelItemCount(), 3);
        QCOMPARE(recent->topLevelItem(1)->text(1), "./simulate --fast");
        recent->setCurrentItem(recent->topLevelItem(2));
        QTest::keyClick(recent, Qt::Key_Return);
        QTRY_VERIFY(gui.workspace.selection() && !recent->isVisible());
        QCOMPARE(selectedPoint(gui).n, 64);
        QCONTAINS(gui.label("description"), "not those of square/basic");

        gui.trigger("startPage");
        QTRY_COMPARE(recent->topLevelItem(0)->text(1), "square/basic");
        QTest::mouseClick(recent->viewport(), Qt::LeftButton, {},
                          recent->visualItemRect(recent->topLevelItem(1)).center());
        QCOMPARE(q(gui.workspace.project().target()), file);
    }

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
        QCONTAINS(command, QDir::toNativeSeparators(files.join(' ')));
        QCONTAINS(command, "--api opencl");
    }
};

QTEST_MAIN(TargetWindowTest)
#include "TargetWindowTest.moc"
