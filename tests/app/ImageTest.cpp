#include "common/model/ImageBoxes.h"
#include "support/DeviceFixture.h"
#include "support/NpyFile.h"

#include <QProcess>

#include <cstring>
#include <numeric>

using namespace kwb;
using namespace kwb::test;

/// Tests OpenCL kernels that take images and samplers.
class ImageTest : public DeviceFixture
{
    Q_OBJECT

private slots:
    void init();
    void boxesHoldExactlyTheWantedPixels();
    void everyKindIsReadAndWritten_data();
    void everyKindIsReadAndWritten();
    void formatsAreConverted();
    void samplersHaveTheirSettings();
    void chunksOfALargeImageGiveTheSameBytes();
    void aFixedSizeSetsTheOtherGuesses();
    void messagesNameThePixel();
    void limitsAreExplained();
    void samplersAndGroupsAreTuned();
    void diagnosisFindsFaults_data();
    void diagnosisFindsFaults();
    void aReproducerHasTheSameImages();

private:
    QString kernel(const QByteArray &code) const { return writeKernel(*m_box, m_api, code); }
    QString dump(const QString &name) const
    {
        return "--dump=" + name + '=' + m_box->path(name + ".npy");
    }

    template <class T>
    std::vector<T> dumped(const QString &name) const
    {
        const std::string bytes = npyItems(m_box->read(name + ".npy").toStdString());
        std::vector<T> values(bytes.size() / sizeof(T));
        std::memcpy(values.data(), bytes.data(), bytes.size());
        return values;
    }

    std::unique_ptr<Sandbox> m_box;
};

namespace {

/// Every finding of the first point, as "kind: message", followed by stderr.
QString findingsOf(Kwb &kwb)
{
    QString text;
    for (const auto &each : kwb.point()["findings"].toArray())
        text += QJsonValue(each)["kind"].toString() + ": " +
                QJsonValue(each)["message"].toString() + '\n';
    return text + kwb.err();
}

/// A kernel from `src` to `dst`, in which p holds the work-item's coordinates.
QByteArray filter(const QByteArray &body, const QByteArray &moreParameters = {})
{
    return "__constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST, "
           "unchecked = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST, "
           "smooth = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;\n"
           "KERNEL k(read_only image2d_t src, write_only image2d_t dst" +
           moreParameters +
           ") {\n"
           "const int2 p = (int2)(get_global_id(0), get_global_id(1));\n" +
           body + "\n}";
}

constexpr const char *guard = "if (any(p >= get_image_dim(dst))) return;";

} // namespace

void ImageTest::init()
{
    if (m_api != Api::OpenCl)
        QSKIP("These tests are for OpenCL only.");
    m_box = std::make_unique<Sandbox>();
}

void ImageTest::boxesHoldExactlyTheWantedPixels()
{
    const ImageLayout image{ImageKind::Image3d, {3, 4, 5}};
    for (std::int64_t first = 0; first < 60; ++first) {
        for (std::int64_t count = 0; first + count <= 60; ++count) {
            std::int64_t next = first;
            const std::vector<ImageBox> boxes = boxesOf(image, first, count);
            for (const auto &[origin, size] : boxes) {
                for (std::int64_t i = 0; i < volume(size); ++i)
                    QCOMPARE(origin[0] + i % size[0] + 3 * (origin[1] + i / size[0] % size[1]) +
                                 12 * (origin[2] + i / size[0] / size[1]),
                             next++);
                QVERIFY(origin[0] + size[0] <= 3 && origin[1] + size[1] <= 4);
            }
            QCOMPARE(next, first + count);
            QVERIFY(boxes.size() <= 5);
        }
    }
}

void ImageTest::everyKindIsReadAndWritten_data()
{
    QTest::addColumn<QString>("coordinates");
    QTest::addColumn<int>("pixels");
    const char *two = "(int2)(get_global_id(0), get_global_id(1))";
    const char *three = "(int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0)";
    QTest::newRow("1d") << "(int)get_global_id(0)" << 4;
    QTest::newRow("1d_buffer") << "(int)get_global_id(0)" << 4;
    QTest::newRow("1d_array") << two << 16;
    QTest::newRow("2d_array") << three << 64;
    QTest::newRow("3d") << three << 64;
}

