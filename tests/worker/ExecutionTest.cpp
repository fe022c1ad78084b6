#include "common/model/CodeText.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "support/Sandbox.h"
#include "worker/diagnosis/Repeatable.h"
#include "worker/execution/BuildLog.h"
#include "worker/execution/TimingSampler.h"
#include "worker/references/Comparison.h"
#include "worker/references/Filler.h"

#include <cmath>
#include <random>

using namespace kwb;
using namespace kwb::test;

namespace {

/// Gives the simulated time of a chunk, in milliseconds.
using Cost = std::function<double(const Chunk &)>;

/// Simulates one pass, and returns the time of each chunk in milliseconds.
std::vector<double> simulatePass(ChunkPlanner &planner, const Cost &cost)
{
    std::vector<double> times;
    for (planner.beginPass(); !planner.atEnd();) {
        const Chunk chunk = planner.next();
        planner.record(chunk, Milliseconds(times.emplace_back(cost(chunk))));
    }
    return times;
}

template <class T>
std::vector<T> filled(Scalar scalar, Fill fill, std::uint64_t seed, std::int64_t first,
                      std::size_t count)
{
    const BufferPlan plan{
        .name = "b", .type = DataType::fromScalar(scalar), .fill = std::move(fill)};
    std::vector<T> values(count);
    Filler(plan, seed).write(first, {reinterpret_cast<char *>(values.data()), count * sizeof(T)});
    return values;
}

/// Samples simulated passes until the sampler has enough. Pass 0 is the warm-up.
Timing sampled(std::optional<int> count, const std::function<double(int)> &timeOfPass)
{
    TimingSampler sampler(count);
    for (int pass = 0; sampler.wantsMore(); ++pass) {
        const Milliseconds time(timeOfPass(pass));
        sampler.add({{}, {{1, 0, 1, time}}, time, {}, 1}, time);
    }
    return sampler.timing();
}

} // namespace

/// Tests the parts of a measurement that need no device: chunking, sampling, fills and build logs.
class ExecutionTest : public QObject
{
    Q_OBJECT

private slots:
    void chunksCoverEachGroupOnceInOrder()
    {
        std::mt19937 random(6);
        const auto upTo = [&](unsigned most) {
            return static_cast<std::int64_t>(1 + random() % most);
        };
        for (int round = 0; round < 300; ++round) {
            const Extent groups{upTo(20), upTo(9), upTo(5)};
            ChunkPlanner planner({groups,
                                  Milliseconds(upTo(100)),
                                  Milliseconds(2000),
                                  upTo(4),
                                  upTo(8),
                                  {{{0, upTo(99), upTo(50)}, upTo(3)}}});
            for (int pass = 0; pass < 3; ++pass) {
                std::int64_t next = 0;
                bool inOrder = true;
                simulatePass(planner, [&](const Chunk &chunk) {
                    const auto &[origin, size] = chunk.box;
                    for (std::int64_t i = 0; i < chunk.groups(); ++i) {
                        const Extent at{origin[0] + i % size[0], origin[1] + i / size[0] % size[1],
                                        origin[2] + i / size[0] / size[1]};
                        inOrder = inOrder && at[0] < groups[0] && at[1] < groups[1] &&
                                  (at[2] * groups[1] + at[1]) * groups[0] + at[0] == next++;
                    }
                    return static_cast<double>(chunk.groups() * upTo(5));
                });
                QVERIFY(inOrder);
                QCOMPARE(next, volume(groups));
            }
        }
    }

    void chunksFollowACostThatGrows()
    {
        ChunkPlanner planner({{1'000'000, 1, 1}, Milliseconds(50), Milliseconds(2000), 132, 1056});
        const auto total = [](std::int64_t groups) {
            return 4000 * std::pow(static_cast<double>(groups) / 1e6, 1.5);
        };
        const auto times = simulatePass(planner, [&](const Chunk &c) {
            return 0.01 + total(c.first + c.groups()) - total(c.first);
        });
        QVERIFY(std::ranges::max(times) < 100);
        QVERIFY(times.size() < 95);
    }

