#include "worker/nvrtc/CudaBinary.h"
#include "common/binary/Binary.h"
#include "common/binary/Cubin.h"
#include "common/binary/KernelSymbols.h"
#include "common/data/Blobs.h"
#include "common/model/Lists.h"
#include "common/model/RecordedPaths.h"
#include "common/model/Text.h"
#include "control/scenario/guess/Guess.h"
#include "support/Sandbox.h"
#include "worker/execution/WorkError.h"
#include "worker/nvrtc/CheckedBuild.h"

#include <QRegularExpression>
#include <lz4.h>
#include <zstd.h>

using namespace kwb;
using namespace kwb::test;

namespace {

const char *const source = R"(namespace ns { struct P { float a; int n; float *p; };
template <int N> __global__ void tpl(const float4 *in, double *out, P p) {
    if (threadIdx.x < p.n) out[threadIdx.x] = p.p[0] = in[threadIdx.x].x * p.a * N; } }
__device__ float helper(float x) {
    return sqrtf(x); }
__constant__ float gain[4];
extern "C" __global__ void __launch_bounds__(32) plain(const float *in, float *out, float f, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[2 * i] = f / helper(in[i]) + gain[1];
}
extern "C" __global__ void matmul(const float *a, const float *b, float *c, int m, int n, int k) {
    const int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= m || col >= n) return;
    float sum = 0;
    for (int j = 0; j < k; ++j) sum += a[row * k + j] * b[j * n + col];
    c[row * n + col] = sum;
})";

/// PTX as Triton writes it: registers without types, and predicated accesses.
const char *const tritonStyle = R"(.version 8.0
.target sm_80
.address_size 64
.extern .shared .align 16 .b8 global_smem[];
.visible .entry k(.param .u64 .ptr .global .align 1 data, .param .u32 count) .reqntid 128
{
    .reg .pred %p<2>; .reg .b32 %r<9>; .reg .b64 %rd<3>;
    ld.param.b64 %rd1, [data]; ld.param.b32 %r1, [count];
    mov.u32 %r2, %tid.x; setp.lt.s32 %p1, %r2, %r1; mad.wide.s32 %rd2, %r2, 4, %rd1;
    mov.u32 %r3, 0x0; @%p1 ld.global.b32 { %r3 }, [ %rd2 + 0 ];
    sqrt.approx.ftz.f32 %r4, %r3;
    shfl.sync.bfly.b32 %r5, %r4, 16, 31, -1; mov.b32 %r6, global_smem;
    @%p1 st.shared.b32 [ %r6 + 0x4 ], %r5; bar.sync 0; ld.shared.b32 %r7, [%r6+4];
    @%p1 st.global.b32 [ %rd2 + 0 ], { %r7 };
    ret;
})";

std::string ptxFor(int architecture, std::vector<std::string> options = {})
{
    return compileToPtx({"k.cu", source, {}, std::move(options)}, {"ns::tpl<4>"}, architecture).ptx;
}

std::string fatbinOf(const std::vector<std::tuple<std::string, int, CodeImage::Packing>> &images)
{
    const auto put = [](std::string &out, auto... values) {
        (out.append(reinterpret_cast<const char *>(&values), sizeof values), ...);
    };
    std::string entries;
    for (const auto &[code, architecture, packing] : images) {
        std::string stored = code;
        std::uint64_t flags = 0x11;
        if (packing != CodeImage::Packing::None) {
            const bool isZstd = packing == CodeImage::Packing::Zstd;
            stored.resize(2 * code.size());
            stored.resize(
                isZstd ? ZSTD_compress(stored.data(), stored.size(), code.data(), code.size(), 1)
                       : LZ4_compress_default(code.data(), stored.data(), int(code.size()),
                                              int(stored.size())));
            flags |= isZstd ? 0x8000 : 0x2000;
        }
        put(entries, std::uint16_t(kwb::Cubin::isCubin(code) ? 2 : 1), std::uint16_t(0x101), 64,
            stored.size(), int(stored.size()), 0, 0, architecture, 0, 0, flags, std::uint64_t(),
            code.size());
        entries += stored;
    }
    std::string header;
    put(header, 0xba55ed50, std::uint16_t(1), std::uint16_t(16), entries.size());
    return header + entries;
}

Program binary(ProgramForm form, const std::string &bytes)
{
    return {.fileName = "k." + std::string(nameOf(form)), .form = form, .binary = blobOf(bytes)};
}

QString parametersOf(const Program &program, const std::string &kernel)
{
    const auto text = [](const Parameter &each) {
        return (each.readOnly ? "const " : "") + each.type.name +
               (each.kind == ParameterKind::Buffer ? "*" : "") + (each.isInferred ? "?" : "");
    };
    return q(
        joined(mapped(CudaBinary(program, 90).read({kernel}).kernels[0].signature.parameters, text),
               ", "));
}