void ImageTest::everyKindIsReadAndWritten()
{
    QFETCH(QString, coordinates);
    QFETCH(int, pixels);
    const QString code = QString("#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n"
                                 "KERNEL k(read_only image%1_t src, write_only image%1_t dst) {"
                                 "write_imagef(dst, %2, read_imagef(src, %2) + 1); }")
                             .arg(QTest::currentDataTag(), coordinates);
    const auto kwb = run(kernel(code.toUtf8()), "4", {"--arg=src=:iota", dump("dst")});
    QVERIFY2(kwb->statuses() == "ok", qPrintable(findingsOf(*kwb)));
    std::vector<float> expected(4 * static_cast<std::size_t>(pixels));
    std::iota(expected.begin(), expected.end(), 1.0F);
    QCOMPARE(dumped<float>("dst"), expected);
}

void ImageTest::formatsAreConverted()
{
    const QString file = kernel(filter("write_imagef(dst, p, read_imagef(src, p));"));
    const auto readAs = [&](const QString &image) {
        run(file, "1", {"--arg=src=1,1:" + image, "--arg=dst=rgba-float", dump("dst")})->status();
        return dumped<float>("dst");
    };
    using Pixel = std::vector<float>;
    QCOMPARE(readAs("bgra-unorm8:{255, 0, 0, 255}"), (Pixel{0, 0, 1, 1}));
    QCOMPARE(readAs("r-unorm16:65535"), (Pixel{1, 0, 0, 1}));
    QCOMPARE(readAs("CL_RGBA CL_HALF_FLOAT:iota"), (Pixel{0, 1, 2, 3}));

    const auto kwb = run(kernel(filter("write_imageui(dst, p, 200 * read_imageui(src, p));")), "1",
                         {"--arg=src=:iota", dump("dst")});
    QCONTAINS(kwb->err(), "dst = 2d image of n x n, rgba-uint8, zero");
    QCOMPARE(dumped<std::uint8_t>("dst"), (std::vector<std::uint8_t>{0, 200, 255, 255}));
}

void ImageTest::samplersHaveTheirSettings()
{
    const QString file = kernel(
        "#define AT(how, u) *out++ = read_imagef(src, how, (float2)(u, 0.5f)).x;\n"
        "KERNEL k(read_only image2d_t src, sampler_t a, sampler_t b, sampler_t c, sampler_t d, "
        "sampler_t e, GLOBAL float *out) { AT(a, 1) AT(b, 9) AT(c, 9) AT(d, 1.3f) AT(e, 1.3f) }");
    const auto kwb =
        run(file, "1",
            {"--arg=src=4,1:r-float:{10, 20, 30, 40}", "--arg=a=sampler(linear)",
             "--arg=b=sampler()", "--arg=c=clamp", "--arg=d=repeat, normalised",
             "--arg=e=mirrored-repeat, normalised", "--arg=out=5", "--global=1", dump("out")});
    QVERIFY2(kwb->statuses() == "ok", qPrintable(findingsOf(*kwb)));
    QCOMPARE(dumped<float>("out"), (std::vector<float>{15, 40, 0, 20, 30}));
}

void ImageTest::chunksOfALargeImageGiveTheSameBytes()
{
    // The image is larger than one block of a transfer, and no block ends with a row.
    const QString file =
        kernel(filter(guard + QByteArray("write_imagef(dst, p, read_imagef(src, edge, p + 1) * "
                                         "(float)(get_global_size(0) + get_group_id(1)));")));
    const auto kwb = run(file, "601", {"--compare-unchunked", "--arg=src=:iota", dump("dst")});
    QVERIFY2(kwb->point()["check"] == "passed", qPrintable(findingsOf(*kwb)));
    const std::vector<float> pixels = dumped<float>("dst");
    for (const std::size_t y : {0, 435, 436, 599}) {
        const std::size_t factor = 608 + y / 8;
        QCOMPARE(pixels.at(4 * (601 * y + 100)),
                 static_cast<float>(4 * (601 * (y + 1) + 101)) * static_cast<float>(factor));
    }
}

