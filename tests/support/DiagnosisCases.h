#pragma once

#include "support/Kwb.h"
#include "support/Sandbox.h"

// Reads the kernels in tests/cases, whose README.md gives their format, and judges their diagnoses.

namespace kwb::test {

/// A row of cases.tsv: a file with one fault, which has a corrected twin.
struct ReportedCase {
    QString file;
    QString n;
    QString kind;
    QStringList lines; ///< the finding must name one of these lines
    QString advice;    ///< words that the finding's advice must hold

    QString twin() const { return QString(file).replace('.', ".fixed."); }
};

/// A kernel in a file whose faulty lines have a comment `finds KIND`.
struct MarkedKernel {
    QString name;
    QString firstLine;
    QStringList options; ///< for kwb, --kernel among them
    QStringList faults;  ///< sorted, in the form that faultsOf() gives
};

/// A kernel in which work-item 70 stays in the loop of line 5 for half a minute on a GPU. Without
/// the volatile, PoCL 7.1 miscompiles that loop.
inline constexpr const char *longLoopKernel = R"(KERNEL endless(GLOBAL u32 *out) {
        u32 x = out[ID]; volatile u32 rounds = ID == 70 ? 100000000u : 1;
        for (int around = 0; around < 2; ++around)
            for (u32 round = 0; round < rounds; ++round)
                for (int within = 0; within < 20; ++within)
                    x = (x * 1664525u + 1u) ^ (x >> 3);
        out[ID] = x;
    })";

QString caseFile(const QString &name);
QStringList linesOfCaseFile(const QString &name);
/// Writes a CUDA file that includes an OpenCL case, and returns its path.
QString writeAsCuda(const Sandbox &box, const QString &name);
/// The cases for this API that name a line.
std::vector<ReportedCase> reportedCases(Api api);
std::vector<MarkedKernel> markedKernels(const QString &name, Api api);

/// Gives "race:12" for each error and warning that has a line.
QStringList faultsOf(Kwb &kwb);
/// The command, its error output and its findings, to print when a test fails.
QString transcriptOf(Kwb &kwb);

/// Verifies that every work-group was checked, and that nothing was found.
void expectClean(Kwb &kwb);
void expectFault(Kwb &kwb, const ReportedCase &reported);
/// Verifies that exactly the marked lines of the file `name` were found.
void expectMarkedFaults(Kwb &kwb, const MarkedKernel &kernel, const QString &name);

} // namespace kwb::test
