#include "support/Cubin.h"
#include "support/LoopKernels.h"
#include "support/Sandbox.h"
#include "worker/nvrtc/PausableBuild.h"
#include "worker/pause/pause_state.h"

using namespace kwb;
using namespace kwb::test;

/// Rewrites kernels so that they can pause, and assembles them. Needs no GPU. PauseTest runs them.
class PausePassTest : public QObject
{
    Q_OBJECT

private slots:
    void generatedKernelsAssemble();
    void unusualCodeAssembles();
    void aKernelIsDeclinedWithTheReason_data();
    void aKernelIsDeclinedWithTheReason();
    void eachShuffleHasItsOwnGuard();
    void aKernelWithoutLongLoopsStaysAsItIs();
    void theStateIsBoundedByTheGroupsInFlight();
};

namespace {

constexpr int architecture = 90;

PausableBuild pausableBuildOf(const Program &program, const std::vector<std::string> &kernels)
{
    const CompiledPtx compiled = compileToPtx(program, kernels, architecture);
    std::vector<PauseTarget> targets;
    targets.reserve(compiled.kernels.size());
    for (const CompiledKernel &kernel : compiled.kernels)
        targets.push_back(pauseTargetOf({.local = {1024, 1, 1}}, kernel));
    return PausableBuild::of(compiled, targets);
}

} // namespace

void PausePassTest::generatedKernelsAssemble()
{
    constexpr unsigned count = 6;
    std::vector<std::string> names;
    for (unsigned seed = 0; seed < count; ++seed)
        names.push_back(fmt::format("k{}", seed));
    const PausableBuild build =
        pausableBuildOf({"a.cu", LoopKernels::program(Api::Cuda, 0, count)}, names);
    for (const PausableKernel &kernel : build.kernels) {
        QCOMPARE(kernel.whyNot, "");
        QVERIFY(sectionsOf(build.code.value().cubin).contains(".text." + kernel.symbol));
    }
}

void PausePassTest::unusualCodeAssembles()
{
    const std::string source = R"(
        struct Pair { double a; char b[5]; };
        __device__ __noinline__ int fib(int n) { return n < 2 ? n : fib(n - 1) * fib(n - 2); }
        __device__ __noinline__ Pair walk(Pair p, int n) {
            __shared__ int own[32];
            for (int i = 0; i < n; ++i)
                p.b[i % 5] += own[i & 31]++ + fib(i) + blockIdx.x;
            return p;
        }
        __global__ void k(Pair *out, int n) {
            asm volatile("{ .reg .pred p; .reg .v2 .u32 v; mov.v2.u32 v, {%0, 1};"
                         "again: sub.u32 v.x, v.x, v.y; setp.gt.s32 p, v.x, 0; @p bra again;"
                         "@p bar.sync 0; mov.u32 %0, v.x; }" : "+r"(n));
            *out = walk(walk(*out, n), __syncthreads_count(n));
            printf("%f", sin(out->a));
        })";
    for (const char *option : {"-lineinfo", "-G"}) {
        const PausableKernel kernel =
            pausableBuildOf({"a.cu", source, {}, {option}}, {"k"}).kernels[0];
        QCOMPARE(kernel.whyNot, "");
        QVERIFY(kernel.pauses());
        QCOMPARE(kernel.unpausedFunctions, PtxNames{"fib"});
    }
}

void PausePassTest::aKernelIsDeclinedWithTheReason_data()
{
    QTest::addColumn<QString>("code");
    QTest::addColumn<QString>("reason");
    const auto add = [](const char *code, const char *reason) {
        QTest::newRow(reason) << code << reason;
    };
    add("mov.u32 %r, %smid;", "reads %smid");
    add("mov.u32 %r, %clock;", "reads %clock");
    add("activemask.b32 %r;", "which lanes of a warp happen to run together");
    add("ld.volatile.shared.u32 %r, [%r];", "counts on a warp running in step");
    add("bar.sync 1, 64;", "barrier for a part of its block");
    add("barrier.cluster.arrive;", "clusters");
    add("mbarrier.init.shared.b64 [%r], 1;", "state in the hardware");
    add("addc.cc.u32 %r, %r, 1;", "carry flag");
    add("alloca.u32 %r, 16;", "stack memory");
    add("frobnicate.u32 %r;", "frobnicate");
    add("{ call.uni outside, (); }", "calls 'outside'");
    add("{ call.uni recursive, (); }", "synchronises or ends threads in 'recursive'");
}

void PausePassTest::aKernelIsDeclinedWithTheReason()
{
    QFETCH(const QString, code);
    QFETCH(const QString, reason);
    PtxModule module =
        parsePtx(".version 9.0\n.target sm_90\n.address_size 64\n.extern .func outside();\n"
                 ".func recursive() { bar.sync 0; { call.uni recursive, (); } ret; }\n"
                 ".entry k() { .reg .b32 %r; .reg .pred %p; again: " +
                 code.toStdString() + " setp.ne.u32 %p, %r, 0; @%p bra again; ret; }");
    const PausableKernel kernel = runPausePass(module, {{"k"}})[0];
    QVERIFY(!kernel.pauses());
    QCONTAINS(kernel.whyNot, reason);
}

void PausePassTest::eachShuffleHasItsOwnGuard()
{
    PtxModule module = parsePtx(
        ".version 9.0\n.target sm_90\n.address_size 64\n"
        ".entry k() { .reg .b32 %r; .reg .pred %p; again: shfl.sync.bfly.b32 %r, %r, 1, 31, -1;"
        "shfl.sync.bfly.b32 %r, %r, 2, 31, -1; setp.ne.u32 %p, %r, 0; @%p bra again; ret; }");
    const QString ptx = QString::fromStdString(runPausePass(module, {{"k"}})[0].ptx);
    QCOMPARE(ptx.count("vote.sync.ballot"), 2);
}

void PausePassTest::aKernelWithoutLongLoopsStaysAsItIs()
{
    // For a large argument, sinf() runs a loop of six turns.
    const PausableBuild build = pausableBuildOf(
        {"a.cu", "__global__ void k(float *x) { x[0] = sinf(x[1]) + clock(); }"}, {"k"});
    QVERIFY(!build.code);
    QCOMPARE(build.kernels[0].whyNot, "");
}

void PausePassTest::theStateIsBoundedByTheGroupsInFlight()
{
    PauseSchedule schedule(1'000'000'000, 100, 4096, 50);
    QCOMPARE(schedule.bytes() - schedule.tableBytes(), 200U * 4096);
    QVERIFY(schedule.tableBytes() < 1'100'000);

    // The groups that must start fill the room that the paused ones leave.
    PauseHeader header = schedule.firstLaunch();
    QCOMPARE(header.mustStart, 100U);
    QVERIFY(PauseSchedule::isFinished(header));
    header.pausedGroups = 70;
    header.firstUnstarted = 500;
    QVERIFY(!PauseSchedule::isFinished(header));
    QCOMPARE(schedule.launchAfter(header).mustStart, 530U);
}

QTEST_GUILESS_MAIN(PausePassTest)
#include "PausePassTest.moc"
