#include "common/data/Npy.h"
#include "common/protocol/Codec.h"
#include "fuzz/Parsers.h"
#include "support/Sandbox.h"

#include <random>

using namespace kwb;
using namespace kwb::test;

namespace {

/// Valid inputs for each parser, which the test then damages.
std::vector<std::pair<Parser, std::string>> samples()
{
    std::vector<std::pair<Parser, std::string>> all = {
        {Parser::Range, "1,000:8.2M:x1.5"},
        {Parser::Range, "[1e3, 2^20, 85 million]"},
        {Parser::Expression, "n > 5 ? ceil_div(n * 3, 0x10) << 2 : isqrt(n) % 7"},
        {Parser::Settings, "random(-1, min(n, 2.5f))  "},
        {Parser::Npy, npyHeader(DataType::fromScalar(Scalar::Short), 6) + "abcdefghijkl"},
        {Parser::Frame, toFrame(Reply(Point{.n = 5, .timing = Timing(), .findings = {Finding()}}))},
        {Parser::Source,
         "#define AT(i, j) a[(i) * n + j##x]\n#if defined(A) || 1\ntypedef struct S { float x, "
         "y[2]; } T;\n#endif\n"
         "namespace q { template <int B> __global__ void k(T *a, int n) { extern __shared__ float "
         "s[];\n"
         "for (int i = 0; i < n; i += B) AT(blockIdx.y, i) = f<B>(&a[1], (int)n); } }"},
        {Parser::Ptx, ".address_size 64\n.func (.param .b32 r) f() { mov.u16 %r, %ctaid.x; "
                      "}\n.entry k(.param .u64 p) { call f; }"},
        {Parser::DataFile, "sep=;\n# a\n\"y (m)\";x\n1.000,5;-2%\n\n3;4e1\n"},
        {Parser::DataFile, "1,5\n2,05\n"},
        {Parser::BuildLog, "#line 7 \"a.cl\"\n<kernel>:3:1: error: no\nk.cu(9): error: bad"}};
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
    /// With KWB_FUZZ_SEEDS=DIR, this test also writes the samples to DIR as a corpus for libFuzzer.
    void damagedInputIsAcceptedOrRefusedWithAMessage()
    {
        std::mt19937 random(9);
        int refused = 0;
        for (const auto &[parser, text] : samples()) {
            QVERIFY2(feed(parser, text), text.c_str());
            for (int round = 0; round < 300; ++round)
                QVERIFY_THROWS_NO_EXCEPTION(refused += feed(parser, mutated(text, random)) ? 0 : 1);

            QFile seed(qEnvironmentVariable("KWB_FUZZ_SEEDS") + '/' +
                       QString::number(qHash(q(text))));
            if (qEnvironmentVariableIsSet("KWB_FUZZ_SEEDS") && seed.open(QIODevice::WriteOnly))
                seed.write(QByteArray::number(static_cast<int>(parser)) +
                           QByteArray::fromStdString(text));
        }
        QVERIFY(refused > 1000);
    }
};

QTEST_GUILESS_MAIN(MutationTest)
#include "MutationTest.moc"
