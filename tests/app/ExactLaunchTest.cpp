#include "control/scenario/ScenarioReader.h"
#include "control/scenario/ScenarioWriter.h"
#include "support/DeviceFixture.h"
#include "support/NpyFile.h"
#include "support/ValuesText.h"

#include <cmath>

using namespace kwb;
using namespace kwb::test;

/// Tests what a scenario needs to state a real program's launch exactly: initial NaNs, bfloat16,
/// a global offset and partial groups. The class comes first, since moc stops at a raw string.
class ExactLaunchTest : public DeviceFixture
{
    Q_OBJECT

private slots:
    void onlyNewNonFiniteValuesAreReported();
    void stepsPassOverInitialValues();
    void anImageMayKeepItsInitialValues();
    void bfloat16RoundsToNearestEven();
    void bfloat16IsFilledScannedAndDumped();
    void idsFollowTheOffset();
    void findingsGiveTheIdsThatTheKernelSaw();
    void partialGroupsRunOrSayWhyNot();
    void partialGroupsAreSimulated();
    void keysAreWrittenAndChecked();

private:
    QString scenario(const QByteArray &code, const QByteArray &body) const
    {
        return writeScenario(m_box, m_api, code, body);
    }
    /// Runs `idKernel` in two dimensions. Returns what it found, or else the reason for a failure.
    QString checkIds(const QByteArray &launch, const QByteArray &wanted, QStringList options,
                     const QStringList &environment = {}) const;

    Sandbox m_box;
};

namespace {

/// Work-item 5 replaces an infinity by a NaN, and work-item 7 makes a new infinity.
const QByteArray spoiling = R"(
KERNEL k(GLOBAL float *out, float zero, int now, int bad) {
    if (ID == 0) out[0] = 1;
    if (ID == 5 && now == bad) out[5] = zero / zero;
    if (ID == 7 && now == bad) out[7] = 1 / zero;
})";

QByteArray spoilingBody(const QByteArray &bad)
{
    const QByteArray keys = "{ type = 'float', count = 8, allow_non_finite = 'initial', "
                            "fill = [nan, nan, -inf, 0, 0, inf] }\n";
    return "[buffers]\nout = " + keys + "other = " + keys +
           "[[launch]]\nkernel = 'k'\nglobal = 8\nlocal = 1\nargs = ['out', 0.0, 'step', " + bad +
           "]\n";
}

/// Counts the work-items whose ids agree with each other and with the arguments, and those whose
/// ids do not.
const QByteArray idKernel = R"(
KERNEL k(GLOBAL int *counts, u64 x0, u64 y0, u64 width, u64 height) {
    const u64 x = get_group_id(0) * 8 + get_local_id(0), y = get_group_id(1) * 2 + get_local_id(1);
    const bool right = get_global_id(0) == x0 + x && get_global_id(1) == y0 + y
        && get_global_offset(0) == x0 && get_global_offset(1) == y0 && get_global_offset(2) == 0
        && get_global_size(0) == width && get_global_size(1) == height && x < width && y < height
        && get_num_groups(0) == (width + 7) / 8 && get_global_linear_id() == y * width + x
        && get_local_size(0) == min((u64)8, width - x / 8 * 8);
    atomic_inc(&counts[right ? 0 : 1]);
})";

const QByteArray partialLaunch = "global = [43, 7]\noffset = [3, 5]\npartial_groups = true";
const QString openCl2 = "--build-option=-cl-std=CL2.0";

} // namespace

void ExactLaunchTest::onlyNewNonFiniteValuesAreReported()
{
    QCOMPARE(run(scenario(spoiling, spoilingBody("1")), "8")->statuses(), "ok");
    const QString file = scenario(spoiling, spoilingBody("0"));
    const QJsonValue finding = run(file, "8")->point()["findings"][0];
    QCONTAINS(finding["message"].toString(),
              "2 new values that are not finite (1 NaN, 1 infinite). The first is at index 5");
    QCONTAINS(study("diagnose", file, "8")->out(), "0 / 0 gave NaN");
}

void ExactLaunchTest::stepsPassOverInitialValues()
{
    const QByteArray steps = "steps = 6\nswap = [['out', 'other']]\n";
    QCOMPARE(run(scenario(spoiling, steps + spoilingBody("9")), "8")->statuses(), "ok");
    // Step 0 removes one NaN, so the total after it hides one of the two new values.
    for (const QByteArray bad : {"0", "3"}) {
        const auto kwb = run(scenario(spoiling, steps + spoilingBody(bad)), "8");
        QCONTAINS(kwb->point()["findings"][0]["message"].toString(),
                  QString("Step %1 is the first bad step: it leaves 2 values that are not finite "
                          "in 'out', the first at index 5")
                      .arg(QString(bad)));
    }
}

