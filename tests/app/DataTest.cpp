#include "support/DeviceFixture.h"
#include "support/NpyFile.h"

#include <QDir>
#include <QImage>

using namespace kwb;
using namespace kwb::test;

// Tests pictures, tables and the reference command through kwb. The class is declared at the top of
// the file because moc cannot parse past raw string literals.
class DataTest : public DeviceFixture
{
    Q_OBJECT

private slots:
    void init();
    void aPictureSetsTheSizesAndIsDumped();
    void aPictureFillsAnImage();
    void aShapeThatDoesNotFitIsRefused();
    void tablesAndRawBytesGoInAndOut();
    void aCommandIsTheReference();
    void aCommandsFailureIsItsOwn_data();
    void aCommandsFailureIsItsOwn();
    void stoppingEndsTheCommand();
    void aKilledRunsFolderIsRemovedByTheNext();
    void anArgumentsNameStandsForItsBuffer();
    void sizesBeyondAFilesShapeAreRefused();
    void tuningRunsTheCommandOnceForEachSize();
    void aScenariosCommandNeedsConsent();

private:
    /// Starts kwb in the sandbox, where file names need no folder.
    std::unique_ptr<Kwb> kwb(const QString &words, const QStringList &more = {}) const
    {
        return std::make_unique<Kwb>(words.split(' ') + more + QStringList{"--device", m_device});
    }
    /// The option for a shell script as the reference. The script starts in the command's folder.
    QStringList script(const QByteArray &text) const
    {
        m_box->write("reference.sh", "box=$PWD; cd \"$1\"\n" + text + '\n');
        return {"--reference-command", "sh reference.sh"};
    }
    QString kernel(const QByteArray &code) const
    {
        return QFileInfo(writeKernel(*m_box, m_api, code)).fileName();
    }
    QString copyKernel() const
    {
        return kernel("KERNEL k(GLOBAL const int *in, GLOBAL int *out, int n, float gain)\n"
                      "{ int i = ID; if (i < n) out[i] = in[i] + (gain > 1); }");
    }
    QString mirrorKernel() const;

    std::unique_ptr<Sandbox> m_box;
    QImage m_picture;
};

void DataTest::init()
{
    m_box = std::make_unique<Sandbox>();
    QDir::setCurrent(m_box->path());
    m_picture = QImage(40, 27, QImage::Format_RGB32);
    for (int i = 0; i < 40 * 27; ++i)
        m_picture.setPixel(i % 40, i / 40, 2654435761U * i | 0xff000000);
    QVERIFY(m_picture.save("in.png") && m_picture.mirrored(true, false).save("mirrored.png"));
}

QString DataTest::mirrorKernel() const
{
    const QByteArray ids = m_api == Api::Cuda ? "int x = blockIdx.x * blockDim.x + threadIdx.x;\n"
                                                "int y = blockIdx.y * blockDim.y + threadIdx.y;\n"
                                              : "int x = get_global_id(0), y = get_global_id(1);\n";
    return kernel("KERNEL k(GLOBAL const PIXEL *in, GLOBAL PIXEL *out, int width, int height) {\n" +
                  ids +
                  "if (x >= width || y >= height) return;\n"
                  "for (int c = 0; c < CHANNELS; ++c)\n"
                  "    out[(y * width + x) * CHANNELS + c] = in[(y * width + width - 1 - x) * "
                  "CHANNELS + c]; }");
}

void DataTest::aPictureSetsTheSizesAndIsDumped()
{
    for (const char *pixel : {"-DPIXEL=uchar4 -DCHANNELS=1", "-DPIXEL=float -DCHANNELS=3",
                              "-DPIXEL=u32 -DCHANNELS=1"}) {
        const auto run = kwb("run " + mirrorKernel() + ' ' + pixel +
                             " --json --samples 1 --arg in=@in.png --expect out=mirrored.png "
                             "--compare-unchunked --dump out=out.png");
        QCOMPARE(run->statuses(), "ok");
        QCOMPARE(run->point()["check"], "passed");
        QCOMPARE(QImage("out.png").convertToFormat(QImage::Format_RGB32),
                 m_picture.mirrored(true, false));
        QFile::remove("out.png");
    }
    const QString options = " -DPIXEL=float -DCHANNELS=3 --arg in=@in.png --expect out=in.png";
    QCOMPARE(kwb("init " + mirrorKernel() + options + " --out saved.toml")->status(), 0);
    QCOMPARE(kwb("run saved.toml --json --samples 1")->statuses(), "wrong-result");
}

void DataTest::aPictureFillsAnImage()
{
    const QString file = kernel(m_api == Api::Cuda ? R"(
KERNEL k(cudaTextureObject_t in, cudaSurfaceObject_t out, int width, int height)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height)
        surf2Dwrite(tex2D<float4>(in, width - x - 0.5f, y + 0.5f), out, x * sizeof(float4), y);
})"
                                                   : R"(
