#include "common/data/Npy.h"
#include "common/protocol/Codec.h"
#include "control/results/JsonReport.h"
#include "control/scenario/Resolver.h"
#include "fuzz/Parsers.h"
#include "support/Sandbox.h"
#include "watch/channel/WatchEvents.h"

#include <random>

using namespace kwb;
using namespace kwb::test;

namespace {

constexpr const char *loopingPtx = R"(.version 8.0
.target sm_80
.address_size 64
.global .align 4 .b8 table[16];
.func (.param .b32 r) f() { .reg .b32 %r<2>; mov.u32 %r1, %ctaid.x; st.param.b32 [r], %r1; ret; }
.visible .entry k(.param .u64 p, .param .u32 n) {
.reg .pred %p<2>; .reg .b32 %r<4>; .reg .b64 %rd<2>; .shared .align 4 .b8 s[64];
ld.param.u64 %rd1, [p]; ld.param.u32 %r1, [n];
again: { .param .b32 r; call.uni (r), f, (); ld.param.b32 %r2, [r]; }
bar.sync 0; st.global.u32 [%rd1+4], %r2; sub.s32 %r1, %r1, 1;
setp.gt.s32 %p1, %r1, 0; @%p1 bra again; ret; })";

std::string caughtLaunch()
{
    using Kind = ArgumentRecord::Kind;
    const LaunchRecord launch{
        .symbol = "k",
        .kernel = "k",
        .program = {.headers = {{"lib/a.h"}}, .options = "-DN=4 -I lib -cl-mad-enable"},
        .local = Extent{1, 1, 1},
        .arguments = {{.kind = Kind::Memory, .region = 0, .offset = 4, .size = 8},
                      {.bytes = std::string(16, 'x'), .handles = {{8, 1}}},
                      {.kind = Kind::LocalMemory, .size = 64},
                      {.kind = Kind::Sampler}},
        .regions = {{.bytes = 64, .address = 1ULL << 40}, {.image = ImageRecord()}}};
    std::string bytes;
    encodeEvent(event::Caught{launch, CatchReason::NonFinite, Suspicion()}, bytes);
    return bytes;
}

/// Valid inputs for each parser, which the test then damages.
std::vector<std::pair<Parser, std::string>> samples()
{
    std::vector<std::pair<Parser, std::string>> all = {
        {Parser::Range, "1,000:8.2M:x1.5"},
        {Parser::Range, "[1e3, 2^20, 85 million]"},
        {Parser::Expression, "n > 5 ? ceil_div(n * 3, 0x10) << 2 : isqrt(n) % 7"},
        {Parser::Settings, "random(-1, min(n, 2.5f))  "},
        {Parser::Npy, npyHeader(DataType::fromScalar(Scalar::Short), 6) + "abcdefghijkl"},
        {Parser::Reply, toFrame(Reply(Point{.n = 5, .timing = Timing(), .findings = {Finding()}}))},
        {Parser::Source,
         "#define AT(i, j) a[(i) * n + j##x]\n#if defined(A) || 1\ntypedef struct S { float x, "
         "y[2]; } T;\n#endif\n"
         "namespace q { template <int B> __global__ void k(T *a, int n) { extern __shared__ float "
         "s[];\n"
         "for (int i = 0; i < n; i += B) AT(blockIdx.y, i) = f<B>(&a[1], (int)n); } }"},
        {Parser::Reply, toFrame(RelayEvent(RelayReply{1, Diagnosis()}))},
        {Parser::Request, toFrame(RelayRequest(RelayJob()))},
        {Parser::WatchEvent, caughtLaunch()},
        {Parser::Ptx, loopingPtx},
        {Parser::Binary, loopingPtx},
        {Parser::DataFile, "sep=;\n# a\n\"y (m)\";x\n1.000,5;-2%\n\n3;4e1\n"},
        {Parser::DataFile, "1,5\n2,05\n"},
        {Parser::BuildLog, "#line 7 \"a.cl\"\n<kernel>:3:1: error: no\nk.cu(9): error: bad"}};
    const Scenario square = builtIns().open("square/basic");
    all.emplace_back(Parser::Request,
                     toFrame(Request(Measure{.plan = resolve(square, imaginaryDevice(), 64)})));
    Run run =
        Run::of({.scenario = square, .devices = {imaginaryDevice()}, .range = Range::parse("64")});
    run.add({{0, Point{.n = 64, .timing = Timing(), .findings = {Finding()}}}});
    all.emplace_back(Parser::RunJson, toJson(run));
    for (const std::string &id : builtIns().ids()) {
        const Scenario scenario = builtIns().open(id);
        all.emplace_back(Parser::Scenario, readText(scenario.path));
        all.emplace_back(Parser::Source, scenario.sources[0].text);
    }
    return all;
}

/// Applies one to three random edits to `text`.
std::string mutated(std::string text, std::mt19937 &random)
{
    constexpr std::string_view punctuation = "()[]{}<>,;:=\"'#\\\n -.09";
    for (auto edits = 1 + random() % 3; edits > 0 && !text.empty(); --edits) {
        const std::size_t at = random() % text.size();
        const std::array<std::string, 4> replacements = {
            "", std::string(1, punctuation[random() % punctuation.size()]),
            std::string(1, static_cast<char>(random())),
            text.substr(random() % text.size(), random() % 30)};
        text.replace(at, random() % 8 == 0 ? text.size() : random() % 3,
                     replacements[random() % replacements.size()]);
    }
    return text;
}

} // namespace

/// Feeds randomly damaged input to every parser, with a fixed seed.
class MutationTest : public QObject
{
    Q_OBJECT

private slots:
    void damagedInputIsAcceptedOrRefusedWithAMessage()
    {
        std::mt19937 random(9);
        int refused = 0;
        for (const auto &[parser, text] : samples()) {
            QVERIFY2(feed(parser, text), text.c_str());
            // The fuzzer is better at long inputs, which would take most of the time here.
            for (int round = 0; round < (text.size() < 3000 ? 200 : 20); ++round)
                QVERIFY_THROWS_NO_EXCEPTION(refused += feed(parser, mutated(text, random)) ? 0 : 1);
        }
        QVERIFY(refused > 1000);
    }

    /// Each file is an input with which the fuzzer once found a fault.
    void findingsStayMended()
    {
        const QFileInfoList files = QDir(KWB_FUZZ_FINDINGS).entryInfoList(QDir::Files);
        QVERIFY(!files.empty());
        for (const QFileInfo &file : files) {
            const std::string bytes = readBytes(file.filePath().toStdString(), maxTextBytes);
            QVERIFY_THROWS_NO_EXCEPTION(
                feed(static_cast<Parser>(bytes[0] - selectorOf({})), bytes.substr(1)));
        }
    }

    /// Writes the samples to the folder that KWB_FUZZ_SEEDS names, as the fuzzer's first inputs.
    void cleanupTestCase()
    {
        const QString folder = qEnvironmentVariable("KWB_FUZZ_SEEDS");
        if (folder.isEmpty())
            return;
        for (const auto &[parser, text] : samples()) {
            QFile seed(QString("%1/%2/sample-%3")
                           .arg(folder, subjectOf(parser).data(), QString::number(qHash(q(text)))));
            QVERIFY(seed.open(QIODevice::WriteOnly));
            seed.write(QByteArray::fromStdString(selectorOf(parser) + text));
        }
    }
};

QTEST_GUILESS_MAIN(MutationTest)
#include "MutationTest.moc"
