#include "common/data/Npy.h"
#include "common/model/Text.h"
#include "common/protocol/Codec.h"
#include "common/protocol/FrameReader.h"
#include "common/source/SourceType.h"
#include "control/scenario/Resolver.h"
#include "support/NpyFile.h"
#include "support/Sandbox.h"

#include <random>

using namespace kwb;
using namespace kwb::test;
using namespace std::string_literals;

namespace {

/// The names of the members that the source reader finds in the struct S.
QString membersOfS(const Program &program, int computeCapability = 0)
{
    const Outline outline(program, Api::Cuda, computeCapability);
    QStringList names;
    for (const SourceType &member : readType(std::array{Token{"S"}}, outline).members)
        names << q(member.memberName);
    return names.join(' ');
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
        QCOMPARE(q(digitGrouped(std::int64_t{-123'456})), "-123,456");
        QCOMPARE(q(approximateText(203'400'000)), "203 million");
        QCOMPARE(q(approximateText(999'700)), "1 million");
        QCOMPARE(q(approximateText(28'931)), "28,900");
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
        const Request decoded = decode<Request>(payloads[1]);
        QCOMPARE(std::get<Measure>(decoded).plan.n, 1'000'000'000'000);
        QVERIFY(toFrame(decoded) == frame);
    }

    void replyKeepsExactNumbersAndRawBytes()
    {
        Point point{.n = (std::int64_t{1} << 62) + 1,
                    .results = {{"big", Number(~std::uint64_t{0})}, {"none", {}}}};
        point.findings = {Finding::forStatus(Status::Crash, Stage::Launch, "caf\xe9\0!"s, "")};
        const auto back =
            std::get<Point>(decode<Reply>(toFrame(Reply(point)).substr(frameHeaderBytes)));
        QCOMPARE(back.n, point.n);
        QVERIFY(back.result("big") == point.result("big"));
        QVERIFY(!back.result("none") && !back.timing);
        QVERIFY(back.findings == point.findings);
    }

    void repliesCarryNoMachine()
    {
        Device device = imaginaryDevice();
        device.host = "node7";
        device.machine = {"gpubox", "ssh gpubox"};
        const auto sent = [](const Reply &reply) {
            return decode<Reply>(toFrame(reply).substr(frameHeaderBytes));
        };
        QVERIFY(!std::get<Point>(sent(Point{.device = device})).device);
        QVERIFY(!std::get<Failure>(sent(Failure{.device = device})).device);
        const Device received = std::get<DeviceList>(sent(DeviceList{{device}})).devices.at(0);
        device.machine = {};
        QVERIFY(received == device);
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
                                     decode<Request>(payload.substr(0, random() % payload.size())));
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
                QVERIFY(npyAs(header + npyData(type, elements), type) == elements);
            }
        }
    }

    void npyConvertsOrderAndType()
    {
        const std::string file = npyFile("'>i2'", "(2, 3)", "\0\1\0\4\0\2\0\5\0\3\1\0"s, "True");
        QVERIFY(npyAs(file, DataType::fromScalar(Scalar::UShort)) == "\1\0\2\0\3\0\4\0\5\0\0\1"s);
        QCONTAINS(errorOf([&] { npyAs(file, DataType::fromScalar(Scalar::UChar)); }),
                  "256 at index 5 does not fit");
        QCONTAINS(errorOf([&] { npyOf(file.substr(0, file.size() - 1)); }), "cut short");
        QCONTAINS(errorOf([] { npyOf(npyFile("'<c8'", "(0,)", "")); }), "'c8' is not supported");
        QCONTAINS(errorOf([] { npyOf("PK\3\4"); }), ".npz");
    }

    void npyRecordsGoToMembersByName()
    {
        const DataType particle{"P", 8, {{"x", Scalar::Float, 0}, {"id", Scalar::Int, 4}}};
        const auto read = [&](const std::string &type, const std::string &record) {
            return npyAs(npyFile(type, "(1,)", record), particle);
        };
        const std::string x = bytesOf<float>({1.5});
        const std::string id = bytesOf<int>({7});
        QVERIFY(read("[('id', '<i4'), ('x', '<f4')]", id + x) == x + id);
        QVERIFY(read("[('x', '>f4'), ('id', '>i4')]", "\x3f\xc0\0\0\0\0\0\7"s) == x + id);
        QVERIFY(read("[('id', '|u1'), ('', '|V7'), ('x', '<f8')]",
                     "\7padding" + bytesOf<double>({1.5})) == x + id);
        QVERIFY(read("[('f0', '<f4'), ('f1', '<i4')]", x + id) == x + id);
        QCONTAINS(errorOf([&] { read("[('f0', '<i4'), ('f1', '<f4')]", id + x); }),
                  "its records hold (int f0, float f1), but P holds (float x, int id)");
        QCONTAINS(errorOf([&] { read("[('x', '<f4'), ('id', '<f4')]", x + x); }),
                  "1.5 at index 0 does not fit the member 'id'");
        QCONTAINS(errorOf([&] { read("[('x', '<f4'), ('id'", x + x); }), "header is damaged");
    }

    void npyRowsStayWholeVectors()
    {
        const auto read = [](const std::string &shape, const char *type, Api api) {
            return npyAs(npyFile("'|u1'", shape, "abcdefghijkl"), *DataType::builtIn(type, api));
        };
        QVERIFY(read("(3, 4)", "uchar3", Api::OpenCl) == "abc\0efg\0ijk\0"s);
        QVERIFY(read("(4, 3)", "uchar3", Api::OpenCl) == "abc\0def\0ghi\0jkl\0"s);
        QVERIFY(read("(12,)", "uchar4", Api::OpenCl) == "abcdefghijkl");
        QCONTAINS(errorOf([&] { read("(1, 3, 4)", "uchar3", Api::Cuda); }), "transpose it");
        QCONTAINS(errorOf([&] { read("(6, 2)", "uchar3", Api::OpenCl); }),
                  "its last axis has 2 values");
    }

    void theSourceIsReadForTheDevicesArchitecture()
    {
        Program program{"k.cu", "struct S {\n#if __CUDA_ARCH__ >= 800\nint a;\n#endif\nint b; };"};
        QCOMPARE(membersOfS(program, 75), "b");
        QCOMPARE(membersOfS(program, 80), "a b");
        program.options = {"-arch=compute_75"};
        QCOMPARE(membersOfS(program, 90), "b");
    }
};

QTEST_GUILESS_MAIN(FormatsTest)
#include "FormatsTest.moc"
