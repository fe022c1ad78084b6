#include "control/studies/Limit.h"
#include "control/results/JsonValues.h"
#include "control/results/Summary.h"
#include "control/scenario/DeviceChoice.h"
#include "control/scenario/SettingParsers.h"
#include "control/scheduler/ResetPacer.h"
#include "control/studies/Studies.h"
#include "support/Sandbox.h"

#include <cmath>
#include <random>

using namespace kwb;
using namespace kwb::test;
using namespace std::chrono_literals;

namespace {

Point timedPoint(std::int64_t n, double ms, Status status = Status::Ok)
{
    return {n, status, Timing{.kernel = Milliseconds(ms), .longestChunk = Milliseconds(ms)}};
}

Failure failure(Status status, Stage stage = Stage::Launch)
{
    return Failure::of(status, stage, "failed", "");
}

/// Runs a limit search to its end, with `answer` in place of a worker, and keeps the outcome.
struct Search {
    Search(const char *range, const std::function<Reply(std::int64_t)> &answer,
           std::optional<Status> targetStatus = {})
        : setup{builtIns().open("square/basic"),
                {imaginaryDevice()},
                Range::parse(*range ? range : "1000")}
    {
        setup.targetStatus = targetStatus;
        setup.setKind(StudyKind::Limit, *range != '\0');
        const std::shared_ptr<Study> study = makeStudy(setup);
        while (const auto task = study->next({})) {
            const auto &request = std::get<Measure>(task->request);
            const Reply reply = answer(request.plan.n);
            failures += std::holds_alternative<Failure>(reply) ? 1 : 0;
            unchunked = unchunked && !request.options.chunk;
            study->report({}, reply, {});
        }
        for (const SeriesPoint &each : study->takeFinished())
            series.points.push_back(each.point);
        limit = Limit::fromPoints(series.points, setup);
    }

    std::string summary() const { return summaryOf(series, setup); }

    Setup setup;
    Series series;
    Limit limit;
    int failures = 0;
    bool unchunked = true;
};

/// A fake worker that fails for every n from `first` on.
auto failingFrom(std::int64_t first, Status status)
{
    return [=](std::int64_t n) { return n >= first ? Reply(failure(status)) : timedPoint(n, 0.1); };
}

} // namespace

