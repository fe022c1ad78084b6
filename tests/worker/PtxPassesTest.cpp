#include "common/model/Lists.h"
#include "control/scenario/Resolver.h"
#include "support/Cubin.h"
#include "support/Sandbox.h"
#include "worker/execution/WorkError.h"
#include "worker/nvrtc/CheckedBuild.h"
#include "worker/nvrtc/CountedBuild.h"
#include "worker/ptx/PtxModule.h"

#include <QDir>
#include <fmt/core.h>

#include <set>

using namespace kwb;
using namespace kwb::test;

/// Compiles real kernels, rewrites them with each pass, and assembles the results. Needs no GPU.
class PtxPassesTest : public QObject
{
    Q_OBJECT

private slots:
    void everyKernelAssemblesAfterEachPass_data();
    void everyKernelAssemblesAfterEachPass();
    void checksAreTheSameOnEveryArchitecture();
    void checksAssembleAroundInlineAssembly();
    void checksAssembleUnderAnyRegisterLimit();
    void onlyScalarFunctionsAreMathFunctions();
    void functionsOfShortFloatsAreChecked();
    void checksDeclineAnUnknownInstruction();
    void debugInformationNamesTheVariables();
    void onlyHarmfulSumsAndShiftsGetChecks();
    void aPointerThatALoopAdvancesKeepsItsBuffer();
};

namespace {

constexpr int architecture = 90;

LaunchPlan launchOf(const std::string &kernel)
{
    LaunchPlan launch;
    launch.kernel = kernel;
    launch.local = {256, 1, 1};
    return launch;
}

} // namespace

void PtxPassesTest::everyKernelAssemblesAfterEachPass_data()
{
    QTest::addColumn<Program>("program");
    QTest::addColumn<LaunchPlan>("launch");
    std::set<std::string> added;
    const auto add = [&](const std::string &id, const Program &program, const LaunchPlan &launch) {
        if (added.insert(program.text + launch.kernel).second)
            QTest::newRow((id + ' ' + launch.kernel).c_str()) << program << launch;
    };
    for (const std::string &id : builtIns().ids()) {
        const Plan plan = resolve(builtIns().open(id), imaginaryDevice(Api::Cuda), 1'000'000);
        for (const LaunchPlan &launch : plan.launches)
            add(id, plan.program, launch);
    }
    // The kernel of a test case has the name of its file.
    const QFileInfoList cases =
        QDir(qEnvironmentVariable("KWB_TEST_CASES")).entryInfoList({"*.cu"});
    QVERIFY(!cases.empty());
    for (const QFileInfo &file : cases)
        add(file.fileName().toStdString(),
            {file.fileName().toStdString(), readText(file.filePath().toStdString())},
            launchOf(file.baseName().toStdString()));
}

void PtxPassesTest::everyKernelAssemblesAfterEachPass()
{
    QFETCH(const Program, program);
    QFETCH(const LaunchPlan, launch);
    const std::string ptx = compileToPtx(program, {launch.kernel}, architecture).ptx;
    const auto original = sectionsOf(assemble(ptx, program));
    QVERIFY(sectionsOf(assemble(printPtx(parsePtx(ptx)), program)) == original);
    QVERIFY(sectionsOf(assemble(rewriteForChunks(ptx).text, program)) != original);

    const CheckedBuild build = CheckedBuild::of(SourceFiles(program), launch, false, architecture);
    QVERIFY(sectionsOf(build.cubin).contains(".text." + build.kernel.loweredName));
    // A kernel that its defines leave empty has no address registers, and no access to check.
    if (parsePtx(ptx).definition(build.kernel.loweredName)->registers.contains("%rd<"))
        QVERIFY(contains(build.code.sites, CheckSite::Kind::Access, &CheckSite::kind));
    for (const CheckSite &site : build.code.sites)
        QVERIFY(site.place.line > 0);

    const CountedBuild counted = CountedBuild::of(program, {&launch, 1}, architecture, false);
    QVERIFY(sectionsOf(counted.cubin).contains(".text." + build.kernel.loweredName));
    QVERIFY(counted.code.blocks > 0);
    for (const CodePiece &piece : counted.code.pieces)
        QVERIFY(piece.place.line > 0);

    // The scenarios' kernels are large, so only the test cases are assembled once more.
    if (QByteArray(QTest::currentDataTag()).contains(".cu "))
        QVERIFY(!build.withTrail(SourceFiles(program), launch, architecture).trailPoints.empty());
}

