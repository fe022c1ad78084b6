// Measures the window's responsiveness: the longest time for which the event loop is blocked during
// a run, how long Stop takes during a long kernel, and how quickly the History page lists and
// searches. If given a file name, the program instead saves the manual's screenshot there, with
// every device ticked.

#include "support/WindowFixture.h"

#include <QApplication>

#include <QTableView>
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
        longest = {std::max<Milliseconds>(longest.byClock, Clock::now() - last),
                   std::max(longest.working, threadTime() - lastWorked)};
        last = Clock::now();
        lastWorked = threadTime();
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

} // namespace

int main(int argc, char **argv)
{
    const QApplication application(argc, argv);
    const Sandbox box;
    WindowFixture gui(box);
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
