#include "control/scenario/Comments.h"
#include "control/scenario/DeviceChoice.h"
#include "control/scenario/Resolver.h"
#include "control/scenario/ScenarioReader.h"
#include "control/scenario/ScenarioWriter.h"
#include "support/Sandbox.h"

using namespace kwb;
using namespace kwb::test;

namespace {

constexpr const char *sample = R"(format = 1
source = 'k.cl'
[let]
TILE = 'min(16, device.max_group_size)'
[defines]
WIDTH = '{n * 2}'
[buffers]
data = { type = 'float3', count = 'n * n', fill = 'random(-1, 1.5)', pad = true }
[[launch]]
kernel = 'k'
global = ['n', 'n']
local = ['TILE', 4]
args = ['data', 'scale = 0.5', 'WIDTH + 1', 'local(TILE)', [1, 2]]
)";

/// The sample scenario, with the text `before` replaced by `after`.
Scenario sampleWith(const QString &before = {}, const QString &after = {})
{
    const QString text =
        before.isEmpty() ? QString(sample) : QString(sample).replace(before, after);
    return parseScenario(text.toStdString(), "s.toml");
}

} // namespace

/// Reading, validating, resolving and writing scenarios.
class ScenarioTest : public QObject
{
    Q_OBJECT

private slots:
    void resolvesToAPlan()
    {
        const Plan plan = resolve(sampleWith(), imaginaryDevice(), 30);
        QCOMPARE(q(plan.program.defines.at(0).value), "60");
        QCOMPARE(plan.buffers[0].type.size, 16);
        QCOMPARE(plan.buffers[0].count, 900);
        QCOMPARE(plan.buffers[0].padding, 32 * 32 - 900);
        const LaunchPlan &launch = plan.launches[0];
        QCOMPARE(launch.groups, (Extent{2, 8, 1}));
        QCOMPARE(launch.local, (Extent{16, 4, 1}));
        QCOMPARE(toDouble(launch.arguments[1].values[0]), 0.5);
        QCOMPARE(toDouble(launch.arguments[2].values[0]), 61.0);
        QCOMPARE(launch.arguments[3].kind, ArgumentKind::LocalMemory);
        QCOMPARE(launch.arguments[4].values.size(), 2U);
    }

    void defaultGroupShrinksToASmallLaunch()
    {
        const Scenario scenario = sampleWith("local = ['TILE', 4]", "");
        QCOMPARE(resolve(scenario, imaginaryDevice(), 100).launches[0].local, (Extent{8, 8, 1}));
        QCOMPARE(resolve(scenario, imaginaryDevice(), 3).launches[0].local, (Extent{3, 3, 1}));
    }

    void mistakesGiveFileLineAndSuggestion()
    {
        const std::vector<std::array<const char *, 3>> cases = {
            {"kernel =", "kernal =",
             "s.toml:10: unknown key 'kernal' in [[launch]]; did you mean 'kernel'?"},
            {"float3", "flaot",
             "s.toml:8: type of 'data': unknown type 'flaot'; did you mean 'float'?"},
            {"['TILE'", "['TILES'",
             "s.toml:12: group size of 'k': unknown name 'TILES'; did you mean 'TILE'?"},
            {"['data'", "['date'",
             "s.toml:13: argument 1 of 'k': unknown name 'date'; did you mean 'data'?"},
            {"random(-1, 1.5)", "randon", "did you mean 'random'?"},
            {"n * n", "n *", "s.toml:8: count of 'data': expected a number"},
            {"pad = true", "pad = 1", "s.toml:8: 'pad' must be true or false"},
            {"format = 1", "format = 2", "s.toml:1: this version reads format 1"},
            {"format = 1", "", "format = 1"},
            {"'k'", "'k", "s.toml:10:"},
            {"k.cl", "k.txt", "s.toml:2: 'k.txt' does not end in .cl or .cu"}};
        for (const auto &each : cases)
            QCONTAINS(errorOf([&] { sampleWith(each[0], each[1]); }), each[2]);
    }

