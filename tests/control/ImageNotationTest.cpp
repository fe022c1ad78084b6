#include "common/model/Pixels.h"
#include "common/model/Text.h"
#include "control/scenario/Corrections.h"
#include "control/scenario/ImageSyntax.h"
#include "control/scenario/Resolver.h"
#include "control/scenario/ScenarioReader.h"
#include "control/scenario/ScenarioWriter.h"
#include "control/scenario/Validator.h"
#include "control/scenario/guess/Guess.h"
#include "support/Sandbox.h"

using namespace kwb;
using namespace kwb::test;

namespace {

Scenario scenarioWith(const std::string &keys, const std::string &argument = "photo.height")
{
    return parseScenario("format = 1\nsource = 'k.cl'\n[buffers]\nphoto = { " + keys +
                             " }\n[[launch]]\nkernel = 'k'\nargs = ['photo', '" + argument + "']",
                         "s.toml");
}

constexpr const char *photo = "image = '2d', size = ['2 * n', 3], format = 'rg-snorm16'";

/// The image after `--arg photo=SPEC`, or the error.
QString corrected(const std::string &spec)
{
    Scenario scenario = scenarioWith(photo);
    const QString error = errorOf([&] {
        setArgument(scenario, "photo=" + spec);
        validate(scenario);
    });
    return error == "no error" ? q(imageSummary(scenario.body.buffers[0])) : error;
}

/// The guessed arguments of a kernel whose parameters are `image`, `how` and `width`.
QString guessedFor(Api api, bool readOnly, const std::string &body)
{
    const std::string head = api == Api::Cuda ? "__global__" : "__kernel";
    const Outline outline({"k", head + " void k(A image, B how, int width) {" + body + "}"}, api);
    Signature signature{"k",
                        {{"image", ParameterKind::Image, {}, readOnly},
                         {"how", ParameterKind::Sampler},
                         {"width", ParameterKind::Value, DataType::fromScalar(Scalar::Int)}}};
    Scenario scenario = scenarioForKernelFile("/", api == Api::Cuda ? "k.cu" : "k.cl");
    LaunchSpec launch;
    fitLaunch(scenario, scenario.sources[0], launch, signature, outline);
    return q(joined(launchSummary(scenario.body, launch), "; "));
}

} // namespace

/// Tests how images and samplers are written, resolved and guessed, without a device.
class ImageNotationTest : public QObject
{
    Q_OBJECT

private slots:
    void everyFormatReadsBack()
    {
        for (const ImageFormat &format : allImageFormats())
            QVERIFY(parseImageFormat(toText(format)) == format);
    }

    void aScenarioIsResolvedAndWritten()
    {
        const Scenario scenario = scenarioWith(
            photo + std::string(", sampler = 'linear, repeat, clamp, normalized'"), "photo.width");
        const std::string text = toToml(scenario, {});
        QCOMPARE(q(toToml(parseScenario(text, "s.toml"), {})), q(text));
        const Plan plan = resolve(parseScenario(text, "s.toml"), imaginaryDevice(), 5);
        QCOMPARE(q(toText(*plan.buffers[0].image)), "2d image of 10 x 3, rg-snorm16");
        QCOMPARE(plan.buffers[0].bytes(), 120);
        QCOMPARE(q(toText(*plan.buffers[0].sampler)), "linear, repeat, clamp, normalised");
        QVERIFY(plan.launches[0].arguments[1].values == std::vector{Number(10)});
    }

    void mistakesInAScenarioAreNamed()
    {
        const auto error = [](const std::string &keys, const std::string &argument = "1") {
            return errorOf([&] { resolve(scenarioWith(keys, argument), imaginaryDevice(), 1); });
        };
        QCONTAINS(error("format = 'r-float'"), "s.toml:4: image 'photo' needs 'image'");
        QCONTAINS(error("image = '2d', format = 'rgb-unorm8'"), "Use rgba for three colours");
        QCONTAINS(error("image = '3d', format = 'r-float', size = [4, 4]"),
                  "s.toml:4: image 'photo': the size of a 3d image has 3 numbers (W,H,D)");
        QCONTAINS(error("image = '1d', format = 'r-float', size = 'n - 1'"), "must be at least 1");
        QCONTAINS(error("image = '1d', format = 'r-float', size = 'photo.width'"),
                  "depends on itself");
        QCONTAINS(error(photo + std::string(", count = 3")), "unknown key 'count'");
        QCONTAINS(error(photo, "photo.depth"), "unknown name 'photo.depth'");
        QCONTAINS(error(photo, "sampler(repeat)"), "add the setting normalised");
        QCONTAINS(error(photo, "sampler(cubic)"), "'cubic' is not a setting of a sampler");
    }

