#include "worker/faults/LogisticCode.h"
#include "worker/faults/SyncChecker.h"

#include <QTest>

using namespace kwb;

/// Feeds events directly to the rules that both APIs share.
class FaultsTest : public QObject
{
    Q_OBJECT

private slots:
    void aWarningAboutABarrierHidesNoErrorAtTheSameLine();
    void onlyDivisorsOfOnePlusExpAreLogistic();
};

void FaultsTest::aWarningAboutABarrierHidesNoErrorAtTheSameLine()
{
    const LaunchPlan launch{.groups = {2, 1, 1}, .local = {2, 1, 1}};
    FaultLog log;
    SyncChecker checker(launch, Api::Cuda, log, [](int site) {
        return SourceLocation{"kernel.cu", site};
    });

    // In group 0 one thread exits before the barrier, which CUDA tolerates.
    checker.barrier({0, 0}, 5);
    checker.endGroup(0);
    QCOMPARE(log.findings().at(0).severity, Severity::Warning);

    // In group 1 the threads wait at different barriers.
    checker.barrier({1, 0}, 5);
    checker.barrier({1, 1}, 9);
    checker.endGroup(1);
    const std::vector<Finding> findings = log.findings();
    QCOMPARE(findings.size(), 1U);
    QCOMPARE(findings[0].line, 5);
    QCOMPARE(findings[0].severity, Severity::Error);
}

void FaultsTest::onlyDivisorsOfOnePlusExpAreLogistic()
{
    for (const char *code : {"return 1.f/(1.f + expf(-x));", "y = x / (1.0 + ::exp(-(a + b)));",
                             "y = 2 / (native_exp(2 * x) + 1) - 1;"})
        QVERIFY2(usesExpOnlyInLogistic(code), code);
    for (const char *code :
         {"y = log(1 + exp(x));", "y = exp(x) / (1 + exp(x));", "y = 1 / (1 + exp(x) * z);",
          "y = 1 / (1 + exp(", "y = 1 / (1 + exponent(x));"})
        QVERIFY2(!usesExpOnlyInLogistic(code), code);
}

QTEST_GUILESS_MAIN(FaultsTest)

#include "FaultsTest.moc"
