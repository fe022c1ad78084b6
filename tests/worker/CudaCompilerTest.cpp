#include "worker/nvrtc/CudaCompiler.h"
#include "common/model/Remedies.h"
#include "control/scenario/Resolver.h"
#include "support/Sandbox.h"
#include "support/StructCases.h"
#include "support/WholeCudaProgram.h"
#include "worker/execution/WorkError.h"
#include "worker/nvrtc/SignatureProbe.h"
#include "worker/nvrtc/SourcePrelude.h"

using namespace kwb;
using namespace kwb::test;

/// Tests compiling with NVRTC and nvJitLink, which need no GPU. The class is declared before any
/// raw string, since moc cannot read past one.
class CudaCompilerTest : public QObject
{
    Q_OBJECT

private slots:
    void everyBuiltInAssembles();
    void findsTypesThroughTemplatesAndTypedefs();
    void aLongOfWindowsIsAnInt();
    void layoutsComeFromTheCompiler();
    void classesAreMeasured();
    void aStructWithUnconfirmedMembersHasNoFields();
    void inlineAssemblyAndCallsAssembleInChunks();
    void userMacrosDoNotBreakTheTypeProbe();
    void onlyGridSyncPreventsChunking();
    void workStealingPreventsChunking();
    void sourcePreludeIsEmptyIfAKernelBypassesIt();
    void unsupportedArchitecturesAreRefused();
    void errorsNameTheUsersLine();
    void compilesTheKernelsOfAWholeProgram();
};

namespace {

/// Whether the PTX still assembles after it is rewritten to run in chunks.
bool assemblesInChunks(const CompiledPtx &compiled, const Program &program = {})
{
    return assemble(rewriteForChunks(compiled.ptx).text, program).starts_with("\177ELF");
}

Finding firstError(const Program &program, const std::string &kernel)
{
    try {
        compileToPtx(program, {kernel}, 90);
    } catch (const WorkError &error) {
        return error.failure().findings.at(0);
    }
    return {};
}

/// The size of the type S that the source defines, and the name and offset of each field.
QString layoutOfS(const std::string &source, std::vector<std::string> options = {})
{
    const Program program{"a.cu", source + "\n__global__ void k(S *p) {}", {}, std::move(options)};
    const Parameter parameter = compileToPtx(program, {"k"}, 90).kernels[0].signature.parameters[0];
    if (parameter.kind == ParameterKind::Unsupported)
        return q(parameter.type.name);
    QString text = QString::number(parameter.type.size) + ':';
    for (const Field &field : parameter.type.fields)
        text += q(fmt::format(" {}@{}", field.name, field.offset));
    return text;
}

/// The advice with which a GPU is refused, or "none" if it is accepted.
std::string adviceForArchitecture(int computeCapability)
{
    try {
        architectureFor(computeCapability);
    } catch (const WorkError &error) {
        return error.failure().findings.at(0).advice;
    }
    return "none";
}

} // namespace

void CudaCompilerTest::userMacrosDoNotBreakTheTypeProbe()
{
    std::string text;
    for (const char *name : {"A", "F", "N", "P", "T", "Flags", "List", "Size", "type"})
        text.append("#define ").append(name).append(" 8\n");
    text += "__global__ void k(const float *x, int n) {}";
    QCOMPARE(compileToPtx({"k.cu", text}, {"k"}, 90).kernels.at(0).signature.parameters.size(), 2U);
}

void CudaCompilerTest::everyBuiltInAssembles()
{
    for (const std::string &id : builtIns().ids()) {
        const Plan plan = resolve(builtIns().open(id), imaginaryDevice(Api::Cuda), 1'000'000);
        std::vector<std::string> kernels;
        kernels.reserve(plan.launches.size());
        for (const LaunchPlan &launch : plan.launches)
            kernels.push_back(launch.kernel);
        for (const int architecture : {75, 90}) {
            const CompiledPtx compiled = compileToPtx(plan.program, kernels, architecture);
            QVERIFY2(assemble(compiled.ptx, plan.program).starts_with("\177ELF"), id.c_str());
            QVERIFY2(assemblesInChunks(compiled, plan.program), id.c_str());
            for (std::size_t i = 0; i < kernels.size(); ++i)
                QCOMPARE(compiled.kernels[i].signature.parameters.size(),
                         plan.launches[i].arguments.size());
        }
    }
}

