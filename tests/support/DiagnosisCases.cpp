#include "support/DiagnosisCases.h"

#include "control/scenario/TextFile.h"

#include <QRegularExpression>

namespace kwb::test {

QString caseFile(const QString &name)
{
    return qEnvironmentVariable("KWB_TEST_CASES") + '/' + name;
}

QStringList linesOfCaseFile(const QString &name)
{
    return q(readText(caseFile(name).toStdString())).split('\n');
}

QString writeAsCuda(const Sandbox &box, const QString &name)
{
    return box.write(name + ".cu", QString("#include \"%1\"\n#include \"%2\"\n")
                                       .arg(caseFile("cuda/opencl_words.h"), caseFile(name))
                                       .toUtf8());
}

std::vector<ReportedCase> reportedCases(Api api)
{
    std::vector<ReportedCase> cases;
    for (const QString &row : linesOfCaseFile("cases.tsv").mid(1)) {
        const QStringList cells = row.split('\t');
        if (cells.size() >= 6 && !cells[3].isEmpty() &&
            cells[0].endsWith(".cu") == (api == Api::Cuda))
            cases.push_back({cells[0], cells[1], cells[2], cells[3].split(','), cells[4]});
    }
    return cases;
}

std::vector<MarkedKernel> markedKernels(const QString &name, Api api)
{
    std::vector<MarkedKernel> kernels;
    MarkedKernel kernel;
    int line = 0;
    for (const QString &text : linesOfCaseFile(name)) {
        ++line;
        if (const auto head = QRegularExpression(R"(^(?:KERNEL|__kernel void) (\w+))").match(text);
            head.hasMatch() &&
            (!text.contains("// on ") || text.endsWith(q(std::string(nameOf(api)))))) {
            kernel.name = head.captured(1);
            kernel.firstLine = text;
            kernel.options = QStringList{"--kernel", kernel.name};
        }
        kernel.options << text.section("// with ", 1).split(' ', Qt::SkipEmptyParts);
        // A mark in a function above a kernel counts for that kernel.
        for (const auto &match : QRegularExpression("finds ([a-z-]+)").globalMatch(text))
            kernel.faults << QString("%1:%2").arg(match.captured(1)).arg(line);
        if (text == "}" && !kernel.name.isEmpty()) {
            kernel.faults.sort();
            kernels.push_back(std::exchange(kernel, {}));
        }
    }
    return kernels;
}

QStringList faultsOf(Kwb &kwb)
{
    QStringList faults;
    for (const auto &each : kwb.point()["findings"].toArray()) {
        const QJsonValue finding = each;
        if (finding["severity"] != "note" && !finding["line"].isNull())
            faults << QString("%1:%2").arg(finding["kind"].toString()).arg(finding["line"].toInt());
    }
    return faults;
}

QString transcriptOf(Kwb &kwb)
{
    QString text = kwb.arguments().join(' ') + '\n' + kwb.err();
    for (const auto &each : kwb.point()["findings"].toArray()) {
        const QJsonValue finding = each;
        text += QString("%1:%2 %3\n")
                    .arg(finding["kind"].toString())
                    .arg(finding["line"].toInt())
                    .arg(finding["message"].toString());
    }
    return text;
}

void expectClean(Kwb &kwb)
{
    QVERIFY2(kwb.status() == 0 && kwb.series()["summary"].toString().contains("Every work-group"),
             qPrintable(transcriptOf(kwb)));
}

void expectFault(Kwb &kwb, const ReportedCase &reported)
{
    const QRegularExpression wanted(
        QString("%1:(%2)").arg(reported.kind, reported.lines.join('|')));
    QVERIFY2(faultsOf(kwb).indexOf(wanted) == 0 && kwb.status() == 1,
             qPrintable(transcriptOf(kwb)));
    QCONTAINS(kwb.point()["findings"][0]["advice"].toString(), reported.advice);
}

void expectMarkedFaults(Kwb &kwb, const MarkedKernel &kernel, const QString &name)
{
    QStringList found = faultsOf(kwb);
    found.sort();
    QVERIFY2(found == kernel.faults, qPrintable(transcriptOf(kwb)));
    if (kernel.faults.isEmpty())
        return expectClean(kwb);
    QCONTAINS(kwb.point()["findings"][0]["file"].toString(), name);
}

} // namespace kwb::test
