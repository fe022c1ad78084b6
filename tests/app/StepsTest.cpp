#include "common/data/Blobs.h"
#include "common/model/Text.h"
#include "control/scenario/Resolver.h"
#include "control/scenario/ScenarioReader.h"
#include "control/scheduler/Worker.h"
#include "support/DeviceFixture.h"

#include <cmath>

using namespace kwb;
using namespace kwb::test;

namespace {

/// Adds the step's number, so `out` holds 0 + 1 + ... + (steps - 1) if the swaps are right.
constexpr const char *addStep = R"(
    KERNEL add(GLOBAL const int *in, GLOBAL int *out, int k) { out[ID] = in[ID] + k; }
    KERNEL same(GLOBAL const int *in, GLOBAL int *out, int k) { out[ID] = k + in[ID]; }
    KERNEL late(GLOBAL const int *in, GLOBAL int *out, int k) { out[ID] = in[ID] + k + (k == 700); })";
constexpr const char *addStepBody = R"(
    steps = 1000
    swap = ["in", "out"]
    [buffers]
    in = { type = "int", count = "n", fill = "iota" }
    out = { type = "int", count = "n" }
    [[launch]]
    kernel = "add"
    args = ["in", "out", "k = step"]
    [results]
    in = { buffer = "in", index = 5 }
    out = { buffer = "out", index = 5 }
)";

/// The line of tests/cases/steps/heat.h that computes the new value.
constexpr int heatLine = 25;

QString heatScenario()
{
    return qEnvironmentVariable("KWB_TEST_CASES") + "/steps/heat.toml";
}

} // namespace

/// Tests time steps on a real device: swaps, the history of the buffers, and failures at late
/// steps.
class StepsTest : public DeviceFixture
{
    Q_OBJECT

private slots:
    void swapsBetweenStepsAndNotAfterTheLast_data();
    void swapsBetweenStepsAndNotAfterTheLast();
    void rotatesThreeBuffersThroughTwoLaunches();
    void followsValuesOfEveryType_data();
    void followsValuesOfEveryType();
    void swapsImages();
    void aStructMemberFollowsTheStep();
    void findsANanThatVanishes();
    void anInfiniteStartValueIsNoBadStep();
    void diagnosesTheFirstBadStep();
    void searchesAgainIfTheBadStepMoves();
    void aCleanDiagnosisNamesItsSteps();
    void namesTheStepOfACrash();
    void namesTheStepOfATimeout();
    void namesTheStepAtWhichAnArgumentFails();
    void checksAndTuningRunAllSteps();
    void tunesHowMuchOneStepDoes();
    void keepsLittleOfManySteps();
    void saysWhichValuesWereGuessed();
    void saysThatAGuessedStepStandsStill();

private:
    /// A scenario with one buffer `x` of n elements, and one launch of k(x, step).
    QString inPlace(const QByteArray &code, const QByteArray &buffer, int steps) const
    {
        return writeScenario(m_box, m_api, code,
                             "steps = " + QByteArray::number(steps) +
                                 "\n[buffers]\nx = { count = 'n', " + buffer +
                                 " }\n[[launch]]\nkernel = 'k'\nargs = ['x', 's = step']\n");
    }

    Sandbox m_box;
};

void StepsTest::swapsBetweenStepsAndNotAfterTheLast_data()
{
    QTest::addColumn<int>("steps");
    for (const int steps : {1, 2, 3, 1000})
        QTest::addRow("%d", steps) << steps;
}

void StepsTest::swapsBetweenStepsAndNotAfterTheLast()
{
    QFETCH(int, steps);
    // Each of several samples must start from the initial contents.
    const auto kwb = study("run", writeScenario(m_box, m_api, addStep, addStepBody), "128",
                           {"--steps", QString::number(steps), "--samples", "2"});
    QCOMPARE(kwb->statuses(), "ok");
    const int sum = 5 + steps * (steps - 1) / 2;
    QCOMPARE(kwb->point()["results"]["out"].toInt(), sum);
    QCOMPARE(kwb->point()["results"]["in"].toInt(), sum - (steps - 1));
    QVERIFY(kwb->point()["chunks"].toInt() >= steps);
    QCOMPARE(kwb->point()["steps"]["count"].toInt(1), steps);
}

