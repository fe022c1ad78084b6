#include "control/studies/Sweep.h"
#include "common/model/Remedies.h"
#include "control/studies/Growth.h"
#include "support/Sandbox.h"

#include <cmath>
#include <random>

using namespace kwb;
using namespace kwb::test;

namespace {

Point timedPoint(std::int64_t n, double ms)
{
    return {n, Status::Ok,
            Timing{.kernel = Milliseconds(ms), .launches = {{"k", Milliseconds(ms)}}}};
}

Failure failure(Status status, std::optional<Overrun> overrun = {})
{
    Failure result = Failure::of(status, Stage::Launch, "failed", "");
    result.overrun = overrun;
    return result;
}

Sweep sweepOver(const char *range, int devices = 1)
{
    return Sweep({builtIns().open("square/basic"), std::vector(devices, imaginaryDevice()),
                  Range::parse(range)});
}

/// Runs the sweep to its end, with `answer` in place of a worker.
std::vector<SeriesPoint> runToEnd(Sweep sweep, const std::function<Reply(const Measure &)> &answer)
{
    while (const auto task = sweep.next({}))
        sweep.report({}, answer(std::get<Measure>(task->request)), Milliseconds(1));
    return sweep.takeFinished();
}

QString statuses(const std::vector<SeriesPoint> &points)
{
    QStringList names;
    for (const SeriesPoint &each : points)
        names << QString::fromUtf8(nameOf(each.point.status));
    return names.join(' ');
}

/// A fake worker that fails at the given sizes, and otherwise takes n / 1000 milliseconds.
auto failingAt(const std::vector<std::int64_t> &sizes, Status status)
{
    return [=](const Measure &request) -> Reply {
        if (std::ranges::count(sizes, request.plan.n) > 0)
            return failure(status);
        return timedPoint(request.plan.n, static_cast<double>(request.plan.n) / 1000);
    };
}

} // namespace

/// The sweep's skips, retries and estimates, and the fit of its times, without processes.
class SweepTest : public QObject
{
    Q_OBJECT

private slots:
    void continuesAfterAFailureThatMayNotRecur()
    {
        QCOMPARE(statuses(runToEnd(sweepOver("1:4:+1"), failingAt({2, 3}, Status::Crash))),
                 "ok crash crash ok");
        QCOMPARE(statuses(runToEnd(sweepOver("1:3:+1"), failingAt({2}, Status::Timeout))),
                 "ok timeout ok");
    }

    void skipsSizesThatWouldFailToo()
    {
        QCOMPARE(statuses(runToEnd(sweepOver("1:4:+1"), failingAt({2, 3}, Status::Timeout))),
                 "ok timeout timeout skipped");
        QCOMPARE(
            statuses(runToEnd(sweepOver("1e4:1e8:x10"), failingAt({10'000'000}, Status::Timeout))),
            "ok ok ok timeout skipped");
        QCOMPARE(statuses(runToEnd(sweepOver("[5, 6, 4]"), failingAt({5}, Status::OutOfMemory))),
                 "out-of-memory skipped ok");
        QCOMPARE(statuses(runToEnd(sweepOver("[5, 4]"), failingAt({5}, Status::BuildError))),
                 "build-error skipped");
    }

    void anOverrunIsNarrowedDownToItsGroup()
    {
        constexpr std::int64_t hungGroup = 777'777;
        int attempts = 0;
        const auto points = runToEnd(sweepOver("1"), [&](const Measure &request) {
            ++attempts;
            const std::int64_t size =
                request.options.caps.empty() ? 1'000'000 : request.options.caps.back().maxGroups;
            return failure(Status::Timeout,
                           Overrun{{0, hungGroup / size * size, size}, 1'000'000, true});
        });
        QCOMPARE(attempts, 6); // the last attempt is the whole launch
        QCOMPARE(statuses(points), "timeout");
        QCOMPARE(q(points[0].point.findings.back().kind), "unsplittable");
        QCONTAINS(points[0].point.findings.back().message, "777,777");
    }

    void unsplittableAdvisesPausingOnlyWhereItWouldWork()
    {
        for (const bool pausable : {true, false}) {
            const auto points = runToEnd(sweepOver("1"), [&](const Measure &) {
                return failure(Status::Timeout, Overrun{{0, 0, 1}, 1, true, true, pausable});
            });
            QCOMPARE(q(fullAdvice(points[0].point.findings.back())).contains("--pause on"),
                     pausable);
        }
    }

