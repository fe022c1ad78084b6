#include "gui/project/SourceEditor.h"

#include "control/results/Summary.h"
#include "gui/profile/HeatMargin.h"
#include "gui/window/Theme.h"

#include <QApplication>
#include <QFontDatabase>
#include <QRegularExpression>
#include <QTextStream>
#include <Qsci/qscicommand.h>
#include <Qsci/qscicommandset.h>
#include <Qsci/qscilexercpp.h>

namespace kwb {
namespace {

constexpr int errorMarker = 0;
constexpr int errorTint = 1;
constexpr int noteMarker = 2;
constexpr int messageStyle = 200;
constexpr int noteStyle = 201;

/// The C++ lexer, extended with the keywords and built-in functions of OpenCL C and CUDA.
class KernelLexer : public QsciLexerCPP
{
public:
    using QsciLexerCPP::QsciLexerCPP;

    const char *keywords(int set) const override
    {
        static const std::string language =
            std::string(QsciLexerCPP::keywords(1)) + typeNames() +
            " constexpr size_t dim3 restrict __restrict__ __kernel kernel __global global __local "
            "local __constant constant"
            " __private __attribute__ __global__ __device__ __host__ __shared__ __constant__ "
            "__launch_bounds__ __forceinline__";
        static const char *builtIns = "get_global_id get_local_id get_group_id get_global_size "
                                      "get_local_size get_num_groups get_global_offset "
                                      "get_work_dim barrier mem_fence CLK_LOCAL_MEM_FENCE "
                                      "CLK_GLOBAL_MEM_FENCE atomic_add atomic_inc atomic_or "
                                      "atomic_max atomic_min atomic_cmpxchg atom_add atom_max "
                                      "threadIdx blockIdx blockDim gridDim warpSize "
                                      "__syncthreads __syncwarp __shfl_sync __shfl_down_sync "
                                      "__shfl_xor_sync __ballot_sync atomicAdd atomicOr "
                                      "atomicMax atomicMin atomicCAS printf";
        if (set == 1)
            return language.c_str();
        return set == 2 ? builtIns : nullptr;
    }

private:
    static std::string typeNames()
    {
        std::string names;
        for (const char *scalar : {"char", "uchar", "short", "ushort", "int", "uint", "long",
                                   "ulong", "half", "float", "double"}) {
            for (const char *width : {"", "2", "3", "4", "8", "16"})
                names.append(" ").append(scalar).append(width);
        }
        return names;
    }
};

/// Breaks a text into lines, which Scintilla does not do for the messages under a line.
QString wrappedNote(const std::string &text)
{
    static const QRegularExpression longLine("(?=.{91})(.{1,90}) ");
    return qt(text).trimmed().replace(longLine, "\\1\n");
}

} // namespace

SourceEditor::SourceEditor() : m_heat(new HeatMargin(*this))
{
    setObjectName("editor");
    setAccessibleName("Source");
    setUtf8(true);
    setLexer(new KernelLexer(this));
    // The lexer does not know the scenario's defines, so it must not grey out #if branches.
    SendScintilla(SCI_SETPROPERTY, "lexer.cpp.track.preprocessor", "0");
    setMarginLineNumbers(0, true);
    setMarginWidth(1, 14);
    markerDefine(RightTriangle, errorMarker);
    markerDefine(Background, errorTint);
    markerDefine(Circle, noteMarker);
    setMarginMarkerMask(1, 1 << errorMarker | 1 << noteMarker);
    setAnnotationDisplay(AnnotationBoxed);
    setAutoIndent(true);
    setIndentationsUseTabs(false);
    setTabWidth(4);
    setBraceMatching(SloppyBraceMatch);
    setCaretLineVisible(true);
    setScrollWidth(1);
    setScrollWidthTracking(true);
    setAcceptDrops(false);
    viewport()->setAcceptDrops(false);
    // The editor gives up the Escape key, so that the key stops a run here too.
    if (QsciCommand *cancel = standardCommands()->boundTo(Qt::Key_Escape))
        cancel->setKey(0);
    applyPalette();
}

std::string SourceEditor::contents() const
{
    return {static_cast<const char *>(SendScintillaPtrResult(SCI_GETCHARACTERPOINTER)),
            static_cast<std::size_t>(length())};
}

void SourceEditor::setContents(const std::string &bytes)
{
    if (contents() == bytes)
        return;
    const QSignalBlocker blocker(this);
    int line = 0;
    int column = 0;
    getCursorPosition(&line, &column);
    const int top = firstVisibleLine();
    const bool first = length() == 0;
    // Text with zero bytes is taken for UTF-16 and converted, since SCI_SETTEXT stops at a zero.
    const QByteArray raw = QByteArray::fromStdString(bytes);
    SendScintilla(SCI_SETTEXT,
                  (raw.contains('\0') ? QTextStream(raw).readAll().toUtf8() : raw).constData());
    setEolMode(bytes.find("\r\n") != bytes.npos ? EolWindows : EolUnix);
    if (first)
        SendScintilla(SCI_EMPTYUNDOBUFFER);
    setCursorPosition(std::min(line, lines() - 1), 0);
    setFirstVisibleLine(top);
}

void SourceEditor::mark(const std::vector<Finding> &findings)
{
    markerDeleteAll();
    clearAnnotations();
    for (const Finding &finding : findings) {
        const int line =
            static_cast<int>(std::clamp<std::int64_t>(finding.line.value_or(1), 1, lines())) - 1;
        if (finding.severity != Severity::Note) {
            markerAdd(line, errorMarker);
            markerAdd(line, errorTint);
        } else if (markersAtLine(line) == 0) {
            markerAdd(line, noteMarker);
        }
        const std::string text =
            finding.stage == Stage::Build
                ? finding.message
                : finding.kind + ": " + finding.message + ' ' + occurrenceOf(finding);
        const QString before = annotation(line);
        annotate(line,
                 (before.isEmpty() ? "" : before + '\n') +
                     (finding.severity == Severity::Note ? wrappedNote(text) : qt(text).trimmed()),
                 (markersAtLine(line) & 1U << errorMarker) != 0 ? messageStyle : noteStyle);
    }
}

void SourceEditor::goToLine(int line)
{
    setCursorPosition(line - 1, 0);
    SendScintilla(SCI_VERTICALCENTRECARET);
    setFocus();
}

void SourceEditor::changeEvent(QEvent *event)
{
    if (event->type() == QEvent::PaletteChange && lexer())
        applyPalette();
    QsciScintilla::changeEvent(event);
}

void SourceEditor::applyPalette()
{
    const QPalette colors = QApplication::palette();
    const QColor paper = colors.color(QPalette::Base);
    const QColor red = severityColor(Severity::Error, colors);
    const auto tinted = [&](const QColor &color) {
        return QColor((7 * paper.red() + color.red()) / 8, (7 * paper.green() + color.green()) / 8,
                      (7 * paper.blue() + color.blue()) / 8);
    };
    QFont fixed = QFontDatabase::systemFont(QFontDatabase::FixedFont);
    fixed.setPointSizeF(QApplication::font().pointSizeF() + 1);

    QsciLexer *styles = lexer();
    styles->setDefaultPaper(paper);
    styles->setPaper(paper);
    styles->setFont(fixed);
    styles->setColor(colors.color(QPalette::Text));
    using Style = QsciLexerCPP;
    for (const int comment :
         {Style::Comment, Style::CommentLine, Style::CommentDoc, Style::CommentLineDoc})
        styles->setColor(mutedColor(colors), comment);
    for (const auto &[style, series] :
         {std::pair(Style::Keyword, 0), std::pair(Style::KeywordSet2, 3),
          std::pair(Style::Number, 1), std::pair(Style::DoubleQuotedString, 1),
          std::pair(Style::PreProcessor, 2)})
        styles->setColor(seriesColor(series, colors), style);

    setMarginsFont(fixed);
    setMarginWidth(0, "00000");
    setMarginsBackgroundColor(colors.color(QPalette::Window));
    setMarginsForegroundColor(mutedColor(colors));
    setCaretForegroundColor(colors.color(QPalette::Text));
    setCaretLineBackgroundColor(colors.color(QPalette::AlternateBase));
    setSelectionBackgroundColor(colors.color(QPalette::Highlight));
    setSelectionForegroundColor(colors.color(QPalette::HighlightedText));
    setMatchedBraceBackgroundColor(tinted(colors.color(QPalette::Text)));
    setMatchedBraceForegroundColor(colors.color(QPalette::Text));
    setUnmatchedBraceBackgroundColor(paper);
    setMarkerBackgroundColor(red, errorMarker);
    setMarkerForegroundColor(red, errorMarker);
    setMarkerBackgroundColor(tinted(red), errorTint);
    SendScintilla(SCI_STYLESETFORE, messageStyle, red);
    SendScintilla(SCI_STYLESETBACK, messageStyle, paper);
    const QColor noted = severityColor(Severity::Note, colors);
    setMarkerBackgroundColor(paper, noteMarker);
    setMarkerForegroundColor(noted, noteMarker);
    SendScintilla(SCI_STYLESETFORE, noteStyle, noted);
    SendScintilla(SCI_STYLESETBACK, noteStyle, paper);
    m_heat->applyPalette();
}

} // namespace kwb