QString buildErrorOf(const Program &program, int computeCapability = 90)
{
    try {
        machineCodeOf(CudaBinary(program, computeCapability).read({"plain"}), true);
    } catch (const WorkError &error) {
        const Finding &finding = error.failure().findings.at(0);
        return q(fmt::format("{}: {}", finding.line.value_or(0), finding.message));
    }
    return "no error";
}

/// The places at which the checked build of a kernel traces an operation.
QString placesOf(const Program &program, const std::string &kernel, const std::string &operation)
{
    QStringList places;
    for (const CheckSite &site :
         CheckedBuild::of(SourceFiles(program), {kernel}, false, 90, true).code.sites) {
        if (site.operation.name == operation)
            places << q(fmt::format("{}:{}", baseNameOf(site.place.file), site.place.line));
    }
    places.removeDuplicates();
    return places.join(' ');
}

} // namespace

/// Tests the reading of PTX, CUBIN and fatbin files, which needs no GPU.
class CudaBinaryTest : public QObject
{
    Q_OBJECT

    using enum ProgramForm;
    using Packing = CodeImage::Packing;

    const std::string m_ptx = ptxFor(90, {"-lineinfo"});
    const std::string m_cubin = assemble(ptxFor(90), {});

private slots:
    void aKernelIsChosenByAnyOfItsNames()
    {
        const std::vector<std::string> symbols{"_Z1fPf", "_Z1fPd", "_ZN2ns3tplILi4EEEvPK6float4",
                                               "plain"};
        QCOMPARE(q(joined(plainKernelNames(symbols), "; ")),
                 "f(float*); f(double*); ns::tpl<4>; plain");
        for (const char *name : {"_ZN2ns3tplILi4EEEvPK6float4", "void ns::tpl<4>(float4 const *)",
                                 "ns::tpl< 4 >", "tpl<4>", "tpl"})
            QCOMPARE(findKernel(symbols, name, "k"), 2U);
        QCOMPARE(findKernel(symbols, "f(double *)", "k"), 1U);
        QCONTAINS(errorOf([&] { findKernel(symbols, "f", "k"); }), "f(float*), f(double*)");
        QCONTAINS(errorOf([&] { findKernel(symbols, "plan", "k"); }), "did you mean 'plain'");
        QCONTAINS(errorOf([&] { findKernel(symbols, "", "k"); }), "k has 4 kernels");
    }

    void parametersComeFromWhatTheFileHas()
    {
        QCOMPARE(parametersOf(binary(Ptx, m_ptx), "plain"), "const float*, float*, float, int?");
        QCOMPARE(parametersOf(binary(Ptx, tritonStyle), "k"), "float*, int?");
        QCOMPARE(parametersOf(binary(Cubin, m_cubin), "plain"), "float*?, float*?, int?, int?");
        QCOMPARE(parametersOf(binary(Cubin, m_cubin), "tpl"), "const float4*, double*, ns::P?");
        const DataType byValue = CudaBinary(binary(Ptx, m_ptx), 90)
                                     .read({"tpl"})
                                     .kernels[0]
                                     .signature.parameters[2]
                                     .type;
        QCOMPARE(byValue.fields, (std::vector<Field>{{"at0", Scalar::Float, 0},
                                                     {"at4", Scalar::Int, 4},
                                                     {"at8", Scalar::ULong, 8, 1, "float"}}));
        for (const Program &program : {binary(Ptx, m_ptx), binary(Cubin, m_cubin)}) {
            const Signature plain = CudaBinary(program, 90).read({"plain"}).kernels[0].signature;
            QCOMPARE(plain.maxGroupSize, 32);
            QCOMPARE(findNamed(plain.variables, "gain")->bytes, 16);
        }
    }

    void aLaunchIsGuessedFromPtx()
    {
        const auto guessFor = [&](const std::string &kernel) {
            Scenario scenario{.sources = {{.api = Api::Cuda, .form = Ptx}}};
            LaunchSpec launch;
            fitLaunch(scenario, scenario.sources[0], launch,
                      CudaBinary(binary(Ptx, m_ptx), 90).read({kernel}).kernels[0].signature,
                      Outline({}, Api::Cuda));
            return q(joined(launchSummary(scenario.body, launch), "; "));
        };
        QCOMPARE(guessFor("plain"), "plain: n work-items in groups of 32; arg1 = float[n], random; "
                                    "arg2 = float[2 * n], random; arg3 = 1; arg4 = n; gain = "
                                    "uchar[16], initial (variable)");
        QCOMPARE(
            guessFor("matmul"),
            "matmul: n x n work-items in groups of 8 x 8; arg1 = float[n * n], random; arg2 = "
            "float[2 * n * n], random; arg3 = float[n * n], random; arg4 = n; arg5 = n; arg6 = n");
    }

