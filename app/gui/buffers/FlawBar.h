#pragma once

#include "gui/buffers/ShownBuffer.h"

#include <QWidget>

class QLabel;
class QToolButton;

namespace kwb {

/// Counts a buffer's flaws, with a button for each kind. The buttons are the key to the marks in
/// the views, and each goes to the next element of its kind.
class FlawBar : public QWidget
{
public:
    explicit FlawBar(ShownBuffer &buffer);

    /// Goes to the next or the previous element that has one of the flaws.
    void step(Flaws flaws, bool backwards);

private:
    void showCounts();

    ShownBuffer &m_buffer;
    std::vector<QToolButton *> m_buttons; ///< by Flaw
    QLabel *m_noFlaws;
};

} // namespace kwb
