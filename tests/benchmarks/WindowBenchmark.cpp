// Measures the window's responsiveness: the longest time for which the event loop is blocked during
// a run, how long Stop takes during a long kernel, and how quickly the History page lists and
// searches. If given a file name, the program instead saves the manual's screenshot there, with
// every device ticked. With --large-buffer, it measures the Data page on a buffer of 4 GiB.
// With --watch COMMAND, it measures the window that watches that program.

#include "support/WindowFixture.h"

#include <QApplication>

#include <QTableView>
#include <QToolButton>
#include <cstdio>
#include <ctime>

using namespace kwb;
using namespace kwb::test;

namespace {

/// The processor time that this thread has used. Unlike the clock, it leaves out other programs.
Milliseconds threadTime()
{
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

struct Stall {
    Milliseconds byClock{};
    Milliseconds working{}; ///< in the processor time of the window's thread

    /// Counts the gap since the given moments, and sets them to now.
    void extend(Clock::time_point &last, Milliseconds &lastWorked)
    {
        byClock = std::max<Milliseconds>(byClock, Clock::now() - last);
        working = std::max(working, threadTime() - lastWorked);
        last = Clock::now();
        lastWorked = threadTime();
    }
};

/// Runs the scenario, and returns the longest gap between two ticks of a 2 ms timer.
Stall longestStall(WindowFixture &gui, const char *scenario, const char *range, const char *samples)
{
    gui.workspace.open(scenario);
    gui.type("range", range);
    gui.type("samples", samples);
    gui.start();
    Stall longest;
    Clock::time_point last = Clock::now();
    Milliseconds lastWorked = threadTime();
    QEventLoop loop;
    QTimer timer;
    // The drawing that follows the end of the run counts too.
    int ticksAfterEnd = 20;
    timer.callOnTimeout([&] {
        longest.extend(last, lastWorked);
        if (!gui.workspace.isRunning() && --ticksAfterEnd == 0)
            loop.quit();
    });
    timer.start(2);
    loop.exec();
    return longest;
}

/// Prints how long the History page takes to list 10,000 runs, and to filter them by one letter.
void timeHistory(WindowFixture &gui, const Sandbox &box)
{
    constexpr int runs = 10'000;
    History history(box.path("history.sqlite").toStdString(), {});
    for (int i = 0; i < runs; ++i) {
        Run run = Run::of(gui.workspace.runs().front().setup);
        run.id += std::to_string(i);
        history.begin(run);
    }
    const Milliseconds listing = timed([&] {
        gui.trigger("History");
        gui.waitFor([&] { return gui.get<QTableView>("history")->model()->rowCount() >= runs; });
    });
    const Milliseconds search = timed([&] { gui.type("historySearch", "q"); });
    std::printf("History of %d runs: listed in %.0f ms, searched in %.0f ms\n", runs,
                listing.count(), search.count());
}

bool saveScreenshot(WindowFixture &gui, const char *file)
{
    gui.workspace.setOption("range", "[1e5, 3e5, 1e6, 3e6, 1e7, 3e7, 1e8]");
    std::vector<std::string> ids;
    for (const Device &device : gui.workspace.inventory()->devices)
        ids.push_back(device.id());
    gui.workspace.setTickedIds(ids);
    gui.workspace.project().refresh();
    gui.window.resize(1400, 800);
    gui.start();
    gui.finish();
    QTest::qWait(300);
    return gui.window.grab().save(file);
}

/// Steps through each view of a 4 GiB buffer with one NaN, zooming in on the NaN and out again, and
/// prints the longest gap between two ticks of a 2 ms timer.
void timeLargeBuffer(WindowFixture &gui, const Sandbox &box)
{
    box.write("large.cl", "kernel void k(global double *out) { size_t i = get_global_id(0);\n"
                          "out[i] = i == 300000001 ? NAN : (double)(i % 32768 ^ i / 32768); }");
    gui.workspace.open(box.write("large.toml",
                                 "format = 1\nsource = 'large.cl'\nrange = '536870912'\n"
                                 "buffers.out = { type = 'double', count = 'n' }\n"
                                 "launch = [{ kernel = 'k', local = 256, args = ['out'] }]")
                           .toStdString());
    gui.type("samples", "1");
    gui.start();
    const auto await = [](const std::function<bool()> &isDone) {
        QEventLoop loop;
        QTimer poll;
        poll.callOnTimeout([&] { isDone() ? loop.quit() : void(); });
        poll.start(20);
        loop.exec();
    };
    await([&] { return !gui.workspace.isRunning(); });

    Stall longest;
    Clock::time_point last = Clock::now();
    Milliseconds lastWorked = threadTime();
    QTimer timer;
    timer.callOnTimeout([&] { longest.extend(last, lastWorked); });
    timer.start(2);
    const Milliseconds opening = timed([&] {
        gui.trigger("Data");
        await([&] {
            return gui.label("bufferValue").contains("NaN") ||
                   gui.label("bufferState").contains("⚠");
        });
    });
    for (const char *view : {"as Heat Map", "as Picture", "as Curve", "as Histogram", "as Table"}) {
        gui.get<QToolButton>(view)->click();
        for (int step = 0; step < 24; ++step) {
            const Clock::time_point next = Clock::now() + std::chrono::milliseconds(200);
            await([&] { return Clock::now() > next; });
            gui.get<QToolButton>(step < 12 ? "Zoom in" : "Zoom out")->click();
        }
    }
    std::printf("A buffer of 4 GiB: opened in %.1f s at %s, longest stall %.0f ms, or %.0f ms of "
                "the thread's own time\n",
                opening.count() / 1000, qPrintable(gui.label("bufferValue")),
                longest.byClock.count(), longest.working.count());
}

/// Watches a program to its end, zooms the timeline, and prints the longest gap between two ticks
/// of a 2 ms timer.
void timeWatching(WindowFixture &gui, const QString &command)
{
    gui.trigger("watch");
    gui.type("watch-command", command);
    for (const char *reason : {"catch-non-finite", "catch-crash", "catch-timeout"})
        gui.get<QAbstractButton>(reason)->click();
    QTest::qWait(500);

    Stall longest;
    Clock::time_point last = Clock::now();
    Milliseconds lastWorked = threadTime();
    gui.trigger("startProgram");
    QEventLoop loop;
    QTimer timer;
    int zoomsLeft = 40;
    timer.callOnTimeout([&] {
        longest.extend(last, lastWorked);
        if (!gui.get<QAction>("startProgram")->isEnabled())
            return;
        QTest::keyClick(gui.get<QWidget>("timeline"),
                        zoomsLeft > 20 ? Qt::Key_Plus : Qt::Key_Minus);
        if (--zoomsLeft == 0)
            loop.quit();
    });
    timer.start(2);
    loop.exec();
    std::printf("%s Longest stall %.0f ms, or %.0f ms of the thread's own time\n",
                qPrintable(gui.label("watchSummary")), longest.byClock.count(),
                longest.working.count());
}

} // namespace

int main(int argc, char **argv)
{
    const QApplication application(argc, argv);
    const Sandbox box;
    WindowFixture gui(box);
    if (argc > 1 && std::string_view(argv[1]) == "--large-buffer") {
        timeLargeBuffer(gui, box);
        return 0;
    }
    if (argc > 2 && std::string_view(argv[1]) == "--watch") {
        timeWatching(gui, argv[2]);
        return 0;
    }
    if (argc > 1)
        return saveScreenshot(gui, argv[1]) ? 0 : 1;
    for (const auto &[scenario, range, samples] :
         {std::array{"trial-division/original", "1e4:1e7:x10", "auto"},
          std::array{"square/basic", "1:10000:+1", "1"}}) {
        const Stall stall = longestStall(gui, scenario, range, samples);
        std::printf("%s over %s: longest stall %.0f ms, or %.0f ms of the thread's own time\n",
                    scenario, range, stall.byClock.count(), stall.working.count());
        std::fflush(stdout);
    }

    gui.workspace.open(writeStallingScenario(box, Api::OpenCl).toStdString());
    gui.type("range", "2");
    gui.type("watchdog", "off");
    gui.start();
    WindowFixture::waitFor([&] { return gui.label("activity").contains("running 'stall'"); });
    const Milliseconds stop = timed([&] {
        gui.trigger("stop");
        gui.finish();
    });
    std::printf("Stop in mid-kernel: %.0f ms\n", stop.count());
    timeHistory(gui, box);
    return 0;
}
