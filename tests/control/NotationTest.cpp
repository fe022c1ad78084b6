#include "common/model/Expression.h"
#include "common/model/Numbers.h"
#include "common/model/Text.h"
#include "control/scenario/Range.h"
#include "control/scenario/Syntax.h"
#include "support/Sandbox.h"

#include <random>

using namespace kwb;
using namespace kwb::test;
using Values = std::vector<std::int64_t>;

namespace {

/// Evaluates an expression in which every name has the value 1000.
std::int64_t valueAt1000(std::string_view text)
{
    return evaluate(text, [](const std::string &) { return 1000; });
}

/// A random expression, and its value as the C++ compiler computes it.
std::pair<std::string, std::int64_t> randomExpression(std::mt19937 &random, int depth)
{
    if (depth == 0) {
        const auto value = static_cast<std::int64_t>(random() % 13) - 6;
        return {std::to_string(value), value};
    }
    const auto [left, a] = randomExpression(random, depth - 1);
    const auto [right, b] = randomExpression(random, depth - 1);
    const std::array<std::pair<const char *, std::int64_t>, 7> forms = {{
        {"({} + {} * 3)", a + b * 3},
        {"({} - {} - 1)", a - b - 1},
        {"({} / ({} | 1))", a / (b | 1)},
        {"({} % ({} | 1))", a % (b | 1)},
        {"({} < {} ? 5 : -2)", a < b ? 5 : -2},
        {"({} & 7 == {})", a & (7 == b ? 1 : 0)},
        {"min({}, {})", std::min(a, b)},
    }};
    const auto &[form, value] = forms[random() % forms.size()];
    return {fmt::format(fmt::runtime(form), left, right), value};
}

} // namespace