KERNEL k(read_only image2d_t in, write_only image2d_t out, int width)
{
    int x = get_global_id(0), y = get_global_id(1);
    write_imagef(out, (int2)(x, y), read_imagef(in, (int2)(width - 1 - x, y)));
})");
    const auto run = kwb("run " + file +
                         " --json --samples 1 --arg in=@in.png --expect out=mirrored.png "
                         "--dump out=out.png --dump in=in.npy");
    QCOMPARE(run->statuses(), "ok");
    QCOMPARE(run->point()["check"], "passed");
    QCOMPARE(QImage("out.png").convertToFormat(QImage::Format_RGB32),
             m_picture.mirrored(true, false));
    QCONTAINS(QString::fromLatin1(m_box->read("in.npy").mid(10, 100)),
              "'|u1', 'fortran_order': False, 'shape': (27, 40, 4)");
    const auto again =
        kwb("run " + file + " --json --samples 1 --arg in=@in.npy --expect out=mirrored.png");
    QCOMPARE(again->point()["check"], "passed");
    QCONTAINS(kwb("run " + file + " --arg in=27,40:@in.png")->err(), "the shape does not fit");
}

void DataTest::aShapeThatDoesNotFitIsRefused()
{
    m_picture.scaled(27, 40).save("turned.png");
    const auto run = kwb("run " + mirrorKernel() +
                         " -DPIXEL=uchar4 -DCHANNELS=1 --arg in=@in.png --expect out=turned.png");
    QCOMPARE(run->status(), 2);
    QCONTAINS(run->err(), "turned.png is 27 x 40 pixels");
    QCONTAINS(kwb("run " + copyKernel() + " --range 64 --dump out=out.png")->err(),
              "'out' does not have a picture's shape");
}

void DataTest::tablesAndRawBytesGoInAndOut()
{
    m_box->write("in.csv", "name;in\r\na;4\r\nb;5\r\nc;-6\r\n");
    m_box->write("out.bin", QByteArray::fromStdString(bytesOf<int>({5, 6, -5})));
    const auto run = kwb("run " + copyKernel() +
                         " --json --arg in=@in.csv --arg gain=2 --expect out=out.bin "
                         "--dump out=out.csv --dump in=in.raw");
    QCOMPARE(run->point()["n"], 3);
    QCOMPARE(run->point()["check"], "passed");
    QCOMPARE(m_box->read("out.csv"), "5\n6\n-5\n");
    QCOMPARE(m_box->read("in.raw").toStdString(), bytesOf<int>({4, 5, -6}));
}

void DataTest::aCommandIsTheReference()
{
    const QStringList copy =
        script("cp in.npy out.expected.npy; cp gain.npy \"$box\"; echo \"$1\" >\"$box/folder\"");
    const QString words = "run " + copyKernel() + " --json --samples 1 --range [100,200]";
    const auto right = kwb(words + " --arg gain=0.5", copy);
    QCOMPARE(right->statuses(), "ok ok");
    QCOMPARE(right->point(1)["check"], "passed");
    const std::string gain = m_box->read("gain.npy").toStdString();
    QVERIFY(npyOf(gain)->shape().empty());
    QCOMPARE(npyItems(gain), bytesOf<float>({0.5}));
    QVERIFY(!QFileInfo::exists(m_box->read("folder").trimmed()));

    const auto wrong = kwb(words + " --arg gain=2", copy);
    QCOMPARE(wrong->statuses(), "wrong-result wrong-result");
    QCONTAINS(wrong->out(), "differ from the reference command's output");
    QCOMPARE(kwb(words + " --arg gain=2 --max-difference 1", copy)->statuses(), "ok ok");

    const auto refused = kwb(words, {"--reference-command", "true; touch ran"});
    QCONTAINS(refused->err(), "no shell runs it");
    QCOMPARE(kwb(words, {"--reference-command", "true '$(touch ran)' '; touch ran'"})->status(), 1);
    QVERIFY(!QFileInfo::exists("ran"));
}

void DataTest::aCommandsFailureIsItsOwn_data()
{
    QTest::addColumn<QString>("command");
    QTest::addColumn<QByteArray>("text");
    QTest::addColumn<QString>("message");
    const auto row = [](const char *command, const char *text, const char *message) {
        QTest::newRow(message) << command << QByteArray(text) << message;
    };
    row("run", "cp in.npy out.expected.npy; echo KeyError >&2; exit 3", "exit status 3: KeyError");
    row("run", "kill -KILL $$", "was ended by SIGKILL");
    row("run --reference-time-limit 200ms", "sleep 600", "did not finish within 200 ms");
    row("limit", "true", "wrote no NAME.expected.npy");
    row("diagnose", "cp in.npy ou.expected.npy", "no buffer 'ou'; did you mean 'out'?");
    row("run", "cp n.npy out.expected.npy", "does not fit 'out', which is 100 of type int");
    row("reproduce --out folder", "head -c 200 in.npy >out.expected.npy", "the file is cut short");
}

