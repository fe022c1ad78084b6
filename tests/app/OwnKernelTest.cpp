#include "support/DeviceFixture.h"
#include "support/NpyFile.h"
#include "support/StructCases.h"
#include "support/WholeCudaProgram.h"

#include <cstring>
#include <numeric>

using namespace kwb;
using namespace kwb::test;

// Tests running a user's kernel file with guessed arguments, data files and output checks. The
// class is declared at the top of the file because moc cannot parse past raw string literals.
class OwnKernelTest : public DeviceFixture
{
    Q_OBJECT

private slots:
    void init() { m_box = std::make_unique<Sandbox>(); }
    void runsWithOnlyARangeAndShowsItsGuesses();
    void optionsCorrectTheGuess();
    void npyFilesAreLoadedComparedAndDumped();
    void aMismatchGivesCountIndexAndValues();
    void anUntouchedBufferDoesNotPass();
    void arrayShapeSetsWidthAndHeight();
    void structsGetTheirValues_data();
    void structsGetTheirValues();
    void anUnreadableStructTakesNoValues();
    void aScenariosLayoutMustBeTheCompilers();
    void severalFilesAreOneSource();
    void comparesChunkedWithUnchunked();
    void dumpsAreTheSameChunkedOrNot();
    void savedScenarioRunsAfterItsFolderIsMoved();
    void buildErrorsNameTheHeadersLine();
    void aFlatTimeGetsANote();
    void structsVectorsAndTypedefsAreFilled();
    void openClHalfAndLocalArgumentsWork();
    void cudaTemplatesAndGridSyncRunFromAWholeProgram();

private:
    QString kernel(const QByteArray &code) const { return writeKernel(*m_box, m_api, code); }
    QString dumpOption(const QString &buffer) const
    {
        return "--dump=" + buffer + '=' + m_box->path(buffer + ".npy");
    }

    template <class T>
    std::vector<T> dumped(const QString &buffer) const
    {
        const std::string bytes = npyItems(m_box->read(buffer + ".npy").toStdString());
        std::vector<T> values(bytes.size() / sizeof(T));
        std::memcpy(values.data(), bytes.data(), bytes.size());
        return values;
    }

    QString writeArray(const QString &name, const std::string &bytes) const
    {
        return m_box->write(name, QByteArray::fromStdString(bytes));
    }

    QString writeDoubles(const QString &name, const std::vector<double> &values) const
    {
        return writeArray(name,
                          npyHeader(DataType::fromScalar(Scalar::Double), std::ssize(values)) +
                              bytesOf(values));
    }

    std::unique_ptr<Sandbox> m_box;
};

namespace {

constexpr const char *axpy = "KERNEL axpy(GLOBAL const float *x, GLOBAL float *y, float a, int n) "
                             "{ if (ID < n) y[ID] += a * x[ID]; }\n";

/// The message of the first point's first finding, followed by stderr.
QString firstMessage(Kwb &kwb)
{
    return kwb.point()["findings"][0]["message"].toString() + kwb.err();
}

} // namespace

void OwnKernelTest::runsWithOnlyARangeAndShowsItsGuesses()
{
    const QString file = kernel(QByteArray("// caf\xe9\r\n") + axpy);
    const QString unusualPath =
        m_box->write("mes é/k 1" + file.right(3),
                     "\xef\xbb\xbf#include \"../" + QFileInfo(file).fileName().toUtf8() + "\"\r\n");
    const auto kwb = run(unusualPath, "[1, 1000]", {dumpOption("x")});
    QCOMPARE(kwb->statuses(), "ok ok");
    QCONTAINS(kwb->err(), "y = float[n], random\n    a = 1\n    n = n");
    const std::vector<float> x = dumped<float>("x");
    QCOMPARE(x.size(), 1000U);
    QVERIFY(std::ranges::min(x) >= 0 && std::ranges::max(x) < 1 && x[0] != x[1]);
}