    void impossibleValuesAreNamed()
    {
        const Device device = imaginaryDevice();
        QCONTAINS(errorOf([&] { resolve(sampleWith("min(16,", "min(TILE,"), device, 1); }),
                  "'TILE' depends on itself");
        const Scenario chain =
            sampleWith("TILE = 'min(16,", "A = '1 / 0'\nB = 'A'\nTILE = 'min(B,");
        const QString error = errorOf([&] { resolve(chain, device, 1); });
        QVERIFY2(error.contains("'A': ") && !error.contains("'B'"), qPrintable(error));
        QCONTAINS(errorOf([&] { resolve(sampleWith("n * n", "n - 5"), device, 1); }),
                  "'n - 5' is -4");
        QCONTAINS(errorOf([&] { resolve(sampleWith(), device, 4'000'000'000); }), "64 bits");
        const Scenario original = builtIns().open("trial-division/original");
        QCOMPARE(resolve(original, device, 2'147'483'647).buffers[0].count, 2'147'483'645);
        QCONTAINS(errorOf([&] { resolve(original, device, 2'147'483'648); }),
                  "too large for its type int");
    }

    void tunedSieveNeedsLittleMemoryOnEachDevice()
    {
        const Scenario tuned = builtIns().open("sieve/tuned");
        const auto fileFor = [&](const Device &device) {
            return q(tuned.sourceFor(device)->file.text);
        };
        QCOMPARE(fileFor(imaginaryDevice(Api::Cuda)), "tuned.cu");
        QCOMPARE(fileFor(imaginaryDevice()), "tuned.cl");
        QCOMPARE(fileFor(imaginaryDevice(Api::OpenCl, DeviceType::Cpu)), "tuned_cpu.cl");
        QVERIFY(resolve(tuned, imaginaryDevice(), 10'000'000'000'000).bytes() < 1 << 20);
    }

    void encodingsAndLineEndingsAreNormalised()
    {
        const Sandbox box;
        const QByteArray kernel = "// caf\xe9\r\n__kernel\u00a0void k() {}\r\n";
        box.write("dossier é/k.cl", "\xef\xbb\xbf" + kernel);
        const QString file =
            box.write("dossier é/s.toml",
                      "\xef\xbb\xbf# \xe9t\xe9\r\n" + QByteArray(sample).replace("\n", "\r\n"));
        QCOMPARE(q(readScenario(file.toStdString()).sources[0].text),
                 "// caf\ufffd\n__kernel void k() {}\n");
        box.write("dossier é/k.cl", QByteArray(5 << 20, ' '));
        QCONTAINS(errorOf([&] { readScenario(file.toStdString()); }), "the limit is 4 MiB");
    }

    void includesAreSplicedWithTheirLines()
    {
        const Sandbox box;
        box.write(
            "k.cl",
            "#if 0\n#include \"sub/a.h\"\n#endif\n// #include \"sub/a.h\"\n#include <other.h>\n");
        box.write("sub/a.h", "#include \"b.h\"\n");
        box.write("sub/b.h", "#include \"a.h\"\nint b;");
        const QString text =
            q(readScenario(box.write("s.toml", sample).toStdString()).sources[0].text);
        QCOMPARE(text.count("int b;"), 1);
        QCONTAINS(text, "#line 2 \"sub/b.h\"\nint b;");
        QCONTAINS(text, "#endif\n#line 4 \"k.cl\"\n");
        QCONTAINS(text, "#include <other.h>");
    }

    void aGuardedHeaderIsSplicedOnceInEachBranch()
    {
        const Sandbox box;
        box.write("k.cl",
                  "#if A\n#include \"a.h\"\n#include \"a.h\"\n#else\n#include \"a.h\"\n#endif\n"
                  "#include \"b.h\"\n#include \"b.h\"\n");
        box.write("a.h", "#ifndef A_H\nint a;\n#define A_H 1\n#else\nint again;\n#endif\n");
        box.write("b.h", "#ifndef B_H\n#define B_H\n#endif\nint b;\n#ifdef C\n#endif\n");
        const QString text =
            q(readScenario(box.write("s.toml", sample).toStdString()).sources[0].text);
        QCOMPARE(text.count("int a;"), 2);
        QCOMPARE(text.count("int again;"), 3);
        QCONTAINS(text, "#ifndef A_H\n#else\n#line 5 \"a.h\"\nint again;");
        QCOMPARE(text.count("int b;"), 2);
    }

    void aFileInARawStringIsUnwrapped()
    {
        const Sandbox box;
        box.write("k.cl", "// R\"( in a comment\nR\"cl(\nint f(char *s = \"(x)\");\n)cl\"\n");
        QCOMPARE(
            q(readScenario(box.write("s.toml", sample).toStdString()).sources[0].text).simplified(),
            "// R\"( in a comment int f(char *s = \"(x)\");");
    }

    void severalFilesMakeOneSource()
    {
        const Sandbox box;
        box.write("types.h", "#pragma once\ntypedef int T;");
        box.write("k.opencl", "#include \"types.h\"\nT t;\n");
        const QByteArray text = QByteArray(sample).replace(
            "source = 'k.cl'", "source = [{ file = ['types.h', 'k.opencl'] }]");
        const Scenario scenario = readScenario(box.write("s.toml", text).toStdString());
        QCOMPARE(scenario.sources.size(), 1U);
        QCOMPARE(q(scenario.sources[0].text).count("typedef int T;\n"), 1);
        QCONTAINS(scenario.sources[0].text, "#line 2 \"k.opencl\"\nT t;");
        QCONTAINS(toToml(scenario, {}), "file = [\"types.h\", \"k.opencl\"]");
        QCONTAINS(errorOf([] { sampleWith("'k.cl'", "[{ file = ['a.cl', 'b.cu'] }]"); }),
                  "s.toml:2: b.cu is for CUDA");
    }

    void wholeNumbersInChecksMayHaveExponents()
    {
        const auto lastArgument = [](const QString &written) {
            const Scenario scenario =
                sampleWith("[[launch]]", "p = { type = 'int', count = 1e3 }\n[results]\np = { "
                                         "buffer = 'p' }\n[[check]]\nreference = 'prime-count'\n"
                                         "actual = 'p'\nargs = [2, " +
                                             written + "]\n[[launch]]");
            return std::get<std::int64_t>(
                resolve(scenario, imaginaryDevice(), 1).checks.at(0).arguments.at(1).values.at(0));
        };
        QCOMPARE(lastArgument("'3.2e1'"), 32);
        QCOMPARE(lastArgument("'2.5e6'"), 2'500'000);
        QCOMPARE(lastArgument("1e6"), 1'000'000);
        QCONTAINS(errorOf([&] { lastArgument("2.5"); }), "a whole number is needed here");
        QCONTAINS(errorOf([&] { lastArgument("'2.55e1'"); }), "whole number");
        // A define becomes kernel source, where 2.0 and 2 have different types.
        QCOMPARE(q(sampleWith("'{n * 2}'", "2.0").body.defines[0].value.text), "2.0");
    }

    void keysWithTooManyPartsAreRefused()
    {
        const QString dots = QString(".a").repeated(200'000);
        QCONTAINS(errorOf([&] { sampleWith("TILE =", 'a' + dots + " ="); }),
                  "s.toml:4: a key has more than 16 dotted parts");
        QCONTAINS(errorOf([&] { sampleWith("[let]", "[a" + dots + ']'); }),
                  "s.toml:3: a key has more than 16 dotted parts");
        QCOMPARE(q(sampleWith("[let]", "title = '" + dots + "' # " + dots + "\n[let]").title),
                 dots);
    }

    void commentsStayWithTheirKeys();
    void commentsInsideListsAndTablesAreKept();

    void choosesDevices()
    {
        Inventory inventory{{imaginaryDevice(Api::OpenCl, DeviceType::Cpu), imaginaryDevice(),
                             imaginaryDevice(Api::Cuda)}};
        inventory.devices[0].name = "Small CPU";
        inventory.devices[1].index = 1;
        const auto chosen = [&](const std::vector<std::string> &selectors,
                                const Scenario &scenario) {
            QStringList ids;
            for (const Device &device : chooseDevices(selectors, inventory, scenario))
                ids << q(device.id());
            return ids.join(' ');
        };
        const Scenario both = builtIns().open("square/basic");
        QCOMPARE(chosen({}, both), "cuda:0");
        QCOMPARE(chosen({"all"}, both), "opencl:0 opencl:1 cuda:0");
        QCOMPARE(chosen({"small", "CPU", "opencl:1"}, both), "opencl:0 opencl:1");
        QCOMPARE(chosen({"gpu"}, sampleWith()), "opencl:1");
        QCONTAINS(errorOf([&] { chosen({"cuda:0"}, sampleWith()); }), "has no CUDA source");
        QCONTAINS(errorOf([&] { chosen({"opencl:7"}, both); }), "no device matches 'opencl:7'");
    }
};

// These tests are defined outside the class, because moc cannot parse their raw strings.
void ScenarioTest::commentsStayWithTheirKeys()
{
    const std::string original = R"(# Head
format = 1
description = """Not # this, "nor \""" # this
'nor # this"""" # Described
source = 'k#.cl' # Kernel
# Sizes
[let]
# Why four
A = 4 # Or eight
GONE = 1 # Of a key that goes
[[launch]]
kernel = 'first'
global = [ # One
    # Two
    'n', # Three
]
# Next
[[launch]]
kernel = 'second' # Last
global = 1
# Tail)";
    Scenario scenario = parseScenario(original, "s.toml");
    scenario.body.let.pop_back();
    QCOMPARE(q(withComments(toToml(scenario, {}), original)), R"(# Head
format = 1
description = "Not # this, \"nor \"\"\" # this\n'nor # this\"" # Described
range = "auto"

[[source]] # Kernel
file = "k#.cl"

# Sizes
# Of a key that goes
[let]
# Why four
A = 4 # Or eight

[[launch]]
kernel = "first"
# One
# Two
global = ["n"] # Three

# Next
[[launch]]
kernel = "second" # Last
global = [1]

# Tail
)");
    QCOMPARE(q(withComments("format = 1\n", "format = = 1 # Kept")), "format = 1\n\n# Kept\n");
}

void ScenarioTest::commentsInsideListsAndTablesAreKept()
{
    const QByteArray original = R"(format = 1
where = [
    'n > 0', # First constraint
    # 'n > 1',
] # All constraints
source = 'k.cl'
defines.WIDTH = 2 # Dotted
[structs.Pair] # Heading
size = 8
fields = [
    { name = 'a', type = 'int', offset = 0 }, # First field
    # Second field
    { name = 'b', type = 'int', offset = 4 },
]
[buffers.data] # Buffer
type = 'int' # Type
count = 'n'
[[launch]]
kernel = 'k'
args = [
    'the_first_parameter_with_a_very_long_name = data', # Input
    # Scale
    'the_second_parameter_with_a_very_long_name = 2',
]
)";
    const QString expected = R"(format = 1
range = "auto"
# First constraint
# 'n > 1',
where = ["n > 0"] # All constraints

[[source]]
file = "k.cl"

[structs.Pair] # Heading
size = 8
fields = [
    { name = "a", type = "int", offset = 0 }, # First field
# Second field
    { name = "b", type = "int", offset = 4 },
]

[defines]
WIDTH = 2 # Dotted

[buffers]
# Buffer
data = { type = "int", count = "n", fill = "zero" } # Type

[[launch]]
kernel = "k"
global = ["n"]
args = [
    "the_first_parameter_with_a_very_long_name = data", # Input
# Scale
    "the_second_parameter_with_a_very_long_name = 2",
]
)";
    const Sandbox box;
    // These are the steps of Save as Scenario.
    const auto saved = [&](const QByteArray &contents) {
        const std::string text = readText(box.write("s.toml", contents).toStdString());
        return q(withComments(toToml(parseScenario(text, "s.toml"), {}), text));
    };
    QCOMPARE(saved(original), expected);
    QCOMPARE(saved("\xef\xbb\xbf" + QByteArray(original).replace("\n", "\r\n")), expected);
    QCOMPARE(saved(expected.toUtf8()), expected);
}

QTEST_GUILESS_MAIN(ScenarioTest)
#include "ScenarioTest.moc"