void StepsTest::rotatesThreeBuffersThroughTwoLaunches()
{
    const auto kwb = run(writeScenario(m_box, m_api, R"(
        KERNEL sum(GLOBAL const u64 *a, GLOBAL const u64 *b, GLOBAL u64 *c) { c[ID] = a[ID] + b[ID]; }
        KERNEL note(GLOBAL const u64 *c, GLOBAL float *log, int at, float t) { log[at] = c[0] % 10 + t; })",
                                       R"(
        steps = "n"
        swap = [["a", "b"], ["b", "c"]]
        let = { NEXT = "step + 1" }
        [buffers]
        a = { type = "ulong", count = 1 }
        b = { type = "ulong", count = 1, fill = 1 }
        c = { type = "ulong", count = 1 }
        log = { type = "float", count = "n + 1" }
        [[launch]]
        kernel = "sum"
        global = [1]
        args = ["a", "b", "c"]
        [[launch]]
        kernel = "note"
        global = [1]
        args = ["c", "log", "NEXT", "step * 0.25"]
        [results]
        fibonacci = { buffer = "c" }
        logged = { buffer = "log", index = "n - 1" })"),
                         "59");
    QCOMPARE(kwb->statuses(), "ok");
    QCOMPARE(kwb->point()["results"]["fibonacci"].toInteger(), 1'548'008'755'920); // the 60th
    QCOMPARE(kwb->point()["results"]["logged"].toDouble(), 1 + 57 * 0.25); // the 59th ends in 1
    for (const int launch : {0, 1})
        QVERIFY(kwb->point()["launches"][launch]["ms"].toDouble() > 0);
}

void StepsTest::followsValuesOfEveryType_data()
{
    QTest::addColumn<QByteArray>("type");
    QTest::addColumn<QByteArray>("code");
    QTest::addColumn<double>("low");
    const auto row = [](const char *type, const QByteArray &cType, const QByteArray &statement,
                        double low) {
        QTest::newRow(type) << QByteArray(type)
                            << "KERNEL k(GLOBAL " + cType +
                                   " *x, int s) { const int v = ID == 7 ? " +
                                   QByteArray::number(low) + " : ID == 99999 ? s + 4 : 3; " +
                                   statement + " }"
                            << low;
    };
    row("char", "signed char", "x[ID] = v;", -100);
    row("ushort", "unsigned short", "x[ID] = v;", 2);
    row("long", "long", "x[ID] = v;", -100);
    row("double", "double", "x[ID] = v;", -100);
    row("float2", "float2", "x[ID].x = 3; x[ID].y = v;", -100);
    // Only the floating-point member of a struct counts.
    row("Cell", "struct __attribute__((packed)) Cell { char tag; float value; }",
        "x[ID].tag = 120; x[ID].value = v;", -100);
}

void StepsTest::followsValuesOfEveryType()
{
    QFETCH(QByteArray, type);
    QFETCH(QByteArray, code);
    QFETCH(double, low);
    if (type == "double" && !hasDouble())
        QSKIP(noDouble);
    const QByteArray cell = "struct __attribute__((packed)) Cell { char tag; float value; }";
    if (code.contains(cell))
        code = cell + ";\n" + code.replace(cell, "struct Cell");
    const QString scenario = inPlace(code, "type = '" + type + "'", 20);
    m_box.write("k.toml", m_box.read("k.toml") + R"([structs.Cell]
        size = 5
        fields = [{ name = "tag", type = "char", offset = 0 },
                  { name = "value", type = "float", offset = 1 }])");
    const auto kwb = run(scenario, "160000");
    QCOMPARE(kwb->statuses(), "ok");
    const QJsonValue history = kwb->point()["steps"]["buffers"][0];
    for (const int step : {0, 1, 19}) {
        QCOMPARE(history["min"][step].toDouble(), low);
        QCOMPARE(history["max"][step].toDouble(), step + 4.0);
        QCOMPARE(history["non_finite"][step].toInt(-1), 0);
    }
}