void ExactLaunchTest::anImageMayKeepItsInitialValues()
{
    const QByteArray code =
        m_api == Api::Cuda
            ? "KERNEL k(cudaSurfaceObject_t out, float v) { surf2Dwrite(make_float4(1, v, 1, 1), "
              "out, 16, 0); }"
            : "KERNEL k(__write_only image2d_t out, float v) { write_imagef(out, (int2)(1, 0), "
              "(float4)(1, v, 1, 1)); }";
    const auto result = [&](const QByteArray &value) {
        return run(scenario(code, "steps = 2\n[buffers]\nout = { image = '2d', size = [2, 2], "
                                  "format = 'rgba-float', fill = [0, inf], allow_non_finite = "
                                  "'initial' }\n[[launch]]\nkernel = 'k'\nglobal = 1\n"
                                  "args = ['out', " +
                                      value + "]"),
                   "1");
    };
    QCOMPARE(result("1.0")->statuses(), "ok");
    QCONTAINS(result("inf")->out(), "1 value that is not finite in 'out', the first at index 1");
}

void ExactLaunchTest::bfloat16RoundsToNearestEven()
{
    const auto rounded = [](double value) {
        std::array<char, 2> bytes{};
        store(Scalar::BFloat16, value, bytes.data());
        return toDouble(load(Scalar::BFloat16, bytes.data()));
    };
    QCOMPARE(rounded(257), 256.0);
    QCOMPARE(rounded(259), 260.0);
    QCOMPARE(rounded(-257.000000001), -258.0);
    QCOMPARE(rounded(258.999999999), 258.0);
    QCOMPARE(rounded(0x1p-133) * 0x1p133, 1.0);
    QCOMPARE(rounded(0x1.fep127), toDouble(largestOf(Scalar::BFloat16)));
    QVERIFY(std::isinf(rounded(0x1.ffp127)) && std::isnan(rounded(NAN)));
    QCOMPARE(DataType::builtIn("bfloat162", Api::Cuda)->size, 4);

    const DataType mixed{"Mixed", 4, {{"a", Scalar::BFloat16, 0}, {"b", Scalar::Short, 2}}};
    const std::string elements = bytesOf<std::uint16_t>({0x3f80, 7, 0xc000, 8});
    QCOMPARE(npyAs(npyHeader(mixed, 2) + npyData(mixed, elements), mixed), elements);
}

void ExactLaunchTest::bfloat16IsFilledScannedAndDumped()
{
    // Adding 0x80 to the bits doubles the value.
    const QString file =
        scenario("KERNEL k(GLOBAL unsigned short *out) { out[ID] += 0x80; }",
                 "[buffers]\nout = { type = 'bfloat16', count = 'n', fill = [1.5, -259] }\n"
                 "[results]\nleast = { buffer = 'out', reduce = 'min' }\n"
                 "[[launch]]\nkernel = 'k'\nargs = ['out']");
    const auto kwb =
        run(file, "2", {"--dump", "out=" + m_box.path("out.npy"), "--arg", "out=2:{1.5,-259}"});
    QCOMPARE(kwb->statuses(), "ok");
    QCONTAINS(kwb->out(), "-520");
    QCOMPARE(valuesText<float>(npyItems(m_box.read("out.npy").toStdString())), "3 -520");
    // The second value is 2^126, which overflows when it is doubled twice.
    QCONTAINS(run(file, "2", {"--arg", "out=2:{1,8.507e37}", "--steps", "3"})->out(),
              "Step 1 is the first bad step");
    if (m_api != Api::Cuda)
        return;
    const QString typed = writeKernel(
        m_box, m_api,
        "#include <cuda_bf16.h>\nKERNEL k(__nv_bfloat16 *out, __nv_bfloat162 *pairs, __nv_bfloat16 "
        "a) { out[ID] = __hdiv(a, a); pairs[ID].x = a; }");
    QCOMPARE(run(typed, "4", {"--arg", "a=2.5"})->statuses(), "ok");
    const QString report = study("diagnose", typed, "4", {"--arg", "a=0"})->out();
    QCONTAINS(report, "out[0] = NaN");
    QCONTAINS(report, R"("kind": "fp-invalid")");
}

QString ExactLaunchTest::checkIds(const QByteArray &launch, const QByteArray &wanted,
                                  QStringList options, const QStringList &environment) const
{
    const QString file = scenario(idKernel, "[buffers]\ncounts = { type = 'int', count = 2 }\n"
                                            "[[launch]]\nkernel = 'k'\nlocal = [8, 2]\n" +
                                                launch + "\nargs = ['counts', " + wanted + "]");
    options << "--device" << (environment.empty() ? m_device : "opencl:0") << "--range"
            << "1"
            << "--samples"
            << "1"
            << "--dump"
            << "counts=" + m_box.path("counts.npy");
    Kwb kwb(QStringList{"run", file} + options, environment);
    if (kwb.status() != 0)
        return (kwb.err() + kwb.out()).simplified();
    return valuesText<int>(npyItems(m_box.read("counts.npy").toStdString()));
}

