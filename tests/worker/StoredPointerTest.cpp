#include "common/model/StoredPointers.h"
#include "control/scenario/Corrections.h"
#include "control/scenario/Resolver.h"
#include "control/scenario/ScenarioReader.h"
#include "control/scenario/ScenarioWriter.h"
#include "support/Sandbox.h"
#include "worker/execution/BufferSet.h"

#include <cstring>

using namespace kwb;
using namespace kwb::test;

namespace {

/// The host's memory, in place of a device's.
class HostBuffer : public DeviceBuffer
{
public:
    explicit HostBuffer(std::int64_t bytes) : m_bytes(bytes + 1, '\0') {}

    void write(std::int64_t offset, std::span<const char> bytes) override
    {
        std::ranges::copy(bytes, m_bytes.begin() + offset);
    }
    void read(std::int64_t offset, std::span<char> bytes) const override
    {
        m_bytes.copy(bytes.data(), bytes.size(), offset);
    }
    void clear() override { std::ranges::fill(m_bytes, 0); }
    void copyFrom(const DeviceBuffer &sameSize) override { sameSize.storage().read(0, m_bytes); }
    std::unique_ptr<DeviceBuffer> part(std::int64_t, std::int64_t) override { return {}; }
    std::uint64_t deviceAddress() const override
    {
        return reinterpret_cast<std::uintptr_t>(m_bytes.data());
    }

private:
    std::string m_bytes;
};

/// A scenario with the buffers `data`, of 100 floats, and `raw`, of 5 MiB.
Scenario scenarioWith(const std::string &arguments, const std::string &pointers = "")
{
    return parseScenario(R"(format = 1
        source = 'k.cl'
        structs.Node = { size = 16, fields = [{ name = 'size', type = 'short', offset = 0 }, { name = 'next', type = 'const Node *', offset = 8 }] }
        buffers.data = { type = 'float', count = 100 }
        buffers.raw = { type = 'uchar', count = '5Mi', fill = 7, pointers = [)" +
                             pointers + R"(] }
        buffers.nodes = { type = 'Node', count = 5, fill = 'random' }
        launch = { kernel = 'k', args = [)" +
                             arguments + "] }",
                         "k.toml");
}

BufferSet allocated(const Scenario &scenario)
{
    BufferSet buffers(resolve(scenario, imaginaryDevice(), 1).buffers, 1);
    buffers.allocate(
        [](auto &, std::int64_t bytes) { return std::make_unique<HostBuffer>(bytes); });
    return buffers;
}

std::uint64_t wordAt(const DeviceBuffer &memory, std::int64_t offset)
{
    std::uint64_t word = 0;
    memory.read(offset, {reinterpret_cast<char *>(&word), sizeof word});
    return word;
}

} // namespace

/// Tests the way of a stored pointer from a scenario's text into memory, without a device.
class StoredPointerTest : public QObject
{
    Q_OBJECT

private slots:
    void aPointerMayStraddleTwoBlocks()
    {
        constexpr std::int64_t at = (4 << 20) - 3;
        BufferSet buffers = allocated(scenarioWith("", "'4Mi - 3: data + 100'"));
        QCOMPARE(wordAt(buffers["raw"].memory->storage(), at),
                 buffers["data"].memory->deviceAddress() + 400);
        QCOMPARE(wordAt(*buffers["raw"].memory, at), portableAddress(1, 400));
        QCOMPARE(wordAt(*buffers["raw"].memory, at + 6), 0x0707070707070001U);
        QVERIFY(buffers["data"].writable);
    }

    void membersAreSetInEachElementAndSurviveSaving()
    {
        Scenario scenario = scenarioWith("'nodes', 'nodes.size = 3', 'nodes.next = null'");
        setArgument(scenario, "nodes.next=chain(3)");
        BufferSet buffers = allocated(parseScenario(toToml(scenario, {}), "saved.toml"));
        const std::array<std::uint64_t, 5> links{portableAddress(3, 16), portableAddress(3, 32), 0,
                                                 portableAddress(3, 64), 0};
        for (std::int64_t i = 0; i < std::ssize(links); ++i) {
            QCOMPARE(wordAt(*buffers["nodes"].memory, 16 * i), 3U);
            QCOMPARE(wordAt(*buffers["nodes"].memory, 16 * i + 8), links.at(i));
        }
        QVERIFY(!buffers["nodes"].writable);
    }

    void mistakesAreNamed()
    {
        const std::vector<std::array<std::string, 3>> cases = {
            {"'data + 101'", "", "byte 404 is past the end of 'data', which has 400 bytes"},
            {"'data + -1'", "", "must be at least 0"},
            {"'sub(data, 50, 51)'", "", "204 bytes from byte 200 on go past the end"},
            {"'sub(data, 1)'", "", "as sub(BUFFER, FIRST, COUNT)"},
            {"'sub(date, 1, 1)'", "", "unknown buffer 'date'; did you mean 'data'?"},
            {"'hex(123)'", "", "two digits for each byte"},
            {"'hex(0x12)'", "", "'0x' is not a byte"},
            {"'hex(" + std::string(65538, '0') + ")'", "", "at most 32 KiB"},
            {"'hex(0011223344556677, 1: data)'", "", "cannot fit in 8 bytes"},
            {"'chain(4)'", "", "only a member"},
            {"'nodes', 'nodes.nxt = null'", "", "did you mean 'next'?"},
            {"'nodes', 'nodes.next = 5'", "", "is a pointer, so it needs a buffer or null"},
            {"'nodes', 'nodes.size = 1e6'", "", "cannot hold 1,000,000"},
            {"'job.n = 1', 'job.n = 2'", "", "given twice"},
            {"", "'data'", "as OFFSET: BUFFER"},
            {"", "'0: data, count = 3, step = 201'", "go past the end of 'data'"},
            {"", "'0: data, count = 2^62'", "cannot fit"},
            {"", "'0: data, stride = 4'", "a pointer has 8 bytes"}};
        for (const auto &each : cases)
            QCONTAINS(
                errorOf([&] { resolve(scenarioWith(each[0], each[1]), imaginaryDevice(), 1); }),
                each[2]);
    }
};

QTEST_GUILESS_MAIN(StoredPointerTest)
#include "StoredPointerTest.moc"
