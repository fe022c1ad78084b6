#include "support/DeviceFixture.h"

using namespace kwb;
using namespace kwb::test;

namespace {

/// The kinds of the first point's findings, such as "race revised-guess". Crashes are left out, and
/// so are notes without a line, such as the note on coverage.
QString kindsOf(Kwb &kwb)
{
    QStringList kinds;
    for (const auto &each : kwb.point()["findings"].toArray()) {
        const QJsonValue finding = each;
        if (!finding["line"].isNull() || finding["severity"] != "note")
            kinds << finding["kind"].toString();
    }
    kinds.removeAll("crash");
    kinds.removeDuplicates();
    return kinds.join(' ');
}

/// The text of stderr, the summary, and the messages and advice of the first point's findings.
QString textOf(Kwb &kwb)
{
    QString text = kwb.err() + kwb.series()["summary"].toString();
    for (const auto &each : kwb.point()["findings"].toArray()) {
        const QJsonValue finding = each;
        text += '\n' + finding["message"].toString() + ' ' + finding["advice"].toString();
    }
    return text;
}

} // namespace

/// Tests that a wrong guess is not reported as the kernel's fault, and that real faults are still
/// reported. Most kernels get no options, so that all their arguments are guessed.
class GuessedArgumentsTest : public DeviceFixture
{
    Q_OBJECT

private slots:
    void onlyTheKernelsOwnFaultsAreErrors_data();
    void onlyTheKernelsOwnFaultsAreErrors();
    void argumentsGivenByTheUserAreNeverRevised();
    void readBeforeABufferIsUncertainUnlessTheLaunchIsGiven();
    void singleWorkItemKernelGetsOneWorkItem();
    void aCrashBeyondWhatWasSimulatedIsNotJudged();
    void badShiftIsNotHiddenByGuessingZeros();
    void aRunRevisesTheGuessThatMadeItFail();
    void enlargedBufferCountGrowsWithN();
    void runReportsAFailureThatOnlyLargeSizesCause();
    void nonFiniteOutputNamesTheGuessedData();
    void hangCausedByGuessedIndicesIsNotAnError();

private:
    /// Writes a kernel file, with macros and typedefs that keep the test kernels short.
    QString write(const QByteArray &code)
    {
        const QByteArray common = R"(
            #ifdef __CUDACC__
            #define LOCAL __shared__
            #define ITEM threadIdx.x
            #define BARRIER() __syncthreads()
            #define TAKE(counter) atomicAdd(counter, 1)
            #else
            #define LOCAL __local
            #define ITEM get_local_id(0)
            #define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
            #define TAKE(counter) atomic_inc(counter)
            #endif
            #define GUARDED(i) const int i = ID; if (i >= n) return
            typedef GLOBAL const float *In;
            typedef GLOBAL const int *Ints;
            typedef GLOBAL float *Out;
        )";
        return writeKernel(m_box, m_api, common + code);
    }

    std::unique_ptr<Kwb> diagnose(const QByteArray &code, const QStringList &options = {})
    {
        return study("diagnose", write(code), "256", options + QStringList{"--budget", "1min"});
    }

    Sandbox m_box;
};