void ExactLaunchTest::idsFollowTheOffset()
{
    if (m_api == Api::Cuda)
        QSKIP("CUDA has no global offset.");
    for (const char *chunk : {"off", "1ns"}) {
        QCOMPARE(checkIds("global = [40, 600]\noffset = [100003, 5]", "100003, 5, 40, 600",
                          {"--chunk", chunk}),
                 "24000 0");
    }
    if (m_driver.startsWith("Intel") || m_driver.startsWith("rusticl"))
        return; // Their ids end at 2^31 or 2^32.
    QCOMPARE(checkIds("global = [40, 600]", "5000000001, 0, 40, 600",
                      {"--offset", "5000000001", "--chunk", "1ns"}),
             "24000 0");
}

void ExactLaunchTest::findingsGiveTheIdsThatTheKernelSaw()
{
    if (m_api == Api::Cuda || m_gpu)
        QSKIP("This needs Oclgrind.");
    const QString file = writeKernel(m_box, m_api, "KERNEL k(GLOBAL int *out) { out[ID] = 1; }");
    const QStringList offset{"--offset", "1000"};
    QCOMPARE(study("diagnose", file, "128", offset)->status(), 0);
    QCONTAINS(Kwb(QStringList{"init", file} + offset).out(), "count = \"n + 1000\"");
    const auto kwb = study("diagnose", file, "128", offset + QStringList{"--arg", "out=1127"});
    const QJsonValue finding = kwb->point()["findings"][0];
    QCONTAINS(finding["message"].toString(), "Writes out[1127]");
    QCOMPARE(finding["work_item"][0].toInt(), 1127);
}

void ExactLaunchTest::partialGroupsRunOrSayWhyNot()
{
    if (m_api == Api::Cuda)
        QSKIP("CUDA has no partial groups.");
    QCOMPARE(checkIds("global = [40, 6]\npartial_groups = true", "0, 0, 40, 6", {}), "240 0");
    const QString found = checkIds(partialLaunch, "3, 5, 43, 7", {openCl2, "--chunk", "1ns"});
    if (found != "301 0")
        QCONTAINS(found, "the device does not support non-uniform work-groups");
}

void ExactLaunchTest::partialGroupsAreSimulated()
{
    if (m_gpu)
        QSKIP("This needs Oclgrind.");
    const QStringList oclgrind{"OCL_ICD_VENDORS=" KWB_OCLGRIND_ICD,
                               "OCL_ICD_FILENAMES=" KWB_OCLGRIND_ICD};
    for (const char *chunk : {"off", "1ns"}) {
        QCOMPARE(checkIds(partialLaunch, "3, 5, 43, 7", {openCl2, "--chunk", chunk}, oclgrind),
                 "301 0");
    }
    QCONTAINS(checkIds(partialLaunch, "3, 5, 43, 7", {}, oclgrind), "-cl-std=CL2.0");

    const auto diagnosis = [&](const QByteArray &condition) {
        const QString file = writeKernel(m_box, m_api,
                                         "KERNEL k(GLOBAL int *out) { if (" + condition +
                                             ") barrier(CLK_LOCAL_MEM_FENCE); out[ID] = 1; }");
        return std::make_unique<Kwb>(QStringList{"diagnose", file, "--range", "70", "--arg",
                                                 "out=n", "--partial-groups", openCl2, "--json"},
                                     oclgrind);
    };
    const auto sound = diagnosis("true");
    QVERIFY2(sound->status() == 0, qPrintable(sound->out() + sound->err()));
    QCONTAINS(diagnosis("ID != 69")->out(), "1 of the group's 6 work-items ended");
}

void ExactLaunchTest::keysAreWrittenAndChecked()
{
    const auto load = [&](Api api, const QByteArray &allowed, const QByteArray &launch) {
        const QByteArray body =
            "[buffers]\nb = { type = 'bfloat16', count = 1, allow_non_finite = " + allowed +
            " }\n[[launch]]\nkernel = 'k'\n" + launch;
        return toToml(readScenario(writeScenario(m_box, api, "", body).toStdString()),
                      std::nullopt);
    };
    const std::string text = load(Api::OpenCl, "'initial'", partialLaunch);
    for (const char *part : {"\"initial\"", "offset = [3, 5]", "partial_groups = true"})
        QCONTAINS(text, part);
    QCONTAINS(errorOf([&] { load(Api::OpenCl, "'old'", ""); }), "true, false or \"initial\"");
    QCONTAINS(errorOf([&] { load(Api::Cuda, "true", "offset = 1"); }), "only OpenCL has a global");
    QCONTAINS(errorOf([&] { load(Api::Cuda, "true", "partial_groups = true"); }), "only OpenCL");
    QCONTAINS(errorOf([&] { load(Api::OpenCl, "true", "groups = 2\npartial_groups = true"); }),
              "need a size in work-items");
}

int main(int argc, char **argv)
{
    return DeviceFixture::exec<ExactLaunchTest>(argc, argv);
}

#include "ExactLaunchTest.moc"