void OwnKernelTest::optionsCorrectTheGuess()
{
    const QString file = kernel("KERNEL other(int n) {}\nKERNEL k(GLOBAL int *out, GLOBAL const "
                                "int *table, int bias, int scale) "
                                "{ out[ID] = table[ID % 3] * scale + bias + WIDTH + FLAG; }");
    QCONTAINS(run(file, "4")->err(), "choose one: other, k (--kernel NAME)");
    QCONTAINS(firstMessage(*run(file, "4", {"--kernel", "k"})), "WIDTH");
    const auto kwb =
        run(file, "[3, 2]",
            {"--kernel", "k", "-D", "WIDTH={100*n}", "--build-option", "-DFLAG", "--global", "2*n",
             "--local", "2", "--arg", "out=2*n:zero", "--arg", "table=3:{1,2}", "--arg",
             "bias=-WIDTH/2", "--arg", "scale=10", dumpOption("out")});
    QCOMPARE(kwb->statuses(), "ok ok");
    QCOMPARE(dumped<int>("out"), (std::vector{111, 121, 101, 111}));
    QCONTAINS(run(kernel(axpy), "4", {"--arg", "yy=1"})->err(), "did you mean 'y'");
}

void OwnKernelTest::npyFilesAreLoadedComparedAndDumped()
{
    Kwb kwb({"run", kernel(axpy), "--device", m_device, "--arg",
             "x=@" + writeDoubles("in.npy", {1, 2, 3}), "--arg", "y=n:iota", "--arg", "a=0.5",
             "--expect", "y=" + writeDoubles("want.npy", {0.5, 2, 3.5}), "--dump", "y=-"});
    QVERIFY2(kwb.status() == 0, qPrintable(kwb.out() + kwb.err()));
    QCONTAINS(kwb.out(), "passed");
    QVERIFY(kwb.out().endsWith("y:\n0.5\n2\n3.5\n"));
}

void OwnKernelTest::aMismatchGivesCountIndexAndValues()
{
    const QString file = kernel(
        QByteArray(axpy) + "KERNEL fast(GLOBAL const float *x, GLOBAL float *y, float a, int n) "
                           "{ if (ID < n) y[ID] += a * x[ID] * (ID >= 70 ? 1.25f : 1); }");
    const QStringList options{"--reference", "axpy", "--arg", "x=n:2", "--arg", "y=n:zero"};
    const auto kwb = run(file, "[64, 100]", options);
    QCOMPARE(kwb->statuses(), "ok wrong-result");
    QCOMPARE(kwb->point(0)["check"].toString(), "passed");
    QCOMPARE(kwb->point(1)["findings"][0]["count"].toInt(), 30);
    QCONTAINS(kwb->point(1)["findings"][0]["message"].toString(), "y[70] is 2.5, but should be 2.");
    QCOMPARE(run(file, "100", options + QStringList{"--tolerance", "30%"})->statuses(), "ok");
}

void OwnKernelTest::anUntouchedBufferDoesNotPass()
{
    const QString file = kernel("KERNEL k(GLOBAL int *out, int n) { if (n > 2) out[ID] = 9; }\n"
                                "KERNEL same(GLOBAL int *out, int n) { if (n > 2) out[ID] = 9; }");
    const auto kwb = run(file, "[2, 3]", {"--reference", "same"});
    QCOMPARE(kwb->statuses(), "ok ok");
    QCOMPARE(kwb->point(0)["check"].toString(), "none");
    QCONTAINS(firstMessage(*kwb), "'out' still has its initial contents");
    QCOMPARE(kwb->point(1)["check"].toString(), "passed");

    const QString input = writeDoubles("x.npy", {1, 2});
    const auto ofInput = run(kernel(axpy), "2", {"--arg", "x=@" + input, "--expect", "x=" + input});
    QCOMPARE(ofInput->point()["check"].toString(), "none");
    QCONTAINS(firstMessage(*ofInput), "'x' is an input");
}

void OwnKernelTest::arrayShapeSetsWidthAndHeight()
{
    const QString file = kernel(R"(
        #ifdef __CUDACC__
        #define ROW (blockIdx.y * blockDim.y + threadIdx.y)
        #else
        #define ROW get_global_id(1)
        #endif
        KERNEL k(GLOBAL const uchar4 *in, GLOBAL int *out, int width, int height) {
            const int x = ID, y = ROW;
            if (x < width && y < height)
                out[y * width + x] = in[y * width + x].w + 1000 * y;
        })");
    std::string pixels;
    std::vector<int> wanted;
    for (int pixel = 0; pixel < 48 * 80; ++pixel) {
        pixels += std::string("rgb") + static_cast<char>(pixel % 80);
        wanted.push_back(pixel % 80 + 1000 * (pixel / 80));
    }
    Kwb kwb({"run", file, "--device", m_device, "--json", dumpOption("out"), "--arg",
             "in=@" + writeArray("in.npy", npyFile("'|u1'", "(48, 80, 4)", pixels))});
    QCOMPARE(kwb.statuses(), "ok");
    QCOMPARE(dumped<int>("out"), wanted);

    // A one-dimensional file gives no width or height. An n that would read past its end is
    // refused.
    const auto flat =
        run(file, "[32, 64]",
            {"--arg", "in=@" + writeArray("in.npy", npyFile("'|u1'", "(15360,)", pixels))});
    QCOMPARE(flat->statuses(), "ok launch-error");
    QCONTAINS(flat->point(1)["findings"][0]["message"].toString(), "has only 3,840 elements");
}