void StepsTest::swapsImages()
{
    const char *openCl = R"(
        KERNEL k(read_only image2d_t from, write_only image2d_t to) {
            const int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(to, at, read_imagef(from, at) * (at.x == 3 && at.y == 2 ? 2.0f : 1.0f));
        })";
    const char *cuda = R"(
        KERNEL k(cudaTextureObject_t from, cudaSurfaceObject_t to) {
            const int x = ID, y = blockIdx.y * blockDim.y + threadIdx.y;
            surf2Dwrite(tex2D<float>(from, x, y) * (x == 3 && y == 2 ? 2.0f : 1.0f), to, 4 * x, y);
        })";
    const QString scenario = writeScenario(m_box, m_api, m_api == Api::Cuda ? cuda : openCl, R"(
        steps = 200
        swap = ["from", "to"]
        [buffers]
        from = { image = "2d", size = [16, 8], format = "r-float", fill = 1 }
        to = { image = "2d", size = [16, 8], format = "r-float" }
        [[launch]]
        kernel = "k"
        global = [16, 8]
        args = ["from", "to"])");
    const auto kwb = run(scenario, "1");
    QCOMPARE(kwb->statuses(), "non-finite-output");
    QCOMPARE(kwb->point()["findings"][0]["step"].toInt(), 127); // 2^128 is beyond a float
    QCOMPARE(kwb->point()["findings"][0]["index"].toInt(), 2 * 16 + 3);
    QCOMPARE(kwb->point()["steps"]["buffers"][0]["max"][9].toDouble(), 1024.0);
    QCOMPARE(kwb->point()["steps"]["buffers"][0]["min"][9].toDouble(), 1.0);
}

void StepsTest::aStructMemberFollowsTheStep()
{
    const char *code = R"(
        typedef struct { int scale; int count; } Clock;
        KERNEL k(GLOBAL const int *in, GLOBAL int *out, Clock clock) {
            out[ID] = in[ID] + clock.scale * clock.count;
        })";
    const auto kwb =
        run(writeScenario(m_box, m_api, code,
                          QByteArray(addStepBody)
                              .replace("\"add\"", "'k'")
                              .replace("k = step", "clock.scale = 2\", \"clock.count = step")),
            "64");
    QCOMPARE(kwb->statuses(), "ok");
    QCOMPARE(kwb->point()["results"]["out"].toInt(), 5 + 1000 * 999);
}

void StepsTest::findsANanThatVanishes()
{
    const auto kwb = run(
        inPlace(
            "KERNEL k(GLOBAL float *x, int s) { x[ID] = sqrt(s == 1234 && ID == 77 ? -1.0f : 4); }",
            "type = 'float'", 2000),
        "256");
    QCOMPARE(kwb->statuses(), "non-finite-output");
    const QJsonValue finding = kwb->point()["findings"][0];
    QCOMPARE(finding["step"].toInt(), 1234);
    QCOMPARE(finding["index"].toInt(), 77);
    QCONTAINS(finding["message"].toString(), "After the last step the buffer holds none.");
    const QJsonValue steps = kwb->point()["steps"];
    QCOMPARE(steps["steps_per_sample"].toInt(), 4);
    QCOMPARE(steps["buffers"][0]["non_finite"][1234 / 4].toInt(), 1);
    QCOMPARE(steps["buffers"][0]["non_finite"][1234 / 4 + 1].toInt(-1), 0);
}

void StepsTest::anInfiniteStartValueIsNoBadStep()
{
    const QString scenario = inPlace("KERNEL k(GLOBAL float *x, int s) { if (ID == s) x[ID] = s; }",
                                     "type = 'float', fill = 'inf'", 64);
    const auto kwb = run(scenario, "64");
    QCOMPARE(kwb->statuses(), "ok");
    QCOMPARE(kwb->point()["steps"]["buffers"][0]["non_finite"][3].toInt(), 60);
    QCOMPARE(run(scenario, "128")->statuses(), "non-finite-output");
}

void StepsTest::diagnosesTheFirstBadStep()
{
    const QStringList options{"--arg", "r=0.27", "--steps"};
    const auto kwb = study("diagnose", heatScenario(), "64", options + QStringList{"1000"});
    const QJsonValue fault = kwb->point()["findings"][0];
    QCOMPARE(fault["kind"].toString(), "fp-overflow");
    QCONTAINS(fault["advice"].toString(), "try a smaller time step");
    QCOMPARE(fault["line"].toInt(), heatLine);
    QVERIFY(fault["work_item"].isArray());
    const int step = fault["step"].toInt();
    QCONTAINS(kwb->series()["summary"].toString(), QString("Only step %1 of 1,000").arg(step));

    // The step is exact if the output is finite after that many steps, and no longer after one
    // more.
    const auto isFiniteAfter = [&](int steps) {
        const QString dump =
            Kwb(QStringList{"run", heatScenario(), "--device", m_device, "--range", "64",
                            "--samples", "1", "--dump", "next=" + m_box.path("next.npy")} +
                options + QStringList{QString::number(steps)})
                .err();
        const QByteArray bytes = m_box.read("next.npy").right(sizeof(float) * 64 * 64);
        const std::span values(reinterpret_cast<const float *>(bytes.data()), bytes.size() / 4);
        return dump.isEmpty() &&
               std::ranges::all_of(values, [](float v) { return std::isfinite(v); });
    };
    QVERIFY(isFiniteAfter(step));
    QVERIFY(!isFiniteAfter(step + 1));
}

