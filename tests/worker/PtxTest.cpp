#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "support/Sandbox.h"
#include "worker/ptx/CheckPass.h"
#include "worker/ptx/ChunkPass.h"
#include "worker/ptx/Coupling.h"
#include "worker/ptx/PtxModule.h"
#include "worker/ptx/ValueAnalyses.h"

using namespace kwb;
using namespace kwb::test;

namespace {

RewrittenPtx rewritten(const char *code)
{
    return rewriteForChunks(std::string(".version 8.0\n.target sm_90\n.address_size 64\n") + code);
}

/// A function with this body, and with the registers %r0 to %r8 and %p0 to %p2.
PtxFunction functionWith(const std::string &body)
{
    return parsePtx(".func f() { .reg .b32 %r<9>; .reg .pred %p<3>; " + body + " }")
        .functions.at(0);
}

template <class Names>
QString listed(const Names &names)
{
    return q(joined(PtxNames(names.begin(), names.end()), " "));
}

/// The successors of each block: "1 2|2|" for an if without an else.
QString edgesOf(const std::string &body)
{
    QStringList blocks;
    for (const BasicBlock &block : controlFlowOf(functionWith(body))) {
        QStringList successors;
        for (const std::size_t successor : block.successors)
            successors << QString::number(successor);
        blocks << successors.join(' ');
    }
    return blocks.join('|');
}

/// The registers that are live on entry to each block, in the format of edgesOf().
QString livenessOf(const std::string &body)
{
    const PtxFunction function = functionWith(body);
    QStringList blocks;
    for (const RegisterSet &live : liveRegisters(function, controlFlowOf(function)))
        blocks << listed(live);
    return blocks.join('|');
}

QString undefinedReadsOf(const std::string &body)
{
    const PtxFunction function = functionWith(body);
    PtxNames all;
    for (const PtxNames &names : possiblyUndefinedReads(function, controlFlowOf(function)))
        append(all, names);
    return listed(all);
}

/// The sites that the check pass makes in a kernel whose body is the user's code.
std::vector<CheckSite> sitesOf(const std::string &body)
{
    const SourceFiles sources(Program{"k.cu"});
    PtxModule module = parsePtx(".entry k() {\n.loc 1 1 0\n" + body + '}');
    module.files[1] = sources.program().fileName;
    return runCheckPass(module, {}, {"k"}, sources).sites;
}

} // namespace

/// Tests the parsed form of PTX, its analyses and its passes on small pieces of text.
class PtxTest : public QObject
{
    Q_OBJECT

private slots:
    void instructionsAreTakenApart()
    {
        const PtxModule module = parsePtx(".entry k() {\n.loc 2 17 3\n@ !%p1 ld.global "
                                          ".L2::128B.v2.f32{%f1, %f2}, [%rd1 + -8];}\n"
                                          ".file 2 \"a;{b.cu\"\n");
        const PtxStatement &load = module.functions.at(0).statements.at(1);
        QCOMPARE(q(load.guard), "!%p1");
        QCOMPARE(q(load.opcode), "ld.global.L2::128B.v2.f32");
        QCOMPARE(listed(load.operands), "{%f1,%f2} [%rd1+-8]");
        QCOMPARE(load.sourceLine, 17);
        QCOMPARE(q(module.files.at(load.sourceFile)), "a;{b.cu");
    }

    void anOpcodeThatEndsInADotIsNoInstruction()
    {
        const PtxModule module = parsePtx(".entry k() {\natom.add. %r1, [%r2], 1;\n}\n");
        QCOMPARE(module.functions.at(0).statements.at(0).kind, PtxStatement::Kind::Directive);
    }

    void whatIsUnknownPassesThrough()
    {
        const RewrittenPtx ptx = rewritten(
            ".novelty 1, \"x;y\";\n.entry k() .pragma \"a\"; .fresh 3 {\n"
            ".odd {1, 2}; teleport.far %r1, from here, %ctaid.x; }\n.section .s { .b8 1 }");
        QCONTAINS(ptx.text, ".novelty 1, \"x;y\";\n");
        QCONTAINS(ptx.text, ".pragma \"a\"; .fresh 3\n{");
        QCONTAINS(ptx.text, ".odd {1, 2};\nteleport.far %r1, from here, %kwb_ctaid.x;\n}");
        QCONTAINS(ptx.text, ".section .s { .b8 1 }");
        QCOMPARE(q(printPtx(parsePtx(ptx.text))), q(ptx.text));
    }

