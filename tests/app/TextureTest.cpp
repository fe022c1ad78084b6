#include "support/DeviceFixture.h"
#include "support/NpyFile.h"
#include "support/ValuesText.h"

using namespace kwb;
using namespace kwb::test;

/// Tests CUDA's texture and surface objects on a GPU. The class is declared before any raw string,
/// since moc cannot read past one.
class TextureTest : public DeviceFixture
{
    Q_OBJECT

private slots:
    void initTestCase();
    void readsEachKindOfTexture_data();
    void readsEachKindOfTexture();
    void writesEachKindOfSurface_data();
    void writesEachKindOfSurface();
    void aLargeImageIsRestoredAndChunked();
    void oldReferencesAndObjectsInVariablesWork();
    void anObjectInAStructWorks();
    void refusesWhatCudaCannotDo();
    void aDiagnosisNamesTheLineOfASurfaceFault();

private:
    /// Runs the kernel at n = 4, and returns the floats of 'out' or else the reason for the
    /// failure.
    QString output(const QByteArray &code, const QStringList &options) const;

    Sandbox m_box;
};

namespace {

const QByteArray copying = R"(
__global__ void k(cudaTextureObject_t in, cudaSurfaceObject_t out, int width, int height) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float4 pixel = tex2D<float4>(in, x - 1, y), old;
    surf2Dread(&old, out, x * 16, y);
    pixel.x += old.x;
    surf2Dwrite(pixel, out, WHERE);
})";

} // namespace

QString TextureTest::output(const QByteArray &code, const QStringList &options) const
{
    const auto kwb = run(m_box.write("k.cu", code), "4",
                         options + QStringList{"--dump", "out=" + m_box.path("out.npy")});
    return kwb->status() == 0 ? valuesText<float>(npyItems(m_box.read("out.npy").toStdString()))
                              : kwb->err() + kwb->out();
}

void TextureTest::initTestCase()
{
    if (m_api != Api::Cuda)
        QSKIP("Textures and surfaces exist only in CUDA.");
}

void TextureTest::readsEachKindOfTexture_data()
{
    QTest::addColumn<QString>("read");
    QTest::addColumn<QString>("image");
    QTest::addColumn<QString>("expected");
    const auto row = [](const char *name, const char *read, const char *image, const char *values) {
        QTest::newRow(name) << read << image << values;
    };
    row("linear memory", "tex1Dfetch<int2>(t, i).y", "4:iota", "1 3 5 7");
    row("1d", "tex1D<float>(t, i + 1)", "4:iota", "1 2 3 3");
    row("2d", "tex2D<uchar4>(t, 1, i).z", "3,4:iota", "6 18 30 42");
    row("3d", "tex3D<short>(t, 1, 2, i)", "2,3,4:iota", "5 11 17 23");
    row("1d layers", "tex1DLayered<float>(t, 2, i)", "3,4:iota", "2 5 8 11");
    row("2d layers", "tex2DLayered<float>(t, 0, 1, i)", "2,3,4:iota", "2 8 14 20");
    row("interpolated", "tex2D<float>(t, i + 1, 0.5f)", "4,1:sampler(linear, clamp):iota",
        "0.5 1.5 2.5 1.5");
    row("repeated", "tex2D<float>(t, i / 4.0f + 0.6f, 0)", "4,1:sampler(repeat, normalised):iota",
        "2 3 0 1");
    row("normalised", "tex2D<float>(t, i, 0)", "4,1:r-unorm8:{0,51,255}", "0 0.2 1 0");
    row("half", "tex2D<float>(t, i, 0)", "4,1:r-half:iota", "0 1 2 3");
    row("gathered", "tex2Dgather<float4>(t, i + 1, 1).w", "5,2:r-float:iota", "0 1 2 3");
}

void TextureTest::readsEachKindOfTexture()
{
    QFETCH(const QString, read);
    QFETCH(const QString, image);
    // The typedef hides the parameter's type from the source, so that only the PTX shows it.
    const QByteArray code = "typedef unsigned long long Handle;\n"
                            "__global__ void k(Handle t, float *out)\n"
                            "{ const int i = threadIdx.x; out[i] = " +
                            read.toUtf8() + "; }";
    QTEST(output(code, {"--arg", "t=" + image, "--arg", "out=4"}), "expected");
}

void TextureTest::writesEachKindOfSurface_data()
{
    QTest::addColumn<QString>("write");
    QTest::addColumn<QString>("size");
    QTest::addColumn<QString>("expected");
    QTest::newRow("1d") << "surf1Dwrite(v, out, i * 4)"
                        << "4"
                        << "1 2 3 4";
    QTest::newRow("2d") << "surf2Dwrite(v, out, i / 2 * 4, i % 2)"
                        << "2,2"
                        << "1 3 2 4";
    QTest::newRow("3d") << "surf3Dwrite(v, out, 0, i / 2, i % 2)"
                        << "1,2,2"
                        << "1 3 2 4";
    QTest::newRow("1d layers") << "surf1DLayeredwrite(v, out, i / 2 * 4, i % 2)"
                               << "2,2"
                               << "1 3 2 4";
    QTest::newRow("2d layers") << "surf2DLayeredwrite(v, out, 0, i / 2, i % 2)"
                               << "1,2,2"
                               << "1 3 2 4";
}

