#include "support/DeviceFixture.h"

#include <QDirIterator>
#include <QJsonDocument>
#include <QLibrary>

using namespace kwb;
using namespace kwb::test;

/// Tests what `kwb watch` catches and saves of programs that use OpenCL as libraries do.
class WatchCaptureTest : public DeviceFixture
{
    Q_OBJECT

    /// Watches a case of tests/watch/Libraries.cpp, and returns the program's output.
    QString watch(const QStringList &arguments, const QStringList &options = {"--kernel", "k"})
    {
        Kwb kwb(QStringList{"watch", "--watchdog", "20s", "--out", m_box->path("bad"), "--report",
                            m_box->path("report.json")} +
                options +
                QStringList{"--", QCoreApplication::applicationDirPath() + "/kwb-host-Libraries"} +
                arguments);
        m_text = kwb.err().simplified();
        m_report = QJsonDocument::fromJson(m_box->read("report.json")).object();
        return kwb.out().trimmed();
    }

    /// Moves the capture, and compares a run of it with the program's result.
    QString statusAfterMoving() const
    {
        QDir().rename(m_box->path("bad"), m_box->path("moved"));
        return Kwb({"run", m_box->path("moved"), "--device", m_device, "--json", "--samples", "1",
                    "--expect", "x=" + m_box->path("moved/x.result.bin")})
            .statuses();
    }

    static constexpr const char *sameBits = "A replay gave the same bits as the program.";

    std::unique_ptr<Sandbox> m_box;
    QString m_text;
    QJsonObject m_report;

private slots:
    void init() { m_box = std::make_unique<Sandbox>(); }

    void layerHasTheEntryPointsOfOldAndNewLoaders()
    {
        QLibrary layer(q((binFolder() / "../lib/kernel-workbench/libkwb-watch-opencl").string()));
        for (const char *name :
             {"clGetLayerInfo", "clInitLayer", "clInitLayerWithProperties", "clDeinitLayer"})
            QVERIFY2(layer.resolve(name), name);
    }

    void headersAreCopiedWithoutTheirPaths()
    {
        m_box->write("private/one/lib/a.h", "#include \"b.h\"\n#include \"../../up.h\"\n");
        m_box->write("private/one/lib/b.h", "#pragma once\nfloat b(void) { return 3; }\n");
        m_box->write("private/up.h", "#define UP 5\n");
        m_box->write("private/two/b.h", "#define OTHER_B 7\n");
        const QString whole = m_box->write("private/three/b.h", "#define WHOLE 11\n");
        const QString source = "#include <lib/a.h>\n#include <b.h>\n#include \"" + whole +
                               "\"\n#include <" + m_box->path("private/one/lib/b.h") +
                               ">\nkernel void k(global float *x) { x[get_global_id(0)] *= b() * "
                               "UP * OTHER_B * WHOLE; }";
        QCOMPARE(watch({"build", source,
                        "-I " + m_box->path("private/one") + " -I" + m_box->path("private/two")}),
                 "2310");
        QCONTAINS(m_text, sameBits);
        for (QDirIterator files(m_box->path("bad"), QDir::Files, QDirIterator::Subdirectories);
             files.hasNext();) {
            const QString name = QDir(m_box->path()).relativeFilePath(files.next());
            QVERIFY2(!name.contains("private") && !m_box->read(name).contains("private"),
                     qPrintable(name));
        }
        QVERIFY(QDir(m_box->path("private")).removeRecursively());
        QCOMPARE(statusAfterMoving(), "ok");
    }

    void headersThatMacrosNameAreCopied()
    {
        m_box->write("private/a.h", "#define NEXT <b.h>\n#define A 3\n#include NEXT // b\n");
        m_box->write("private/b.h", "#define B 5\n");
        const QString source = "#define TEXT(x) #x\n#define HEADER(x) TEXT(x)\n"
                               "#include HEADER(FOLDER/a.h)\n#ifdef EXTRA\n#include EXTRA\n#endif\n"
                               "kernel void k(global float *x) { x[get_global_id(0)] *= A * B; }";
        const QString folder = m_box->path("private");
        QCOMPARE(watch({"build", source, "-D FOLDER=" + folder + " -I " + folder}), "30");
        QCONTAINS(m_text, sameBits);
        QVERIFY(!m_text.contains("lacks"));
        QVERIFY(!m_box->read("bad/scenario.toml").contains(m_box->path().toUtf8()));
        QVERIFY(QDir(folder).removeRecursively());
        QCOMPARE(statusAfterMoving(), "ok");
    }

    void macroWithSeveralHeadersIsNamed()
    {
        m_box->write("a.h", "#define A 3\n");
        m_box->write("b.h", "#define B 5\n");
        m_box->write("any.h", "#include PART\n#undef PART\n");
        QCOMPARE(
            watch({"build",
                   "#define PART <a.h>\n#include <any.h>\n#define PART <b.h>\n#include <any.h>\n"
                   "kernel void k(global float *x) { x[get_global_id(0)] *= A * B; }",
                   "-I " + m_box->path()}),
            "30");
        QCONTAINS(m_text, "lacks the header of '#include PART'");
    }

