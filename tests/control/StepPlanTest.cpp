#include "common/model/StepFormula.h"
#include "control/reproducer/StepCode.h"
#include "control/results/JsonReader.h"
#include "control/results/JsonReport.h"
#include "control/scenario/Resolver.h"
#include "control/scenario/ScenarioReader.h"
#include "control/scenario/ScenarioWriter.h"
#include "control/scenario/StepSyntax.h"
#include "control/studies/Growth.h"
#include "control/studies/TimeoutTriage.h"
#include "support/Sandbox.h"

using namespace kwb;
using namespace kwb::test;

namespace {

Scenario scenarioWith(const std::string &top, const std::string &value = "1")
{
    return parseScenario("format = 1\nsource = 'k.cl'\n" + top + R"(
        [buffers]
        a = { type = "float", count = "n" }
        b = { type = "float", count = "n", spare = 3 }
        longer = { type = "float", count = "n + 1" }
        [[launch]]
        kernel = "k"
        args = ["a", "b", ")" +
                             value + "\"]",
                         "s.toml");
}

Plan planWith(const std::string &top, const std::string &value = "1")
{
    return resolve(scenarioWith(top, value), imaginaryDevice(), 100);
}

Failure failureInBatch(Status status, std::int64_t earliestStep)
{
    Failure failure = Failure::of(status, Stage::Launch, "It failed.", "");
    failure.earliestStep = earliestStep;
    return failure;
}

} // namespace

/// Tests time steps without a device: their notation, plans, retries and reports.
class StepPlanTest : public QObject
{
    Q_OBJECT

private slots:
    void valuesFollowTheStep()
    {
        const auto atStep7 = [](const std::string &top, const std::string &value) {
            return planOfStep(planWith(top, value), 7).launches[0].arguments[2].values;
        };
        using Values = std::vector<Number>;
        QCOMPARE(atStep7("", "n - step"), Values{93});
        QCOMPARE(atStep7("", "{1.5, 2^step, a.count}"), (Values{1.5, 128, 100}));
        QCOMPARE(atStep7("let = { T = 'U * 2', U = 'step + K', K = -1 }", "T - K"), Values{13});
        QCOMPARE(atStep7("", "step * 0.5"), Values{3.5});
        QCOMPARE(atStep7("", "25e-2 * (step + 1)"), Values{2.0});
        // A scenario that has its own 'step' keeps it.
        QCOMPARE(atStep7("let = { step = 3 }", "step"), Values{3});
        QCOMPARE(atStep7("defines = { step = 4 }", "step + 1"), Values{5});
    }

    void swappedBuffersGetTheSameRoom()
    {
        const Plan plan = planWith("steps = 'n / 2'\nswap = ['a', 'b']\nbytes = 8");
        QCOMPARE(plan.steps.count, 50);
        QCOMPARE(plan.buffers[0].bytes(), plan.buffers[1].bytes());
        QCOMPARE(plan.work.bytes, 400);
    }

    void isWrittenAndReadAgain()
    {
        Scenario scenario = scenarioWith("steps = 'n'\nswap = [['a', 'b']]");
        addSwap(scenario, "b, a"); // would undo the file's swap
        addSwap(scenario, "b,longer");
        QCOMPARE(stepsText(parseScenario(toToml(scenario, {}), "s.toml")),
                 "n steps, swapping a and b, then b and longer");
        QCOMPARE(stepsText(scenarioWith("steps = 'STEPS'\nlet.STEPS = 500\nswap = ['a', 'b']")),
                 "500 steps, swapping a and b");
    }

    void mistakesAreNamed_data()
    {
        QTest::addColumn<QString>("top");
        QTest::addColumn<QString>("value");
        QTest::addColumn<QString>("message");
        const auto row = [](const char *top, const char *value, const char *message) {
            QTest::newRow(message) << top << value << message;
        };
        row("steps = 0", "1", "s.toml:3: steps: there must be at least 1");
        row("steps = 'n - 100'", "1", "is 0, but must be at least 1");
        row("steps = 'step'", "1", "s.toml:3: steps: 'step' has a value only in");
        row("", "local(step)", "launch of 'k': 'step' has a value only in");
        row("swap = ['a']", "1", "s.toml:3: a swap names two buffers");
        row("swap = ['a', 'a']", "1", "'a' cannot be swapped with itself");
        row("swap = ['a', 'longr']", "1", "did you mean 'longer'");
        row("swap = ['a', 'longer']", "1", "'longer' is a buffer of 101 elements of type float");
        row("let = { A = 'B + step', B = 'A' }", "A", "depends on itself");
        row("", "1 + step * 0.5", "a decimal like 0.5 must stand alone");
    }

    void mistakesAreNamed()
    {
        QFETCH(QString, top);
        QFETCH(QString, value);
        QFETCH(QString, message);
        QCONTAINS(errorOf([&] { planWith(top.toStdString(), value.toStdString()); }), message);
    }

    void formulasBecomeCode()
    {
        QCOMPARE(stepFormulaCode("-2^step^2 - -1k"),
                 "-step_power(2LL, step_power(step, 2LL)) - -1000LL");
        QCOMPARE(stepFormulaCode("min (step,3)**(step--1)"),
                 "step_power(step_min(step,3LL), (step- -1LL))");
        QCOMPARE(stepFormulaCode("0.5 * (step)"), "double((step)) * 0.5");
    }

    void aCrashThatDoesNotRecurStillCounts()
    {
        TimeoutTriage triage(imaginaryDevice(), {0, planWith("steps = 900")});
        QVERIFY(!triage.handleReply(failureInBatch(Status::Crash, 512)));
        QCOMPARE(std::get<Measure>(triage.task().request).options.singleStepsFrom, 512);
        const Point point = *triage.handleReply(Point{100, Status::Ok, Timing()});
        QCOMPARE(point.status, Status::Crash);
        QCONTAINS(point.findings[0].message, "at step 512 or later. It did not happen again");
    }

    void aSlowBatchOfShortStepsIsNoTimeout()
    {
        TimeoutTriage triage(imaginaryDevice(), {0, planWith("steps = 900")});
        QVERIFY(!triage.handleReply(failureInBatch(Status::Timeout, 512)));
        QCOMPARE(triage.handleReply(Point{100, Status::Ok, Timing()})->status, Status::Ok);
    }

    void theWatchdogForecastIsForOneStep()
    {
        std::vector<Point> points;
        for (const std::int64_t n : {1000, 10'000, 100'000, 1'000'000}) {
            const Milliseconds time(static_cast<double>(n) / 10);
            points.push_back({n, Status::Ok, Timing{.kernel = time, .launches = {{"k", time}}}});
            points.back().steps = {.count = 1000};
        }
        QVERIFY(std::abs(forecast(points, Milliseconds(2000))->n - 20'000'000) < 200'000);
    }

    void theHistoryOfBuffersSurvivesJson()
    {
        Point point{100, Status::NonFiniteOutput};
        point.findings = {{.kind = "non-finite-output", .step = 3}};
        point.steps = {4, 2, {{"b", {{-1.5, 1e300, 0}, {std::nullopt, std::nullopt, 100}}, 3}}};
        const Point read = pointFromJson(toJson(point));
        QCOMPARE(read.findings, point.findings);
        QCOMPARE(read.steps->buffers.at(0).samples.at(0).max, 1e300);
        QCOMPARE(toJson(read), toJson(point));
    }
};

QTEST_GUILESS_MAIN(StepPlanTest)
#include "StepPlanTest.moc"
