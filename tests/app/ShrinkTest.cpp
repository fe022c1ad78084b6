#include "common/model/Lists.h"
#include "control/scenario/ScenarioReader.h"
#include "control/shrink/KeptCode.h"
#include "control/shrink/Layout.h"
#include "control/shrink/ShrinkReport.h"
#include "support/DeviceFixture.h"

#include <QDir>

using namespace kwb;
using namespace kwb::test;

namespace {

constexpr const char *twoBuffers = R"(range = "256"
[buffers]
in = { type = "float", count = "n", fill = 'random(1, 2)' }
out = { type = "float", count = "n" }
[[launch]]
kernel = "k"
args = ["in", "out", "n"]
)";

constexpr const char *cluttered = R"(
#define TWICE(x) ((x) + (x))
KERNEL other(GLOBAL float *out) { out[0] = 1; }
KERNEL k(GLOBAL const float *in, GLOBAL float *out, int n)
{
    const int i = ID;
    float base = -1.0f;
    base += in[i] + 2;
    float sum = sqrt(base);
    for (int j = 0; j < n; ++j)
        sum += TWICE(in[j]);
    if (sum > 3) {
        out[i] = sum + erf(in[i]);
    }
}
)";

/// Answers a study's tasks in place of a worker. `fails` says whether a run of the plan crashes.
/// The study is stopped after `mostRuns`. Every instrument replies with `examination`.
void serve(ShrinkStudy &study, Stage stage, const std::function<bool(const Plan &)> &fails,
           int mostRuns = 10'000, const Reply &examination = Diagnosis())
{
    for (int runs = 0; const std::optional<Task> task = study.next({});) {
        Reply reply = examination;
        if (const auto *measure = std::get_if<Measure>(&task->request)) {
            if (++runs > mostRuns)
                return study.cancel();
            reply = fails(measure->plan) ? Reply(Failure::of(Status::Crash, stage, "It died.", ""))
                                         : Point{.n = measure->plan.n, .timing = Timing()};
        }
        study.report({}, reply, {});
    }
}

bool mentions(const Plan &plan, const char *text)
{
    return plan.program.text.find(text) != std::string::npos;
}

Setup clutteredSetup(const Sandbox &box)
{
    return {readScenario(writeScenario(box, Api::OpenCl, cluttered, twoBuffers).toStdString()),
            {imaginaryDevice()},
            Range::parse("256")};
}

} // namespace

/// Tests `kwb shrink` on real devices, and its study with a made-up worker.
class ShrinkTest : public DeviceFixture
{
    Q_OBJECT

