#include "support/DeviceFixture.h"

#include <QRegularExpression>

using namespace kwb;
using namespace kwb::test;

/// Tests kwb profile on the kernels in tests/cases/profile.
class ProfileTest : public DeviceFixture
{
    Q_OBJECT

private slots:
    void notesNameTheCauseOnItsLine_data();
    void notesNameTheCauseOnItsLine();
    void figuresAreThoseOfTheAddresses();
    void everyExecutionIsCounted();
    void operationsAreThoseThatACompilerLeaves();
    void aFailureToCountKeepsTheTiming();

private:
    QString sourceOf(const QString &name) const;
    /// A GPU's launch must be large to be more than overhead.
    QString range() const { return m_gpu ? "2^22" : "2^14"; }
};

namespace {

QString casePath(const QString &name)
{
    return qEnvironmentVariable("KWB_TEST_CASES") + "/profile/" + name;
}

QStringList linesOfCase(const QString &name)
{
    QFile file(casePath(name));
    return file.open(QIODevice::ReadOnly) ? QString(file.readAll()).split('\n') : QStringList();
}

QString captured(const QString &pattern, const QString &text)
{
    return QRegularExpression(pattern).match(text).captured(1);
}

QJsonValue lineOf(const QJsonValue &point, qint64 number)
{
    for (const auto &line : point["lines"].toArray()) {
        if (line.toObject()["line"].toInteger() == number)
            return line;
    }
    return {};
}

} // namespace

QString ProfileTest::sourceOf(const QString &name) const
{
    return casePath(name + (m_api == Api::Cuda ? ".cu" : ".cl"));
}

void ProfileTest::notesNameTheCauseOnItsLine_data()
{
    QTest::addColumn<QStringList>("arguments");
    QTest::addColumn<QStringList>("expected");
    // Each kernel costs a CPU some seconds to compile, so these are left to the GPU.
    const QStringList gpuOnly{"reduction_strided",  "transpose_tiled", "shifted_stencil",
                              "first_item_adds_up", "one_counter",     "meant_double",
                              "interleaved_pairs",  "large_tile"};
    for (const QString file : {"forms", "more"}) {
        const QStringList lines = linesOfCase(file + ".h");
        for (qsizetype first = 1; first < lines.size(); ++first) {
            const QString kernel = captured(R"(^KERNEL .*?(\w+)\(GLOBAL)", lines[first]);
            if (kernel.isEmpty() || (!m_gpu && gpuOnly.contains(kernel)) ||
                (m_api != Api::Cuda && lines[first - 1].startsWith("// on cuda")))
                continue;
            QStringList expected;
            for (qsizetype i = first; lines[i] != "}"; ++i) {
                if (const QString kind = captured(R"(// loses (\S+))", lines[i]); !kind.isEmpty())
                    expected << QString("%1 at %2").arg(kind).arg(i + 1);
            }
            QStringList arguments{casePath(kernel + ".toml")};
            if (file == "more")
                arguments =
                    QStringList{sourceOf(file), "--kernel", kernel} +
                    captured("^// .*with (.*)", lines[first - 1]).split(' ', Qt::SkipEmptyParts);
            QTest::newRow(qPrintable(kernel)) << arguments << expected;
        }
    }
}

void ProfileTest::notesNameTheCauseOnItsLine()
{
    QFETCH(const QStringList, arguments);
    QFETCH(const QStringList, expected);
    const QString name = QTest::currentDataTag();
    if (name.endsWith("double") && !hasDouble())
        QSKIP(noDouble);
    const auto kwb =
        study("profile", arguments[0], range(), arguments.mid(1) + QStringList{"--samples", "1"});
    QCOMPARE(kwb->statuses(), "ok");
    QStringList notes;
    for (const auto &each : kwb->point()["findings"].toArray()) {
        const QJsonValue note = each;
        notes << QString("%1 at %2").arg(note["kind"].toString()).arg(note["line"].toInt());
    }
    QCOMPARE(notes.join(", "), expected.join(", "));
    QCOMPARE(kwb->status(), 0);

    const QString opening = kwb->series()["summary"].toString();
    QVERIFY2(opening.count(QRegularExpression(R"(\.( |$))")) <= 3, qPrintable(opening));
    QCONTAINS(opening, expected.empty() ? "no large loss"
                                        : kwb->point()["findings"][0]["advice"].toString());
}

