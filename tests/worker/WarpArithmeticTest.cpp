#include "worker/profile/Sample.h"

#include <QTest>

#include <functional>

using namespace kwb;

/// Tests the arithmetic of a profile: sectors, passes through banks, and warps made from traces.
class WarpArithmeticTest : public QObject
{
    Q_OBJECT

private slots:
    void sectorsFollowTheAddresses();
    void passesFollowTheBanks();
    void atomicsTakeTurns();
    void lanesMeetAgainAfterBranchesAndLoops();
    void aFullTraceIsNoticed();
    void overlappingSpansCountOnce();
};

namespace {

WarpAccess accessBy(const std::function<int(int)> &addressOf, std::uint32_t mask = ~0U)
{
    WarpAccess access{mask};
    for (int lane = 0; lane < warpLanes; ++lane)
        access.addresses[lane] = 4096 + addressOf(lane);
    return access;
}

WarpAccess strided(int stride, std::uint32_t mask = ~0U)
{
    return accessBy([=](int lane) { return stride * lane; }, mask);
}

QString unitsText(const AccessCost &cost)
{
    return QString("%1 for %2").arg(cost.units).arg(cost.neededUnits);
}

QString sectors(const WarpAccess &access, int bytes)
{
    SectorUpdates updates;
    return unitsText(globalCost(access, {.bytes = bytes}, updates));
}

QString passes(const WarpAccess &access, int bytes)
{
    return unitsText(localCost(access, {.bytes = bytes}));
}

/// Runs a warp whose lanes pass the marks that `marksOf` gives. Mark k begins block k.
Sample warpOf(const std::function<std::vector<int>(int)> &marksOf, std::size_t capacity)
{
    CodeMap code{.blocks = 5};
    for (int block = 0; block < code.blocks; ++block)
        code.marks.push_back({block});
    std::vector<CounterLayout::Event> traces(warpLanes * capacity);
    for (int lane = 0; lane < warpLanes; ++lane) {
        const std::vector<int> marks = marksOf(lane);
        for (std::size_t i = 0; i < std::min(marks.size(), capacity); ++i)
            traces[lane * capacity + i].mark = marks[i] + 1;
    }
    Sample sample(code);
    sample.addWarp(code, traces);
    return sample;
}

/// for (turn = 0; turn < 1 + lane / 16; ++turn) { if (lane % 2 == turn) ...; }
/// Block 1 is the loop's body, 2 the branch, 3 the loop's condition, and 4 follows the loop.
std::vector<int> loopWithBranch(int lane)
{
    std::vector marks{0, 3};
    for (int turn = 0; turn < 1 + lane / 16; ++turn) {
        marks.push_back(1);
        if (lane % 2 == turn)
            marks.push_back(2);
        marks.push_back(3);
    }
    marks.push_back(4);
    return marks;
}

} // namespace

void WarpArithmeticTest::sectorsFollowTheAddresses()
{
    QCOMPARE(sectors(strided(4), 4), "4 for 4");
    QCOMPARE(sectors(strided(-4), 4), "5 for 4");
    QCOMPARE(sectors(strided(8), 4), "8 for 4");
    QCOMPARE(sectors(strided(4096), 4), "32 for 4");
    QCOMPARE(sectors(strided(0), 4), "1 for 1");
    QCOMPARE(sectors(strided(1), 1), "1 for 1");
    QCOMPARE(sectors(strided(16), 16), "16 for 16");
    QCOMPARE(sectors(strided(4, 0xff), 4), "1 for 1");
    QCOMPARE(sectors(accessBy([](int lane) { return (lane ^ 21) * 4; }), 4), "4 for 4");

    SectorUpdates updates;
    QCOMPARE(unitsText(globalCost(strided(12), {.bytes = 4, .parts = 3}, updates)), "12 for 12");
    QCOMPARE(globalCost(strided(12), {.bytes = 4}, updates).stride, 12);
}

void WarpArithmeticTest::passesFollowTheBanks()
{
    QCOMPARE(passes(strided(4), 4), "1 for 1");
    QCOMPARE(passes(strided(0), 4), "1 for 1");
    QCOMPARE(passes(strided(1), 1), "1 for 1");
    QCOMPARE(passes(strided(8), 4), "2 for 1");
    QCOMPARE(passes(strided(128), 4), "32 for 1");
    QCOMPARE(passes(strided(132), 4), "1 for 1");
    QCOMPARE(passes(strided(8), 8), "2 for 2");
    QCOMPARE(passes(strided(16), 16), "4 for 4");
    QCOMPARE(passes(strided(32), 16), "8 for 4");
    QCOMPARE(passes(accessBy([](int lane) { return lane / 2 * 16; }), 16), "2 for 2");

    QCOMPARE(localCost(strided(128), {}).regularExcess, 31.0);
    const AccessCost irregular = localCost(accessBy([](int lane) { return lane * lane * 4; }), {});
    QVERIFY(irregular.excess() > 0);
    QCOMPARE(irregular.regularExcess, 0.0);
}

void WarpArithmeticTest::atomicsTakeTurns()
{
    AccessSite site{.kind = AccessSite::Kind::Atomic};
    SectorUpdates updates;
    QCOMPARE(globalCost(strided(0), site, updates).turns, 32.0);
    QCOMPARE(globalCost(strided(4), site, updates).turns, 1.0);
    site.isSum = true;
    QCOMPARE(globalCost(strided(0), site, updates).turns, 1.0);
    QCOMPARE(updates[4096 / sectorBytes], 34);

    const WarpAccess twoPlaces = accessBy([](int lane) { return lane % 2 * 4; });
    QCOMPARE(localCost(twoPlaces, site).turns, 16.0);
    site.addsOne = true;
    QCOMPARE(localCost(twoPlaces, site).turns, 1.0);
}

void WarpArithmeticTest::lanesMeetAgainAfterBranchesAndLoops()
{
    const Sample sample = warpOf(loopWithBranch, 16);
    QStringList blocks;
    for (const BlockCount &block : sample.blocks)
        blocks << QString("%1/%2/%3").arg(block.lanes).arg(block.issues).arg(block.scatteredIssues);
    QCOMPARE(blocks.join(' '), "32/1/0 48/2/1 24/2/2 80/3/1 32/1/0");
    QVERIFY(!sample.isCutShort);
}

void WarpArithmeticTest::aFullTraceIsNoticed()
{
    const Sample sample = warpOf(loopWithBranch, 4);
    QVERIFY(sample.isCutShort);
    QCOMPARE(sample.blocks[4].issues, 0.0);
}

void WarpArithmeticTest::overlappingSpansCountOnce()
{
    const CodeMap code{.sites = {{}, {}, {.kind = AccessSite::Kind::Store}}};
    Sample sample(code);
    sample.add(code, {0, ~0U, strided(4).addresses});
    sample.add(code, {1, ~0U, accessBy([](int lane) { return 64 + 4 * lane; }).addresses});
    sample.add(code, {2, 3, strided(4).addresses});
    QCOMPARE(sample.spannedBytes(code, false), 192.0);
    QCOMPARE(sample.spannedBytes(code, true), 8.0);
}

QTEST_APPLESS_MAIN(WarpArithmeticTest)
#include "WarpArithmeticTest.moc"
