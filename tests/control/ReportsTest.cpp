#include "common/model/Lists.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "control/results/Columns.h"
#include "control/results/CsvReport.h"
#include "control/results/FindingChanges.h"
#include "control/results/JsonReader.h"
#include "control/results/JsonReport.h"
#include "control/results/LineMap.h"
#include "control/results/NextSteps.h"
#include "control/results/OutputFile.h"
#include "control/results/RunSources.h"
#include "control/results/Summary.h"
#include "control/studies/CoverageText.h"
#include "control/studies/DiagnosisPhrases.h"
#include "support/Sandbox.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

using namespace kwb;
using namespace kwb::test;

namespace {

/// A run with counts that a double cannot hold, and with texts that a spreadsheet would misread.
Run sampleRun()
{
    Setup setup{builtIns().open("sieve/tuned"), {imaginaryDevice()}, Range::parse("1")};
    setup.scenario.id = setup.scenario.title = "=1+1";
    Run run = Run::of(setup);
    const Timing timing{Milliseconds(1234.5), std::nullopt, {Milliseconds(1234.5)}, {}, 25,
                        Milliseconds(50)};
    run.add({{0,
              {9'007'199'254'740'993,
               Status::Ok,
               timing,
               Verdict::Passed,
               {{"primes", Number(std::int64_t{9'007'199'254'740'995})}}}},
             {0,
              {.n = 7,
               .status = Status::Crash,
               .findings = {Finding::forStatus(Status::Crash, Stage::Launch,
                                               "@it said \"no\",\ntwice", "")}}}});
    return run;
}

Finding faultAt(const char *kind, std::int64_t line)
{
    return {.kind = kind, .message = "At " + std::to_string(line), .file = "k.cl", .line = line};
}

/// A diagnosis at n = 64 of a source, in which Oclgrind looked for every fault in all 4 groups.
Run diagnosisOf(const std::string &source, std::vector<Finding> findings)
{
    Run run;
    run.setup.kind = StudyKind::Diagnose;
    run.setup.scenario.sources = {{.file = {"k.cl"}, .text = source}};
    run.series.emplace_back().points = {
        {.n = 64,
         .findings = std::move(findings),
         .coverage = {{Instrument::Oclgrind, allChecks(false), "k", true, 4, 4}}}};
    return run;
}

Point &pointOf(Run &run)
{
    return run.series[0].points[0];
}

} // namespace

class ReportsTest : public QObject
{
    Q_OBJECT

private slots:
    void csvQuotesAndKeepsTextAsText()
    {
        const QStringList rows = q(toCsv(sampleRun())).split("\r\n");
        QCOMPARE(rows.size(), 4);
        QCOMPARE(
            rows[0],
            "scenario,device,n,status,kernel_ms,noise_pct,samples,chunks,longest_chunk_ms,check,"
            "findings,message,device_id,build_ms,transfer_ms,check_ms,title,cache,"
            "gb_per_s,gflop_per_s,peak_pct,host,device_uuid,worker,pauses,primes,largest_prime");
        QCOMPARE(
            rows[1],
            "'=1+1,Imaginary,9007199254740993,ok,1234.500000,,1,25,50.000000,passed,,,opencl:0,"
            "0.000000,0.000000,0.000000,'=1+1,warm,,,,,,,,9007199254740995,");
        QCOMPARE(rows[2], "'=1+1,Imaginary,7,crash,,,,,,none,crash,\"'@it said "
                          "\"\"no\"\",\ntwice\",opencl:0,,,,'=1+1,warm,,,,,,,,,");
    }

    void jsonHasExactCountsAndNulls()
    {
        const QJsonValue series =
            QJsonDocument::fromJson(QByteArray::fromStdString(toJson(sampleRun())))["series"][0];
        const QJsonValue points = series["points"];
        QCOMPARE(points[0]["n"].toInteger(), 9'007'199'254'740'993);
        QCOMPARE(points[0]["results"]["primes"].toInteger(), 9'007'199'254'740'995);
        QCOMPARE(points[1]["findings"][0]["stage"].toString(), "launch");
        for (const QJsonValue &unknown :
             {series["growth_exponent"], series["watchdog_n"], points[0]["noise_pct"],
              points[0]["results"]["largest_prime"], points[1]["kernel_ms"], points[1]["chunks"],
              points[1]["findings"][0]["line"]})
            QVERIFY(unknown.isNull());
    }

    void everyStoredColumnIsReadBack()
    {
        const auto parse = [](const Point &point) {
            return QJsonDocument::fromJson(QByteArray::fromStdString(toJson(point))).object();
        };
        QJsonObject written = parse(sampleRun().series[0].points[0]);
        for (int value = 1; const Column &column : standardColumns()) {
            if (column.access.read && column.kind != ValueKind::Text)
                written[q(column.name)] = ++value;
        }
        const QJsonObject read =
            parse(pointFromJson(QJsonDocument(written).toJson().toStdString()));
        for (const Column &column : standardColumns()) {
            if (column.access.read) {
                QVERIFY2(!read[q(column.name)].isNull(), column.name.c_str());
                QCOMPARE(read.value(q(column.name)), written.value(q(column.name)));
            }
        }
    }

    void aPointsListsAreReadBack()
    {
        Point point = sampleRun().series[0].points[0];
        point.device = imaginaryDevice(Api::Cuda);
        point.device->index = 3;
        point.device->machine.name = "gpubox";
        point.timing->launches = {{"sieve", Milliseconds(2), {64, 1024, std::nullopt}}};
        point.timing->chunkTimes = {{1, 0, 8, Milliseconds(2)}};
        point.findings = {{"race", Severity::Warning, "Why.", "Do this.", Stage::Launch, "k.cu", 7,
                           2, "out", 5, Extent{1, 2, 3}}};
        point.findings[0].remedies = {chooseOption("arg", "x=COUNT"), {"run", {}, "sieve/fixed"}};
        point.findings[0].related = {{"k.cu", 3, "Work-item 1 reads out[5] here."}};
        point.coverage = {{Instrument::Oclgrind, {Fault::Race}, "sieve", true, 4, 8, "Stopped."}};
        point.mismatches = {{"out", 16, Scalar::ULong, Number(~std::uint64_t{0}), 0.5}};

        const Point read = pointFromJson(toJson(point));
        QVERIFY(read.findings == point.findings && read.coverage == point.coverage);
        QCOMPARE(q(read.device->id()), "cuda:3@gpubox");
        QVERIFY(read.mismatches.at(0).value == point.mismatches[0].value);
        QCOMPARE(q(toJson(read)), q(toJson(point)));
        QCONTAINS(errorOf([] { pointFromJson(R"({"n": 1, "status": "fine"})"); }),
                  "status: 'fine' is not a known value");
    }

    void jsonAdviceIncludesTheRemedies()
    {
        Point point{.n = 1, .status = Status::Timeout};
        point.findings = {Finding::forStatus(point.status, Stage::Launch, "Late.", "Split it.",
                                             {tryOption("chunk", "50ms")})};
        const QJsonValue finding =
            QJsonDocument::fromJson(QByteArray::fromStdString(toJson(point)))["findings"][0];
        QCOMPARE(finding["advice"].toString(), "Split it. Try --chunk 50ms.");
        QCOMPARE(finding["remedies"][0]["options"][0]["option"].toString(), "chunk");
        const Point earlier = pointFromJson(R"({"n": 1, "status": "timeout", "findings":
            [{"kind": "timeout", "severity": "error", "advice": "Split it."}]})");
        QCOMPARE(q(earlier.findings.at(0).advice), "Split it.");
    }

    void equalCoverageOfSeveralLaunchesIsSaidOnce()
    {
        const Coverage first{Instrument::Oclgrind, {Fault::Race}, "first", true, 4, 4};
        Coverage second = first;
        second.kernel = "second";
        const QStringList lines =
            q(coverageNotes({first, second, first}).at(0).message).split('\n');
        QCOMPARE(lines.size(), 2);
        QVERIFY(lines[0].endsWith("of 'first'. That holds for 2 launches."));
        QVERIFY(lines[1].endsWith("of 'second'."));
    }

    void anErrorNamesOptionsOnlyForACommandLine()
    {
        const InputError error = InputError("it needs chunks")
                                     .withRemedies({tryOption("chunk", "50ms")})
                                     .withPrefix("--pause: ");
        QCOMPARE(q(error.what()), "--pause: it needs chunks (--chunk 50ms)");
        QCOMPARE(q(error.message()), "pause: it needs chunks");
        QVERIFY(error.remedies() == std::vector{tryOption("chunk", "50ms")});
    }

    void nextStepsPutTheCureFirst()
    {
        const auto stepsAfter = [](StudyKind kind, const std::vector<Remedy> &remedies) {
            Run run = Run::of({.scenario = builtIns().open("sieve/original"),
                               .devices = {imaginaryDevice()},
                               .range = Range::parse("9"),
                               .kind = kind});
            run.add({{0,
                      {.n = 9,
                       .status = Status::Timeout,
                       .findings = {Finding::forStatus(Status::Timeout, Stage::Launch, "", "",
                                                       remedies)}}}});
            return q(
                joined(mapped(nextSteps(run, 0, run.series[0].points[0]), commandLineText), "; "));
        };
        QCOMPARE(stepsAfter(StudyKind::Sweep, {chooseOption("watchdog", "T")}),
                 "kwb diagnose; kwb run sieve/fixed; kwb limit; --watchdog T; kwb reproduce");
        // A limit search never chunks, so the cure is tried in a run of that size.
        QCOMPARE(stepsAfter(StudyKind::Limit, {tryOption("chunk", "50ms")}),
                 "kwb run --chunk 50ms --range 9; kwb run sieve/fixed; kwb reproduce");
    }

    void summaryPutsTheFailureFirst()
    {
        const Run run = sampleRun();
        QCOMPARE(q(summaryOf(run.series[0], run.setup)),
                 "Fails at n = 7 (crash). Takes 1.23 s at n = 9,007,199,254,740,993.");
    }

    void anUnfinishedFileReplacesNothing()
    {
        const Sandbox box;
        const std::string path = box.write("old.csv", "precious").toStdString();
        OutputFile::checkWritable(path);
        OutputFile(path).write("half");
        QCOMPARE(box.read("old.csv"), "precious");
        QCONTAINS(errorOf([] { OutputFile::save("/dev/full", "x"); }), "cannot write /dev/full");
        QVERIFY(std::filesystem::is_character_file("/dev/full"));
    }

    void linesAreFollowedThroughAnEdit()
    {
        const LineMap edit("a\nx[i] = 1;\nb\ngone\nc\nd\nlast\n",
                           "last\nnew\n  a\nif (i < n)\nx[i] = 2;\nb\nc\nd\n");
        QCOMPARE(edit.numberOf(1).value(), 3);
        QVERIFY(edit.isKept(1) && !edit.isKept(2));
        QCOMPARE(edit.numberOf(2).value(), 5);
        QVERIFY(!edit.numberOf(4));
        QCOMPARE(edit.nearestTo(4), 7);
        QCOMPARE(edit.numberOf(7).value(), 1);
        QVERIFY(!edit.numberOf(0) && !edit.numberOf(99));
    }

    void aRunKeepsEachFileAtItsOwnLines()
    {
        const Sandbox box;
        const QByteArray main = "// top\n#include \"a.h\"\n#if 0\n#include \"b.h\"\n#endif\nend\n";
        const QByteArray header = "#pragma once\nint a;\n";
        box.write("a.h", header);
        box.write("b.h", "int b;\n");
        Scenario scenario;
        scenario.base = std::filesystem::path(box.write("k.cl", main).toStdString()).parent_path();
        scenario.sources = {{.file = {"k.cl"}}};
        scenario.loadSources();

        box.write("a.h", header + "int more;\n");
        const std::vector<RunFile> files = filesOfRun(scenario, readText);
        QCOMPARE(files.size(), 3);
        QCOMPARE(q(files[0].used.text), header);
        QCOMPARE(files[0].state, RunFile::State::Edited);
        QCOMPARE(q(files[2].used.text), main);
        QCOMPARE(files[2].state, RunFile::State::Unchanged);
        std::filesystem::remove(files[1].path);
        QCOMPARE(filesOfRun(scenario, readText)[1].state, RunFile::State::Lost);
    }

    void findingsAreGoneNewOrRemaining()
    {
        const Run before = diagnosisOf("a\nb\nc\nd\n", {faultAt("race", 1), faultAt("race", 3)});
        const Run after =
            diagnosisOf("x\ny\na\nb\nc\nd\n", {faultAt("race", 3), faultAt("race", 6)});
        const FindingChanges changes = compareFindings(before, after);
        QCOMPARE(q(changesText(changes)), "1 finding is gone, 1 remains, and 1 is new.");
        QCOMPARE(changes.remaining[0].finding.line.value(), 3);
        QCOMPARE(changes.added[0].finding.line.value(), 6);
        QCOMPARE(changes.absent[0].laterLine.value(), 5);

        // A fault whose line was rewritten is still the same fault.
        QCOMPARE(q(changesText(compareFindings(diagnosisOf("a\nb\n", {faultAt("race", 2)}),
                                               diagnosisOf("a\nc\nd\n", {faultAt("race", 3)})))),
                 "1 finding remains, and none is new.");
    }

    void aFindingIsGoneOnlyIfItWasLookedFor()
    {
        const auto whyAfter = [](const Finding &defect,
                                 const std::function<void(Point &)> &change) {
            Run after = diagnosisOf("a\n", {});
            change(pointOf(after));
            return q(
                compareFindings(diagnosisOf("a\n", {defect}), after).absent.at(0).whyUnchecked);
        };
        Finding race = faultAt("race", 1);
        QCOMPARE(whyAfter(race, [](Point &) {}), "");
        QCONTAINS(whyAfter(race, [](Point &p) { p.status = Status::Cancelled; }), "stopped");
        QCONTAINS(whyAfter(race, [](Point &p) { p.coverage[0].remark = stoppedRemark; }),
                  "stopped");
        QCONTAINS(whyAfter(race, [](Point &p) { p.status = Status::BuildError; }), "did not build");
        QCONTAINS(whyAfter(race, [](Point &p) { p.n = 32; }), "did not try n = 64");
        QCONTAINS(whyAfter(race, [](Point &p) { p.coverage[0].groups = 3; }),
                  "3 of the 4 work-groups");
        QCONTAINS(whyAfter(race, [](Point &p) { p.coverage[0].ran = false; }), "No check looked");
        QCONTAINS(whyAfter(race, [](Point &p) { std::erase(p.coverage[0].checks, Fault::Race); }),
                  "No check looked for race");
        QCONTAINS(whyAfter(race, [](Point &p) { p.findings = {faultAt("uninitialised", 1)}; }),
                  "may hide it");
        race.step = 7;
        QCONTAINS(whyAfter(race, [](Point &) {}), "Step 7 was not examined");

        const Finding wrong = Finding::forStatus(Status::WrongResult, Stage::Check, "Wrong.", "");
        QCOMPARE(whyAfter(wrong, [](Point &p) { p.check = Verdict::Passed; }), "");
        QCONTAINS(whyAfter(wrong, [](Point &) {}), "not compared");
        QCONTAINS(whyAfter(wrong, [](Point &p) { p.status = Status::Crash; }), "ends in crash");
        Finding loss = faultAt("uncoalesced", 1);
        loss.severity = Severity::Note;
        QCOMPARE(whyAfter(loss, [](Point &p) { p.profile.emplace(); }), "");
        QCONTAINS(whyAfter(loss, [](Point &) {}), "counted");
    }
};

QTEST_GUILESS_MAIN(ReportsTest)
#include "ReportsTest.moc"
