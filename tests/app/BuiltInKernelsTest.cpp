#include "support/DeviceFixture.h"
#include "support/NpyFile.h"
#include "support/Processes.h"

#include <primesieve.hpp>

#include <QDir>
#include <QProcess>

#include <random>

using namespace kwb;
using namespace kwb::test;

namespace {

/// A --range list of edge cases for prime counting, followed by random sizes less than `below`.
QString primeCountingSizes(int randomCount, std::uint64_t below)
{
    QString list =
        "[0, 1, 2, 3, 4, 5, 9, 25, 79, 80, 83, 210, 211, 6241, 6889, 29999, 30000, 30001";
    std::mt19937_64 random(7);
    for (int i = 0; i < randomCount; ++i)
        list += ", " + QString::number(random() % (below >> (i % 8)));
    return list + "]";
}

} // namespace

/// Tests the built-in sieves and additions on a real device.
class BuiltInKernelsTest : public DeviceFixture
{
    Q_OBJECT

private:
    /// Checks each point's prime count and largest prime against primesieve.
    static void comparePrimes(Kwb &kwb, std::uint64_t from = 2)
    {
        QVERIFY2(kwb.status() == 0, qPrintable(kwb.out() + kwb.err()));
        for (const auto &each : kwb.series()["points"].toArray()) {
            const QJsonValue point = each;
            const auto n = static_cast<std::uint64_t>(point["n"].toInteger());
            const auto primes = static_cast<qint64>(primesieve::count_primes(from, n));
            QCOMPARE(point["check"].toString(), "passed");
            QCOMPARE(point["results"]["primes"].toInteger(-1), primes);
            if (primes == 0)
                QVERIFY(point["results"]["largest_prime"].isNull());
            else
                QCOMPARE(point["results"]["largest_prime"].toInteger(),
                         static_cast<qint64>(primesieve::iterator(n).prev_prime()));
        }
    }

private slots:
    void countsPrimesAtAnyN()
    {
        comparePrimes(*run("trial-division/fixed", primeCountingSizes(8, 500'000)));
        comparePrimes(*run("trial-division/original", primeCountingSizes(8, 500'000)), 3);
        SKIP_IF_LOOPS_ARE_LIMITED();
        comparePrimes(*run("sieve/fixed", primeCountingSizes(16, 50'000'000)));
        comparePrimes(*run("sieve/tuned", primeCountingSizes(40, 500'000'000)));
        comparePrimes(
            *run("sieve/tuned", "[29999999, 3e7, 2310 * 2^18 - 1, 2310 * 2^18 + 1, 2^32 + 15]"));
    }

    /// Small segments make the sieve's GPU kernel cross many segment borders. The limits of the
    /// tiers are lowered, or no prime would count as small. On a CPU device, the test runs the GPU
    /// kernel too.
    void gpuSieveIsRightWithLittleLocalMemory()
    {
        SKIP_IF_LOOPS_ARE_LIMITED();
        const Sandbox box;
        const std::filesystem::path folder = box.path().toStdString();
        std::filesystem::copy(builtIns().open("sieve/tuned").base, folder);
        std::filesystem::copy(builtIns().open("sieve/tuned").base / "../dialect.h", folder,
                              std::filesystem::copy_options::skip_existing);
        const QString scenario =
            box.write("small.toml",
                      box.read("tuned.toml").replace("type = \"cpu\"", "type = \"accelerator\""));
        const QStringList group{"-D", "GROUP=96", "-D", "SMALL_HITS=16", "-D", "MIDDLE_HITS=8"};
        for (const QString settings :
             {"SEGMENT_BYTES=512", "SEGMENT_BYTES=4100", "SEGMENT_BYTES=32768 TABLE_PRIMES=3"}) {
            QStringList options = group;
            for (const QString &setting : settings.split(' '))
                options << "--arg" << setting;
            comparePrimes(*run(scenario, primeCountingSizes(12, 100'000'000), options));
        }
        const auto listed = run(scenario, "[0, 1000, 1e7]",
                                group + QStringList{"--arg", "FROM=2^40 + 5", "--arg", "LIST=1",
                                                    "--arg", "SEGMENT_BYTES=256"});
        QCOMPARE(listed->statuses(), "ok ok ok");
        QCOMPARE(listed->point(2)["check"].toString(), "passed");
    }

    void tunedSieveIsRightAtItsBorders()
    {
        SKIP_IF_LOOPS_ARE_LIMITED();
        QStringList sizes{"0", "1", "2"};
        // The borders are the last primes of the tables and their squares, the ends of rows of the
        // first wheel, and the switch to the next wheel.
        for (const std::int64_t border : {79, 83, 257, 263, 83 * 83, 263 * 263, 210 * 2048,
                                          3 * 210 * 2048, 30'000'000, 7 * 2310 * 2048}) {
            for (const int offset : {-1, 0, 1})
                sizes << QString::number(border + offset);
        }
        comparePrimes(*run("sieve/tuned", '[' + sizes.join(", ") + ']'));
        comparePrimes(*run("sieve/tuned", "[430080, 123456789]",
                           {"--arg", "SEGMENT_BYTES=512", "--arg", "WHEEL_PRIMES=6"}));
        if (m_gpu)
            comparePrimes(*run("sieve/tuned", "[29999999999, 30000000000]"));
    }

    void tunedSieveAgreesWithPrimesieveOnRandomIntervals()
    {
        SKIP_IF_LOOPS_ARE_LIMITED();
        QProcess script;
        script.setProcessChannelMode(QProcess::MergedChannels);
        script.start("/usr/bin/python3",
                     {qEnvironmentVariable("KWB_TEST_CASES") + "/../benchmarks/intervals.py",
                      q((binFolder() / "kwb").string()), m_device, "--count", "160", "--batch",
                      "20", "--bits", m_gpu ? "64" : "44"});
        QVERIFY(script.waitForFinished(-1));
        QCONTAINS(QString(script.readAll()), "160 of 160 intervals agree");
    }

    void aListInABufferOfSeveralGigabytesIsRight()
    {
        if (!m_gpu)
            QSKIP("The test is for a fault of NVIDIA's driver in clearing such a buffer.");
        QCOMPARE(run("sieve/tuned", "1e10", {"--arg", "LIST=1"})->statuses(), "ok");
    }

    void tunedSieveReachesTheLastPrimeOf64Bits()
    {
        SKIP_IF_LOOPS_ARE_LIMITED();
        const auto kwb = run("sieve/tuned", "100", {"--arg", "FROM=2^64 - 1 - n"});
        QCOMPARE(kwb->point()["check"].toString(), "passed");
        QCOMPARE(kwb->point()["results"]["primes"].toInt(), 3);
        QCOMPARE(kwb->point()["results"]["largest_prime"].toString(), "18446744073709551557");
        QCONTAINS(run("sieve/tuned", "1", {"--arg", "FROM=2^64 - 1"})->out(), "64 bits");
    }

    void aListIsDumpedWindowByWindow()
    {
        SKIP_IF_LOOPS_ARE_LIMITED();
        const Sandbox box;
        const auto list = [&](const QString &range, const QString &file) {
            return run("sieve/tuned", range,
                       {"--arg", "FROM=5", "--arg", "LIST=1", "--arg", "WINDOW_TURNS=50", "--dump",
                        "list=" + box.path(file), "--dump", "totals=" + box.path("totals.csv")});
        };
        const auto bytesOfPrimes = [](std::uint64_t count) {
            std::vector<std::uint64_t> primes;
            primesieve::generate_n_primes(count, 5, &primes);
            return QByteArray(reinterpret_cast<const char *>(primes.data()),
                              8 * std::ssize(primes));
        };
        QCOMPARE(list("999995", "all.bin")->status(), 0);
        QCOMPARE(box.read("all.bin"), bytesOfPrimes(78496));
        QCOMPARE(box.read("totals.csv"), "78496\n999983\n");
        QCOMPARE(list("8", "few.csv")->status(), 0);
        QCOMPARE(box.read("few.csv"), "5\n7\n11\n13\n");
        const auto withoutPrimes = run("sieve/tuned", "4", {"--arg", "FROM=24", "--arg", "LIST=1"});
        QCOMPARE(withoutPrimes->point()["check"].toString(), "passed");
        QCOMPARE(withoutPrimes->point()["findings"].toArray().size(), 0);
        QCONTAINS(run("sieve/tuned", "8", {"--dump", "list=" + box.path("none.csv")})->err(),
                  "nothing is listed in 'list'");

        box.write("cut.npy", "earlier");
        const auto stopped = list("3e7", "cut.npy");
        const auto partial = [&] { return QDir(box.path()).entryList({"cut.first-[1-9]*"}); };
        QVERIFY(QTest::qWaitFor([&] { return !partial().empty(); }, 120'000));
        interrupt(stopped->processId());
        QCOMPARE(stopped->status(), 130);
        QCOMPARE(box.read("cut.npy"), "earlier");
        const QString name = partial().at(0);
        const QString count = name.section('-', 1, 1);
        QCOMPARE(name, "cut.first-" + count + "-of-1857858.npy");
        QCOMPARE(box.read(name).mid(128), bytesOfPrimes(count.toULongLong()));
        QCONTAINS(QString(box.read(name).left(128).mid(10)), count + ",)");
        QCONTAINS(stopped->err(), name + " holds the list whole up to the element ");
    }

    void aWrongListFailsItsCheck()
    {
        const Sandbox box;
        const QString scenario = writeScenario(
            box, m_api, "KERNEL k(GLOBAL u64 *list) { list[ID] = ID ? 2 * ID + 1 : 2; }", R"(
        buffers.list = { type = 'ulong', count = 5 }
        launch = { kernel = 'k', global = 5, args = ['list'] }
        check = { actual = 'list', reference = 'primes', args = [0, 'n'] })");
        const auto kwb = run(scenario, "[10, 11, 13]");
        QCOMPARE(kwb->statuses(), "ok wrong-result wrong-result");
        QCONTAINS(kwb->out(), "list[4] is 9, but should be 11");
        QCONTAINS(kwb->out(), "there are 6 primes to list");
    }

    void tunedBigSumsAreRightAtAnyWidth()
    {
        const QStringList chain{"--arg", "a=:0xffffffffffffffff", "--arg", "b=:{1}"};
        for (const QString bits : {"64", "192", "4160", "131136"})
            QCOMPARE(
                run("bigint-add/tuned", "[0, 1, 77]", {"-D", "BITS=" + bits, "--chunk", "20us"})
                    ->statuses(),
                "ok ok ok");
        QCOMPARE(run("bigint-add/tuned", "3",
                     chain + QStringList{"-D", "BITS=6400064", "--chunk", "20us"})
                     ->statuses(),
                 "ok");
        const QStringList manySpans{"-D", "BITS=131136", "-D", "GROUP=32",
                                    "-D", "EACH=1",      "-D", "SPAN=2"};
        QCOMPARE(run("bigint-add/tuned", "9", manySpans)->statuses(), "ok");
        QCOMPARE(run("bigint-add/tuned", "9", manySpans + chain)->statuses(), "ok");
    }

    void originalSieveGivesItsKnownWrongCount()
    {
        SKIP_IF_LOOPS_ARE_LIMITED();
        const auto kwb = run("sieve/original", "[0, 1, 2, 3, 1e6]");
        QCOMPARE(kwb->status(), 1);
        QCOMPARE(kwb->statuses(), "ok ok ok ok wrong-result");
        QCOMPARE(kwb->point(4)["results"]["primes"].toInt(), 119'869);
        QCOMPARE(kwb->point(4)["check"].toString(), "failed");
        QCONTAINS(kwb->point(4)["findings"][0]["message"].toString(), "should be 78,498");
    }
};

int main(int argc, char **argv)
{
    return DeviceFixture::exec<BuiltInKernelsTest>(argc, argv);
}

#include "BuiltInKernelsTest.moc"