    std::unique_ptr<Kwb> shrink(const Sandbox &box, const QString &target,
                                const QStringList &options = {}) const
    {
        return std::make_unique<Kwb>(QStringList{"shrink", target, "--device", m_device, "--json",
                                                 "--out", box.path("small")} +
                                     options);
    }
    QString smallSource(const Sandbox &box) const
    {
        return box.read(m_api == Api::Cuda ? "small/k.cu" : "small/k.cl");
    }

private slots:
    void faultsKeepTheirCauses()
    {
        // The guard is wrong by one, and only one work-item passes it wrongly.
        const Sandbox guard;
        guard.write("secret.bin", QByteArray(63 * sizeof(float), 'A'));
        const auto offByOne = shrink(
            guard,
            writeScenario(guard, m_api, R"(
KERNEL k(GLOBAL const float *in, GLOBAL float *out, int n) {
    const int i = ID;
    if (i <= n)
        out[i] = in[i];
})",
                          "range = '63'\n[buffers]\nout = { type = 'float', count = 64 }\n"
                          "in = { type = 'float', fill = '@secret.bin' }\n"
                          "[[launch]]\nkernel = 'k'\nglobal = [64]\nargs = ['in', 'out', 63]\n"));
        // Without its second assignment, the divisor would be zero in other work-items.
        const Sandbox division;
        const auto byZero = shrink(division, writeScenario(division, m_api, R"(
KERNEL k(GLOBAL const float *in, GLOBAL float *out, int n) {
    const int i = ID;
    float divisor = 0;
    if (i > 0)
        divisor = i + 1;
    out[i] = 1 / divisor;
})",
                                                           twoBuffers));
        QVERIFY2(offByOne->status() == 0, qPrintable(offByOne->err()));
        QCONTAINS(smallSource(guard), "if (i <= n)");
        QCOMPARE(offByOne->json()["finding"]["kind"], "out-of-bounds");
        QCOMPARE(offByOne->json()["user_data"], QJsonArray());
        QCOMPARE(QDir(guard.path("small")).entryList(QDir::Files | QDir::Hidden).size(), 3);
        QCONTAINS(guard.read("small/README.md").constData(), "None of your data is left");
        QCOMPARE(guard.read("secret.bin"), QByteArray(63 * sizeof(float), 'A'));

        QVERIFY2(byZero->status() == 0, qPrintable(byZero->err()));
        QCONTAINS(smallSource(division), "if (i > 0)\n        divisor = ");
        QCOMPARE(byZero->json()["after"]["work_items"], 1);
        QCOMPARE(byZero->json()["after"]["arguments"], 1);
        const QJsonValue again =
            Kwb({"diagnose", division.path("small"), "--device", m_device, "--json"})
                .point()["findings"][0];
        QCOMPARE(again["kind"], "fp-div-by-zero");
        QCOMPARE(again["line"], byZero->json()["finding"]["line"]);
    }

    void badRequestsWriteNothing()
    {
        const Sandbox box;
        QCONTAINS(shrink(box, "square/basic", {"--kind", "rase"})->err(), "did you mean 'race'");
        QCONTAINS(shrink(box, "square/basic", {"--repeats", "0"})->err(), "--repeats");
        const auto sound = shrink(box, "square/basic", {"--range", "64", "--kind", "race"});
        QCOMPARE(sound->status(), 1);
        QCONTAINS(sound->err(), "no race was found at n = 64, in a diagnosis.");
        QVERIFY(!QFileInfo::exists(box.path("small")));
        checkShrinkFolder(box.path("small/deeper/still/").toStdString());
        QVERIFY(!QFileInfo::exists(box.path("small")));
        QCONTAINS(Kwb({"shrink", "square/basic", "--out", ""}).err(), "name is empty");
        box.write("small/mine.txt", "mine");
        QCOMPARE(shrink(box, "square/basic")->status(), 2);
        QCOMPARE(box.read("small/mine.txt"), "mine");
    }

    void aFaultThatARevisedGuessHidesIsMentioned()
    {
        const Sandbox box;
        writeScenario(
            box, m_api,
            "KERNEL k(GLOBAL const float *in, GLOBAL float *out) { out[ID] = in[ID + 1]; }",
            twoBuffers);
        const auto kwb = shrink(box, box.path(m_api == Api::Cuda ? "k.cu" : "k.cl"),
                                {"--range", "256", "--kind", "out-of-bounds"});
        QCOMPARE(kwb->status(), 1);
        QCONTAINS(kwb->err(), "Try --arg 'in=n'");
    }

    void aStoreThatLeavesOutputsUnwrittenKeepsItsIndices()
    {
        const std::string text = "kernel void k(global int *out) {\n"
                                 "    int first = 4 * get_global_id(0);\n"
                                 "    for (int j = first; j < first + 3; ++j)\n"
                                 "        out[j] = 1;\n}\n";
        const ParsedSource source({"k.cl", text}, Api::OpenCl);
        Finding fault{"unwritten-output"};
        fault.file = "k.cl";
        fault.line = 4;
        const KeptCode kept(source, "k.cl", {std::nullopt, fault}, {"k"});
        const NodeId index = source.nodesOf({NodeKind::Variable}).back();
        QVERIFY(!kept.allows({{{source[source.tree().child(index)].range, "0"}}}));
    }

    void thePrintedCommandsHaveTheSettingsOfTheSearch()
    {
        const Sandbox box;
        Setup setup = clutteredSetup(box);
        setup.options.seed = 7;
        setup.devices[0].machine = {"far", "ssh far", ""};
        ShrinkStudy study(setup, {});
        serve(
            study, Stage::Build, [](const Plan &) { return true; }, 4);
        QCONTAINS(commandToShow(study.result().value(), "-small"),
                  "kwb run ./-small --via 'ssh far' --device opencl:0@far --seed 7");
        writeShrinkFolder(study.result().value(), box.path("small").toStdString());
        const QString readme = box.read("small/README.md");
        QCONTAINS(readme, "kwb reproduce . --device opencl:0 --seed 7 --out program");
        QVERIFY(!readme.contains("ssh far"));
    }

    void aCompilerCrashDoesNotDriftToAConstantThatAnEditHasMade()
    {
        const Sandbox box;
        ShrinkStudy study(clutteredSetup(box), {});
        serve(study, Stage::Build, [](const Plan &plan) {
            const bool foldsRoot = mentions(plan, "sqrt(base)") && !mentions(plan, "base +=");
            return foldsRoot || (mentions(plan, "erf(") && mentions(plan, "sqrt("));
        });
        const ShrinkResult &result = study.result().value();
        QCONTAINS(result.smallest.source().text, "erf(in[i])");
        QVERIFY2(result.after.lines <= 8, result.smallest.source().text.c_str());
        QCOMPARE(result.after.workItems, 1);
    }

    void aWholeCudaProgramLosesItsHostCode()
    {
        const Sandbox box;
        const QString file = writeScenario(
            box, Api::Cuda, R"(
#include <cooperative_groups.h>
#include <vector>
__constant__ float gain;
namespace math {
enum Mode { Fast, Exact };
template <class T>
__device__ T twice(T x) { return x + x; }
__device__ float3 scaled(float3 v, float by) { return make_float3(v.x * by, v.y * by, v.z * by); }
}
extern "C" __global__ void __launch_bounds__(256) k(const float *in, float *out, int n)
{
    auto block = cooperative_groups::this_thread_block();
    __shared__ float tile[256];
    int i, spare;
    i = ID;
    float3 v = math::scaled(make_float3(in[i], 1, 2), math::Exact);
#pragma unroll
    for (int j = 0; j < 4; ++j)
        v.x += math::twice(v.y);
    tile[threadIdx.x] = v.x * gain;
    block.sync();
    if (i < n)
        out[i] = tile[0] + erff(in[i]);
}
int main()
{
    std::vector<float> host(8);
    k<<<1, 8>>>(nullptr, nullptr, 8);
})",
            twoBuffers +
                QByteArray("[buffers.gain]\ntype = 'float'\nvariable = 'gain'\nfill = 2\n"));
        ShrinkStudy study(
            {readScenario(file.toStdString()), {imaginaryDevice(Api::Cuda)}, Range::parse("256")},
            {});
        serve(study, Stage::Build, [](const Plan &plan) {
            const bool setsLostVariable =
                contains(plan.buffers, "gain", &BufferPlan::name) && !mentions(plan, "gain");
            return mentions(plan, "erff(in") && !setsLostVariable;
        });
        const ShrinkResult &result = study.result().value();
        QCOMPARE(q(result.smallest.source().text),
                 "extern \"C\" __global__ void k(const float *in, float *out) {\n"
                 "    out[0] = erff(in[0]);\n}\n");
        QCOMPARE(result.after.arguments, 2);
    }

    void aBinaryShrinksInAllButItsCode()
    {
        const Sandbox box;
        const QByteArray ptx = ".version 8.0\n.target sm_80\n.entry k() { ret; }\n";
        box.write("code/k.ptx", ptx);
        const QString file = box.write("k.toml", "format = 1\nsource = 'code/k.ptx'\n"
                                                 "[[launch]]\nkernel = 'k'\nglobal = [6400]\n");
        ShrinkStudy study(
            {readScenario(file.toStdString()), {imaginaryDevice(Api::Cuda)}, Range::parse("1")},
            {});
        serve(study, Stage::Launch,
              [](const Plan &plan) { return plan.launches[0].groups[0] > 2; });
        writeShrinkFolder(study.result().value(), box.path("small").toStdString());
        QCOMPARE(box.read("small/k.ptx"), ptx);
        QCONTAINS(box.read("small/README.md").constData(), "binary, so it was not cut");
        QVERIFY(study.result()->after.workItems <= 192);
        QVERIFY(
            readScenario(box.path("small/scenario.toml").toStdString()).inputs.contains("k.ptx"));
    }

    void withoutAnInstrumentNoGuardIsDeleted()
    {
        const Sandbox box;
        ShrinkStudy study(clutteredSetup(box), {});
        serve(
            study, Stage::Launch, [](const Plan &plan) { return mentions(plan, "erf("); }, 10'000,
            Failure::of(Status::LaunchError, Stage::Start, "It is not installed.", ""));
        const ShrinkResult &result = study.result().value();
        QCONTAINS(result.smallest.source().text, "if (sum > 3)");
        QCONTAINS(result.remarks.at(0), "No instrument could examine");
    }

    void aFailureThatComesOnlySometimesIsRepeated()
    {
        const Sandbox box;
        ShrinkStudy study(clutteredSetup(box), {});
        serve(study, Stage::Launch, [runs = 0](const Plan &plan) mutable {
            return ++runs % 3 == 0 && mentions(plan, "erf(");
        });
        const ShrinkResult &result = study.result().value();
        QVERIFY2(result.after.lines <= 4, result.smallest.source().text.c_str());
        QCONTAINS(shrinkSummary(result).at(2), "comes only sometimes");
    }

    void stoppingKeepsTheBestCaseSoFar()
    {
        const Sandbox box;
        ShrinkStudy study(clutteredSetup(box), {});
        serve(
            study, Stage::Build, [](const Plan &plan) { return mentions(plan, "erf("); }, 6);
        const ShrinkResult &result = study.result().value();
        QVERIFY(result.after.lines < result.before.lines);
        writeShrinkFolder(result, box.path("small").toStdString());
        QCONTAINS(box.read("small/README.md").constData(), "was stopped");
        QCONTAINS(readScenario(box.path("small/scenario.toml").toStdString()).sources[0].text,
                  "erf(");
    }

    void aFaultThatSpreadsOrMovesIsAnotherFault()
    {
        Finding known{"fp-div-by-zero", Severity::Error, "2.5 / 0 divided by zero."};
        known.count = 1;
        known.workItem = {37, 0, 0};
        const auto isSame = [&](Likeness likeness, const std::function<void(Finding &)> &change) {
            Finding found = known;
            change(found);
            return isSameFinding(known, found, likeness, {}, true);
        };
        const auto otherOperand = [](Finding &f) { f.message = "-1e+06 / 0 divided by zero."; };
        QVERIFY(isSame(Likeness::SameEvent, otherOperand));
        QVERIFY(!isSame(Likeness::Identical, otherOperand));
        QVERIFY(!isSame(Likeness::Similar, [](Finding &f) { f.count = 64; }));
        QVERIFY(!isSame(Likeness::SameEvent, [](Finding &f) { f.workItem = {0, 0, 0}; }));
        QVERIFY(!isSame(Likeness::Similar, [](Finding &f) { f.line = 9; }));
    }

    void theLayoutJoinsRemainsAndFollowsLines()
    {
        const Layout layout("void k(int a,\n\n   int b  )\n{\n#line 7 \"b.h\"\n\tif (a)\n\n"
                            "printf(\"a  ;\" );\n}\n",
                            "a.cl");
        QCOMPARE(q(layout.text()),
                 "void k(int a, int b) {\n    if (a)\n        printf(\"a  ;\");\n}\n");
        QCOMPARE(layout.lineOf("b.h", 9), 3);
    }
};

int main(int argc, char **argv)
{
    return DeviceFixture::exec<ShrinkTest>(argc, argv);
}

#include "ShrinkTest.moc"