void CudaCompilerTest::findsTypesThroughTemplatesAndTypedefs()
{
    const CompiledPtx compiled = compileToPtx({"a.cu",
                                               R"(
        #include <cuda_fp16.h>
        typedef REAL real;
        enum Mode { Fast };
        struct Pair { double a; char b; };
        namespace ns { template <class T, int N> static __global__ void
        k(const T *__restrict__ a, volatile real *b, half2 *c, float3 d, size_t e, Mode f, Pair g, void *h, int **i) {} }
    )",
                                               {{"REAL", "double"}}},
                                              {"ns::k<unsigned char, 3>"}, 90);
    QStringList types;
    for (const Parameter &each : compiled.kernels[0].signature.parameters)
        types << q(fmt::format("{}{} {}/{}", each.readOnly ? "const " : "", nameOf(each.kind),
                               each.type.name, each.type.size));
    QCOMPARE(types.join(", "),
             "const buffer uchar/1, buffer double/8, buffer half2/4, value float3/12, value "
             "ulong/8, "
             "value int/4, value Pair/16, buffer uchar/1, buffer int*/8");
}

void CudaCompilerTest::aLongOfWindowsIsAnInt()
{
    // The name of kwb_probe<kwb_list<kwb_parameter<1, 4, long>>>, as NVRTC gives it on Windows.
    const auto found =
        parametersFromProbe("_Z9kwb_probeI8kwb_listIJ13kwb_parameterILi1ELi4ElEEEEvv");
    QCOMPARE(found.at(0).type.name.c_str(), "int");
}

void CudaCompilerTest::layoutsComeFromTheCompiler()
{
    for (const StructCase &each : structCases)
        QCOMPARE(layoutOfS(each.source), each.cudaLayout);
    QCOMPARE(
        layoutOfS("struct S {\n#ifdef MORE\nchar a;\n#endif\nint b; };", {"-DMORE", "-std=c++11"}),
        "8: a@0 b@4");
}

void CudaCompilerTest::classesAreMeasured()
{
    const std::vector<std::pair<const char *, const char *>> cases = {
        {"struct __align__(16) S { char a; alignas(8) int b; };", "16: a@0 b@8"},
        {"enum class K : unsigned char { A };\nstruct S { K k; bool a; short b; };",
         "4: k@0 a@1 b@2"},
        {"struct S { enum K : short { A, B } k; char a{1}; const int b = 3; };", "8: k@0 a@2 b@4"},
        {"class S { float a; public: __device__ S() : a(0) {} static constexpr int N = 2;\n"
         "__device__ bool operator<(S o) const { return a < o.a; } private: int b[N]; };",
         "12: a@0 b@4"},
        {"template <class T, int N> struct V { using Index = short; Index a; T b[N]; };\n"
         "using S = V<double, 2>;",
         "24: a@0 b@8"},
        {"namespace ns { namespace { struct S { char a; int b; }; } }\nusing ns::S;", "8: a@0 b@4"},
        {"#include <stdint.h>\n#include <vector>\nstruct S { uint8_t a; int64_t b; };\n"
         "int main() { std::vector<S> all; }",
         "16: a@0 b@8"},
        {"typedef float *Row;\nstruct In { Row row; };\nstruct S { In in; };", "8: in.row@0"}};
    for (const auto &[source, layout] : cases)
        QCOMPARE(layoutOfS(source), layout);
}

void CudaCompilerTest::aStructWithUnconfirmedMembersHasNoFields()
{
    for (const char *source : unreadableStructs)
        QCOMPARE(layoutOfS(source), "8:");
    for (const char *source : {"struct S { int a : 3; int b; };",
                               "struct Base { int a; };\nstruct S : Base { int b; };"})
        QCOMPARE(layoutOfS(source), "8:");
}

void CudaCompilerTest::inlineAssemblyAndCallsAssembleInChunks()
{
    const CompiledPtx compiled = compileToPtx({"a.cu", R"(
        __device__ __noinline__ unsigned place() { return blockIdx.y * gridDim.x + blockIdx.x; }
        extern "C" __global__ void k(unsigned *out) {
            unsigned z; unsigned short low;
            asm("mov.u32 %0, %%ctaid.z;" : "=r"(z));
            asm("mov.u16 %0, %%nctaid.x;" : "=h"(low));
            out[place()] = z + low;
            printf("%%ctaid.x {\n");
        })"},
                                              {"k"}, 90);
    QVERIFY(rewriteForChunks(compiled.ptx).usesConstant);
    QVERIFY(assemblesInChunks(compiled));
}