void GuessedArgumentsTest::onlyTheKernelsOwnFaultsAreErrors_data()
{
    QTest::addColumn<QByteArray>("code");
    QTest::addColumn<QString>("kinds");
    QTest::addColumn<QString>("text");
    const auto add = [](const char *name, const char *kinds, const char *text, const char *code) {
        QTest::newRow(name) << QByteArray(code) << QString(kinds) << QString(text);
    };

    // Correct kernels for which the first guess is right.
    add("a byte offset", "", "no fault", R"(KERNEL k(GLOBAL float4 *p, u64 offset, int n) {
        p = (GLOBAL float4 *)((GLOBAL char *)p + offset); GUARDED(i); p[i].x = 1; })");
    add("sparse rows", "", "no fault", R"(KERNEL k(Ints starts, Ints column, In x, Out y, int n) {
        GUARDED(row); float sum = 0;
        for (int j = starts[row]; j < starts[row + 1]; ++j) sum += x[column[j]];
        y[row] = sum; })");
    add("neighbours", "", "no fault", R"(KERNEL k(Ints next, In x, Out y, int n) {
        GUARDED(i); y[i] = 0;
        for (int j = 0; j < 8; ++j) y[i] += 1 / (x[next[8 * i + j]] - x[i]); })");
    add("a permutation", "", "no fault", R"(KERNEL k(Ints to, In x, Out y, int n) {
        GUARDED(i); y[to[i]] = x[i]; })");
    add("a queue", "", "no fault", R"(KERNEL k(GLOBAL int *used, In x, Out y, int n) {
        GUARDED(i); if (x[i] > 0.5f) y[TAKE(used)] = x[i]; })");
    add("a running offset", "", "no fault", R"(KERNEL k(In x, Out y, int n, int height) {
        GUARDED(i); int at = i; y[i] = 0;
        for (int j = 0; j < height; ++j) { y[i] += x[at]; at += n; } })");

    // Correct kernels. Most of them need a better guess than the first.
    add("the edge of the last bin", "revised-guess", "count of n + 1 for 'edges'",
        R"(KERNEL k(In x, In edges, Out y, int n, int bins) {
        GUARDED(i);
        y[i] = x[i] / (1 + edges[bins]);
        for (int j = 0; j < bins; j += 64) y[i] += edges[j]; })");
    add("the end of the last row", "revised-guess", "count of n + 1 for 'ends'",
        R"(KERNEL k(GLOBAL int *ends, int n) {
        GUARDED(i);
        ends[i] = i;
        if (i == 0) ends[n] = n; })");
    add("whole pictures", "revised-guess", "for 'x', because", R"(KERNEL k(In x, Out y, int n) {
        GUARDED(i); const int picture = i / 100, row = i % 100 / 10, column = i % 10;
        y[i] = x[picture * 400 + (2 * row + 1) * 20 + 2 * column + 1]; })");
    add("bins for each work-item", "revised-guess", "random(0, 4) for 'label'",
        R"(KERNEL k(Ints label, GLOBAL int *bins, int n) {
        GUARDED(i);
        for (int j = 0; j < 4; ++j) bins[4 * i + label[4 * i + j]] += 1; })");
    add("a length from a record", "revised-guess", "random(1, 4) for 'in'",
        R"(typedef struct { u32 length; float values[8]; } Record;
        KERNEL k(GLOBAL const Record *in, Out y, int n) {
        GUARDED(i); float copy[8] = {0}, *to = copy; u32 left = in[i].length;
        while (left--)
            *to++ = 1;
        y[i] = copy[0]; })");
    add("a radius by its use", "", "r = 3", R"(KERNEL k(In weights, Out y, int r) {
        y[ID] = 0;
        for (int j = -r; j <= r; ++j) y[ID] += weights[j + r]; })");
    add("rows that are never empty", "revised-guess", "for 'starts', because",
        R"(KERNEL k(Ints starts, In x, Out y, int n) {
        GUARDED(row); float kept[64]; int count = 0;
        for (int j = starts[row]; j < starts[row + 1]; ++j) { kept[count] = x[j]; count++; }
        y[row] = kept[count - 1]; })");
    add("distances that are never negative", "uncertain-guess", "--arg 'd=...'",
        R"(KERNEL k(GLOBAL int *d, int n) {
        GUARDED(i); if (d[i / 2] < 0) d[i] = i; })");
    add("a padded input", "revised-guess", "changed to a count of n + 2 for 'x'",
        R"(KERNEL k(In x, Out y, int n, int taps) {
        GUARDED(i); y[i] = 0; for (int j = 0; j < taps; ++j) y[i] += x[i + j]; })");
    add("a decay", "revised-guess", "Try --arg 'beta=1'", R"(KERNEL k(Out y, float beta, int n) {
        GUARDED(i); y[i] = (y[i] + 1) / (1 - beta); })");
    add("a divisor", "revised-guess", "the fill random(1, 100) for 'd'",
        R"(KERNEL k(GLOBAL const unsigned char *d, Out y, int n) {
        GUARDED(i); y[i] = n / d[4 * i] + n / d[4 * i + 1] + n / d[4 * i + 2]; })");
    add("a wider group", "revised-guess", "changed to a group size of 128",
        R"(KERNEL k(In x, Out y) {
        LOCAL float tile[128]; tile[ITEM] = x[ID]; BARRIER(); y[ID] = tile[127 - ITEM]; })");
    add("a single work-item", "revised-guess", "changed to a launch size of 1",
        R"(KERNEL k(Out y, int n) {
        for (int i = 1; i < n; ++i) y[i] += y[i - 1]; })");
    add("packed records", "uncertain-guess revised-guess", "--arg 'at=...'",
        R"(KERNEL k(Ints at, Out y, int n) {
        GUARDED(i); for (int j = 0; j < 3; ++j) y[at[i] + j] = i; })");

    // Faulty kernels, whose faults no revised guess may hide.
    add("past its own guard", "out-of-bounds", "x[256]",
        R"(KERNEL k(In x, Out y, int offset, int n) {
        GUARDED(i); y[i] = x[offset + i + 1]; })");
    add("past its own row", "out-of-bounds", "x[65536]", R"(KERNEL k(In x, Out y, int n, int m) {
        GUARDED(i); y[i] = 0; for (int j = m - 2; j <= m; ++j) y[i] += x[i * m + j]; })");
    add("a race of the last work-item", "race", "'flag'", R"(KERNEL k(GLOBAL int *y) {
        LOCAL int flag; if (ITEM == 0) flag = 1; if (ITEM == 63) flag = 2;
        BARRIER(); y[ID] = flag; })");
    add("bins that are not cleared", "uninitialised", "bins[",
        R"(KERNEL k(GLOBAL const unsigned char *in, GLOBAL int *out) {
        LOCAL int bins[256];
        TAKE(&bins[in[ID]]); BARRIER();
        out[ID] = bins[ITEM]; })");
    add("a race in its own group size", "race revised-guess", "a group size of 128",
        R"(KERNEL k(In x, Out y) {
        LOCAL float tile[128]; tile[ITEM] = x[ID]; BARRIER();
        const float other = tile[127 - ITEM];
        tile[ITEM] = other + 1;
        y[ID] = other; })");
    add("a tally", "race", "bins[", R"(KERNEL k(Ints label, GLOBAL int *bins, int n) {
        GUARDED(i); bins[label[i]] += 1; })");
    add("a fault behind a guess", "uninitialised revised-guess", "a count of n + 2 for 'x'",
        R"(KERNEL k(In x, Out y, int n, int taps) {
        GUARDED(i); float sum;
        for (int j = 0; j < taps; ++j) sum += x[i + j];
        y[i] = sum; })");
    add("values that carry", "race", "runs(64)", R"(KERNEL k(GLOBAL const u32 *a, GLOBAL u32 *sum) {
        LOCAL u32 carry[65]; carry[ITEM] = 0; carry[64] = 0; BARRIER();
        const u32 twice = a[ID] + a[ID];
        if (twice < a[ID]) carry[ITEM + 1] = 1;
        sum[ID] = twice + carry[ITEM]; })");
}

