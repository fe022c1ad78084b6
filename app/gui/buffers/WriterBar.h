#pragma once

#include "gui/buffers/ShownBuffer.h"
#include "gui/window/Workspace.h"

#include <QWidget>

class QLabel;
class QPushButton;

namespace kwb {

/// Says which work-item wrote the selected element, and leads to its source line. The search runs
/// the kernels several times, so it starts only when the user picks a flaw or asks for it.
class WriterBar : public QWidget
{
public:
    WriterBar(Workspace &workspace, const BufferReader &reader, ShownBuffer &buffer);

    /// Starts the search for the selected element, unless that has been done.
    void search();

private:
    void reset();
    void showWriter(const WriterAnswer &writer);
    QString writerText(const WriterAnswer &writer) const;
    /// The work-item of the group whose global id is the selected element's position, if any.
    std::optional<Extent> guessedWorkItem(const GroupSpan &group) const;
    /// A finding of the selected point that gives a line for this element or its writer.
    const Finding *findingAbout(const WriterAnswer &writer) const;
    void proceed();

    Workspace &m_workspace;
    const BufferReader &m_reader;
    ShownBuffer &m_buffer;
    QLabel *m_text;
    QPushButton *m_button;
    bool m_hasSearched = false;
    std::optional<std::pair<std::string, std::int64_t>> m_line; ///< with its file
};

} // namespace kwb
