#include "common/model/Text.h"
#include "common/npy/Npy.h"
#include "common/protocol/Codec.h"
#include "common/protocol/FrameReader.h"
#include "control/scenario/Resolver.h"
#include "support/Sandbox.h"

#include <random>

using namespace kwb;
using namespace kwb::test;
using namespace std::string_literals;

namespace {

std::string npyFile(const std::string &header, const std::string &data)
{
    return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

Request sampleRequest()
{
    return Measure{
        3,
        resolve(builtIns().open("sieve/tuned"), imaginaryDevice(Api::Cuda), 1'000'000'000'000),
        {}};
}

} // namespace

class FormatsTest : public QObject
{
    Q_OBJECT

private slots:
    void wordsQuantities()
    {
        QCOMPARE(q(grouped(std::int64_t{-123'456})), "-123,456");
        QCOMPARE(q(roughly(203'400'000)), "203 million");
        QCOMPARE(q(roughly(999'700)), "1 million");
        QCOMPARE(q(roughly(28'931)), "28,900");
        QCOMPARE(q(timeText(Milliseconds(999.7))), "1 s");
        QCOMPARE(q(timeText(Milliseconds(0.0123))), "12.3 µs");
        QCOMPARE(q(timeText(Milliseconds(250'000))), "4 min 10 s");
        QCOMPARE(q(bytesText(1000 << 20)), "1,000 MiB");
    }

    void requestSurvivesAnyFragmentation()
    {
        const std::string frame = toFrame(sampleRequest());
        FrameReader reader;
        std::vector<std::string> payloads;
        for (const char byte : frame + frame) {
            reader.append({&byte, 1});
            if (const auto payload = reader.next())
                payloads.push_back(*payload);
        }
        QCOMPARE(payloads.size(), 2U);
        const Request decoded = decodeRequest(payloads[1]);
        QCOMPARE(std::get<Measure>(decoded).plan.n, 1'000'000'000'000);
        QVERIFY(toFrame(decoded) == frame);
    }

    void replyKeepsExactNumbersAndRawBytes()
    {
        Point point{.n = (std::int64_t{1} << 62) + 1,
                    .results = {{"big", Number(~std::uint64_t{0})}, {"none", {}}}};
        point.findings = {Finding::of(Status::Crash, Stage::Launch, "caf\xe9\0!"s, "")};
        const auto back =
            std::get<Point>(decodeReply(toFrame(Reply(point)).substr(frameHeaderBytes)));
        QCOMPARE(back.n, point.n);
        QVERIFY(back.result("big") == point.result("big"));
        QVERIFY(!back.result("none") && !back.timing);
        QVERIFY(back.findings == point.findings);
    }

    void damagedFramesAreRefused()
    {
        FrameReader reader;
        reader.append("\xff\xff\xff\x7f");
        QVERIFY_THROWS_EXCEPTION(ProtocolError, reader.next());

        const std::string payload = toFrame(sampleRequest()).substr(frameHeaderBytes);
        std::mt19937 random(1);
        for (int i = 0; i < 300; ++i)
            QVERIFY_THROWS_EXCEPTION(ProtocolError,
                                     decodeRequest(payload.substr(0, random() % payload.size())));
    }

    void npyRoundTripsEveryType()
    {
        std::mt19937 random(2);
        for (const std::string scalar : enumNames<Scalar>) {
            for (const char *width : {"", "2", "3", "16"}) {
                const DataType type = *DataType::builtIn(scalar + width, Api::OpenCl);
                const auto count = static_cast<std::int64_t>(random() % 20);
                std::string elements(count * type.size, '\0');
                for (std::int64_t i = 0; i < count; ++i) {
                    for (const Lane &lane : type.lanes())
                        store(lane.scalar, static_cast<std::int64_t>(random() % 100),
                              &elements[i * type.size + lane.offset]);
                }
                const std::string header = npyHeader(type, count);
                QCOMPARE(header.size() % 64, 0U);
                QVERIFY(NpyArray::parse(header + npyData(type, elements)).as(type) == elements);
            }
        }
    }

    void npyConvertsOrderAndType()
    {
        const std::string file =
            npyFile("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }",
                    "\0\1\0\4\0\2\0\5\0\3\1\0"s);
        QVERIFY(NpyArray::parse(file).as(DataType::of(Scalar::UShort)) ==
                "\1\0\2\0\3\0\4\0\5\0\0\1"s);
        QCONTAINS(errorOf([&] { NpyArray::parse(file).as(DataType::of(Scalar::UChar)); }),
                  "256 at index 5 does not fit");
        QCONTAINS(errorOf([&] { NpyArray::parse(file.substr(0, file.size() - 1)); }), "cut short");
        QCONTAINS(errorOf([] { NpyArray::parse(npyFile("{'descr': '<c8', 'shape': (0,)}", "")); }),
                  "'c8' is not supported");
        QCONTAINS(errorOf([] { NpyArray::parse("PK\3\4"); }), ".npz");
    }
};

QTEST_GUILESS_MAIN(FormatsTest)
#include "FormatsTest.moc"