    void anArgumentSetsAnyPart()
    {
        QCOMPARE(corrected("640x480"), "2d image of 640 x 480, rg-snorm16, zero");
        QCOMPARE(corrected("n > 4 ? 8 : 2, n:iota"),
                 "2d image of n > 4 ? 8:2 x n, rg-snorm16, iota");
        QCOMPARE(corrected("R-Float"), "2d image of 2 * n x 3, r-float, zero");
        QCOMPARE(corrected("random"), "2d image of 2 * n x 3, rg-snorm16, random");
        QCOMPARE(corrected("1,2,3:3d:7:sampler(linear)"),
                 "3d image of 1 x 2 x 3, rg-snorm16, 7, sampler(linear, clamp-to-edge)");
        QCOMPARE(corrected("@/a:b.png:r-uint8"),
                 q("2d image, r-uint8, @" + std::filesystem::absolute("/a:b.png").string()));
        QCONTAINS(corrected("640"), "has 2 numbers (W,H), but '640' is given");
        QCONTAINS(corrected("4,4:rgba-565"), "the channel types are unorm8, ");
        QCONTAINS(corrected("4,4:rgba8:random"), "'rgba8' is not an image format");
        QCONTAINS(corrected(":primes(9)"), "cannot fill an image");
    }

    void openClImagesAreGuessedFromTheirFunctions()
    {
        const std::string at = "(int2)(get_global_id(0), get_global_id(1))";
        QCONTAINS(guessedFor(Api::OpenCl, true, "f = read_imagef(image, how, " + at + ").x;"),
                  "image = 2d image of n x n, r-float, random; how = sampler(nearest, "
                  "clamp-to-edge);");
        QCONTAINS(
            guessedFor(Api::OpenCl, false, "write_imagef(image, p, read_imagef(image, p).x);"),
            "rgba-float, random");
        QCONTAINS(guessedFor(Api::OpenCl, false, "write_imagei(image, 2 * " + at + ", v);"),
                  "2d image of 2 * n x 2 * n, rgba-int32, zero");
        QCONTAINS(guessedFor(Api::OpenCl, true,
                             "float u = get_global_id(0) / (float)get_image_width(image);"
                             "f = read_imagef(image, how, (float2)(u, u));"),
                  "sampler(linear, clamp-to-edge, normalised)");
    }

    void cudaImagesAreGuessedFromTheirFunctions()
    {
        const auto guessed = [](bool readOnly, const std::string &code) {
            return guessedFor(Api::Cuda, readOnly,
                              "int x = blockIdx.x * blockDim.x + threadIdx.x;" + code);
        };
        QCONTAINS(guessed(true, "v = tex3D<uchar2>(image, x, x, x);"),
                  "3d image of n x n x n, rg-uint8, random, sampler(nearest, clamp-to-edge)");
        QCONTAINS(guessed(true, "v = tex2D<float>(image, x / (float)width, 0);"),
                  "r-float, random, sampler(linear, clamp-to-edge, normalised)");
        QCONTAINS(guessed(true, "v = tex2D<float>(image, x % width, x / width);"),
                  "sampler(nearest, clamp-to-edge)");
        QCONTAINS(guessed(true, "v = tex1Dfetch<int>(image, x * width + x);"),
                  "1d-buffer image of n * n, r-int32");
        QCONTAINS(guessed(false, "surf2Dwrite(colour(x), image, x * 16, x);"),
                  "2d image of n x n, rgba-float");
        QCONTAINS(guessed(false, "surf1Dwrite(tex1D<int2>(other, x), image, x * 8);"),
                  "1d image of n, rg-int32");
        QCONTAINS(guessed(false, "uchar4 v; surf2Dwrite(v, image, x * sizeof(uchar4), x);"),
                  "2d image of n x n, rgba-uint8, zero;");
    }
};

QTEST_GUILESS_MAIN(ImageNotationTest)
#include "ImageNotationTest.moc"
