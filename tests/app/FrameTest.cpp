#include "support/WindowFixture.h"

#include <QAbstractButton>
#include <QAbstractSpinBox>
#include <QApplication>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QMenuBar>
#include <QPushButton>
#include <QSplitter>
#include <QTabBar>
#include <QToolButton>

using namespace kwb;
using namespace kwb::test;

namespace {

constexpr const char *faultyKernel = "kernel void k(global float *x) {\n"
                                     "    x[get_global_id(0)] = exp(90 + x[get_global_id(0)]);\n}";

/// Whether the user operates the widget, and it is not merely a part of another such widget.
bool isControl(const QWidget &widget)
{
    const QWidget *parent = widget.parentWidget();
    const bool isPart =
        widget.inherits("QComboBoxListView") || qobject_cast<const QComboBox *>(parent) ||
        qobject_cast<const QAbstractSpinBox *>(parent) || qobject_cast<const QLineEdit *>(parent) ||
        qobject_cast<const QTabBar *>(parent) ||
        qobject_cast<const QAbstractScrollArea *>(parent) ||
        widget.objectName().startsWith("qt_toolbar") ||
        widget.objectName().startsWith("qt_menubar");
    if (isPart || widget.focusProxy() || widget.inherits("QLabel") ||
        widget.inherits("QScrollArea"))
        return false;
    return (widget.focusPolicy() & Qt::TabFocus) != 0 || widget.inherits("QAbstractButton") ||
           widget.inherits("QAbstractScrollArea") || widget.inherits("QCustomPlot");
}

/// The name that a screen reader gets: the widget's own, a button's text, or that of a label.
QString spokenName(const QWidget &widget)
{
    if (!widget.accessibleName().isEmpty())
        return widget.accessibleName();
    if (const auto *button = qobject_cast<const QAbstractButton *>(&widget))
        return button->text();
    if (const auto *tabs = qobject_cast<const QTabBar *>(&widget))
        return tabs->parentWidget()->accessibleName();
    for (const QLabel *label : widget.parentWidget()->findChildren<QLabel *>()) {
        if (label->buddy() == &widget)
            return label->text();
    }
    return {};
}

/// Such as "QLineEdit 'size' in 'pages'", for a failure's message.
QString describe(const QWidget &widget)
{
    const QWidget *named = widget.parentWidget();
    while (named->parentWidget() &&
           (named->objectName().isEmpty() || named->objectName().startsWith("qt_")))
        named = named->parentWidget();
    return QString("%1 '%2' in '%3'")
        .arg(widget.metaObject()->className(), widget.objectName(), named->objectName());
}

/// Whether a key operates the widget, which then need not take the focus. Ctrl+Tab goes through the
/// source files, and Esc closes a dialog.
bool hasShortcut(const QWidget &widget)
{
    const auto *box = qobject_cast<const QDialogButtonBox *>(widget.parentWidget());
    if (widget.parentWidget()->objectName() == "files" && widget.inherits("QTabBar"))
        return true;
    if (box && box->button(QDialogButtonBox::Close) == &widget)
        return true;
    const auto *button = qobject_cast<const QToolButton *>(&widget);
    return button && button->defaultAction() && !button->defaultAction()->shortcut().isEmpty();
}

/// The widgets that get the focus while Tab is pressed, until the first of them has it again.
QWidgetList tabCycleOf(QWidget &window)
{
    QWidgetList visited;
    while (!visited.contains(window.focusWidget())) {
        visited << window.focusWidget();
        QTest::keyClick(&window, Qt::Key_Tab);
    }
    return visited;
}

/// The visible controls that Tab misses, one on each line, and a line if the window needs more than
/// a small screen has.
QString faultsInView(QWidget &window)
{
    QTest::qWait(1);
    const QWidgetList reached = tabCycleOf(window);
    QString faults;
    for (QWidget *widget : window.findChildren<QWidget *>()) {
        if (!isControl(*widget) || !widget->isVisible() || widget->window() != &window)
            continue;
        if (widget->isEnabled() && !reached.contains(widget) && !hasShortcut(*widget))
            faults += "\nTab misses " + describe(*widget);
    }
    if (!QRect(0, 0, 1280, 690).contains(QRect({}, window.minimumSizeHint())))
        faults += QString("\nThe window needs %1 x %2")
                      .arg(window.minimumSizeHint().width())
                      .arg(window.minimumSizeHint().height());
    return faults;
}

void collectActions(const QWidget &menu, QList<QAction *> &actions)
{
    for (QAction *action : menu.actions()) {
        actions << action;
        if (action->menu())
            collectActions(*action->menu(), actions);
    }
}

} // namespace