void DataTest::aCommandsFailureIsItsOwn()
{
    QFETCH(QString, command);
    QFETCH(QByteArray, text);
    QFETCH(QString, message);
    const auto run = kwb(command + ' ' + copyKernel() + " --json --range [100,200]", script(text));
    QCOMPARE(run->status(), 1);
    QCOMPARE(run->statuses().remove("skipped").trimmed(), "");
    QCOMPARE(run->point()["check"], "none");
    QCOMPARE(run->point()["findings"][0]["kind"], "reference-failed");
    QCONTAINS(run->point()["findings"][0]["message"].toString(), message);
}

void DataTest::stoppingEndsTheCommand()
{
    const auto run =
        kwb("run " + copyKernel() + " --range 100",
            script("sleep 600 & echo $! \"$1\" >\"$box/started\"; echo waiting; wait"));
    QVERIFY(run->awaitError("waiting"));
    interrupt(run->processId());
    QCOMPARE(run->status(), 130);
    const QList<QByteArray> started = m_box->read("started").trimmed().split(' ');
    QTRY_VERIFY(!isAlive(started.at(0).toLongLong()));
    QVERIFY(!QFileInfo::exists(started.at(1)));
}

void DataTest::aKilledRunsFolderIsRemovedByTheNext()
{
    const QString words = "run " + copyKernel() + " --range 100 --samples 1";
    const auto killed =
        kwb(words, script("echo \"$1\" >\"$box/folder\"; echo waiting; exec sleep 600"));
    QVERIFY(killed->awaitError("waiting"));
    const QString folder = m_box->read("folder").trimmed();
    const QStringList copy = script("cp in.npy out.expected.npy");
    QCOMPARE(kwb(words, copy)->status(), 0);
    QVERIFY(QFileInfo::exists(folder));
    killed->kill();
    QCOMPARE(killed->status(), -1);
    QCOMPARE(kwb(words, copy)->status(), 0);
    QVERIFY(!QFileInfo::exists(folder));
}

void DataTest::anArgumentsNameStandsForItsBuffer()
{
    const QString words = "run " + copyKernel() + " --json --samples 1 --range 100 --arg out=in";
    QCOMPARE(kwb(words + " --arg gain=2 --dump out=a.npy --dump 2=b.npy")->statuses(), "ok");
    QCOMPARE(m_box->read("a.npy"), m_box->read("b.npy"));
    QCOMPARE(kwb(words + " --arg gain=2 --expect out=a.npy")->point()["check"], "passed");
    QCOMPARE(kwb(words + " --arg gain=2", script("cp out.npy out.expected.npy"))->statuses(),
             "wrong-result");
}

void DataTest::sizesBeyondAFilesShapeAreRefused()
{
    const QString file =
        kernel("KERNEL k(GLOBAL const float *in, GLOBAL float *out, int width, int height)\n"
               "{ int y = ID; if (y < height) for (int x = 0; x < width; ++x)\n"
               "      out[y * width + x] = in[y * width + x]; }");
    const QString words = "run " + file + " --samples 1 --arg in=@in.png --arg ";
    QCONTAINS(kwb(words + "width=41")->err(), "index 'in' as 27 rows of 41");
    QCONTAINS(kwb(words + "height=28")->err(), "index 'in' as 28 rows of 40");
    QCOMPARE(kwb(words + "width=40 --arg height=20")->status(), 0);
}

void DataTest::tuningRunsTheCommandOnceForEachSize()
{
    const auto run = kwb("run " + copyKernel() +
                             " --json --samples 1 --range [100,200] --local [16,32] --jobs 2",
                         script("cp in.npy out.expected.npy; echo >>\"$box/runs\""));
    QCOMPARE(run->status(), 0);
    QCOMPARE(run->series(1)["points"][1]["check"], "passed");
    QCOMPARE(m_box->read("runs"), "\n\n");
}

void DataTest::aScenariosCommandNeedsConsent()
{
    QDir().mkdir("elsewhere");
    QCOMPARE(kwb("init " + copyKernel() + " --range 100 --out elsewhere/saved.toml",
                 script("cp in.npy out.expected.npy; touch \"$box/ran\""))
                 ->status(),
             0);
    const auto refused = kwb("run elsewhere/saved.toml");
    QCOMPARE(refused->status(), 2);
    QCONTAINS(refused->err(),
              "sh reference.sh\nIf you trust it, allow it for this scenario. Try --allow-command");
    QVERIFY(!QFileInfo::exists("ran"));
    QCOMPARE(kwb("run elsewhere/saved.toml --json --allow-command")->point()["check"], "passed");
}

int main(int argc, char **argv)
{
    return DeviceFixture::exec<DataTest>(argc, argv);
}

#include "DataTest.moc"
