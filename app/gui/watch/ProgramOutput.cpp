#include "gui/watch/ProgramOutput.h"

#include "gui/window/Theme.h"

#include <QFile>
#include <QFontDatabase>
#include <QRegularExpression>
#include <QScrollBar>

namespace kwb {
namespace {

/// The text that a terminal would leave on the screen: no colour codes, and only the last state of
/// a line that was rewritten, such as a progress bar.
QString visibleText(const QByteArray &bytes)
{
    // Laying out a line takes a time that grows faster than its length.
    constexpr qsizetype maxLineLength = 2000;
    static const QRegularExpression codes(R"(\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b\x0c\x0e-\x1f])");
    QStringList lines = QString::fromUtf8(bytes).remove(codes).split('\n');
    for (QString &line : lines) {
        line = line.section('\r', -1, -1, QString::SectionSkipEmpty);
        if (line.size() > maxLineLength)
            line = line.first(maxLineLength) + "…";
    }
    return lines.join('\n');
}

} // namespace

ProgramOutput::ProgramOutput()
{
    withNames(this, "programOutput", "The program's output");
    setReadOnly(true);
    setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    setTabChangesFocus(true);
    setLineWrapMode(NoWrap);
    setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    setPlaceholderText("What the program prints appears here.");
    connect(verticalScrollBar(), &QScrollBar::valueChanged, this,
            [this](int value) { m_isScrolledUp = value < verticalScrollBar()->maximum(); });
}

void ProgramOutput::follow(const std::filesystem::path &file)
{
    m_file = file;
    m_shownSize = 0;
    clear();
}

void ProgramOutput::refresh()
{
    constexpr qint64 maxBytes = 32'768;
    QFile file(m_file);
    if (file.size() == m_shownSize || m_isScrolledUp || textCursor().hasSelection() ||
        !file.open(QIODevice::ReadOnly))
        return;
    const qint64 skipped = std::max<qint64>(file.size() - maxBytes, 0);
    file.seek(skipped);
    const QByteArray bytes = file.read(maxBytes);
    m_shownSize = file.pos();
    setPlainText((skipped > 0 ? "[Export Output saves what came before this.]\n…" : "") +
                 visibleText(bytes));
    moveCursor(QTextCursor::End);
    moveCursor(QTextCursor::StartOfLine);
    verticalScrollBar()->triggerAction(QScrollBar::SliderToMaximum);
    m_isScrolledUp = false;
}

} // namespace kwb