void OwnKernelTest::structsGetTheirValues_data()
{
    QTest::addColumn<QString>("source");
    QTest::addColumn<QString>("scalars");
    for (const StructCase &each : structCases)
        QTest::newRow(each.name) << each.source << each.scalars;
}

/// The kernel copies out each scalar of a struct parameter, and of a buffer's second element.
void OwnKernelTest::structsGetTheirValues()
{
    QFETCH(QString, source);
    QFETCH(QString, scalars);
    QString copies;
    QStringList values;
    for (const QString &scalar : scalars.split(", ")) {
        copies += "*out++ = " + scalar + "; ";
        values << QString::number(values.size() + 1);
    }
    const QString fromBuffer = QString(copies).replace("= s.", "= in[1].");
    std::vector<int> wanted(2 * values.size());
    std::iota(wanted.begin(), wanted.end(), 1);
    QString code = "k(S s, GLOBAL const S *in, GLOBAL int *out) { " + copies + fromBuffer + '}';
    QStringList options{"--arg", "s={" + values.join(',') + '}'};
    // Mesa lays out a struct parameter differently from its own compiler's sizeof and offsetof.
    if (m_driver.startsWith("rusticl")) {
        code = "k(GLOBAL const S *in, GLOBAL int *out) { " + fromBuffer + '}';
        options.clear();
        wanted.erase(wanted.begin(), wanted.begin() + values.size());
    }
    options += {"--global=1", "--local=1", "--arg=in=2:iota(1)",
                "--arg=out=" + QString::number(wanted.size()) + ":zero", dumpOption("out")};
    const auto kwb = run(kernel((source + "\nKERNEL " + code).toUtf8()), "1", options);
    QVERIFY2(kwb->status() == 0, qPrintable(firstMessage(*kwb)));
    QCOMPARE(dumped<int>("out"), wanted);
}

void OwnKernelTest::anUnreadableStructTakesNoValues()
{
    if (m_driver.startsWith("rusticl"))
        QSKIP("Mesa refuses a struct parameter that ends in padding.");
    QString file;
    for (const QByteArray source : unreadableStructs) {
        file = kernel(source + "\nKERNEL k(S s, GLOBAL const S *in, GLOBAL int *out) "
                               "{ out[ID] = 7 + s.a + in[ID].a; }");
        const auto kwb = run(file, "2", {dumpOption("out")});
        QCONTAINS(kwb->err(), "The members of S could not be read, so 's' is all zero bytes.");
        QCOMPARE(dumped<int>("out"), (std::vector{7, 7}));
    }
    QCOMPARE(run(file, "2", {"--arg", "s=1"})->status(), 0); // as saved scenarios have it
    for (const char *argument : {"s=5", "s={1, 2}", "in=n:iota", "in=n:{1, 2}"})
        QCONTAINS(firstMessage(*run(file, "2", {"--arg", argument})), "could not be read");
}

void OwnKernelTest::aScenariosLayoutMustBeTheCompilers()
{
    const auto runWithOffset = [&](const QByteArray &offset) {
        return run(
            writeScenario(
                *m_box, m_api, "typedef struct { char a; int b; } S;\nKERNEL k(GLOBAL S *p) {}",
                "structs.S = { size = 8, fields = [{ name = 'b', type = 'int', offset = " + offset +
                    " }] }\n"
                    "buffers.p = { type = 'S', count = 1 }\n"
                    "launch = { kernel = 'k', global = 1, args = ['p'] }"),
            "1");
    };
    QCOMPARE(runWithOffset("4")->statuses(), "ok");
    QCONTAINS(firstMessage(*runWithOffset("1")), "needs the compiler's layout of S");
}