/// The limit search and the pacing of driver resets, without processes.
class LimitTest : public QObject
{
    Q_OBJECT

private slots:
    void aRepeatableFailureIsFoundExactlyWithFewFailures()
    {
        std::mt19937 random(1);
        int failures = 0;
        for (int round = 0; round < 100; ++round) {
            const auto first = static_cast<std::int64_t>(2 + random() % 999'999);
            const Search search(
                "1:1e6", failingFrom(first, round % 2 == 0 ? Status::Crash : Status::Timeout));
            QVERIFY(search.limit.isExact() && search.unchunked);
            QCOMPARE(search.limit.firstFailing->n, first);
            failures += search.failures;
        }
        // Plain bisection would fail about 12 times in each of the 100 searches.
        QVERIFY(failures < 800);
    }

    void limitsAtTheEndsOfTheRangeAreReported()
    {
        QCONTAINS(Search("10:1000", failingFrom(5, Status::Crash)).summary(), "already at n = 10");
        QCONTAINS(Search("10:1000", failingFrom(1001, Status::Crash)).summary(),
                  "No failure up to n = 1,000");
        QCONTAINS(Search("10:1000", failingFrom(1000, Status::Crash)).summary(),
                  "exactly n = 1,000");
        QCONTAINS(Search("1000", failingFrom(7, Status::Crash)).summary(), "exactly n = 7");
        QCOMPARE(Search("10:1000", failingFrom(0, Status::BuildError)).failures, 1);
    }

    void aDefaultRangeIsOpenUpToHalfTheMemory()
    {
        QCOMPARE(Search("", failingFrom(77'777'777, Status::Crash)).limit.firstFailing->n,
                 77'777'777);
        const Search none("", failingFrom(std::int64_t{1} << 60, Status::Crash));
        QVERIFY(!none.limit.firstFailing);
        QVERIFY(4 * none.limit.lastPassing->n <= imaginaryDevice().memoryBytes / 2);
    }

    void aTimingDependentLimitIsABandWithRates()
    {
        std::mt19937 random(2);
        for (const double noise : {0.001, 0.05}) {
            for (const double exponent : {1.0, 1.5, 3.0}) {
                std::normal_distribution<double> factor(1, noise);
                const Search search("1e3:1e9", [&](std::int64_t n) {
                    const double ms = 0.01 + 2000 *
                                                 std::pow(static_cast<double>(n) / 2e8, exponent) *
                                                 factor(random);
                    return ms > 2000 ? Reply(failure(Status::Timeout)) : timedPoint(n, ms);
                });
                QVERIFY(search.limit.isBand);
                QVERIFY(std::abs(static_cast<double>(search.limit.firstFailing->n) / 2e8 - 1) <
                        0.03 + 2 * noise);
                QVERIFY(search.failures <= (noise < 0.01 ? 4 : 10));
                QCONTAINS(search.summary(), "matter of timing");
                QCONTAINS(search.summary(), "Runs that failed: 0 of ");
            }
        }
    }

    void aFailureByChanceIsNotCalledExact()
    {
        int run = 0;
        const Search search("1:1e6", [&](std::int64_t n) {
            return timedPoint(n, 1,
                              n > 5000 && (n > 20'000 || ++run % 2 == 0) ? Status::WrongResult
                                                                         : Status::Ok);
        });
        QCONTAINS(search.summary(), "matter of chance");
        QVERIFY(search.limit.firstFailing->n > 5000 && search.limit.lastPassing->n < 20'000);
    }

    void aTargetStatusIgnoresOtherFailures()
    {
        const auto answer = [](std::int64_t n) -> Reply {
            if (n >= 500'000)
                return failure(Status::OutOfMemory);
            return n >= 300'000 ? Reply(failure(Status::Crash))
                                : timedPoint(n, 1, Status::WrongResult);
        };
        QCOMPARE(Search("1:1e7", answer).limit.firstFailing->n, 1);
        QCOMPARE(Search("1:1e7", answer, Status::Crash).limit.firstFailing->n, 300'000);
        const Search hidden("1:1e7", answer, Status::Timeout);
        QCONTAINS(hidden.summary(), "No timeout up to n = 2");
        QCONTAINS(hidden.summary(), "ends in crash instead");
    }

    void atMostFourResetsHappenInAMinute()
    {
        ResetPacer pacer;
        ResetPacer::Time now;
        pacer.record(failure(Status::Crash, Stage::Build), now);
        pacer.record(failure(Status::OutOfMemory), now);
        std::vector<ResetPacer::Time> resets;
        for (int launch = 0; launch < 20; ++launch) {
            now += 1s;
            QCOMPARE(pacer.pause(now) == 0s, launch < 4 || now - resets[launch - 4] >= 61s);
            now += std::chrono::ceil<std::chrono::milliseconds>(pacer.pause(now));
            pacer.record(failure(Status::Timeout), resets.emplace_back(now));
        }
        for (std::size_t i = 4; i < resets.size(); ++i)
            QVERIFY(resets[i] - resets[i - 4] > 60s);

        Device device = imaginaryDevice();
        device.hasWatchdog.reset();
        QCOMPARE(Task::forDevice(device, {}).resettableDeviceId, device.id());
        device.hasWatchdog = false;
        QVERIFY(Task::forDevice(device, {}).resettableDeviceId.empty());
    }

    void processesCountEachOthersResets()
    {
        const QTemporaryDir temporary;
        const std::filesystem::path folder = temporary.filePath("resets").toStdString();
        const Tdr strict{.limitCount = 3, .limitTime = 100s};
        const ResetPacer::Time start = ResetPacer::now();
        ResetPacer(strict, folder).record(failure(Status::Timeout), start);
        ResetPacer pacer(strict, folder);
        QCOMPARE(pacer.pause(start + 1s).count(), 0.0);
        ResetPacer(strict, folder).record(failure(Status::Crash), start + 5s);
        QCOMPARE(pacer.pause(start + 6s).count(), 95'000.0);
        QCOMPARE(ResetPacer(strict, folder).pause(start + 100s).count(), 1000.0);
        QCOMPARE(ResetPacer(strict, folder).pause(start + 106s).count(), 0.0);
        QVERIFY(std::filesystem::is_empty(folder));
    }

    void theRegistryIsReadAsWindowsReadsIt()
    {
        const auto read = [](const std::map<std::string, std::uint32_t> &values) {
            return Tdr::fromRegistry([&](const char *name) {
                return values.contains(name) ? std::optional(values.at(name)) : std::nullopt;
            });
        };
        QVERIFY((read({}) == Tdr{2s, 5, 60s}));
        QVERIFY((read({{"TdrDelay", 8}, {"TdrLimitCount", 9}, {"TdrLimitTime", 30}}) ==
                 Tdr{8s, 9, 30s}));
        QVERIFY(!read({{"TdrLevel", 0}, {"TdrDelay", 8}}));
        QCOMPARE(read({{"TdrLevel", 1}})->limitCount, 0);
    }

    void defaultsAndForecastsFollowTheTdrDelay()
    {
        Device elsewhere = imaginaryDevice();
        elsewhere.hasWatchdog = false;
        Device cpu = elsewhere;
        cpu.tdr = {8s};
        Device gpu = cpu;
        gpu.hasWatchdog = true;
        const auto automatic = [](const std::vector<Device> &devices) {
            return parseWatchdog("auto", devices)->count();
        };
        QCOMPARE(automatic({elsewhere}), 2000.0);
        QCOMPARE(automatic({cpu}), 8000.0);
        QCOMPARE(automatic({elsewhere, cpu, gpu}), 7200.0);
        QCOMPARE(forecastLimit(gpu, 7200ms)->count(), 8000.0);
        QCOMPARE(forecastLimit(gpu, std::nullopt)->count(), 8000.0);
        QCOMPARE(forecastLimit(gpu, 300ms)->count(), 300.0);
        QVERIFY(!forecastLimit(cpu, std::nullopt));
        QCONTAINS(deviceDetails(gpu), "Windows resets this device after 8 s");
        QVERIFY(Task::forDevice(gpu, {}).tdr && !Task::forDevice(cpu, {}).tdr);
        QVERIFY(fromJson<Device>(json(gpu)).tdr == gpu.tdr);
        gpu.tdr->delay = 1h;
        QCOMPARE(automatic({gpu}), 60'000.0);
    }

    void aSearchThatResetsTheGpuAsksFirst()
    {
        Device device = imaginaryDevice();
        device.hasWatchdog = true;
        const auto question = [&](std::optional<Milliseconds> watchdog) -> std::string {
            try {
                refuseResets({&device, 1}, watchdog);
            } catch (const InputError &error) {
                return error.what();
            }
            return "";
        };
        QVERIFY(question(2s).empty());
        device.tdr.emplace();
        QCONTAINS(question(1800ms), "after 2 s Windows resets");
        QCONTAINS(question(std::nullopt),
                  "kwb limit --allow-resets, or kwb limit --watchdog 500ms");
        QVERIFY(question(500ms).empty());
        device.hasWatchdog = false;
        QVERIFY(question(2s).empty());
    }
};

QTEST_GUILESS_MAIN(LimitTest)
#include "LimitTest.moc"
