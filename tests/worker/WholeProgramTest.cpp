#include "support/Sandbox.h"
#include "worker/execution/WorkError.h"
#include "worker/nvrtc/CudaCompiler.h"

using namespace kwb;
using namespace kwb::test;

/// Tests finding the device code in a whole CUDA program. The class is declared before any raw
/// string, since moc cannot read past one.
class WholeProgramTest : public QObject
{
    Q_OBJECT

private slots:
    void aClassKeepsItsLayoutWithoutItsHostMembers();
    void aHostClassLendsItsEnums();
    void aHostMethodIsNamedAsSuch();
    void theCompilerChoosesTheBranches();
    void unrelatedDeclarationsAreLeftOut();
    void namesFromHostHeadersAreSupplied();
    void packingIsKept();
};

namespace {

/// The sizes of the types of the kernel's parameters, or the first error with its advice.
QString sizesOf(const std::string &source, const std::string &kernel = "k")
{
    try {
        const Program program{"a.cu", "#include <string>\n" + source + "\nint main() {}"};
        const CompiledPtx compiled = compileToPtx(program, {kernel}, 90);
        QStringList sizes;
        for (const Parameter &each : compiled.kernels[0].signature.parameters)
            sizes << QString::number(each.type.size);
        return sizes.join(' ');
    } catch (const WorkError &error) {
        const Finding &first = error.failure().findings.at(0);
        return q(first.message + ' ' + first.advice);
    }
}

} // namespace

void WholeProgramTest::aClassKeepsItsLayoutWithoutItsHostMembers()
{
    const std::string source = R"(
template <class T, bool SMALL = (sizeof(T) < 8)> class Cell {
public:
    Cell() = default;
    explicit Cell(const std::string &text) : m_value{std::stof(text)}, m_unused{} {}
    __device__ T value() const { return m_value; }
    __host__ void save(FILE *file) const;
    std::string describe() const { return std::to_string(m_value); }
private:
    T m_value;
    T m_unused[2];
    union { int m_tag; char m_bytes[8]; };
};
__global__ void k(Cell<float> *cells, float *out) { *out = cells->value(); })";
    QCOMPARE(sizesOf(source), "20 4");
}

void WholeProgramTest::aHostClassLendsItsEnums()
{
    const std::string source = R"(
struct Options {
    enum Mode { Fast, Exact };
    static constexpr int lanes = 3;
    std::string title;
    void setMode(const std::string &name);
};
struct Row { float lane[Options::lanes]; };
__global__ void k(Row *rows, Options::Mode mode) { rows->lane[0] = mode == Options::Exact; })";
    QCOMPARE(sizesOf(source), "12 4");
}

void WholeProgramTest::aHostMethodIsNamedAsSuch()
{
    QCONTAINS(sizesOf("struct S { int x; int twice() { return 2 * x; } };\n"
                      "__global__ void k(S *s) { s->x = s->twice(); }"),
              "'twice' is host code");
}

void WholeProgramTest::theCompilerChoosesTheBranches()
{
    const std::string source = R"(#include <library/version.h>
#ifdef __CUDACC_VER_MINOR__
void report(int code) { fprintf(stderr, "%d", code); }
typedef double Real;
#else
typedef char Real;
#endif
#if LIBRARY_AT_LEAST(3, 4)
#error
#elif CUDA_VERSION < 9000
#error
#endif
__global__ void k(Real *p) { *p = 0; })";
    QCOMPARE(sizesOf(source), "8");
}

void WholeProgramTest::unrelatedDeclarationsAreLeftOut()
{
    const std::string source = R"(
# include <matrices.h>
using namespace matrices;
using Rotation = Matrix<float, 3, 3>;
typedef void (*Callback)(Stream, float, int);
static const std::string x = "a member's name";
const int rows = Matrix<float, 2, 2>::rows + n;
struct Wide { double value; };
#define ELEMENT Wide
template <class T> __global__ void k(float2 *p, int n, T t) { p[n].x = 1; })";
    QCOMPARE(sizesOf(source, "k<ELEMENT>"), "8 4 8");
}

void WholeProgramTest::namesFromHostHeadersAreSupplied()
{
    const std::string source = R"(
# include <cublas_v2.h>
namespace math {
typedef std::uint16_t uint16_t;
template <class T> __device__ T tanh(T x) { return std::tanh(x); }
}
struct Pair { __extension__ union { half2 both; uint16_t bits[2]; }; };
__global__ void k(Pair *p, std::make_unsigned_t<short> *q, __nv_bfloat16 *r) {
    *q = math::tanh(M_PI_4) * UINT8_MAX;
})";
    QCOMPARE(sizesOf(source), "4 2 2");
}

void WholeProgramTest::packingIsKept()
{
    QCOMPARE(sizesOf("#pragma pack(push, 1)\nstruct S { char c; int i; };\n#pragma pack(pop)\n"
                     "__global__ void k(S *s) { s->i = s->c; }"),
             "5");
}

QTEST_GUILESS_MAIN(WholeProgramTest)
#include "WholeProgramTest.moc"