void PtxPassesTest::functionsOfShortFloatsAreChecked()
{
    const Program program{"a.cu", R"(#include <cuda_bf16.h>
        __global__ void k(__half *h, __nv_bfloat16 *b, __nv_bfloat162 *pairs) {
            h[0] = h[1] / h[2];
            b[0] = hsqrt(b[1]);
            h[3] = hlog10(h[4]);
            pairs[0] = pairs[1] / pairs[2];
            h[5] = __hdiv(h[6], h[7]);
        })"};
    const CheckedBuild build =
        CheckedBuild::of(SourceFiles(program), launchOf("k"), false, architecture);
    QStringList checked;
    for (const CheckSite &site : build.code.sites) {
        if (site.kind == CheckSite::Kind::Float)
            checked << q(fmt::format("{}:{}", site.place.line, site.operation.name));
    }
    for (const char *wanted : {"3:/", "4:sqrt", "5:log10", "6:/", "7:/"})
        QVERIFY2(checked.contains(wanted), qPrintable(checked.join(' ')));
    QVERIFY(
        !build.withTrail(SourceFiles(program), launchOf("k"), architecture).trailPoints.empty());
}

void PtxPassesTest::debugInformationNamesTheVariables()
{
    const Program program{"a.cu",
                          R"(
        struct Item { float mass; unsigned char tags[2]; };
        extern "C" __global__ void k(Item *items, int m) {
            Item own[3] = {items[0], items[1], items[2]};
            unsigned long long count = m + 1;
            items[count] = own[m];
        })",
                          {},
                          {"-G"}};
    const std::string ptx = compileToPtx(program, {"k"}, architecture).ptx;
    const DebugVariables variables = DebugVariables::of(ptx);
    const DebugVariables::Function &kernel = variables.functions.at("k");
    const auto count = std::ranges::find(kernel.inRegisters, "count",
                                         [](const auto &each) { return each.second.name; });
    QVERIFY(count != kernel.inRegisters.end() && count->first.starts_with("%rd"));
    QCOMPARE(count->second.element.fields.at(0).scalar, Scalar::ULong);
    const NamedMemory &own = kernel.inFrame.at(0);
    QVERIFY(own.name == "own" && own.isArray && own.bytes == 24);
    QVERIFY((own.element.fields ==
             std::vector<Field>{{"mass", Scalar::Float, 0, 1}, {"tags", Scalar::UChar, 4, 2}}));

    // Truncated debug information gives no variables.
    QVERIFY(DebugVariables::of(ptx.substr(0, ptx.rfind(".debug_info") + 200)).functions.empty());
}