    void aGroupThatEndsOnlyInTheWholeLaunchWaitsForOthers()
    {
        const auto verdict = [](double wholeMs) {
            const auto points = runToEnd(sweepOver("1"), [&](const Measure &request) -> Reply {
                if (request.options.chunk)
                    return failure(Status::Timeout, Overrun{{0, 0, 1}, 8, true});
                return Point{.timing = Timing{.launches = {{"k", Milliseconds(wholeMs)}}}};
            });
            return q(points[0].point.findings.back().kind);
        };
        QCOMPARE(verdict(3), "groups-wait");
        QCOMPARE(verdict(1900), "unsplittable");
    }

    void cancellingGivesEachPointOneResult()
    {
        Sweep sweep = sweepOver("1:2:+1", 2);
        sweep.next({});
        sweep.report({}, timedPoint(1, 1), Milliseconds(1));
        sweep.next({});
        sweep.cancel();
        const auto points = sweep.takeFinished();
        QCOMPARE(statuses(points), "ok cancelled cancelled cancelled");
        QCOMPARE(points[1].series, 1);
        QCOMPARE(points[2].point.n, 2);
        QVERIFY(!sweep.next({}));
    }

    void anOpenRangeEndsAtASecondOrHalfTheMemory()
    {
        QCOMPARE(runToEnd(sweepOver("1024:auto"), failingAt({}, Status::Ok)).back().point.n,
                 1 << 20);
        Device small = imaginaryDevice();
        small.memoryBytes = 1 << 20;
        const auto points =
            runToEnd(Sweep({builtIns().open("square/basic"), {small}, Range::parse("auto")}),
                     failingAt({}, Status::Ok));
        QCOMPARE(points.back().point.n, 1 << 17);
    }

    void timeLeftFollowsTheGrowth()
    {
        Sweep sweep = sweepOver("[100, 200, 400, 800]");
        sweep.next({});
        QVERIFY(!sweep.progress({}, {}, {}).timeLeft);
        sweep.report({}, timedPoint(100, 1000), Milliseconds(1000));
        sweep.next({});
        sweep.report({}, timedPoint(200, 4000), Milliseconds(4000));
        sweep.next({});
        QCOMPARE(std::llround(sweep.progress({}, {}, Milliseconds(6000)).timeLeft->count()),
                 10'000 + 64'000);
    }

    void fitsAnyPowerThroughOverheadAndNoise()
    {
        std::mt19937 random(5);
        std::normal_distribution<double> noise(1, 0.02);
        for (const double exponent : {0.5, 1.0, 1.37, 2.0, 3.0}) {
            const auto timeAt = [&](double n) {
                return 0.5 + 200 * std::pow(n / 0x1p24, exponent);
            };
            std::vector<Point> points;
            for (std::int64_t n = 16; n <= 1 << 24; n *= 2)
                points.push_back(timedPoint(n, timeAt(static_cast<double>(n)) * noise(random)));
            QVERIFY(std::abs(fitGrowth(points)->exponent - exponent) < 0.06);
            QVERIFY(std::abs(timeAt(static_cast<double>(forecast(points, Milliseconds(2000))->n)) /
                                 2000 -
                             1) < 0.12);
        }
    }

    void aCacheCliffIsNotTakenForOverhead()
    {
        std::vector<Point> points;
        for (const double time : {0.043, 0.3, 1.47, 12.8, 157.0, 3300.0})
            points.push_back(timedPoint(32 << points.size(), time));
        const Growth growth = fitGrowth(points).value();
        QVERIFY(growth.overhead.count() <= 0.043);
        QVERIFY(std::abs(growth.exponent - std::log2(3300 / 1.47) / 3) < 0.05);
    }

    void givesNoForecastFromPoorData()
    {
        const auto forecastOf = [](std::initializer_list<double> times) {
            std::vector<Point> points;
            for (const double time : times)
                points.push_back(timedPoint(1000 << points.size(), time));
            return forecast(points, Milliseconds(2000));
        };
        QVERIFY(forecastOf({1, 2, 4}));
        QVERIFY(!forecastOf({1, 4}));
        QVERIFY(!forecastOf({5, 5.1, 4.9, 5.2}));
        QVERIFY(!forecastOf({5, 5, 5, 50}));
        QVERIFY(!forecastOf({1, 30, 2, 9, 40}));
    }
};

QTEST_GUILESS_MAIN(SweepTest)
#include "SweepTest.moc"
