#pragma once

#include "control/watch/SourceOrigins.h"
#include "control/watch/WatchSettings.h"

#include <QWidget>

#include <thread>

class QLabel;
class QPushButton;

namespace kwb {

class Workspace;

/// The way back from a capture to the program. While the main window has a capture open, this bar
/// says which of the user's files it copies, and offers to save the edits there and to watch again.
class MendBar : public QWidget
{
    Q_OBJECT

public:
    explicit MendBar(Workspace &workspace);

    /// Says that the capture in `folder` is about to be opened, and which program it came from.
    void expect(const std::filesystem::path &folder, const WatchSettings &program);

signals:
    void watchRequested();

private:
    bool isCaptureOpen() const;
    void search();
    /// The text of the origin's copy, as it stands in the editor.
    std::string editedText(const SourceOrigin &origin) const;
    /// The indices of the origins that lack some edits.
    std::vector<std::size_t> unsavedOrigins() const;
    bool hasUnsavedEdits() const;
    QString shownNameOf(const SourceOrigin &origin) const;
    QString stateText(bool hasUnsavedOrigin) const;
    void refresh();
    void save(std::size_t index, bool watchesAgain);

    Workspace &m_workspace;
    QLabel *m_text;
    std::vector<QPushButton *> m_saveButtons;
    QPushButton *m_watchButton;
    std::filesystem::path m_capture;
    WatchSettings m_program;
    std::map<std::filesystem::path, std::string> m_copies; ///< as they were last saved or captured
    std::optional<std::vector<SourceOrigin>> m_origins;    ///< empty during the search
    QString m_savedName;
    std::jthread m_search; ///< is last, so that it ends before the members that it uses
};

} // namespace kwb