void ImageTest::aFixedSizeSetsTheOtherGuesses()
{
    const QString file =
        kernel(filter("write_imagef(dst, p, read_imagef(src, edge, p * src_width / dst_width) * "
                      "read_imagef(weights, (int2)(1, 1)));",
                      ", read_only image2d_t weights, int src_width, int dst_width"));
    const auto guessed = [&](const QStringList &options) {
        return Kwb(QStringList{"init", file, "--device", m_device} + options).out();
    };
    const QString same = guessed({"--arg=src=40,24:rgba-unorm8"});
    QCONTAINS(same, R"(dst = { image = "2d", size = [40, 24], format = "rgba-unorm8")");
    QCONTAINS(same, "global = [40, 24]");
    const QString resized = guessed({"--arg=src=40,24", "--arg=dst=20,12"});
    QCONTAINS(resized, "global = [20, 12]");
    QCONTAINS(resized, R"("src_width = 40", "dst_width = 20")");
    QCONTAINS(guessed({"--arg=weights=3,3"}), R"(global = ["n", "n"])");
    QCONTAINS(guessed({"--arg=src=21,10"}), "local = [7, 5]");

    kernel(filter("if (any(p >= get_image_dim(src))) return; write_imagef(dst, 2 * p, "
                  "read_imagef(src, p));"));
    const QString doubled = guessed({"--arg=src=21,10"});
    QCONTAINS(doubled, "size = [42, 20]");
    QCONTAINS(doubled, "global = [21, 10]\nargs");
}

void ImageTest::messagesNameThePixel()
{
    const auto kwb = run(
        kernel(filter("write_imagef(dst, p, (float4)(0, p.x == 5 && p.y == 3 ? NAN : 1, 0, 0));")),
        "8");
    QCOMPARE(kwb->statuses(), "non-finite-output");
    QCONTAINS(findingsOf(*kwb), "dst(5, 3).y = NaN");
}

void ImageTest::limitsAreExplained()
{
    const QString file = kernel(filter("write_imagef(dst, p, read_imagef(src, p));"));
    const auto format = run(file, "8", {"--arg=src=bgra-float"});
    QCOMPARE(format->statuses(), "launch-error");
    QCONTAINS(findingsOf(*format), "Image 'src' has the format bgra-float, which the device does "
                                   "not support. For 2d images it supports r");
    const auto size = run(file, "8", {"--arg=src=1e6,8"});
    QCOMPARE(size->statuses(), "out-of-memory");
    QCONTAINS(findingsOf(*size),
              "1,000,000 x 8 pixels; the largest 2d image that the device allows");
    const QString scenario = writeScenario(*m_box, m_api, "KERNEL k(read_only image3d_t v) {}",
                                           "buffers.v = { image = '2d', size = [2, 2], format = "
                                           "'r-float' }\n[[launch]]\nkernel = 'k'\nargs = ['v']");
    QCONTAINS(findingsOf(*run(scenario, "1")), "needs a 3d image, but 'v' is a 2d image");
}

void ImageTest::samplersAndGroupsAreTuned()
{
    const QString file =
        kernel(filter("write_imagef(dst, p, read_imagef(src, how, p + 1));", ", sampler_t how"));
    const auto kwb =
        run(file, "16", {"--arg=how=[sampler(clamp-to-edge), sampler(clamp)]", "--local=[4, 8],4"});
    QStringList statuses;
    for (int i = 0; i < 4; ++i)
        statuses << kwb->series(i)["points"][0]["status"].toString();
    QCOMPARE(statuses.join(' '), "ok wrong-result ok wrong-result");
}