void StepsTest::searchesAgainIfTheBadStepMoves()
{
    // The request claims that step 40 went bad, as it could for a kernel whose results vary.
    const QString scenario = inPlace("KERNEL k(GLOBAL float *x, int s) { x[ID] *= 2; }",
                                     "type = 'float', fill = 1", 200);
    Diagnose request{m_device.section(':', 1).toInt(),
                     resolve(readScenario(scenario.toStdString()), imaginaryDevice(m_api), 64)};
    request.instrument = Instrument::Snapshot;
    request.step = 40;
    request.symptoms = {{.kind = "non-finite-output", .count = 64, .buffer = "x", .step = 40}};
    Worker worker(m_api, {binFolder()}, [](const std::string &) {});
    std::optional<Reply> reply;
    worker.submit({1, m_api, Pool::Main, request,
                   [&](Reply given, Milliseconds) { reply = std::move(given); }});
    QTRY_VERIFY_WITH_TIMEOUT(reply.has_value(), 120'000);

    const auto &diagnosis = std::get<Diagnosis>(*reply);
    QCOMPARE(diagnosis.step, 127);
    QCOMPARE(diagnosis.findings.at(0).kind, "step-varies");
    QCOMPARE(toDouble(load(Scalar::Float, readBlob(diagnosis.snapshot.at(0).data).data())),
             0x1p127);
}

void StepsTest::aCleanDiagnosisNamesItsSteps()
{
    const QString scenario =
        inPlace("KERNEL k(GLOBAL int *x, int s) { x[ID] += 1 + 7 / (8 * (2147 - x[ID])); }",
                "type = 'int'", 100);
    const auto clean = study("diagnose", scenario, "64");
    QCOMPARE(clean->status(), 0);
    QCONTAINS(clean->series()["summary"].toString(),
              "no fault was found. Only steps 0 and 99 of 100");

    // The divisor is zero in step 2147, which only the state before that step shows.
    const auto last = study("diagnose", scenario, "64", {"--steps", "2148"});
    QCOMPARE(last->point()["findings"][0]["kind"].toString(), "integer-div-by-zero");
    QCOMPARE(last->point()["findings"][0]["step"].toInt(), 2147);
}

void StepsTest::namesTheStepOfACrash()
{
    const QString scenario = inPlace(R"(KERNEL k(GLOBAL int *x, int s) {
            x[x[ID] == 1500 && ID == 9 ? (u64)1 << 40 : ID] += 1;
        })",
                                     "type = 'int'", 2000);
    const auto kwb = run(scenario, "64");
    QCOMPARE(kwb->statuses(), "crash");
    QCOMPARE(kwb->point()["findings"][0]["step"].toInt(), 1500);

    const QJsonValue fault = study("diagnose", scenario, "64")->point()["findings"][0];
    QCOMPARE(fault["kind"].toString(), "out-of-bounds");
    QCOMPARE(fault["step"].toInt(), 1500);
    QCOMPARE(fault["work_item"][0].toInt(), 9);
}

void StepsTest::namesTheStepOfATimeout()
{
    SKIP_IF_LOOPS_ARE_LIMITED();
    const QString scenario = inPlace(R"(KERNEL k(GLOBAL u32 *x, int s) {
            u32 value = x[ID];
            SPIN(value, s == 900 && ID == 0 ? 3000000000u : 1);
            x[ID] = value;
        })",
                                     "type = 'uint'", 1000);
    const auto kwb = run(scenario, "64", {"--watchdog", "500ms"});
    QCOMPARE(kwb->statuses(), "timeout");
    QCOMPARE(kwb->point()["findings"][0]["step"].toInt(), 900);
    QCOMPARE(kwb->point()["findings"][1]["kind"].toString(), "unsplittable");
}

