#pragma once

#include "gui/buffers/BufferPane.h"
#include "gui/window/Workspace.h"

#include <QWidget>

class QButtonGroup;
class QComboBox;
class QLabel;
class QPushButton;

namespace kwb {

class WriterBar;

/// Shows one of the selected point's buffers, and beside it another if the user wants that. The
/// values come from running the point (the measurement at one size n) once more.
class DataPage : public QWidget
{
public:
    explicit DataPage(Workspace &workspace);
    ~DataPage() override;

protected:
    void showEvent(QShowEvent *event) override;
    void focusInEvent(QFocusEvent *event) override;

private:
    QLayout *makeChoices();
    /// Makes the pane `to` follow the zoom, the pointer and the selection of `from`.
    void link(BufferPane &from, BufferPane &to);

    void followSelection();
    void setState(const QString &text);
    /// Chooses what to show first, once the buffers are known.
    void showBuffers(std::vector<BufferFacts> buffers, const Scenario &scenario);
    void chooseFirstLook(bool arePictures);
    void showElement(const std::string &buffer, std::int64_t index);
    void showChosenBuffer();
    void showChosenBeside();
    void handleBufferChange();
    void saveBuffer();

    Workspace &m_workspace;
    BufferReader m_reader;
    std::string m_loadedPoint; ///< the selection key of the point that is being read
    std::string m_subject;     ///< names the scenario for which the user's choices were made
    std::vector<BufferFacts> m_buffers;
    /// The element to select once its buffer is there.
    std::optional<std::pair<std::string, std::int64_t>> m_wantedElement;
    bool m_isLinkingZoom = false;

    QComboBox *m_bufferChoice;
    QComboBox *m_besideChoice;
    QButtonGroup *m_kinds;
    QPushButton *m_save;
    BufferPane *m_beside;
    BufferPane *m_main;
    WriterBar *m_writer;
    QWidget *m_content;
    QLabel *m_state;
};

} // namespace kwb