void GuessedArgumentsTest::onlyTheKernelsOwnFaultsAreErrors()
{
    QFETCH(const QByteArray, code);
    QFETCH(const QString, kinds);
    QFETCH(const QString, text);
    const auto kwb = diagnose(code);
    QVERIFY2(kindsOf(*kwb) == kinds, qPrintable(kindsOf(*kwb) + ": " + textOf(*kwb)));
    QCONTAINS(textOf(*kwb), text);
    const bool isSound = kinds.isEmpty() || kinds.section(' ', 0, 0).endsWith("-guess");
    QCOMPARE(kwb->status(), isSound ? 0 : 1);
    QCOMPARE(textOf(*kwb).contains("no fault was found"), isSound && !kinds.contains("uncertain"));
}

void GuessedArgumentsTest::argumentsGivenByTheUserAreNeverRevised()
{
    const QByteArray code = R"(KERNEL k(In x, Out y, float beta, int n, int taps) {
        GUARDED(i);
        y[i] = x[i + taps];
        y[i] = (i + 1) / (1 - beta); })";
    QCOMPARE(kindsOf(*diagnose(code, {"--arg", "x=n", "--arg", "beta=1", "--arg", "taps=3"})),
             "out-of-bounds fp-div-by-zero non-finite-output");
    const auto revised = diagnose(code);
    QCOMPARE(kindsOf(*revised), "revised-guess");
    QCOMPARE(revised->point()["status"], "ok");
}

void GuessedArgumentsTest::readBeforeABufferIsUncertainUnlessTheLaunchIsGiven()
{
    if (m_api == Api::Cuda)
        QSKIP("Only OpenCL has a global offset and __constant buffers.");
    const QString file = write(R"(typedef struct { float weights[4000]; } Table;
        KERNEL k(In x, Out y, __constant Table *table, int width) {
        const int at = get_global_id(1) * width + ID;
        y[at] = x[at - 1] * table->weights[0]; })");
    QCOMPARE(kindsOf(*study("diagnose", file, "64")), "uncertain-guess");
    QCOMPARE(kindsOf(*study("diagnose", file, "64", {"--global", "n,n"})), "out-of-bounds");
}

void GuessedArgumentsTest::singleWorkItemKernelGetsOneWorkItem()
{
    if (m_api == Api::Cuda)
        QSKIP("Only OpenCL can require a size of its groups.");
    const auto kwb = diagnose(R"(__attribute__((reqd_work_group_size(1, 1, 1)))
        KERNEL k(In weights, Out y, int n, int offset) {
        rows: for (int i = 0; i < n; ++i)
            taps: for (int j = 0; j <= 2 * offset; ++j) y[i] += weights[j] * (j - offset); })");
    QCOMPARE(kindsOf(*kwb), "");
    QCONTAINS(textOf(*kwb), "k: 1 work-items");
    QCONTAINS(textOf(*kwb), "offset = 3");
}