void CudaCompilerTest::onlyGridSyncPreventsChunking()
{
    Program program{"a.cu", R"(
        #include <cooperative_groups.h>
        __global__ void meets(int *p) { p[0] = 1; cooperative_groups::this_grid().sync(); p[1] = 2; }
        __global__ void ranks(int *p) { atomicAdd(p + cooperative_groups::this_grid().thread_rank(), 1); }
        __global__ void __cluster_dims__(2, 1, 1) clustered(int *p) { p[blockIdx.x] = 1; }
    )"};
    for (const char *option : {"-w", "-G"}) {
        program.options = {option};
        const CompiledPtx compiled = compileToPtx(program, {"meets", "ranks", "clustered"}, 90);
        QCOMPARE(compiled.kernels[0].coupling, Coupling::GridSync);
        QCOMPARE(compiled.kernels[1].coupling, Coupling::None);
        QCOMPARE(compiled.kernels[2].coupling, Coupling::Clusters);
        QVERIFY(assemblesInChunks(compiled, program));
    }
}

void CudaCompilerTest::workStealingPreventsChunking()
{
    if (adviceForArchitecture(100) != "none")
        QSKIP("clusterlaunchcontrol needs CUDA 12.8.");
    const CompiledPtx compiled = compileToPtx({"a.cu", R"(
        __global__ void k(unsigned answer, unsigned barrier) {
            asm volatile("clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128 [%0], [%1];"
                         :: "r"(answer), "r"(barrier));
        })"},
                                              {"k"}, 100);
    QCOMPARE(compiled.kernels[0].coupling, Coupling::WorkStealing);
    QVERIFY(assemblesInChunks(compiled));
}

void CudaCompilerTest::sourcePreludeIsEmptyIfAKernelBypassesIt()
{
    const auto hasPrelude = [](const std::string &place, std::vector<std::string> options = {}) {
        const Program program{"a.cu",
                              place + "\n__global__ void k(int *p) { p[place()] = 1; }",
                              {},
                              std::move(options)};
        compileToPtx(program, {"k"}, 90);
        return !sourcePrelude(program, "k", 90).empty();
    };
    const char *plain = "__device__ __noinline__ int place() { return blockIdx.x + gridDim.y; }\n";
    QVERIFY(hasPrelude(plain));
    QVERIFY(hasPrelude(plain, {"-G"}));
    QVERIFY(!hasPrelude(std::string("#undef gridDim\n") + plain));
    QVERIFY(!hasPrelude(
        R"(__device__ int place() { int x; asm("mov.u32 %0, %%ctaid.x;" : "=r"(x)); return x; })"));
    QVERIFY(
        !hasPrelude("__device__ int place() { struct { int gridDim; } s{1}; return s.gridDim; }"));
    const Sandbox box;
    QVERIFY(!hasPrelude("", {"--pre-include=" + box.write("place.h", plain).toStdString()}));
}

void CudaCompilerTest::unsupportedArchitecturesAreRefused()
{
    QCOMPARE(architectureFor(86), 86);
    QCOMPARE(architectureFor(93), 90);
    QCONTAINS(adviceForArchitecture(35), "an older CUDA Toolkit");
    QCONTAINS(adviceForArchitecture(900), "a newer CUDA Toolkit");
}

void CudaCompilerTest::errorsNameTheUsersLine()
{
    const Finding error =
        firstError({"my é.cu", "\n__global__ void k(int *p)\n{ p[0] = TILE; }"}, "k");
    QCOMPARE(q(error.file), "my é.cu");
    QCOMPARE(error.line.value_or(0), 3);
    QCONTAINS(fullAdvice(error), "--define 'TILE=VALUE'");
    QCONTAINS(firstError({"a.cu", "__global__ void k() {}"}, "q").message, "has no such kernel");
}

void CudaCompilerTest::compilesTheKernelsOfAWholeProgram()
{
    const CompiledPtx compiled =
        compileToPtx({"a.cu", wholeCudaProgram}, {"sum<64>", "mirror"}, 90);
    QCOMPARE(q(compiled.kernels[0].signature.parameters.at(1).name), "out");
    QCOMPARE(q(compiled.kernels[0].signature.parameters[1].type.name), "uint");
    QVERIFY(assemblesInChunks(compiled));

    const Finding error = firstError(
        {"a.cu", QString(wholeCudaProgram).replace("grid.sync()", "helper()").toStdString()},
        "mirror");
    QCOMPARE(error.line.value_or(0), 28);
    QCONTAINS(error.advice, "helper_nobody_has.h");
    QCONTAINS(
        firstError({"a.cu", "int f() { return 1; }\n__global__ void k(int *p) { *p = f(); }"}, "k")
            .advice,
        "'f' is host code");
}

QTEST_GUILESS_MAIN(CudaCompilerTest)
#include "CudaCompilerTest.moc"