void OwnKernelTest::severalFilesAreOneSource()
{
    const QString first = m_box->write("first.h", "#define ANSWER 42");
    const QString file = kernel("KERNEL k(GLOBAL int *out) { out[ID] = ANSWER; }");
    QCOMPARE(run(first, "2", {file, dumpOption("out")})->statuses(), "ok");
    QCOMPARE(dumped<int>("out"), (std::vector{42, 42}));
    m_box->write("first.h", "#define ANSWER 42\n#error broken");
    const QJsonValue error = run(first, "2", {file})->point()["findings"][0];
    QCOMPARE(error["file"].toString(), first);
    QCOMPARE(error["line"].toInt(), 2);
}

void OwnKernelTest::comparesChunkedWithUnchunked()
{
    // A launch with several groups is split even if it is much quicker than the chunk time.
    const auto kwb = run(kernel(axpy), "[64, 128, 5000]", {"--compare-unchunked"});
    QCOMPARE(kwb->point(0)["check"].toString(), "none");
    QCOMPARE(kwb->point(0)["findings"][0]["kind"].toString(), "not-split");
    QCOMPARE(kwb->point(1)["chunks"].toInt(), 2);
    QCOMPARE(kwb->point(2)["check"].toString(), "passed");
    QVERIFY(kwb->point(2)["chunks"].toInt() >= 4);
    if (m_api == Api::Cuda)
        return;
    // The outputs differ only for a kernel that tests for the macros that chunking defines.
    const auto detectsChunking =
        run(kernel("KERNEL k(GLOBAL int *out) {\n#ifdef get_group_id\nout[ID] = -1;\n#endif\n}"),
            "9", {"--compare-unchunked"});
    QCONTAINS(firstMessage(*detectsChunking), "9 of 9 values differ from the unchunked run");
}

void OwnKernelTest::dumpsAreTheSameChunkedOrNot()
{
    const QString file = kernel(R"(
        #ifdef __CUDACC__
        #define AXIS(d, a) place = place * gridDim.a * blockDim.a + blockIdx.a * blockDim.a + threadIdx.a; \
            facts = ((facts << 6 | blockIdx.a) << 6 | gridDim.a) << 8 | gridDim.a * blockDim.a;
        #else
        #define AXIS(d, a) place = place * get_global_size(d) + get_global_id(d); \
            facts = ((facts << 6 | get_group_id(d)) << 6 | get_num_groups(d)) << 8 | get_global_size(d);
        #endif
        KERNEL k(GLOBAL u64 *out) { u64 place = 0, facts = 0; AXES out[place] = facts; })");
    for (const auto &[axes, count] :
         {std::pair("AXIS(0, x)", 128), std::pair("AXIS(1, y) AXIS(0, x)", 32 * 32),
          std::pair("AXIS(2, z) AXIS(1, y) AXIS(0, x)", 32 * 32 * 32)}) {
        std::vector<std::vector<std::uint64_t>> dumps;
        for (const QString chunk : {"off", "1us"}) {
            const auto kwb =
                run(file, count == 128 ? "128" : "32",
                    {"-D", QString("AXES=") + axes, "--chunk", chunk, dumpOption("out")});
            QCOMPARE(kwb->statuses(), "ok");
            QCOMPARE(kwb->point()["chunks"].toInt() == 1, chunk == "off");
            dumps.push_back(dumped<std::uint64_t>("out"));
        }
        QCOMPARE(std::ssize(dumps[0]), count);
        QVERIFY(dumps[0] == dumps[1] && dumps[0].front() != dumps[0].back());
    }
}

void OwnKernelTest::savedScenarioRunsAfterItsFolderIsMoved()
{
    Kwb init({"init", kernel(axpy), "--device", m_device, "--arg",
              "x=@" + writeDoubles("in.npy", {1, 2}), "--arg", "y=n:1", "--out",
              m_box->write("sub/s.toml", "")});
    QVERIFY2(init.status() == 0, qPrintable(init.err()));
    const Sandbox elsewhere;
    QVERIFY(QDir().rename(m_box->path(), elsewhere.path("moved")));
    QVERIFY(Kwb({"run", elsewhere.path("moved/sub/s.toml"), "--device", m_device, "--arg", "a=3",
                 "--dump", "y=-"})
                .out()
                .endsWith("4\n7\n"));
}