    void aCallSequenceIsOneStatement()
    {
        const PtxFunction function =
            functionWith("{ .param .b32 a; st.param.b32 [a], %r1; p: .callprototype ()_ ();"
                         "call (b), %r2, (a), p; ld.param.b32 %r3, [b]; }");
        const PtxStatement &call = function.statements.back();
        QVERIFY(call.isIndirectCall);
        QCOMPARE(listed(call.callArguments()), "%r1");
        QCOMPARE(listed(function.registersRead(call)), "%r1 %r2");
        QCOMPARE(listed(function.registersWritten(call)), "%r3");
    }

    void blocksEndAtBranchesAndBeginAtTheirTargets()
    {
        QCOMPARE(edgesOf("unused: ret;"), "");
        QCOMPARE(edgesOf("@%p1 bra A; mov.b32 %r1, 0; A: ret;"), "1 2|2|");
        QCOMPARE(edgesOf("@%p1 bra A; bra.uni B; A: trap; B: ret;"), "1 2|3||");
        QCOMPARE(edgesOf("A: @%p1 exit; @%p2 bra A; ret;"), "1|2|1 3|");
        QCOMPARE(edgesOf("T: .branchtargets A, B; brx.idx %r1, T; ret; A: ret; B: ret;"), "2 3|||");
        // Each branch finds the label of the innermost scope that has one.
        QCOMPARE(edgesOf("{ bra A; A: } { bra A; A: { bra B; } } ret; B: ret;"), "1|2|4||");
    }

    void theGraphDeclinesWhatItCannotFollow()
    {
        QVERIFY_THROWS_EXCEPTION(PassDeclined, edgesOf("teleport %r1;"));
        QVERIFY_THROWS_EXCEPTION(PassDeclined, edgesOf("bra A; { A: }"));
    }

    void livenessFollowsLoops()
    {
        QCOMPARE(livenessOf("mov.b32 %r1, 0; A: add.s32 %r1, %r1, %r2; bra B;"
                            "B: setp.lt.s32 %p1, %r1, %r3; @%p1 bra A; st.b32 [%r4], %r1;"),
                 "%r2 %r3 %r4|%r1 %r2 %r3 %r4|%r1 %r2 %r3 %r4|%r1 %r4");
    }

    void onlyACertainWriteEndsALifetime()
    {
        QCOMPARE(livenessOf("mov.b32 %r1, 0; st.b32 [x], %r1;"), "");
        QCOMPARE(livenessOf("@%p1 mov.b32 %r1, 0; st.b32 [x], %r1;"), "%p1 %r1");
        QCOMPARE(livenessOf(".reg .v2 .b32 v; mov.b32 v.x, 0; st.b32 [x], v.y;"), "v");
        QCOMPARE(livenessOf("{ .reg .b32 %r1; mov.b32 %r1, 0; } st.b32 [x], %r1;"), "%r1");
        QCOMPARE(livenessOf("{.reg.b32 t; mov.b32 t, 0; st.b32 [x], t;} {.reg.b32 t;}"), "");
        QCOMPARE(livenessOf("wgmma.mma_async {%r1}, %r2; bar.sync %r3;"), "%r1 %r2 %r3");
    }

    void undefinedValuesFollowTheGraph()
    {
        const std::string write = "mov.b32 %r1, 7; mov.b32 %r2, %r1;";
        const std::string use = "A: mov.b32 %r3, %r2; st.b32 [x], %r3;";
        QCOMPARE(undefinedReadsOf(write + use), "");
        QCOMPARE(undefinedReadsOf("setp.eq.b32 %p1, 0, 0; @%p1 bra A;" + write + use), "%r2 %r3");
        QCOMPARE(undefinedReadsOf("T: .branchtargets B, A; brx.idx 0, T; B:" + write + use),
                 "%r2 %r3");
        QCOMPARE(undefinedReadsOf("bra B; C: trap;" + use + "ret; B:" + write + "bra A;"), "");
    }