void ImageTest::diagnosisFindsFaults_data()
{
    QTest::addColumn<QByteArray>("body");
    QTest::addColumn<QString>("option");
    QTest::addColumn<QString>("finding");
    const auto row = [](const char *name, const QByteArray &body, const char *finding,
                        const char *option = "--seed=1") {
        QTest::newRow(name) << body << option << finding;
    };
    const QByteArray write = guard + QByteArray("write_imagef(dst, p, ");
    row("clamped reads",
        write + "read_imagef(src, edge, p - 3) + read_imagef(src, smooth, convert_float2(p) + 3));",
        "");
    row("a discarded read",
        "float4 v = read_imagef(src, p + 1);" + write + "p.x < 9 && p.y < 9 ? v : 0);", "");
    row("a launch that a host makes exact", "write_imagef(dst, p, read_imagef(src, p));", "");
    row("an exact launch that compares with the size",
        "float4 v = 0; if (p.x < get_image_width(src) / 2) v = 1;\nwrite_imagef(dst, p, v);", "");
    row("coordinates from guessed data",
        write + "read_imagef(src, unchecked, 1000 * read_imagef(src, p).xy));",
        "uncertain-guess: ");
    row("no addressing mode", write + "read_imagef(src, unchecked, p - (int2)(1, 0)));",
        "out-of-bounds: Reads src(-1, 0), but 'src' has 12 x 12 pixels.");
    row("no sampler", write + "read_imagef(src, p + (int2)(0, 1)));",
        "out-of-bounds: Reads src(0, 12), but");
    row("a guard that is off by one",
        "if (p.x <= get_image_width(dst) && p.y < get_image_height(dst)) write_imagef(dst, p, "
        "1.0f);",
        "out-of-bounds: Writes dst(12, 0), but 'dst' has 12 x 12 pixels.");
    row("a read of the wrong type", write + "read_imagef(src, p));",
        "undefined-behaviour: Calls read_imagef on 'src', whose format rgba-uint8 needs "
        "read_imageui.",
        "--arg=src=rgba-uint8");
    row("a write of the wrong type", write + "1.0f);",
        "undefined-behaviour: Calls write_imagef on 'dst', whose format r-int32 needs "
        "write_imagei.",
        "--arg=dst=r-int32");
    row("a race", guard + QByteArray("write_imagef(dst, p / 2, read_imagef(src, p));"), "race: ");
    row("a NaN that the format hides", write + "sqrt(read_imagef(src, p) - 2));",
        "fp-invalid: ", "--arg=dst=rgba-unorm8");
}

void ImageTest::diagnosisFindsFaults()
{
    QFETCH(QByteArray, body);
    QFETCH(QString, option);
    QFETCH(QString, finding);
    const auto kwb = study("diagnose", kernel(filter(body)), "12", {option});
    const QString text = findingsOf(*kwb);
    if (!text.contains("crash: ")) // A GPU faults on a write outside an image.
        QCONTAINS(text, "They cannot show an access outside an image.");
    if (text.contains("Oclgrind did not run") && text.contains("is not installed"))
        QSKIP("This needs Oclgrind.");
    QVERIFY2(finding.isEmpty() ? kwb->status() == 0 && !text.contains("cannot continue")
                               : text.startsWith(finding),
             qPrintable(text));
}

void ImageTest::aReproducerHasTheSameImages()
{
    const QString scenario = writeScenario(
        *m_box, m_api,
        "KERNEL k(read_only image3d_t volume, read_only image1d_buffer_t table, sampler_t how, "
        "write_only image2d_t dst) { int2 p = (int2)(get_global_id(0), get_global_id(1));"
        "uint a = read_imageui(volume, how, (int4)(p + 1, 1, 0)).z;"
        "write_imageui(dst, p, a + read_imageui(table, p.x)); }",
        "[buffers]\n"
        "volume = { image = '3d', size = [8, 4, 2], format = 'rgba-uint8', fill = 'random' }\n"
        "table = { image = '1d-buffer', size = 8, format = 'r-uint32', fill = 'iota' }\n"
        "dst = { image = '2d', size = ['volume.width', 4], format = 'r-uint32' }\n"
        "[results]\ntotal = { buffer = 'dst', reduce = 'sum' }\n"
        "[[launch]]\nkernel = 'k'\nglobal = ['dst.width', 'dst.height']\n"
        "args = ['volume', 'table', 'sampler(clamp)', 'dst']");
    const auto kwb = study("reproduce", scenario, "200", {"--out", m_box->path("out")});
    QCOMPARE(kwb->statuses(), "ok");
    QProcess shell;
    shell.setWorkingDirectory(m_box->path("out"));
    shell.setProcessChannelMode(QProcess::MergedChannels);
    shell.start(
        "sh",
        {"-c", "c++ -Wall -Wextra -Werror -DFOLDER='\".\"' main.cpp -pthread -lOpenCL && ./a.out"});
    shell.waitForFinished(300'000);
    QCONTAINS(QString(shell.readAll()),
              QString("total = %1\nok").arg(kwb->point()["results"]["total"].toInteger()));
}

int main(int argc, char **argv)
{
    return DeviceFixture::exec<ImageTest>(argc, argv);
}

#include "ImageTest.moc"
