#include "support/DeviceFixture.h"

#include <QJsonDocument>

using namespace kwb;
using namespace kwb::test;

/// Tests tuning, and rates relative to the device's ceilings, on a real device.
class TuningTest : public DeviceFixture
{
    Q_OBJECT

    QString kernel(const QByteArray &body) const
    {
        return writeKernel(m_box, m_api, "KERNEL k(GLOBAL u32 *out, int n) {\n" + body + "\n}");
    }

    Sandbox m_box;

private slots:
    void configurationThatBuildsAndFinishesWins()
    {
        SKIP_IF_LOOPS_ARE_LIMITED();
        const QString file = kernel(R"(
            #if WAY == 1
            #error no such way
            #endif
            u32 x = out[ID];
            SPIN(x, WAY == 2 && ID == 1 ? 2000000000u : 1);
            out[ID] = x;)");
        const auto tuned =
            run(file, "64",
                {"-D", "WAY=[1,2,3]", "--watchdog", "300ms", "--t4", m_box.path("t4.json")});
        QCOMPARE(tuned->series(0)["points"][0]["status"].toString(), "build-error");
        QCOMPARE(tuned->series(1)["points"][0]["status"].toString(), "timeout");
        QCOMPARE(tuned->json()["tuning"][0]["winner"], QJsonValue(QJsonObject{{"WAY", 3}}));

        const QJsonValue results = QJsonDocument::fromJson(m_box.read("t4.json"))["results"];
        for (int i = 0; const char *invalidity : {"compile", "timeout", "correct"})
            QCOMPARE(results[i++]["invalidity"].toString(), invalidity);
    }

    void fastButWrongConfigurationCannotWin()
    {
        const auto tuned = run(kernel("u32 x = ID; SPIN(x, STEPS); out[ID] = x;"), "256",
                               {"-D", "STEPS=[20000,1]"});
        QCOMPARE(tuned->series(1)["points"][0]["status"].toString(), "wrong-result");
        QCOMPARE(tuned->json()["tuning"][0]["winner"]["STEPS"].toInt(), 20000);
        QCONTAINS(tuned->json()["tuning"][0]["summary"].toString(), "first configuration");
    }

    void outputsOfDifferentSizesGiveNoWinner()
    {
        // The kernel has a bug: 32 should be TILE. The outputs differ in size, so they cannot be
        // compared, and an unchanged non-const input must not count as a passed comparison.
        for (const QByteArray qualifier : {"const", ""}) {
            const auto tuned =
                run(writeKernel(m_box, m_api,
                                "KERNEL k(GLOBAL " + qualifier +
                                    " float *in, GLOBAL float *sums) { float s = 0;"
                                    "for (int i = 0; i < 32; ++i) s += in[ID * TILE + i];"
                                    "sums[ID] = s; }"),
                    "4096",
                    {"-D", "TILE=[32,64]", "--arg", "sums=n/TILE", "--arg", "in=n", "--global",
                     "n/TILE"});
            QCOMPARE(tuned->series(1)["points"][0]["status"].toString(), "ok");
            QCOMPARE(tuned->series(1)["points"][0]["check"].toString(), "none");
            const QJsonValue tuning = tuned->json()["tuning"][0];
            QVERIFY(tuning["winner"].isNull());
            QCONTAINS(tuning["summary"].toString(), "'sums' has another size");
            QCONTAINS(tuning["summary"].toString(), "against a reference kernel");
        }
    }

    void configurationThatWritesNothingIsNotTheReference()
    {
        const auto tuned = run(kernel("if (WAY > 1) out[ID] = 7;"), "64",
                               {"-D", "WAY=[1,2,3]", "--arg", "out=n:zero"});
        QCOMPARE(tuned->point()["findings"][0]["kind"].toString(), "not-compared");
        QCOMPARE(tuned->series(2)["points"][0]["check"].toString(), "passed");
        QVERIFY(tuned->json()["tuning"][0]["winner"]["WAY"].toInt() > 1);
    }

    void whereAndTriesLimitTheConfigurations()
    {
        const QString file = kernel("out[ID] = A * B > 0;");
        const QStringList space{"-D", "A=[1,2,4]", "-D", "B=[1,4]", "--where", "A * B <= 4"};
        QCOMPARE(run(file, "64", space)->json()["series"].toArray().size(), 4);
        QCOMPARE(
            run(file, "64", space + QStringList{"--tries", "2"})->json()["series"].toArray().size(),
            2);
        QCOMPARE(run(file, "64", {"-D", "A=[1,2]", "-D", "B=1", "--where", "A > 9"})->status(), 2);
    }

    void statedWorkGivesRatesAndAShareOfThePeak()
    {
        const auto rateOf = [this](const char *scenario) {
            return run(scenario, "2^22")->point()["gb_per_s"].toDouble();
        };
        const double read = rateOf("peak/bandwidth");
        const double write = rateOf("peak/write");
        const double copy = rateOf("peak/copy");
        QVERIFY(std::min({read, write, copy}) > 0);
        const QString increment = kernel("out[ID] += 1;");
        for (const auto &[written, ceiling] :
             {std::pair("2 * n", std::max(read, copy)), std::pair("4 * n", copy),
              std::pair("8 * n", std::max(write, copy))}) {
            const QJsonValue point =
                run(increment, "2^20", {"--bytes", "8 * n", "--bytes-written", written})->point();
            const double share = 100 * point["gb_per_s"].toDouble() / ceiling;
            QVERIFY(std::abs(point["peak_pct"].toDouble() / share - 1) < 0.01);
        }
        QCONTAINS(run(increment, "64", {"--bytes", "n", "--bytes-written", "2 * n"})->out(),
                  "a part of bytes");
        const double peak = std::max({read, write, copy});
        QVERIFY(run("peak/flops", "256")->point()["gflop_per_s"].toDouble() > 0);
        const auto cold = run(increment, "2^20", {"--bytes", "8 * n", "--cache", "cold"});
        const double rate = 8.0 * (1 << 20) / cold->point()["kernel_ms"].toDouble() / 1e6;
        QVERIFY(std::abs(cold->point()["gb_per_s"].toDouble() / rate - 1) < 0.01);
        QVERIFY(std::abs(cold->point()["peak_pct"].toDouble() / (100 * rate / peak) - 1) < 0.01);
        QCOMPARE(cold->json()["cache"].toString(), "cold");
    }

    void ptxIsSavedWhereTheDriverGivesIt()
    {
        const auto saved = run(kernel("out[ID] = 1;"), "64", {"--ptx", m_box.path("k.ptx")});
        if (!m_gpu) {
            QCONTAINS(saved->err(), "only NVIDIA");
            return;
        }
        QCOMPARE(saved->status(), 0);
        QVERIFY(m_box.read("k.ptx").contains(".entry"));
    }
};

int main(int argc, char **argv)
{
    return DeviceFixture::exec<TuningTest>(argc, argv);
}

#include "TuningTest.moc"