/// Tests the frame around the pages: the set-up bar, the verdict, and use by keyboard alone.
class FrameTest : public QObject
{
    Q_OBJECT

private slots:
    void everyControlHasANameAndIsReachedByTab()
    {
        const Sandbox box;
        WindowFixture gui(box, WindowFixture::Start::AsAUserWould);
        QString faults = faultsInView(gui.window);
        gui.workspace.open(box.write("k.cl", faultyKernel).toStdString());
        gui.type("range", "64");
        QVERIFY(gui.start() && gui.finish());
        for (const char *page : pageTitles) {
            gui.trigger(page);
            faults += faultsInView(gui.window).replace("\n", QString("\n%1: ").arg(page));
        }
        gui.trigger("options");
        faults += faultsInView(gui.window);
        for (const char *action : {"shrink", "watch", "addMachine", "showManual"}) {
            gui.trigger(action);
            QTRY_VERIFY(QApplication::activeWindow() &&
                        QApplication::activeWindow() != &gui.window);
            QWidget *opened = QApplication::activeWindow();
            faults += faultsInView(*opened);
            opened->hide();
            gui.window.activateWindow();
            QVERIFY(QTest::qWaitForWindowActive(&gui.window));
        }
        for (const QWidget *widget : gui.window.findChildren<QWidget *>()) {
            // A button that waits for its occasion gets its text when it is shown.
            const bool isWaiting = widget->inherits("QPushButton") && !widget->isVisible() &&
                                   !widget->objectName().isEmpty();
            if (isControl(*widget) && !isWaiting && spokenName(*widget).isEmpty())
                faults += "\nNo name for " + describe(*widget);
        }
        for (const QString &fault : faults.split('\n', Qt::SkipEmptyParts))
            qWarning("%s", qPrintable(fault));
        QVERIFY(faults.isEmpty());
    }

    void noKeyHasTwoMeanings()
    {
        const Sandbox box;
        const WindowFixture gui(box);
        QList<QAction *> actions;
        collectActions(*gui.window.menuBar(), actions);
        QList<QKeySequence> keys;
        for (const QAction *action : actions)
            keys << action->shortcuts();
        for (const QAction *menu : gui.window.menuBar()->actions())
            keys << QKeySequence::mnemonic(menu->text());
        gui.trigger("options");
        for (const char *page : pageTitles) {
            gui.trigger(page);
            QList<QKeySequence> all = keys;
            for (const QWidget *widget : gui.window.findChildren<QWidget *>()) {
                const auto *label = qobject_cast<const QLabel *>(widget);
                const auto *button = qobject_cast<const QAbstractButton *>(widget);
                if (widget->isVisible() && (button || (label && label->buddy())))
                    all << (button ? button->shortcut() : QKeySequence::mnemonic(label->text()));
            }
            QStringList clashes;
            for (const QKeySequence &key : all) {
                if (!key.isEmpty() && all.count(key) > 1)
                    clashes << key.toString();
            }
            QVERIFY2(clashes.isEmpty(), qPrintable(page + (": " + clashes.join(' '))));
        }
    }

    void thePlainPathIsOnOneScreen()
    {
        const Sandbox box;
        WindowFixture gui(box, WindowFixture::Start::AsAUserWould);
        QTest::keyClick(gui.get<QWidget>("start-Results"), Qt::Key_Return);
        gui.type("range", "[100, 1000]");
        QVERIFY(!gui.get<QWidget>("findingsPane")->isVisible());
        QTest::mouseClick(gui.get<QWidget>("runButton"), Qt::LeftButton);
        QVERIFY(gui.waitFor([&] { return gui.workspace.shownRun(); }) && gui.finish());
        for (const char *name : {"deviceButton", "scenarios", "range", "runButton", "runtimeChart",
                                 "results", "exportCsvButton"})
            QVERIFY2(gui.get<QWidget>(name)->isVisible() && gui.get<QWidget>(name)->isEnabled(),
                     name);
        QVERIFY(!gui.get<QWidget>("optionsDrawer")->isVisible());

        QTest::keyClick(gui.get<QWidget>("deviceButton"), Qt::Key_Space);
        auto *devices = gui.get<QListWidget>("devices");
        QVERIFY(devices->isVisible());
        devices->setCurrentItem(devices->findItems("CPU", Qt::MatchContains).at(0));
        QTest::keyClick(devices, Qt::Key_Space);
        QCOMPARE(devices->currentItem()->checkState(), Qt::Unchecked);
        QTest::keyClick(devices, Qt::Key_Escape);
        QVERIFY(!devices->isVisible());
    }