    void programScopeVariablesAreNamed()
    {
        if (!m_driver.contains("Computing Language") && !m_gpu)
            QSKIP("The driver may lack OpenCL C 2.0.");
        const QString kernel = "kernel void k(global float *x) { x[get_global_id(0)] *= gain; }";
        QCOMPARE(watch({"build", "global float gain = 3;" + kernel, "-cl-std=CL2.0"}), "6");
        QCONTAINS(m_text, "The program of 'k' has program-scope variables (gain)");
        QCONTAINS(m_text, "initial values of the program-scope variables (gain)");
        m_box = std::make_unique<Sandbox>();
        QCOMPARE(watch({"build", "constant float gain = 3;" + kernel, "-cl-std=CL2.0"}, {}), "6");
        QCOMPARE(m_report["findings"], QJsonArray());
    }

    void keptCopiesFollowLaunchesAndWrites_data()
    {
        QTest::addColumn<int>("count");
        QTest::addColumn<QString>("queueProperties");
        QTest::newRow("less than a vector") << 3 << "0";
        QTest::newRow("large and odd") << 300'007 << "0";
        QTest::newRow("out of order") << 5000 << "1";
    }

    void keptCopiesFollowLaunchesAndWrites()
    {
        QFETCH(int, count);
        QFETCH(QString, queueProperties);
        QCOMPARE(watch({"steps", QString::number(count), queueProperties}, {}), "9");
        QCONTAINS(m_text, "Launch 7 of 'k' made NaN");
        std::vector<float> before(count, 6);
        before.back() = 103;
        QVERIFY(m_box->read("bad/x.bin") ==
                QByteArrayView(reinterpret_cast<const char *>(before.data()), count * 4L));
    }

    void capturesOfOneLaunchShareNoFile()
    {
        watch({"steps", "64", "0"}, {"--kernel", "k", "--launch", "7"});
        const QByteArray before = m_box->read("bad/2/x.bin");
        QCOMPARE(m_box->read("bad/x.bin"), before);
        QCOMPARE(before.size(), 256);
        QVERIFY(QFile::resize(m_box->path("bad/x.bin"), 4));
        QCOMPARE(m_box->read("bad/2/x.bin"), before);
    }

    void writeThroughConstPointerIsNamedAndCopied()
    {
        watch({"const", "root"}, {});
        QCONTAINS(m_text, "'bump': A launch wrote to argument 1, which is a pointer to const");
        QVERIFY(!m_text.contains("'k': A launch wrote"));
        QCONTAINS(m_text, "Launch 1 of 'root' made NaN");
    }

    void linkedProgramsReplay_data()
    {
        QTest::addColumn<QString>("shared");
        QTest::addColumn<QString>("secondOptions");
        QTest::addColumn<bool>("hasSource");
        QTest::newRow("one text") << ""
                                  << "-DN=3" << true;
        QTest::newRow("clashing names") << "static float own(void) { return 1; }"
                                        << "-DN=3" << false;
        QTest::newRow("different options") << ""
                                           << "-DN=4" << false;
    }

    void linkedProgramsReplay()
    {
        QFETCH(QString, shared);
        QFETCH(QString, secondOptions);
        QFETCH(bool, hasSource);
        QCOMPARE(watch({"link", shared + "float f(float x) { return x * N; }", "-DN=3",
                        shared + "float f(float); kernel void k(global float *x) { "
                                 "x[get_global_id(0)] = f(x[get_global_id(0)]); }",
                        secondOptions}),
                 "6");
        QCONTAINS(m_text, sameBits);
        QCOMPARE(QFile::exists(m_box->path("bad/k.cl")), hasSource);
    }

    void chosenLaunchSeesWritesThroughConstPointers()
    {
        QCOMPARE(watch({"const"}), "3");
        QCONTAINS(m_text, sameBits);
    }

    void launchInCallbackIsNotWaitedFor()
    {
        QCOMPARE(watch({"callback"}, {}), "3");
        QCONTAINS(m_text, "from an event's callback");
        QCOMPARE(m_report.value("kernels")[0]["launches"], 1);
    }

    void halvesOfFloatsDoNotHideALaterNaN()
    {
        // The lower half of the first launch's result has the bits of a 16-bit NaN.
        watch({"build",
               "typedef float real; kernel void k(global real *x) { x += get_global_id(0); "
               "*x = *x == 2 ? as_float(0x40407e00) : sqrt(-*x); }",
               "", "2"},
              {});
        QCONTAINS(m_text, "Launch 2 of 'k' made NaN");
        QCOMPARE(m_report["findings"], QJsonArray());
    }

    void onlyRealFaultsAreCaught_data()
    {
        QTest::addColumn<QString>("type");
        QTest::addColumn<QString>("value");
        QTest::addColumn<int>("catches");
        QTest::newRow("integers in floats") << "float"
                                            << "as_float(-70000 - i)" << 0;
        QTest::newRow("mask in bytes") << "uchar"
                                       << "-INFINITY" << 0;
        QTest::newRow("NaN in bytes") << "uchar"
                                      << "sqrt(x[i] - i)" << 1;
        QTest::newRow("infinity in bytes") << "uchar"
                                           << "1 / (x[i] - i)" << 1;
    }

    void onlyRealFaultsAreCaught()
    {
        QFETCH(QString, type);
        QFETCH(QString, value);
        QFETCH(int, catches);
        watch({"build",
               "kernel void k(global " + type +
                   " *data) { global float *x = (global float *)data; int i = get_global_id(0); "
                   "x[i] = " +
                   value + "; }",
               ""},
              {});
        QVERIFY2(m_report["captures"].toArray().size() == catches, qPrintable(m_text));
        QCONTAINS(m_text, catches == 0 ? "not-caught" : "from inputs that had none");
    }
};

int main(int argc, char **argv)
{
    return DeviceFixture::exec<WatchCaptureTest>(argc, argv);
}

#include "WatchCaptureTest.moc"
