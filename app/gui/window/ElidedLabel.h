#pragma once

#include <QLabel>

namespace kwb {

/// A label for plain text that never asks for more width. Unless it wraps words, a text that does
/// not fit ends in an ellipsis, and the tooltip then has the whole of it.
class ElidedLabel : public QLabel
{
public:
    ElidedLabel();

protected:
    bool event(QEvent *event) override;
    void paintEvent(QPaintEvent *event) override;
};

} // namespace kwb
