#include "gui/project/SourceEditor.h"

#include "gui/profile/HeatMargin.h"
#include "gui/window/Theme.h"

#include <QApplication>
#include <QFontDatabase>
#include <QRegularExpression>
#include <QResizeEvent>
#include <QTextStream>
#include <Qsci/qscicommand.h>
#include <Qsci/qscicommandset.h>
#include <Qsci/qscilexercpp.h>

#include <map>

namespace kwb {
namespace {

/// The numbers by which Scintilla knows the parts of a mark. Each severity has its own.
struct MarkStyle {
    explicit MarkStyle(Severity severity)
        : symbol(static_cast<int>(severity)), tint(3 + symbol), underline(8 + symbol),
          text(200 + symbol)
    {}

    int symbol;    ///< a marker in the margin
    int tint;      ///< a marker that colours the line's background
    int underline; ///< an indicator
    int text;      ///< the style of the message
};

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
QString wrappedNote(const std::string &text, int columns)
{
    const QRegularExpression longLine(QString("(?=.{%1})(.{1,%2}) ").arg(columns + 1).arg(columns));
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
    for (const auto &[severity, shape] :
         {std::pair(Severity::Error, RightTriangle), std::pair(Severity::Warning, RightArrow),
          std::pair(Severity::Note, Circle)}) {
        const MarkStyle style(severity);
        markerDefine(shape, style.symbol);
        markerDefine(Background, style.tint);
        indicatorDefine(SquiggleIndicator, style.underline);
    }
    setMarginMarkerMask(1, 0b111);
    setAnnotationDisplay(AnnotationBoxed);
    setAutoIndent(true);
    setIndentationsUseTabs(false);
    setTabWidth(4);
    setBraceMatching(SloppyBraceMatch);
    setCaretLineVisible(true);
    // The cursor's line gets a frame, because a background would cover the tint of a mark.
    setCaretLineFrameWidth(1);
    SendScintilla(SCI_SETCARETLINEVISIBLEALWAYS, true);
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

int SourceEditor::indexOf(std::int64_t line) const
{
    return static_cast<int>(std::clamp<std::int64_t>(line, 1, lines())) - 1;
}

void SourceEditor::mark(std::vector<LineMark> marks)
{
    m_marks = std::move(marks);
    showMarks();
}

void SourceEditor::showMarks()
{
    const long topLine = SendScintilla(SCI_DOCLINEFROMVISIBLE, firstVisibleLine());
    markerDeleteAll();
    clearAnnotations();
    setScrollWidth(1); // The width follows the widest text, but only ever grows by itself.
    clearIndicatorRange(0, 0, lines() - 1, lineLength(lines() - 1),
                        MarkStyle(Severity::Error).underline);
    clearIndicatorRange(0, 0, lines() - 1, lineLength(lines() - 1),
                        MarkStyle(Severity::Warning).underline);

    const int room = width() - marginWidth(0) - marginWidth(1) - marginWidth(2);
    const int letter = QFontMetrics(lexer()->font(0)).horizontalAdvance('m');
    std::map<int, std::vector<const LineMark *>> byLine;
    for (const LineMark &each : m_marks)
        byLine[indexOf(each.line)].push_back(&each);
    for (const auto &[line, marks] : byLine) {
        const int columns = std::max(40, room / letter - indentation(line) - 6);
        Severity worst = Severity::Note;
        QStringList texts;
        for (const LineMark *each : marks) {
            worst = std::min(worst, each->severity);
            texts << wrappedNote(each->text, columns);
        }
        texts.removeDuplicates();
        const MarkStyle style(worst);
        markerAdd(line, style.symbol);
        annotate(line, texts.join('\n'), style.text);
        if (worst == Severity::Note)
            continue;
        markerAdd(line, style.tint);
        const long start = SendScintilla(SCI_GETLINEINDENTPOSITION, line);
        SendScintilla(SCI_SETINDICATORCURRENT, style.underline);
        SendScintilla(SCI_INDICATORFILLRANGE, start,
                      SendScintilla(SCI_GETLINEENDPOSITION, line) - start);
    }
    setFirstVisibleLine(static_cast<int>(SendScintilla(SCI_VISIBLEFROMDOCLINE, topLine)));
}

int SourceEditor::cursorLine() const
{
    int line = 0;
    int column = 0;
    getCursorPosition(&line, &column);
    return line + 1;
}

void SourceEditor::goToLine(std::int64_t line, std::optional<std::int64_t> alsoShown)
{
    SendScintilla(SCI_GOTOPOS, SendScintilla(SCI_GETLINEINDENTPOSITION, indexOf(line)));
    // Rows count the messages below the lines too.
    const auto rowOf = [this](int index) { return SendScintilla(SCI_VISIBLEFROMDOCLINE, index); };
    const long rows = SendScintilla(SCI_LINESONSCREEN);
    const int other = indexOf(alsoShown.value_or(line));
    long first = rowOf(std::min(indexOf(line), other));
    long end = rowOf(std::max(indexOf(line), other) + 1);
    if (end - first > rows) {
        first = rowOf(indexOf(line));
        end = std::min(rowOf(indexOf(line) + 1), first + rows);
    }
    if (first <= firstVisibleLine() || end >= firstVisibleLine() + rows)
        setFirstVisibleLine(static_cast<int>(std::max(0L, (first + end - rows + 1) / 2)));
}

void SourceEditor::resizeEvent(QResizeEvent *event)
{
    QsciScintilla::resizeEvent(event);
    if (!m_marks.empty() && event->size().width() != event->oldSize().width())
        showMarks();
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
    setCaretLineBackgroundColor(colors.color(QPalette::Mid));
    setSelectionBackgroundColor(colors.color(QPalette::Highlight));
    setSelectionForegroundColor(colors.color(QPalette::HighlightedText));
    setMatchedBraceBackgroundColor(tinted(colors.color(QPalette::Text)));
    setMatchedBraceForegroundColor(colors.color(QPalette::Text));
    setUnmatchedBraceBackgroundColor(paper);
    for (const Severity severity : {Severity::Error, Severity::Warning, Severity::Note}) {
        const MarkStyle style(severity);
        const QColor color = severityColor(severity, colors);
        setMarkerBackgroundColor(severity == Severity::Note ? paper : color, style.symbol);
        setMarkerForegroundColor(color, style.symbol);
        setMarkerBackgroundColor(tinted(color), style.tint);
        setIndicatorForegroundColor(color, style.underline);
        SendScintilla(SCI_STYLESETFORE, style.text, color);
        SendScintilla(SCI_STYLESETBACK, style.text, paper);
    }
    m_heat->applyPalette();
}

} // namespace kwb
