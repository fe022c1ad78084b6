#include "support/Sandbox.h"
#include "worker/ptx/ChunkRewriter.h"

using namespace kwb;
using namespace kwb::test;

namespace {

constexpr const char *header = ".version 8.0\n.target sm_90\n.address_size 64\n";

RewrittenPtx rewritten(const char *code)
{
    return rewriteForChunks(std::string(header) + code);
}

} // namespace

class PtxTest : public QObject
{
    Q_OBJECT

private slots:
    void kernelsGetAParameter()
    {
        const RewrittenPtx ptx =
            rewritten(".entry a(.param .u64 p) { mov.u32 %r1, %ctaid.y; // %ctaid.x }\n}\n"
                      ".entry b() { mov.u16 %h, %nctaid.x; }\n.entry c { ret; }");
        QCONTAINS(ptx.text, ".entry a(.param .u64 p, .param .align 4 .b8 kwb_chunk[24])");
        QCONTAINS(ptx.text, ".entry b(.param .align 4 .b8 kwb_chunk[24])");
        QCONTAINS(ptx.text, ".entry c(.param .align 4 .b8 kwb_chunk[24]) { ret; }");
        QCONTAINS(ptx.text, "mov.u32 %r1, %kwb_ctaid.y; // %ctaid.x }");
        QCONTAINS(ptx.text, "cvt.u16.u32 %h, %kwb_nctaid.x;");
        QVERIFY(!ptx.usesConstant);
    }

    void functionsReadTheConstant()
    {
        const RewrittenPtx ptx = rewritten(
            ".func (.param .b32 r) f();\n.func (.param .b32 r) f() { mov.u32 %r1, %ctaid.x; }");
        QVERIFY(ptx.usesConstant);
        QCONTAINS(ptx.text, "f();");
        QCONTAINS(ptx.text, "ld.const.u32 %kwb_a, [kwb_chunk_constant+0];");
    }

    void couplingSpreadsToCallersOnly()
    {
        auto found =
            couplings(".func sync() { mov.u32 %r, %envreg1; }\n.func middle() { call sync; }\n"
                      ".entry a() { call middle; }\n.entry b() { mov.u32 %r, %envreg10; }\n"
                      ".entry c() .explicitcluster { ret; }");
        QCOMPARE(found["a"], Coupling::GridSync);
        QCOMPARE(found["b"], Coupling::None);
        QCOMPARE(found["c"], Coupling::Clusters);
    }
};

QTEST_GUILESS_MAIN(PtxTest)
#include "PtxTest.moc"