    void aLaterPassDoesNotStartWithSmallChunks()
    {
        ChunkPlanner planner({{100'000, 1, 1}, Milliseconds(50), Milliseconds(2000), 2, 2});
        const Cost cost = [](const Chunk &chunk) {
            return 0.05 + 1e-4 * static_cast<double>(chunk.groups());
        };
        QVERIFY(simulatePass(planner, cost).size() > 5);
        QCOMPARE(simulatePass(planner, cost).size(), 1U);
    }

    void chunksDoNotShrinkBelowOneWave()
    {
        ChunkPlanner planner({{10'000, 1, 1}, Milliseconds(50), Milliseconds(2000), 100, 1000});
        const auto times = simulatePass(planner, [](const Chunk &chunk) {
            return 200.0 * static_cast<double>(ceilDiv(chunk.groups(), 1000));
        });
        QCOMPARE(times.size(), 12U);
    }

    /// The history stores whole nanoseconds. A stored run must not show 3.46 µs for a time that was
    /// shown as 3.45 µs during the run.
    void timesAreRoundedToWholeNanoseconds()
    {
        const Timing timing =
            sampled(2, [](int pass) { return pass == 1 ? 0.0034541 : 0.0034553; });
        QVERIFY(timing.samples == (std::vector{Milliseconds(0.003454), Milliseconds(0.003455)}));
        QVERIFY(timing.longestChunk == timing.kernel);
        QVERIFY(timing.kernel == timing.samples[0] || timing.kernel == timing.samples[1]);
    }

    void samplingFollowsItsProcedure()
    {
        const Timing steady = sampled({}, [](int pass) { return pass == 0 ? 500 : 9; });
        QCOMPARE(steady.samples.size(), TimingSampler::minQuietSamples);
        QCOMPARE(steady.kernel.count(), 9.0);
        QCOMPARE(sampled({}, [](int pass) { return 50 + 0.04 * pass; }).samples.size(), 3U);
        QCOMPARE(sampled({}, [](int pass) { return 50 + 0.06 * pass; }).samples.size(), 5U);

        const Timing noisy = sampled({}, [](int pass) { return 19 + pass % 3; });
        QCOMPARE(noisy.samples.size(), 20U);
        QVERIFY(std::abs(*noisy.noisePercent - 7.413) < 0.001);

        const Timing slow = sampled({}, [](int) { return 3000; });
        QCOMPARE(slow.samples.size(), 1U);
        QVERIFY(!slow.noisePercent);
        QCOMPARE(sampled(7, [](int pass) { return pass; }).kernel.count(), 4.0);
    }

    void aHugeLineNumberDoesNotOverflow()
    {
        QCOMPARE(originalLocation("#line 70000000000000000000000\n\n\n", 3).second,
                 std::int64_t{1} << 31);
    }

    void randomFillsDependOnSeedAndPositionOnly()
    {
        const Fill fill{FillKind::Random, {std::int64_t{10}}};
        const auto whole = filled<int>(Scalar::Int, fill, 1, 0, 1000);
        QCOMPARE(filled<int>(Scalar::Int, fill, 1, 600, 400),
                 std::vector(whole.begin() + 600, whole.end()));
        QVERIFY(filled<int>(Scalar::Int, fill, 2, 0, 1000) != whole);
        QCOMPARE(std::ranges::min(whole), 0);
        QCOMPARE(std::ranges::max(whole), 9);
        const auto [low, high] =
            std::ranges::minmax(filled<float>(Scalar::Float, fill, 1, 0, 10'000));
        QVERIFY(low >= 0 && low < 0.01 && high > 0.99 && high < 1);
        QCOMPARE(
            filled<int>(Scalar::Int, {FillKind::List, {std::int64_t{4}, std::int64_t{5}}}, 1, 1, 3),
            (std::vector{5, 0, 0}));
    }

    void indexFillsHaveTheirStructure()
    {
        const auto with = [](FillKind kind, std::vector<Number> values, std::size_t count) {
            return filled<int>(Scalar::Int, {kind, std::move(values)}, 1, 0, count);
        };
        const std::vector<int> starts = with(FillKind::Rising, {std::int64_t{3}}, 1001);
        QVERIFY(starts[0] == 0 && std::ranges::is_sorted(starts));
        QVERIFY(starts.back() >= 2997 && starts.back() <= 3000);

        std::vector<int> order = with(FillKind::Shuffled, {std::int64_t{1000}}, 1000);
        QVERIFY(!std::ranges::is_sorted(order));
        std::ranges::sort(order);
        QCOMPARE(order, with(FillKind::Iota, {std::int64_t{0}}, 1000));

        const auto lists = with(FillKind::Others, {std::int64_t{5}, std::int64_t{40}}, 200);
        for (int i = 0; i < 200; ++i)
            QVERIFY(lists[i] >= 0 && lists[i] < 5 && lists[i] != i / 40 && lists[i] != i % 5);
    }

    void comparisonHonoursItsTolerance()
    {
        const auto mismatches = [](std::vector<float> actual, std::vector<float> expected,
                                   std::optional<double> tolerance) {
            Comparison comparison(DataType::fromScalar(Scalar::Float), tolerance);
            comparison.add(0, {reinterpret_cast<char *>(actual.data()), 4 * actual.size()},
                           {reinterpret_cast<char *>(expected.data()), 4 * expected.size()});
            return comparison.mismatches();
        };
        QCOMPARE(mismatches({1000.001F, 1e-7F, NAN}, {1000, 0, NAN}, {}), 0);
        QCOMPARE(mismatches({1000.1F, NAN, 1}, {1000, 1, INFINITY}, {}), 3);
        QCOMPARE(mismatches({2e-9F}, {1e-9F}, {}), 1);
        QCOMPARE(mismatches({-0.0F}, {0}, 0), 1);
    }

    void readsEachCompilersLog()
    {
        for (const char *line :
             {"error: my dir/a.cl:9:18: no such thing", "my dir/a.cl:9:18: error: no such thing",
              "my dir/a.cl(9): error: no such thing", "<kernel>:4:1: fatal error: no such thing"}) {
            const Failure failure =
                buildFailure(std::string("a.cl:2:1: warning: hm\n") + line + "\n   ^\n",
                             "my dir/a.cl", "prelude\n#line 8 \"my dir/a.cl\"\neight\nnine\n");
            QCOMPARE(failure.findings.size(), 1U);
            QCOMPARE(q(failure.findings[0].file), "my dir/a.cl");
            QCOMPARE(*failure.findings[0].line, 9);
            QCOMPARE(q(failure.findings[0].message), "no such thing");
        }
        QCONTAINS(buildFailure("error: a.cl:1:2: call to '_cl_max' is ambiguous", "a.cl")
                      .findings.at(0)
                      .message,
                  "'max'");
        QCONTAINS(buildFailure("linker failed", "a.cl").findings.at(0).message, "linker failed");
    }

    void anExtensionThatTheDeviceLacksIsNamed()
    {
        const auto advice = [](const char *log) {
            return buildFailure(log, "a.cl").findings.at(0).advice;
        };
        QCONTAINS(advice("a.cl:1:26: warning: unsupported OpenCL extension "
                         "'cl_khr_int64_base_atomics' - ignoring\n"
                         "a.cl:9:1: error: call to 'atom_add' is ambiguous"),
                  "asks for cl_khr_int64_base_atomics, which this device lacks");
        QCONTAINS(advice("a.cl:2:1: error: use of type 'double' requires cl_khr_fp64 support"),
                  "asks for cl_khr_fp64, which");
        QCONTAINS(advice("a.cl:9:1: error: call to 'atom_add' is ambiguous"), "Correct the source");
    }

    void aMissingNameGetsOneMessageThatSaysWhereItComesFrom()
    {
        const auto adviceFor = [](const std::vector<std::string> &errors, const char *source) {
            std::string log;
            for (std::size_t i = 0; i < errors.size(); ++i)
                log += "a.cl:" + std::to_string(i + 1) + ":1: error: " + errors[i] + '\n';
            QStringList advice;
            for (const Finding &finding : buildFailure(log, "a.cl", source).findings)
                advice << q(fullAdvice(finding));
            return advice;
        };
        const QStringList real = adviceFor(
            {"unknown type name 'REAL'", "use of undeclared identifier 'REAL'", "expected ';'",
             "use of undeclared identifier 'sum'", "identifier \"TILE\" is undefined"},
            "#ifdef SINGLE\n#define REAL float\n#elif BITS == 64\ntypedef double REAL;\n#endif\n"
            "void f(REAL *a) { REAL t = 0, sum; REAL tile[TILE]; }");
        QCOMPARE(real.size(), 2);
        QCONTAINS(real[0], "--define SINGLE, or --define " + shellQuoted("BITS=VALUE"));
        QCONTAINS(real[1], "--define " + shellQuoted("TILE=VALUE"));
        QCONTAINS(adviceFor({"use of undeclared identifier 'sub_group_reduce_add'"}, "")[0],
                  "belongs to the extension cl_khr_subgroups");
        QCONTAINS(adviceFor({"use of undeclared identifier 'memory_scope_device'"}, "")[0],
                  "belongs to OpenCL C 2.0");
        QCONTAINS(adviceFor({"use of undeclared identifier 'my_sub_group_size'"}, "")[0],
                  "--define " + shellQuoted("my_sub_group_size=VALUE"));
        QCONTAINS(adviceFor({"unknown type name 'real'"},
                            "#ifdef cl_khr_fp64\ntypedef double real;\n#endif")[0],
                  "This device lacks cl_khr_fp64");
        const QStringList stop =
            adviceFor({"\"define BLOCK\"", "use of undeclared identifier 'BLOCK'"},
                      "#ifndef BLOCK\n#error \"define BLOCK\"\n#endif\nint a[BLOCK];");
        QCOMPARE(stop.size(), 1);
        QCONTAINS(stop[0], "--define " + shellQuoted("BLOCK=VALUE"));
        QCOMPARE(adviceFor({"use of undeclared identifier 'totl'", "expected ';'"}, "").size(), 2);
    }

    void anOutcomeThatRepeatsByChanceIsNotRepeatable()
    {
        int runs = 0;
        QVERIFY(!isRepeatable([&](bool) { return ++runs < 8 || runs % 2 == 0; }));
        runs = 0;
        QVERIFY(isRepeatable([&](bool) { return ++runs % 10 != 1; }));
    }
};

QTEST_GUILESS_MAIN(ExecutionTest)
#include "ExecutionTest.moc"