/// Parsing ranges, numbers, expressions, durations and fills.
class NotationTest : public QObject
{
    Q_OBJECT

private slots:
    void readsRangesAsPeopleTypeThem()
    {
        const std::vector<std::pair<const char *, Values>> cases = {
            {"85M", {85'000'000}},
            {" 85 million ", {85'000'000}},
            {"8.2M", {8'200'000}},
            {"1E9", {1'000'000'000}},
            {"1.5e+3", {1500}},
            {"2^20", {1 << 20}},
            {"2^31-1", {2'147'483'647}},
            {"4Ki", {4096}},
            {"28,931,225", {28'931'225}},
            {"1\u00a0000\u00a0000", {1'000'000}},
            {"1_000", {1000}},
            {"9007199254740993", {9'007'199'254'740'993}},
            {"0", {0}},
            {"[1e3,1e4]", {1000, 10'000}},
            {"[128,256,512]", {128, 256, 512}},
            {"[1,000, 2,500]", {1000, 2500}},
            {"1e3:1e5:x10", {1000, 10'000, 100'000}},
            {"1,000 : 5,000 : x2", {1000, 2000, 4000, 5000}},
            {"0:25:+10", {0, 10, 20, 25}},
            {"1:4:x1.1", {1, 2, 3, 4}},
            {"7:7:x2", {7}},
            {"2^62:2^62-1+2^62:x3",
             {std::int64_t{1} << 62, std::numeric_limits<std::int64_t>::max()}}};
        for (const auto &[text, values] : cases)
            QVERIFY2(Range::parse(text).values == values, text);
        QVERIFY(Range::parse("64:auto").openEnded);
    }

    void warnsIfAListWasReadAsOneNumber()
    {
        QCOMPARE(Range::parse("128,256,512").values, Values{128'256'512});
        QCONTAINS(Range::parse("128,256,512").note, "write [128,256,512]");
        QVERIFY(Range::parse("1,000,000").note.empty());
        QVERIFY(Range::parse("28,931,225").note.empty());
    }

    void refusesRangesThatMakeNoSense()
    {
        const std::vector<std::pair<const char *, const char *>> cases = {
            {"", "empty"},
            {"banana", "cannot read 'banana'"},
            {"-5", "negative"},
            {"1.5", "whole number"},
            {"1e19", "too large"},
            {"2^63", "64 bits"},
            {"10:1:x2", "below its start"},
            {"1:10:x1", "above 1"},
            {"0:10:x2", "cannot start at 0"},
            {"1:10:+0", "never reaches"},
            {"1:10:2", "x10 or +10"},
            {"1:1e18:+1", "100,000 points"},
            {"[1,2", "brackets"},
            {"[]", "missing"},
            {"1000,2000", "as [1000,2000]"},
            {"250.000", "ambiguous"},
            {"[1,000,2,000]", "ambiguous"},
            {"1:2:x2:4", "colons"}};
        for (const auto &[text, message] : cases)
            QCONTAINS(errorOf([typed = text] { Range::parse(typed); }), message);
    }

    void anySpellingOfANumberIsExact()
    {
        std::mt19937_64 random(3);
        for (int i = 0; i < 2000; ++i) {
            const auto n = static_cast<std::int64_t>(random() >> (1 + random() % 63));
            for (const std::string &text :
                 {digitGrouped(n), fmt::format("{}.{:06}M", n / 1'000'000, n % 1'000'000),
                  fmt::format("{}000e-3", n)})
                QVERIFY2(Range::parse(text).values == Values{n}, text.c_str());
        }
    }

    void evaluatesInIntegers()
    {
        QCOMPARE(valueAt1000("(n+63)/64*64"), 1024);
        QCOMPARE(valueAt1000("-2^2 + 2^3^2"), 508);
        QCOMPARE(valueAt1000("ceil_div(n, 64) + ceil_div(-7, 2)"), 13);
        QCOMPARE(valueAt1000("isqrt(3037000499^2 - 1)"), 3'037'000'498);
        QCOMPARE(valueAt1000("log2(n) + max(1, 2, 3) + 0x10 + 8u"), 36);
        QCOMPARE(valueAt1000("n > 5 || 1 / 0"), 1);
        QCOMPARE(valueAt1000("n < 5 ? 1 / 0 : 1 << 4"), 16);
    }

    void agreesWithTheCompiler()
    {
        std::mt19937 random(4);
        for (int i = 0; i < 1000; ++i) {
            const auto [text, value] = randomExpression(random, 4);
            QVERIFY2(valueAt1000(text) == value, text.c_str());
        }
    }

    void expressionsReachTheLargestUnsignedValue()
    {
        const auto text = [](const char *expression) {
            return q(toText(evaluateNumber(expression, {})));
        };
        QCOMPARE(text("2^64 - 1"), "18446744073709551615");
        QCOMPARE(text("0xffffffffffffffff - 1e19"), "8446744073709551615");
        QCOMPARE(text("isqrt(2^64 - 1) + log2(2^64)"), "4294967359");
        QCOMPARE(text("-2^63"), "-9223372036854775808");
        for (const char *tooLarge : {"2^64", "2^70 * 2^70 / 2^80", "2^70 << 63", "1e20"})
            QCONTAINS(errorOf([&] { text(tooLarge); }), "64 bits");
    }

    void refusesBadExpressions()
    {
        const std::vector<std::pair<std::string, const char *>> cases = {
            {"n^7", "64 bits"},
            {"n / 0", "division by zero"},
            {"1.0 / n", "must stand alone"},
            {"1 << 64", "shift"},
            {"(n", "expected ')'"},
            {"n n", "an operator"},
            {"sqrt(n)", "did you mean 'isqrt'"},
            {"min(1)", "two arguments"},
            {std::string(100, '(') + "1", "nest 64"},
            {std::string(5000, '1'), "4096 characters"}};
        for (const auto &[text, message] : cases)
            QCONTAINS(errorOf([typed = text] { valueAt1000(typed); }), message);
    }

    void readsDurations()
    {
        QCOMPARE(parseDuration("1.5 s")->count(), 1500.0);
        QCOMPARE(parseDuration("250us")->count(), 0.25);
        QVERIFY(!parseDuration("OFF"));
        QCONTAINS(errorOf([] { parseDuration("50"); }), "50ms or 50s");
        QCONTAINS(errorOf([] { parseDuration("0ms"); }), "above zero");
        QCONTAINS(errorOf([] { parseDuration("nans"); }), "not a time");
    }

    void readsFillsAndDefines()
    {
        const FillSyntax random = FillSyntax::parse("random(min(1, 2), n)");
        QCOMPARE(random.kind, FillKind::Random);
        QCOMPARE(random.values, (std::vector<std::string>{"min(1, 2)", "n"}));
        QCOMPARE(FillSyntax::parse("{1,0}").kind, FillKind::List);
        QCONTAINS(errorOf([] { FillSyntax::parse("random(3)"); }), "random(LO, HI)");
        const auto value = [](const std::string &text) {
            return std::to_string(valueAt1000(text));
        };
        QCOMPARE(q(interpolate("{{n/2}, 7} * {n}", value)), "{500, 7} * 1000");
    }
};

QTEST_GUILESS_MAIN(NotationTest)
#include "NotationTest.moc"