void TextureTest::writesEachKindOfSurface()
{
    QFETCH(const QString, write);
    QFETCH(const QString, size);
    const QByteArray code = "__global__ void k(cudaSurfaceObject_t out)\n"
                            "{ const int i = threadIdx.x; const float v = i + 1; " +
                            write.toUtf8() + "; }";
    QTEST(output(code, {"--arg", "out=" + size}), "expected");
}

void TextureTest::aLargeImageIsRestoredAndChunked()
{
    // The kernel adds to its output, and the image is moved in blocks that end inside a row.
    const auto kwb = study("run", m_box.write("k.cu", copying), "1001",
                           {"-D", "WHERE=x*16,y", "--samples", "3", "--compare-unchunked"});
    QCOMPARE(kwb->statuses(), "ok");
    QCOMPARE(kwb->point()["check"], "passed");
}

void TextureTest::oldReferencesAndObjectsInVariablesWork()
{
    const QByteArray code = R"(
texture<uchar4, cudaTextureType2D, cudaReadModeNormalizedFloat> photo;
static texture<int> list;
__constant__ cudaTextureObject_t object;
surface<void, 2> out;
__global__ void k() {
    const int i = threadIdx.x;
    const float sum = tex2D(photo, i, 0).y + tex1Dfetch(list, i) + tex1D<float>(object, i);
    surf2Dwrite(sum, out, i * 4, 0);
})";
    const QStringList options{"--arg", "photo=4,1:255", "--arg", "list=4:iota",
                              "--arg", "object=4:10",   "--arg", "out=4,1"};
    QCOMPARE(output(code, options), "11 12 13 14");
    const auto diagnosis = study("diagnose", m_box.path("k.cu"), "4", options);
    QVERIFY2(diagnosis->status() == 0, qPrintable(diagnosis->out()));
}

void TextureTest::anObjectInAStructWorks()
{
    const QByteArray code = R"(
struct Input { float scale; cudaTextureObject_t photo; };
__global__ void k(Input in, float *out)
{ out[threadIdx.x] = in.scale * tex2D<float>(in.photo, threadIdx.x, 0); })";
    QCOMPARE(output(code, {"--arg", "in.photo=4,1:iota", "--arg", "in.scale=2", "--arg", "out=4"}),
             "0 2 4 6");
}

void TextureTest::refusesWhatCudaCannotDo()
{
    const auto error = [&](const QByteArray &read, const QString &image) {
        return output("__global__ void k(cudaTextureObject_t t, float *out) { *out = " + read +
                          "; }",
                      {"--arg", "t=" + image});
    };
    QCONTAINS(error("tex2D<float4>(t, 0, 0).x", "4,4:bgra-unorm8"), "which CUDA does not support");
    QCONTAINS(error("tex2D<float>(t, 0, 0)", "1e6,1"), "largest texture of that kind has");
    QCONTAINS(error("tex2D<float>(t, 0, 0)", "4,4:r-uint8"), "reads floats from 't'");
    QCONTAINS(error("tex2D<int>(t, 0, 0)", "4,4:sampler(linear)"), "cannot interpolate");
    QCONTAINS(error("texCubemap<float>(t, 1, 0, 0)", "4,4"), "is a cube map");
}

void TextureTest::aDiagnosisNamesTheLineOfASurfaceFault()
{
    const auto diagnose = [&](const QString &where) {
        const auto kwb = study("diagnose", m_box.write("k.cu", copying), "16",
                               {"-D", "WHERE=" + where, "--arg", "out=n,n"});
        QString faults;
        for (const auto &each : kwb->point()["findings"].toArray()) {
            const QJsonValue finding = each;
            if (finding["line"].isDouble() && finding["severity"] != "note")
                faults += QString("%1 %2: %3\n")
                              .arg(finding["line"].toInt())
                              .arg(finding["kind"].toString(), finding["message"].toString());
        }
        return kwb->statuses() + '\n' + faults;
    };
    QCOMPARE(diagnose("x*16,y"), "ok\n");
    QCONTAINS(diagnose("x*16,y+1"), "8 out-of-bounds: Writes pixel (0, 16) of 'out'");
    QCONTAINS(diagnose("x,y"), "8 misaligned: Writes 16 bytes at byte 1");
    QCONTAINS(diagnose("x*16,0"), " race: ");
    QCOMPARE(diagnose("x*16,y==0?-1:y,cudaBoundaryModeZero"), "ok\n");
}

int main(int argc, char **argv)
{
    return DeviceFixture::exec<TextureTest>(argc, argv);
}

#include "TextureTest.moc"
