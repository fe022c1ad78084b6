#pragma once

#include "gui/project/LineMarks.h"

#include <Qsci/qsciscintilla.h>

namespace kwb {

class HeatMargin;

/// An editor for OpenCL C and CUDA C++. It holds a file's bytes, whatever their encoding.
class SourceEditor : public QsciScintilla
{
public:
    SourceEditor();

    std::string contents() const;
    /// Replaces the text, and keeps the cursor's line and the scroll position.
    void setContents(const std::string &bytes);
    /// Replaces the marks, which must all belong to this editor's file.
    void mark(std::vector<LineMark> marks);
    HeatMargin &heat() { return *m_heat; }
    int cursorLine() const;
    /// Puts the cursor on a line. The line `alsoShown` is brought into view too, if both fit.
    void goToLine(std::int64_t line, std::optional<std::int64_t> alsoShown = {});

protected:
    void changeEvent(QEvent *event) override;
    void resizeEvent(QResizeEvent *event) override;

private:
    void showMarks();
    /// The index from 0 of the line with a number, or of the nearest line that exists.
    int indexOf(std::int64_t line) const;
    void applyPalette();

    HeatMargin *m_heat;
    std::vector<LineMark> m_marks;
};

} // namespace kwb