    void openingAFileClearsTheOldResultsAndShowsThatItIsPrepared()
    {
        const Sandbox box;
        WindowFixture gui(box);
        gui.type("range", "[100, 1000]");
        QVERIFY(gui.start() && gui.finish());
        gui.workspace.openAndTry(box.write("k.cl", faultyKernel).toStdString());
        QCONTAINS(gui.window.windowTitle(), "k.cl");
        const auto *scenarios = gui.get<QComboBox>("scenarios");
        QCOMPARE(scenarios->currentText(), "k.cl");
        QCOMPARE(scenarios->count(), std::ssize(builtIns().ids()) + 1);
        QCOMPARE(gui.label("summary"), "Preparing k.cl…");
        QCOMPARE(gui.get<QAbstractItemView>("results")->model()->rowCount(), 0);
        QVERIFY(!gui.get<QAction>("exportCsv")->isEnabled());
        for (const char *page : pageTitles) {
            gui.trigger(page);
            gui.window.repaint();
        }
        QTest::keyClick(&gui.window, Qt::Key_Escape);
        QVERIFY(!gui.workspace.isStarting());
        QCOMPARE(gui.workspace.runs().size(), 1);
    }

    void eachScenarioKeepsItsOwnRangeAndOptions()
    {
        const Sandbox box;
        WindowFixture gui(box);
        const auto setUp = [&] {
            return gui.get<QLineEdit>("range")->text() + ", " +
                   gui.get<QLineEdit>("chunk")->text() + ", " +
                   gui.get<QToolButton>("optionsButton")->text();
        };
        gui.workspace.open("square/basic");
        gui.type("range", "[7, 8]");
        gui.type("chunk", "off");
        gui.workspace.open("host-traps/fixed");
        QCOMPARE(setUp(), "[1e4, 1e6], 50ms, Options");
        gui.workspace.open("no/such");
        gui.workspace.open("square/basic");
        QCOMPARE(setUp(), "[7, 8], off, Options: 1 changed");

        gui.trigger("saveAs");
        gui.chooseFile(box.path("mine.toml"));
        QTRY_COMPARE(q(gui.workspace.scenario().id), "mine.toml");
        QCOMPARE(setUp(), "[7, 8], off, Options: 1 changed");
        gui.trigger("resetOptions");
        QCOMPARE(setUp(), "[7, 8], 50ms, Options");
    }

    void aHintMovesNoField()
    {
        const Sandbox box;
        WindowFixture gui(box);
        emit gui.workspace.optionRequested("chunk");
        QCOMPARE(QApplication::focusWidget(), gui.get<QLineEdit>("chunk"));
        const auto places = [&] {
            QTest::qWait(1);
            QList<QRect> found;
            for (const char *name :
                 {"scenarios", "range", "runButton", "chunk", "seed", "budget"}) {
                const auto *widget = gui.get<QWidget>(name);
                found << QRect(widget->mapTo(&gui.window, QPoint()), widget->size());
            }
            return found;
        };
        const QList<QRect> before = places();
        gui.type("chunk", "off");
        gui.type("seed", QString(200, 'x'));
        gui.type("range", "from one to ten");
        QCONTAINS(gui.label("chunkHint"), "whole");
        QCOMPARE(places(), before);
    }

    void controlEExportsTheMeasurementOnTheAccuracyPage()
    {
        const Sandbox box;
        WindowFixture gui(box);
        gui.type("range", "100");
        QVERIFY(gui.start() && gui.finish());
        gui.trigger("Accuracy");
        QVERIFY(!gui.get<QAction>("exportCsv")->isEnabled());
        gui.type("accuracyFrom", "1");
        gui.type("accuracyTo", "1.001");
        gui.get<QPushButton>("measureAccuracy")->click();
        QVERIFY(gui.waitFor([&] { return gui.get<QAction>("exportCsv")->isEnabled(); }));
        gui.get<QLineEdit>("accuracyTo")->setFocus();
        QTest::keyClick(gui.window.windowHandle(), Qt::Key_E, Qt::ControlModifier);
        gui.chooseFile(box.path("out.csv"));
        QTRY_VERIFY(box.read("out.csv").split('\n').at(0).contains("ulp"));
        QVERIFY(!box.read("out.csv").contains("trial-division"));
    }

    void theLayoutIsRemembered()
    {
        const Sandbox box;
        QList<int> sizes;
        {
            WindowFixture gui(box);
            gui.trigger("options");
            gui.trigger("showFindings");
            QTest::qWait(1);
            auto *splitter = gui.get<QSplitter>("pagesAndFindings");
            const QList<int> first = splitter->sizes();
            splitter->setSizes({first[0] + 40, first[1] - 40});
            sizes = splitter->sizes();
            QVERIFY(gui.window.close());
        }
        const WindowFixture gui(box, WindowFixture::Start::AsAUserWould);
        QVERIFY(gui.get<QWidget>("optionsDrawer")->isVisible());
        gui.trigger("showFindings");
        QTRY_COMPARE(gui.get<QSplitter>("pagesAndFindings")->sizes().at(1), sizes[1]);
    }
};

QTEST_MAIN(FrameTest)
#include "FrameTest.moc"
