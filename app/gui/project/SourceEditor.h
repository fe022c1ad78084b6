#pragma once

#include "common/model/Finding.h"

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
    /// Marks the line of each finding, and shows its message below that line.
    void mark(const std::vector<Finding> &findings);
    HeatMargin &heat() { return *m_heat; }
    void goToLine(int line);

protected:
    void changeEvent(QEvent *event) override;

private:
    void applyPalette();

    HeatMargin *m_heat;
};

} // namespace kwb