    void aFatbinGivesTheCodeForThisGpu()
    {
        const std::string old = assemble(ptxFor(80), {});
        for (const Packing packing : {Packing::None, Packing::Lz4, Packing::Zstd}) {
            const Program program =
                binary(Fatbin, fatbinOf({{old, 80, packing}, {m_cubin, 90, packing}}) +
                                   std::string(8, '\0') + fatbinOf({{m_ptx, 90, packing}}));
            QCOMPARE(q(contentsText(Fatbin, *program.binary.content)),
                     "machine code for sm_80, sm_90, and PTX for compute_90");
            const CompiledPtx compiled = CudaBinary(program, 90).read({"plain"});
            QVERIFY(machineCodeOf(compiled, false).cubin == m_cubin);
            QVERIFY(machineCodeOf(compiled, true).isChunked);
            const MachineCode whole = machineCodeOf(CudaBinary(program, 86).read({"plain"}), true);
            QVERIFY(whole.cubin == old && !whole.isChunked);
            QCOMPARE(q(whole.whyWhole), "has no PTX for this GPU");
        }
        // PTX for an older GPU may be other code than the machine code, so it is not used with it.
        const Program mixed = binary(
            Fatbin, fatbinOf({{m_cubin, 90, Packing::None}, {ptxFor(80), 80, Packing::None}}));
        QVERIFY(CudaBinary(mixed, 90).read({"plain"}).ptx.empty());
        QCOMPARE(kwb::Cubin(machineCodeOf(CudaBinary(mixed, 89).read({"plain"}), true).cubin)
                     .architecture(),
                 89);
    }

    void checksNameSourceLinesOrElsePtxLines()
    {
        QCOMPARE(placesOf(binary(Ptx, m_ptx), "plain", "sqrt"), "k.cu:5");
        QCOMPARE(placesOf(binary(Ptx, tritonStyle), "k", "sqrt"), "k.ptx:11");
        QCOMPARE(placesOf(binary(Ptx, ptxFor(90, {"-G"})), "plain", "/"), "k.cu:10");
        // The PTX inside a CUBIN has no .loc directives, so the lines come from its line tables.
        const Program embedded = binary(Cubin, assemble(m_ptx, {.options = {"-lineinfo"}}));
        QCOMPARE(placesOf(embedded, "plain", "sqrt"), "k.cu:5");
        QCOMPARE(placesOf(embedded, "plain", "/"), "k.cu:10");
    }

    void errorsNameTheCause()
    {
        QCONTAINS(buildErrorOf(binary(Cubin, m_cubin), 86),
                  "another GPU: it has 'plain' for sm_90, and this GPU is sm_86");
        QCONTAINS(buildErrorOf(binary(Ptx, m_ptx), 86), "for compute_90, and this GPU is sm_86");
        QCONTAINS(buildErrorOf(binary(Ptx, m_cubin)), "this is a CUBIN, not PTX");
        QCONTAINS(buildErrorOf(binary(Fatbin, source)), "it looks like source code");
        QCONTAINS(buildErrorOf(binary(Cubin, "")), "the file is empty");
        const auto edited = [&](const char *pattern, const char *replacement) {
            return binary(Ptx,
                          q(m_ptx).replace(QRegularExpression(pattern), replacement).toStdString());
        };
        QCONTAINS(buildErrorOf(edited("version \\d+", "version 99")), "has PTX of version 99.");
        QCOMPARE(buildErrorOf(edited("(version \\d+).\\d", "\\1.9")), "no error");
        const auto line = std::count(m_ptx.data(), &m_ptx[m_ptx.find("sqrt.rn")], '\n') + 1;
        QCONTAINS(buildErrorOf(edited("sqrt.rn", "sqrt.wrong")), q(std::to_string(line) + ": "));
    }

    void aCubinFromCuPyLacksItsLastByte()
    {
        const Program program = binary(Cubin, m_cubin.substr(0, m_cubin.size() - 1));
        QVERIFY(machineCodeOf(CudaBinary(program, 90).read({"plain"}), false).cubin == m_cubin);
    }

    void aDamagedFileIsRefusedOrRead()
    {
        const std::string withLines = assemble(m_ptx, {.options = {"-lineinfo"}});
        for (const auto &[form, bytes] :
             {std::pair(Cubin, withLines),
              std::pair(Fatbin, fatbinOf({{m_ptx, 90, Packing::Zstd}}))}) {
            for (std::size_t at = 24; at < bytes.size(); at += bytes.size() / 97) {
                QCONTAINS(buildErrorOf(binary(form, bytes.substr(0, at))), "truncated");
                std::string damaged = bytes;
                damaged.replace(at, 4, "\xff\xfe\x7f\x80");
                const FileView::Pointer file = blobOf(damaged).content;
                errorOf([&, form = form] {
                    sourcePaths(form, *file);
                    kernelSymbols(form, *file);
                });
            }
        }
        QCONTAINS(buildErrorOf(binary(Ptx, m_ptx.substr(0, m_ptx.find("sqrt.rn")))), "truncated");
    }
};

QTEST_GUILESS_MAIN(CudaBinaryTest)
#include "CudaBinaryTest.moc"