    void loopsAreCheckedWhateverTheirBranch()
    {
        for (const char *loop : {"A: bra A;", "A: T: .branchtargets A; brx.idx 0, T;"})
            QCOMPARE(sitesOf(loop).at(0).kind, CheckSite::Kind::Loop);
    }

    void kernelsGetAParameter()
    {
        const RewrittenPtx ptx =
            rewritten(".entry a(.param .u64 p) { mov.u32 %r1, %ctaid.y; // %ctaid.x }\n}\n"
                      ".entry b() { mov.u16 %h, %nctaid.x; }\n.entry c { ret; }");
        QCONTAINS(ptx.text, ".entry a(.param .u64 p, .param .align 4 .b8 kwb_chunk[24])");
        QCONTAINS(ptx.text, ".entry b(.param .align 4 .b8 kwb_chunk[24])");
        QCONTAINS(ptx.text, ".entry c(.param .align 4 .b8 kwb_chunk[24])\n\n{\nret;\n}");
        QCONTAINS(ptx.text, "mov.u32 %r1, %kwb_ctaid.y;\n}");
        QCONTAINS(ptx.text, "cvt.u16.u32 %h, %kwb_nctaid.x;");
        QVERIFY(!ptx.usesConstant);
    }

    void functionsReadTheConstant()
    {
        const RewrittenPtx ptx = rewritten(
            ".func (.param .b32 r) f();\n.func (.param .b32 r) f() { mov.u32 %r1, %ctaid.x; }");
        QVERIFY(ptx.usesConstant);
        QCONTAINS(ptx.text, ".func (.param .b32 r) f()\n;");
        QCONTAINS(ptx.text, "ld.const.u32 %kwb_a, [kwb_chunk_constant+0];");
    }

    void couplingSpreadsToCallersOnly()
    {
        const PtxModule module =
            parsePtx(".func sync() { mov.u32 %r, %envreg1; atom.add.u32 %r, [%p], 1; }\n"
                     ".func middle() { call sync; }\n"
                     ".func steal() { clusterlaunchcontrol.try_cancel.async.b128 [%a], [%b]; }\n"
                     ".entry a() { call middle; }\n"
                     ".entry b() { mov.u32 %r, %envreg10; atom.add.u32 %r, [%p], 1; }\n"
                     ".entry c() .explicitcluster { ret; }\n"
                     ".entry d() { call steal; }\n"
                     ".entry e() { p: .callprototype ()_ (); call %rd1, (), p; }\n"
                     ".entry f() { mov.u32 %r, %envreg1; }");
        QCOMPARE(couplingOf(module, "a"), Coupling::GridSync);
        QCOMPARE(couplingOf(module, "b"), Coupling::None);
        QCOMPARE(couplingOf(module, "c"), Coupling::Clusters);
        QCOMPARE(couplingOf(module, "d"), Coupling::WorkStealing);
        QCOMPARE(couplingOf(module, "e"), Coupling::GridSync);
        QCOMPARE(couplingOf(module, "f"), Coupling::None);
    }

    void anAccessCoversAllItsLanes()
    {
        for (const auto &[opcode, bytes] : {std::pair{"ld.global.f32", 4},
                                            {"ld.global.v2.f64", 16},
                                            {"ld.global.nc.v4.u64", 32},
                                            {"ld.global.L2::evict_last.v8.f32", 32},
                                            {"atom.global.add.noftz.v8.f16", 16}}) {
            const std::string load =
                std::string(".reg .b64 %rd<2>; mov.b64 %rd1, 0;") + opcode + " %f1, [%rd1];";
            QCOMPARE(sitesOf(load).at(0).size, bytes);
        }
    }
};

QTEST_GUILESS_MAIN(PtxTest)
#include "PtxTest.moc"