void PtxPassesTest::checksAreTheSameOnEveryArchitecture()
{
    const SourceFiles sources(Program{"a.cu", R"(
        __global__ void k(float *x, double *y, int *n, int m) {
            __shared__ float tile[8];
            float unset, own[4];
            if (m > 0)
                unset = own[m];
            tile[m] = x[1] * expf(x[2]) / unset;
            __syncthreads();
            for (int i = 0; i < m; ++i)
                atomicAdd(n + i / m, int(sqrt(y[i] + tile[i])));
        })"});
    const auto sitesOn = [&](int target) {
        QStringList sites;
        for (const CheckSite &site :
             CheckedBuild::of(sources, launchOf("k"), false, target).code.sites)
            sites << q(fmt::format("line {}: {} {}", site.place.line, static_cast<int>(site.kind),
                                   site.operation.name));
        sites.sort();
        return sites;
    };
    const QStringList expected = sitesOn(architecture);
    QCOMPARE(sitesOn(75), expected);
    try {
        architectureFor(120);
    } catch (const WorkError &) {
        QSKIP("sm_120 needs CUDA 12.8.");
    }
    QCOMPARE(sitesOn(120), expected);
}

void PtxPassesTest::checksAssembleAroundInlineAssembly()
{
    const Program program{"a.cu", R"(
        __global__ void k(double *x, int *n) {
            asm("{ .reg .f64 t; mov.f64 t, %1; add.f64 %0, t, t; }" : "=d"(x[0]) : "d"(x[1]));
            asm("add.f32 %0, %1, %1;" : "=r"(n[4]) : "r"(n[5]));
            asm("{ .reg .s32 t; mov.s32 t, %1; div.s32 %0, t, %1; }" : "=r"(n[0]) : "r"(n[1]));
            asm("{ .reg .b32 %%t<2>; mov.b32 %%t0, %%t1; mov.b32 %0, %%t0; }" : "=r"(n[2]));
            asm("{ .reg .pred p; setp.eq.s32 p, %0, 0; @p bra DONE; DONE: }" :: "r"(n[3]));
            asm("{ .reg .pred p; setp.eq.s32 p, %0, 1; @p bra DONE; DONE: }" :: "r"(n[3]));
        })"};
    const CheckedBuild build =
        CheckedBuild::of(SourceFiles(program), launchOf("k"), false, architecture);
    // The second jump to DONE goes forwards too, and is no loop.
    QVERIFY(!contains(build.code.sites, CheckSite::Kind::Loop, &CheckSite::kind));
}

void PtxPassesTest::checksAssembleUnderAnyRegisterLimit()
{
    for (const std::string limit :
         {"__launch_bounds__(1024)", "__launch_bounds__(256, 8)", "__maxnreg__(32)"}) {
        const SourceFiles sources(
            Program{"a.cu", "__global__ void " + limit +
                                " k(float *x) { while (x[0] > 1) x[0] /= x[1]; }"});
        QVERIFY_THROWS_NO_EXCEPTION(CheckedBuild::of(sources, launchOf("k"), false, architecture));
    }
}

void PtxPassesTest::onlyScalarFunctionsAreMathFunctions()
{
    const Sandbox box;
    const QString header = box.write("library.h", R"(
        __device__ float dot(float4 a, float4 b) { return a.x * b.x; }
        __device__ float exp(const float *a) { return *a; })");
    const SourceFiles sources(Program{
        "a.cu",
        "__global__ void k(float4 *v, float *x) { x[0] = dot(v[0], v[1]); x[1] = exp(x + 2); }",
        {},
        {"--pre-include=" + header.toStdString()}});
    const CheckedBuild build = CheckedBuild::of(sources, launchOf("k"), false, architecture);
    QVERIFY(!contains(build.code.sites, CheckSite::Kind::Float, &CheckSite::kind));
}

void PtxPassesTest::checksDeclineAnUnknownInstruction()
{
    const Program program{"a.cu", "__global__ void k() { asm volatile(\"teleport.sync;\"); }"};
    std::string message;
    try {
        CheckedBuild::of(SourceFiles(program), launchOf("k"), false, architecture);
    } catch (const WorkError &error) {
        message = error.what();
    }
    QCONTAINS(message, "has an unknown instruction, 'teleport.sync'");
}

void PtxPassesTest::onlyHarmfulSumsAndShiftsGetChecks()
{
    const SourceFiles sources(Program{"a.cu", R"(__global__ void k(float *x, unsigned *u, int n) {
        float plain = 0, kahan = 0, owed = 0, root = 1, weights = 0;
        for (int i = 0; i < n; ++i) {
            plain += 2 * x[i];
            float next = x[i] - owed, total = kahan + next;
            owed = (total - kahan) - next, kahan = total;
            root -= 0.3f * (root * root - x[0]) / root;
            weights += expf(x[i]);
        }
        u[0] = u[1] << 31;
        u[1] = u[2] << n;
        x[0] = plain + kahan + root + weights; })"});
    QStringList sites;
    for (const CheckSite &site :
         CheckedBuild::of(sources, launchOf("k"), false, architecture).code.sites) {
        if (site.kind == CheckSite::Kind::Sum || site.kind == CheckSite::Kind::Shift)
            sites << QString::number(site.place.line);
    }
    QCOMPARE(sites.join(' '), "4 11");
}

void PtxPassesTest::aPointerThatALoopAdvancesKeepsItsBuffer()
{
    const SourceFiles sources(Program{"a.cu", R"(__global__ void k(int *a, int *b, int n) {
        int *walks = b, *swaps = a;
        for (int i = 0; i < n; ++i, ++walks, swaps = swaps == a ? b : a)
            *swaps = *walks; })"});
    std::vector<U32> regions;
    for (const CheckSite &site :
         CheckedBuild::of(sources, launchOf("k"), false, architecture).code.sites) {
        if (site.kind == CheckSite::Kind::Access)
            regions.push_back(site.region);
    }
    QCOMPARE(regions, (std::vector<U32>{1, anyRegion}));
}

QTEST_GUILESS_MAIN(PtxPassesTest)
#include "PtxPassesTest.moc"
