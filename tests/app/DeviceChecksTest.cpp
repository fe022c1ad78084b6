#include "support/DeviceFixture.h"
#include "support/DiagnosisCases.h"

#include <QDir>
#include <QProcess>

using namespace kwb;
using namespace kwb::test;

/// Tests the checks that are written into an OpenCL kernel's source. Most tests hide the simulator,
/// whose findings would make up for any that the device missed.
class DeviceChecksTest : public DeviceFixture
{
    Q_OBJECT

private slots:
    void initTestCase();
    void exactlyTheMarkedLinesAreReported();
    void overrunWithoutSymptomIsFoundAmongTenMillion();
    void shadowOfLargeLocalMemoryLiesInGlobalMemory();
    void theDevicesOwnMacrosChooseTheCode();
    void declinedSourceIsLeftToTheSimulator();
    void soundKernelsGiveTheSameBits();

private:
    std::unique_ptr<Kwb> diagnoseOnDevice(const QString &target, const QString &n,
                                          const QStringList &options = {}) const
    {
        return study("diagnose", target, n,
                     options + QStringList{"--worker-dir", m_box.path("bin"), "--watchdog", "10s"});
    }

    Sandbox m_box;
};

namespace {

QJsonValue deviceCoverageOf(Kwb &kwb)
{
    for (const auto &each : kwb.point()["coverage"].toArray()) {
        if (QJsonValue(each)["instrument"] == "source-checks")
            return each;
    }
    return {};
}

} // namespace

void DeviceChecksTest::initTestCase()
{
    if (m_api != Api::OpenCl)
        QSKIP("CUDA's checks are in the PTX.");
    const QString parser = "lib/kernel-workbench/kwb-clang";
    QVERIFY(QDir(m_box.path()).mkpath("bin") && QDir(m_box.path()).mkpath("lib/kernel-workbench"));
    QVERIFY(QFile::copy(q((binFolder() / "kwb-worker-opencl").string()),
                        m_box.path("bin/kwb-worker-opencl")));
    QVERIFY(QFile::link(q((binFolder() / "../").string()) + parser, m_box.path(parser)));
    qputenv("LD_LIBRARY_PATH", (binFolder() / "../lib").c_str());
}

void DeviceChecksTest::exactlyTheMarkedLinesAreReported()
{
    const QStringList borrowed{"shifts", "sound_shifts"};
    for (const QString name : {"device.cl", "arithmetic.cl"}) {
        for (const MarkedKernel &kernel : markedKernels(name, m_api)) {
            if (name != "device.cl" && !borrowed.contains(kernel.name))
                continue;
            const auto kwb = diagnoseOnDevice(caseFile(name), "256", kernel.options);
            QStringList found = faultsOf(*kwb);
            found.sort();
            QVERIFY2(found == kernel.faults && deviceCoverageOf(*kwb)["groups"] == 4,
                     qPrintable(transcriptOf(*kwb)));
        }
    }
}

void DeviceChecksTest::overrunWithoutSymptomIsFoundAmongTenMillion()
{
    const auto kwb = study("diagnose", caseFile("silent_overrun.cl"), "1e7");
    QVERIFY2(faultsOf(*kwb) == QStringList("out-of-bounds:8"), qPrintable(transcriptOf(*kwb)));
    const QJsonValue finding = kwb->point()["findings"][0];
    QCOMPARE(finding["work_item"][0], 6'543'210);
    QCOMPARE(finding["count"], 1);
    QVERIFY(!finding["trail"].toArray().isEmpty());
    QCOMPARE(deviceCoverageOf(*kwb)["groups"], 156'250);
    QCONTAINS(kwb->series()["summary"].toString(), "on the device covered all work-groups");
}

void DeviceChecksTest::shadowOfLargeLocalMemoryLiesInGlobalMemory()
{
    const QString file =
        m_box.write("large.cl", R"(__kernel void k(__global uchar *out, __local uchar *tile) {
        tile[get_local_id(0)] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = tile[get_local_id(0) + (get_group_id(0) == 11)];
    })");
    const auto kwb = diagnoseOnDevice(
        file, "1024", {"--local", "64", "--arg", "tile=local(device.local_bytes / 2)"});
    QVERIFY2(faultsOf(*kwb) == QStringList("uninitialised:4"), qPrintable(transcriptOf(*kwb)));
    QCOMPARE(kwb->point()["findings"][0]["work_item"][0], 12 * 64 - 1);
    QCOMPARE(kwb->point()["findings"][0]["count"], 1);
}

void DeviceChecksTest::theDevicesOwnMacrosChooseTheCode()
{
    m_box.write("scale.h", "\xef\xbb\xbf#define SCALED(x) \\\r\n ((x) / DIVISOR)\r\nint scaled(int "
                           "x) { return SCALED(x); }\r\n");
    // Clang's preprocessor alone knows neither __OPENCL_VERSION__ nor FLT_MAX.
    const QString file = m_box.write("macros.cl", R"(#include "scale.h"
    __kernel void k(__global int *out) {
    #if __OPENCL_VERSION__ >= 120 && defined(FLT_MAX) && !defined(UNSET)
        out[get_global_id(0)] = scaled(get_global_size(0));
    #endif
    })");
    const auto kwb = diagnoseOnDevice(file, "128", {"-D", "DIVISOR=(x - 128)"});
    QVERIFY2(faultsOf(*kwb) == QStringList("integer-div-by-zero:3"),
             qPrintable(transcriptOf(*kwb)));
    QVERIFY(kwb->point()["findings"][0]["file"].toString().endsWith("scale.h"));
    QCOMPARE(kwb->point()["findings"][0]["count"], 128);
}

void DeviceChecksTest::declinedSourceIsLeftToTheSimulator()
{
    const QString file = m_box.write(
        "nested.cl",
        R"(__kernel void inner(__global float *out) { out[get_global_id(0)] = log(out[0] - 2); }
    __kernel void outer(__global float *out) { inner(out); })");
    const auto kwb = study("diagnose", file, "1", {"--kernel", "outer", "--local", "1"});
    QCOMPARE(faultsOf(*kwb), QStringList("fp-invalid:1"));
    QCONTAINS(deviceCoverageOf(*kwb)["remark"].toString(),
              "a kernel that calls another kernel, as at");
}

void DeviceChecksTest::soundKernelsGiveTheSameBits()
{
    const QString scenario = m_box.write("idioms.toml", QString(R"(format = 1
        source = '%1'
        launch = [{ kernel = 'sound_idioms', args = ['x', 'out', 'counts'], local = 64 }]
        buffers.x = { type = 'float', count = 1024, fill = 'random' }
        buffers.out = { type = 'float', count = 1024 }
        buffers.counts = { type = 'int', count = 256 })")
                                                            .arg(caseFile("device.cl"))
                                                            .toUtf8());
    QProcess comparison;
    comparison.setStandardOutputFile(QProcess::nullDevice());
    comparison.start(QCoreApplication::applicationDirPath() + "/CheckedResults",
                     {m_device.section(':', 1), scenario, "256", "trial-division/fixed", "5000"});
    QVERIFY(comparison.waitForFinished(120'000));
    const QByteArray verdicts = comparison.readAllStandardError();
    QVERIFY2(verdicts.count(" is the same\n") == 2, verdicts.constData());
}

int main(int argc, char **argv)
{
    return DeviceFixture::exec<DeviceChecksTest>(argc, argv);
}

#include "DeviceChecksTest.moc"