void ProfileTest::figuresAreThoseOfTheAddresses()
{
    // Small chunks and three time steps must change nothing but the sums.
    const auto kwb = study("profile", casePath("transpose_tiled.toml"), "2^18",
                           {"--samples", "1", "--chunk", "0.01ms", "--steps", "3"});
    const QJsonValue point = kwb->point();
    constexpr qint64 elements = 3 << 18;
    const qsizetype number = linesOfCase("forms.h").indexOf(
                                 QRegularExpression(R"(.*tile\[column\]\[row\]; // loses.*)")) +
                             1;
    const QJsonValue line = lineOf(point, number);
    QCONTAINS(line["file"].toString(), "forms.h");
    QCOMPARE(line["executions"].toInteger(), elements);
    QCOMPARE(line["active_lanes_pct"].toDouble(), 100.0);
    QCOMPARE(line["coalescing_pct"].toDouble(), 100.0);
    QCOMPARE(line["sectors"].toInteger(), elements / 8);
    QCOMPARE(line["bank_ways"].toDouble(), 32.0);
    QCOMPARE(line["bank_conflicts"].toInteger(), elements / 32 * 31);
    QCOMPARE(point["bytes"].toInteger(), 8 * elements);
    QCONTAINS(point["findings"][0]["message"].toString(), "128 bytes apart");

    double shares = 0;
    for (const auto &each : point["lines"].toArray())
        shares += each.toObject()["share_pct"].toDouble();
    QVERIFY(std::abs(shares - 100) < 0.5);
    const QString remarks = point["profile"]["remarks"].toVariant().toStringList().join(' ');
    QCONTAINS(remarks, "sample");
    QCOMPARE(remarks.contains("assume an NVIDIA"), !m_gpu);

    const QString id = kwb->json()["id"].toString();
    Kwb stored({"export", id, "--json"});
    QCOMPARE(stored.point()["lines"], point["lines"]);
    QCOMPARE(stored.point()["profile"], point["profile"]);
    const QString csv = Kwb({"export", id, "--lines-csv", "-"}).out();
    QCONTAINS(csv, "status,file,line,executions,share_pct,active_lanes_pct,coalescing_pct,");
    QCONTAINS(csv, QString("forms.h,%1,%2,").arg(number).arg(elements));
}

void ProfileTest::everyExecutionIsCounted()
{
    const auto kwb = study("profile", sourceOf("constructs"), "64",
                           {"--global", "64", "--local", "32", "--arg", "turns=9", "--arg",
                            "entries=64", "--arg", "out=64", "--samples", "1"});
    QCOMPARE(kwb->statuses(), "ok");
    const QStringList lines = linesOfCase("constructs.h");
    QStringList expected;
    QStringList counted;
    for (qsizetype i = 0; i < lines.size(); ++i) {
        if (const QString runs = captured(R"(// runs (\d+))", lines[i]); !runs.isEmpty()) {
            expected << runs;
            counted << QString::number(lineOf(kwb->point(), i + 1)["executions"].toInteger());
        }
    }
    QVERIFY(!expected.empty());
    QCOMPARE(counted.join(' '), expected.join(' '));
    QCOMPARE(kwb->point()["profile"]["stored_bytes"].toInteger(), 4 * 64);
    QCOMPARE(kwb->point()["profile"]["sampled"], false);
}

void ProfileTest::operationsAreThoseThatACompilerLeaves()
{
    if (m_api != Api::OpenCl || !hasDouble())
        QSKIP("Only OpenCL is counted in the source, and this kernel needs double.");
    const Sandbox box;
    box.write("once.h", "#pragma once\n");
    const QString file =
        writeKernel(box, m_api, R"(const sampler_t edges = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    KERNEL k(read_only image2d_t image, GLOBAL float4 *v, GLOBAL float *out) {
        #include "once.h"
        float x = length(read_imagef(image, edges, (int2)0));
        if (x > -1.0)
            x *= 0.5;
        x = (2.0 * x);
        x = x < 0 ? 0.0 : x;
        x *= 0.1;
        v[ID].x = sincos(x, out + ID);
    })");
    const auto kwb =
        study("profile", file, "64",
              {"--global", "64", "--arg", "v=64", "--arg", "out=64", "--samples", "1"});
    QCONTAINS(kwb->point()["lines"][0]["code"].toString(), "read_imagef");
    const QJsonValue totals = kwb->point()["profile"];
    QCOMPARE(totals["flops"].toInteger(), 64 * (9 + 3 + 1));
    QCOMPARE(totals["double_flops"].toInteger(), 64);
    QCOMPARE(totals["stored_bytes"].toInteger(), 64 * 8);
}

void ProfileTest::aFailureToCountKeepsTheTiming()
{
    if (m_api != Api::OpenCl)
        QSKIP("Only the rewriter of OpenCL C declines this kernel.");
    const Sandbox box;
    const QString file = writeKernel(box, m_api,
                                     "KERNEL inner(GLOBAL int *out) { out[ID] = 1; }\n"
                                     "KERNEL k(GLOBAL int *out) { inner(out); }");
    const auto kwb = study("profile", file, "64", {"--kernel", "k", "--samples", "1"});
    QCOMPARE(kwb->status(), 1);
    QVERIFY(kwb->point()["kernel_ms"].isDouble());
    QCOMPARE(kwb->point()["findings"][0]["kind"], "not-profiled");
    QCONTAINS(kwb->point()["findings"][0]["message"].toString(), "'k' calls another kernel");
}

int main(int argc, char **argv)
{
    return DeviceFixture::exec<ProfileTest>(argc, argv);
}

#include "ProfileTest.moc"
