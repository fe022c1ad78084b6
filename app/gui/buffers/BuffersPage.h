#pragma once

#include "gui/buffers/BufferReader.h"
#include "gui/window/Workspace.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QDoubleSpinBox;
class QLabel;
class QScrollBar;
class QStackedWidget;

namespace kwb {

class PictureView;
class SliceModel;

/// Shows a range of a buffer's elements as a table, beside a plot or a picture. The values come
/// from running all launches of the selected point (the measurement at one size n) once more.
class BuffersPage : public QWidget
{
public:
    explicit BuffersPage(Workspace &workspace);

protected:
    void showEvent(QShowEvent *event) override;

private:
    QLayout *makeControls();
    void followSelection();
    void requestSlice();
    /// Shows the chosen buffer as a picture if it is one and the user wants that, or else the plot.
    void updatePicture();
    void saveBuffer();
    void showSlice(const Slice &slice);

    Workspace &m_workspace;
    BufferReader m_reader;
    /// The point whose buffers are being read, with the index of its run.
    std::optional<std::pair<int, PointRef>> m_loadedPoint;
    SliceModel *m_model;
    QComboBox *m_bufferChoice;
    QDoubleSpinBox *m_firstIndex; ///< a QSpinBox could not hold every index
    QComboBox *m_pageSize;
    QScrollBar *m_scrollBar;
    QLabel *m_statusLabel;
    QCheckBox *m_asPicture;
    QStackedWidget *m_views; ///< the plot, and then the picture
    PictureView *m_picture;
};

} // namespace kwb