void GuessedArgumentsTest::aCrashBeyondWhatWasSimulatedIsNotJudged()
{
    // The checks on the device would reach the second access, but they decline the array literal.
    const QString file = write(R"(KERNEL k(Out y, int n) {
        GUARDED(i);
        y[(n - i) * (n + 2)] = 0;
        u32 far = ((u32[]){i})[0];
        SPIN(far, 3000000);
        y[(u64)(far | 1 << 30) * 64] = 0; })");
    if (m_gpu)
        QSKIP("A GPU's checks reach the second access.");
    const auto kwb = study("diagnose", file, "8", {"--budget", "4s", "--local", "8"});
    QVERIFY2(kwb->statuses() == "skipped" && kwb->status() == 0, qPrintable(textOf(*kwb)));
    QCONTAINS(textOf(*kwb), "--arg 'y=...'");
}

void GuessedArgumentsTest::badShiftIsNotHiddenByGuessingZeros()
{
    QCOMPARE(kindsOf(*diagnose(R"(KERNEL k(GLOBAL const unsigned char *in, GLOBAL u64 *out, int n) {
        GUARDED(i); u64 word = 0;
        for (int k = 0; k < 8; ++k) word |= in[8 * i + k] << (8 * k);
        out[i] = word; })")),
             "shift-out-of-range");
}

void GuessedArgumentsTest::aRunRevisesTheGuessThatMadeItFail()
{
    const QString file = write(R"(KERNEL k(Out y, float beta, int n) {
        GUARDED(i);
        y[i] = (y[i] + 1) / (1 - beta); })");
    QVERIFY(!study("limit", file, "256:1024")->statuses().contains("non-finite-output"));
    const auto kwb = run(file, "[256, 1e5]");
    QCOMPARE(kwb->statuses(), "ok ok");
    QCOMPARE(kindsOf(*kwb), "revised-guess");
    QCONTAINS(textOf(*kwb), "changed to beta = 0.5");
    QCOMPARE(kwb->status(), 0);
}

void GuessedArgumentsTest::enlargedBufferCountGrowsWithN()
{
    const auto kwb = study("diagnose", write(R"(KERNEL k(In x, Out y, int n, int m) {
        GUARDED(i);
        y[i] = x[(i + 2) * (m + 2) + m + 1]; })"),
                           "32");
    QCONTAINS(textOf(*kwb), "n * n + 5 * n for 'x'");
}

void GuessedArgumentsTest::runReportsAFailureThatOnlyLargeSizesCause()
{
    const auto kwb = run(write(R"(KERNEL k(Out y, float rate, int n) {
        GUARDED(i);
        y[i] = exp(rate * i / 100); })"),
                         "[256, 1e4]");
    QCOMPARE(kwb->statuses(), "ok non-finite-output");
    QCOMPARE(kwb->status(), 1);
}

void GuessedArgumentsTest::nonFiniteOutputNamesTheGuessedData()
{
    // About one random input in 10,000 is small enough to overflow.
    const auto kwb = run(write(R"(KERNEL k(In heat, Out rate, int n) {
        GUARDED(i);
        rate[i] = exp(0.01f / heat[i]); })"),
                         "[16, 2e5]");
    QCOMPARE(kwb->statuses(), "ok non-finite-output");
    QCONTAINS(kwb->out(), "The kernel ran on guessed, random data (heat, rate)");
}

void GuessedArgumentsTest::hangCausedByGuessedIndicesIsNotAnError()
{
    SKIP_IF_LOOPS_ARE_LIMITED();
    // Random parent indices form cycles. The loop stops after some seconds, so that a device with
    // no watchdog is freed.
    const auto kwb = diagnose(R"(KERNEL k(Ints parent, GLOBAL int *root, int n) {
        GUARDED(i); int at = i;
        for (u32 step = 0; parent[at] != at && step < STEPS; ++step) at = parent[at];
        root[i] = at; })",
                              {"--watchdog", "300ms", "-D", m_gpu ? "STEPS=1e8" : "STEPS=4e9"});
    QVERIFY2(kindsOf(*kwb) == "revised-guess" && kwb->status() == 0, qPrintable(textOf(*kwb)));
}

int main(int argc, char **argv)
{
    return DeviceFixture::exec<GuessedArgumentsTest>(argc, argv);
}

#include "GuessedArgumentsTest.moc"
