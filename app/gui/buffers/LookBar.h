#pragma once

#include "gui/buffers/ShownBuffer.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QDoubleSpinBox;

namespace kwb {

/// The controls for how a buffer is shown: the settings of its view, the zoom and the
/// selected index. They act on one buffer, and always show its state.
class LookBar : public QWidget
{
public:
    explicit LookBar(ShownBuffer &buffer);

private:
    QWidget *addLabelled(const QString &text, QWidget *control);
    void applyLook();
    void showLook();

    ShownBuffer &m_buffer;
    QComboBox *m_value;
    QDoubleSpinBox *m_rowWidth; ///< a QSpinBox could not hold every index
    QDoubleSpinBox *m_index;
    QCheckBox *m_marksFlaws;
    QWidget *m_valueField;
    QWidget *m_rowWidthField;
    QList<QWidget *> m_zoomButtons;
};

} // namespace kwb