void OwnKernelTest::buildErrorsNameTheHeadersLine()
{
    m_box->write("inc/bad.h", "#pragma once\n\ntypedef unknown_t T;\n");
    const auto kwb = run(kernel(QByteArray("#include <bad.h>\n") + axpy +
                                "KERNEL late(GLOBAL int *p) { *p = (T)1; }"),
                         "1:2:+1", {"--kernel", "late", "-I", m_box->path("inc")});
    QCOMPARE(kwb->status(), 1);
    QCOMPARE(kwb->statuses(), "build-error skipped");
    QVERIFY2(kwb->point()["findings"][0]["file"].toString().endsWith("inc/bad.h"),
             qPrintable(kwb->out()));
    QCOMPARE(kwb->point()["findings"][0]["line"].toInt(), 3);
    QVERIFY2(!kwb->err().contains("generated"), qPrintable(kwb->err()));
}

void OwnKernelTest::aFlatTimeGetsANote()
{
    const auto kwb =
        run(kernel("KERNEL k(GLOBAL u32 *out) { u32 x = *out; SPIN(x, 3000000); *out = x; }"),
            "[1, 1e3, 1e6]", {"--global", "1"});
    QCOMPARE(kwb->status(), 0);
    QCOMPARE(kwb->point(2)["findings"].toArray().last()["kind"].toString(), "flat-time");
}

void OwnKernelTest::structsVectorsAndTypedefsAreFilled()
{
    if (!hasDouble())
        QSKIP(noDouble);
    const auto kwb = run(
        kernel(R"(
        #define REAL double
        typedef REAL real;
        typedef struct { char tag; real mass; float at[2]; } Body;
        typedef struct { int width; float gain; } Options;
        KERNEL k(GLOBAL const Body *bodies, GLOBAL const float3 *v, GLOBAL real *out, Options options, float2 shift) {
            const int inUnit = bodies[ID].mass > 0 && bodies[ID].mass < 1 && bodies[ID].at[1] > 0 && bodies[ID].at[1] < 1;
            out[ID] = inUnit * 1000 + options.width * 100 + options.gain * v[ID].z + shift.y;
        })"),
        "2", {"--arg", "v=n:iota", "--arg", "shift={0,0.5}", dumpOption("out"), dumpOption("v")});
    QVERIFY2(kwb->status() == 0, qPrintable(firstMessage(*kwb)));
    QCOMPARE(dumped<double>("out"), (std::vector{1202.5, 1205.5}));
    QCOMPARE(dumped<float>("v"), (std::vector<float>{0, 1, 2, 3, 4, 5}));
}

void OwnKernelTest::openClHalfAndLocalArgumentsWork()
{
    if (m_api != Api::OpenCl)
        QSKIP("This test is for OpenCL only.");
    const auto kwb = run(kernel(R"(
        __attribute__((reqd_work_group_size(4, 1, 1)))
        KERNEL k(__constant half *h, __local float *scratch, GLOBAL float *out) {
            scratch[get_local_id(0)] = vload_half(ID, h);
            barrier(CLK_LOCAL_MEM_FENCE);
            out[ID] = scratch[3 - get_local_id(0)];
        })"),
                         "4", {"--arg", "h=n:iota", dumpOption("out")});
    QVERIFY2(kwb->status() == 0, qPrintable(firstMessage(*kwb)));
    QCOMPARE(dumped<float>("out"), (std::vector<float>{3, 2, 1, 0}));
}

void OwnKernelTest::cudaTemplatesAndGridSyncRunFromAWholeProgram()
{
    if (m_api != Api::Cuda)
        QSKIP("This test is for CUDA only.");
    const QString file = kernel(wholeCudaProgram);
    const auto sums = run(file, "128",
                          {"--kernel", "sum<64>", "--arg", "in=n:iota", "--arg", "out=2:zero",
                           "--chunk", "1us", dumpOption("out")});
    QVERIFY2(sums->status() == 0, qPrintable(firstMessage(*sums)));
    QCOMPARE(dumped<unsigned>("out"), (std::vector{2016U, 6112U}));

    const auto mirror =
        run(file, "128", {"--kernel", "mirror", "--arg", "data=n:iota", dumpOption("data")});
    QVERIFY2(mirror->status() == 0, qPrintable(firstMessage(*mirror)));
    QCOMPARE(mirror->point()["findings"][0]["kind"].toString(), "not-chunked");
    QCOMPARE(dumped<float>("data").front(), 127.0F);
}

int main(int argc, char **argv)
{
    return DeviceFixture::exec<OwnKernelTest>(argc, argv);
}

#include "OwnKernelTest.moc"