void StepsTest::namesTheStepAtWhichAnArgumentFails()
{
    const QString scenario =
        inPlace("KERNEL k(GLOBAL int *x, short s) { x[ID] = s; }", "type = 'int'", 500);
    const QJsonValue tooLarge =
        run(scenario, "64", {"--arg", "s=100*step"})->point()["findings"][0];
    QCONTAINS(tooLarge["message"].toString(), "cannot hold 32,800");
    QCOMPARE(tooLarge["step"].toInt(), 328);
    const QJsonValue undefined =
        run(scenario, "64", {"--arg", "s=n/(step-300)"})->point()["findings"][0];
    QCONTAINS(undefined["message"].toString(), "division by zero");
    QCOMPARE(undefined["step"].toInt(), 300);
}

void StepsTest::checksAndTuningRunAllSteps()
{
    const QString scenario = writeScenario(m_box, m_api, addStep, addStepBody);
    QCOMPARE(run(scenario, "256", {"--reference", "same"})->point()["check"].toString(), "passed");
    QCOMPARE(run(scenario, "256", {"--reference", "late"})->statuses(), "wrong-result");
    const auto split = run(scenario, "256", {"--compare-unchunked", "--steps", "20"});
    QCOMPARE(split->point()["check"].toString(), "passed");
    QVERIFY(split->point()["chunks"].toInt() >= 4 * 20);

    const auto tuned =
        run(scenario, "256", {"--arg", "k=[step, 1 * step, min(step, 40)]", "--steps", "50"});
    QCOMPARE(tuned->series(1)["points"][0]["check"].toString(), "passed");
    QCOMPARE(tuned->series(2)["points"][0]["status"].toString(), "wrong-result");
}

void StepsTest::tunesHowMuchOneStepDoes()
{
    // `in` is not const, and ends with other contents in each configuration. 7 does not divide 12.
    const QString file = writeKernel(
        m_box, m_api, "KERNEL k(GLOBAL int *in, GLOBAL int *out) { out[ID] = in[ID] + EACH; }");
    const auto kwb =
        run(file, "64", {"-D", "EACH=[2,3,7]", "--steps", "12/EACH", "--swap", "in,out"});
    QCOMPARE(kwb->series(1)["points"][0]["check"].toString(), "passed");
    QCOMPARE(kwb->series(2)["points"][0]["check"].toString(), "failed");
}

void StepsTest::keepsLittleOfManySteps()
{
    const QString file = writeKernel(m_box, m_api, R"(
        KERNEL count(GLOBAL const u32 *in, GLOBAL u32 *out, int n) { if (ID < n) out[ID] = in[ID] + 1; })");
    const auto kwb = run(file, "1", {"--steps", "2e4", "--swap", "in,out", "--arg", "in=n:zero"});
    QCOMPARE(kwb->statuses(), "ok");
    const QJsonArray maxima = kwb->point()["steps"]["buffers"][0]["max"].toArray();
    QCOMPARE(maxima.size(), 500);
    QCOMPARE(maxima.last().toInt(), 20'000);
    QCOMPARE(kwb->point()["chunks"].toInt(), 20'000);
    QVERIFY(kwb->point()["chunk_times"].toArray().size() <= 2000);
}

void StepsTest::saysWhichValuesWereGuessed()
{
    const QString file = writeKernel(m_box, m_api, R"(
        KERNEL k(GLOBAL float *x, float rate, int n) { if (ID < n) x[ID] += rate * x[ID]; })");
    const QJsonValue guessed = run(file, "64", {"--steps", "300"})->point();
    QCOMPARE(guessed["status"].toString(), "non-finite-output");
    QCONTAINS(guessed["findings"][1]["message"].toString(), "(rate = 1)");
    QCOMPARE(run(file, "64", {"--steps", "300", "--arg", "rate=1"})
                 ->point()["findings"]
                 .toArray()
                 .size(),
             1);
}

void StepsTest::saysThatAGuessedStepStandsStill()
{
    const QString file =
        writeKernel(m_box, m_api, "KERNEL k(GLOBAL int *x, int step) { x[ID] = step; }");
    const QStringList words{"run", file, "--device", m_device, "--range", "64", "--steps", "3"};
    QCONTAINS(Kwb(words).out().simplified(), "Try --arg " + shellQuoted("step=step"));
    QVERIFY(!Kwb(words + QStringList{"--arg", "step=step"}).out().contains("at every step"));
}

int main(int argc, char **argv)
{
    return DeviceFixture::exec<StepsTest>(argc, argv);
}

#include "StepsTest.moc"
