#include "common/model/Text.h"
#include "support/Sandbox.h"
#include "worker/nvrtc/CheckedBuild.h"

#include <fmt/core.h>

using namespace kwb;
using namespace kwb::test;

/// Tests what the CUDA compiler reports about variables, textures and surfaces, which needs no GPU.
/// The class is declared before any raw string, since moc cannot read past one.
class CudaVariablesTest : public QObject
{
    Q_OBJECT

private slots:
    void reportsTheVariablesThatAKernelUses();
    void recognisesTexturesAndSurfaces();
    void checksEachAccessToASurface();
};

namespace {

std::string elementText(const Parameter &element)
{
    if (element.kind != ParameterKind::Image)
        return element.type.name + (element.kind == ParameterKind::Buffer ? "*" : "");
    return fmt::format("{} {}", element.imageKind ? nameOf(*element.imageKind) : "unknown",
                       element.readOnly ? "texture" : "surface");
}

Signature signatureOf(const std::string &source)
{
    return compileToPtx({"a.cu", source}, {"k"}, 90).kernels[0].signature;
}

QString variablesText(const Signature &signature)
{
    QStringList texts;
    for (const Variable &each : signature.variables)
        texts << q(fmt::format("{}: {}{}{}{}{}", each.name, elementText(each.element),
                               each.isArray ? fmt::format("[{}]", each.count) : "",
                               each.readOnly ? "" : " written", each.hasInitialiser ? " set" : "",
                               each.holdsOwnAddresses ? " addresses" : ""));
    texts.sort();
    return texts.join('\n');
}

} // namespace

void CudaVariablesTest::reportsTheVariablesThatAKernelUses()
{
    const Signature signature = signatureOf(R"(
struct Pair { int a; short b; };
namespace ns { static __constant__ float w[3][3], other; namespace { __device__ int zero = 0; } }
__managed__ unsigned count;
__constant__ Pair pair{4, 5};
__constant__ const int fixed[2] = {1, 2};
__device__ struct { int a; } unnamed;
__device__ double2 target, *alias = &target;
__device__ const float *__restrict__ input;
__noinline__ __device__ void add() { atomicAdd(&count, 1); }
__global__ void k(float *out, int i) {
    static int calls;
    add();
    printf("%d", ++calls);
    *out = ns::w[i][i] + ns::zero + pair.b + fixed[i] + unnamed.a + alias->x + sinf(input[i]);
})");
    QCOMPARE(variablesText(signature), "alias: double2* set addresses\n"
                                       "count: uint written\n"
                                       "input: float*\n"
                                       "k(float*, int)::calls: uchar[4] written\n"
                                       "ns::w: float[9]\n"
                                       "ns::zero: int set\n"
                                       "pair: Pair set\n"
                                       "target: double2 written\n"
                                       "unnamed: uchar[4]");
    QCOMPARE(findNamed(signature.variables, "pair")->element.type.fields.size(), 2);
}

void CudaVariablesTest::recognisesTexturesAndSurfaces()
{
    const Signature signature = signatureOf(R"(
typedef cudaTextureObject_t Texture;
texture<uchar4, 2, cudaReadModeNormalizedFloat> photo;
surface<void, cudaSurfaceType3D> volume;
__constant__ cudaTextureObject_t layers;
__global__ void k(Texture list, cudaSurfaceObject_t row, cudaTextureObject_t unused, Texture cube) {
    const float4 pixel = tex2D(photo, 1, 2);
    surf3Dwrite(pixel.x + tex2DLayered<float>(layers, 1, 2, 3), volume, 0, 0, 0);
    surf1Dwrite(tex1Dfetch<int>(list, 1) + texCubemap<int>(cube, 1, 2, 3), row, 0);
})");
    QStringList parameters;
    for (const Parameter &each : signature.parameters)
        parameters << q(elementText(each));
    QCOMPARE(parameters.join(", "), "1d-buffer texture, 1d surface, unknown texture, "
                                    "a cube map or a multisampled texture");
    QCOMPARE(variablesText(signature),
             "layers: 2d-array texture\nphoto: 2d texture\nvolume: 3d surface");
}

void CudaVariablesTest::checksEachAccessToASurface()
{
    const Program program{"a.cu",
                          R"(__global__ void k(cudaTextureObject_t t, cudaSurfaceObject_t s) {
    float4 pixel = tex2D<float4>(t, 0, 0);
    surf2Dread(&pixel, s, threadIdx.x, 0);
    surf2DLayeredwrite(make_uchar2(pixel.x, 1), s, 0, 1, 2, cudaBoundaryModeClamp);
    surf1Dwrite(surf3Dread<short>(s, 0, 0, 0) + 1.0f, s, 4);
})"};
    const CheckedBuild build =
        CheckedBuild::of(SourceFiles(program), {.kernel = "k", .local = {64, 1, 1}}, false, 90);
    QVERIFY(build.cubin.starts_with("\177ELF"));
    QStringList accesses;
    for (const CheckSite &site : build.code.sites) {
        if (site.kind == CheckSite::Kind::Surface)
            accesses << q(fmt::format("{}: {} {}", site.place.line,
                                      site.writes ? "writes" : "reads", site.size));
    }
    QCOMPARE(accesses.join(", "), "3: reads 16, 4: writes 2, 5: reads 2, 5: writes 4");
}

QTEST_GUILESS_MAIN(CudaVariablesTest)
#include "CudaVariablesTest.moc"
